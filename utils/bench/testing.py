"""Test generation against XState's graph traversal, and the runner against a bare pipe."""

import json
import random
import re
import subprocess
import tempfile
from pathlib import Path

from harness import Measurement, Table, compare, measure, require, show_ratio, show_time

GRID = """
const N = 100;
model Grid {
  var x, y: 0..N - 1;
  action right requires x < N - 1 { x = x + 1; }
  action left requires x > 0 { x = x - 1; }
  action up requires y < N - 1 { y = y + 1; }
  action mix requires y > 0 { x = (x * 7 + y) % N; y = y / 2; }
}
"""

DIALS = """
const N = 10;
model Dials {
  var a, b, c, d: 0..N - 1;
  action A { a = (a + 1) % N; }
  action B { b = (b + 3) % N; }
  action C requires c < N - 1 { c = c + 1; }
  action D { d = (d + 1) % N; }
  action clear requires c > 0 { c = 0; }
}
"""

# A bare transition function with a short key is the fastest that XState traverses.
XSTATE = """
const { fromTransition } = require("xstate");
const { getShortestPaths } = require("xstate/graph");
const N = Number(process.argv[3]);
const [step, start, events, key] = {
  grid: [({ x, y }, { type }) =>
      type === "right" ? { x: Math.min(x + 1, N - 1), y }
      : type === "left" ? { x: Math.max(x - 1, 0), y }
      : type === "up" ? { x, y: Math.min(y + 1, N - 1) }
      : y > 0 ? { x: (x * 7 + y) % N, y: y >> 1 } : { x, y },
    { x: 0, y: 0 }, ["right", "left", "up", "mix"], ({ x, y }) => x + "," + y],
  dials: [({ a, b, c, d }, { type }) =>
      type === "A" ? { a: (a + 1) % N, b, c, d }
      : type === "B" ? { a, b: (b + 3) % N, c, d }
      : type === "C" ? { a, b, c: Math.min(c + 1, N - 1), d }
      : type === "D" ? { a, b, c, d: (d + 1) % N } : { a, b, c: 0, d },
    { a: 0, b: 0, c: 0, d: 0 }, ["A", "B", "C", "D", "clear"],
    ({ a, b, c, d }) => a + "," + b + "," + c + "," + d],
}[process.argv[2]];
const paths = getShortestPaths(fromTransition(step, start), {
  events: events.map((type) => ({ type })),
  serializeState: ({ context }) => key(context),
  serializeEvent: ({ type }) => type,
});
console.log(paths.length);
"""

# With no argument it answers every line; with a count it is also the other end of the pipes.
ECHO = r"""
#include <cstdlib>
#include <unistd.h>
int main(int argc, char **argv) {
  char buffer[4096];
  int down[2] = {0, -1}, up[2] = {-1, 1};
  if (argc > 1 && !pipe(down) && !pipe(up) && fork()) {
    for (long n = atol(argv[1]); n--;)
      if (write(down[1], "{\"call\": \"up\", \"args\": {}}\n", 27) < 0 ||
          read(up[0], buffer, sizeof buffer) <= 0)
        return 2;
    return 0;
  }
  close(down[1]);
  while (read(down[0], buffer, sizeof buffer) > 0 && write(up[1], "{\"return\": null}\n", 17) > 0)
    ;
}
"""


def count(noun: str, run: Measurement) -> int:
    return int(re.findall(rf"(\d+) {noun}", run.output)[-1]) if not run.timed_out else 0


def against_xstate(fvs: str, folder: Path) -> None:
    (folder / "package.json").write_text(json.dumps({"private": True}))
    subprocess.run([require("npm"), "install", "--silent", "xstate@5"], cwd=folder, check=True)
    (folder / "paths.js").write_text(XSTATE)
    table = Table("A suite for a model", "model", "states", "steps", "fvs", "XState",
                  "times faster")
    for model, side, power in (("grid", 100, 2), ("grid", 200, 2), ("dials", 10, 4),
                               ("dials", 16, 4)):
        ours, rival = compare([[fvs, "test", f"{model}.model", f"-DN={side}"],
                               [require("node"), "paths.js", model, str(side)]], folder, timeout=25)
        assert rival.timed_out or int(rival.output) == side ** power
        table.row(model, f"{side ** power:,}", f"{count('steps', ours):,}", show_time(ours),
                  show_time(rival), show_ratio(rival, ours))


def growth(fvs: str, folder: Path) -> None:
    table = Table("The long suite of a large graph", "graph", "edges", "steps", "time", "memory")
    jobs = [("dials", ["dials.model", f"-DN={side}"]) for side in (11, 22)]
    jobs += [("grid", ["grid.model", f"-DN={side}"]) for side in (158, 500)]
    for states in (25_000, 250_000):
        draw = random.Random(1)
        (folder / f"random{states}.aut").write_text(f"des (0,{4 * states},{states})\n" + "".join(
            f'({s},"{label}",{draw.randrange(states)})\n'
            for s in range(states) for label in "abcd"))
        jobs.append(("random", [f"random{states}.aut"]))
    for name, files in jobs:
        run = compare([[fvs, "test", *files, "--json", "-o", "/dev/null"]], folder, 20, budget=2)[0]
        table.row(name, f"{count('edges', run):,}", f"{count('steps', run):,}", show_time(run),
                  f"{run.megabytes:.0f} MB")


def round_trips(fvs: str, folder: Path) -> None:
    (folder / "echo.cpp").write_text(ECHO)
    subprocess.run([require("g++"), "-O2", "echo.cpp", "-o", "echo"], cwd=folder, check=True)
    table = Table("Round trips a second", "run", "fvs", "bare pipe", "share")
    subprocess.run([fvs, "test", "grid.model", "-DN=50", "-o", "suite.txt"], cwd=folder, check=True)
    for name, options in (("suite", "-DN=50"), ("saved suite", "-DN=50 --replay suite.txt"),
                          ("on-line", "--online --steps 40000")):
        command = [fvs, "test", "grid.model", "--run", "./echo", *options.split()]
        steps = count("steps", measure(command, folder, timeout=10))
        ours, bare = compare([command, ["./echo", str(steps)]], folder, timeout=10, budget=3)
        table.row(name, f"{steps / ours.seconds:,.0f}", f"{steps / bare.seconds:,.0f}",
                  f"{bare.seconds / ours.seconds:.0%}")


def main() -> None:
    fvs = require("fvs")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "grid.model").write_text(GRID)
        (folder / "dials.model").write_text(DIALS)
        against_xstate(fvs, folder)
        growth(fvs, folder)
        round_trips(fvs, folder)


if __name__ == "__main__":
    main()
