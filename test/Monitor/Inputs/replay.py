"""Feeds each counterexample of `fvs check` to `fvs monitor`, which must fail the same rule."""

import json
import os
import subprocess
import sys
from typing import Any


def fvs(*args: str, log: str = "") -> list[Any]:
    done = subprocess.run(["fvs", *args, "--json"], input=log, text=True, stdout=subprocess.PIPE)
    assert done.returncode in (0, 1), args
    return [json.loads(line) for line in done.stdout.splitlines()]


for spec in sys.argv[1:]:
    replayed = []
    for found in fvs("check", spec, "--only", "rule"):
        if found["verdict"] != "fails":
            continue
        trace, name = found["trace"], found["name"]
        log = "\n".join(trace["prefix"] + (["loop:"] if trace["cycle"] else []) + trace["cycle"])
        again = fvs("monitor", spec, "--trace", "-", "--rule", name, "--system", found["system"],
                    log=log)
        assert any(f.get("name") == name and f["verdict"] in ("violated", "pending")
                   for f in again), (spec, found, again)
        replayed.append(name)
    print(f"{os.path.basename(spec)}:", *replayed)
