// RUN: fvs-opt --verify-each %s | FileCheck %s
// RUN: fvs check %s --only example
// RUN: fvs check %s --only invariant

event open(id: 0..2), use(id: 0..2), close(id: 0..2), ping, pong;

grammar Data {
  var last: 0..2;
  S → open { last = (id + 1) % 3; } Held(last, id) | ε;
  Held(next: 0..2, own: 0..2) ::= Noise? use(own)+ close(next) S;
  Noise -> ping (pong | ping)*;

  invariant Starts: at(S) || at(Held) || last >= 0;
  // An argument reads the state after the updates before it.
  valid After: open(0), use(0), use(0), close(1);
  invalid Before: open(0), use(0), close(0);
  valid Noisy: open(2), ping, pong, ping, use(2), close(0);
  invalid prefix Foreign: open(0), use(1);
}

grammar Carried {
  S -> open ping (pong)? close(open.id);
  valid Same: open(1), ping, close(1);
  invalid Other: open(1), ping, pong, close(0);
}
// The argument is kept while it is needed, and no longer.
// CHECK-LABEL: system guarded Carried
// CHECK:      @open(_) {
// CHECK-NEXT:   set %`open.id` = @open.id
// CHECK:      @close(%`open.id`) {
// CHECK-NEXT:   set %`open.id` = <0..2>0

grammar Left {
  Whole -> Body pong;
  Body -> Body ping | Whole close | open;
  valid Short: open, pong;
  valid Long: open, ping, pong, close, ping, pong;
  invalid Open: open, ping;
}
