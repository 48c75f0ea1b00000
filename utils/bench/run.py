"""Runs the benchmark suites that are named, or all of them."""

import subprocess
import sys
from pathlib import Path


def main() -> int:
    suites = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.py"))
              if path.stem != "run" and '__name__ == "__main__"' in path.read_text()}
    for name in sys.argv[1:]:
        if name not in suites:
            sys.exit(f"there is no suite named '{name}'; the suites are {', '.join(suites)}")
    return max(subprocess.call([sys.executable, suites[name]]) for name in sys.argv[1:] or suites)


if __name__ == "__main__":
    sys.exit(main())
