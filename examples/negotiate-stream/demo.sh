#!/usr/bin/env bash
# Takes the NegotiateStream rules through the whole pipeline. It needs fvs on
# PATH, and a C++17 compiler in CXX or as c++.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")"/*.{fvs,trace,csv,cpp} "$scratch"
cd "$scratch"

# show TITLE CODE COMMAND...: runs a command that must exit with CODE.
show() {
  printf '\n== %s\n$ %s\n' "$1" "${*:3}"
  local code=0
  "${@:3}" || code=$?
  ((code == $2)) || { echo "unexpected exit code $code" >&2; exit 1; }
}

show "The client's requirements agree" 0 fvs check client.fvs
show "So do the server's" 0 fvs check server.fvs
show "The abort that [MS-NNS] demands conflicts with them" 1 fvs check client.fvs abort.fvs
show "The minimal automaton for finite traces" 0 \
  fvs-opt client.fvs '-passes=project<ghosts>,finite,minimize' --emit=stats
show "A good log" 0 fvs monitor client.fvs --trace client-good.trace --json
show "Three connections, of which two go wrong" 1 \
  fvs monitor server.fvs --trace server-bad.csv --key connection
show "A C++ monitor" 0 fvs compile client.fvs --to cpp -o client.h
read -ra flags <<<"${CXXFLAGS:--O2}"
show "Compiled into a program" 0 "${CXX:-c++}" -std=c++17 "${flags[@]}" session.cpp -o session
show "And run" 0 ./session
