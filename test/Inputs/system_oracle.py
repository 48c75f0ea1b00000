"""The verdicts on a random system, read straight from their definitions.

Nothing here comes from fvs: each shape of rule has a monitor written by hand,
and the runs of a system are a plain graph of Python values.
"""

import itertools
import re
from collections import deque
from dataclasses import dataclass
from typing import Any, Callable, Iterator, NamedTuple, Optional

from random_system import EVENTS, Case, ModelError, Rule, Scope

State = tuple[tuple[str, Any], ...]
# The event, or "" for an other step; its argument; the free signal.
Letter = tuple[str, Optional[int], bool]
Tick = Optional[tuple[int, bool]]

# From the state and p, q, r: the next state, and whether the step is "good".
# A finite trace must end in state 0, and an infinite one be good for ever.
MONITORS: dict[str, tuple[int, Callable[[int, bool, bool, bool], Tick]]] = {
    "absence": (0, lambda s, p, q, r: None if p else (0, True)),
    "existence": (1, lambda s, p, q, r: (s and not p, not s)),
    "response": (0, lambda s, p, q, r: (p or (s and not q), q or not s)),
    "response-now": (0, lambda s, p, q, r: ((p or s) and not q, not s)),
    "next": (0, lambda s, p, q, r: None if s and not q else (p, True)),
    "until": (0, lambda s, p, q, r: None if s and r and not q
              else (p or (s and not q), q or not s)),
    "precedence": (0, lambda s, p, q, r: None if p and not s
                   else (s or q, True)),
    "not-twice": (0, lambda s, p, q, r: None if s and q
                  else (p or (s and not r), True)),
    "recurrence": (0, lambda s, p, q, r: (1, q)),
    "last": (1, lambda s, p, q, r: (s and not p, not s and not p)),
}
ALWAYS_FINAL = ("precedence", "not-twice")
# Its infinite traces must have only good steps from some point on.
EVENTUALLY_ALWAYS = "last"


class Monitor:
    """One instance of a rule. Its state is None once it is violated."""

    def __init__(self, rule: Rule, n: int) -> None:
        self.rule, self.n = rule, n
        self.watched = set(re.findall(r"\b[gh]\b", rule.body()))
        letters = [{"event": e, "v": v, "f": f, "g": g, "h": h}
                   for e in [*EVENTS, ""]
                   for v, f, g, h in itertools.product((0, 1), repeat=4)]
        self.ticks = {s: {self.tick(s, x) for x in letters} for s in (0, 1)}
        self.live = {s for s in (0, 1) if self.has_future(s)}
        start = MONITORS[rule.shape][0]
        self.start = start if start in self.live else None

    def tick(self, state: int, scope: Scope) -> Tick:
        p, q, r = (bool(e.value({**scope, "n": self.n}))
                   for e in self.rule.labels)
        return MONITORS[self.rule.shape][1](state, p, q, r)

    def is_final(self, state: int) -> bool:
        return not state or self.rule.shape in ALWAYS_FINAL

    def has_future(self, state: int) -> bool:
        edges = [(s, *t) for s in (0, 1) for t in self.ticks[s] if t]
        reached = {state} | {to for s, to, _ in edges if s == state}
        if not self.rule.role and any(map(self.is_final, reached)):
            return True
        join = all if self.rule.shape == EVENTUALLY_ALWAYS else any
        return any(a[0] in reached and a[1] == b[0] and b[1] == a[0]
                   and join([a[2], b[2]]) for a in edges for b in edges)

    def step(self, state: Optional[int], scope: Scope) -> tuple[Any, bool]:
        tick = None if state is None else self.tick(state, scope)
        return tick if tick and tick[0] in self.live else (None, False)

    def is_violated(self, state: Optional[int], signals: Optional[Scope]) -> bool:
        """Whether it is already, or will be by any step with these signals."""
        if state is None or not self.watched or signals is None:
            return state is None
        return all(
            self.step(state, {**signals, "event": e, "v": v, "f": f})[0] is None
            for e in [*EVENTS, ""] for v in (0, 1) for f in (False, True))

    def accepts_end(self, state: Optional[int], signals: Scope, f: bool) -> bool:
        if self.watched:
            state, _ = self.step(state, {**signals, "event": "", "f": f})
        return state is not None and bool(self.rule.role or self.is_final(state))


@dataclass
class Facts:
    """All that there is to know of one state."""
    moves: list[tuple[str, Optional[int], bool, State]]
    signals: Optional[Scope]
    has_error: bool = False
    is_stuck: bool = False
    can_stop: bool = False
    invariant: Optional[bool] = None


