#!/usr/bin/env python3
"""Holds the Promela for random expressions and statements against the engine.

usage: compare_data.py FOLDER FIRST_SEED COUNT

A model starts with any data, shows it, and runs one random action. The
automaton that `explore` makes of it becomes a rule, which SPIN must find that
the Promela obeys. Counting SPIN's states shows that no step is missing. On the
way, every model passes through the IR's text form.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

from compare_engines import check

HEAD = """type N = -1..1; type B = 0..1; type L = list<B, 0..2>; type R = { u: B, w: bool };
fn twice(k: -2..2): int = k * 2;
model S {
  var n: N = any; var l: L = any; var s: set<B> = any; var m: map<B, R> = [k: R{u: k, w: false}
    for k in B];
  var pc: 0..3; var pick: 0..9 = any;
  action Before(a: N, b: L, c: set<B>) requires pc == 0 && a == n && b == l && c == s { pc = 1; }
"""
# A letter in braces is an expression of that type.
FORMS = {
    "i": ["n", "0", "1", "2", "len(l)", "len(s)", "({i} + {i})", "({i} - {i})", "({i} * {i})",
          "({i} / {i})", "({i} % {i})", "(- {i})", "min({i}, {i})", "max({l})", "min({s})",
          "first({l})", "last({l})", "{l}[{i}]", "len({l})", "len({s})", "{r}.u", "twice({i})",
          "({b} ? {i} : {i})"],
    "b": ["(n < 0)", "(0 in s)", "(l == [])", "true", "(!{b})", "({b} && {b})", "({b} || {b})",
          "({b} => {b})", "({i} < {i})", "({i} >= {i})", "({i} == {i})", "({i} in {l})",
          "({i} !in {s})", "({i} in {i}..{i})", "({l} == {l})", "({s} != {s})", "({r} == {r})",
          "(forall X in {l}: X / {i} <= {i})", "(exists X in {s}: {l}[X] == {i})", "{r}.w",
          "(exists X in {i}..{i}: X == {i})"],
    "l": ["l", "[1, 0]", "[n]", "({l} + {l})", "rest({l})", "[{i}, {i}]", "({b} ? {l} : {l})",
          "[X + {i} for X in {l} if X != {i}]", "[X for X in {s}]", "[X for X in {i}..{i}]"],
    "s": ["s", "{{1}}", "{{n}}", "({s} + {s})", "({s} - {s})", "{{{i}, {i}}}",
          "({b} ? {s} : {s})"],
    "r": ["m[0]", "m[1]", "m[{i}]", "R{{u: {i}, w: {b}}}", "({r} with {{w: {b}}})",
          "[X: {r} for X in B][{i}]"],
    "t": ["n = -n;", "l = [];", "s = {{0}};", "n = {i};", "l = {l};", "s = {s};", "l[{i}] = {i};",
          "m[{i}].u = {i};", "m[{i}] = {r};", "require {b};", "{t} {t}", "{t} {t}",
          "if {b} {{ {t} }} else {{ {t} }}", "forall X in {s} {{ m[X].w = {b}; {t} }}",
          "choose X in {l} where X <= {i} {{ n = X; {t} }}", "step {{ {t} }} {t}",
          "if {b} {{ step {{ {t} }} }} {t}"],
}
LEAVES = {"i": 6, "b": 4, "l": 3, "s": 3, "r": 2, "t": 3}
RESULTS = {"i": "int", "b": "bool", "l": "list<-99..99, 0..24>", "s": "set<-20..20>", "r": "R"}


def generate(rng: random.Random, kind: str, depth: int) -> str:
    form = rng.choice(FORMS[kind][LEAVES[kind]:] if depth > 0 else FORMS[kind][:LEAVES[kind]])
    form = form.replace("X", f"x{depth}")
    form = re.sub(r"\{\{|\}\}|\{(\w)\}", lambda hole: generate(
        rng, hole[1], depth - rng.randint(1, 2)) if hole[1] else hole[0][0], form)
    return form


def model(seed: int) -> str:
    rng = random.Random(seed)
    text = HEAD
    for index in range(10):
        start = f"requires pc == 1 && pick == {index} {{"
        if seed % 2:
            kind = rng.choice("iibblsr")
            text += (f"  action A{index}: {RESULTS[kind]} {start} pc = 3; "
                     f"return {generate(rng, kind, 3)}; }}\n")
        else:
            text += f"  action A{index} {start} pc = 2; {generate(rng, 't', 3)} }}\n"
    if seed % 2 == 0:
        text += ("  action After: { a: N, b: L, c: set<B>, d: R, e: R } requires pc == 2 { pc = 3; "
                 "return {a: n, b: l, c: s, d: m[0], e: m[1]}; }\n")
        text = text.replace("After: { a: N, b: L, c: set<B>, d: R, e: R }", "After: All")
        text = "type All = { a: N, b: L, c: set<B>, d: R, e: R };\n" + text.replace(
            "return {a", "return All{a")
    return text + "}\n"


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    return sys.exit(done.stderr) if done.returncode else done.stdout


def expected_states(explored: str) -> int:
    """SPIN's first state, ours, and for each dead end or error one more."""
    states = re.split(r"\n  state ", explored)[1:]
    errors = set(re.findall(r"fault (\d+)", explored))
    targets = [set(re.findall(r"-> (\d+)", state)) for state in states]
    return (1 + len(states) - len(errors) + sum(bool(to & errors) for to in targets)
            + sum(not to for to in targets) - len(errors))


def compare(folder: Path, seed: int) -> str:
    """What is wrong, if anything."""
    source, text, rule = (folder / f"{seed}.{end}" for end in ("model", "air", "rule.air"))
    source.write_text(model(seed))
    text.write_text(run("fvs-opt", "--verify-each", source))
    if run("fvs-opt", text) != text.read_text():
        return "the text form changes when it is read"
    if "listed one by one" in run("fvs", "compile", text, "--to", "promela"):
        return "the variables are not kept"

    explored = run("fvs-opt", text, "-passes=explore")
    rule.write_text(re.sub(r"system automaton S \{.*?\n  start", "rule automaton Native {\n  start",
                           explored, flags=re.S))
    found = check(text, rule, "--engine", "spin", "--only", "rule")["rule", "Native"]
    if found["verdict"] != "holds" and "has an error" not in found["detail"]:
        return str(found)
    # No state breaks this, so SPIN visits them all.
    invariant = "invariant All = (%pc + %pick) != (%pc - 1)"
    text.write_text(text.read_text().rstrip()[:-1] + invariant + "}")
    found = check(text, "--engine", "spin", "--only", "invariant")["invariant", "All"]
    if found["states"] != expected_states(explored):
        return f"SPIN has {found['states']} states, not {expected_states(explored)}"
    return ""


def main() -> None:
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    problems = [(seed, compare(folder, seed)) for seed in range(first, first + count)]
    for seed, problem in problems:
        if problem:
            print(f"{folder}/{seed}.model: {problem}")
    wrong = sum(bool(problem) for _, problem in problems)
    print(f"{10 * count} actions in {count} models: {wrong} disagree")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
