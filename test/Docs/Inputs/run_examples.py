"""Runs the examples in Markdown files: run_examples.py SCRATCH [--needs TOOL] FILES...

A block whose first line says `file=NAME` is saved under that name. Any other
block in one of our languages must load, unless it says `fragment`. In a
`console` block each `$` line is run, and must print the lines below it, where
`...` stands for any text. A block that says `needs=TOOL` runs only under
`--needs TOOL`.

Commands run in a scratch folder that has a copy of examples/; for the README of
an example, they run in the copy of that example.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Iterator, Optional

ROOT = Path(__file__).resolve().parents[3]
LANGUAGES = {"fvs", "ga", "model", "rg", "air"}


def matches(expected: str, actual: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..."
        else ".*".join(map(re.escape, line.rstrip().split("..."))) + r" *\n"
        for line in expected.splitlines())
    return re.fullmatch(pattern, actual) is not None


def run_block(words: list[str], text: str, folder: Path, needs: Optional[str]) -> Iterator[str]:
    options = dict(word.split("=", 1) for word in words if "=" in word)
    if "file" in options:
        (folder / options["file"]).write_text(text)
    elif words[0] in LANGUAGES and "fragment" not in words:
        load = subprocess.run(["fvs-opt", "-", "--from", words[0], "--verify-each"], cwd=folder,
                              input=text, capture_output=True, text=True)
        if load.returncode:
            yield load.stderr
    elif words[0] == "console" and options.get("needs") in (None, needs):
        for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
            actual = subprocess.run(command, shell=True, cwd=folder, stdin=subprocess.DEVNULL,
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            if not matches(expected, actual.stdout):
                yield f"$ {command}\n{actual.stdout}"


def broken_links(page: Path, text: str) -> Iterator[str]:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", prose):
        if not (page.parent / target).exists():
            yield target


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--needs")
    parser.add_argument("pages", nargs="+", type=Path)
    args = parser.parse_args()
    problems = []
    for page in (Path(page).resolve() for page in args.pages):
        shutil.rmtree(args.scratch, ignore_errors=True)
        shutil.copytree(ROOT / "examples", args.scratch / "examples")
        folder = args.scratch
        if ROOT / "examples" in page.parents:
            folder /= page.parent.relative_to(ROOT)
        text = page.read_text()
        problems += [f"{page}: no such file: {link}" for link in broken_links(page, text)]
        for block in re.finditer(r"^```(.*)\n((?:.*\n)*?)```$", text, re.M):
            line = text.count("\n", 0, block.start()) + 1
            for problem in run_block(block[1].split() or [""], block[2], folder, args.needs):
                problems.append(f"{page}:{line}: this example gives\n{problem}")
    print(*problems, sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