def examine(case: Case, state: State) -> Facts:
    scope = dict(state)
    facts = Facts([], None)
    excused = False
    for t in case.transitions:
        for v, k in itertools.product((0, 1) if EVENTS.get(t.event) else [None],
                                      (0, 1) if t.chooses else [0]):
            inner = {**scope, "v": v, "k": k}
            try:
                if (t.source == scope["at"] and t.guard.value(inner)
                        and (not t.argument or t.argument.value(inner) == v)):
                    after = {**scope, "at": t.target,
                             **{n: e.value(inner) for _, n, e in t.updates}}
                    facts.moves.append(
                        (t.event, v, t.is_internal, tuple(after.items())))
            except ModelError:
                excused = True

    def attempt(compute: Callable[[], Any]) -> Any:
        try:
            return compute()
        except ModelError:
            facts.has_error = True
            return None

    is_final = attempt(lambda: case.accepting.value(scope) if case.accepting
                       else not case.is_model and scope["at"] in case.finals)
    facts.invariant = attempt(lambda: bool(case.invariant.value(scope)))
    facts.signals = attempt(
        lambda: {n: e.value(scope) for n, e in case.signals.items()})
    facts.has_error |= excused
    facts.is_stuck = not (facts.moves or excused or is_final or is_final is None)
    facts.can_stop = facts.is_stuck or bool(is_final)
    return facts


class Node(NamedTuple):
    state: State
    monitors: tuple[Any, ...]
    # How much of a given trace has been followed.
    position: int


class Edge(NamedTuple):
    source: Node
    target: Node
    event: str
    v: Optional[int]
    is_internal: bool
    # For each monitor, whether the step was good; None if it did not see it.
    good: tuple[Optional[bool], ...]


Condition = tuple[Callable[[Edge], bool], Callable[[Edge], bool]]


def components(edges: list[Edge]) -> Iterator[list[Edge]]:
    def closure(node: Node, arrows: dict[Node, list[Node]]) -> set[Node]:
        seen, work = {node}, [node]
        while work:
            for other in arrows.get(work.pop(), []):
                if other in left and other not in seen:
                    seen.add(other)
                    work.append(other)
        return seen

    forward: dict[Node, list[Node]] = {}
    backward: dict[Node, list[Node]] = {}
    for e in edges:
        forward.setdefault(e.source, []).append(e.target)
        backward.setdefault(e.target, []).append(e.source)
    left = set(forward) & set(backward)
    while left:
        node = next(iter(left))
        members = closure(node, forward) & closure(node, backward)
        left -= members
        if inner := [e for e in edges
                     if e.source in members and e.target in members]:
            yield inner


def fair_parts(edges: list[Edge],
               conditions: list[Condition]) -> Iterator[list[Edge]]:
    """The cycles in which every condition that is asked for is met."""
    for part in components(edges):
        unmet = [asks for asks, meets in conditions
                 if any(map(asks, part)) and not any(map(meets, part))]
        if unmet:
            kept = [e for e in part if not any(asks(e) for asks in unmet)]
            yield from fair_parts(kept, conditions)
        else:
            yield part


