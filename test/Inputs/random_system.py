#!/usr/bin/env python3
"""Small random systems with rules, as source text and as Python functions.

usage: random_system.py SEED FOLDER [--without FEATURE...]

Writes system.model or system.ga, and rules.fvs, which imports it. Each
expression carries its meaning beside its text, so that a test can judge the
system without fvs.
"""

import argparse
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Collection, Optional

FEATURES = ("internal", "errors", "fairness", "assumptions", "signals",
            "free-signals", "lists", "maps", "starts", "choose")

# The variables, "at", the parameter "v", and for a label "event" and signals.
Scope = dict[str, Any]


class ModelError(Exception):
    """What an expression raises where fvs reports an error in the model."""


@dataclass(frozen=True)
class Expr:
    text: str
    value: Callable[[Scope], Any]


@dataclass
class Transition:
    """A step for each value of v, and each `choose` value of k."""
    source: int
    target: int
    event: str
    is_internal: bool
    guard: Expr
    argument: Optional[Expr] = None
    chooses: bool = False
    # The place as it is written, its variable, and that variable's new value.
    updates: list[tuple[str, str, Expr]] = field(default_factory=list)


@dataclass
class Rule:
    name: str
    # "", "infinite " or "assume ".
    role: str
    shape: str
    labels: tuple[Expr, Expr, Expr]
    has_forall: bool = False

    def body(self) -> str:
        p, q, r = (label.text for label in self.labels)
        return SHAPES[self.shape].format(p=p, q=q, r=r)


SHAPES = {
    "absence": "never {p};",
    "existence": "then {p};",
    "response": "when s: {p}; then s -> {q};",
    "response-now": "when s: {p}; then s <= t: {q};",
    "next": "when s: {p}; then s -[next]-> {q};",
    "until": "when s: {p}; then s -[no {r}]-> {q};",
    "precedence": "when s: {p}; then {q} -> s;",
    "not-twice": "never {p} -[no {r}]-> {q};",
    "recurrence": "when s: true; then s -> {q};",
    "last": "then {p} -[no {p}]-> end;",
}
# Each has one parameter, v, or none.
EVENTS = {"a": False, "b": False, "c": True, "d": False}
TYPES = {"x": "0..2", "y": "bool", "q": "list<Bit, 0..2>",
         "m": "map<Bit, bool>"}
TRUE = Expr("true", lambda s: True)


def first(items: tuple[int, ...]) -> int:
    if not items:
        raise ModelError
    return items[0]


def within(fits: bool, value: Any) -> Any:
    if not fits:
        raise ModelError
    return value


def both(a: Expr, b: Expr) -> Expr:
    return Expr(f"({a.text} && {b.text})", lambda s: a.value(s) and b.value(s))


def either(a: Expr, b: Expr) -> Expr:
    return Expr(f"({a.text} || {b.text})", lambda s: a.value(s) or b.value(s))


def negation(a: Expr) -> Expr:
    return Expr(f"(!({a.text}))", lambda s: not a.value(s))


