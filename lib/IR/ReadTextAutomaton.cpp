//===- ReadTextAutomaton.cpp - Reading the flat automata of .air ----------===//

#include "TextReader.h"

using namespace fvs;
using namespace fvs::air;

/// An argument of \p Ev, which has been read; without one, a signal or a
/// predicate.
std::optional<DimId> Reader::readDimension(const Event *Ev) {
  Location Loc = Tok.location();
  if (!Ev && accept("?")) {
    Value Index = readInteger(0);
    if (size_t(Index) >= Predicates.size())
      fail(Loc, "unknown predicate ?" + Twine(Index));
    if (!ok())
      return std::nullopt;
    return M.Labels.predicate(*Predicates[Index]);
  }
  unsigned Param = 0;
  const Signal *Sig = nullptr;
  SmallVector<Value> Args, Path;
  if (Ev) {
    expect(".");
    Param = readField(Ev->Params);
  } else {
    expect("$");
    Sig = find(Signals, "signal");
  }
  if (Sig ? Sig->K == Signal::DefinedGhost : Ev && Ev->IsInternal)
    fail(Loc, "only a predicate can read this in a label");
  if (!ok())
    return std::nullopt;
  if (Sig && !Sig->Params.empty()) {
    for (const Variable *P : Sig->Params) {
      expect(Args.empty() ? "(" : ",");
      Args.push_back(readValue(*P->Ty));
    }
    expect(")");
  }
  const Type *T = Ev ? Ev->Params[Param].Ty : Sig->Ty;
  while (T->K == Type::Record) {
    expect(".");
    Path.push_back(readField(T->Fields));
    if (!ok())
      return std::nullopt;
    T = T->Fields[Path.back()].Ty;
  }
  if (!ok())
    return std::nullopt;
  return Ev ? M.Labels.argument(*Ev, Param, Path)
            : M.Labels.observation(*Sig, Args, Path);
}

Label Reader::readComparison(DimId D) {
  Letters &L = M.Labels;
  const Type &T = *L.describe(D).Ty;
  if (T.K == Type::Bool)
    return L.equals(D, 1);
  if (T.isInteger()) {
    if (accept("<="))
      return L.between(D, T.Low, readValue(T));
    if (accept(">")) {
      expect("=");
      return L.between(D, readValue(T), T.High);
    }
    if (accept("in")) {
      Value Low = readValue(T);
      expect("..");
      return L.between(D, Low, readValue(T));
    }
  }
  bool IsEqual = !accept("!=");
  if (IsEqual)
    expect("==");
  Value V = readValue(T);
  std::optional<Value> Code = ok() ? L.encode(D, V) : std::nullopt;
  Label Equal = Code ? L.equals(D, *Code) : FalseLabel;
  return IsEqual ? Equal : L.negate(Equal);
}

Label Reader::readEventTest() {
  Letters &L = M.Labels;
  expect("@");
  if (accept("_")) {
    // Events that only other files declare are other steps to this one.
    std::vector<Label> Declared;
    for (const auto &Entry : Events)
      if (!Entry.second->IsInternal)
        Declared.push_back(L.event(Entry.second));
    return L.negate(L.disjoin(Declared));
  }
  Location Loc = Tok.location();
  const Event *Ev = find(Events, "event");
  if (Ev && Ev->IsInternal)
    fail(Loc, "an internal action is no letter; write 'internal'");
  if (!ok())
    return FalseLabel;
  if (Tok.is(".")) {
    std::optional<DimId> D = readDimension(Ev);
    return D ? readComparison(*D) : FalseLabel;
  }
  Label Result = L.event(Ev);
  if (!Tok.is("("))
    return Result;
  for (auto [I, Param] : llvm::enumerate(Ev->Params)) {
    expect(I ? "," : "(");
    if (accept("_"))
      continue;
    if (Value V = readValue(*Param.Ty); ok())
      Result = L.conjoin(Result, L.argumentIs(*Ev, I, V));
  }
  expect(")");
  return Result;
}

