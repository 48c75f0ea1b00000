"""Holds the patterns against their meaning, and against Spot: check_patterns.py JOB SCRATCH"""

import itertools
import json
import random
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterable

from meaning import DECLARE, DWYER, PARAMETERS, Steps, dwyer_holds, failing

NAMES = "pstzqrab"
LIBRARY = Path(__file__).resolve().parents[3] / "lib/Frontend/Patterns.fvs"

# The names that genltl calls p0, p1 and so on, for each of its formulas.
SPOT_NAMES = """p rp qp qrp qrp  p rp qp qrp qrp  p rp qp qrp qpr  p rp qp qrp qrp
    ps rps qps qrps qrps
    ps rps qps qrps qrps  pst rpst qpst qrpst qprst  stp rstp qstp qrstp qrstp
    stp rstp qstp qrstp qsrtp  pst rpst qpst qrpst qprst  pszt rpszt qpszt qrpszt qprszt""".split()

AFTER_T = "(s & X(!r U (!r & t)) -> X((!r & !t) U (t & (!r U (!r & p)))))"
CHAIN = "(p -> (!r U (!r & s & X(!r U (!r & t)))))"
CONSTRAINED = "(p -> (!r U (!r & s & !z & X((!r & !z) U (!r & t)))))"
# Where genltl's formula is not the meaning: one that is, and a trace that tells them apart.
CORRECTED = {
    23: ("!q W (q & (!p W s))", "q p q loop -"),
    33: ("!q W (q & (!p W (!p & s & X(!p W t))))", "- q p loop -"),
    42: (f"Fr -> ({AFTER_T} U r)", "s t r p loop -"),
    44: (f"G(q & Fr -> ({AFTER_T} U r))", "q s t r p loop -"),
    45: (f"G(q -> ({AFTER_T} W r))", "q s t r p loop -"),
    47: (f"Fr -> ({CHAIN} U r)", "p s tr loop -"),
    48: ("G(q -> G(p -> F(s & XFt)))", "q p s t loop -"),
    49: (f"G(q & Fr -> ({CHAIN} U r))", "q p s tr loop -"),
    50: (f"G(q -> ({CHAIN} W r))", "q loop p s t"),
    52: (f"Fr -> ({CONSTRAINED} U r)", "p s tr loop -"),
    53: ("G(q -> G(p -> F(s & !z & X(!z U t))))", "q p s t loop -"),
    54: (f"G(q & Fr -> ({CONSTRAINED} U r))", "q p s tr loop -"),
    55: (f"G(q -> ({CONSTRAINED} W r))", "q loop p s t"),
}


def run(*command: object, stdin: str = "") -> str:
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True)
    assert done.returncode in (0, 1) and "error" not in done.stderr, (command, done.stderr)
    return done.stdout


def write_rules(path: Path, declarations: str, forall: str = "", arguments: str = "") -> Path:
    path.write_text(f"import <patterns>;\n{declarations}\n" + "".join(
        f"rule {rule} {forall} = {rule.removeprefix('Declare')}"
        f"({', '.join(n + arguments for n in names)});\n"
        for rule, names in PARAMETERS.items()))
    return path


def monitor(spec: Path, log: str, *options: str) -> list[dict[str, Any]]:
    lines = run("fvs", "monitor", spec, "--json", "--trace", "-", *options, stdin=log).splitlines()
    findings = [json.loads(line) for line in lines[:-1]]
    assert all(finding["verdict"] in ("violated", "pending") for finding in findings), findings
    return findings


def monitor_all(spec: Path, traces: list[Steps]) -> list[set[str]]:
    rows = [f"{key}," + ",".join(str(int(name in step)) for name in NAMES) + "\n"
            for key, trace in enumerate(traces) for step in trace]
    failed: list[set[str]] = [set() for _ in traces]
    for finding in monitor(spec, f"key,{','.join(NAMES)}\n" + "".join(rows), "--key", "key",
                           "--format", "csv"):
        failed[int(finding["key"])].add(finding["name"])
    return failed


def monitor_one(spec: Path, prefix: Steps, cycle: Steps, *options: str) -> set[str]:
    def lines(steps: Steps) -> str:
        return "".join("_ {" + ", ".join(step) + "}\n" for step in steps)
    log = lines(prefix) + ("loop:\n" + lines(cycle) if cycle else "")
    return {finding["name"] for finding in monitor(spec, log, "--format", "text", *options)}


def random_steps(rng: random.Random, length: int) -> Steps:
    odds = {name: rng.choice([0.1, 0.3, 0.6]) for name in NAMES}
    return [frozenset(name for name in NAMES if rng.random() < odds[name]) for _ in range(length)]


def assert_each_holds_and_fails(outcomes: Iterable[set[str]]) -> None:
    seen = list(outcomes)
    for rule in PARAMETERS:
        assert {rule in failed for failed in seen} == {False, True}, rule


def check_signals(spec: Path) -> None:
    declared = set(re.findall(r"^pattern (\w+)", LIBRARY.read_text(), re.M))
    assert declared == {rule.removeprefix("Declare") for rule in PARAMETERS}
    rng = random.Random(1)
    traces = [random_steps(rng, rng.randint(1, 12)) for _ in range(2000)]
    outcomes = monitor_all(spec, traces)
    for trace, failed in zip(traces, outcomes):
        assert failed == failing(trace), (trace, failed ^ failing(trace))
    assert_each_holds_and_fails(outcomes)
    assert monitor_one(spec, [], []) == failing([])
    for _ in range(20):
        prefix, cycle = random_steps(rng, rng.randint(0, 6)), random_steps(rng, rng.randint(1, 3))
        failed = {name
                  for name in monitor_one(spec, prefix, cycle) if not name.startswith("Declare")}
        assert failed == failing(prefix, cycle), (prefix, cycle, failed ^ failing(prefix, cycle))


