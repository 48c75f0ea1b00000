"""What each built-in pattern means, read off the positions of a trace.

A step is the set of the names that hold at it. Nothing here knows about
scenarios, automata or temporal logic.
"""

from itertools import groupby
from typing import Callable, Iterator, NamedTuple, Sequence

Steps = Sequence[frozenset[str]]


class Span(NamedTuple):
    """A scope. If it is endless, what starts after `judged` steps only repeats."""
    steps: Steps
    judged: int

    def at(self, name: str, start: int = 0) -> list[int]:
        return [i for i in range(start, len(self.steps)) if name in self.steps[i]]

    def triggers(self, name: str) -> list[int]:
        return [i for i in self.at(name) if i < self.judged]


Meaning = Callable[[Span], bool]

# In the order of genltl's numbers: the parameters, and the meaning within one scope.
FAMILIES: dict[str, tuple[str, Meaning]] = {
    "Absence": ("p", lambda w: not w.at("p")),
    "Existence": ("p", lambda w: bool(w.at("p"))),
    "BoundedExistence": ("p",
                         lambda w: sum(on for on, _ in groupby("p" in s for s in w.steps)) <= 2),
    "Universality": ("p", lambda w: len(w.at("p")) == len(w.steps)),
    "Precedence": ("sp", lambda w: all(any(s <= p for s in w.at("s")) for p in w.triggers("p"))),
    "Response": ("ps", lambda w: all(w.at("s", p) for p in w.triggers("p"))),
    "PrecedenceChain21": ("stp", lambda w: all(
        any(s < t <= p for s in w.at("s") for t in w.at("t")) for p in w.triggers("p"))),
    "PrecedenceChain12": ("pst", lambda w: all(
        any(p <= s for p in w.at("p")) for s in w.triggers("s") if w.at("t", s + 1))),
    "ResponseChain21": ("stp", lambda w: all(
        w.at("p", t) for s in w.triggers("s") for t in w.at("t", s + 1)[:1])),
    "ResponseChain12": ("pst", lambda w: all(
        any(w.at("t", s + 1) for s in w.at("s", p)) for p in w.triggers("p"))),
    "ConstrainedChain": ("pstz", lambda w: all(
        any(not any("z" in step for step in w.steps[s:t]) for s in w.at("s", p)
            for t in w.at("t", s + 1))
        for p in w.triggers("p"))),
}
SCOPES = {"": "", "Before": "r", "After": "q", "Between": "qr", "AfterUntil": "qr"}
DWYER = [(family, scope) for family in FAMILIES for scope in SCOPES]


def spans(scope: str, prefix: Steps, cycle: Steps) -> Iterator[Span]:
    period = len(prefix) + len(cycle)
    whole = Span([*prefix, *list(cycle) * 8], period)
    opens = {"": [0], "Before": [0], "After": whole.triggers("q")[:1]}.get(
        scope, [i for i in whole.triggers("q") if "r" not in whole.steps[i]])
    for start in opens:
        closes = whole.at("r", start) if "r" in SCOPES[scope] else []
        if closes:
            yield Span(whole.steps[start:closes[0]], closes[0])
        elif scope not in ("Before", "Between"):
            yield Span(whole.steps[start:], period)


def dwyer_holds(family: str, scope: str, prefix: Steps, cycle: Steps = ()) -> bool:
    return all(map(FAMILIES[family][1], spans(scope, prefix, cycle)))


def alternate_response(a: list[int], b: list[int], n: int) -> bool:
    return all(any(i < j <= following for j in b) for i, following in zip(a, [*a[1:], n]))


def alternate_precedence(a: list[int], b: list[int], n: int) -> bool:
    return all(any(previous < i <= j for i in a) for previous, j in zip([-1, *b], b))


