//===- ReadTextUnits.cpp - Reading the units of .air text -----------------===//

#include "TextReader.h"
#include "TextSyntax.h"
#include "fvs/IR/Network.h"

using namespace fvs;
using namespace fvs::air;

void Reader::readInterface(Interface &Shows) {
  auto ReadEvents = [&](StringRef Keyword, std::vector<const Event *> &List) {
    if (!accept(Keyword))
      return;
    expect("(");
    readList(")", [&] { List.push_back(readEvent()); });
    // A module that had some of the events may have them in another order.
    if (ok())
      llvm::stable_sort(List,
                        [](auto *A, auto *B) { return A->Index < B->Index; });
  };
  ReadEvents("offers", Shows.Offers);
  ReadEvents("observable", Shows.Observable);
  Shows.IsEndless = accept("endless");
  Shows.KeepsGoing = accept("keeps_going");
  while (Tok.is("valid") || Tok.is("invalid")) {
    Scope Params(*this);
    Example &E = Shows.Examples.emplace_back();
    E.IsValid = advance().is("valid");
    E.IsPrefix = accept("prefix");
    if (!E.IsPrefix)
      expect("trace");
    E.Loc = Tok.location();
    E.Name = readText();
    E.Params = bindParams();
    expect("=");
    E.Steps = readExprs();
  }
}

Scenario Reader::readScenario() {
  Scenario S;
  auto ReadPoint = [&] { return PointId(readInteger(0, INT32_MAX)); };
  expect("(");
  readList(")", [&] { S.Points.push_back(ReadPoint()); });
  expect("{");
  while (ok() && !accept("}")) {
    Location Loc = Tok.location();
    if (accept("label")) {
      PointId P = ReadPoint();
      expect("=");
      S.Labels.emplace_back(P, readExpr());
    } else if (std::optional<unsigned> K = acceptAny(LinkNames)) {
      S.Links.push_back({Link::Kind(*K), ReadPoint(), ReadPoint(),
                         accept("no") ? readExpr() : nullptr, Loc});
    } else {
      expected("a label, a link or '}'");
    }
  }
  return S;
}

void Reader::readRule(Rule &R) {
  while (accept("clause")) {
    Clause &C = R.Clauses.emplace_back();
    C.Points.clear();
    expect("(");
    readList(")", [&] {
      Location Loc = Tok.location();
      C.Points.push_back({accept("_") ? "" : readText(), Loc});
    });
    expect("{");
    expect("when");
    C.Antecedent = readScenario();
    while (accept("then"))
      C.Consequents.push_back(readScenario());
    expect("}");
  }
}

Term Reader::readTerm() {
  Scope Nested(*this);
  Term T = {.Loc = Tok.location()};
  std::optional<unsigned> K = acceptAny(TermNames);
  if (!K)
    expected("'unit' or an operator");
  T.K = Term::Kind(K.value_or(0));
  if (T.K == Term::Step) {
    expect("(");
    T.Test = readExpr();
    expect(")");
    return T;
  }
  if (T.K == Term::Let) {
    T.Var = bindVariable();
    expect("in");
  } else if (T.K == Term::Repeat) {
    T.Min = readInteger(0, Term::Unbounded - 1);
    expect("..");
    if (!Tok.is("("))
      T.Max = readInteger(0, Term::Unbounded - 1);
  } else if (T.K == Term::Offering) {
    expect("{");
    readList("}", [&] { T.Events.push_back(readEvent()); });
  }
  if (T.K != Term::Reference) {
    expect("(");
    readList(")", [&] { T.Operands.push_back(readTerm()); });
    return T;
  }
  T.Loc = Tok.location();
  StringRef Name = readText();
  T.Target = Units.lookup(Name);
  if (!T.Target)
    fail(T.Loc, "no unit '" + Name + "' comes before this one");
  if (Tok.is("("))
    T.Args = readExprs();
  return T;
}

std::vector<Stmt> Reader::readBlock() {
  std::vector<Stmt> Body;
  expect("{");
  while (ok() && !accept("}")) {
    Scope Inner(*this);
    Stmt &S = Body.emplace_back(Stmt{.Loc = Tok.location()});
    std::optional<unsigned> K = acceptAny(StmtNames);
    if (!K)
      expected("a statement or '}'");
    S.K = Stmt::Kind(K.value_or(0));
    if (S.K == Stmt::Assign) {
      S.Place = readOperand();
      expect("=");
    }
    if (S.K == Stmt::Let || S.K == Stmt::Forall || S.K == Stmt::Choose) {
      auto [Key, Var] = readVariable();
      expect(S.K == Stmt::Let ? "=" : "in");
      S.Val = readExpr();
      S.Var = Bound.bind(Key, Var);
    } else if (S.K != Stmt::Step && S.K != Stmt::Fixpoint) {
      S.Val = readExpr();
    }
    if (S.K != Stmt::Assign && S.K != Stmt::Require && S.K != Stmt::Return)
      S.Body = readBlock();
    if (S.K == Stmt::If && accept("else"))
      S.Else = readBlock();
  }
  return Body;
}

