"""agree.py FIRST COUNT COMPILER...: holds monitors against each other on seeded random input.

`fvs monitor` and the compiled monitor must give the same verdict and the same first violating
step. With `opaque` narrowed to an enumeration each instance gets an exact automaton instead,
and the same traces must fail. They are also those that fail by the rules' definitions, tried on
every binding, and no step mends a trace after its violation. Rules that read only events get long
traces too, and run() must agree with step().
"""

import itertools
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, Sequence, Sized

Result = tuple[int, int, set[str]]
Step = dict[str, Any]
Test = Callable[[list[Step]], bool]
EVENTS = {"a": [], "b": [], "c": ["x"], "d": ["x", "y"], "e": ["n"]}
DECLARATIONS = """
event a, b, c(x: T), d(x: T, y: T), e(n: 0..3);
signal p;
signal busy(t: T);
ghost seen(t: T) = false { on c(t) => true; on b => false; }
ghost linked(s: T, t: T) = false { on d(s, t) => true; on c(t) => false; }
ghost count: N = 0 { on a => (count + 1) % 3; on e[n > 1] => n - 1; }
"""


def label(rng: random.Random, names: list[str], kind: int) -> tuple[str, str]:
    """In a rule, and in Python."""
    atoms = [(e, f"event == '{e}'") for e in "abcd"] + [("true", "True")]
    if kind >= 1:
        atoms += [("p", "p"), ("e(1)", "event == 'e' and n == 1"),
                  ("e[n > 1]", "event == 'e' and n > 1")]
    for u in names:
        v = rng.choice(names)
        c, d = f"event == 'c' and x == {u}", f"event == 'd' and x == {u}"
        atoms += 2 * [(f"c({u})", c), (f"d({u}, {v})", f"{d} and y == {v}"), (f"d({u}, _)", d),
                      (f"d(_, {u})", f"event == 'd' and y == {u}")]
        atoms += [(f"c[x != {u}]", f"event == 'c' and x != {u}"),
                  (f"c({u})[{u} != {v}]", f"{c} and {u} != {v}")]
        atoms += [(f"busy({u})", f"{u} == on")]
        if kind == 3:
            atoms += [(f"seen({u})", f"{u} in seen"), (f"seen'({u})", f"{u} in seen_after"),
                      (f"linked({u}, {v})", f"({u}, {v}) in linked")]
    if kind == 3:
        atoms += [("(count == 1)", "count == 1"), ("(count' > count)", "count_after > count")]
    (first, one), (second, other) = rng.choice(atoms), rng.choice(atoms)
    return rng.choice(4 * [(first, one)] + [(f"!{first}", f"not ({one})"),
                                            (f"({first} || {second})", f"({one}) or ({other})")])


def with_ghosts(trace: list[Step]) -> list[Step]:
    """The steps with the ghosts around each, and the step that closes the trace."""
    result: list[Step] = []
    seen, linked, count = set[str](), set[tuple[str, str]](), 0
    for s in trace + [{**trace[-1], "event": "_"}]:
        before = {"seen": seen, "linked": linked, "count": count}
        event = s["event"]
        seen = seen | {s["x"]} if event == "c" else set() if event == "b" else seen
        if event == "d":
            linked = linked | {(s["x"], s["y"])}
        elif event == "c":
            linked = {pair for pair in linked if pair[1] != s["x"]}
        if event == "a" or (event == "e" and s["n"] > 1):
            count = (count + 1) % 3 if event == "a" else s["n"] - 1
        result.append({**s, **before, "seen_after": seen, "count_after": count})
    return result


def reaches(start: int, ends: list[int], barred: list[int]) -> list[int]:
    return [j for j in ends if j > start and not any(start < k < j for k in barred)]


# Each takes the positions where the four labels hold, and the length of the trace.
SHAPES: dict[str, Callable[[list[int], list[int], list[int], list[int], int], bool]] = {
    "when i: {0}; then i -> {1};": lambda p, q, r, s, n: all(reaches(i, q, []) for i in p),
    "when i: {0}; then {1} -> i;": lambda p, q, r, s, n: all(q and q[0] < i for i in p),
    "when i: {0}; then i -[no {2}]-> {1};": lambda p, q, r, s, n: all(reaches(i, q, r) for i in p),
    "when i: {0}; then i -[next]-> {1}; or i -[no {2}]-> end;":
        lambda p, q, r, s, n: all(i + 1 in q or reaches(i, [n], r) for i in p),
    "when i: {0} -> j: {1}; then i -> {2} -> j;":
        lambda p, q, r, s, n: not any(reaches(i, q, r) for i in p),
    "when i: {0}; then {1} -[no {2}]-> i; or i -> {3};":
        lambda p, q, r, s, n: all(reaches(i, s, []) or any(reaches(j, [i], r) for j in q)
                                  for i in p),
    "never {0} -[no {1}]-> {2} -> {3};":
        lambda p, q, r, s, n: not any(reaches(j, s, []) for i in p for j in reaches(i, r, q)),
}


