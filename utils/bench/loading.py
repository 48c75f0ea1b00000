"""The time and memory that reading the four languages takes."""

import random
import tempfile
from pathlib import Path

from harness import Table, measure, require, show_time


def rules(size: int) -> str:
    events = ", ".join(f"a{i}, b{i}" for i in range(size))
    return f"event {events};\n" + "".join(
        f"rule R{i} {{ when x: a{i}; then x -> b{i}; }}\n" for i in range(size))


def grammar(size: int, data: bool) -> str:
    """Four productions for each nonterminal, one of which keeps all of them reachable."""
    rng = random.Random(size)
    count = size // 4
    head, tail = ("(k: 0..3)", "[x != k] N{}(x)") if data else ("", "N{}")
    lines = ["event " + ", ".join(f"e{i}(x: 0..3)" for i in range(50)) + ";",
             "S -> N0(0) | empty" if data else "S -> N0 | empty"]
    for i in range(count):
        for target in [(i + 1) % count] + [rng.randrange(count) for _ in range(3)]:
            lines.append(f"N{i}{head} -> e{rng.randrange(50)} {tail.format(target)}")
    return "\n".join(lines) + "\n"


def main() -> None:
    inputs = [("8 rules", "spec.fvs", rules(8)), ("10,000 rules", "spec.fvs", rules(10_000))]
    for data in (False, True):
        for size in (10_000, 100_000):
            name = f"{size:,} productions" + (", with data" if data else "")
            inputs.append((name, "spec.rg", grammar(size, data)))
    table = Table("From source to .air", "input", "size", "time", "memory")
    with tempfile.TemporaryDirectory() as folder:
        for name, file, text in inputs:
            (Path(folder) / file).write_text(text)
            run = measure([require("fvs-opt"), file], Path(folder))
            table.row(name, f"{len(text) / 1000:,.1f} kB", show_time(run),
                      f"{run.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
