"""Checks that each library includes only its own headers and those of the libraries it links.

A static link would hide a call that goes the wrong way.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = {"FVS" + "".join(path.parent.relative_to(ROOT / "lib").parts): path.parent
           for path in (ROOT / "lib").rglob("CMakeLists.txt")}


def below(name: str) -> set[str]:
    text = (FOLDERS[name] / "CMakeLists.txt").read_text()
    (line,) = re.findall(r"add_fvs_library\(([^)]*)", text)
    return {name}.union(*(below(other) for other in line.split()[1:] if other in FOLDERS))


faults = []
for library, folder in FOLDERS.items():
    allowed = below(library)
    headers = ROOT / "include/fvs" / folder.relative_to(ROOT / "lib")
    for path in [*folder.glob("*.*"), *headers.glob("*.*")]:
        for header in re.findall(r'^#include "fvs/(.*)/', path.read_text(), re.M):
            if "FVS" + header.replace("/", "") not in allowed:
                faults.append(f"{path} includes fvs/{header}, which {library} does not link")
sys.exit("\n".join(faults) or None)
