"""NegotiateStream as a state table, for comparison with the rules.

  negotiate_table.py SIDE hoa      prints the table's infinite traces
  negotiate_table.py SIDE monitor SPEC
                                   holds `fvs monitor` against it on random logs
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Optional

EVENTS = ["invoke", "send_data", "close", "app_error", "credentials_acquired", "gss_call",
          "gss_complete", "gss_continue_needed", "gss_error", "handshake_in_progress",
          "handshake_done", "handshake_error", "receive_data"]

# From a state, on an input: where the client goes, and where the server does.
TABLE = {
    ("Uninitialized", "credentials_acquired"): ("Creating", "WaitingForMessage"),
    ("Creating", "gss_complete"): ("WaitingForDone", "Authenticated"),
    ("Creating", "gss_continue_needed"): ("WaitingForMessage", "WaitingForMessage"),
    ("Creating", "gss_error"): ("Uninitialized", "Uninitialized"),
    ("WaitingForMessage", "handshake_in_progress"): ("Creating", "Creating"),
    ("WaitingForMessage", "handshake_done"): ("FinalToken", "FinalToken"),
    ("WaitingForMessage", "handshake_error"): ("Closed", "Closed"),
    ("FinalToken", "gss_complete"): ("Authenticated", "Authenticated"),
    ("FinalToken", "gss_error"): ("Uninitialized", "Uninitialized"),
    ("WaitingForDone", "handshake_done"): ("Authenticated", "unreachable"),
    ("WaitingForDone", "handshake_error"): ("Closed", "unreachable"),
}


class State(NamedTuple):
    stream: str = "Uninitialized"
    owes_error: bool = False
    token_call: bool = False
    final_call: bool = False


def step(side: int, old: State, event: str) -> Optional[State]:
    if old.owes_error and event != "app_error":
        return None
    stream = TABLE[old.stream, event][side] if (old.stream, event) in TABLE else old.stream
    ends = event in ("gss_complete", "gss_error")
    return State(
        "Closed" if event == "close" else stream,
        (event == "invoke" and old.stream != "Uninitialized")
        or (event == "send_data" and old.stream != "Authenticated"),
        (event, old.stream) == ("gss_call", "Creating")
        or (old.token_call and not ends and event != "gss_continue_needed"),
        (event, old.stream) == ("gss_call", "FinalToken") or (old.final_call and not ends))


def print_hoa(side: int) -> None:
    print(f"HOA: v1\nStart: 0\nAcceptance: 2 Inf(0) & Inf(1)\nAP: {len(EVENTS)}",
          *map(json.dumps, EVENTS), "\n--BODY--")
    states = [State()]
    for number, state in enumerate(states):
        marks = [mark for mark, waits in enumerate(state[2:]) if not waits]
        print(f"State: {number} {{{' '.join(map(str, marks))}}}")
        for event in EVENTS + ["other"]:
            target = step(side, state, event)
            if target is None:
                continue
            if target not in states:
                states.append(target)
            label = "&".join(("" if name == event else "!") + str(index)
                             for index, name in enumerate(EVENTS))
            print(f"[{label}] {states.index(target)}")
    print("--END--")


def check_monitor(side: int, spec: str) -> None:
    rng = random.Random(side)
    rows = ["key,event,protected"]
    expected: dict[str, tuple[str, int]] = {}
    taken = set()
    for key in map(str, range(3000)):
        state = State()
        for _ in range(rng.randrange(1, 25)):
            moves = [event for stream, event in TABLE if stream == state.stream]
            likely = ["app_error"] if state.owes_error else moves or EVENTS
            event = rng.choice(likely if rng.random() < 0.6 else EVENTS)
            rows.append(f"{key},{event},{rng.choice(['true', 'false'])}")
            taken.add((state.stream, event))
            following = step(side, state, event)
            if following is None:
                expected[key] = ("violated", len(rows))
                break
            state = following
        else:
            if any(state[1:]):
                expected[key] = ("pending", 0)
    assert len(taken) == (7 - side) * len(EVENTS), "every input must meet every state"

    Path("log.csv").write_text("\n".join(rows) + "\n")
    run = subprocess.run(["fvs", "monitor", spec, "--trace", "log.csv", "--key", "key", "--json"],
                         capture_output=True, text=True)
    actual = {}
    for line in map(json.loads, run.stdout.splitlines()[:-1]):
        actual[line["key"]] = (line["verdict"],
                               line["line"] if line["verdict"] == "violated" else 0)
    assert actual == expected, sorted(set(actual.items()) ^ set(expected.items()))[:5]


if __name__ == "__main__":
    which = ["client", "server"].index(sys.argv[1])
    if sys.argv[2] == "hoa":
        print_hoa(which)
    else:
        check_monitor(which, sys.argv[3])
