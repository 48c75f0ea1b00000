// A door, watched by the monitor that the build makes of door.fvs.

#include "door.h"
#include <cstdio>

int main() {
  door::Monitor Watcher;
  Watcher.step(door::Event::unlock);
  Watcher.step(door::Event::open);
  bool IsViolated =
      Watcher.step(door::Event::unlock) == door::Verdict::Violated;
  std::puts(IsViolated ? "unlocked twice" : "fine");
}
