"""Writing PVS theories, beside the time that PVS takes to check them.

Set FVS_PVS_BASELINE to a hand-written theory of 100 states to time it as well.
"""

import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Sequence

from harness import ROOT, Measurement, Table, measure, require, show_time, tool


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


def check(theory: Path) -> Measurement:
    """One run of PVS, in a fresh folder; every formula must be proved."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(theory, scratch)
        run = measure([require("proveit"), theory.name], Path(scratch), timeout=900)
    totals = re.search(r"Grand Totals: (\d+) proofs, \d+ attempted, (\d+)", run.output)
    if not totals or totals[1] != totals[2]:
        sys.exit(f"PVS did not prove {theory.name}:\n{run.output[-2000:]}")
    return run


def write(source: Path, theory: Path, options: Sequence[str] = ()) -> Measurement:
    return measure([require("fvs"), "compile", source, "--to", "pvs", "-o", theory, *options])


def time_proofs(folder: Path) -> None:
    table = Table("Writing and checking", "input", "fvs", "PVS", "share", "PVS, a state")
    jobs: list[tuple[str, Path, list[str], int]] = [
        (name, ROOT / "examples" / name, [], 0)
        for name in ("user-database/userdb.fvs", "stock-analysis/sas.fvs")]
    for states in (100, 300, 1000):
        plain, ruled = folder / f"plain{states}.rg", folder / f"ruled{states}.rg"
        plain.write_text(doubled_grammar(states))
        ruled.write_text(doubled_grammar(states) + "rule R { never a4; }\n")
        jobs += [(f"certificate, {states} states", plain, ["--certify"], states),
                 (f"rule, {states} states", ruled, [], states)]
    for name, source, options, states in jobs:
        ours = write(source, folder / "theory.pvs", options)
        theirs = check(folder / "theory.pvs")
        table.row(name, show_time(ours), show_time(theirs), f"{ours.seconds / theirs.seconds:.2%}",
                  f"{theirs.seconds / states * 1000:.0f} ms" if states else "")
    if baseline := os.environ.get("FVS_PVS_BASELINE"):
        run = check(Path(baseline))
        table.row("by hand, 100 states", "", show_time(run), "", f"{run.seconds * 10:.0f} ms")


def time_large_grammars(folder: Path) -> None:
    table = Table("Large grammars", "productions", "time", "memory")
    for states in (2500, 7500, 25000):
        source = folder / "large.rg"
        source.write_text(doubled_grammar(states))
        run = write(source, folder / "large.pvs")
        table.row(f"{states * 4:,}", show_time(run), f"{run.megabytes:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        time_large_grammars(Path(scratch))
        if tool("proveit"):
            time_proofs(Path(scratch))
        else:
            print("\nproveit is missing, so no proof is timed")


if __name__ == "__main__":
    main()
