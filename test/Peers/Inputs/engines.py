"""Holds SPIN against the native engine, on random compositions with rules.

engines.py SCRATCH FIRST_SEED COUNT

The verdicts must be equal, except that the native engine may prove for queues of any
length what SPIN leaves unknown at the bound.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

HEADER = """peer Hub, Leaf[0..1];
message ask(i: 0..1, n: 1..2), stop(i: 0..1): Hub -> Leaf[i];
message say(i: 0..1, bits: list<bool, 0..1>), done(i: 0..1): Leaf[i] -> Hub;
event tick at Hub;
event work(i: 0..1) at Leaf[i];
"""
HUB = ["!ask(k, _)", "!ask(_, 1) [k == 0]", "!stop(1 - k)", "?say { k = i; }", "?done",
       "?say [bits != []]", "?done(k)", "tick { k = 1 - k; }", "internal [k == 1] { k = 0; }",
       "tick { k = k + 1; }"]
LEAF = ["?ask { big = n == 2; }", "?ask [n == 1]", "?stop", "!say(me, [big])", "!say(me, _)",
        "!done(me)", "work(me) { big = false; }", "internal [big]"]
# Peers that mostly fit each other, to which random steps are added.
FITTING = [(["!ask(k, _)", "?say { k = 1 - i; }", "!stop(k)"], ["?ask { big = n == 2; }",
           "!say(me, [big])"], "s0 -> s0: ?stop;"),
           (["!ask(0, 2)", "!ask(1, _)", "?done", "?done"], ["?ask", "work(me)", "!done(me)"], ""),
           (["?done { k = i; }", "tick", "!stop(k)"], ["!done(me)", "?stop"], "")]
RULES = ["rule R{} forall j: 0..1 {{ when a: ask(j, _); then a -> (say(j, _) || done(j)); }}",
         "rule R{} {{ never stop -[next]-> ask; }}",
         "rule R{} {{ never done -[no (stop || ask)]-> done(0); }}",
         "rule R{} {{ when s: say; then ask -> s; }}",
         "rule R{} {{ when d: done; then d -> tick; }}",
         "rule R{} {{ when w: waiting; then w -> !waiting; }}",
         "rule R{} {{ never stop [waiting]; }}"]
INVARIANTS = ["!(at(Leaf[0].s1) && at(Leaf[1].s1))", "Leaf[Hub.k].big => !at(Hub.s0)",
              "at(Hub.s0) => Hub.k == 0", "at(Hub.s1) || !enabled(say)"]


def body(rng: random.Random, steps: list[str], more: list[str], fair: list[str]) -> str:
    size = len(steps) + (rng.random() < 0.4)
    edges = [(s, (s + 1) % size, on) for s, on in enumerate(steps)]
    while rng.random() < 0.4:
        edges.append((rng.randrange(size), rng.randrange(size), rng.choice(more)))
    used = " ".join(on for _, _, on in edges)
    return (f"initial s0; final s{len(steps) % size}; " + "final s0; " * (size > len(steps))
            + "".join(f"s{s} -> s{t}: {on}; " for s, t, on in edges)
            + "".join(f"fair {rng.choice(['weak', 'strong'])} {on}; " for on in fair
                      if on in used and rng.random() < 0.3))


def composition(rng: random.Random) -> str:
    hub, leaf, extra = rng.choice(FITTING)
    channels = [f"channel {ends}: {rng.choice(['lossy, ', ''])}capacity {rng.randint(1, 2)};\n"
                for ends in ("Hub -> Leaf", "Leaf[0] -> Hub") if rng.random() < 0.4]
    return (f"{HEADER}composition N {{\n"
            f"peer Hub {{ var k: 0..1; {body(rng, hub, HUB, ['?say', '?done', 'tick'])}}}\n"
            f"peer Leaf[me: 0..1] {{ var big: bool; "
            f"{body(rng, leaf, LEAF, ['?ask', '!done', 'work'])}{extra}}}\n{''.join(channels)}"
            f"signal waiting = at(Hub.s1);\ninvariant I: {rng.choice(INVARIANTS)};\n}}\n"
            + "".join(r.format(n) + "\n" for n, r in enumerate(rng.sample(RULES, 3)))
            + "assume rule Calm { never tick -[next]-> tick; }\n" * (rng.random() < 0.2))


def fvs(*arguments: str | Path) -> str:
    done = subprocess.run(["fvs", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 3), (arguments, done.stderr)
    return done.stdout


def verdicts(*arguments: str | Path) -> dict[tuple[str, str], Any]:
    found = map(json.loads, fvs("check", "--json", *arguments).splitlines())
    return {(f["check"], f.get("name", "")): f for f in found
            if not f.get("warning") and f["check"] != "synchronizability"}


def main() -> None:
    scratch, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    scratch.mkdir(parents=True, exist_ok=True)
    tally: Counter[str] = Counter()
    for seed in range(first, first + count):
        path = scratch / f"{seed}.ga"
        path.write_text(composition(random.Random(seed)))
        options = [str(path), "--queue-bound=2", "--network", ("mailbox", "p2p")[seed % 2]]
        text = fvs("compile", *options, "--to=promela")
        assert text.count("active proctype p_") == 3 and "\nchan " in text, path
        native, spin = verdicts(*options), verdicts(*options, "--engine=spin")
        for key in sorted(native.keys() | spin.keys()):
            ours, theirs = (side.get(key, {}).get("verdict") for side in (native, spin))
            if theirs == "unknown" != ours and "--queue-bound" in spin[key]["detail"]:
                tally["past the bound"] += 1
                continue
            if ours != theirs or ("trace" in spin[key]) != ("run" in spin[key]):
                print(f"{path}: {key}: fvs says {ours}, SPIN says {theirs}")
                tally["disagree"] += 1
            tally[str(theirs)] += 1
    print(f"{count} compositions: " + ", ".join(f"{tally[word]} {word}" for word in (
        "holds", "fails", "unknown", "past the bound", "disagree")))
    sys.exit(tally["disagree"] > 0)


if __name__ == "__main__":
    main()
