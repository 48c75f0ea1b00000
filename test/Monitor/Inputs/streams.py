"""streams.py PART: checks `fvs monitor` on input that a file in a test cannot be.

`pipes` wants each violation while the pipe is still open, `memory` a peak that does not grow with
the log, and `json` the same opinion of every line as Python's parser has.
"""

import gzip
import json
import os
import random
import select
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, NoReturn

RULES = """type Id = opaque 2;
event open(id: Id), close(id: Id);
rule Opened forall i: Id { when c: close(i); then open(i) -[no close(i)]-> c; }
"""
GROWING = RULES + """
ghost live: set<Id> = {} { on open => live + {id}; on close => live - {id}; }
rule Few { never (len(live) > 30); }
model Pool {
  var s: set<Id>; var count: int;
  action open(id: Id) requires id !in s { s = s + {id}; count = count + 1; }
  action close(id: Id) requires id in s { s = s - {id}; }
  accepting s == {};
}
machine Turns { (let i: 0..1 in (open | close)*) || Pool }
"""


def pipes() -> None:
    Path("s.fvs").write_text(RULES)
    table = "event,id\nopen,a\nclose,b\n"
    for log in [b'open("a")\nclose("b")\n', table.encode(), table.replace("\n", "\r").encode(),
                table.encode("utf-16"), gzip.compress(table.encode()),
                b'{"event": "close", "id": "b"}\n',
                b'<log>\n<trace><event><string key="concept:name" value="close"/>'
                b'<string key="id" value="b"/></event>\n']:
        with subprocess.Popen(["fvs", "monitor", "s.fvs", "--trace", "-"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as monitor:
            assert monitor.stdin and monitor.stdout
            os.write(monitor.stdin.fileno(), log)
            assert select.select([monitor.stdout], [], [], 60)[0], log
            assert b'violated: Opened' in monitor.stdout.readline(), log
            monitor.communicate()


def peak(rounds: int) -> int:
    """Twenty ids are open at a time. The last row closes one again, after all the sweeps."""
    rows = "".join(f"open,request-{n}\n" + f"close,request-{n - 20}\n" * (n >= 20)
                   for n in range(rounds))
    Path("long.csv").write_text(f"event,id\nopen,first\n{rows}close,first\nclose,first\n")
    with subprocess.Popen(["fvs", "monitor", "s.fvs", "--trace", "-", "--json", "--open"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as monitor:
        assert monitor.stdin and monitor.stdout
        monitor.stdin.write(Path("long.csv").read_bytes())
        monitor.stdin.flush()
        found = [json.loads(monitor.stdout.readline()) for _ in range(2)]
        status = Path(f"/proc/{monitor.pid}/status").read_text()
        monitor.communicate()
    assert [(f["name"], f["line"], f["bindings"]) for f in found] == [
        ("Opened", 2 * rounds - 16, {"i": "first"}), ("Turns", 2 * rounds - 16, {})], found
    return int(status.split("VmHWM:")[1].split()[0])


def peak_with_numbers(count: int) -> int:
    with subprocess.Popen(["fvs", "monitor", "s.fvs", "--trace", "-", "--system", "Sliced"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as monitor:
        assert monitor.stdin and monitor.stdout
        monitor.stdin.write("".join(f"e,{n}\n" for n in range(count, -2, -1)).encode())
        monitor.stdin.flush()
        assert f":{count + 2}: violated".encode() in monitor.stdout.readline()
        status = Path(f"/proc/{monitor.pid}/status").read_text()
        monitor.communicate()
    return int(status.split("VmHWM:")[1].split()[0])


def peak_with_let(count: int) -> int:
    Path("s.fvs").write_text("event a(v: int), b(v: int);"
                             "machine Pairs { (let x: int in a(x); b(x))* }")
    with subprocess.Popen(["fvs", "monitor", "s.fvs", "--trace", "-"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as monitor:
        assert monitor.stdin and monitor.stdout
        rows = "".join(f"a,{n}\nb,{n}\n" for n in range(count))
        monitor.stdin.write(f"{rows}a,1\nb,2\n".encode())
        monitor.stdin.flush()
        assert f":{2 * count + 2}: violated".encode() in monitor.stdout.readline()
        status = Path(f"/proc/{monitor.pid}/status").read_text()
        monitor.communicate()
    return int(status.split("VmHWM:")[1].split()[0])


def memory() -> None:
    Path("s.fvs").write_text(GROWING)
    short, long = peak(20_000), peak(100_000)
    assert long < 1.3 * short, (short, long)
    Path("s.fvs").write_text("event e(v: int); rule Sign { never e[v < 0]; }"
                             "machine Sliced { e* || Sign }")
    short, long = peak_with_numbers(150_000), peak_with_numbers(400_000)
    assert long < 1.3 * short, (short, long)
    short, long = peak_with_let(40_000), peak_with_let(160_000)
    assert long < 1.3 * short, (short, long)


def value(rng: random.Random, depth: int) -> Any:
    kinds: list[Callable[[], Any]] = [
        lambda: rng.choice([True, False, None, 0, -12, 1.5, 2e-30, 12345678901234]),
        lambda: "".join(rng.choices('ab "\\\n/é{},:', k=rng.randrange(20))),
        lambda: [value(rng, depth - 1) for _ in range(rng.randrange(3))],
        lambda: {rng.choice(["id", "x"]): value(rng, depth - 1) for _ in range(rng.randrange(3))}]
    return rng.choice(kinds if depth else kinds[:2])()


def refuse(_: str) -> NoReturn:
    raise ValueError


def lines() -> None:
    Path("s.fvs").write_text("type Id = opaque 2; event e(id: Id);"
                             "rule R forall i: Id { never e(i); }")

    def ids(log: list[str]) -> tuple[int, list[str]]:
        done = subprocess.run(["fvs", "monitor", "s.fvs", "--trace", "-", "--json"],
                              input="\n".join(log).encode(), capture_output=True)
        found = map(json.loads, done.stdout.splitlines())
        return done.returncode, [f["bindings"]["i"] for f in found if "bindings" in f]

    def line(number: int) -> str:
        fields = [("event", "e"), ("id", rng.choice(["n", "é", '"', "\\"]) + str(number)),
                  ("x", value(rng, 2))]
        return json.dumps(dict(rng.sample(fields, 3)), ensure_ascii=rng.random() < 0.5,
                          separators=rng.choice([(",", ":"), (", ", ": ")]))

    rng = random.Random(1)
    valid = [line(n) for n in range(3000)]
    assert ids(valid) == (1, [json.loads(text)["id"] for text in valid])
    # Each follows the line that it is made from, whose shape is then known.
    for text in valid[:int(sys.argv[2])]:
        at = rng.randrange(len(text))
        typo = text[:at] + rng.choice(["", *'"\\,:{}[]0-.e \t']) + text[at + rng.randrange(2):]
        status, found = ids([text, typo])
        try:
            row = json.loads(typo, parse_constant=refuse)
        except ValueError:
            assert status == 2, typo
            continue
        if row.get("event") == "e" and "id" in row:
            assert (status, found[-1]) == (1, row["id"].strip()), typo


{"pipes": pipes, "memory": memory, "json": lines}[sys.argv[1]]()
