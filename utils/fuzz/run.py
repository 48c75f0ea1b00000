"""Runs libFuzzer targets: run.py BUILD [--seconds N] [TARGET...]

BUILD is configured with -DFVS_SANITIZE=address,undefined,fuzzer-no-link. Seeds
are the project's own tests and examples. Each target keeps its corpus, log and
findings in BUILD/fuzz/TARGET; the exit code is 1 if anything was found.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
# LLVM's own libraries are not instrumented, and do not unpoison their arenas.
ASAN = {"ASAN_OPTIONS": "allow_user_poisoning=0"}
SOURCES = ["fvs", "ga", "rg", "model"]
WRITTEN = ["air", "hoa", "aut", "att"]
SEEDS = {
    "dot": ['digraph g { __start0 -> a; a -> b [label="in / out"]; b -> a [label=<x/y>]; }'],
    "trace": ['Open("a", red) {ready}\nput({id: "a", sizes: [1]})\n_\nloop:\nShut("a") # end\n'],
    "csv": ['Log\n\ncase;event;id;colour;ready\n1;Open;a;red;1\r\n1;"Shut";a;;0\n',
            'event,id,colour,item,ready\nput,,,"{id: ""a"", sizes: []}",true\n',
            "Open\ta\tred\nShut\ta\n"],
    "jsonl": ['{"case": 1, "event": "Open", "id": "\\u0061", "colour": "red", "ready": true}\n'
              '{"case": 1, "event": "put", "item": {"id": "a", "sizes": [0]}, "ready": 0}\n'],
    "xes": ['<?xml version="1.0"?><log><trace><string key="concept:name" value="t"/><event>'
            '<string key="concept:name" value="Shut"/><string key="id" value="a"/>'
            '<boolean key="ready" value="true"/></event></trace></log>'],
    "suite": ['{"name": "t", "system": "Shop", "steps": ["Open(\\"Id0\\", red)"]}\n',
              '{"check": "rule", "trace": {"prefix": ["close"], "cycle": ["_"]}}\n',
              'Open("a", red)\nShut("a")\n'],
    "answer": ['{"id": "a", "sizes": [1]}', '{"red": ["a"]}', '[["red", []]]', "-12"],
    "pipeline": ["tableau,explore,product<shared>,project<hide=Open;close>,bisim<branching>",
                 "product,project<ghosts>,finite,determinize,complement,trim,minimize",
                 "hyperstates,product<interleave>,project<keep=`Shut`>,infinite,bisim<strong>"],
}
TARGETS = [*SOURCES, "spec", *WRITTEN, *SEEDS]


def own_files(extension: str) -> Iterator[str]:
    """Whole files, and the parts of those that hold several cases."""
    for folder in ("test", "examples"):
        for path in sorted((ROOT / folder).rglob("*.*")):
            if path.suffix == "." + extension:
                yield from path.read_text(errors="replace").split("// -----")
            elif path.suffix == ".test":
                parts = re.split(r"^(?://|#)--- (.*)\n", path.read_text(), flags=re.M)
                yield from (text for name, text in zip(parts[1::2], parts[2::2])
                            if name.endswith("." + extension))


def seeds(target: str, build: Path) -> Iterator[str]:
    yield from SEEDS.get(target, [])
    yield from own_files(target)
    if target in WRITTEN:
        for path in sorted((ROOT / "test/Inputs").glob("*.*")):
            if path.suffix[1:] in SOURCES:
                yield subprocess.run(
                    [build / "bin/fvs", "compile", path, "--to", target, "--max-states", "300"],
                    capture_output=True, text=True).stdout


def fuzz(target: str, build: Path, seconds: int) -> int:
    folder = build / "fuzz" / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(seeds(target, build)):
        (folder / "corpus" / f"seed-{number}").write_text(text)
    with open(folder / "log", "w") as log:
        code = subprocess.call(
            [build / "bin/fvs-fuzzer", "corpus", f"-max_total_time={seconds}", "-max_len=4096",
             "-timeout=30", "-rss_limit_mb=6000", "-print_final_stats=1", "-print_funcs=0"],
            cwd=folder, env={**os.environ, **ASAN, "FVS_FUZZ": target}, stdin=subprocess.DEVNULL,
            stdout=log, stderr=log)
    summary = re.findall(r"^(?:Done|SUMMARY).*", (folder / "log").read_text(errors="replace"), re.M)
    print(f"{target}: {' '.join(summary)}", flush=True)
    return code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    options = parser.parse_intermixed_args()
    for target in set(options.targets) - set(TARGETS):
        parser.error(f"there is no target named '{target}'")
    return any([fuzz(target, options.build.resolve(), options.seconds)
                for target in options.targets or TARGETS])


if __name__ == "__main__":
    sys.exit(main())
