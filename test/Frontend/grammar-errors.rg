// RUN: fvs-opt --split-input-file --verify-diagnostics %s

grammar Nested {
  S -> open T close | empty; // expected-error {{this recursion is not regular: S -> T -> S; 'T' must end its production}}
  T -> item S;
}
grammar Mixed {
  S -> T close; // expected-error {{not regular: S -> T -> S}}
  T -> open S | empty; // expected-note {{keeps the cycle from being left-linear}}
}
grammar Middle { S -> a S b | c; } // expected-error {{not regular: S -> S}}
grammar Starred { S -> a S*; } // expected-error {{not regular: S -> S}}
grammar Empty { } // expected-error {{'Empty' has no production}}

// -----

event a(x: 0..3), b(x: 0..3), c; // expected-note {{it is declared here}}
grammar G {
  S -> c Rset; // expected-error {{unknown event or nonterminal 'Rset'; did you mean 'Rest'?}}
  S -> Rest; // expected-error {{'Rest' takes 1 argument, not 0}}
  S -> Rest(1) [true]; // expected-error {{a guard or an update goes on an event}}
  // expected-note@+1 {{the other one is here}}
  S -> a b Rest(x); // expected-error {{'x' could mean two things; write 'b.x'}}
  S -> a b Rest(a.x);
  S -> a? Rest(x); // expected-error {{unknown name 'x'}}
  S -> c [at(S)]; // expected-error {{'at' cannot be used in a production}}
  Rest(n: 0..3) -> c; // expected-note {{the first one is here}}
  Rest(n: bool) -> c; // expected-error {{must have the same parameters}}
  L(n: bool) -> L(n) c | c; // expected-error {{is left-recursive, and so cannot have parameters}}
  invariant I: at(Rets); // expected-error {{unknown nonterminal 'Rets'; did you mean 'Rest'?}}
}
grammar Start { S(n: bool) -> c; } // expected-error {{the start symbol cannot have parameters}}
grammar Clash { c -> a; } // expected-error {{'c' is already an event}}

// -----

grammar G {
  S -> A | b;
  A -> a;
  Lost -> a; // expected-warning {{'Lost' cannot be reached from the start symbol 'S'}}
  invariant I: at(A); // expected-error {{the grammar is never at 'A' alone}}
}

// -----

grammar G {
  S -> A(0);
  A(n: int) -> A(n + 1) | a; // expected-error {{given arguments again and again with no event between}}
}

// -----

S -> hello Next // expected-warning {{'Next' has no production, and so is an event}}

// -----

S -> a S | // expected-error {{expected an event, a nonterminal or 'empty'}}
U -> add-user // expected-error {{any text between backticks}}
T -> (a b; // expected-error {{expected ')', found ';'}}

// -----

var n: bool; // expected-error {{'var' belongs inside a grammar}}
