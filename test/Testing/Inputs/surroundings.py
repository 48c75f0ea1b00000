"""Holds the suites of `--peer P0` against a search of random compositions: surroundings.py COUNT

The peers have no cycles, so the search is complete. Every test must be what P0 does in some
run. With two peers, the tests must also have every step after which it can finish.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

PEERS, STATES = 3, 5
# A state, the next one, whether it sends, and the message as its sender, receiver and kind.
Message = tuple[int, int, int]
Move = tuple[int, int, bool, Message]


def name(message: Message) -> str:
    return "m{}{}{}".format(*message)


def local_traces(peers: list[list[Move]], is_pairwise: bool,
                 is_lossy: bool) -> dict[tuple[str, ...], bool]:
    """What P0 can do, and whether it may stop after that."""
    def queue(m: Message) -> tuple[int, int]:
        return (m[0] if is_pairwise or (is_lossy and m[:2] == (1, 0)) else -1, m[1])

    Config = tuple[tuple[int, ...], tuple[Message, ...], tuple[str, ...]]
    work: list[Config] = [((0,) * len(peers), (), ())]
    seen = set(work)
    while work:
        states, waiting, trace = work.pop()
        after = [(states, waiting[:i] + waiting[i + 1:], trace)
                 for i, m in enumerate(waiting) if is_lossy and m[:2] == (1, 0)]
        for who, moves in enumerate(peers):
            for source, target, sends, m in moves:
                own = [i for i, other in enumerate(waiting) if queue(other) == queue(m)]
                if source != states[who] or not (sends or (own and waiting[own[0]] == m)):
                    continue
                left = (*waiting, m) if sends else waiting[:own[0]] + waiting[own[0] + 1:]
                after.append(((*states[:who], target, *states[who + 1:]),
                              tuple(sorted(left, key=queue)), trace + (name(m),) * (who == 0)))
        work += set(after) - seen
        seen.update(after)
    result: dict[tuple[str, ...], bool] = {}
    for states, _, trace in seen:
        result[trace] = result.get(trace, False) or states[0] >= STATES - 2
    return result


def check(seed: int) -> int:
    rng = random.Random(seed)
    count, is_pairwise, is_lossy = rng.choice([2, PEERS]), seed % 2 == 0, seed % 5 == 0
    messages = [(a, b, k) for a in range(count) for b in range(count) for k in (0, 1) if a != b]
    peers = [[(s, rng.randint(s + 1, min(s + 2, STATES - 1)), m[0] == who, m)
              for s in range(STATES - 1)
              for m in rng.sample([m for m in messages if who in m[:2]], 2)]
             for who in range(count)]
    text = "peer " + ", ".join(f"P{who}" for who in range(count)) + ";\n"
    text += "".join(f"message {name(m)}: P{m[0]} -> P{m[1]};\n" for m in messages)
    text += "composition C {\n" + "channel P1 -> P0: lossy;\n" * is_lossy
    for who, moves in enumerate(peers):
        text += f"peer P{who} {{ initial s0; final s{STATES - 2}, s{STATES - 1};\n" + "".join(
            f"s{s} -> s{t}: {'!' if sends else '?'}{name(m)};\n" for s, t, sends, m in moves) + "}"
    Path("random.ga").write_text(text + "}\n")
    output = subprocess.run(
        ["fvs", "test", "random.ga", "--peer", "P0", "--json", "--queue-bound", "8", "--network",
         "p2p" if is_pairwise else "mailbox"], check=True, capture_output=True).stdout
    tests = [tuple(json.loads(line)["steps"]) for line in output.splitlines()]

    possible = local_traces(peers, is_pairwise, is_lossy)
    assert all(possible.get(test) for test in tests), (seed, tests)
    steps = [step for test in tests for step in test]
    if count == 2:
        wanted = {step for trace, may_stop in possible.items() if may_stop for step in trace}
        assert wanted == set(steps), (seed, wanted, tests)
    return sum(step[2] == "0" for step in steps)


print(sum(map(check, range(int(sys.argv[1])))), "calls")
