"""Scenario rules to minimal automata, beside Spot and MONA."""

import itertools
import json
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from harness import Command, Measurement, Table, compare, require, show_ratio, show_time


@dataclass
class Shape:
    """One kind of rule over the events p, q and r, as each tool is told it."""

    rule: str
    ltl: str
    mona: str


SHAPES = {
    "response": Shape("when x: {p}; then x -> {q};", "G({p} -> X[!]F {q})",
                      "all1 x: {p}(x) => ex1 y: x < y & {q}(y)"),
    "precedence": Shape("when x: {p}; then {q} -> x;", "(!{p} W {q})",
                        "all1 x: {p}(x) => ex1 y: y < x & {q}(y)"),
    "until": Shape("when x: {p}; then x -[no {r}]-> {q};", "G({p} -> X[!](!{r} U {q}))",
                   "all1 x: {p}(x) => ex1 y: x < y & {q}(y) & "
                   "all1 z: x < z & z < y => ~{r}(z)"),
}


def write_conjunction(folder: Path, shape: Shape, size: int, shared: bool) -> None:
    """With `shared`, each rule's answer is the next rule's trigger."""
    roles = [{"p": f"e{i}", "q": f"e{i + 1}" if shared else f"f{i}", "r": "stop"}
             for i in range(size)]
    events = sorted({name for role in roles for key, name in role.items()
                     if "{" + key + "}" in shape.rule})
    (folder / "spec.fvs").write_text(f"event {', '.join(events)};\n" + "".join(
        f"rule R{i} {{ {shape.rule.format(**role)} }}\n" for i, role in enumerate(roles)))

    exclusion = " & ".join(f"!({a} & {b})" for a, b in itertools.combinations(events, 2))
    (folder / "spec.ltl").write_text(" & ".join(
        [f"G({exclusion})"] + [shape.ltl.format(**role) for role in roles]) + "\n")

    # MONA is fastest with the event in binary, which also makes events exclusive.
    bits = range(len(events).bit_length())
    lines = ["m2l-str;", f"var2 {', '.join(f'B{bit}' for bit in bits)};"]
    for code, event in enumerate(events):
        tests = [f"x {'in' if code >> bit & 1 else 'notin'} B{bit}" for bit in bits]
        lines.append(f"pred {event}(var1 x) = {' & '.join(tests)};")
    lines += [shape.mona.format(**role) + ";" for role in roles]
    (folder / "spec.mona").write_text("\n".join(lines) + "\n")


def ours(kind: str) -> Command:
    return [require("fvs-opt"), "spec.fvs", f"-passes={kind},product,minimize", "--emit=stats"]


def states(run: Measurement) -> int:
    return int(json.loads(run.output)["states"])


def conjunctions(folder: Path, sizes: list[int]) -> Iterator[tuple[str, int]]:
    for (name, shape), size in itertools.product(SHAPES.items(), sizes):
        write_conjunction(folder, shape, size, False)
        yield name, size
    for name, shape in SHAPES.items():
        write_conjunction(folder, shape, 11, True)
        yield name + ", chained", 11


def infinite_traces(folder: Path, sizes: list[int]) -> None:
    table = Table("Conjunctions, on infinite traces", "rules", "n", "fvs", "ltl2tgba",
                  "times faster", "states: fvs, Spot", "MB: fvs, Spot")
    spot = [require("ltl2tgba"), "-F", "spec.ltl", "--stats=%s"]
    for name, size in conjunctions(folder, sizes):
        own, rival, low = compare([ours("infinite"), spot, spot + ["--low"]], folder, 20)
        # --low counts where it is faster and loses nothing.
        if not low.timed_out and low.seconds < rival.seconds and (
                rival.timed_out or int(low.output) <= int(rival.output)):
            rival = low
        table.row(name, size, show_time(own), show_time(rival), show_ratio(rival, own),
                  f"{states(own)}, {rival.output.strip() or '?'}",
                  f"{own.megabytes:.0f}, " + ("?" if rival.timed_out else f"{rival.megabytes:.0f}"))


def finite_traces(folder: Path, sizes: list[int]) -> None:
    table = Table("Conjunctions, on finite traces", "rules", "n", "states", "fvs", "ltlf2dfa",
                  "MONA", "times faster")
    for name, size in conjunctions(folder, sizes):
        own, spot, mona = compare([ours("finite"), [require("ltlf2dfa"), "-F", "spec.ltl", "-q"],
                                   [require("mona"), "-q", "spec.mona"]], folder, 20)
        if not re.search("satisfying example", mona.output) and not mona.timed_out:
            sys.exit(f"MONA failed:\n{mona.output}")
        table.row(name, size, states(own), show_time(own), show_time(spot), show_time(mona),
                  show_ratio(min(spot, mona, key=lambda run: run.seconds), own))


def single_rules(folder: Path) -> None:
    events = [f"e{i}" for i in range(60)]
    chain = " -> ".join(events[1:])
    rules = {
        "one response rule": "when x: e0; then x -> e1;",
        "60 points: then": f"then e0 -> {chain};",
        "60 points: never": f"never e0 -> {chain};",
        "60 points: never, by next": f"never {' -[next]-> '.join(events)};",
        "60 points: before the trigger": f"when x: e0; then {chain} -> x;",
        "60 points: in the antecedent": f"when {' -> '.join(events[:58])} -> x: e58; "
                                        "then x -> e59;",
        "60 points: after the trigger": f"when x: e0; then x -> {chain};",
    }
    table = Table("One rule, to HOA", "rule", "states", "fvs", "ltl2tgba -f Fa", "times faster")
    for name, rule in rules.items():
        used = [event for event in events if re.search(rf"\b{event}\b", rule)]
        (folder / "spec.fvs").write_text(f"event {', '.join(used)};\nrule R {{ {rule} }}\n")
        own, rival = compare([[require("fvs"), "compile", "spec.fvs", "--to", "hoa"],
                              [require("ltl2tgba"), "-f", "Fa"]], folder)
        table.row(name, own.output.count("\nState:"), show_time(own), show_time(rival),
                  show_ratio(rival, own))


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [8, 10, 12, 14]
    with tempfile.TemporaryDirectory() as folder:
        single_rules(Path(folder))
        infinite_traces(Path(folder), sizes)
        finite_traces(Path(folder), sizes)


if __name__ == "__main__":
    main()
