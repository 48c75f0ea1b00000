#!/usr/bin/env bash
# Checks the format and style of all C++ and Python. It needs a build in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.cpp' '*.h' | xargs -0 clang-format-19 --dry-run --Werror
git ls-files -z '*.py' | xargs -0 flake8
# mypy takes files of one name for one module, so each folder is its own run.
git ls-files '*.py' | xargs -n1 dirname | sort -u | while read -r folder; do
  mypy --no-error-summary "$folder"/*.py
done
git ls-files -z 'lib/*.cpp' 'tools/*.cpp' 'unittests/*.cpp' 'utils/*.cpp' |
  xargs -0 -n1 -P"$(nproc)" clang-tidy-19 -p build --quiet 2>&1 |
  { grep -v 'warnings\? generated' || true; }
echo "Lint found nothing"
