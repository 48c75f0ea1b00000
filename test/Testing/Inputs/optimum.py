"""Checks suites against a plain minimum-cost flow: optimum.py SCRATCH [MEALY.dot ...]

With no machines given, it draws graphs with dead ends and states that are not final.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

Edge = tuple[str, str, str]


def reach(seeds: set[str], links: list[tuple[str, str]]) -> set[str]:
    found = set(seeds)
    while more := {b for a, b in links if a in found} - found:
        found |= more
    return found


def optimum(edges: list[Edge], start: str, final: set[str]) -> tuple[int, int]:
    """The least steps, and then tests: one unit at a time, by Bellman and Ford."""
    step = 10 ** 6
    arcs = [(a, b, step) for a, _, b in edges] + [("reset", start, 1)]
    surplus = dict.fromkeys([end for arc in arcs for end in arc[:2]], 0)
    for a, b, _ in arcs:
        surplus[a] -= 1
        surplus[b] += 1
    total = sum(cost for _, _, cost in arcs)
    arcs += [(state, "reset", 0) for state in sorted(final) if state in surplus]
    flow = [0] * len(arcs)
    while sources := [v for v in surplus if surplus[v] > 0]:
        distance, last, changed = {sources[0]: 0}, {}, True
        while changed:
            changed = False
            for i, (a, b, cost) in enumerate(arcs):
                for u, v, sign in [(a, b, 1)] + [(b, a, -1)] * (flow[i] > 0):
                    if u in distance and distance[u] + sign * cost < distance.get(v, 10 ** 18):
                        distance[v], last[v] = distance[u] + sign * cost, (u, i, sign)
                        changed = True
        at = next(v for v in surplus if surplus[v] < 0)
        total += distance[at]
        surplus[at] += 1
        surplus[sources[0]] -= 1
        while at != sources[0]:
            at, i, sign = last[at]
            flow[i] += sign
    return divmod(total, step)


def check(path: Path, edges: list[Edge], start: str, final: set[str]) -> tuple[int, int]:
    reached = reach({start}, [(a, b) for a, _, b in edges])
    live = reach(final, [(b, a) for a, _, b in edges])
    wanted = [edge for edge in edges if edge[0] in reached and edge[2] in live]
    target = {(a, label): b for a, label, b in edges}
    for strategy in ("short", "long"):
        output = subprocess.check_output(
            ["fvs", "test", path, "--json", "--coverage", "--strategy", strategy], text=True)
        *tests, summary = map(json.loads, output.splitlines())
        taken = set()
        for test in tests:
            at = start
            for label in (step.replace("`", "") for step in test["steps"]):
                taken.add((at, label, target[at, label]))
                at = target[at, label]
            assert at in final, (path, test)
        assert taken == set(wanted), path
        listed = [gap for gap in summary["coverage"]["uncoverable"] if "after" in gap]
        assert len(listed) == sum(edge[0] in reached for edge in edges) - len(wanted), path
    size = sum(len(test["steps"]) for test in tests), len(tests)
    assert size == (optimum(wanted, start, final) if wanted else (0, 0)), (path, size)
    return size


def main() -> None:
    for name in sys.argv[2:]:
        text = Path(name).read_text()
        edges = [(a, f"{call.strip()}({result.strip()})", b) for a, b, call, result
                 in re.findall(r'(\w+) -> (\w+) *\[label="([^/"]+)/([^"]+)"', text)]
        start = re.findall(r"__start0 -> (\w+)", text)[0]
        steps, _ = check(Path(name), edges, start, {b for _, _, b in edges} | {start})
        print(f"{Path(name).stem}: {len(edges)} edges, {steps} steps")
    for seed in range(0 if sys.argv[2:] else 150):
        draw = random.Random(seed)
        states = [f"s{i}" for i in range(draw.randint(1, 25))]
        span = draw.choice([2, 25])
        edges = [(a, label, draw.choice(states[max(0, i - span):i + span + 1]))
                 for i, a in enumerate(states) for label in "abc" if draw.random() < 0.8]
        final = set(draw.sample(states, draw.randint(1, len(states))))
        path = Path(sys.argv[1]) / f"graph{seed}.ga"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"event a, b, c; protocol P {{ initial s0; final {', '.join(final)};\n"
                        + "".join(f"{a} -> {b}: {label};\n" for a, label, b in edges) + "}")
        check(path, edges, "s0", final)


if __name__ == "__main__":
    main()
