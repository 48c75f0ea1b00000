"""Holds the realizability of each file against what its comments say."""

import json
import re
import subprocess
import sys
from pathlib import Path

for path in map(Path, sorted(sys.argv[1:])):
    said = dict(re.findall(r"(\w+): (holds|fails|unknown|true|false)", path.read_text()))
    found = json.loads(subprocess.run(["fvs", "check", path, "--only=realizability", "--json"],
                                      capture_output=True, check=False).stdout)
    verdict = said.pop("realizability")
    assert found["verdict"] in (verdict, verdict.replace("unknown", "holds")), (path, found)
    for name, value in said.items():
        assert found["conditions"][name] == (value == "true"), (path, found)
        assert (name in found.get("witnesses", {})) == (value == "false"), (path, found)
    print(f"{path.stem}:", found["verdict"], *found.get("trace", {}).get("prefix", []))