# Each has the usual LTLf formula, and a meaning in the positions of a and of b, and the length.
Template = tuple[str, Callable[[list[int], list[int], int], bool]]
DECLARE: dict[str, Template] = {
    "Existence": ("Fa", lambda a, b, n: len(a) >= 1),
    "Existence2": ("F(a & X[!]Fa)", lambda a, b, n: len(a) >= 2),
    "Existence3": ("F(a & X[!]F(a & X[!]Fa))", lambda a, b, n: len(a) >= 3),
    "Absence": ("!Fa", lambda a, b, n: len(a) < 1),
    "Absence2": ("!F(a & X[!]Fa)", lambda a, b, n: len(a) < 2),
    "Absence3": ("!F(a & X[!]F(a & X[!]Fa))", lambda a, b, n: len(a) < 3),
    "Init": ("a", lambda a, b, n: 0 in a),
    "End": ("F(a & X(0))", lambda a, b, n: n - 1 in a),
    "Choice": ("Fa | Fb", lambda a, b, n: bool(a or b)),
    "ExclusiveChoice": ("Fa xor Fb", lambda a, b, n: bool(a) != bool(b)),
    "RespondedExistence": ("Fa -> Fb", lambda a, b, n: bool(b or not a)),
    "CoExistence": ("Fa <-> Fb", lambda a, b, n: bool(a) == bool(b)),
    "Response": ("G(a -> Fb)", lambda a, b, n: all(any(i <= j for j in b) for i in a)),
    "Precedence": ("!b W a", lambda a, b, n: all(any(i <= j for i in a) for j in b)),
    "AlternateResponse": ("G(a -> X[!](!a U b))", alternate_response),
    "AlternatePrecedence": ("(!b W a) & G(b -> X(!b W a))", alternate_precedence),
    "ChainResponse": ("G(a -> X[!]b)", lambda a, b, n: all(i + 1 in b for i in a)),
    "ChainPrecedence": ("!b & G(X[!]b -> a)", lambda a, b, n: all(j - 1 in a for j in b)),
    "NotCoExistence": ("!(Fa & Fb)", lambda a, b, n: not (a and b)),
    "NotRespondedExistence": ("Fa -> !Fb", lambda a, b, n: not (a and b)),
    "NotSuccession": ("G(a -> !Fb)", lambda a, b, n: all(j < i for i in a for j in b)),
    "NotResponse": ("G(a -> !Fb)", lambda a, b, n: all(j < i for i in a for j in b)),
    "NotPrecedence": ("G(Fb -> !a)", lambda a, b, n: all(j < i for i in a for j in b)),
    "NotChainSuccession": ("G(a -> !X[!]b)", lambda a, b, n: not any(i + 1 in b for i in a)),
    "NotChainResponse": ("G(a -> X!b)", lambda a, b, n: not any(i + 1 in b for i in a)),
    "NotChainPrecedence": ("G(X[!]b -> !a)", lambda a, b, n: not any(j - 1 in a for j in b)),
}


def both(first: str, second: str) -> Template:
    (left, one), (right, other) = DECLARE[first], DECLARE[second]
    return f"({left}) & ({right})", lambda a, b, n: one(a, b, n) and other(a, b, n)


DECLARE |= {"Exactly1": both("Existence", "Absence2"), "Exactly2": both("Existence2", "Absence3")}
DECLARE |= {kind + "Succession": both(kind + "Response", kind + "Precedence")
            for kind in ("", "Alternate", "Chain")}

# The parameters of each rule; a Declare template's rule has the prefix "Declare".
PARAMETERS = {family + scope: FAMILIES[family][0] + SCOPES[scope] for family, scope in DWYER}
PARAMETERS |= {"Declare" + name: "ab" if "b" in formula else "a"
               for name, (formula, _) in DECLARE.items()}


def failing(prefix: Steps, cycle: Steps = ()) -> set[str]:
    """The rules that a trace fails. Declare's are judged on finite traces only."""
    names = {family + scope
             for family, scope in DWYER if not dwyer_holds(family, scope, prefix, cycle)}
    whole = Span(prefix, len(prefix))
    return names | {"Declare" + name for name, (_, meaning) in DECLARE.items()
                    if not cycle and not meaning(whole.at("a"), whole.at("b"), len(prefix))}
