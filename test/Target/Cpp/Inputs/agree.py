"""agree.py FIRST COUNT COMPILER...: holds monitors against each other on seeded random input.

`fvs monitor` and the compiled monitor must give the same verdict and the same first violating
step. With `opaque` narrowed to an enumeration each instance gets an exact automaton instead,
and the same traces must fail.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Sequence, Sized

Result = tuple[int, int, set[str]]
EVENTS = {"a": [], "b": [], "c": ["x"], "d": ["x", "y"], "e": ["n"]}
DECLARATIONS = """
event a, b, c(x: T), d(x: T, y: T), e(n: 0..3);
signal p;
ghost seen(t: T) = false { on c(t) => true; on b => false; }
ghost count: N = 0 { on a => (count + 1) % 3; on e[n > 1] => n - 1; }
"""


def label(rng: random.Random, names: list[str], kind: int) -> str:
    atoms = ["a", "b", "c", "d", "true"]
    if kind >= 1:
        atoms += ["p", "e(1)", "e[n > 1]"]
    for u in names:
        v = rng.choice(names)
        atoms += 2 * [f"c({u})", f"d({u}, {v})", f"d({u}, _)", f"d(_, {u})"]
        atoms += [f"c[x != {u}]", f"c({u})[{u} != {v}]"]
        atoms += [f"seen({u})", f"seen'({u})"] if kind == 3 else []
    if kind == 3:
        atoms += ["(count == 1)", "(count' > count)"]
    first, second = rng.choice(atoms), rng.choice(atoms)
    return rng.choice(4 * [first] + [f"!{first}", f"({first} || {second})"])


def rule(rng: random.Random, name: str, kind: int) -> str:
    names = ["u", "v"][:rng.randint(0, 2)] if kind >= 2 else []
    p, q, r, s = (label(rng, names, kind) for _ in range(4))
    body = rng.choice([
        f"when i: {p}; then i -> {q};",
        f"when i: {p}; then {q} -> i;",
        f"when i: {p}; then i -[no {r}]-> {q};",
        f"when i: {p}; then i -[next]-> {q}; or i -[no {r}]-> end;",
        f"when i: {p} -> j: {q}; then i -> {r} -> j;",
        f"when i: {p}; then {q} -[no {r}]-> i; or i -> {s};",
        f"never {p} -[no {q}]-> {r} -> {s};",
    ])
    forall = "forall " + ", ".join(f"{n}: T" for n in names) if names else ""
    return f"rule {name} {forall} {{ {body} }}\n"


def step(rng: random.Random) -> dict[str, object]:
    return {"event": rng.choice([*EVENTS, "_"]), "x": rng.choice("klm"), "y": rng.choice("klm"),
            "n": rng.randrange(4), "p": rng.randrange(2)}


def monitor(spec: str, log: str, traces: Sequence[Sized]) -> list[Result]:
    """For each trace: the verdict, the first violating step, and the rules that may be blamed."""
    done = subprocess.run(["fvs", "monitor", spec, "--trace", log, "--key", "key", "--json"],
                          text=True, stdout=subprocess.PIPE)
    assert done.returncode in (0, 1), spec
    findings = [json.loads(line) for line in done.stdout.splitlines()[:-1]]
    results, line = [], 2
    for key, trace in enumerate(traces):
        own = [f for f in findings if f["key"] == str(key)]
        assert all(f["verdict"] in ("violated", "pending") for f in own), (spec, own)
        first = min((f["line"] for f in own if f["verdict"] == "violated"), default=None)
        if first is None:
            results.append((1 if own else 0, len(trace), {f["name"] for f in own} or {"-"}))
        else:
            results.append((2, first - line, {f["name"] for f in own if f["line"] == first}))
        line += len(trace)
    return results


def prepare(seed: int) -> list[Result]:
    rng, kind = random.Random(seed), seed % 4
    rules = "".join(rule(rng, f"R{n}", kind) for n in range(rng.randint(1, 3 if kind else 6)))
    Path(f"s{seed}.fvs").write_text("type T = opaque 1; type N = int;" + DECLARATIONS + rules)
    Path(f"n{seed}.fvs").write_text(
        "type T = enum { k, l, m, spare, extra }; type N = 0..2;" + DECLARATIONS + rules)
    traces = [[step(rng) for _ in range(rng.randint(1, 9))] for _ in range(60)]
    rows = [",".join(map(str, [key, *s.values()])) for key, t in enumerate(traces) for s in t]
    Path(f"s{seed}.csv").write_text("\n".join(["key,event,x,y,n,p", *rows]))
    subprocess.run(["fvs", "compile", f"s{seed}.fvs", "--to", "cpp", "-o", f"s{seed}.h"],
                   check=True)

    wide = monitor(f"s{seed}.fvs", f"s{seed}.csv", traces)
    for key, (got, exact) in enumerate(zip(wide, monitor(f"n{seed}.fvs", f"s{seed}.csv", traces))):
        assert bool(got[0]) == bool(exact[0]) and got[1] >= exact[1], (seed, key, got, exact)
    return wide


def main() -> None:
    seeds = range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2]))
    expected = [(seed, key, result) for seed in seeds for key, result in enumerate(prepare(seed))]
    Path("all.cpp").write_text(
        "".join(f'#include "s{seed}.h"\n' for seed in seeds)
        + f'#include "{Path(__file__).with_name("replay.h")}"\nint main() {{\n'
        + "".join(f'replay<s{n}::Monitor, s{n}::Event>("s{n}.csv");\n' for n in seeds) + "}\n")
    subprocess.run([*sys.argv[3:], "all.cpp", "-o", "all"], check=True)
    lines = subprocess.run(["./all"], check=True, text=True, stdout=subprocess.PIPE).stdout
    assert len(lines.splitlines()) == len(expected)
    for line, (seed, key, (verdict, first, names)) in zip(lines.splitlines(), expected):
        got = line.split()
        assert (int(got[0]), int(got[1])) == (verdict, first) and got[2] in names, (seed, key, got)
    print("verdicts", *sorted({result[0] for _, _, result in expected}))


main()
