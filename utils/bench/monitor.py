"""Checking logs beside mawk and simdjson, and the generated monitor beside Ragel.

The arguments `logs` and `cpp` choose one part.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Table, compare, require, show_ratio, show_time

ROWS, KEYS, EVENTS = 10_000_000, 50_000, 24
MANY_KEYS = 1_000_000
SHAPES = [
    "when x: {0}; then x -> {1};",
    "when x: {1}; then {0} -> x;",
    "when x: {0}; then x -> {1} -> {2};",
    "never {0} -[no {1}]-> {0};",
]


def write_rules(path: Path, count: int) -> None:
    """Rules that hold where each key goes through the events in order, round after round."""
    rng = random.Random(count)
    lines = ["event " + ", ".join(f"step_{n}" for n in range(EVENTS)) + ";"]
    for number in range(count):
        events = [f"step_{n}" for n in sorted(rng.sample(range(EVENTS), 3))]
        lines.append(f"rule R{number} {{ {SHAPES[number % len(SHAPES)].format(*events)} }}")
    path.write_text("\n".join(lines))


def write_log(path: Path, header: str, row: str, rows: int) -> None:
    """Keys in random order, so that neither a cache nor a branch predictor can follow."""
    rng, done = random.Random(0), [0] * KEYS
    with path.open("w") as log:
        log.write(header)
        for key in rng.choices(range(KEYS), k=rows):
            log.write(row % (key, done[key] % EVENTS))
            done[key] += 1


def time_logs(folder: Path) -> None:
    csv, jsonl = folder / "log.csv", folder / "log.jsonl"
    write_log(csv, "key,event\n", "case-%d,step_%d\n", ROWS)
    write_log(jsonl, "", '{"key": "case-%d", "time": 1700000000, "event": "step_%d"}\n', ROWS // 2)
    for count in (20, 200):
        write_rules(folder / f"{count}.fvs", count)
    monitor = [require("fvs"), "monitor", "--key", "key", "--open", "--trace"]
    names = ["mawk, counting rows", "20 rules", "20 rules, one thread", "200 rules"]
    runs = compare([[require("mawk"), "-F,", "{n[$1]++}", csv], [*monitor, csv, "20.fvs"],
                    [*monitor, csv, "20.fvs", "--threads", "1"], [*monitor, csv, "200.fvs"]],
                   cwd=folder, budget=2)
    table = Table(f"A CSV log of {ROWS:,} events and {KEYS:,} keys",
                  "job", "time", "times mawk's speed", "memory")
    for name, run in zip(names, runs):
        table.row(name, show_time(run), show_ratio(runs[0], run), f"{run.megabytes:.0f} MB")

    (folder / "parse.cpp").write_text(SIMDJSON)
    subprocess.run([require("g++"), "-std=c++17", "-O2", "-DNDEBUG", "parse.cpp", "-lsimdjson",
                    "-pthread", "-DSIMDJSON_THREADS_ENABLED=1", "-o", "parse"],
                   cwd=folder, check=True)
    *rivals, ours = compare([["./parse", jsonl, "0"], ["./parse", jsonl, "1"],
                             [*monitor, jsonl, "20.fvs"]], cwd=folder, budget=2)
    rival = min(rivals, key=lambda run: run.seconds)
    table = Table(f"JSON Lines, {ROWS // 2:,} events", "job", "time", "times simdjson's speed")
    table.row("simdjson, parsing", show_time(rival), "1")
    table.row("20 rules", show_time(ours), show_ratio(rival, ours))

    many = folder / "many.csv"
    many.write_text("key,event\n" + "".join(f"case-{n},step_0\n" for n in range(MANY_KEYS)))
    few = folder / "few.csv"
    few.write_text("key,event\n" + "".join(f"case-{n % 100},step_0\n" for n in range(MANY_KEYS)))
    large, small = compare([[*monitor, log, "20.fvs"] for log in (many, few)], cwd=folder)
    table = Table(f"Memory for {MANY_KEYS:,} keys", "job", "bytes a key, with its name")
    table.row("20 rules", f"{(large.megabytes - small.megabytes) * 2**20 / MANY_KEYS:.0f}")


SIMDJSON = """
#include <fcntl.h>
#include <simdjson.h>
#include <sys/mman.h>
#include <sys/stat.h>
int main(int, char **argv) {
  int file = open(argv[1], O_RDONLY);
  struct stat status;
  fstat(file, &status);
  // Mapped, which is faster than load(), and with padding after it.
  void *room = mmap(nullptr, status.st_size + 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mmap(room, status.st_size, PROT_READ, MAP_PRIVATE | MAP_FIXED | MAP_POPULATE, file, 0);
  simdjson::dom::parser parser;
  parser.threaded = argv[2][0] == '1';
  simdjson::dom::document_stream lines = parser.parse_many(
      static_cast<char *>(room), status.st_size, parser.threaded ? 1 << 20 : 1 << 16);
  for (auto line : lines)
    if (line.error())
      return 1;
}
"""
DRIVER = """
#include "m.h"
#include <cstdio>
#include <ctime>
#include <random>
#include <vector>
std::size_t ragel(const unsigned char *p, std::size_t n);
int main() {
  std::mt19937 random(1);
  std::vector<unsigned char> events(1 << 24);
  for (auto &event : events)
    event = random() % 8;
  auto best = [&](auto run) {
    double least = 1e9;
    for (int i = 0; i != 5; ++i) {
      std::clock_t start = std::clock();
      if (run() != events.size())
        std::abort();
      least = std::min(least, double(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return events.size() / least / 1e9;
  };
  std::printf("[%f, %f]", best([&] {
    return m::Monitor().run(reinterpret_cast<const m::Event *>(events.data()), events.size());
  }), best([&] { return ragel(events.data(), events.size()); }));
}
"""
RAGEL = """
#include <cstddef>
%%%%{ machine m; alphtype unsigned char; main := %s; }%%%%
%%%% write data noerror nofinal noentry;
std::size_t ragel(const unsigned char *start, std::size_t n) {
  const unsigned char *p = start, *pe = p + n;
  int cs;
  %%%% write init;
  %%%% write exec;
  return p - start;
}
"""


def write_automaton(folder: Path, states: int) -> None:
    """One random complete automaton over 8 events, as a protocol and for Ragel."""
    rng = random.Random(states)
    rows = [[(s + 1) % states] + [rng.randrange(states) for _ in range(7)] for s in range(states)]
    finals = [s for s in range(states) if s == 0 or rng.random() < 0.5]
    (folder / "m.ga").write_text(
        "event " + ", ".join(f"e{n}" for n in range(8)) + "; protocol P { initial s0; final "
        + ", ".join(f"s{s}" for s in finals) + ";\n"
        + "".join(f"s{s} -> s{to}: e{n};\n" for s, row in enumerate(rows)
                  for n, to in enumerate(row)) + "}")
    labels = ["start"] + [f"s{s}" for s in range(1, states)]
    (folder / "m.rl").write_text(RAGEL % ",\n".join(
        f"{labels[s]}: (" + " | ".join([f"{n} -> {labels[to]}" for n, to in enumerate(row)]
                                       + ['"" -> final'] * (s in finals)) + ")"
        for s, row in enumerate(rows)))


def time_generated(folder: Path) -> None:
    def run(*command: str) -> str:
        return subprocess.run(command, cwd=folder, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    (folder / "main.cpp").write_text(DRIVER)
    table = Table("run(), in billions of random events a second, with g++ -O2",
                  "states", "fvs", "Ragel's best", "ratio")
    for states in (4, 16, 1000):
        write_automaton(folder, states)
        run(require("fvs"), "compile", "m.ga", "--to", "cpp", "-o", "m.h")
        run(require("g++"), "-std=c++17", "-O2", "-c", "main.cpp")
        ours, rival, best = 0.0, 0.0, ""
        for style in ("-T0", "-T1", "-F0", "-F1", "-G2") + ("-G0", "-G1") * (states < 1000):
            run(require("ragel"), style, "m.rl", "-o", "ragel.cpp")
            run(require("g++"), "-O2", "-w", "main.o", "ragel.cpp", "-o", "main")
            first, second = json.loads(run("./main"))
            ours, (rival, best) = max(ours, first), max((rival, best), (second, style))
        table.row(states, f"{ours:.2f}", f"{rival:.2f} ({best})", f"{ours / rival:.1f}")


def main() -> None:
    parts = {"logs": time_logs, "cpp": time_generated}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
