#!/usr/bin/env python3
"""Realizability at growing sizes, and the search of compositions beside SPIN's."""

import json
import random
import re
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, Table, compare, measure, require, show_ratio, show_time


def relay(peers: int, states: int) -> str:
    """Whoever has the turn passes it on, and now and then chooses how."""
    rng = random.Random(1)
    names = [f"P{i}" for i in range(peers)]
    routes, edges = set(), []
    holder = 0
    for s in range(states - peers):
        to = rng.choice([p for p in range(peers) if p != holder])
        for kind in rng.sample("abc", rng.choice([1, 1, 2])):
            routes.add((kind, holder, to))
            edges.append(f"s{s} -> s{s + 1}: {kind}{holder}_{to};")
        holder = to
    for s, to in enumerate((p for p in range(peers) if p != holder), states - peers):
        routes.add(("stop", holder, to))
        edges.append(f"s{s} -> s{s + 1}: stop{holder}_{to};")
    return (f"peer {', '.join(names)};\n"
            + "".join(f"message {k}{a}_{b}: P{a} -> P{b};\n" for k, a, b in sorted(routes))
            + f"protocol Relay {{\ninitial s0; final s{states - 1};\n" + "\n".join(edges) + "\n}\n")


def server(clients: int) -> str:
    """Clients that share the server's mailbox, and may ask twice."""
    return f"""type Id = 0..{clients - 1};
peer Server, Client[Id];
message ask(i: Id): Client[i] -> Server;
message yes(i: Id), no(i: Id): Server -> Client[i];
composition Service {{
  peer Server {{ var who: Id; initial a; final a;
    a -> b: ?ask {{ who = i; }};
    b -> a: !yes(who) {{ who = 0; }}; b -> a: !no(who) {{ who = 0; }}; }}
  peer Client[me: Id] {{ initial a; final e;
    a -> b: !ask(me); b -> e: ?yes; b -> c: ?no; c -> d: !ask(me); d -> e: ?yes; d -> e: ?no; }}
}}
"""


def pipeline(stages: int) -> str:
    """Each stage passes on, changes or drops what it reads, and may speak unasked."""
    return f"""type Id = 0..{stages - 1};
peer Stage[Id];
message item(i: Id, v: bool): Stage[i] -> Stage[(i + 1) % {stages}];
composition Ring {{
  peer Stage[me: Id] {{ var held: bool; initial a; final a, b;
    a -> b: !item(me, _); a -> a: ?item;
    b -> c: ?item {{ held = v; }}; c -> b: !item(me, held) {{ held = false; }};
    c -> b: internal {{ held = false; }}; }}
}}
"""


def lossy(capacity: int) -> str:
    text = (ROOT / "examples/alternating-bit/abp.ga").read_text()
    return text.replace("capacity 2", f"capacity {capacity}")


def commit(participants: int) -> str:
    text = (ROOT / "examples/two-phase-commit/commit.ga").read_text()
    # With an invariant the Promela would have claims, and no partial-order reduction.
    text = re.sub(r"invariant [^;]*;", "", text)
    return text.replace("const N = 3", f"const N = {participants}")


def realizability(fvs: str, folder: Path) -> None:
    table = Table("Realizability of a protocol of 20 peers", "states", "fvs", "for each state")
    for states in 2500, 10000, 40000:
        (folder / "relay.ga").write_text(relay(20, states))
        run = measure([fvs, "check", "relay.ga", "--only=realizability", "--json"], folder)
        assert json.loads(run.output)["argument"] == "conditions", run.output
        table.row(states, show_time(run), f"{run.seconds / states * 1e6:.0f} µs")


def search(fvs: str, folder: Path) -> None:
    table = Table("Deadlocks and unread messages", "composition", "pan", "its states", "fvs",
                  "its states", "ratio")
    for name, text, bound, network in [
        ("server, 11 clients", server(11), 11, "mailbox"),
        ("server, 11 clients, p2p", server(11), 1, "p2p"),
        ("two-phase commit, 10", commit(10), 10, "mailbox"),
        ("ring, 10 stages", pipeline(10), 10, "mailbox"),
        ("alternating bit, capacity 24", lossy(24), 1, "mailbox"),
    ]:
        (folder / "c.ga").write_text(text)
        options = ["c.ga", f"--queue-bound={bound}", f"--network={network}"]
        # No queue can outgrow these bounds, so pan need not test for that.
        for command in ([fvs, "compile", *options, "--to=promela", "-o", "c.pml"],
                        [require("spin"), "-DBLOCKING", "-a", "c.pml"],
                        [require("gcc"), "-O2", "-w", "-DSAFETY", "-DNOFAIR", "-DNOBOUNDCHECK",
                         "-o", "pan", "pan.c"]):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        pan, ours = compare([[folder / "pan", "-q", "-n", "-m1000000", "-w24"],
                             [fvs, "check", *options, "--only=deadlock", "--json"]], folder, 15)
        found = json.loads(ours.output)
        assert found["verdict"] == "holds", ours.output
        assert pan.timed_out or ("errors: 0" in pan.output and "too small" not in pan.output)
        stored = re.search(r"(\d+) states, stored", pan.output)
        table.row(name, show_time(pan), stored[1] if stored else "", show_time(ours),
                  found["states"], show_ratio(pan, ours))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        realizability(require("fvs"), Path(folder))
        search(require("fvs"), Path(folder))


if __name__ == "__main__":
    main()
