//===- PrintText.cpp - Declarations and units in .air text ----------------===//

#include "TextPrinter.h"
#include "TextSyntax.h"
#include "fvs/IR/Network.h"
#include "fvs/IR/Text.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::air;

void Printer::printSignals(raw_ostream &OS) {
  for (const Signal *S : M.Symbols.signals()) {
    Scope Params(*this);
    OS << "signal " << SignalNames[S->K] << " $" << spellName(S->Name)
       << bindAll(S->Params) << ": " << type(*S->Ty) << '\n';
  }
  // Definitions come last, as they may read one another.
  for (const Signal *S : M.Symbols.signals()) {
    if (S->K != Signal::DefinedGhost)
      continue;
    Scope Params(*this);
    bindAll(S->Params);
    OS << "define $" << spellName(S->Name) << " = " << expr(*S->Initial)
       << " {\n";
    for (const GhostClause &C : S->Clauses)
      OS << "  on " << expr(*C.When) << " then " << expr(*C.Val) << '\n';
    OS << "}\n";
  }
}

void Printer::printAlphabet(raw_ostream &OS) {
  for (const Peer *P : M.Symbols.peers()) {
    OS << "peer " << spellName(P->Name);
    if (P->IndexTy)
      OS << '[' << type(*P->IndexTy) << ']';
    OS << '\n';
  }
  for (const Event *E : M.Symbols.events()) {
    OS << "event " << spellEvent(E);
    if (!E->Params.empty())
      OS << '(' << fields(E->Params) << ')';
    for (auto [Keyword, End] :
         {std::pair(" from ", E->Sender), std::pair(" to ", E->Receiver)}) {
      if (End.P)
        OS << Keyword << spellName(End.P->Name);
      if (End.Index)
        OS << '[' << expr(*End.Index) << ']';
    }
    OS << '\n';
  }
  printSignals(OS);
}

/// Stating the order of the dimensions makes the reader's diagrams, and so its
/// formulas, the same as ours.
void Printer::printDimensions(raw_ostream &OS, ArrayRef<Label> Labels) {
  std::vector<DimId> Dims = M.Labels.support(Labels);
  llvm::erase(Dims, Letters::EventDim);
  llvm::SetVector<const Variable *> Free;
  std::vector<const Expr *> Tests;
  for (DimId D : Dims) {
    const Expr *Test = M.Labels.describe(D).Test;
    if (!Test)
      continue;
    Predicates[D] = Tests.size();
    Tests.push_back(Test);
    SmallVector<const Variable *> Own;
    Test->walk([&](const Expr &E) {
      if (bindsVariable(E.K))
        Own.push_back(E.Var);
      else if (E.K == Expr::Read && !llvm::is_contained(Own, E.Var))
        Free.insert(E.Var);
    });
  }
  if (!Tests.empty()) {
    Scope Unknowns(*this);
    OS << "predicates" << bindAll(Free.getArrayRef()) << " {\n";
    for (auto [I, Test] : llvm::enumerate(Tests))
      OS << "  ?" << I << " = " << expr(*Test) << '\n';
    OS << "}\n";
  }
  if (Dims.size() > 1) {
    OS << "order (";
    llvm::interleaveComma(Dims, OS,
                          [&](DimId D) { OS << spellDimension(D).Text; });
    OS << ")\n";
  }
}

void Printer::printInterface(raw_ostream &OS, const Interface &Shows) {
  auto PrintEvents = [&](StringRef Keyword, ArrayRef<const Event *> Events) {
    if (Events.empty())
      return;
    OS << "  " << Keyword << " (";
    llvm::interleaveComma(Events, OS, [&](auto *E) { OS << spellEvent(E); });
    OS << ")\n";
  };
  PrintEvents("offers", Shows.Offers);
  PrintEvents("observable", Shows.Observable);
  if (Shows.IsEndless)
    OS << "  endless\n";
  if (Shows.KeepsGoing)
    OS << "  keeps_going\n";
  for (const Example &E : Shows.Examples) {
    Scope Params(*this);
    OS << (E.IsValid ? "  valid " : "  invalid ")
       << (E.IsPrefix ? "prefix " : "trace ") << spellName(E.Name)
       << bindAll(E.Params) << " = " << exprs(E.Steps) << '\n';
  }
}

void Printer::printScenario(raw_ostream &OS, StringRef Keyword,
                            const Scenario &S) {
  OS << "    " << Keyword << " (";
  llvm::interleaveComma(S.Points, OS);
  OS << ") {\n";
  for (auto [Point, Test] : S.Labels)
    OS << "      label " << Point << " = " << expr(*Test) << '\n';
  for (const Link &L : S.Links) {
    OS << "      " << LinkNames[L.K] << ' ' << L.From << ' ' << L.To;
    if (L.Forbidden)
      OS << " no " << expr(*L.Forbidden);
    OS << '\n';
  }
  OS << "    }\n";
}

