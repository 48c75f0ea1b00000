//===- Degeneralize.cpp - Simpler acceptance conditions -------------------===//

#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Analysis/Components.h"
#include "fvs/Support/InternTable.h"

using namespace fvs;

static constexpr size_t MaxTerms = 1 << 12;

void fvs::simplifyMarks(Graph &G) {
  if (!G.Accept.isConstant()) {
    Components All(G);
    MarkSet OnSome = 0, OnAll = ~MarkSet(0);
    for (uint32_t C = 0; C != All.size(); ++C)
      if (Components::Summary Inside = All.summarize(G, C); Inside.HasCycle) {
        OnSome |= Inside.OnSome;
        OnAll &= Inside.OnAll;
      }
    G.Accept = G.Accept.assume(OnAll & OnSome, ~OnSome);
  }
  if (G.Accept.isConstant())
    return G.dropMarks(G.Accept.kind() == Acceptance::True);

  MarkSet Used = G.Accept.marks();
  auto NumberOf = [Used](unsigned Mark) {
    return llvm::popcount(Used & (markBit(Mark) - 1));
  };
  bool HasGaps = (Used & (Used + 1)) != 0;
  for (EdgeId Id = 0; Id != G.numEdges(); ++Id) {
    MarkSet Old = G.edge(Id).Marks & Used, New = HasGaps ? 0 : Old;
    for (; HasGaps && Old; Old &= Old - 1)
      New |= markBit(NumberOf(llvm::countr_zero(Old)));
    G.setMarks(Id, New);
  }
  if (HasGaps)
    G.Accept = G.Accept.replace(
        [&](unsigned Mark) { return Acceptance::inf(NumberOf(Mark)); });
}

namespace {

/// One way to be accepted: none of the first marks recur, and all the second.
struct Term {
  MarkSet Fin = 0, Inf = 0;
};
using Terms = SmallVector<Term, 1>;

} // namespace

/// The disjunctive normal form of \p A, unless that is too large.
static std::optional<Terms> termsOf(const Acceptance &A) {
  if (A.isConstant())
    return Terms(A.kind() == Acceptance::True);
  if (A.operands().empty())
    return Terms{{A.finMarks(), A.marks() & ~A.finMarks()}};
  bool IsAnd = A.kind() == Acceptance::And;
  Terms Result(IsAnd);
  for (const Acceptance &Operand : A.operands()) {
    std::optional<Terms> More = termsOf(Operand);
    if (!More || (IsAnd ? Result.size() * More->size()
                        : Result.size() + More->size()) > MaxTerms)
      return std::nullopt;
    if (!IsAnd) {
      Result.append(*More);
      continue;
    }
    for (Term Old : std::exchange(Result, {}))
      for (Term New : *More)
        if (!((Old.Fin | New.Fin) & (Old.Inf | New.Inf)))
          Result.push_back({Old.Fin | New.Fin, Old.Inf | New.Inf});
  }
  return Result;
}

Expected<Graph> fvs::toBuchi(Graph G, Budget &Limits) {
  simplifyMarks(G);
  if (G.Accept.isConstant() || G.Accept.kind() == Acceptance::Inf)
    return G;

  Components All(G);
  std::vector<Terms> Ways(All.size());
  for (uint32_t C = 0; C != All.size(); ++C) {
    Components::Summary Inside = All.summarize(G, C);
    if (!Inside.HasCycle)
      continue;
    auto Found = termsOf(G.Accept.assume(Inside.OnAll, ~Inside.OnSome));
    if (!Found)
      return limitError("the acceptance condition has more than " +
                        Twine(MaxTerms) + " cases");
    Ways[C] = std::move(*Found);
  }

  // A state is an old one, the term that the run has chosen to meet, and the
  // lowest mark that it has yet to see. A run that has chosen among several
  // terms stays in its component.
  constexpr uint32_t Undecided = UINT32_MAX;
  auto NeedsChoice = [&](StateId S) {
    const Terms &Own = Ways[All.of(S)];
    return Own.size() != 1 || Own[0].Fin;
  };
  InternTable States(3);
  auto Enter = [&](StateId S) {
    return States.insert({S, NeedsChoice(S) ? Undecided : 0, 0});
  };
  Graph Result;
  Result.Accept = Acceptance::inf(0);
  for (StateId S : G.Starts)
    Result.Starts.push_back(Enter(S));
  for (StateId Id = 0; Id != States.size(); ++Id) {
    if (Error E = Limits.check(States.size(), "the Büchi automaton"))
      return E;
    uint32_t S = States[Id][0], Chosen = States[Id][1], Level = States[Id][2];
    const Terms &Own = Ways[All.of(S)];
    Result.addState(G.isFinal(S));
    for (Edge E : G.edges(S)) {
      bool Stays = All.of(E.To) == All.of(S);
      if (Chosen == Undecided || (!Stays && !NeedsChoice(S)))
        Result.addEdge(E.On, Enter(E.To));
      if (!Stays)
        continue;
      if (Chosen == Undecided) {
        for (uint32_t Choice = 0; Choice != Own.size(); ++Choice)
          if (!(E.Marks & Own[Choice].Fin))
            Result.addEdge(E.On, States.insert({E.To, Choice, 0}));
      } else if (!(E.Marks & Own[Chosen].Fin)) {
        MarkSet Missing = Own[Chosen].Inf & ~E.Marks & ~(markBit(Level) - 1);
        uint32_t Next = Missing ? llvm::countr_zero(Missing) : 0;
        if (!(Own[Chosen].Inf & (markBit(Next) - 1)))
          Next = 0;
        Result.addEdge(E.On, States.insert({E.To, Chosen, Next}), !Missing);
      }
    }
  }
  return Result;
}
