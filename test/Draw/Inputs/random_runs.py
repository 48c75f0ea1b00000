"""Holds the run that `fvs draw` highlights against a brute-force search: random_runs.py SCRATCH

The systems are nondeterministic, and have internal steps.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

Edge = tuple[int, str, int]


def after(edges: set[Edge], states: set[int], step: str) -> set[int]:
    return {to for at, on, to in edges if at in states and on == step}


def follow(edges: set[Edge], steps: list[str]) -> list[set[int]]:
    """The states that the edges reach after each prefix of the steps."""
    layers = [{0}]
    for step in [*steps, ""]:
        while more := after(edges, layers[-1], "internal") - layers[-1]:
            layers[-1] |= more
        layers.append(after(edges, layers[-1], step))
    return layers[:-1]


def draw(path: Path, option: str, text: str) -> tuple[set[Edge], int, str]:
    """The red edges, the filled state, and all of the DOT."""
    dot = subprocess.run(["fvs", "draw", path, "--to", "dot", option, "-"], input=text,
                         capture_output=True, text=True, check=True).stdout
    names = {node: int(name) for node, name in re.findall(r"^ *(p1_\d+) \[.*>s(\d)<", dot, re.M)}
    red = {(names[at], on, names[to])
           for at, to, label in re.findall(r"(p1_\d+) -> (p1_\d+) (.*)", dot)
           for on in re.findall(r'#cc1f1f">(?:[\d, …]+\. )?(\w+)<', label)}
    return red, names[re.findall(r"(p1_\d+) \[.*#fbdcdc", dot)[0]], dot


def main() -> None:
    rng = random.Random(1)
    path = Path(sys.argv[1] + ".ga")
    seen = set()
    for _ in range(60):
        edges = {(rng.randrange(4), rng.choice(["a", "a", "b", "internal"]), rng.randrange(5))
                 for _ in range(7)} | {(0, "a", 1)}
        path.write_text("event a, b; rule Often { when x: a; then x -> b; }\n"
                        "protocol P { initial s0; final s0;\n"
                        + "".join(f"s{at} -> s{to}: {on};\n" for at, on, to in sorted(edges)) + "}")
        steps = rng.choices("aab", k=4)
        red, last, dot = draw(path, "--trace", "\n".join(steps))
        taken = sum(map(bool, follow(edges, steps))) - 1
        assert red <= edges and last in follow(red, steps)[taken], (edges, steps)
        assert (f"cannot take step {taken + 1}" in dot) == (taken < len(steps)), (edges, steps)

        for line in subprocess.run(["fvs", "check", path, "--json"], capture_output=True,
                                   text=True).stdout.splitlines():
            finding = json.loads(line)
            if finding["verdict"] != "fails" or "trace" not in finding:
                continue
            red, last, dot = draw(path, "--counterexample", line)
            prefix, cycle = finding["trace"]["prefix"], finding["trace"]["cycle"]
            reached = follow(red, prefix + cycle * 6)
            assert red <= edges and reached[-1] and last in set().union(*reached), (edges, line)
            assert "cannot" not in dot and "no run" not in dot, (edges, line)
            own = [0, *map(int, re.findall(r"at s(\d)", str(finding.get("remarks"))))]
            assert {0, *(to for _, _, to in red)} == set(own) and last == own[-1], (edges, line)
            if finding["check"] == "deadlock":
                assert last in reached[-1] and all(at != last for at, _, _ in edges), (edges, line)
            if finding["check"] == "livelock":
                spins = {last}
                for _ in range(6):
                    spins = after(red, spins, "internal")
                assert last in reached[-1] and spins, (edges, line)
            seen.add((finding["check"], bool(cycle)))
    assert seen == {("deadlock", False), ("livelock", False), ("rule", False), ("rule", True)}, seen


if __name__ == "__main__":
    main()
