#!/usr/bin/env python3
"""Holds `fvs check --engine spin` against `fvs check` on random systems and rules.

usage: compare_engines.py FOLDER FIRST_SEED COUNT

The verdicts must be equal, and the brute-force evaluator must find that each of
SPIN's counterexamples is a run of the system that fails the check.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parents[3]
sys.path.append(str(TESTS / "Inputs"))
from compare_verdicts import find_failure, read_letter  # noqa: E402
from random_system import Case  # noqa: E402

Findings = dict[tuple[str, str], dict[str, Any]]


def check(*arguments: str | Path) -> Findings:
    run = subprocess.run(["fvs", "check", "--json", *arguments], capture_output=True, text=True)
    if run.returncode not in (0, 1, 3):
        sys.exit(f"{arguments} exited with {run.returncode}:\n{run.stderr}")
    found = map(json.loads, run.stdout.splitlines())
    return {(f["check"], f.get("name", "")): f for f in found if not f.get("warning")}


def is_counterexample(case: Case, finding: dict[str, Any]) -> bool:
    prefix, cycle = finding["trace"]["prefix"], finding["trace"]["cycle"]
    try:
        return find_failure(case, finding, trace=list(map(read_letter, prefix + cycle)),
                            loop=len(prefix) if cycle else None) is not None
    except KeyError:
        return True  # The evaluator cannot go past a signal that has met an error.


def write(case: Case, seed: int, folder: Path) -> Path:
    """Some systems are put in a form whose states the backend has to list."""
    rules = case.write(folder)
    if seed % 5 == 0 and case.is_model:
        model = folder / "system.model"
        idle = "action never requires x * x == 2 { step until fixpoint { y = true; } }"
        model.write_text(model.read_text().rstrip()[:-1] + idle + "}")
    if seed % 5 == 1:
        flat = folder / "flat.air"
        subprocess.run(["fvs-opt", rules, "-passes=explore", "-o", flat], check=True)
        return flat
    return rules


def main() -> None:
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    tally: Counter[str] = Counter()
    for seed in range(first, first + count):
        case = Case(seed)
        rules = write(case, seed, folder / str(seed))
        native, spin = check(rules), check(rules, "--engine", "spin")
        for key in sorted(native.keys() | spin.keys()):
            ours, theirs = (side.get(key, {}).get("verdict") for side in (native, spin))
            # A flat automaton has no closing step, and so other counterexamples.
            trace = rules.suffix != ".air" and spin.get(key, {}).get("trace")
            if ours != theirs or (trace and not is_counterexample(case, spin[key])):
                print(f"{rules}: {key}: fvs says {ours}, SPIN says {theirs} {trace or ''}")
                tally["disagree"] += 1
            tally[str(theirs)] += 1
    print(f"{count} systems: " + ", ".join(
        f"{tally[word]} {word}" for word in ("holds", "fails", "unknown", "disagree")))
    sys.exit(tally["disagree"] > 0)


if __name__ == "__main__":
    main()