void Printer::printRule(raw_ostream &OS, const Rule &R) {
  for (const Clause &C : R.Clauses) {
    OS << "  clause (";
    llvm::interleaveComma(C.Points, OS, [&](const Point &P) {
      OS << (P.Name.empty() ? "_" : spellName(P.Name));
    });
    OS << ") {\n";
    printScenario(OS, "when", C.Antecedent);
    for (const Scenario &S : C.Consequents)
      printScenario(OS, "then", S);
    OS << "  }\n";
  }
}

void Printer::printTerm(raw_ostream &OS, const Term &T) {
  OS << TermNames[T.K];
  if (T.K == Term::Reference) {
    OS << ' ' << spellName(T.Target->Name)
       << (T.Args.empty() ? "" : exprs(T.Args));
    return;
  }
  Scope Nested(*this);
  if (T.K == Term::Let) {
    OS << ' ' << bind(*T.Var) << " in ";
  } else if (T.K == Term::Repeat) {
    OS << ' ' << T.Min << ".."
       << (T.Max == Term::Unbounded ? "" : std::to_string(T.Max)) << ' ';
  } else if (T.K == Term::Offering) {
    OS << " {";
    llvm::interleaveComma(T.Events, OS, [&](auto *E) { OS << spellEvent(E); });
    OS << "} ";
  }
  OS << '(' << (T.Test ? expr(*T.Test) : "");
  llvm::interleaveComma(T.Operands, OS,
                        [&](const Term &Operand) { printTerm(OS, Operand); });
  OS << ')';
}

void Printer::printBlock(raw_ostream &OS, ArrayRef<Stmt> Body,
                         unsigned Indent) {
  OS << " {\n";
  for (const Stmt &S : Body) {
    Scope Inner(*this);
    OS.indent(Indent + 2) << StmtNames[S.K];
    if (S.Place)
      OS << ' ' << expr(*S.Place) << " =";
    if (S.Val) {
      std::string Val = expr(*S.Val);
      if (S.Var)
        OS << ' ' << bind(*S.Var) << (S.K == Stmt::Let ? " =" : " in");
      OS << ' ' << Val;
    }
    if (S.K != Stmt::Assign && S.K != Stmt::Require && S.K != Stmt::Return)
      printBlock(OS, S.Body, Indent + 2);
    if (!S.Else.empty())
      printBlock(OS << " else", S.Else, Indent + 2);
    OS << '\n';
  }
  OS.indent(Indent) << '}';
}

void Printer::printTransition(raw_ostream &OS, const Transition &T) {
  OS << "  transition " << T.From << " -> " << T.To
     << (T.IsReceive ? " receive " : " ")
     << (T.Ev ? spellEvent(T.Ev) : "internal");
  if (!T.Args.empty())
    OS << exprs(T.Args);
  if (T.Returns)
    OS << " returns";
  if (T.Guard)
    OS << " when " << expr(*T.Guard);
  if (!T.Body.empty())
    printBlock(OS, T.Body, 2);
  OS << '\n';
}

void Printer::printGuarded(raw_ostream &OS, const GuardedAutomaton &A) {
  for (const StateVariable &V : A.Variables) {
    OS << "  var " << bind(*V.Var) << " = "
       << (V.Initial ? expr(*V.Initial) : "any");
    if (V.Where)
      OS << " where " << expr(*V.Where);
    OS << '\n';
  }
  for (auto [I, S] : llvm::enumerate(A.States)) {
    OS << "  state " << I << ' ' << spellName(S.Name)
       << (S.IsStart ? " start" : "");
    if (S.Final)
      OS << " final " << expr(*S.Final);
    OS << '\n';
  }
  for (const Transition &T : A.Transitions)
    printTransition(OS, T);
  for (const Invariant &I : A.Invariants)
    OS << "  invariant " << spellName(I.Name) << " = " << expr(*I.Holds)
       << '\n';
  for (const SignalDefinition &D : A.Signals) {
    Scope Params(*this);
    OS << "  signal $" << spellName(D.Sig->Name) << bindAll(D.Sig->Params)
       << " = " << expr(*D.Val) << '\n';
  }
  for (const Fairness &F : A.Fair) {
    Scope Params(*this);
    OS << "  fair " << (F.IsStrong ? "strong" : "weak")
       << (F.IsReceive ? " receive" : "") << bindAll(F.Params) << " = "
       << expr(*F.Steps) << '\n';
  }
  for (auto [Keyword, List] :
       {std::pair("views", &A.Views), std::pair("hyperstates", &A.Hyperstates),
        std::pair("goals", &A.Goals)})
    if (!List->empty())
      OS << "  " << Keyword << ' ' << exprs(*List) << '\n';
}

