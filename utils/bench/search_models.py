"""The models of search.py as SPIN and Rumur are told them, state for state.

The Promela has one process and a d_step for each action, which is the form
that pan searches fastest, and asserts an invariant only where it can break.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Optional

from harness import ROOT

MODELS = ROOT / "utils/bench/models"


@dataclass
class Model:
    name: str
    source: Path
    # The one kind of check that all three tools run.
    check: str
    promela: str
    # Rumur has no rules about infinite runs.
    murphi: Optional[str]


def process(variables: str, steps: Iterable[str]) -> str:
    options = "".join(f"  :: d_step {{ {step} }}\n" for step in steps)
    return f"{variables}\nactive proctype system() {{\n  do\n{options}  od\n}}\n"


def philosophers(n: int = 14) -> Model:
    steps = []
    for i in range(n):
        left, right = (i - 1) % n, (i + 1) % n
        steps += [
            f"phase[{i}] == 0 && !taken[{i}] -> phase[{i}] = 1; taken[{i}] = 1",
            f"phase[{i}] == 1 && !taken[{right}] -> phase[{i}] = 2; taken[{right}] = 1; "
            f"assert(phase[{left}] != 2 && phase[{right}] != 2)",
            f"phase[{i}] == 2 -> phase[{i}] = 3; taken[{i}] = 0",
            f"phase[{i}] == 3 -> phase[{i}] = 0; taken[{right}] = 0"]
    murphi = f"""
const N: {n};
type Seat: 0..N - 1;
var phase: array[Seat] of 0..3; taken: array[Seat] of boolean;
startstate for i: Seat do phase[i] := 0; taken[i] := false; end; end;
ruleset i: Seat do
  rule phase[i] = 0 & !taken[i] ==> phase[i] := 1; taken[i] := true; end;
  rule phase[i] = 1 & !taken[(i + 1) % N] ==> phase[i] := 2; taken[(i + 1) % N] := true;
    assert phase[(i + 1) % N] != 2 & phase[(i + N - 1) % N] != 2; end;
  rule phase[i] = 2 ==> phase[i] := 3; taken[i] := false; end;
  rule phase[i] = 3 ==> phase[i] := 0; taken[(i + 1) % N] := false; end;
end;
"""
    return Model("philosophers", ROOT / "examples/philosophers/philosophers.model", "invariant",
                 process(f"byte phase[{n}]; bit taken[{n}];", steps), murphi)


def filter_lock(n: int = 6) -> Model:
    steps = []
    for i in range(n):
        others = [k for k in range(n) if k != i]
        lower = " && ".join(f"level[{k}] < level[{i}]" for k in others)
        alone = " && ".join(f"(level[{k}] < {n - 1} || pc[{k}] != 0)" for k in others)
        steps += [
            f"pc[{i}] == 0 && level[{i}] < {n - 1} -> level[{i}]++; pc[{i}] = 1",
            f"pc[{i}] == 1 -> victim[level[{i}]] = {i}; pc[{i}] = 2",
            f"pc[{i}] == 2 && (victim[level[{i}]] != {i} || {lower}) -> pc[{i}] = 0; "
            f"assert(level[{i}] < {n - 1} || {alone})",
            f"pc[{i}] == 0 && level[{i}] == {n - 1} -> level[{i}] = 0"]
    murphi = f"""
const N: {n};
type P: 0..N - 1;
var pc: array[P] of 0..2; level: array[P] of P; victim: array[P] of P;
startstate for i: P do pc[i] := 0; level[i] := 0; victim[i] := 0; end; end;
ruleset i: P do
  rule pc[i] = 0 & level[i] < N - 1 ==> level[i] := level[i] + 1; pc[i] := 1; end;
  rule pc[i] = 1 ==> victim[level[i]] := i; pc[i] := 2; end;
  rule pc[i] = 2 & (victim[level[i]] != i | forall k: P do k = i | level[k] < level[i] end) ==>
    pc[i] := 0;
    assert level[i] < N - 1 | forall k: P do k = i | level[k] < N - 1 | pc[k] != 0 end; end;
  rule pc[i] = 0 & level[i] = N - 1 ==> level[i] := 0; end;
