//===- Determinize.cpp - One path for each trace --------------------------===//

#include "fvs/Transforms/Determinize.h"
#include "Refine.h"
#include "Subsets.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;

static constexpr size_t MostParts = 32;
/// A larger result is not reduced.
static constexpr StateId MostReduced = 1 << 14;
/// With so few states, a second construction has too little to gain.
static constexpr StateId SmallEnough = 12;

Expected<std::optional<Graph>>
fvs::determinizeIfSimple(Diagram &D, Graph G, uint64_t Small, Budget &Limits) {
  Expected<Determinizer::Method> How = Determinizer::prepare(G, Limits);
  if (!How)
    return How.takeError();
  if (*How == Determinizer::Subsets)
    return buildSubsets(D, G, Limits);
  // A trial on a large graph ends sooner than the simulation would.
  std::optional<Simulation> Relation;
  if (G.numStates() <= Small)
    Relation = Simulation::of(D, G);
  return Determinizer(D, G, *How, Relation ? &*Relation : nullptr)
      .build(Small, Limits);
}

static Expected<Graph> determinizeWhole(Diagram &D, Graph G, Budget &Limits) {
  bool IsFinite = G.Accept == Acceptance::none();
  auto Result = determinizeIfSimple(D, std::move(G), UINT64_MAX, Limits);
  if (!Result)
    return Result.takeError();
  if (IsFinite || (*Result)->numStates() > MostReduced)
    return std::move(**Result);
  return minimize(D, std::move(**Result), Limits);
}

/// The accepting components of the prepared \p G, if there are few.
static std::vector<llvm::BitVector> findParts(const Graph &G, bool JoinsWeak) {
  Components All(G);
  std::vector<llvm::BitVector> Parts(1, llvm::BitVector(G.numStates()));
  for (uint32_t C = 0; C != All.size() && Parts.size() <= MostParts + 1; ++C) {
    Components::Summary Inside = All.summarize(G, C);
    if (!Inside.OnSome)
      continue;
    llvm::BitVector &Part = Inside.OnAll && JoinsWeak
                                ? Parts[0]
                                : Parts.emplace_back(G.numStates());
    for (StateId S : All.states(C))
      Part.set(S);
  }
  if (Parts[0].none())
    Parts.erase(Parts.begin());
  if (Parts.size() > MostParts && !JoinsWeak)
    return findParts(G, true);
  return Parts;
}

/// Determinizes for one part at a time, and unites the results. Runs in
/// different parts then need no order among them, which can save a factorial.
static Expected<Graph> determinizeParts(Diagram &D, const Graph &G,
                                        ArrayRef<llvm::BitVector> Parts,
                                        Budget &Limits) {
  Expected<Graph> Rejected = keepFinite(G, Limits);
  if (Rejected)
    Rejected = minimize(D, std::move(*Rejected), Limits);
  if (Rejected)
    Rejected = complement(D, std::move(*Rejected), Limits);
  for (const llvm::BitVector &Part : Parts) {
    if (!Rejected)
      return Rejected;
    Graph Own = G;
    for (StateId S : G.states())
      for (EdgeId Id : G.edgeIds(S))
        Own.setMarks(Id, Part.test(S) ? G.edge(Id).Marks : 0);
    Expected<Graph> Next = keepInfinite(std::move(Own), Limits);
    if (Next)
      Next = determinizeWhole(D, std::move(*Next), Limits);
    if (Next)
      Next = complement(D, std::move(*Next), Limits);
    if (Next)
      Next = product(D, *Rejected, *Next, Limits);
    Rejected = Next ? minimize(D, std::move(*Next), Limits) : std::move(Next);
  }
  if (!Rejected)
    return Rejected;
  return complement(D, std::move(*Rejected), Limits);
}

/// Either way can be far better, so both get a growing number of states.
static Expected<Graph> determinizeBest(Diagram &D, const Graph &G,
                                       ArrayRef<llvm::BitVector> Parts,
                                       Budget &Limits) {
  for (uint64_t Most = 1024; Most < Limits.MaxStates; Most *= 8) {
    Budget Trial = Limits;
    Trial.MaxStates = Most;
    std::string Ignored;
    std::optional<Graph> Whole, United;
    if (Error E =
            takeLimit(determinizeWhole(D, G, Trial).moveInto(Whole), Ignored))
      return E;
    if (Whole && Whole->numStates() <= std::max(SmallEnough, G.numStates()))
      return std::move(*Whole);
    if (Whole)
      Trial.MaxStates =
          std::min<uint64_t>(Most, Whole->numStates() * uint64_t(2));
    if (Error E = takeLimit(
            determinizeParts(D, G, Parts, Trial).moveInto(United), Ignored))
      return E;
    // A parity condition is simpler for later passes, and worth some states.
    if (Whole && (!United || Whole->numStates() <= United->numStates() * 1.125))
      return std::move(*Whole);
    if (United)
      return std::move(*United);
    if (Most > MostReduced)
      break;
  }
  return determinizeWhole(D, G, Limits);
}

Expected<Graph> fvs::determinize(Diagram &D, Graph G, Budget &Limits) {
  if (isDeterministic(D, G))
    return G;
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  Expected<Determinizer::Method> How = Determinizer::prepare(G, Limits);
  if (How && *How != Determinizer::Subsets) {
    if (Error E = reduce(D, std::move(G), false, Limits).moveInto(G))
      return E;
    if (isDeterministic(D, G))
      return G;
    How = Determinizer::prepare(G, Limits);
  }
  if (!How)
    return How.takeError();
  if (*How != Determinizer::Subsets)
    if (auto Parts = findParts(G, false);
        Parts.size() > 1 && Parts.size() <= MostParts)
      return determinizeBest(D, G, Parts, Limits);
  return determinizeWhole(D, std::move(G), Limits);
}

Expected<Graph> fvs::buildPrefixAutomaton(Diagram &D, Graph G, Budget &Limits) {
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  G.dropMarks(true);
  if (!isDeterministic(D, G))
    if (Error E = buildSubsets(D, G, Limits).moveInto(G))
      return E;
  return quotient(D, G, Limits);
}