void Printer::printNetwork(raw_ostream &OS, const Network &N) {
  auto PrintPart = [&](const GuardedAutomaton &Part) {
    OS << spellName(Part.Name) << " {\n";
    printInterface(OS, Part.Shows);
    printGuarded(OS, Part);
    OS << '}';
  };
  auto Outer = std::exchange(Bound, {});
  for (const Member &Own : N.Members) {
    OS << "member ";
    PrintPart(*Own.Body);
    OS << " peer " << spellName(Own.P->Name);
    if (Own.P->IndexTy)
      OS << '[' << spellValue(*Own.P->IndexTy, Own.Index) << ']';
    OS << " control " << bind(*Own.Control) << '\n';
  }
  for (const Channel &C : N.Channels)
    OS << "channel " << C.From << " -> " << C.To << (C.IsLossy ? " lossy" : "")
       << " capacity " << C.Capacity << '\n';
  OS << "whole ";
  PrintPart(N.Whole);
  OS << '\n';
  Bound = std::move(Outer);
}

/// All but the states of a flat automaton, and the closing brace.
void Printer::printUnit(raw_ostream &OS, const Unit &U) {
  Scope Params(*this);
  auto Open = [&](StringRef Keyword, ArrayRef<const Variable *> Vars) {
    OS << '\n'
       << RoleNames[int(U.Purpose)] << ' ' << Keyword << ' '
       << spellName(U.Name) << bindAll(Vars) << " {\n";
    printInterface(OS, U.Shows);
  };
  if (const auto *R = dyn_cast<Rule>(&U)) {
    Open("scenario", R->Params);
    printRule(OS, *R);
  } else if (const auto *C = dyn_cast<Composition>(&U)) {
    Open("composition", C->Params);
    printTerm(OS << "  ", C->Root);
    OS << '\n';
  } else if (const auto *A = dyn_cast<GuardedAutomaton>(&U)) {
    Open("guarded", A->Params);
    printGuarded(OS, *A);
    if (A->Peers)
      printNetwork(OS, *A->Peers);
  } else {
    Open("automaton", {});
  }
}

void Printer::printStates(raw_ostream &OS, const Automaton &A) {
  const Graph &G = A.G;
  OS << "  start (";
  llvm::interleaveComma(G.Starts, OS);
  G.Accept.print(OS << ")\n  accept ");
  OS << '\n';
  for (StateId S : G.states()) {
    OS << "  state " << S;
    if (!A.StateNames.empty())
      printString(OS << ' ', A.StateNames[S]);
    OS << (G.isFinal(S) ? " final\n" : "\n");
    for (Edge E : G.edges(S)) {
      OS << "    " << text(E.On) << " -> " << E.To;
      for (MarkSet Left = E.Marks; Left; Left &= Left - 1)
        OS << (Left == E.Marks ? " {" : ", ") << llvm::countr_zero(Left);
      OS << (E.Marks ? "}\n" : "\n");
    }
  }
  for (const Fault &F : A.Faults) {
    printString(OS << "  fault " << F.State << ' ', F.Message);
    if (!F.Invariant.empty())
      OS << " invariant " << spellName(F.Invariant);
    OS << '\n';
  }
}

void Printer::print(raw_ostream &OS) {
  Listed.insert(M.Types.begin(), M.Types.end());
  Listed.insert(M.Functions.begin(), M.Functions.end());
  for (const Type *T : M.Types)
    type(*T);
  for (const Function *F : M.Functions)
    function(*F);
  std::string Alphabet, Dimensions;
  llvm::raw_string_ostream AlphabetOS(Alphabet), DimensionsOS(Dimensions);
  printAlphabet(AlphabetOS);

  std::vector<Label> Labels;
  for (const Automaton *A : M.all<Automaton>())
    llvm::append_range(Labels, A->G.labels());
  printDimensions(DimensionsOS, Labels);
  for (Label L : Labels)
    text(L);

  std::vector<std::string> Units;
  for (const std::unique_ptr<Unit> &U : M.Units) {
    llvm::raw_string_ostream UnitOS(Units.emplace_back());
    printUnit(UnitOS, *U);
  }

  OS << "air " << Version << '\n';
  if (OpaqueValues.size() > 1) {
    OS << "names (";
    llvm::interleaveComma(OpaqueValues, OS,
                          [&](Value V) { printString(OS, M.Ctx.text(V)); });
    OS << ")\n";
  }
  OS << Types << Functions << Alphabet << Actions << Dimensions;
  for (const std::string &Definition : definitions())
    OS << "label " << Definition << '\n';
  for (auto [U, Text] : llvm::zip_equal(M.Units, Units)) {
    OS << Text;
    if (const auto *A = dyn_cast<Automaton>(U.get()))
      printStates(OS, *A);
    OS << "}\n";
  }
}

void fvs::printModule(Module &M, raw_ostream &OS) { Printer(M).print(OS); }
