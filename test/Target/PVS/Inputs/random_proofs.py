"""Holds PVS theories of random systems against fvs's own search, and replays them.

usage: random_proofs.py FOLDER FIRST_SEED COUNT [--no-replay] [--machines | --promises]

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
THEORY = re.compile(r"^(\w+)[\[:].*?^END \1\n", re.M | re.S)
POSITIONAL = re.compile(r"^  R0: THEOREM\n.*run\?\(r\)", re.M)
BATCH = 5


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


def with_ghosts(seed: int) -> str:
    """A rule on a defined ghost, and two that share a free one."""
    rng = random.Random(seed)
    a, b, c, d = (rng.choice(["a", "b", "c", "d"]) for _ in range(4))
    return f"""ghost set_ = false {{ on {a} => true; on {b} => false; }}
ghost any_;
rule G0 {{ never (set_ && {c}); }}
rule G1 {{ when x: {c}; then x -> any_; }}
rule G2 {{ never (any_ && !{d}); }}
"""


def with_promise(seed: int) -> str:
    """A system that can do anything, and a rule that says what is assumed; then another."""
    rng = random.Random(seed)

    def label() -> str:
        return rng.choice(["a", "b", "c", "a", "b", "(a || b)", "!c", "f", "(b && !f)", "g"])

    def tie(old: str, new: str) -> str:
        x, y = rng.sample([old, f"{new}: {label()}"], 2)
        return rng.choice([f"{x} -> {y}", f"{x} -[no {label()}]-> {y}", f"{x} -[next]-> {y}",
                           f"{x} <= {y}", f"{x} != {y}", f"{x} -[no {label()}]- {y}"])

    def scenario(stem: str, size: int) -> list[str]:
        points, chains = ["p"], []
        for new in (f"{stem}{i}" for i in range(size)):
            chains.append(tie(rng.choice(points), new))
            points.append(new)
        if rng.random() < 0.2 or (stem != "w" and not chains):
            x = rng.choice(points)
            chains.append(rng.choice([f"{x} -[no {label()}]-> end", f"begin -[no {label()}]-> {x}",
                                      f"{x}: {label()}", label()]))
        return chains

    def body() -> str:
        when = ", ".join([f"p: {label()}", *scenario("w", rng.randint(0, 1))])
        then = [", ".join(scenario(stem, rng.randint(0, 2))) for stem in "uv"[:rng.randint(0, 2)]]
        return f"when {when}; then {'; or '.join(then)};" if then else f"never {when};"

    assumed = body()
    return f"""model S {{
  var y: bool;
  action a {{ }}
  action b {{ y = !y; }}
  action c {{ }}
  signal g = y;
  {rng.choice(["", "", "accepting !y;", "internal action i requires y { y = false; }"])}
}}
signal f;
assume rule A {{ {assumed} }}
infinite rule R0 {{ {assumed} }}
rule R1 {{ {body()} }}
"""


def write_case(seed: int, folder: Path, as_machine: bool = False, promises: bool = False) -> Path:
    if promises:
        folder.mkdir(parents=True)
        (folder / "system.model").write_text(with_promise(seed))
        return folder / "system.model"
    if seed % 4:
        source = Path(Case(seed).write(folder))
        more = with_ghosts(seed) + "machine S_whole { S }\n" if as_machine else ""
        source.write_text(source.read_text() + with_true_points(seed) + more)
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
        # A theorem about whole runs is no verdict while its prefixes are open.
        is_verdict = kind == formulas.get(name + "_prefixes", kind) == "THEOREM"
        if is_verdict and verdicts.get(base) == wrong:
            # NoError leaves out the errors in labels.
            if name != "NoError" or "CONJECTURE" not in formulas.values():
                problems.append(f"{name} is a theorem, but the search says {wrong}")
    return problems


def unreplayed(folder: Path, theories: dict[int, str]) -> list[str]:
    """Checks the theories of several seeds in one file, which has the generic ones once."""
    generic: dict[str, None] = {}
    own = ""
    for seed, text in theories.items():
        for theory in THEORY.finditer(text):
            if theory[1].startswith("fvs_"):
                generic[theory[0]] = None
            else:
                own += re.sub(r"\bS_", f"S{seed}_", theory[0])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "batch.pvs").write_text("".join(generic) + own)
    subprocess.run(["proveit", "batch.pvs"], cwd=folder, stdin=subprocess.DEVNULL,
                   capture_output=True, timeout=900 * len(theories))
    status = {}
    for part in (folder / "batch.summary").read_text().split("Proof summary for theory ")[1:]:
        for name, said in re.findall(r"^ +([\w?]+)\.+([a-z -]+?) +\[", part, re.M):
            status[part.split()[0], name] = said
    kinds = {(theory[1], name): kind for theory in THEORY.finditer(own)
             for name, kind in FORMULA.findall(theory[0])}
    return [f"{theory}.{name} is {status.get((theory, name), 'not checked')}"
            for theory, name in {**status, **kinds}
            if status.get((theory, name)) != "proved - complete"
            and kinds.get((theory, name)) != "CONJECTURE"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--no-replay", action="store_true")
    parser.add_argument("--machines", action="store_true",
                        help="wrap each system in a machine, and add rules on ghosts")
    parser.add_argument("--promises", action="store_true",
                        help="assume a rule of a random shape, and prove it and another")
    options = parser.parse_args()
    kinds: list[str] = []
    failed = False
    batch: dict[int, str] = {}
    for seed in range(options.first, options.first + options.count):
        folder = options.folder / str(seed)
        shutil.rmtree(folder, ignore_errors=True)
        source = write_case(seed, folder, options.machines, options.promises)
        theory = folder / "theory.pvs"
        run = subprocess.run(["fvs", "compile", source, "--to", "pvs", "-o", theory],
                             capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"seed {seed}: exit code {run.returncode}\n{run.stderr}")
        formulas = dict(FORMULA.findall(theory.read_text()))
        kinds += formulas.values()
        problems = disagreements(source, formulas)
        if options.promises and not POSITIONAL.search(theory.read_text()):
            problems.append("what is assumed is not proved over positions")
        problems += [f"{name} is not listed as a conjecture" for name, kind in formulas.items()
                     if kind == "CONJECTURE" and f".{name} is a CONJECTURE" not in run.stderr]
        problems = [f"seed {seed}: {problem}" for problem in problems]
        if not options.no_replay:
            batch[seed] = theory.read_text()
        if len(batch) == BATCH or (batch and seed + 1 == options.first + options.count):
            problems += unreplayed(folder / "batch", batch)
            batch.clear()
        for problem in problems:
            failed = True
            print(problem, flush=True)
    print(f"{kinds.count('THEOREM')} theorems, {kinds.count('CONJECTURE')} conjectures")
    sys.exit(failed or "THEOREM" not in kinds)


if __name__ == "__main__":
    main()
