"""Plants one fault at a time in the calculator example: plant_faults.py EXAMPLE SCRATCH"""

import json
import shlex
import subprocess
import sys
from pathlib import Path

FAULTS = {
    "anyone connects": ("self.is_open or user == self.access.current", "True"),
    "a listed user connects": ("user == self.access.current", "user in self.access.users"),
    "another user connects": ("user == self.access.current", "self.access.current is not None"),
    "anyone is authorized": ("user if user in self.users else None", "user"),
    "release does nothing": ('"Release": access.release', '"Release": lambda: None'),
    "removal does nothing": ("access.users.discard(user)", "None"),
    "the list outlives disposal": ("access.users.clear", "lambda: None"),
    "a sum outlives its connection": ("        self.calculator.clear()", "        pass"),
    "minus is reversed": ("a - b", "b - a"),
    "division rounds down": ("abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)", "a // b"),
    "equals does not repeat": ("elif self.last:", "elif False:"),
    "equals repeats the left operand": ("None, (op, self.display)", "None, (op, left)"),
    "a second operator computes": ("self.waiting and self.is_typed", "self.waiting"),
    "clear keeps the operator": ("calculator.clear,", "lambda: calculator.number(0),"),
    "no error event": ("            self.on_error()\n", ""),
    "clear raises an error": ("calculator.clear,",
                              "lambda: calculator.clear() or calculator.on_error(),"),
    "division by zero crashes": ('op == "over" and b == 0', "False"),
}

example, scratch = map(Path, sys.argv[1:])
source = (example / "calculator.py").read_text()
for name, (old, new) in FAULTS.items():
    assert source.count(old) == 1, name
    scratch.write_text(source.replace(old, new))
    run = subprocess.run(
        ["fvs", "test", str(example / "service.model"), "--json", "--action-timeout",
         "OperationError=0.1", "--run", shlex.join([sys.executable, "-S", str(scratch)])],
        capture_output=True, text=True)
    failed = [test for test in map(json.loads, run.stdout.splitlines())
              if test["verdict"] == "failed"]
    assert run.returncode == 1 and len(failed) == 1, (name, run.stderr)
    print(f"{name}: {', '.join(failed[0]['steps'])}; got {failed[0]['got']}")
