"""Compares `fvs check` with brute force: compare_verdicts.py FOLDER FIRST_SEED COUNT.

Every verdict must agree. Every counterexample must be a run of the system that
brute force rejects too, and a finite one must be no longer than it need be.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any, Optional

from random_system import Case
from system_oracle import Letter, Monitor, Runs


def read_letter(text: str) -> Letter:
    match = re.fullmatch(r"(\w)(?:\((\d)\))?( \{f\})?", text)
    assert match, text
    return match[1], int(match[2]) if match[2] else None, bool(match[3])


def find_failure(case: Case, finding: dict[str, Any],
                 **trace: Any) -> Optional[float]:
    judged: list[Optional[Monitor]] = [None]
    if finding["check"] == "rule":
        rule = next(r for r in case.rules if r.name == finding["name"])
        judged = [Monitor(rule, n) for n in range(1 + rule.has_forall)]
    lengths = [Runs(case, m, **trace).failure(finding["check"]) for m in judged]
    return min((n for n in lengths if n is not None), default=None)


def compare(case: Case, runs: Runs, finding: dict[str, Any]) -> None:
    kind, verdict = finding["check"], finding["verdict"]
    length = find_failure(case, finding)
    if kind == "consistency":
        assert verdict == ("fails" if length is None else "holds")
    elif length is None:
        doubt = (kind == "rule" and runs.failure("error") is not None or
                 kind == "invariant" and any(
                     f.invariant is None for f in Runs(case).facts.values()))
        assert verdict == ("unknown" if doubt else "holds")
    else:
        assert verdict == "fails"
        prefix, cycle = finding["trace"]["prefix"], finding["trace"]["cycle"]
        assert length == float("inf") or (not cycle and len(prefix) <= length)
        assert find_failure(
            case, finding, trace=list(map(read_letter, prefix + cycle)),
            loop=len(prefix) if cycle else None) is not None


def check(*arguments: Any) -> list[dict[str, Any]]:
    done = subprocess.run(["fvs", "check", "--json", *arguments],
                          capture_output=True, text=True)
    assert done.returncode in (0, 1, 3), done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def main() -> None:
    folder, first, count = Path(sys.argv[1]), *map(int, sys.argv[2:])
    tally: Counter[str] = Counter()
    for seed in range(first, first + count):
        case = Case(seed)
        try:
            runs = Runs(case)
        except KeyError:
            continue  # A signal that a rule reads has met an error.
        if any(f.signals is None for f in runs.facts.values()):
            continue
        finding = None
        try:
            findings = [f for f in check(case.write(folder))
                        if not f.get("warning")]
            assert len(findings) == 7 + bool(runs.assumed)
            for finding in findings:
                compare(case, runs, finding)
                tally[f"{finding['check']} {finding['verdict']}"] += 1
        except (AssertionError, KeyError):
            print(f"seed {seed}: {finding}", *case.files().values(), sep="\n")
            raise
    for name, number in sorted(tally.items()):
        print(name, number)


if __name__ == "__main__":
    main()