Transition Reader::readTransition() {
  Transition T = {.Loc = Tok.location()};
  T.From = readInteger(0, INT32_MAX);
  expect("->");
  T.To = readInteger(0, INT32_MAX);
  T.IsReceive = accept("receive");
  if (!accept("internal"))
    T.Ev = readEvent();
  if (Tok.is("("))
    T.Args = readExprs(/*AllowAny=*/true);
  T.Returns = accept("returns");
  if (accept("when"))
    T.Guard = readExpr();
  if (Tok.is("{"))
    T.Body = readBlock();
  return T;
}

void Reader::readGuarded(GuardedAutomaton &A) {
  while (accept("var")) {
    StateVariable &V = A.Variables.emplace_back(StateVariable{bindVariable()});
    expect("=");
    V.Initial = accept("any") ? nullptr : readExpr();
    V.Where = accept("where") ? readExpr() : nullptr;
  }
  while (accept("state")) {
    readInteger(A.States.size(), A.States.size());
    Location Loc = Tok.location();
    A.States.push_back({readText(), Loc, accept("start"),
                        accept("final") ? readExpr() : nullptr});
  }
  while (accept("transition"))
    A.Transitions.push_back(readTransition());
  while (accept("invariant")) {
    Location Loc = Tok.location();
    StringRef Name = readText();
    expect("=");
    A.Invariants.push_back({Name, Loc, readExpr()});
  }
  while (accept("signal")) {
    Scope Params(*this);
    expect("$");
    Location Loc = Tok.location();
    const Signal *S = find(Signals, "signal");
    size_t Count = bindParams().size();
    if (!S || Count != S->Params.size())
      return fail(Loc, "the signal has other parameters than these");
    for (size_t I = 0; I != Count; ++I)
      Bound[Params.Size + I] = S->Params[I];
    expect("=");
    A.Signals.push_back({S, readExpr()});
  }
  while (Tok.is("fair")) {
    Scope Params(*this);
    Fairness &F = A.Fair.emplace_back(Fairness{.Loc = advance().location()});
    F.IsStrong = accept("strong");
    if (!F.IsStrong)
      expect("weak");
    F.IsReceive = accept("receive");
    F.Params = bindParams();
    expect("=");
    F.Steps = readExpr();
  }
  if (accept("views"))
    A.Views = readExprs();
  if (accept("hyperstates"))
    A.Hyperstates = readExprs();
  if (accept("goals"))
    A.Goals = readExprs();
}

const Network *Reader::readNetwork() {
  auto ReadPart = [&](GuardedAutomaton &Part) {
    Part.Loc = Tok.location();
    Part.Name = readText();
    expect("{");
    readInterface(Part.Shows);
    readGuarded(Part);
    expect("}");
  };
  auto Outer = std::exchange(Bound, {});
  Network *N = Ctx.create(Network());
  while (accept("member")) {
    GuardedAutomaton *Body = Ctx.create(GuardedAutomaton());
    ReadPart(*Body);
    expect("peer");
    Reference Ref = readReference();
    Member Own = {M.Symbols.findPeer(Ref.Name), 0, Body};
    if (!Own.P)
      fail(Ref.Loc, "unknown peer '" + Ref.Key + "'");
    if (Own.P && Own.P->IndexTy) {
      expect("[");
      Own.Index = readValue(*Own.P->IndexTy);
      expect("]");
    }
    expect("control");
    Own.Control = bindVariable();
    N->Members.push_back(Own);
  }
  while (accept("channel")) {
    Channel &C = N->Channels.emplace_back();
    C.From = readInteger(0, MaxMembers);
    expect("->");
    C.To = readInteger(0, MaxMembers);
    C.IsLossy = accept("lossy");
    expect("capacity");
    C.Capacity = readInteger(0, MaxQueueLength);
  }
  expect("whole");
  ReadPart(N->Whole);
  Bound = std::move(Outer);
  return N;
}

void Reader::readUnit(Role Purpose) {
  Scope Params(*this);
  auto Open = [&]<typename T>(std::unique_ptr<T> New) -> T & {
    T &U = M.add(std::move(New));
    U.Purpose = Purpose;
    U.Loc = Tok.location();
    U.Name = readText();
    if (Units.contains(U.Name))
      fail(U.Loc, "there is a unit named '" + U.Name + "' already");
    if constexpr (!std::is_same_v<T, Automaton>)
      U.Params = bindParams();
    expect("{");
    readInterface(U.Shows);
    return U;
  };
  if (accept("scenario")) {
    readRule(Open(std::make_unique<Rule>()));
  } else if (accept("composition")) {
    Composition &C = Open(std::make_unique<Composition>());
    C.Root = readTerm();
  } else if (accept("guarded")) {
    GuardedAutomaton &A = Open(std::make_unique<GuardedAutomaton>());
    readGuarded(A);
    if (Tok.is("member"))
      A.Peers = readNetwork();
  } else if (accept("automaton")) {
    readAutomaton(Open(std::make_unique<Automaton>()));
  } else {
    return expected("'scenario', 'composition', 'guarded' or 'automaton'");
  }
  expect("}");
  Units[M.Units.back()->Name] = M.Units.back().get();
}