end;
"""
    return Model("filter lock", MODELS / "filter.model", "invariant",
                 process(f"byte pc[{n}], level[{n}], victim[{n}];", steps), murphi)


def window(s: int = 6, c: int = 4) -> Model:
    """A frame is the number 2 * seq + bit."""
    def pop(queue: str, assign: str) -> str:
        moves = [f"{queue}[{i}] {assign} {queue}[{i + 1}]" for i in range(c - 1)]
        return "; ".join([*moves, f"{queue}[{c - 1}] {assign} 0",
                          f"n{queue} {assign} n{queue} - 1"])

    room = f"(nxt + {s} - base) % {s} < {s - 1}"
    steps = [f"{room} && nf < {c} -> sent[nxt] = {bit}; f[nf] = 2 * nxt + {bit}; nf++; "
             f"nxt = (nxt + 1) % {s}" for bit in (0, 1)]
    steps += [
        f"base != nxt && nf < {c} -> f[nf] = 2 * base + sent[base]; nf++",
        f"nf > 0 && na < {c} -> if :: f[0] / 2 == want -> assert(f[0] % 2 == sent[want]); "
        f"want = (want + 1) % {s} :: else fi; a[na] = want; na++; {pop('f', '=')}",
        f"na > 0 -> base = a[0]; {pop('a', '=')}",
        f"nf > 0 -> {pop('f', '=')}", f"na > 0 -> {pop('a', '=')}"]
    murphi = f"""
const S: {s}; C: {c};
type Seq: 0..S - 1;
var base, nxt, want: Seq; sent: array[Seq] of 0..1; nf, na: 0..C;
    f: array[0..C - 1] of 0..2 * S - 1; a: array[0..C - 1] of Seq;
startstate clear base; clear nxt; clear want; clear sent; clear nf; clear na; clear f; clear a; end;
ruleset b: 0..1 do
  rule {room} & nf < C ==>
    sent[nxt] := b; f[nf] := 2 * nxt + b; nf := nf + 1; nxt := (nxt + 1) % S; end;
end;
rule base != nxt & nf < C ==> f[nf] := 2 * base + sent[base]; nf := nf + 1; end;
rule nf > 0 & na < C ==>
  if f[0] / 2 = want then assert f[0] % 2 = sent[want]; want := (want + 1) % S; end;
  a[na] := want; na := na + 1; {pop('f', ':=')}; end;
rule na > 0 ==> base := a[0]; {pop('a', ':=')}; end;
rule nf > 0 ==> {pop('f', ':=')}; end;
rule na > 0 ==> {pop('a', ':=')}; end;
"""
    variables = f"byte base, nxt, want, nf, na, f[{c}], a[{c}]; bit sent[{s}];"
    return Model("sliding window", MODELS / "window.model", "invariant",
                 process(variables, steps), murphi)


def puzzle(w: int = 5) -> Model:
    swapped = list(enumerate([0, 2, 1, *range(3, 2 * w)]))
    moves = [(f"hole % {w} > 0", "hole - 1"), (f"hole % {w} < {w - 1}", "hole + 1"),
             ("true", f"(hole + {w}) % {2 * w}")]
    goal = " && ".join(f"tile[{cell}] == {tile}" for cell, tile in swapped)
    steps = [f"{guard} -> tile[hole] = tile[{source}]; hole = {source}; tile[hole] = 0; "
             f"assert(!({goal}))" for guard, source in moves]
    tiles = ", ".join(map(str, range(2 * w)))
    murphi = f"""
type Cell: 0..{2 * w - 1};
var tile: array[Cell] of Cell; hole: Cell;
startstate hole := 0; for c: Cell do tile[c] := c; end; end;
invariant !({goal.replace('==', '=').replace('&&', '&')});
""" + "".join(f"rule {guard} ==> tile[hole] := tile[{source}]; hole := {source}; "
              "tile[hole] := 0; end;\n" for guard, source in moves)
    return Model("sliding puzzle", MODELS / "puzzle.model", "invariant",
                 process(f"byte hole; byte tile[{2 * w}] = {{{tiles}}};", steps), murphi)


def scheduler(n: int = 16) -> Model:
    steps = ["!started && !running[token] -> running[token] = 1; started = 1",
             f"started -> token = (token + 1) % {n}; started = 0"]
    steps += [f"running[{i}] -> running[{i}] = 0" for i in range(n)]
    promela = process(f"byte token; bit started, running[{n}];", steps)
    return Model("scheduler, with liveness", MODELS / "scheduler.fvs", "rule",
                 promela + "ltl finishes { [] (running[0] -> <> !running[0]) }\n", None)


ALL = [philosophers(), filter_lock(), window(), puzzle(), scheduler()]
