//===- Degeneralize.cpp - Simpler acceptance conditions -------------------===//

#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Analysis/Emptiness.h"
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

/// A cycle that leaves a state also enters it, so it has the marks that all the
/// edges on either side have. Gives whether an edge gained one.
static bool propagateMarks(Graph &G, const Components &All) {
  std::vector<MarkSet> In(G.numStates(), ~MarkSet(0)), Out = In;
  auto ForEachInner = [&](auto Visit) {
    for (StateId S : G.states())
      for (EdgeId Id : G.edgeIds(S))
        if (Edge E = G.edge(Id); E.To != S && All.of(E.To) == All.of(S))
          Visit(S, Id, E);
  };
  ForEachInner([&](StateId S, EdgeId, Edge E) {
    Out[S] &= E.Marks;
    In[E.To] &= E.Marks;
  });
  bool HasGained = false;
  ForEachInner([&](StateId S, EdgeId Id, Edge E) {
    MarkSet More = E.Marks | In[S] | Out[E.To];
    HasGained |= More != E.Marks;
    G.setMarks(Id, More);
  });
  return HasGained;
}

Error fvs::spreadMarks(Graph &G, Budget &Limits) {
  if (G.Accept.isConstant())
    return Error::success();
  Components All(G);
  for (uint32_t C = 0; C != All.size(); ++C) {
    MarkSet Kept = ~MarkSet(0), Added = 0;
    if (!G.Accept.finMarks()) {
      Components::Summary Inside = All.summarize(G, C);
      if (!G.Accept.accepts(Inside.OnSome)) {
        Kept = 0;
      } else {
        Expected<bool> CanFail = hasCycle(G, All, C, ~G.Accept, Limits);
        if (!CanFail)
          return CanFail.takeError();
        Added = *CanFail ? 0 : G.Accept.marks();
      }
    }
    for (StateId S : All.states(C))
      for (EdgeId Id : G.edgeIds(S)) {
        Edge E = G.edge(Id);
        G.setMarks(Id, All.of(E.To) == C ? (E.Marks & Kept) | Added : 0);
      }
  }
  constexpr unsigned MostRounds = 16;
  for (unsigned Round = 0; Round != MostRounds && propagateMarks(G, All);)
    ++Round;
  return Error::success();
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
