"""Holds the passes against Spot or OpenFst: cross_check.py spot|openfst COUNT [SEED]

It works in the current folder, on COUNT random automata of each kind.
"""

import random
import subprocess
import sys
from pathlib import Path


def run(script: str) -> int:
    code = subprocess.run(["bash", "-o", "pipefail", "-c", script]).returncode
    if code > 1:
        sys.exit(f"exit code {code}: {script}")
    return code


def must(script: str) -> None:
    if run(script):
        sys.exit(f"failed: {script}")


def ours(passes: str) -> str:
    return f"'fvs-opt %H --from hoa --verify-each -passes=\"{passes}\" --emit=hoa >%O'"


def agree(own: str, theirs: str) -> None:
    if run(own + " >/dev/null 2>&1") != run(theirs):
        sys.exit(f"these disagree: {own}; {theirs}")


def check_pair() -> None:
    """The jobs that take two inputs, on a.hoa and b.hoa."""
    must("fvs-opt a.hoa b.hoa -passes=product --emit=hoa >both.hoa && "
         "autfilt a.hoa --product=b.hoa | autfilt -q --equivalent-to=both.hoa && "
         "fvs compare --included both.hoa b.hoa >/dev/null && "
         "autfilt --small a.hoa >small.hoa && fvs compare a.hoa small.hoa >/dev/null")
    must("autfilt -G -D b.hoa >rule.hoa")
    agree("fvs compare --included a.hoa b.hoa", "autfilt -q a.hoa --included-in=rule.hoa")

    # A check also counts the runs that get stuck, so the system has none.
    must("autfilt a.hoa --remove-ap=p1 --remove-dead-states >system.hoa && "
         "autfilt b.hoa --remove-ap=p1 -G -D >hidden.hoa && "
         "fvs-opt b.hoa '-passes=project<hide=p1>' --emit=hoa | "
         "autfilt -G -D | autfilt -q --equivalent-to=hidden.hoa")
    if run("autfilt -q system.hoa --is-empty"):
        check = "fvs check --only rule --system system system.hoa b.hoa"
        agree(check, "autfilt -q system.hoa --included-in=rule.hoa")
        agree(check + " ghost.fvs", "autfilt -q system.hoa --included-in=hidden.hoa")


def spot(count: int, seed: int) -> None:
    Path("ghost.fvs").write_text("ghost p1;\n")
    kinds = ["-A Buchi -Q3..8 -e0.15 -S 2", "-A 'generalized-Buchi 0..3' -Q2..6 -e0.2 -a0.4 2",
             "-A 'random 1..4' -Q2..4 -e0.3 -a0.3 2", "-A 'parity rand rand 2..5' -Q3..9 -D 3"]
    for kind in kinds:
        must(f"randaut -n{count} --seed={seed} {kind} >all.hoa")
        same = ["", "trim", "minimize", "determinize", "determinize,minimize", "buchi",
                "bisim<strong>"]
        must(f"autcross -q -F all.hoa --language-preserved {' '.join(map(ours, same))}")
        # In one step, Spot 2.16 gives up on some conditions with Fin.
        must("autcross -q -F all.hoa 'autfilt -G -D %H | autfilt --complement >%O' "
             + ours("complement"))
        automata = Path("all.hoa").read_text().split("--END--\n")[:-1]
        for first, second in zip(automata, automata[1:]):
            Path("a.hoa").write_text(first + "--END--\n")
            Path("b.hoa").write_text(second + "--END--\n")
            check_pair()


def openfst(count: int, seed: int) -> None:
    rng = random.Random(seed)
    canonical = "fstrmepsilon | fstdeterminize | fstminimize"
    for _ in range(count):
        for name in "ab":
            size = rng.choice([3, 8, 20, 40])
            lines = [f"{rng.randrange(size) if i else 0} {rng.randrange(size)} "
                     f"{rng.choice([0] + [1, 2, 3] * 4)}" for i in range(3 * size)]
            lines += map(str, rng.sample(range(size), 1 + size // 4))
            Path(f"{name}.att").write_text("\n".join(lines) + "\n")
            must(f"fstcompile --acceptor {name}.att | {canonical} | fstarcsort >{name}.fst")
        must("fstintersect a.fst b.fst >both.fst && fstdifference a.fst b.fst >less.fst")
        for ours, theirs in [
                ("fvs-opt a.att", "a"), ("fvs-opt a.att -passes=determinize", "a"),
                ("fvs-opt a.att '-passes=bisim<branching>' 2>/dev/null", "a"),
                ("fvs-opt a.att b.att -passes=product", "both"),
                ("fvs compare --included a.att b.att", "less")]:
            run(f"{ours} --emit=att >ours.att")
            must(f"fstcompile --acceptor ours.att | {canonical} | fstequivalent - {theirs}.fst")
        must("fvs-opt a.att -passes=minimize --emit=att | fstcompile --acceptor | "
             "fstisomorphic - a.fst")
        agree("fvs compare --included a.att b.att", 'test -z "$(fstprint less.fst)"')


if __name__ == "__main__":
    {"spot": spot, "openfst": openfst}[sys.argv[1]](int(sys.argv[2]), int((sys.argv + ["0"])[3]))
