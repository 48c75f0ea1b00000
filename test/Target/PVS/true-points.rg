// RUN: fvs compile %s --to pvs 2>&1 | FileCheck %s --implicit-check-not=CONJECTURE

// A point labelled `true` is a step of the trace, and never `stopped`.
event a;
grammar G { S -> a; }
rule Followed { when x: a; then x -> true; }
rule AllA { when x: true; then y: a, x == y; }

// CHECK:      Followed?(tr: Trace): bool =
// CHECK:        (EXISTS (p: nat): at?(tr, anything, p) AND x < p)
// CHECK:      AllA?(tr: Trace): bool =
// CHECK-NEXT:   FORALL (x: nat): at?(tr, anything, x) IMPLIES
// CHECK-LABEL: G_theorems: THEORY
// CHECK:      Followed_fails: THEOREM
// CHECK:      AllA: THEOREM
