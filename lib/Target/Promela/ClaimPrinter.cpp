//===- ClaimPrinter.cpp - Graphs as never claims --------------------------===//

#include "ClaimPrinter.h"
#include "fvs/Engine/LookAhead.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::promela;

namespace {

/// Evaluates a predicate on the variables that hold the latest step, or on the
/// signals of the state after it.
class LatestStep : public Symbolic {
public:
  explicit LatestStep(Program &P, bool InThisState = false)
      : Symbolic(P), P(P), InThisState(InThisState) {}

private:
  Datum leaf(const Expr &E, ArrayRef<Datum> Args) override {
    if (E.K == Expr::IsEvent)
      return {P.equal(P.EventCell, P.eventCode(E.Ev))};
    if (E.K == Expr::Argument)
      return P.arguments(*E.Ev)[E.Imm].Cells;
    if (E.K != Expr::Observe || E.Sig->isGhost())
      return unknown(E);
    auto [T, Cells] = P.signal(*E.Sig);
    if (InThisState)
      Cells = P.Defined[E.Sig];
    if (!P.Defined.contains(E.Sig)) {
      P.checkChoosable(*E.Sig->Ty);
      Data::forEachTerm(Cells, [&](Term C) { P.FullyChosen.insert(C); });
    }
    for (const Datum &Arg : Args) {
      Cells = P.part(*T, Cells, Arg);
      T = T->Element;
    }
    return Cells;
  }

  Program &P;
  bool InThisState;
};

} // namespace

Label ClaimPrinter::condition(StringRef Name, Term T) {
  if (T->isConstant())
    return T->isTrue() ? TrueLabel : FalseLabel;
  const Signal *Flag =
      M.Ctx.create(Signal{.Name = M.Ctx.save(Name), .Ty = M.Ctx.boolType()});
  DimId D = M.Labels.observation(*Flag);
  Conditions[D] = P.named(Name, T);
  return M.Labels.equals(D, 1);
}

/// The states whose signals some step in \p L has. \p L tests nothing else.
Term ClaimPrinter::canHoldNext(Label L) {
  if (M.Labels.isLeaf(L))
    return L == TrueLabel ? P.True : P.False;
  if (Term Known = Possible.lookup(L))
    return Known;
  DimId D = M.Labels.dimension(L);
  const Dimension &Meaning = M.Labels.describe(D);
  LatestStep In(P, /*InThisState=*/true);
  Datum Now = Meaning.Test ? Datum{In.test(*Meaning.Test)}
                           : P.cellsOf(Meaning, /*InThisState=*/true);
  SmallVector<Term> Ways;
  for (size_t I = 0; I != M.Labels.arcs(L).size(); ++I) {
    Term Rest = canHoldNext(M.Labels.arcs(L)[I].Child);
    if (Rest->isFalse())
      continue;
    auto [Low, High] = M.Labels.values(L, I);
    SmallVector<Term> Tests;
    if (Meaning.Test)
      Tests = {P.negate(In.Alive), Low ? Now.Scalar : P.negate(Now.Scalar)};
    else if (Meaning.Ty->isInteger())
      Tests = {P.within(Now.Scalar, Low, High)};
    else if (uint64_t(High) - uint64_t(Low) >= Data::MostValues)
      P.giveUp("'" + M.Labels.name(D) + "' cannot be spelled out");
    else
      for (Value Code = Low; Code <= High; ++Code)
        Tests.push_back(P.same(
            *Meaning.Ty, Now, P.datum(*Meaning.Ty, *M.Labels.decode(D, Code))));
    Ways.push_back(P.both(P.any(Tests), Rest));
  }
  return Possible[L] = P.any(Ways);
}

Label ClaimPrinter::rulingOut(Label Allowed) {
  auto IsOpen = [&](DimId D) {
    return !isSettledBy(M.Labels.describe(D), [&](const Signal *Sig) {
      return P.Defined.contains(Sig);
    });
  };
  Diagram::Memo Done;
  Allowed = M.Labels.exists(Allowed, IsOpen, Done);
  auto [Entry, IsNew] = RuledOut.try_emplace(Allowed, FalseLabel);
  if (!IsNew || Allowed == TrueLabel)
    return Entry->second;
  Term Stuck = P.negate(canHoldNext(Allowed));
  // A signal with no value rules nothing out.
  for (DimId D : M.Labels.support(Allowed)) {
    auto Require = [&](const Signal *Sig) {
      if (P.Known.contains(Sig))
        Stuck = P.both(P.Known[Sig].second, Stuck);
      return true;
    };
    isSettledBy(M.Labels.describe(D), Require);
  }
  return Entry->second =
             M.Labels.conjoin(condition(P.identifier("test_", "stuck"), Stuck),
                              upTo(Moment::Ready));
}

LabelFormulas::Formula ClaimPrinter::spell(Term T) {
  if (!TermPrinter::isSmall(T))
    T = P.named(P.identifier("test_", "label"), T);
  std::string Text = TermPrinter().print(T);
  if (T->K >= Node::Equal && T->K <= Node::LessEqual) {
    Opposites[Text] = P.negate(T);
    return {Text, Formula::Comparison};
  }
  return {T->K <= Node::Cell ? Text : "(" + Text + ")"};
}

LabelFormulas::Formula ClaimPrinter::negate(const Formula &F) {
  if (auto It = Opposites.find(F.Text); It != Opposites.end())
    return {TermPrinter().print(It->second), Formula::Comparison};
  return LabelFormulas::negate(F);
}

