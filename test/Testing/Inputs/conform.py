"""Random models against programs that follow them: conform.py SCRATCH COUNT

A program that makes its own choices, and sends its events at its own time, must pass. One with
a wrong result or target on an edge must fail, if the run says that it took every edge.
As `conform.py --serve MACHINE SEED` this is that program.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

# The source, the action, its result (or an event's argument), and the target.
Edge = tuple[int, str, int, int]
CALLS, EVENTS = ("a", "b", "c"), ("e", "f")


def serve(edges: list[Edge], draw: random.Random) -> None:
    at = 0
    lines: list[Any] = []

    def choices(names: tuple[str, ...]) -> list[Edge]:
        return [edge for edge in edges if edge[0] == at and edge[1] in names]

    def raise_events(chance: float) -> None:
        nonlocal at
        while choices(EVENTS) and (not choices(CALLS) or draw.random() < chance):
            _, name, value, at = draw.choice(choices(EVENTS))
            lines.append({"event": name, "args": {"v": value}})

    for line in sys.stdin:
        request = json.loads(line)
        result = None
        if "reset" in request:
            at = 0
        elif "view" in request:
            result = at
        else:
            # These cross the call, and may rule it out. Then anything goes.
            raise_events(0.15)
            anything = [(at, "", draw.randrange(3), draw.choice(edges)[0])]
            _, _, result, at = draw.choice(choices((request["call"],)) or anything)
            if draw.random() < 0.5:
                raise_events(0.3)
        lines.append({"return": result})
        raise_events(0 if "view" in request else 0.2)
        for message in lines:
            print(json.dumps(message), flush=draw.random() < 0.5)
        lines.clear()
        sys.stdout.flush()


def draw_machine(draw: random.Random) -> list[Edge]:
    """Events lead upwards, so that they end; the call `a` leads round all the states."""
    size = draw.randint(2, 6)
    edges = []
    for at in range(size):
        is_quiet = at == size - 1 or draw.random() < 0.8
        if is_quiet:
            edges.append((at, "a", 0, (at + 1) % size))
        else:
            edges.append((at, "e", 0, at + 1))
        for name in CALLS[1:] * is_quiet + EVENTS[1:] * (at < size - 1):
            for value in draw.sample(range(3), draw.choice([0, 1, 1, 2])):
                edges.append((at, name, value, draw.randrange(at + 1 if name == "f" else 0, size)))
    return edges


def mutate(edges: list[Edge], draw: random.Random, has_view: bool) -> None:
    index = draw.choice([i for i, edge in enumerate(edges) if edge[1] in CALLS])
    at, name, value, to = edges[index]
    # An event from a wrong target could wait in the queue, and hide it.
    targets = {e[0] for e in edges} - {e[0] for e in edges if e[1] in EVENTS} - {to}
    values = {0, 1, 2} - {e[2] for e in edges if e[:2] == (at, name)}
    edges[index] = ((at, name, value, min(targets)) if has_view and targets
                    else (at, name, min(values), to))


def spell(edges: list[Edge], has_view: bool, ends_at_start: bool) -> str:
    text = "model M {\n  var s: 0..5;\n"
    for name in CALLS + EVENTS:
        own = [edge for edge in edges if edge[1] == name]
        body = "".join(f"if (s == {at} && v == {value}) {{ s = {to}; }} else "
                       for at, _, value, to in own) + "if (true) { require false; }"
        text += (f"  observable action {name}(v: 0..2) {{ {body} }}\n" if name in EVENTS else
                 f"  action {name}: 0..2 {{ choose v in 0..2 {{ {body} return v; }} }}\n")
    return text + "  view s;\n" * has_view + "  accepting s == 0;\n" * ends_at_start + "}\n"


def run(model: Path, edges: list[Edge], seed: int, *options: str) -> tuple[int, Any, str]:
    machine = model.with_suffix(".json")
    machine.write_text(json.dumps(edges))
    done = subprocess.run(
        ["fvs", "test", model, "--json", "--coverage", "--action-timeout", "f=30ms", *options,
         "--run", f"exec '{sys.executable}' -S '{__file__}' --serve '{machine}' {seed}"],
        stdout=subprocess.PIPE, text=True)
    return done.returncode, json.loads(done.stdout.splitlines()[-1])["coverage"], done.stdout


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    caught = 0
    for seed in range(int(sys.argv[2])):
        draw = random.Random(seed)
        edges = draw_machine(draw)
        has_view = seed % 2 == 0
        model = folder / f"m{seed}.model"
        model.write_text(spell(edges, has_view, seed % 4 > 1))
        options = ["", "--strategy short", "--online --steps 200", "--hyperstates", ""][seed % 5]
        code, _, output = run(model, edges, seed, *options.split())
        assert code == 0, (seed, output)
        assert "no final state" not in output, (seed, output)

        mutate(edges, draw, has_view)
        code, coverage, output = run(model, edges, seed)
        caught += code == 1
        assert code in (1, 3) or coverage["covered"] < coverage["edges"], (seed, output)
    print(f"caught {caught} of {sys.argv[2]}")


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve([(a, b, c, d) for a, b, c, d in json.loads(Path(sys.argv[2]).read_text())],
              random.Random(sys.argv[3]))
    else:
        main()