class Runs:
    """The runs that violate no assumption, with a rule's monitor last.

    With `trace`, only those that have its steps; `loop` is where it repeats.
    """

    def __init__(self, case: Case, judged: Optional[Monitor] = None,
                 trace: Optional[list[Letter]] = None,
                 loop: Optional[int] = None) -> None:
        self.case, self.judged = case, judged
        self.trace, self.loop = trace, loop
        self.assumed = [Monitor(r, n) for r in case.rules if r.role == "assume "
                        for n in range(1 + r.has_forall)]
        self.monitors = self.assumed + ([judged] if judged else [])
        self.facts: dict[State, Facts] = {}
        self.edges: list[Edge] = []
        self.distance: dict[Node, int] = {}
        work = deque(
            (Node((("at", 0), *zip(case.starts, values)),
                  tuple(m.start for m in self.monitors), 0), 0)
            for values in itertools.product(*case.starts.values()))
        while work:
            node, distance = work.popleft()
            if node in self.distance or None in node.monitors[:len(self.assumed)]:
                continue
            self.distance[node] = distance
            for e in self.expand(node):
                self.edges.append(e)
                if e.is_internal:
                    work.appendleft((e.target, distance))
                else:
                    work.append((e.target, distance + 1))

    def of(self, state: State) -> Facts:
        if state not in self.facts:
            self.facts[state] = examine(self.case, state)
        return self.facts[state]

    def expand(self, node: Node) -> Iterator[Edge]:
        signals = self.of(node.state).signals or {}
        frees = (False, True)[:1 + ("free-signals" in self.case.features)]
        for (event, v, is_internal, to), f in itertools.product(
                self.of(node.state).moves, frees):
            position = node.position
            if self.trace is not None and not is_internal:
                if self.trace[position:position + 1] != [(event, v, f)]:
                    continue
                position += 1
                if position == len(self.trace) and self.loop is not None:
                    position = self.loop
            after = self.of(to).signals or {}
            scope = {**signals, "event": "" if is_internal else event,
                     "v": v, "f": f}
            ticks = [m.step(s, scope) if not is_internal or
                     any(signals[n] != after[n] for n in m.watched) else (s, None)
                     for m, s in zip(self.monitors, node.monitors)]
            yield Edge(node, Node(to, tuple(t[0] for t in ticks), position),
                       event, v, is_internal, tuple(t[1] for t in ticks))

    def ends(self, node: Node, index: int) -> bool:
        """Whether that monitor can give the verdict that is looked for."""
        monitor, signals = self.monitors[index], self.of(node.state).signals
        return any(monitor.accepts_end(node.monitors[index], signals or {}, f)
                   != (monitor is self.judged) for f in (False, True))

    def all_end(self, node: Node) -> bool:
        return all(self.ends(node, i) for i in range(len(self.monitors)))

    def violates(self, node: Node, index: int) -> bool:
        return self.monitors[index].is_violated(node.monitors[index],
                                                self.of(node.state).signals)

    def shortest(self, wanted: Callable[[Node, Facts], bool]) -> Optional[int]:
        if self.loop is not None:
            return None
        return min((d for n, d in self.distance.items()
                    if wanted(n, self.of(n.state))
                    and not any(self.violates(n, i) for i in range(len(self.assumed)))
                    and (self.trace is None or n.position == len(self.trace))),
                   default=None)

    def conditions(self) -> Iterator[Condition]:
        def fair(strong: bool, event: str, value: Optional[int]) -> Condition:
            def enabled(e: Edge) -> bool:
                return any(m[0] == event and value in (None, m[1])
                           for m in self.of(e.source.state).moves)
            return (lambda e: not strong or enabled(e),
                    lambda e: (e.event == event and value in (None, e.v))
                    or not (strong or enabled(e)))

        def verdict(i: int) -> Iterator[Condition]:
            m = self.monitors[i]
            is_judged = m is self.judged
            if (m.rule.shape == EVENTUALLY_ALWAYS) == is_judged:
                yield (lambda e: e.good[i] is not None,
                       lambda e: e.good[i] is not None and e.good[i] != is_judged)
            else:
                yield (lambda e: e.good[i] is not None and e.good[i] == is_judged,
                       lambda e: False)
            yield (lambda e: True,
                   lambda e: e.good[i] is not None or self.ends(e.source, i))

        yield from itertools.starmap(fair, self.case.fairness)
        for i in range(len(self.monitors)):
            yield from verdict(i)

    def has_endless(self, only_internal: bool = False) -> bool:
        edges = [e for e in self.edges if e.is_internal or not only_internal]
        conditions = list(self.conditions())
        if self.loop is not None:
            conditions.append((lambda e: True, lambda e: not e.is_internal))
        elif self.trace is not None:
            edges = [e for e in edges if e.source.position == len(self.trace)]
        return any(fair_parts(edges, conditions))

    def failure(self, kind: str) -> Optional[float]:
        """The length of a shortest finite counterexample; or else infinity if
        there is an endless one, and None if there is none."""
        tests: dict[str, Callable[[Node, Facts], bool]] = {
            "deadlock": lambda n, f: f.is_stuck and self.all_end(n),
            "livelock": lambda n, f: False,
            "error": lambda n, f: f.has_error,
            "invariant": lambda n, f: f.invariant is False,
            "rule": lambda n, f: self.violates(n, -1)
            or (f.can_stop and self.all_end(n)),
            # The failure is a run, where consistency wants one.
            "consistency": lambda n, f: f.has_error
            or (f.can_stop and self.all_end(n)),
        }
        length = self.shortest(tests[kind])
        if (length is None and kind in ("livelock", "rule", "consistency")
                and self.has_endless(kind == "livelock")):
            return float("inf")
        return length
