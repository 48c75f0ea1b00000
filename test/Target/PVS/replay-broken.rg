// Breaking a transition or a guard in the theory breaks the proofs that rest on it.
// REQUIRES: pvs
// RUN: fvs compile %s --to pvs -o %t.pvs

// RUN: sed 's/close: go(s WITH \[at := Idle/close: go(s WITH [at := Open/' %t.pvs > %t.1.pvs
// RUN: %prove %t.1.pvs | FileCheck %s --check-prefix=STEP
// STEP: Alternates{{\.+}}proved - incomplete
// STEP: Twice{{\.+}}proved - incomplete

// RUN: sed 's/s`count < 2/s`count < 3/' %t.pvs > %t.2.pvs
// RUN: %prove %t.2.pvs | FileCheck %s --check-prefix=GUARD
// GUARD: Few{{\.+}}proved - incomplete

event open, close;
grammar Door {
  var count: 0..5;
  Idle -> open [count < 2] { count = count + 1; } Open | empty;
  Open -> close Idle;
  invariant Few: count <= 2;
  valid Twice: open, close, open, close;
}
rule Alternates { never close -[no open]-> close; }
