#!/usr/bin/env bash
# Installs the packages that are missing on Debian 12, builds into build/bin,
# and then does one of:
#   utils/build.sh          nothing more
#   utils/build.sh demo     runs the NegotiateStream example
#   utils/build.sh package  makes a Debian package in build/
#   utils/build.sh test     runs every test
#   utils/build.sh lint     runs the formatters and linters in checking mode
#   utils/build.sh bench    runs the benchmarks; further arguments name suites
# CMAKE_ARGS holds further options for CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

job=${1:-build}
packages=(antlr4 cmake g++ graphviz libantlr4-runtime-dev libexpat1-dev
          libgtest-dev libzstd-dev lld-19 llvm-19-dev llvm-19-tools make
          ninja-build python3 zlib1g-dev)
oracles=(clang libfst-tools spin)
targets=(fvs fvs-opt)
case $job in
  build | demo) ;;
  package) packages+=(dpkg-dev) ;;
  test) packages+=("${oracles[@]}" fish git zsh) targets=(all) ;;
  lint) packages+=(clang-format-19 clang-tidy-19 flake8 git mypy) ;;
  bench) packages+=("${oracles[@]}" foma libsimdjson-dev mawk mona ragel rumur time) ;;
  *) echo "usage: $0 [demo | package | test | lint | bench [SUITE...]]" >&2; exit 2 ;;
esac

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian; make sure of the equivalents of: $*" >&2
    return
  fi
  local missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *" ok installed" ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian has no Spot. Without it, the tests that need it are skipped.
install_spot() {
  if ! command -v autfilt >/dev/null && [[ ! -x build/spot/bin/autfilt ]] &&
    command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$PWD/build/spot" -c conda-forge spot ||
      echo "Spot could not be installed; its tests will be skipped" >&2
  fi
}

install_packages "${packages[@]}"
generator=(-G Ninja)
[[ ! -f build/CMakeCache.txt ]] || generator=()
read -ra cmake_args <<<"${CMAKE_ARGS:-}"
cmake -S . -B build "${generator[@]}" "${cmake_args[@]}"
cmake --build build --parallel "$(nproc)" --target "${targets[@]}"

export PATH=$PWD/build/bin:$PATH:$PWD/build/spot/bin
case $job in
  demo) examples/negotiate-stream/demo.sh ;;
  package) (cd build && cpack) ;;
  test) install_spot && cmake --build build --target check-fvs ;;
  lint) utils/lint.sh ;;
  bench) install_spot && python3 utils/bench/run.py "${@:2}" ;;
esac
