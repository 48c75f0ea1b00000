#!/bin/sh
# exits.sh CODE COMMAND...: succeeds when the command exits with CODE.
expected=$1
shift
"$@"
actual=$?
[ "$actual" -eq "$expected" ] && exit 0
echo "exit code $actual, expected $expected: $*" >&2
exit 1
