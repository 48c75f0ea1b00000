"""Holds `--peer` against the protocol's conversations, with the others' messages erased.

one_peer.py SCRATCH COUNT

Each protocol carries a small range, or an opaque type. The second is declared to have
two values, and the conversations here use three others.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from brute import Automaton, determinize

# The message p goes from A to the member of W that its first argument names.
ROUTES = {"m": "AB", "n": "BC", "o": "CA", "q": "BA", "p": "AW"}
PEERS = {"A": "A", "B": "B", "C": "C", "W[1]": "W"}
HEADER = "peer A, B, C, W[0..1];\nmessage p(i: 0..1, x: X): A -> W[i];\n" + "".join(
    f"message {m}(x: X): {r[0]} -> {r[1]};\n" for m, r in ROUTES.items() if m != "p")
LONGEST, MOST_WORDS = 5, 60


@dataclass
class Step:
    source: int
    target: int
    message: str
    # The message whose latest argument it repeats, if any; a test; an update.
    copies: str
    test: str
    other: str
    update: str

    def text(self) -> str:
        value = f"${self.copies}.x" if self.copies else "_"
        test = {"": "", "==": f"x == ${self.other}.x", "!=": f"x != ${self.other}.x",
                "in": "x in seen", "odd": "odd"}[self.test]
        update = {"": "", "add": "seen = seen + {x};", "flip": "odd = !odd;"}[self.update]
        return (f"s{self.source} -> s{self.target}: {self.message}"
                f"({'_, ' * (self.message == 'p')}{value})" + f" [{test}]" * bool(test)
                + f" {{ {update} }}" * bool(update) + ";\n")

    def run(self, state: Any, values: list[Any]) -> Iterator[tuple[str, Any]]:
        _, latest, seen, odd = state
        last = dict(latest)
        for x in [last[self.copies]] if self.copies else values:
            if {"": True, "==": x == last.get(self.other), "!=": x != last.get(self.other),
                    "in": x in seen, "odd": odd}[self.test]:
                after = (self.target, tuple(sorted({**last, self.message: x}.items())),
                         seen | {x} if self.update == "add" else seen,
                         odd != (self.update == "flip"))
                for route in [{"i": 0}, {"i": 1}] if self.message == "p" else [{}]:
                    yield json.dumps({"event": self.message, **route, "x": x}), after


def random_steps(rng: random.Random) -> list[Step]:
    """A chain, and some more steps that read only what the chain has sent by then."""
    chain = rng.choices(list(ROUTES), [3, 3, 3, 2, 1], k=rng.randint(2, 4))
    edges = [(s, s + 1, m) for s, m in enumerate(chain)]
    for _ in range(rng.randint(0, 2)):
        source = rng.randrange(len(chain))
        edges.append((source, rng.randint(0, source), rng.choice(list(ROUTES)))
                     if rng.random() < 0.5 else (source, source + 1, chain[source]))
    return [Step(s, t, m, rng.choice(chain[:s]) if s and rng.random() < 0.5 else "",
                 rng.choice(["==", "==", "!=", "in", "odd"]) if s and rng.random() < 0.3 else "",
                 rng.choice(chain[:s] or [""]), rng.choice(["add", "flip", "", "", "", ""]))
            for s, t, m in edges]


def conversations(steps: list[Step], end: int, values: list[Any]) -> Automaton:
    result = Automaton((0, (), frozenset(), False), set(), {})
    work = [result.start]
    while work:
        if (state := work.pop()) not in result.edges:
            result.edges[state] = [edge for step in steps if step.source == state[0]
                                   for edge in step.run(state, values)]
            work += [to for _, to in result.edges[state]]
            if state[0] == end:
                result.finals.add(state)
    return result


def words(rng: random.Random, seen: Automaton, letters: list[str]) -> dict[tuple[str, ...], bool]:
    """Walks through the automaton, and each way to go one step further."""
    found = {}
    for _ in range(MOST_WORDS):
        word: tuple[str, ...] = ()
        state = seen.start
        while len(word) < LONGEST:
            follow = dict(seen.edges[state])
            for letter in letters:
                found[word + (letter,)] = follow.get(letter) in seen.finals
            if not follow:
                break
            letter = rng.choice(sorted(follow))
            word, state = word + (letter,), follow[letter]
    return found


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def rejected(system: Path, traces: list[tuple[str, ...]]) -> set[tuple[str, ...]]:
    log = system.with_suffix(".jsonl")
    log.write_text("".join(f'{{"case": "{key}", {step[1:]}\n'
                           for key, trace in enumerate(traces) for step in trace))
    done = run("fvs", "monitor", system, "--trace", log, "--key=case", "--json", "--all")
    assert done.returncode in (0, 1), (system, done.stderr, done.stdout)
    return {traces[int(f["key"])] for f in map(json.loads, done.stdout.splitlines()) if "key" in f}


def check(scratch: Path, seed: int, tally: Counter[str]) -> None:
    rng = random.Random(seed)
    steps = random_steps(rng)
    end = max(step.target for step in steps)
    kind, values = ("opaque 2", list[Any]("uvw")) if seed % 3 else ("0..1", [0, 1])
    whole = conversations(steps, end, values)
    if not whole.finals:
        return
    source, peers, air = scratch / "p.ga", scratch / "peers.ga", scratch / "p.air"
    source.write_text(f"type X = {kind};\n{HEADER}protocol P {{\nvar seen: set<X>; var odd: bool;\n"
                      f"initial s0; final s{end};\n{''.join(s.text() for s in steps)}}}\n")
    is_composed = run("fvs", "compile", source, "--to=ga", "-o", peers).returncode == 0
    tally[f"{kind}: composition {'written' if is_composed else 'refused'}"] += 1
    used = sorted({on for out in whole.edges.values() for on, _ in out})
    for name, end_name in PEERS.items():
        letters = [on for on in used if end_name in ROUTES[(step := json.loads(on))["event"]]
                   and (end_name != "W" or step["i"])]
        if not letters:
            continue
        expected = words(rng, determinize(whole, {on: on for on in letters}), letters)
        traces = sorted(expected)
        for given in [source] + [peers] * is_composed:
            done = run("fvs-opt", given, f"-passes=project<peer={name}>", "--verify-each",
                       "-o", air)
            if done.returncode:
                assert "opaque type" in done.stderr and given == source, (seed, done.stderr)
                tally[f"{kind}: peer refused"] += 1
                continue
            failed = rejected(air, traces)
            # A peer of a composition may receive more than it can be sent.
            wrong = [t for t in traces if expected[t] == (t in failed)
                     and (given == source or expected[t])]
            assert not wrong, (seed, given, name, wrong[0], expected[wrong[0]], source.read_text())
            tally[f"{kind}: peer exact"] += given == source


def main() -> None:
    scratch = Path(sys.argv[1])
    scratch.mkdir(parents=True, exist_ok=True)
    tally: Counter[str] = Counter()
    for seed in range(int(sys.argv[2])):
        check(scratch, seed, tally)
    for what, count in sorted(tally.items()):
        print(f"{what}: {count}")


if __name__ == "__main__":
    main()
