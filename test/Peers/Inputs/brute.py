"""Holds fvs against the definitions, on seeded random protocols and compositions.

brute.py protocols|compositions|data|spin SCRATCH COUNT

The searches here interleave everything, and share no code with fvs.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Optional

PEERS = "ABC"
ROUTES = {"a": "AB", "b": "BA", "c": "BC", "d": "CA", "e": "AB", "f": "CB", "g": "AC"}
HEADER = "peer A, B, C;\nevent t at A;\n" + "".join(
    f"message {m}: {r[0]} -> {r[1]};\n" for m, r in ROUTES.items())
FVS_BOUND, LONGER, MOST_STATES = 3, 5, 4000

Config = tuple[tuple[Any, ...], tuple[tuple[str, ...], ...]]


@dataclass
class Automaton:
    """An edge of a peer is !message, ?message, t or internal."""
    start: Any
    finals: set[Any]
    edges: dict[Any, list[tuple[str, Any]]]

    def text(self) -> str:
        return f"initial s{self.start}; " + "".join(f"final s{s}; " for s in self.finals) + "".join(
            f"s{s} -> s{t}: {on}; " for s, out in self.edges.items() for on, t in out)

    def after(self, states: Any, on: Optional[str]) -> frozenset[Any]:
        return frozenset(t for s in states for label, t in self.edges[s] if label == on)


def reaching(edges: dict[Any, list[tuple[str, Any]]], targets: set[Any]) -> set[Any]:
    sources: dict[Any, list[Any]] = {}
    for s, out in edges.items():
        for _, t in out:
            sources.setdefault(t, []).append(s)
    found, work = set(targets), list(targets)
    while work:
        for s in sources.get(work.pop(), []):
            if s not in found:
                found.add(s)
                work.append(s)
    return found


def determinize(a: Automaton, rename: dict[str, str]) -> Automaton:
    """Of the trimmed automaton, without the labels that `rename` lacks."""
    live = reaching(a.edges, a.finals)

    def close(states: Any) -> frozenset[Any]:
        found = set(states) & live
        while more := {t for s in found for on, t in a.edges[s] if on not in rename} & live - found:
            found |= more
        return frozenset(found)

    result = Automaton(close([a.start]), set(), {})
    work = [result.start]
    while work:
        if (s := work.pop()) not in result.edges:
            result.edges[s] = [(new, t) for on, new in rename.items()
                               if (t := close(a.after(s, on)))]
            work += [t for _, t in result.edges[s]]
            if s & a.finals:
                result.finals.add(s)
    return result


@dataclass
class Network:
    peers: list[Automaton]
    pairwise: bool
    # By route: whether it is lossy, and its capacity.
    channels: dict[str, tuple[bool, int]] = field(default_factory=dict)

    def queue(self, route: str) -> int:
        own = self.pairwise or route in self.channels
        return 3 * PEERS.index(route[1]) + PEERS.index(route[0] if own else route[1])

    def start(self) -> Config:
        return tuple(p.start for p in self.peers), ((),) * 9

    def is_final(self, c: Config) -> bool:
        return not any(c[1]) and all(s in p.finals for s, p in zip(c[0], self.peers))

    def steps(self, c: Config) -> Iterator[tuple[str, Config]]:
        """With unbounded queues; the label of a hidden step is empty."""
        def put(items: tuple[Any, ...], i: int, item: Any) -> tuple[Any, ...]:
            return items[:i] + (item,) + items[i + 1:]

        states, queues = c
        for i, peer in enumerate(self.peers):
            for on, to in peer.edges[states[i]]:
                moved, m = put(states, i, to), on[1:]
                if on[0] not in "!?":
                    yield on * (on == "t"), (moved, queues)
                    continue
                q = self.queue(ROUTES[m])
                if on[0] == "?" and queues[q][:1] == (m,):
                    yield "", (moved, put(queues, q, queues[q][1:]))
                if on[0] == "!" and len(queues[q]) < self.channels.get(ROUTES[m], (0, 99))[1]:
                    yield m, (moved, put(queues, q, queues[q] + (m,)))
        for route, (lossy, _) in self.channels.items():
            q = self.queue(route)
            for i in range(len(queues[q]) * lossy):
                yield "", (states, put(queues, q, queues[q][:i] + queues[q][i + 1:]))

    def rendezvous(self) -> Automaton:
        result = Automaton(self.start(), set(), {})
        work = [result.start]
        reliable = Network(self.peers, False)
        while work:
            if (c := work.pop()) in result.edges:
                continue
            result.edges[c] = []
            for on, d in reliable.steps(c):
                after = [e for _, e in reliable.steps(d) if not any(e[1])] if any(d[1]) else [d]
                result.edges[c] += [(on, e) for e in after]
                work += after
            if self.is_final(c):
                result.finals.add(c)
        return determinize(result, {m: m for m in [*ROUTES, "t"]})

    def after(self, trace: list[str]) -> set[Config]:
        found = {self.start()}
        for step in [*trace, None]:
            while more := {d for c in found for on, d in self.steps(c) if not on} - found:
                found |= more
            if step:
                found = {d for c in found for on, d in self.steps(c) if on == step}
        return found


class Search:
    """What is surely wrong, as far as queues of length LONGER show."""

    def __init__(self, net: Network, allowed: Automaton, starts: Optional[set[Config]] = None):
        order = [(c, frozenset([allowed.start])) for c in starts or [net.start()]]
        first, seen = set(order), set(order)
        edges: dict[Any, list[tuple[str, Any]]] = {}
        hopeful = set()
        self.extra = self.deadlock = False
        for node in order:
            c, spec = node
            if len(edges) > MOST_STATES or max(map(len, c[1])) > LONGER:
                hopeful.add(node)
                continue
            edges[node] = [(on, (d, allowed.after(spec, on) if on else spec))
                           for on, d in net.steps(c)]
            if net.is_final(c):
                hopeful.add(node)
                self.extra |= not spec & allowed.finals
            else:
                self.deadlock |= not edges[node]
            for _, to in edges[node]:
                if to not in seen:
                    seen.add(to)
                    order.append(to)
        stuck = seen - reaching(edges, hopeful)
        self.stuck, self.starts_stuck = bool(stuck), bool(stuck & first)
        self.exact = len(edges) == len(seen)
        self.strays = any(not spec for _, spec in seen)


def run(allowed: Automaton, trace: list[str]) -> frozenset[Any]:
    states = frozenset([allowed.start])
    for step in trace:
        states = allowed.after(states, step)
    return states


def random_automaton(rng: random.Random, labels: list[str]) -> Automaton:
    size = rng.randint(2, 5)
    a = Automaton(0, {size - 1} | {s for s in range(size) if rng.random() < 0.1},
                  {s: [] for s in range(size)})
    for s in range(size - 1):
        a.edges[s].append((rng.choice(labels), s + 1))
    for _ in range(rng.randint(0, 3)):
        a.edges[rng.randrange(size - (rng.random() < 0.7))].append(
            (rng.choice(labels), rng.randrange(size)))
    return a


def random_protocol(rng: random.Random) -> Automaton:
    return random_automaton(rng, list(ROUTES)[:rng.choice([2, 4, 5, 7])])


def project(protocol: Automaton) -> list[Automaton]:
    return [determinize(protocol, {m: "!?"[r.index(p)] + m for m, r in ROUTES.items() if p in r})
            for p in PEERS]


def random_network(rng: random.Random, pairwise: bool) -> Network:
    """The peers of a protocol, since those often work, with a few steps added."""
    peers = []
    for name, peer in zip(PEERS, project(random_protocol(rng))):
        number = {s: i for i, s in enumerate(peer.edges)}
        peer = Automaton(0, {number[s] for s in peer.finals},
                         {number[s]: [(on, number[t]) for on, t in out]
                          for s, out in peer.edges.items()})
        labels = ["!?"[r.index(name)] + m for m, r in ROUTES.items() if name in r]
        while rng.random() < 0.25:
            peer.edges[rng.randrange(len(number))].append(
                (rng.choice(labels + ["internal"] + ["t"] * (name == "A")),
                 rng.randrange(len(number))))
        peers.append(peer)
    return Network(peers, pairwise, {r: (rng.random() < 0.5, rng.randint(1, 3))
                                     for r in ("AB", "BA", "CB") if rng.random() < 0.12})


def composition(name: str, net: Network) -> str:
    return f"composition {name} {{\n" + "".join(
        f"  peer {p} {{ {a.text()}}}\n" for p, a in zip(PEERS, net.peers)) + "".join(
        f"  channel {r[0]} -> {r[1]}: {'lossy, ' * lossy}capacity {size};\n"
        for r, (lossy, size) in net.channels.items()) + "}\n"


def fvs(command: str, path: Path, text: str, pairwise: bool, *options: str) -> str:
    path.write_text(HEADER + text)
    done = subprocess.run(["fvs", command, path, f"--queue-bound={FVS_BOUND}", "--network",
                           "p2p" if pairwise else "mailbox", *options],
                          capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 3), done.stderr
    return done.stdout


def check(path: Path, text: str, pairwise: bool, *options: str) -> dict[tuple[str, str], Any]:
    lines = map(json.loads, fvs("check", path, text, pairwise, "--json", *options).splitlines())
    return {(f["system"], f["check"]): f for f in lines}


def protocols(scratch: Path, count: int, pairwise: bool, tally: Counter[str]) -> None:
    cases = [random_protocol(random.Random(seed)) for seed in range(count)]
    texts = [f"protocol P{i} {{ {a.text()}}}\n" for i, a in enumerate(cases)]
    found = check(scratch / "protocols.ga", "".join(texts), pairwise, "--only=realizability")
    for i, protocol in enumerate(cases):
        f = found[f"P{i}", "realizability"]
        net = Network(project(protocol), pairwise)
        if f["verdict"] == "holds":
            truth = Search(net, protocol)
            assert not truth.extra and not truth.stuck, (texts[i], f)
        elif f["verdict"] == "fails":
            trace = f["trace"]["prefix"]
            ends, states = net.after(trace), run(protocol, trace)
            assert ends, (texts[i], f)
            assert (not states or (any(map(net.is_final, ends)) and not states & protocol.finals)
                    or Search(net, protocol, ends).starts_stuck
                    or "never finish" in f["detail"] and not Search(net, protocol, ends).exact), (
                        texts[i], f)
        tally[f"{f['network']}: {f['verdict']} by {f.get('argument', 'nothing')}"] += 1


def compositions(scratch: Path, count: int, pairwise: bool, tally: Counter[str]) -> None:
    cases = [random_network(random.Random(seed), pairwise) for seed in range(count)]
    texts = [composition(f"N{i}", net) for i, net in enumerate(cases)]
    path = scratch / "compositions.ga"
    found = check(path, "".join(texts) + "rule R { never b -[next]-> a; }", pairwise)
    # With an assumption, deadlocks are left to the model checker.
    lowered = check(path, "".join(texts) + "assume rule Any { never t -> begin; }", pairwise,
                    "--only=deadlock")
    rule = Automaton(0, {0, 1}, {s: [(m, int(m == "b")) for m in [*ROUTES, "t"]
                                     if (s, m) != (1, "a")]
                                 for s in (0, 1)})
    for i, net in enumerate(cases):
        allowed = net.rendezvous()
        truth = Search(net, allowed)
        for f in found[f"N{i}", "deadlock"], lowered[f"N{i}", "deadlock"]:
            assert f["verdict"] != "holds" or not truth.deadlock, (texts[i], f)
            assert f["verdict"] != "fails" or any(
                not net.is_final(c) and not any(net.steps(c))
                for c in net.after(f["trace"]["prefix"])), (texts[i], f)
            tally[f"deadlock {f['verdict']}"] += 1
        f = found[f"N{i}", "synchronizability"]
        assert f["verdict"] != "holds" or not truth.extra, (texts[i], f)
        if f["verdict"] == "fails":
            trace = f["trace"]["prefix"]
            assert any(map(net.is_final, net.after(trace))), (texts[i], f)
            assert not run(allowed, trace) & allowed.finals, (texts[i], f)
        tally[f"synchronizability {f['verdict']} by {f.get('argument', 'nothing')}"] += 1
        f = found[f"N{i}", "rule"]
        assert f["verdict"] != "holds" or not Search(net, rule).strays, (texts[i], f)
        if f["verdict"] == "fails":
            trace = f["trace"]["prefix"]
            assert net.after(trace) and not run(rule, trace), (texts[i], f)
        tally[f"rule {f['verdict']} by {f.get('argument', 'nothing')}"] += 1


def guarded(rng: random.Random) -> tuple[str, Automaton]:
    """A protocol in which x, y and z carry a bit, and the same with its data spelt out."""
    size, steps = rng.randint(3, 6), []
    chain = list("xyzxy" if rng.random() < 0.7 else "xvxyz")[:size - 1]
    more = [(rng.randrange(1, size - 1), "") for _ in range(rng.randint(0, 2))]
    for s, m in [*enumerate(chain), *more]:
        to = s + 1 if m else rng.randint(s - 1, size - 1)
        known = [rng.choice(chain[:s]) if s and rng.random() < p else "" for p in (0.5, 0.2)]
        steps.append((s, max(to, 1), m or rng.choice([chain[s], "v"]), *known))
    flat = Automaton((0, ()), set(), {})
    work = [flat.start]
    while work:
        if (state := work.pop()) in flat.edges:
            continue
        last = dict(state[1])
        flat.edges[state] = [
            (f"{m}({bit})", (to, tuple(sorted({**last, m: bit}.items()))))
            for s, to, m, copied, tested in steps for bit in ("false", "true")
            if s == state[0] and last.get(copied, bit) == bit and last.get(tested) != "false"]
        work += [t for _, t in flat.edges[state]]
        if state[0] == size - 1:
            flat.finals.add(state)
    return f"initial s0; final s{size - 1}; " + "".join(
        f"s{s} -> s{to}: {m}" + f"(${copied}.bit)" * bool(copied)
        + f" [${tested}.bit]" * bool(tested) + "; " for s, to, m, copied, tested in steps), flat


def data(scratch: Path, count: int, pairwise: bool, tally: Counter[str]) -> None:
    routes = {"x": "AB", "y": "BC", "z": "CA", "v": "BA"}
    ROUTES.update({f"{m}({bit})": r for m, r in routes.items() for bit in ("false", "true")})
    header = "".join(f"message {m}(bit: bool): {r[0]} -> {r[1]};\n" for m, r in routes.items())
    cases = [guarded(random.Random(seed)) for seed in range(count)]
    texts = [f"protocol P{i} {{ {text}}}\n" for i, (text, _) in enumerate(cases)]
    found = check(scratch / "data.ga", header + "".join(texts), pairwise, "--only=realizability")
    good = []
    for i, (_, flat) in enumerate(cases):
        f = found[f"P{i}", "realizability"]
        if f["verdict"] != "unknown":
            truth = Search(Network(project(flat), pairwise), flat)
            wrong = truth.extra or truth.stuck
            assert not wrong if f["verdict"] == "holds" else wrong or not truth.exact, (texts[i], f)
        if f["verdict"] == "holds":
            good.append(i)
        tally[f"{f['verdict']} by {f.get('argument', 'nothing')}"] += 1
    # The peers that are handed over accept exactly the protocol's conversations.
    written = fvs("compile", scratch / "data.ga", header + "".join(texts[i] for i in good),
                  pairwise, "--to=ga").split("\ncomposition ")[1:]
    tally["peers with variables"] += sum("var " in text for text in written)
    for k, i in enumerate(good):
        allowed = determinize(cases[i][1], {m: m for m in ROUTES})
        words: list[tuple[list[str], Any]] = [([], allowed.start)]
        lines = []
        for word, state in words:
            lines.append((f"{'valid' if state in allowed.finals else 'invalid'}", word))
            follow = dict(allowed.edges[state])
            lines += [("invalid prefix", word + [m]) for m in ROUTES
                      if "(" in m and m not in follow]
            words += [(word + [m], t) for m, t in follow.items() if len(words) < 12]
        written[k] = "composition " + written[k].rstrip().removesuffix("}") + "".join(
            f"{kind} E{n}: {', '.join(word)};\n" for n, (kind, word) in enumerate(lines)) + "}\n"
    for line in fvs("check", scratch / "peers.ga", header + "".join(written), pairwise,
                    "--json").splitlines():
        f = json.loads(line)
        assert f["verdict"] != "fails" or f["check"] in ("trigger", "synchronizability"), f


def spin(scratch: Path, count: int, pairwise: bool, tally: Counter[str]) -> None:
    for seed in range(count):
        text = composition("N", random_network(random.Random(2 * seed + pairwise), pairwise))
        f = check(scratch / "n.ga", text, pairwise, "--only=deadlock")["N", "deadlock"]
        fvs("compile", scratch / "n.ga", text, pairwise, "--to=promela", f"-o={scratch}/n.pml")
        for command in (["spin", "-a", "n.pml"], ["gcc", "-w", "-DSAFETY", "-o", "pan", "pan.c"]):
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        out = subprocess.run(["./pan", "-q", "-w16", "-m100000"], cwd=scratch, capture_output=True,
                             text=True, check=False).stdout
        verdict = ("holds" if "errors: 0" in out else "fails" if "invalid end state (at" in out
                   else "overflows" if "assertion violated" in out else out)
        assert verdict in (f["verdict"], "overflows"), (text, f, out)
        tally[f"SPIN {verdict}"] += 1


def main() -> None:
    job = {"protocols": protocols, "compositions": compositions, "data": data,
           "spin": spin}[sys.argv[1]]
    scratch = Path(sys.argv[2]).resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    tally: Counter[str] = Counter()
    for pairwise in False, True:
        job(scratch, int(sys.argv[3]), pairwise, tally)
    for what, count in sorted(tally.items()):
        print(f"{what}: {count}")


if __name__ == "__main__":
    main()
