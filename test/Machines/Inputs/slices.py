"""Slices random models, with internal steps, by rules on their signals: slices.py SCRATCH

The slice must satisfy the rule. If the model does, the slice must have all of its traces.
"""

import random
import subprocess
import sys
from pathlib import Path

RULES = ["never p;", "never (p && q);", "never p -> (b && q);", "never p -[next]-> p;",
         "never q -[no p]-> a;", "when x: a; then q -> x;", "never (n > 1) -> (n == 0);",
         "never (p && !q) -[next]-> (q && !p);"]
path = Path(sys.argv[1])


def fvs(command: str, system: str, *options: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["fvs", command, path, "--system", system, *options],
                          capture_output=True, text=True)


whole = 0
for seed in range(48):
    draw = random.Random(seed)
    text = "model M {\n  var s: 0..4;\n  signal n: int = s;\n"
    for kind, name in ("", "a"), ("", "b"), ("internal", "i"), ("internal", "j"):
        text += f"  {kind} action {name} {{ " + "".join(
            f"if (s == {at}) {{ s = {draw.randrange(5)}; }} else " for at in range(5)
            if draw.random() < (0.3 if kind else 0.7)) + "if (true) { require false; } }\n"
    for name in "pq":
        text += "  signal {} = s == {} || s == {};\n".format(name, *draw.sample(range(1, 5), 2))
    path.write_text(text + f"}}\nrule R {{ {RULES[seed % 8]} }}\nmachine X {{ M || R }}\n")
    assert fvs("check", "X", "--only", "rule").returncode == 0, seed
    if fvs("check", "M", "--only", "rule").returncode == 0:
        whole += 1
        for test in fvs("test", "M").stdout.split("test-")[1:]:
            steps = ",".join(line for line in test.splitlines() if line.startswith(" "))
            assert fvs("simulate", "X", "--after", steps).returncode == 0, seed
assert 8 < whole < 40, whole
