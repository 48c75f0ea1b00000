#!/bin/sh
# prove.sh FILE.pvs: checks it in a fresh folder, and prints the summary.
folder=$(mktemp -d) || exit 1
trap 'rm -rf "$folder"' EXIT
cp "$1" "$folder/theory.pvs" && cd "$folder" || exit 1
proveit theory.pvs </dev/null >output 2>&1
grep -q 'Grand Totals' theory.summary || { cat output; exit 1; }
cat theory.summary