std::string ClaimPrinter::define(StringRef Text) {
  std::string Name = P.identifier("test_", "label");
  P.Macros += ("#define " + Name + " (" + Text + ")\n").str();
  return Name;
}

uint64_t ClaimPrinter::countTests(DimId D, Intervals Values) {
  if (D != Letters::EventDim && !M.Labels.describe(D).Ty->isInteger())
    return Values.back().High == INT64_MAX
               ? UINT64_MAX
               : LabelFormulas::countTests(D, Values);
  return Values.size();
}

void ClaimPrinter::addEventTests(Intervals Values,
                                 SmallVectorImpl<Formula> &Tests) {
  Value Last = P.Codes.size() - 1;
  for (auto [Low, High] : Values) {
    High = std::min(High, Last);
    if (High - Low < (High < P.code(Moment::Other) ? 4 : 2)) {
      for (Value V = Low; V <= High; ++V)
        Tests.push_back(spell(P.equal(P.EventCell, P.Codes[V])));
      continue;
    }
    Term IsAbove = P.atMost(P.Codes[Low], P.EventCell);
    Tests.push_back(
        spell(P.both(IsAbove, P.atMost(P.EventCell, P.Codes[High]))));
  }
}

void ClaimPrinter::addTests(DimId D, Intervals Values,
                            SmallVectorImpl<Formula> &Tests) {
  if (D == Letters::EventDim)
    return addEventTests(Values, Tests);
  if (Term Known = Conditions.lookup(D))
    return Tests.push_back(spell(Known));
  const Dimension &Meaning = M.Labels.describe(D);
  if (Meaning.Test) {
    LatestStep In(P);
    Term Holds = In.test(*Meaning.Test);
    // Where it has no value, neither it nor its negation may be trusted.
    if (!In.Troubles.empty())
      P.giveUp("'" + M.Labels.name(D) + "' may have no value");
    return Tests.push_back(spell(Holds));
  }
  const Type &T = *Meaning.Ty;
  Datum Cells = P.cellsOf(Meaning);
  bool IsFree = Meaning.Sig && !P.Defined.contains(Meaning.Sig);
  if (IsFree && !T.isInteger())
    P.checkChoosable(T);
  for (auto [Low, High] : Values) {
    if (!T.isInteger()) {
      for (Value Code = Low; Code <= High && P.ok(); ++Code)
        Tests.push_back(
            spell(P.same(T, Cells, P.datum(T, *M.Labels.decode(D, Code)))));
      continue;
    }
    Tests.push_back(spell(P.within(Cells.Scalar, Low, High)));
    if (!IsFree)
      continue;
    // A value on each side of each bound stands for all the others.
    std::set<Term, Program::ByValue> &Cuts = P.Cuts[Cells.Scalar];
    if (Low != T.Low)
      Cuts.insert({P.datum(T, Low - 1).Scalar, P.datum(T, Low).Scalar});
    if (High != T.High)
      Cuts.insert({P.datum(T, High).Scalar, P.datum(T, High + 1).Scalar});
  }
}

std::string ClaimPrinter::print(StringRef Name, ArrayRef<Graph> Branches) {
  // SPIN marks states and not edges, so a state is split by the mark that led
  // to it.
  using Place = std::tuple<unsigned, StateId, unsigned>;
  llvm::SetVector<Place> Places;
  llvm::DenseMap<Place, size_t> Numbers;
  auto NameOf = [&](Place At) {
    Places.insert(At);
    size_t Number = Numbers.try_emplace(At, Places.size()).first->second;
    return (std::get<2>(At) ? "accept_" : "wait_") + std::to_string(Number);
  };
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  auto PrintHit = [&](Label On) {
    OS << "  :: atomic { " << text(On) << " -> assert(false) }\n";
  };
  auto PrintEdges = [&](unsigned Branch, StateId S) {
    const Graph &G = Branches[Branch];
    for (Edge E : G.edges(S)) {
      if (G.isFinal(E.To)) {
        PrintHit(E.On);
        continue;
      }
      bool Accepts = G.Accept.accepts(E.Marks);
      OS << "  :: " << text(E.On) << " -> goto "
         << NameOf({Branch, E.To, Accepts}) << '\n';
    }
    return !G.edgeIds(S).empty();
  };

  // A lone start state may wait for the system to start by itself.
  Label Starting = moments(Moment::Starting, Moment::Starting);
  auto Waits = [&](const Graph &G) {
    return G.Starts.size() == 1 &&
           llvm::any_of(G.edges(G.Starts[0]), [&](Edge E) {
             return E.To == G.Starts[0] && M.Labels.implies(Starting, E.On);
           });
  };
  OS << "never " << Name << " {\n";
  if (Branches.size() == 1 && Waits(Branches[0])) {
    NameOf({0, Branches[0].Starts[0], false});
  } else {
    OS << "start:\n  if\n  :: event == STARTING -> goto start\n";
    for (auto [I, G] : llvm::enumerate(Branches))
      for (StateId S : G.Starts)
        if (G.isFinal(S))
          PrintHit(moments(Moment::Ready, Moment::Ready));
        else
          PrintEdges(I, S);
    OS << "  fi;\n";
  }
  for (size_t Next = 0; Next != Places.size(); ++Next) {
    auto [Branch, S, Accepts] = Places[Next];
    OS << NameOf(Places[Next]) << ":\n  if\n";
    if (!PrintEdges(Branch, S))
      OS << "  :: false\n";
    OS << "  fi;\n";
  }
  // After an assertion that is told not to stop the search.
  OS << "  false\n}\n";
  return Text;
}
