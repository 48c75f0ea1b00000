"""Holds the messages that guards and updates allow against Python's reading of them."""

import itertools
import re
import subprocess
import sys
from pathlib import Path
from typing import Callable

SPEC = """Topdown { Schema { PeerList{A, B},
  TypeList{ M[ k[xsd:int], list[ x[xsd:int]{0,3} ], pay[ card[xsd:int] | cash[xsd:bool] ] ],
            R[ v[xsd:int] ] },
  MessageList{ m{A -> B : M}, r{B -> A : R} } },
  Protocol { States{a, b, c}, InitialState{a}, FinalStates{c}, TransitionRelation {
    t1{a -> b : m, Guard{true}},
    t2{b -> c : r, Guard{ GUARD }} } } }
"""
ANY = {0, 1, 2}
LISTS: list[list[int]] = [[], [2], [0, 1], [1, 0, 1], [0, 2, 0]]
CARDS: list[list[int]] = [[], [1]]

# What r can carry, given k, the list, and the card if one was chosen.
CASES: dict[str, Callable[[int, list[int], list[int]], set[int]]] = {
    "$m//x = $m/k": lambda k, xs, card: ANY if k in xs else set(),
    "$m//x != $m/M/k": lambda k, xs, card: ANY if set(xs) - {k} else set(),
    "not($m/list/x + 1 > 2) and $m//card": lambda k, xs, card: (
        ANY if card and 2 not in xs else set()),
    "true => $r[//v := $m//x]": lambda k, xs, card: set(xs[-1:]) or ANY,
    "true => $r[/v := $m//x[. > 0][1]]": lambda k, xs, card: set([x for x in xs if x][:1]) or ANY,
    "true => $r[v := $m//x[last() - 1]/int()]": lambda k, xs, card: set(xs[-2:-1]) or ANY,
    "true => $r[//v := $m//x[/. = $m//k]/position() - 1]": lambda k, xs, card: (
        set([i for i, x in enumerate(xs) if x == k][-1:]) or ANY),
    "true => $r[//v := $m/k, //v := $m/*/card]": lambda k, xs, card: set(card or [k]),
    "$m//x[../../k = position() mod 2]": lambda k, xs, card: (
        ANY if any((i + 1) % 2 == k for i in range(len(xs))) else set()),
    "count($m//*[x = 1]) = 1 or $m//k * 2 div 3 = 1": lambda k, xs, card: (
        ANY if 1 in xs or k == 2 else set()),
}

path = Path(sys.argv[1])
for guard, expected in CASES.items():
    path.write_text(SPEC.replace("GUARD", guard))
    for k, xs, card in itertools.product(ANY, LISTS, CARDS):
        step = (f"m({k}, M_list{{x: {xs}}}, "
                f"M_pay{{card: {card}, cash: {'[]' if card else '[true]'}}})")
        done = subprocess.run(["fvs", "simulate", path, "--int-range=0..2", "--after", step],
                              capture_output=True, text=True, check=False)
        assert done.returncode == 0, (guard, step, done)
        found = set(map(int, re.findall(r"^r\((\d)\)", done.stdout, re.M)))
        assert found == expected(k, xs, card), (guard, step, done.stdout)
