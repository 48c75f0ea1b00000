"""Writing PVS theories, beside the time that PVS takes to check them.

PVS's time is CPU time. The cost of a state is the slope between two sizes, so it leaves
out the start and the generic theories. scale_blocks.pvs is a proof about 100 states, by hand.
"""

import random
import re
import resource
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Callable, Optional, Sequence

from harness import Measurement, Table, measure, require, show_time, tool


def doubled_grammar(states: int) -> str:
    """A random automaton over four events, in which each state has a twin."""
    rng = random.Random(states)
    half = states // 2
    rows = [[(q + 1) % half] + [rng.randrange(half) for _ in range(3)] for q in range(half)]
    lines = []
    for q in range(states):
        targets = [t + half * rng.randrange(2) for t in rows[q % half]]
        targets[0] = (q + 1) % states
        options = [f"a{i} Q{t}" for i, t in enumerate(targets)] + ["empty"] * (q % half < 3)
        lines.append(f"  Q{q} -> {' | '.join(options)};")
    return "event a0, a1, a2, a3, a4;\ngrammar G {\n" + "\n".join(lines) + "\n}\n"


def counters(states: int) -> str:
    """A model whose invariant depends on all of its states."""
    return f"""model M {{
  var x: 0..{states // 10 - 1};
  var y: 0..9;
  action X {{ x = (x + 1) % {states // 10}; }}
  action Y {{ y = (y + 3) % 10; }}
  action Both requires x > 0 && y > 0 {{ x = x - 1; y = y - 1; }}
  invariant I: x * y < {states};
}}
"""


def check(theory: Path) -> float:
    """The CPU time of one run of PVS, in a fresh folder; every formula must be proved."""
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(theory, scratch)
        run = measure([require("proveit"), theory.name], Path(scratch), timeout=900)
    totals = re.search(r"Grand Totals: (\d+) proofs, \d+ attempted, (\d+)", run.output)
    if not totals or totals[1] != totals[2]:
        sys.exit(f"PVS did not prove {theory.name}:\n{run.output[-2000:]}")
    return used() - before


def write(source: Path, theory: Path, options: Sequence[str] = ()) -> Measurement:
    return measure([require("fvs"), "compile", source, "--to", "pvs", "-o", theory, *options])


def time_proofs(folder: Path) -> None:
    table = Table("Writing and checking", "input", "states", "fvs", "PVS", "share",
                  "PVS, a state", "times by hand")
    theory = folder / "theory.pvs"
    theory.write_text("nothing: THEORY BEGIN\n  t: LEMMA TRUE\n"
                      "%|- t : PROOF (grind) QED\nEND nothing\n")
    whole = check(Path(__file__).with_name("scale_blocks.pvs"))
    by_hand = (whole - check(theory)) / 100
    table.row("by hand", 100, "", f"{whole:.1f} s", "", f"{by_hand * 1000:.0f} ms", 1)
    jobs: list[tuple[str, str, Callable[[int], str], list[str]]] = [
        ("a rule", "in.rg", lambda n: doubled_grammar(n) + "rule R { never a4; }\n", []),
        ("an invariant, with data", "in.model", counters, []),
        ("a certificate", "in.rg", doubled_grammar, ["--certify"])]
    for name, file, text, options in jobs:
        last: Optional[tuple[int, float]] = None
        for states in (100, 400, 1000):
            (folder / file).write_text(text(states))
            ours, theirs = write(folder / file, theory, options), check(theory)
            slope = (theirs - last[1]) / (states - last[0]) if last else 0
            table.row(name, f"{states:,}", show_time(ours), f"{theirs:.1f} s",
                      f"{ours.seconds / theirs:.2%}", f"{slope * 1000:.0f} ms" if last else "",
                      f"{slope / by_hand:.1f}" if last else "")
            last = states, theirs


def unit_chain(productions: int) -> str:
    """A chain of unit productions, with a way in at each link."""
    links = productions // 2
    return "".join(f"S -> a A{i}\nA{i} -> A{i + 1}\n" for i in range(links)) + f"A{links} -> b\n"


def time_large_grammars(folder: Path) -> None:
    table = Table("Large grammars", "shape", "productions", "time", "memory")
    shapes: dict[str, Callable[[int], str]] = {
        "random": lambda n: doubled_grammar(n // 4), "chain": unit_chain}
    for name, text in shapes.items():
        for productions in (10000, 30000, 100000):
            source = folder / "large.rg"
            source.write_text(text(productions))
            run = write(source, folder / "large.pvs")
            table.row(name, f"{productions:,}", show_time(run), f"{run.megabytes:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        time_large_grammars(Path(scratch))
        if tool("proveit"):
            time_proofs(Path(scratch))
        else:
            print("\nproveit is missing, so no proof is timed")


if __name__ == "__main__":
    main()