class Case:
    """A model or a protocol, named S, and its rules."""

    def __init__(self, seed: int, without: Collection[str] = ()) -> None:
        self.random = rng = random.Random(seed)
        chances = {"errors": 0.12, "assumptions": 0.3, "free-signals": 0.15}
        self.features = {f for f in FEATURES
                         if rng.random() < chances.get(f, 0.5)} - set(without)
        self.is_model = rng.random() < 0.5
        self.states = 1 if self.is_model else rng.randint(2, 4)

        self.starts: dict[str, list[Any]] = {"x": [0], "y": [False]}
        if "starts" in self.features:
            self.starts["x"] = [0, 2]
        if "lists" in self.features:
            self.starts["q"] = [()]
        if "maps" in self.features:
            self.starts["m"] = [(False, False)]

        self.transitions = self.make_transitions()
        self.finals = [s for s in range(self.states) if rng.random() < 0.25]
        self.accepting = (self.condition()
                          if self.is_model and rng.random() < 0.35 else None)
        self.is_endless = self.is_model and not self.accepting
        self.invariant = either(self.condition(), self.condition())
        self.signals = ({"g": self.condition(), "h": self.condition()}
                        if "signals" in self.features else {})
        # Whether it is strong, the event, and its argument if one is given.
        self.fairness: list[tuple[bool, str, Optional[int]]] = []
        for event in sorted({t.event for t in self.transitions} - {""}):
            if "fairness" in self.features and rng.random() < 0.6:
                value = rng.choice([None, 0, 1]) if EVENTS.get(event) else None
                self.fairness.append((rng.random() < 0.5, event, value))

        self.rules = [self.make_rule(f"R{i}", rng.choice([""] * 4 + ["infinite "]))
                      for i in range(3)]
        if "assumptions" in self.features:
            self.rules += [self.make_rule(f"A{i}", "assume ")
                           for i in range(rng.randint(1, 2))]

    def condition(self, has_parameter: bool = False) -> Expr:
        rng = self.random
        n, bit = rng.randint(0, 2), rng.randint(0, 1)
        atoms = [Expr("y", lambda s: s["y"]), Expr("!y", lambda s: not s["y"]),
                 Expr(f"x == {n}", lambda s: s["x"] == n),
                 Expr(f"x != {n}", lambda s: s["x"] != n),
                 Expr("x < 2", lambda s: s["x"] < 2)]
        if has_parameter:
            atoms += [Expr("v == x % 2", lambda s: s["v"] == s["x"] % 2),
                      Expr("v <= x", lambda s: s["v"] <= s["x"])]
        if "q" in self.starts:
            atoms += [Expr("len(q) < 2", lambda s: len(s["q"]) < 2),
                      Expr(f"{bit} in q", lambda s: bit in s["q"])]
            if "errors" in self.features:
                atoms.append(Expr("first(q) == 0",
                                  lambda s: first(s["q"]) == 0))
        if "m" in self.starts:
            atoms.append(Expr("!m[x % 2]", lambda s: not s["m"][s["x"] % 2]))
        if rng.random() < 0.25:
            return rng.choice([both, either])(*rng.sample(atoms, 2))
        return rng.choice(atoms)

    def update(self, name: str, bit: Expr) -> tuple[str, str, Expr]:
        n = self.random.randint(0, 2)
        errs = "errors" in self.features and self.random.random() < 0.4
        if name == "m":
            def flip(s: Scope) -> tuple[bool, ...]:
                return tuple(old != (key == bit.value(s))
                             for key, old in enumerate(s["m"]))
            return f"m[{bit.text}]", name, Expr(f"!m[{bit.text}]", flip)
        if name == "y":
            choices = [Expr("!y", lambda s: not s["y"]), self.condition()]
        elif name == "x" and errs:
            choices = [Expr("x + 1", lambda s: within(s["x"] < 2, s["x"] + 1))]
        elif name == "x":
            choices = [Expr("(x + 1) % 3", lambda s: (s["x"] + 1) % 3),
                       Expr(str(n), lambda s: n), bit]
        elif errs:
            choices = [Expr(f"q + [{bit.text}]", lambda s: within(
                len(s["q"]) < 2, s["q"] + (bit.value(s),)))]
        else:
            choices = [
                Expr("len(q) > 0 ? rest(q) : q", lambda s: s["q"][1:]),
                Expr(f"len(q) < 2 ? q + [{bit.text}] : q",
                     lambda s: (s["q"] + (bit.value(s),))[:2])]
        return name, name, self.random.choice(choices)

    def make_transitions(self) -> list[Transition]:
        rng = self.random
        events = list(EVENTS)
        if not self.is_model:
            events = rng.choices(events, k=self.states + rng.randint(1, 4))
        if "internal" in self.features:
            events += [f"i{n}" if self.is_model else ""
                       for n in range(rng.randint(1, 2))]
        result = []
        for index, event in enumerate(events):
            has_parameter = EVENTS.get(event, False)
            t = Transition(index % self.states, rng.randrange(self.states),
                           event, event not in EVENTS, TRUE)
            bit = Expr("x % 2", lambda s: s["x"] % 2)
            if has_parameter and not self.is_model and rng.random() < 0.3:
                t.argument, has_parameter = bit, False
            if has_parameter:
                bit = Expr("v", lambda s: s["v"])
            elif self.is_model and "choose" in self.features:
                t.chooses = rng.random() < 0.3
                bit = Expr("k", lambda s: s["k"]) if t.chooses else bit
            if rng.random() < (0.8 if self.is_model else 0.4):
                t.guard = self.condition(has_parameter)
            names = rng.sample(sorted(self.starts), rng.randint(0, 2))
            t.updates = [self.update(name, bit) for name in names]
            result.append(t)
        return result

    def label(self, has_forall: bool) -> Expr:
        rng = self.random
        bit = rng.randint(0, 1)

        def event(name: str) -> Expr:
            return Expr(name, lambda s: s["event"] == name)

        def signal(name: str) -> Expr:
            return Expr(name, lambda s: s[name])

        atoms = [event(name) for name in EVENTS]
        atoms.append(Expr(f"c({bit})",
                          lambda s: s["event"] == "c" and s["v"] == bit))
        if has_forall:
            atoms += 3 * [Expr(
                "c(n)", lambda s: s["event"] == "c" and s["v"] == s["n"])]
        atoms += [signal(name) for name in self.signals]
        if "free-signals" in self.features:
            atoms.append(signal("f"))
        roll = rng.random()
        if roll < 0.25:
            join = both if roll < 0.05 else either
            return join(rng.choice(atoms), rng.choice(atoms))
        return negation(rng.choice(atoms)) if roll < 0.35 else rng.choice(atoms)

    def make_rule(self, name: str, role: str) -> Rule:
        has_forall = self.random.random() < 0.2
        p, q, r = (self.label(has_forall) for _ in range(3))
        return Rule(name, role, self.random.choice(list(SHAPES)), (p, q, r),
                    has_forall)

    def transition_text(self, t: Transition) -> str:
        body = " ".join(f"{place} = {new.text};" for place, _, new in t.updates)
        if self.is_model:
            body = f"choose k in Bit {{ {body} }}" if t.chooses else body
            return ("internal " * t.is_internal + f"action {t.event}"
                    + "(v: Bit)" * EVENTS.get(t.event, False)
                    + f" requires {t.guard.text} {{ {body} }}")
        return (f"s{t.source} -> s{t.target}: {t.event or 'internal'}"
                + (f"({t.argument.text})" if t.argument else "")
                + (f" [{t.guard.text}]" if t.guard is not TRUE else "")
                + (f" {{ {body} }};" if body else ";"))

    def system_text(self) -> str:
        lines = [f"var {name}: {TYPES[name]}"
                 + " = any where x != 1" * (len(values) > 1) + ";"
                 for name, values in self.starts.items()]
        if not self.is_model:
            lines.append("initial s0;")
            lines += [f"final s{state};" for state in self.finals]
        lines += map(self.transition_text, self.transitions)
        if self.accepting:
            lines.append(f"accepting {self.accepting.text};")
        lines.append(f"invariant I: {self.invariant.text};")
        lines += [f"signal {n} = {e.text};" for n, e in self.signals.items()]
        lines += [f"fair {'strong' if is_strong else 'weak'} {event}"
                  + ("" if value is None else f"({value})") + ";"
                  for is_strong, event, value in self.fairness]
        head = ("model S" if self.is_model
                else "event a, b, c(v: Bit), d;\nprotocol S")
        body = "".join(f"  {line}\n" for line in lines)
        return f"type Bit = 0..1;\n{head} {{\n{body}}}\n"

    def files(self) -> dict[str, str]:
        system = "system.model" if self.is_model else "system.ga"
        lines = [f'import "{system}";']
        if "free-signals" in self.features:
            lines.append("signal f;")
        lines += [f"{r.role}rule {r.name}" + " forall n: Bit" * r.has_forall
                  + f" {{ {r.body()} }}" for r in self.rules]
        return {system: self.system_text(), "rules.fvs": "\n".join(lines) + "\n"}

    def write(self, folder: Path) -> Path:
        """Returns the file to give to fvs."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files().items():
            (folder / name).write_text(text)
        return folder / "rules.fvs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without", nargs="*", default=[], choices=FEATURES)
    options = parser.parse_args()
    print(Case(options.seed, options.without).write(options.folder))


if __name__ == "__main__":
    main()
