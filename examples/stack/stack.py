"""A stack, and its adapter for `fvs test --run`. With --shallow it loses what lies deep."""

import json
import sys
from collections import deque
from typing import Optional

items: deque[int] = deque(maxlen=3 if "--shallow" in sys.argv else None)
for line in sys.stdin:
    request = json.loads(line)
    result: Optional[int] = None
    if "reset" in request:
        items.clear()
    elif "view" in request:
        result = len(items)
    elif request["call"] == "Push":
        items.append(request["args"]["x"])
    elif request["call"] == "Pop":
        items.pop()
    elif request["call"] == "Top":
        result = items[-1]
    print(json.dumps({"return": result}), flush=True)