Label Reader::readLabelAtom() {
  Scope Nested(*this);
  if (Tok.is("@"))
    return readEventTest();
  if (accept("!"))
    return M.Labels.negate(readLabelAtom());
  if (accept("(")) {
    Label Inner = readLabel();
    expect(")");
    return Inner;
  }
  if (Tok.is("true") || Tok.is("false"))
    return advance().is("true") ? TrueLabel : FalseLabel;
  if (Tok.is("^")) {
    Location Loc = advance().location();
    Value Number = readInteger(1);
    if (size_t(Number) <= NamedLabels.size())
      return NamedLabels[Number - 1];
    fail(Loc, "unknown label ^" + Twine(Number));
  }
  if (!Tok.is("$") && !Tok.is("?"))
    expected("a label");
  std::optional<DimId> D = readDimension(nullptr);
  return D ? readComparison(*D) : FalseLabel;
}

Label Reader::readLabel() {
  SmallVector<Label> Terms;
  do {
    SmallVector<Label> Factors;
    do
      Factors.push_back(readLabelAtom());
    while (accept("&&"));
    // Later tests lie deeper, so this order builds each node once.
    Label Term = TrueLabel;
    for (Label Factor : llvm::reverse(Factors))
      Term = M.Labels.conjoin(Factor, Term);
    Terms.push_back(Term);
  } while (accept("||"));
  return M.Labels.disjoin(Terms);
}

Acceptance Reader::readAcceptance() {
  Scope Nested(*this);
  auto ReadAtom = [&] {
    std::optional<unsigned> K = acceptAny({"f", "t", "Inf", "Fin"});
    if (K == Acceptance::False || K == Acceptance::True)
      return *K ? Acceptance::all() : Acceptance::none();
    if (!accept("(")) {
      expected(K ? "'('" : "an acceptance condition");
      return Acceptance::none();
    }
    Acceptance Atom =
        K ? Acceptance::inf(readInteger(0, MaxMarks - 1)) : readAcceptance();
    expect(")");
    return K == Acceptance::Fin ? ~Atom : Atom;
  };
  Acceptance Result = Acceptance::none();
  do {
    Acceptance Term = ReadAtom();
    while (accept("&"))
      Term = Term & ReadAtom();
    Result = Result | Term;
  } while (accept("|"));
  return Result;
}

void Reader::readEdge(Graph &G) {
  StringRef Rest(Tok.Text.begin(), Text.end() - Tok.Text.begin());
  StringRef Spelling = Rest.take_front(Rest.find("->"));
  Edge E;
  if (auto It = SeenLabels.find(Spelling);
      It != SeenLabels.end() && Spelling.size() != Rest.size()) {
    E.On = It->second;
    resume(Rest.drop_front(Spelling.size() + 2));
  } else {
    E.On = accept("internal") ? InternalLabel : readLabel();
    if (Tok.Text.begin() == Spelling.end())
      SeenLabels[Spelling] = E.On;
    expect("->");
  }
  Location Loc = Tok.location();
  E.To = readInteger(0, NoState - 1);
  if (E.To >= FurthestState.first)
    FurthestState = {E.To, Loc};
  if (accept("{"))
    readList("}", [&] { E.Marks |= markBit(readInteger(0, MaxMarks - 1)); });
  G.addEdge(E);
}

void Reader::readAutomaton(Automaton &A) {
  Graph &G = A.G;
  FurthestState = {0, {}};
  expect("start");
  expect("(");
  readList(")", [&] { G.Starts.push_back(readInteger(0, NoState - 1)); });
  expect("accept");
  G.Accept = readAcceptance();
  while (accept("state")) {
    readInteger(G.numStates(), G.numStates());
    if (Tok.K == Token::String)
      A.StateNames.push_back(readText());
    G.addState(accept("final"));
    while (ok() && !Tok.is("state") && !Tok.is("}") && !Tok.is("fault"))
      readEdge(G);
  }
  if (auto [State, Loc] = FurthestState; Loc.isValid() &&
                                         State >= G.numStates() &&
                                         (Tok.is("}") || Tok.is("fault")))
    fail(Loc, "there is no state " + Twine(State));
  while (accept("fault")) {
    Fault &F = A.Faults.emplace_back(Fault{.Loc = Tok.location()});
    F.State = readInteger(0, NoState - 1);
    F.Message = readText();
    if (accept("invariant"))
      F.Invariant = readText();
  }
}
