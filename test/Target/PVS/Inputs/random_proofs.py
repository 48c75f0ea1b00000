"""Holds PVS theories of random systems against fvs's own search, and replays them.

usage: random_proofs.py FOLDER FIRST_SEED COUNT [--no-replay]

Every verdict that a theorem stands for must be that of `fvs check`, and PVS must prove every
formula that is not a CONJECTURE. The last line gives the share of conjectures.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "Inputs"))
from random_system import Case  # noqa: E402

FORMULA = re.compile(r"^  (\w+): (THEOREM|CONJECTURE)$", re.M)


def with_names(seed: int) -> str:
    """A grammar over an opaque type, which random_system.py does not make."""
    rng = random.Random(seed)
    guards = ["", "", "[u in held]", "[u !in held]", '[u == "root"]', "[held == {}]", "[!open]"]
    updates = ["", "{ held = held + {u}; }", "{ held = held - {u}; }", "{ open = !open; }"]

    def reply(event: str) -> str:
        return f"{event} {rng.choice(guards)} {rng.choice(updates)} S"

    def label() -> str:
        return rng.choice(["ask(x)", "drop(x)", "ask", "yes", "no", 'ask("root")', "(yes || no)"])

    def trace() -> str:
        return ", ".join(f"{rng.choice(['ask', 'drop'])}({rng.choice(['x', 'y', '_'])}), "
                         + rng.choice(["yes", "no"]) for _ in range(2))

    shapes = ["when p: {}; then p -[next]-> {};", "when p: {}; then {} -> p;",
              "when p: {} -[next]-> yes; then {} -> p;", "never {} -[no no]-> {};",
              "when p: {}; then p -> {}; or p -[no drop(x)]-> end;"]
    bodies = [rng.choice(shapes).format(label(), label()) for _ in range(2)]
    rules = "".join(f"rule R{i} forall x: Name {{ {body} }}\n" for i, body in enumerate(bodies))
    return f"""type Name = opaque 2;
event ask(name: Name), drop(name: Name), yes, no, bye;
grammar S {{
  var held: set<Name>;
  var open: bool;
  S -> ask A(name) | drop D(name) | bye;
  A(u: Name) -> {reply("yes")} | {reply("no")};
  D(u: Name) -> {reply("yes")} | {reply("no")};
  invariant I: {rng.choice(['forall n in held: n != "root"', "open => held != {}", "!open"])};
  {rng.choice(["valid", "invalid"])} prefix E forall x: Name, y: Name: {trace()};
}}
{rules}"""


def with_true_points(seed: int) -> str:
    """A rule with a point that may be any step, but only one that a trace has."""
    rng = random.Random(seed)
    shapes = ["when s: {}; then s -> true;", "when s: {}; then true -> s;",
              "when s: {}; then s -[next]-> true;", "when s: true; then t: {}, s == t;",
              "when s: true; then s <= t: {};", "never {} -> true;", "never true -> {};",
              "then true;"]
    return f"rule T {{ {rng.choice(shapes).format(rng.choice(['a', 'b', '!d']))} }}\n"


def write_case(seed: int, folder: Path) -> Path:
    if seed % 4:
        source = Path(Case(seed).write(folder))
        source.write_text(source.read_text() + with_true_points(seed))
        return source
    folder.mkdir(parents=True)
    (folder / "system.rg").write_text(with_names(seed))
    return folder / "system.rg"


def disagreements(source: Path, formulas: dict[str, str]) -> list[str]:
    run = subprocess.run(["fvs", "check", "--json", source], capture_output=True, text=True)
    findings = [json.loads(line) for line in run.stdout.splitlines()]
    verdicts = {"NoError" if f["check"] == "error" else f.get("name"): f["verdict"]
                for f in findings if f["check"] in ("error", "invariant", "example", "rule")}
    problems = []
    for name, kind in formulas.items():
        base = name.removesuffix("_fails")
        wrong = "fails" if base == name else "holds"
        if kind == "THEOREM" and verdicts.get(base) == wrong:
            # NoError leaves out the errors in labels.
            if name != "NoError" or "CONJECTURE" not in formulas.values():
                problems.append(f"{name} is a theorem, but the search says {wrong}")
    return problems


def unreplayed(theory: Path, formulas: dict[str, str]) -> list[str]:
    subprocess.run(["proveit", theory.name], cwd=theory.parent, stdin=subprocess.DEVNULL,
                   capture_output=True, timeout=900)
    summary = theory.with_suffix(".summary").read_text()
    status = re.findall(r"^ +([\w?]+)\.{2,}([a-z -]+?) +\[", summary, re.M)
    conjectures = {name for name, kind in formulas.items() if kind == "CONJECTURE"}
    return ([f"{name} is {said}" for name, said in status
             if said != "proved - complete" and name not in conjectures]
            + [f"{name} was not checked" for name in formulas if name not in dict(status)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--no-replay", action="store_true")
    options = parser.parse_args()
    kinds: list[str] = []
    failed = False
    for seed in range(options.first, options.first + options.count):
        folder = options.folder / str(seed)
        shutil.rmtree(folder, ignore_errors=True)
        source, theory = write_case(seed, folder), folder / "theory.pvs"
        run = subprocess.run(["fvs", "compile", source, "--to", "pvs", "-o", theory],
                             capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"seed {seed}: exit code {run.returncode}\n{run.stderr}")
        formulas = dict(FORMULA.findall(theory.read_text()))
        kinds += formulas.values()
        problems = disagreements(source, formulas)
        problems += [f"{name} is not listed as a conjecture" for name, kind in formulas.items()
                     if kind == "CONJECTURE" and f".{name} is a CONJECTURE" not in run.stderr]
        if not options.no_replay:
            problems += unreplayed(theory, formulas)
        for problem in problems:
            failed = True
            print(f"seed {seed}: {problem}", flush=True)
    print(f"{kinds.count('THEOREM')} theorems, {kinds.count('CONJECTURE')} conjectures")
    sys.exit(failed or "THEOREM" not in kinds)


if __name__ == "__main__":
    main()
