"""Times whole processes side by side, and prints Markdown tables."""

import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[2]
Command = Sequence[Union[str, Path]]


def tool(name: str) -> Optional[str]:
    """The program from this build, or else from PATH."""
    folders = [ROOT / "build/bin", os.environ["PATH"], ROOT / "build/spot/bin"]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def require(name: str) -> str:
    return tool(name) or sys.exit(f"{name} is missing; run utils/build.sh bench")


@dataclass
class Measurement:
    seconds: float
    megabytes: float
    output: str
    timed_out: bool = False


def _launch(command: Command, cwd: Optional[Path], timeout: float) -> Measurement:
    """One run. Standard output goes to a file, as it would for a user."""
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=out,
                                   stderr=subprocess.STDOUT, start_new_session=True)
        signal.signal(signal.SIGALRM, lambda *_: os.killpg(process.pid, signal.SIGKILL))
        signal.setitimer(signal.ITIMER_REAL, timeout)
        code = process.wait()
        seconds = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        if seconds >= timeout:
            return Measurement(timeout, 0, "", True)
        out.seek(0)
        output = out.read(1 << 26).decode(errors="replace")
    # Codes 1 and 3 are verdicts; a crash or bad usage must not pass for speed.
    if code not in (0, 1, 3):
        sys.exit(f"{' '.join(map(str, command))} exited with {code}:\n{output[-2000:]}")
    return Measurement(seconds, 0, output)


def _launch_for_memory(command: Command, cwd: Optional[Path], timeout: float) -> Measurement:
    """A child of Python would count Python's own pages, so GNU time starts it."""
    with tempfile.NamedTemporaryFile("r") as report:
        run = _launch([require("time"), "-f%M", "-o", report.name, *command], cwd, timeout)
        if not run.timed_out:
            run.megabytes = int(report.read().split()[-1]) / 1024
    return run


def compare(commands: Sequence[Command], cwd: Optional[Path] = None, timeout: float = 120,
            budget: float = 0.5) -> list[Measurement]:
    """The median wall time, peak memory and output of each command.

    The commands take turns, each until it has used `budget` seconds. One that
    needs more than that runs once.
    """
    results = [_launch_for_memory(command, cwd, timeout) for command in commands]
    samples: list[list[float]] = [[] for _ in commands]
    for _ in range(201):
        for command, first, times in zip(commands, results, samples):
            if first.seconds < budget and sum(times) < budget:
                times.append(_launch(command, cwd, timeout).seconds)
    for result, times in zip(results, samples):
        if times:
            result.seconds = statistics.median(times)
    return results


def measure(command: Command, cwd: Optional[Path] = None, timeout: float = 120) -> Measurement:
    return compare([command], cwd, timeout)[0]


def show_time(run: Measurement) -> str:
    if run.timed_out:
        return f"> {run.seconds:.0f} s"
    return f"{run.seconds * 1000:.3g} ms" if run.seconds < 0.9995 else f"{run.seconds:.3g} s"


def show_ratio(rival: Measurement, ours: Measurement) -> str:
    """How many times faster we are."""
    ratio = rival.seconds / ours.seconds
    bound = "> " if rival.timed_out else "< " if ours.timed_out else ""
    return bound + (f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2g}")


class Table:
    """Prints each row as soon as it is known."""

    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n### {title}\n")
        self.row(*columns)
        print("|" + "---|" * len(columns))

    def row(self, *cells: object) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
