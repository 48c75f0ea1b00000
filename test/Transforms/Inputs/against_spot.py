"""Holds each rule of a file against the LTL formula in the comment above it."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def equivalent(automaton: str, formula: str) -> bool:
    with tempfile.NamedTemporaryFile("w") as reference:
        reference.write(output("ltl2tgba", "-f", formula))
        reference.flush()
        return subprocess.run(["autfilt", "-q", f"--equivalent-to={reference.name}"],
                              input=automaton, text=True).returncode == 0


def main(path: str) -> None:
    rules = re.findall(r"^// (.*)\nrule (\w+)", Path(path).read_text(), re.MULTILINE)
    for formula, name in rules:
        for passes, wanted in [("tableau", formula), ("infinite,minimize", formula),
                               ("determinize,trim", formula),
                               ("complement,minimize", f"!({formula})")]:
            automaton = output("fvs-opt", path, "--rule", name, f"-passes={passes}",
                               "--verify-each", "--emit=hoa")
            assert equivalent(automaton, wanted), f"{name} after {passes} is not {wanted}"
    print(len(rules), "rules agree")


if __name__ == "__main__":
    main(sys.argv[1])
