#!/bin/sh
# reuse.sh BUILD COMPILER ARG...: a compiler launcher that takes the objects of
# fvs from BUILD, as compiling them again would take minutes. It still checks,
# for one file of each library, that the headers are found.
build=$1
shift
for arg; do
  [ "$before" = -o ] && object=$arg
  before=$arg
done
built=$build/${object#_deps/fvs-build/}
[ -f "$built" ] || exec "$@"
if mkdir "$(dirname "$object")/checked" 2>/dev/null; then
  "$@" -E || exit
fi
cp "$built" "$object"
