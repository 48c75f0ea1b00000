"""Every command and backend, at a usual size and at ten times that: commands.py [WORD...]

The input is a seeded random dialogue between two peers, which no other suite
uses. With words, only the jobs that have one of them in their name run.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Optional

from harness import Measurement, Table, compare, require, show_ratio, show_time, tool

STATES, RULES, STEPS, DRAWN = 2_000, 20, 200_000, 8
NUM_EVENTS = 40
Edges = list[list[tuple[int, int]]]
SPIN = "spin -a hand.pml && gcc -O2 -DSAFETY -o pan pan.c && ./pan -m1000000"

# Each is a name, our command, and the rival's name and shell command.
JOBS: list[tuple[str, str, Optional[tuple[str, str]]]] = [
    *((f"read .{kind}", f"fvs-opt p.{kind} --emit=stats", None)
      for kind in ("ga", "rg", "model", "spec", "air", "aut")),
    ("read .att", "fvs-opt p.att --emit=stats",
     ("OpenFst", "fstcompile --acceptor --isymbols=p.syms p.att")),
    ("read .hoa", "fvs-opt p.hoa --emit=stats", ("Spot", "autfilt p.hoa --stats=%s")),
    ("read .dot", "fvs-opt p.dot --emit=stats", None),
    ("check: deadlocks", "fvs check p.ga --only deadlock", ("SPIN", SPIN)),
    ("check: rules on a system", "fvs check p.ga on.fvs --only rule", None),
    ("check: realizability", "fvs check p.ga --only realizability", None),
    ("check: peers with queues", "fvs check peers.ga --only deadlock", None),
    ("check: rules alone", "fvs check alone.fvs", None),
    ("monitor: rules", "fvs monitor alone.fvs --trace alone.csv --key key --open",
     ("mawk", "mawk -F, '{n[$1]++}' alone.csv")),
    ("monitor: a system", "fvs monitor p.ga --trace p.trace --open",
     ("mawk", "mawk '{n[$1]++}' p.trace")),
    ("simulate", "fvs simulate p.ga --after e0", None),
    ("test", "fvs test p.ga --json", None),
    ("compare", "fvs compare p.att q.att",
     ("OpenFst", "fstcompile --acceptor --isymbols=p.syms p.att p.fst && "
                 "fstcompile --acceptor --isymbols=p.syms q.att | fstequivalent p.fst -")),
    ("draw", "fvs draw small.ga -o small.svg", None),
    ("passes: minimize", "fvs-opt p.att -passes=minimize --emit=att",
     ("OpenFst", "fstcompile --acceptor --isymbols=p.syms p.att | fstminimize | fstprint")),
    ("passes: complement", "fvs-opt p.hoa -passes=complement --emit=hoa",
     ("Spot", "autfilt p.hoa --complement")),
    ("passes: bisim", "fvs-opt p.aut -passes=bisim<branching> --emit=aut", None),
    ("compile: cpp", "fvs compile p.ga --to cpp", ("Ragel", "ragel -T0 p.rl -o p.c")),
    ("compile: cpp, of rules", "fvs compile alone.fvs --to cpp", None),
    ("compile: promela", "fvs compile p.ga on.fvs --to promela", None),
    ("compile: pvs", "fvs compile p.ga --to pvs", None),
    *((f"compile: {backend}", f"fvs compile p.ga --to {backend}", None)
      for backend in ("ga", "hoa", "att", "syms", "aut", "dot", "air")),
]


def dialogue(size: int) -> Edges:
    """Even states send even events and odd states odd ones; a ring joins them all."""
    rng = random.Random(size)
    edges = []
    for state in range(size):
        events = [state % 2, *rng.sample(range(2 + state % 2, NUM_EVENTS, 2), 2)]
        targets = [(state + 1) % size, *(rng.randrange(1 - state % 2, size, 2) for _ in "ab")]
        edges.append(list(zip(events, targets)))
    return edges


def lines(edges: Edges, form: str) -> str:
    return "".join(form.format(s=s, e=e, t=t) + "\n"
                   for s, out in enumerate(edges) for e, t in out)


def protocol(edges: Edges) -> str:
    return ("peer A, B;\n" + "".join(
        f"message e{e}: {'B -> A' if e % 2 else 'A -> B'};\n" for e in range(NUM_EVENTS))
        + "protocol P { initial s0; final s0;\n" + lines(edges, "s{s} -> s{t}: e{e};") + "}\n")


def other_forms(edges: Edges) -> dict[str, str]:
    size, events = len(edges), range(NUM_EVENTS)
    actions = "".join(
        f"action e{e} {{ require table{e}[pc] >= 0; pc = table{e}[pc]; }}\n" for e in events)
    tables = "".join(
        f"const table{e} = {[dict(out).get(e, -1) for out in edges]};\n" for e in events)
    messages = ", ".join(
        f"e{e} {{ {'B -> A' if e % 2 else 'A -> B'} : EmptyType }}" for e in events)
    moves = lines(edges, "t{s}_{e} {{ s{s} -> s{t} : e{e}, Guard {{ true }} }},")[:-2]
    bits = ["&".join(f"{'' if e >> bit & 1 else '!'}{bit}" for bit in range(6)) for e in events]
    return {
        "p.rg": lines(edges, "N{s} -> e{e} N{t}") + "N0 -> empty\n",
        "p.model": f"{tables}model P {{ var pc: 0..{size - 1} = 0;\n{actions}}}\n",
        "p.spec": f"Conversation {{ Schema {{ PeerList {{ A, B }}, MessageList {{ {messages} }} }},"
                  f" Protocol {{ States {{ {', '.join(f's{s}' for s in range(size))} }},"
                  f" InitialState {{ s0 }}, FinalStates {{ s0 }},"
                  f" TransitionRelation {{ {moves} }} }} }}\n",
        "p.aut": f"des (0, {3 * size}, {size})\n" + lines(edges, '({s}, "e{e}", {t})'),
        "p.att": lines(edges, "{s} {t} e{e}") + "0\n",
        "q.att": lines(edges, "1{s} 1{t} e{e}") + "10\n",
        "p.syms": "<eps> 0\n" + "".join(f"e{e} {e + 1}\n" for e in events),
        "p.dot": "digraph { __start0 -> s0\n"
                 + lines(edges, 's{s} -> s{t} [label="e{e}/ok"]') + "}",
        "p.hoa": f'HOA: v1\nStates: {size}\nStart: 0\nAP: 6 "a" "b" "c" "d" "e" "f"\n'
                 "Acceptance: 1 Inf(0)\n--BODY--\n" + "".join(
                     f"State: {s}{' {0}' * (s % 7 == 0)}\n"
                     + "".join(f"[{bits[e]}] {t}\n" for e, t in out)
                     for s, out in enumerate(edges)) + "--END--\n",
        "hand.pml": "byte e;\nactive proctype P() {\n" + "".join(
            f"s{s}: if " + " ".join(f":: e = {e}; goto s{t}" for e, t in out) + " fi;\n"
            for s, out in enumerate(edges)) + "}\n",
        "p.rl": "%%{ machine p; main := start: ('' -> s0),\n" + "".join(
            f"s{s}: (" + " | ".join(f"{e} -> s{t}" for e, t in out) + "),\n"
            for s, out in enumerate(edges))[:-2] + "; write data; write exec; }%%\n",
    }


def write_inputs(folder: Path, scale: int) -> None:
    rng = random.Random(scale)
    edges, count = dialogue(STATES * scale), RULES * scale
    state, walk = 0, []
    for _ in range(STEPS * scale):
        event, state = rng.choice(edges[state])
        walk.append(f"e{event}\n")
    files = other_forms(edges) | {
        "p.ga": protocol(edges), "small.ga": protocol(dialogue(DRAWN * scale)),
        "p.trace": "".join(walk),
        "on.fvs": "".join(
            f"rule Turn{e} {{ never e{e} -[next]-> e{e + 2}; }}\n" for e in range(10)),
        "alone.fvs": "".join(
            f"event a{i}, b{i}; rule R{i} {{ when x: a{i}; then x -> b{i}; }}\n"
            for i in range(count)),
        "alone.csv": "key,event\n" + "".join(
            f"k{rng.randrange(1000 * scale)},{rng.choice('ab')}{rng.randrange(count)}\n"
            for _ in walk),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    for backend, name in (("air", "p.air"), ("ga", "peers.ga")):
        subprocess.run([require("fvs"), "compile", "p.ga", "--to", backend, "-o", name],
                       cwd=folder, check=True)


def time_job(ours: str, rival: Optional[tuple[str, str]], folder: Path) -> list[Measurement]:
    program, *arguments = ours.split()
    commands = [[require(program), *arguments]]
    if rival and (found := tool(rival[1].split()[0])):
        commands.append(["sh", "-c", f'PATH="$PATH:{Path(found).parent}"; {rival[1]}'])
    return compare(commands, folder, timeout=20, budget=0.2)


def main() -> None:
    table = Table("Every command", "job", "usual", "ten times", "growth", "MB at ten times",
                  "rival", "times faster: usual, ten times")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        write_inputs(Path(small), 1)
        write_inputs(Path(large), 10)
        for name, ours, rival in JOBS:
            if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
                continue
            usual, more = (time_job(ours, rival, Path(folder)) for folder in (small, large))
            if "error:" in more[0].output[-500:]:
                table.row(name, show_time(usual[0]), "refused", "", "", "", "")
                continue
            table.row(name, show_time(usual[0]), show_time(more[0]), show_ratio(more[0], usual[0]),
                      f"{more[0].megabytes:.0f}", rival[0] if rival else "",
                      ", ".join(show_ratio(run[1], run[0]) for run in (usual, more) if run[1:]))


if __name__ == "__main__":
    main()
