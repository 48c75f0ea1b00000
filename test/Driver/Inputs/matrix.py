"""Gives one protocol, as each frontend writes it, to every command and backend: matrix.py CELL...

The protocol is `ask` and `answer` in turn. A cell must give the right result for
it, or be refused for the reason that REFUSED has. The files are in the current
folder.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Callable

INPUTS = ["protocol.ga", "peers.ga", "grammar.rg", "program.model", "machine.model", "wsat.spec",
          "text.air", "hanoi.hoa", "graph.aut", "acceptor.att", "learned.dot", "rules.fvs"]
WITH_PEERS = {"protocol.ga", "peers.ga", "wsat.spec", "text.air"}
REFUSED = {
    **{("ga", name): "peers" for name in INPUTS if name not in WITH_PEERS},
    ("ga", "peers.ga"): "is a composition already",
    ("ga", "rules.fvs"): "has no protocol to project",
    ("pvs", "rules.fvs"): "needs a system",
    ("test", "rules.fvs"): "no system to test",
    ("hoa", "acceptor.att"): "has no infinite trace",
    ("att", "hanoi.hoa"): "has no finite trace",
}


class Refusal(Exception):
    pass


def run(*command: str, codes: tuple[int, ...] = (0,), stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode == 2 or "holds no other" in done.stderr:
        raise Refusal(done.stderr)
    assert done.returncode in codes, f"{' '.join(command)}: {done.returncode}\n{done.stderr}"
    return done.stdout


def objects(text: str) -> list[dict[str, object]]:
    return [json.loads(line) for line in text.splitlines()]


class Input:
    def __init__(self, name: str) -> None:
        self.name, self.stem = name, Path(name).stem
        self.is_rule = name == "rules.fvs"
        self.args = [name]
        if name.endswith((".hoa", ".aut", ".att")):
            self.args += ["events.fvs", "--system", self.stem]
        # A learned machine's steps have results.
        self.ask, self.answer = ("ask(ok)", "answer(ok)") if name.endswith(".dot") else (
            "ask", "answer")

    def compile(self, backend: str) -> str:
        output = f"out-{self.stem}.{backend}"
        run("fvs", "compile", *self.args, "--to", backend, "-o", output)
        return output


def check(source: Input, engine: str = "native") -> None:
    if source.is_rule:
        files, expected = ["protocol.ga", source.name], {"Starts": "holds", "Turns": "holds"}
    else:
        files, expected = [*source.args, "claims.fvs"], {"Once": "holds", "Silent": "fails"}
    found = objects(run("fvs", "check", *files, "--only", "rule", "--json", "--engine", engine,
                        codes=(0, 1)))
    verdicts = {line["name"]: line["verdict"] for line in found}
    assert expected.items() <= verdicts.items(), verdicts


def follows(args: list[str], ask: str, answer: str) -> None:
    monitor = ["fvs", "monitor", *args, "--trace", "-", "--open"]
    run(*monitor, stdin=f"{ask}\n{answer}\n{ask}\n")
    report = run(*monitor, "--json", stdin=f"{ask}\n{ask}\n", codes=(1,))
    assert objects(report)[0]["line"] == 2, report


def simulate(source: Input) -> None:
    steps = run("fvs", "simulate", *source.args, "--after", source.ask)
    assert steps.split() == [source.answer], steps


def test(source: Input) -> None:
    steps = objects(run("fvs", "test", *source.args, "--json"))[0]["steps"]
    assert isinstance(steps, list) and steps[:2] == [source.ask, source.answer], steps


def compare(source: Input) -> None:
    run("fvs", "compare", source.name, source.name)
    run("fvs", "compare", source.name, "twice.rg", codes=(1,))


def draw(source: Input) -> None:
    run("fvs", "draw", *source.args, "-o", "out.svg")
    assert "answer" in Path("out.svg").read_text()


def read_back(backend: str) -> Callable[[Input], None]:
    def cell(source: Input) -> None:
        output = source.compile(backend)
        if backend == "hoa":
            follows([output, "events.fvs"], "ask", "answer")
        elif backend in ("aut", "att"):
            # These have no declarations, so a step with a result is just a name.
            follows([output], f"`{source.ask}`", f"`{source.answer}`")
        else:
            follows([output], source.ask, source.answer)
    return cell


def mentions(backend: str, text: str) -> Callable[[Input], None]:
    def cell(source: Input) -> None:
        assert text in Path(source.compile(backend)).read_text()
    return cell


def cpp(source: Input) -> None:
    call = "answer({})" if "(" in source.ask else "step(m::Event::answer)"
    Path("main.cpp").write_text(
        f'#include "m.h"\nint main() {{ m::Monitor M; auto V = M.{call.replace("answer", "ask")};\n'
        f"return V == m::Verdict::Violated || M.{call} == m::Verdict::Violated ||\n"
        f"M.{call} != m::Verdict::Violated; }}\n")
    run("fvs", "compile", *source.args, "--to", "cpp", "--namespace", "m", "-o", "m.h")
    run("g++", "-std=c++17", "-Wall", "-Werror", "main.cpp", "-o", "main")
    run("./main")


CELLS: dict[str, Callable[[Input], None]] = {
    "check": check, "simulate": simulate, "test": test, "compare": compare, "draw": draw,
    "monitor": lambda source: follows(source.args, source.ask, source.answer),
    "spin": lambda source: check(source, "spin"),
    "proof": lambda source: check(source, "pvs"),
    "cpp": cpp,
    **{backend: read_back(backend) for backend in ("air", "hoa", "aut", "att", "ga")},
    **{backend: mentions(backend, "answer") for backend in ("dot", "syms", "promela", "pvs")},
    "stats": mentions("stats", '"states"'),
}


def main() -> int:
    Path("text.air").write_text(run("fvs-opt", "protocol.ga"))
    faults = 0
    for cell in sys.argv[1:]:
        for name in INPUTS:
            reason = REFUSED.get((cell, name))
            try:
                CELLS[cell](Input(name))
                assert reason is None, "it was not refused"
            except (AssertionError, LookupError, Refusal) as fault:
                if not (isinstance(fault, Refusal) and reason and reason in str(fault)):
                    print(f"{cell} on {name}: {fault!r}")
                    faults += 1
    return faults != 0


if __name__ == "__main__":
    sys.exit(main())