def check_events(spec: Path) -> None:
    """Under `forall`, each value sees the events of the others as other steps."""
    rng = random.Random(2)
    logs = []
    for _ in range(400):
        weights = [rng.choice([0, 1, 3]) for _ in NAMES[1:]]
        logs.append([(name, int(rng.random() < 0.2))
                     for name in rng.choices(NAMES, [2, *weights], k=rng.randint(1, 30))])
    text = "key,event,id\n" + "".join(f"{key},{name},{i}\n" for key, log in enumerate(logs)
                                      for name, i in log)
    wanted = [[failing([frozenset([name] if i == value else []) for name, i in log])
               for value in range(3)]
              for log in logs]
    assert_each_holds_and_fails(itertools.chain(*wanted))
    for kind in ("0..2", "opaque 2"):
        write_rules(spec, f"type Id = {kind}; event " + ", ".join(name + "(id: Id)"
                                                                  for name in NAMES) + ";",
                    "forall id: Id", "(id)")
        found: list[dict[str, set[str]]] = [{} for _ in logs]
        for finding in monitor(spec, text, "--key", "key", "--format", "csv"):
            value = str(finding["bindings"]["id"])
            found[int(finding["key"])].setdefault(value, set()).add(finding["name"])
        for log, by_value, expected in zip(logs, found, wanted):
            for number in range(3):
                own = by_value.get(str(number), set())
                # A value with no finding of its own may be among "any other".
                rest = set().union(*(names
                                     for value, names in by_value.items() if not value.isdigit()))
                assert own <= expected[number] <= own | rest, (kind, log, number,
                                                               own ^ expected[number])
            assert set().union(*by_value.values()) == set().union(*expected), (kind, log)


def spot_word(prefix: Steps, cycle: Steps) -> str:
    def letters(steps: Steps) -> list[str]:
        return ["&".join(("" if name in step else "!") + name for name in NAMES) for step in steps]
    return ";".join([*letters(prefix), "cycle{" + ";".join(letters(cycle)) + "}"])


def check_dwyer(spec: Path) -> None:
    formulas = run("genltl", "--dac-patterns").splitlines()
    assert len(formulas) == len(DWYER) == len(SPOT_NAMES) == 55
    ours = re.findall(r"HOA:.*?--END--\n", run("fvs-opt", spec, "-passes=infinite", "--emit=hoa"),
                      re.S)
    cases = zip(formulas, SPOT_NAMES, DWYER, ours[:55], strict=True)
    for number, (formula, names, (family, scope), automaton) in enumerate(cases, 1):
        formula = re.sub(r"p(\d)", lambda match: names[int(match[1])], formula)
        if number in CORRECTED:
            prefix, cycle = ([frozenset(step.strip("-")) for step in part.split()]
                             for part in CORRECTED[number][1].split("loop"))
            holds = dwyer_holds(family, scope, prefix, cycle)
            assert holds == (not monitor_one(spec, prefix, cycle, "--rule", family + scope)), number
            accepted = run("ltlfilt", "-f", formula, "--accept-word", spot_word(prefix, cycle))
            assert holds != bool(accepted), number
            formula = CORRECTED[number][0]
        theirs = spec.with_suffix(".hoa")
        theirs.write_text(run("ltl2tgba", "--low", "-f", formula))
        assert run("autfilt", "--equivalent-to", theirs, stdin=automaton), (number, formula)


def check_declare(spec: Path) -> None:
    """Runs Spot's automaton for each LTLf formula on every trace of up to six steps."""
    letters = [frozenset(letter) for letter in ("", "a", "b", "ab")]
    traces: list[Steps] = [trace for length in range(1, 7)
                           for trace in itertools.product(letters, repeat=length)]
    outcomes = monitor_all(spec, traces)
    for name, (formula, _) in DECLARE.items():
        alive = run("ltlfilt", "--from-ltlf", "-f", formula)
        hoa = run("autfilt", "--to-finite", "-S", stdin=run("ltl2tgba", "-B", "-D", stdin=alive))
        propositions = re.findall(r'"(\w+)"', re.findall(r"^AP:.*", hoa, re.M)[0])
        final, moves = set(), set()
        for state, mark, edges in re.findall(r"^State: (\d+)(.*)\n((?:\[.*\n)*)", hoa, re.M):
            final |= {state} if "{" in mark else set()
            for (label, target), letter in itertools.product(re.findall(r"\[(.*)\] (\d+)", edges),
                                                             letters):
                true = {"t"} | {f"{'' if p in letter else '!'}{i}"
                                for i, p in enumerate(propositions)}
                if any(set(cube.split("&")) <= true for cube in label.replace(" ", "").split("|")):
                    moves.add((state, letter, target))
        reached: dict[Steps, set[str]] = {(): set(re.findall(r"^Start: (\d+)", hoa, re.M))}
        for trace, failed in zip(traces, outcomes):
            reached[trace] = {to for at, on, to in moves
                              if at in reached[trace[:-1]] and on == trace[-1]}
            assert bool(reached[trace] & final) == ("Declare" + name not in failed), (name, trace)


if __name__ == "__main__":
    job = {"signals": check_signals, "events": check_events, "dwyer": check_dwyer,
           "declare": check_declare}
    job[sys.argv[1]](write_rules(Path(sys.argv[2] + ".fvs"), f"signal {', '.join(NAMES)};"))
