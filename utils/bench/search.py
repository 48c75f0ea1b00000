"""Model checking, beside SPIN's pan and Rumur. Arguments pick models by name."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Command, Measurement, Table, measure, require, show_ratio, show_time
from search_models import ALL, Model

THREADS = str(len(os.sched_getaffinity(0)))
PAN = ["-O2", "-w", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK", "-DMEMLIM=16000"]


def run(command: Command, folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text) or sys.exit(f"no '{pattern}' in:\n{text}")
    return round(float(found[1]))


def time_pan(model: Model, states: int, folder: Path) -> Measurement:
    """The best time and the least memory of depth-first and breadth-first search."""
    (folder / "model.pml").write_text(model.promela)
    run([require("spin"), "-o2", "-a", "model.pml"], folder)
    is_safety = model.check == "invariant"
    run(["gcc", *PAN, *["-DSAFETY"] * is_safety, "-o", "pan", "pan.c"], folder)
    flags = ["-n", f"-w{states.bit_length()}", "-E" if is_safety else "-a"]
    # The stack is allocated whole, so a first run finds how deep it must be.
    trial = measure(["./pan", *flags, f"-m{3 * states}"], folder)
    depth = number(r"depth reached (\d+)", trial.output)
    runs = [trial, measure(["./pan", *flags, f"-m{depth + 10}"], folder)]
    if is_safety:
        run(["gcc", *PAN, "-DSAFETY", "-DBFS", "-o", "pan", "pan.c"], folder)
        runs.append(measure(["./pan", *flags], folder))
    for result in runs:
        stored = number(r"([\d.e+]+) states, stored", result.output)
        assert "errors: 0" in result.output and "too small" not in result.output, result.output
        assert stored == states or not is_safety, (stored, states)
    return Measurement(min(r.seconds for r in runs), min(r.megabytes for r in runs), "")


def time_rumur(murphi: str, states: int, folder: Path) -> Measurement:
    (folder / "model.m").write_text(murphi)
    run([require("rumur"), "--threads", THREADS, "--deadlock-detection", "off",
         "--counterexample-trace", "off", "--set-capacity", str(64 * states),
         "--output", "rumur.c", "model.m"], folder)
    run(["gcc", "-std=c11", "-O3", "-DNDEBUG", "-march=native", "-mcx16", "-w", "-o", "rumur",
         "rumur.c", "-lpthread"], folder)
    result = measure(["./rumur"], folder)
    assert number(r"(\d+) states, \d+ rules fired", result.output) == states
    return result


def compare_large(folder: Path) -> None:
    table = Table(f"Large searches, on {THREADS} threads", "model", "states", "fvs", "pan", "ratio",
                  "Rumur", "ratio", "fvs MB", "pan MB")
    for model in ALL:
        if not any(word in model.name for word in sys.argv[1:] or [""]):
            continue
        ours = measure([require("fvs"), "check", model.source, "--json", "--only", model.check])
        finding = json.loads(ours.output)
        assert finding["verdict"] == "holds", finding
        states = finding["states"]
        pan = time_pan(model, states, folder)
        rumur = time_rumur(model.murphi, states, folder) if model.murphi else None
        table.row(model.name, f"{states:,}", show_time(ours), show_time(pan), show_ratio(pan, ours),
                  *([show_time(rumur), show_ratio(rumur, ours)] if rumur else ["", ""]),
                  round(ours.megabytes), round(pan.megabytes))


def compare_small() -> None:
    table = Table("From source to verdicts", "rules", "fvs", "spin, gcc and pan", "ratio")
    command: Command = [require("fvs"), "check", ROOT / "examples/stock-analysis/sas.fvs",
                        "--only", "rule", "--rule", "EveryStockIsRequested"]
    ours, spin = measure(command), measure([*command, "--engine", "spin"])
    table.row("one of sas.fvs", show_time(ours), show_time(spin), show_ratio(spin, ours))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare_large(Path(folder))
    if len(sys.argv) == 1:
        compare_small()


if __name__ == "__main__":
    main()
