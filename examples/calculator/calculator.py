"""A calculator service behind an access list, and its adapter for `fvs test --run`.

With --open, anyone may connect.
"""

import json
import sys
from typing import Any, Callable, Optional


class Calculator:
    def __init__(self, on_error: Callable[[], None]) -> None:
        self.on_error = on_error
        self.clear()

    def clear(self) -> None:
        self.display = 0
        self.is_typed = False
        # An operator with its left operand, and the last one with its right operand.
        self.waiting: Optional[tuple[str, int]] = None
        self.last: Optional[tuple[str, int]] = None

    def number(self, n: int) -> None:
        self.display = n
        self.is_typed = True

    def compute(self, a: int, op: str, b: int) -> bool:
        if op == "over" and b == 0:
            self.clear()
            self.on_error()
            return False
        if op == "over":
            self.display = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        else:
            self.display = {"plus": a + b, "minus": a - b, "times": a * b}[op]
        return True

    def press(self, op: str) -> int:
        if self.waiting and self.is_typed:
            if not self.compute(self.waiting[1], self.waiting[0], self.display):
                return 0
        self.waiting = (op, self.display)
        self.is_typed = False
        return self.display

    def equals(self) -> int:
        if self.waiting:
            op, left = self.waiting
            self.waiting, self.last = None, (op, self.display)
            self.compute(left, op, self.display)
        elif self.last:
            self.compute(self.display, *self.last)
        self.is_typed = False
        return self.display


class AccessList:
    def __init__(self) -> None:
        self.users: set[str] = set()
        self.current: Optional[str] = None

    def authorize(self, user: str) -> bool:
        self.current = user if user in self.users else None
        return self.current is not None

    def release(self) -> None:
        self.current = None


class Service:
    def __init__(self, is_open: bool, on_error: Callable[[], None]) -> None:
        self.is_open = is_open
        self.access = AccessList()
        self.calculator = Calculator(on_error)

    def connect(self, user: str) -> bool:
        return self.is_open or user == self.access.current

    def disconnect(self) -> None:
        self.calculator.clear()


def send(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def make_actions(service: Service) -> dict[str, Callable[..., Any]]:
    access, calculator = service.access, service.calculator
    return {
        "CreateList": lambda: None,
        "DisposeList": access.users.clear,
        "AddUser": lambda user: access.users.add(user),
        "RemoveUser": lambda user: access.users.discard(user),
        "Authorize": access.authorize,
        "Release": access.release,
        "Connect": service.connect,
        "Disconnect": service.disconnect,
        "Clear": calculator.clear,
        "Number": calculator.number,
        "Press": calculator.press,
        "Equals": calculator.equals,
    }


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if "reset" in request:
            service = Service("--open" in sys.argv,
                              lambda: send({"event": "OperationError", "args": {}}))
            actions = make_actions(service)
            send({"return": None})
        elif "view" in request:
            send({"return": sorted(service.access.users)})
        else:
            send({"return": actions[request["call"]](**request["args"])})


if __name__ == "__main__":
    main()
