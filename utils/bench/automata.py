"""Passes on large automata, beside foma, OpenFst and Spot.

The arguments choose among: finite, omega, formats and huge. The default is the first three.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable, Iterator

from harness import Command, Measurement, Table, compare, require, show_ratio, show_time

Lines = Iterable[str]


def save(folder: Path, name: str, lines: Lines) -> None:
    """Writes an acceptor as text, and in the form that each rival reads fastest."""
    text = "\n".join(lines) + "\n"
    (folder / f"{name}.att").write_text(text)
    (folder / f"{name}.foma").write_text(re.sub(r"(\t\d+)(\t\d+)\n", r"\1\2\2\n", text))
    subprocess.run([require("fstcompile"), "--acceptor", f"{name}.att", f"{name}.fst"],
                   cwd=folder, check=True)


def nth_from_end(n: int) -> Iterator[str]:
    """[a|b|c]* [a|b] [a|b|c]^(n - 1), whose minimal automaton has 2^n states."""
    yield from ["0\t0\t1", "0\t1\t1", "0\t0\t2", "0\t1\t2", "0\t0\t3"]
    yield from (f"{s}\t{s + 1}\t{letter}" for s in range(1, n) for letter in (1, 2, 3))
    yield str(n)


def random_edges(states: int, letters: int, density: float, seed: int) -> list[tuple[int, ...]]:
    """Tabakov and Vardi's model: `density` edges for each state and letter, on average."""
    rng = random.Random(seed)
    edges = {(0, rng.randrange(states), letter) for letter in range(letters)}
    for letter in range(letters):
        edges |= {(pair // states, pair % states, letter)
                  for pair in rng.sample(range(states * states), int(states * density))}
    return sorted(edges, key=lambda edge: (edge[0], edge[2]))


def random_nfa(states: int, seed: int) -> Iterator[str]:
    yield from (f"{s}\t{t}\t{a + 1}" for s, t, a in random_edges(states, 2, 1.25, seed))
    yield from map(str, range(0, states, 2))


def random_dfa(states: int, letters: int, seed: int, copies: int = 1) -> Iterator[str]:
    """With `copies`, each state is there that many times."""
    rng = random.Random(seed)
    for s in range(0, states, copies):
        targets = [int(rng.random() * states) // copies * copies for _ in range(letters)]
        is_final = rng.random() < 0.5
        for copy in range(s, s + copies):
            for letter, t in enumerate(targets, 1):
                yield f"{copy}\t{t + int(rng.random() * copies)}\t{letter}"
            if is_final:
                yield str(copy)


def word_tree() -> Iterator[str]:
    """The tree of the words in the source of Python's library."""
    words = {word for path in Path(random.__file__).parent.glob("**/*.py")
             if "-packages" not in str(path)
             for word in re.findall(rb"[A-Za-z_]{2,40}", path.read_bytes())}
    numbers = {b"": 0}
    edges = []
    for word in sorted(words):
        for end in range(1, len(word) + 1):
            if word[:end] not in numbers:
                numbers[word[:end]] = len(numbers)
                edges.append((numbers[word[:end - 1]], word[end - 1], len(numbers) - 1))
    yield from (f"{s}\t{t}\t{letter}" for s, letter, t in sorted(edges))
    yield from (str(numbers[word]) for word in words)


def fvs_opt(passes: str, *files: str, emit: str = "stats") -> Command:
    return [require("fvs-opt"), *files, f"-passes={passes}", f"--emit={emit}"]


def states_of(run: Measurement) -> int:
    return sum(json.loads(line)["states"] for line in run.output.splitlines())


def show_memory(own: Measurement, *rivals: Measurement) -> str:
    least = min((run.megabytes for run in rivals if not run.timed_out), default=0)
    return f"{own.megabytes:.0f}, " + (f"{least:.0f}" if least else "?")


def race_finite(table: Table, folder: Path, title: str, passes: str, timeout: int = 8) -> None:
    names = ["a", "b"] if passes == "product" else ["a"]
    steps = ["set minimal OFF", *(f"read att {name}.foma" for name in names), *{
        "determinize": ["determinize net"],
        "minimize": ["set minimal ON", "minimize net"],
        "determinize,minimize": ["determinize net", "set minimal ON", "minimize net"],
        "product": ["intersect net"]}[passes]]
    script = {"determinize": "fstdeterminize a.fst", "minimize": "fstminimize a.fst",
              "determinize,minimize": "fstdeterminize a.fst | fstminimize",
              "product": "fstintersect --connect=false a.fst b.fst"}[passes]
    own, foma, fst = compare([
        fvs_opt(passes, *(f"{name}.att" for name in names)),
        [require("foma"), "-q", *(word for step in steps for word in ("-e", step)), "-s"],
        ["sh", "-c", script + " >/dev/null"]], folder, timeout, 0.3)
    # foma's stack of pending states has a fixed size.
    gave_up = "Stack full" in foma.output
    if gave_up:
        foma = Measurement(timeout, 0, "", True)
    rival = min(foma, fst, key=lambda run: run.seconds)
    table.row(f"`{passes}`", title, f"{states_of(own):,}", show_time(own),
              "fails" if gave_up else show_time(foma), show_time(fst),
              show_ratio(rival, own), show_memory(own, foma, fst))


def finite_table() -> Table:
    return Table("Finite words", "passes", "input", "states", "fvs", "foma", "OpenFst",
                 "times faster", "MB: fvs, least rival")


def finite(folder: Path) -> None:
    table = finite_table()
    for n in (14, 19):
        save(folder, "a", nth_from_end(n))
        race_finite(table, folder, f"letter {n} from the end", "determinize,minimize")
    for size in (100, 150):
        save(folder, "a", random_nfa(size, 1))
        race_finite(table, folder, f"random, {size} states", "determinize")
    for size, copies in ((10**4, 1), (10**6, 1), (10**6, 10)):
        save(folder, "a", random_dfa(size, 2, 2, copies))
        race_finite(table, folder, f"random, {size:,} states" +
                    (f", each {copies} times" if copies > 1 else ""), "minimize")
    save(folder, "a", word_tree())
    race_finite(table, folder, "a tree of real words", "minimize")
    for size, letters in ((1000, 4), (300, 26)):
        save(folder, "a", random_dfa(size, letters, 3))
        save(folder, "b", random_dfa(size, letters, 4))
        race_finite(table, folder, f"random, {size:,} states, {letters} letters", "product")
    hiding(table, folder)


def hiding(table: Table, folder: Path) -> None:
    """One edge in ten is erased. OpenFst gets it as an empty one; foma has no such command."""
    lines = list(random_dfa(5 * 10**5, 3, 6))
    for name, label in (("b", "0"), ("a", "4")):
        rng = random.Random(7)
        save(folder, name, (line[:-1] + label if "\t" in line and rng.random() < 0.1 else line
                            for line in lines))
    own, fst = compare([fvs_opt("project<hide=4>", "a.att"),
                        [require("fstrmepsilon"), "b.fst", "/dev/null"]], folder, 8, 0.3)
    table.row("`project`", "random, 500,000 states", f"{states_of(own):,}", show_time(own), "",
              show_time(fst), show_ratio(fst, own), show_memory(own, fst))


def huge(folder: Path) -> None:
    table = finite_table()
    save(folder, "a", nth_from_end(23))
    race_finite(table, folder, "letter 23 from the end", "determinize,minimize", 60)
    save(folder, "a", random_dfa(10**7, 2, 2))
    race_finite(table, folder, "random, 10,000,000 states", "minimize", 60)
    save(folder, "a", random_dfa(3400, 4, 3))
    save(folder, "b", random_dfa(3400, 4, 4))
    race_finite(table, folder, "random, 3,400 states, 4 letters", "product", 60)


def random_buchi(states: int, density: float, seed: int, deterministic: bool = False) -> str:
    """Over one proposition, with half of the states accepting."""
    rng = random.Random(seed)
    edges: list[tuple[int, ...]] = (
        [(s, rng.randrange(states), a) for s in range(states) for a in (0, 1)]
        if deterministic else random_edges(states, 2, density, seed))
    bodies: list[list[str]] = [[f"State: {s}" + " {0}" * (s % 2)] for s in range(states)]
    for s, t, letter in edges:
        bodies[s].append(f"[{'!' * letter}0] {t}")
    return "\n".join(["HOA: v1", f"States: {states}", "Start: 0", 'AP: 1 "p"',
                      "Acceptance: 1 Inf(0)", "--BODY--",
                      *(line for body in bodies for line in body), "--END--\n"])


def spot(folder: Path, *command: str) -> str:
    return subprocess.run([require(command[0]), *command[1:]], cwd=folder, check=True,
                          capture_output=True, text=True).stdout


def omega_cases(folder: Path) -> Iterator[tuple[str, str, str, str]]:
    """The job, a title, and one or two inputs."""
    (folder / "f.ltl").write_text(spot(folder, "randltl", "4", "-n300", "--tree-size=25"))
    formulas = spot(folder, "ltl2tgba", "--low", "--any", "-F", "f.ltl")
    wide = spot(folder, "randaut", "30", "-Q100", "-e0.02", "-A1", "--seed=1")
    yield "reduce", "300 from LTL", formulas, ""
    yield "reduce", "random, 1,000 states", random_buchi(1000, 1.6, 1), ""
    yield "reduce", "random, 10,000 states", random_buchi(10**4, 1.6, 1), ""
    yield "reduce", "deterministic, 10,000 states", random_buchi(10**4, 1, 1, True), ""
    yield "reduce", "random, 300,000 states", random_buchi(3 * 10**5, 1.6, 1), ""
    yield "complement", "300 from LTL", formulas, ""
    yield "complement", "100 random, 15 states", "".join(
        random_buchi(15, 1.6, seed) for seed in range(100)), ""
    yield "complement", "Michel's, n = 5", spot(folder, "genaut", "--m-nba=5"), ""
    yield "complement", "deterministic, 100,000 states", random_buchi(10**5, 1, 1, True), ""
    for size in (100, 1000):
        yield ("product", f"random, {size:,} states", random_buchi(size, 1.6, 2),
               random_buchi(size, 1.6, 3))
    yield "product", "100 states, 30 propositions", wide, wide
    yield "include", "random, 30 states", random_buchi(30, 1.6, 4), random_buchi(30, 1.6, 5)
    for size in (20, 100):
        (folder / "a.hoa").write_text(text := random_buchi(size, 1.6, 6))
        yield ("include", f"{size} states, in their reduction", text,
               spot(folder, "autfilt", "--small", "a.hoa"))
    text = random_buchi(10**5, 1, 7, True)
    yield "include", "deterministic, 100,000 states", text, text


def omega(folder: Path) -> None:
    table = Table("Büchi automata", "job", "input", "fvs", "autfilt", "times faster",
                  "states: fvs, Spot")
    autfilt = [require("autfilt"), "a.hoa", "--stats=%s"]
    jobs: dict[str, list[Command]] = {
        "reduce": [fvs_opt("minimize", "a.hoa"), autfilt + ["--small"]],
        "complement": [fvs_opt("complement", "a.hoa"), autfilt + ["--complement"]],
        "product": [fvs_opt("product,infinite", "a.hoa", "b.hoa"), autfilt + ["--product=b.hoa"]],
        "include": [[require("fvs"), "compare", "--included", "a.hoa", "b.hoa", "--json"],
                    autfilt + ["--included-in=b.hoa"]]}
    ratios: dict[str, list[float]] = {job: [] for job in jobs}
    for job, title, first, second in omega_cases(folder):
        (folder / "a.hoa").write_text(first)
        (folder / "b.hoa").write_text(second)
        own, rival = compare(jobs[job], folder, 6, 0.3)
        sizes = ""
        if job != "include":
            sizes = ("?" if own.timed_out else f"{states_of(own):,}") + ", " + (
                "?" if rival.timed_out else f"{sum(map(int, rival.output.split())):,}")
        elif not own.timed_out and not rival.timed_out:
            if ('"holds"' in own.output) != bool(rival.output):
                sys.exit(f"fvs and Spot disagree on {title}")
        ratios[job].append(rival.seconds / own.seconds)
        table.row(job, title, show_time(own), show_time(rival), show_ratio(rival, own), sizes)
    print("\nGeometric means: " + ", ".join(
        f"{job} {statistics.geometric_mean(values):.1f}" for job, values in ratios.items()))


def formats(folder: Path) -> None:
    table = Table("Formats", "job", "MB", "fvs", "rival", "its time", "times faster")
    save(folder, "a", random_dfa(5 * 10**5, 4, 5))
    subprocess.run([*fvs_opt("", "a.att", emit="aut"), "-o", "a.aut"], cwd=folder, check=True)
    (folder / "a.hoa").write_text(random_buchi(3 * 10**5, 1.6, 6))
    compiler = "fstcompile --acceptor a.att"
    for kind, reader, writer in (
            ("att", compiler, compiler + " | fstprint --acceptor"),
            ("aut", compiler, compiler + " | fstprint --acceptor"),
            ("hoa", "autfilt -q a.hoa", "autfilt a.hoa")):
        for job, emit, script in (("read", "stats", reader), ("read and write", kind, writer)):
            own, rival = compare(
                [[*fvs_opt("", f"a.{kind}", emit=emit), "-o", "/dev/null"],
                 ["sh", "-c", script.replace("autfilt", require("autfilt")) + " >/dev/null"]],
                folder, 20, 0.3)
            table.row(f"{job} `.{kind}`", (folder / f"a.{kind}").stat().st_size >> 20,
                      show_time(own), ", ".join(re.findall(r"fst\w+|autfilt", script)),
                      show_time(rival), show_ratio(rival, own))


def main() -> None:
    suites = {suite.__name__: suite for suite in (finite, omega, formats, huge)}
    for name in sys.argv[1:] or ["finite", "omega", "formats"]:
        with tempfile.TemporaryDirectory() as folder:
            suites[name](Path(folder))


if __name__ == "__main__":
    main()
