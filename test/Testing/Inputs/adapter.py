"""A program for the models of run.test, which behaves as its argument says."""

import itertools
import json
import os
import subprocess
import sys
import time
from typing import Any

mode = sys.argv[1]
sides = itertools.cycle([True, True, False])
for line in sys.stdin:
    request = json.loads(line)
    call = request.get("call")
    result: Any = None
    if call and mode == "crash":
        print("last words", file=sys.stderr, flush=True)
        os.abort()
    elif call and mode == "hang":
        child = subprocess.Popen(["sleep", "60"], start_new_session=True)
        with open(sys.argv[2], "w") as ids:
            print(os.getpid(), child.pid, file=ids)
        time.sleep(60)
    elif call and mode == "nonsense":
        print("<hello>")
    elif call and mode == "flood":
        while True:
            print("x" * 4096, end="")
    elif call and mode == "events":
        while True:
            print('{"event": "Bell"}')
    elif call == "Toss":
        result = 7 if mode == "mistyped" else next(sides)
    elif call == "Ring" and mode != "silent":
        print(json.dumps({"event": "Bell", "args": {}}))
    elif call == "Echo":
        result = request["args"]["value"]
    elif call == "Double":
        result = min(2 * request["args"]["n"], 1000)
    print(json.dumps({"return": result}), flush=True)