def rule(rng: random.Random, name: str, kind: int) -> tuple[str, Test]:
    names = ["u", "v", "w"][:rng.choice([0, 1, 1, 2, 2, 3])] if kind >= 2 else []
    texts, tests = zip(*(label(rng, names, kind) for _ in range(4)))
    shape = rng.choice(list(SHAPES))
    body, codes = shape.format(*texts), [compile(test, "", "eval") for test in tests]
    closes = any(ghost in body for ghost in ("seen", "linked", "count"))

    def holds(trace: list[Step]) -> bool:
        steps = with_ghosts(trace)[:len(trace) + closes]
        for values in itertools.product(["k", "l", "m", "spare", "extra"], repeat=len(names)):
            bound = dict(zip(names, values))
            p, q, r, s = ([i for i, at in enumerate(steps) if eval(code, bound, at)]
                          for code in codes)
            if not SHAPES[shape](p, q, r, s, len(steps)):
                return False
        return True

    forall = "forall " + ", ".join(f"{n}: T" for n in names) if names else ""
    return f"rule {name} {forall} {{ {body} }}\n", holds


def step(rng: random.Random) -> Step:
    return {"event": rng.choice([*EVENTS, "_"]), "x": rng.choice("klm"), "y": rng.choice("klm"),
            "n": rng.randrange(4), "p": rng.randrange(2), "on": rng.choice("klm-")}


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
    texts, tests = zip(*(rule(rng, f"R{n}", kind) for n in range(rng.randint(1, 3 if kind else 6))))
    rules = "".join(texts)
    Path(f"s{seed}.fvs").write_text("type T = opaque 1; type N = int;" + DECLARATIONS + rules)
    Path(f"n{seed}.fvs").write_text(
        "type T = enum { k, l, m, spare, extra, more }; type N = 0..2;" + DECLARATIONS + rules)
    traces = [[step(rng) for _ in range(rng.randint(1, 9))] for _ in range(60)]
    for short in traces[:30 * (kind == 0)]:
        for _ in range(3):
            at = rng.randint(0, len(short))
            short[at:at] = [rng.choice([*short, step(rng)])] * rng.randrange(70)
    rows = [",".join(map(str, [key, *s.values(), *(int(s["on"] == t) for t in "klm")]))
            for key, t in enumerate(traces) for s in t]
    for log, busy in (("s", 'busy("{}")'), ("n", "busy({})")):
        header = ",".join(["key,event,x,y,n,p,on", *map(busy.format, "klm")])
        Path(f"{log}{seed}.csv").write_text("\n".join([header, *rows]))
    subprocess.run(["fvs", "compile", f"s{seed}.fvs", "--to", "cpp", "-o", f"s{seed}.h"],
                   check=True)

    wide = monitor(f"s{seed}.fvs", f"s{seed}.csv", traces)
    for key, (got, exact) in enumerate(zip(wide, monitor(f"n{seed}.fvs", f"n{seed}.csv", traces))):
        assert bool(got[0]) == bool(exact[0]) and got[1] >= exact[1], (seed, key, got, exact)
        if len(traces[key]) > 9:
            continue
        assert all(holds(traces[key]) for holds in tests) == (got[0] == 0), (seed, key, got)
        for more in range(3 * (exact[0] == 2)):
            mended = traces[key][:exact[1] + 1] + [step(rng) for _ in range(more)]
            assert not all(holds(mended) for holds in tests), (seed, key, exact)
    return wide


def main() -> None:
    seeds = range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2]))
    expected = [(seed, key, result) for seed in seeds for key, result in enumerate(prepare(seed))]
    Path("all.cpp").write_text(
        "".join(f'#include "s{seed}.h"\n' for seed in seeds)
        + f'#include "{Path(__file__).with_name("replay.h")}"\nint main() {{\n'
        + "".join(f'replay<s{n}::Monitor, s{n}::Event>("s{n}.csv", {int(n % 4 == 0)});\n'
                  for n in seeds) + "}\n")
    subprocess.run([*sys.argv[3:], "all.cpp", "-o", "all"], check=True)
    lines = subprocess.run(["./all"], check=True, text=True, stdout=subprocess.PIPE).stdout
    assert len(lines.splitlines()) == len(expected)
    for line, (seed, key, (verdict, first, names)) in zip(lines.splitlines(), expected):
        got = line.split()
        assert (int(got[0]), int(got[1])) == (verdict, first) and got[2] in names, (seed, key, got)
    print("verdicts", *sorted({result[0] for _, _, result in expected}))


main()
