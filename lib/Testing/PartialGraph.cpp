//===- PartialGraph.cpp - A graph of some of the runs of a system ---------===//
//
// Pairs and hyperstates leave out steps and states as the search goes, so what
// lies behind those is never explored. A test must still end in a final state:
// from each state that is cut off from one, a second search adds a way there.
//
//===----------------------------------------------------------------------===//

#include "Pairwise.h"
#include "fvs/Engine/Growth.h"
#include "fvs/Transforms/Hyperstates.h"
#include "llvm/ADT/StringSet.h"

using namespace fvs;
using namespace fvs::testing;
using Position = Oracle::Position;

/// The steps that a search for a final state tries. Each search that gives up
/// halves the number for the next.
static constexpr size_t MostTries = 200'000, FewestTries = 1000;

namespace {
class PartialBuilder {
public:
  PartialBuilder(Oracle &Model, StepTable &Steps, TestGraph::Options Wanted,
                 Budget &Limits)
      : Model(Model), Sys(Model.system()), Steps(Steps), Wanted(Wanted),
        Limits(Limits), Pairs(Model, Steps), Classes(Sys) {
    G.EndsAnywhere = neverStops(Sys.unit());
    G.IsPairwise = Wanted.IsPairwise;
  }
  Expected<TestGraph> run();

private:
  struct Node {
    Position At;
    bool IsExpanded = false;
    /// Whether the links lead to a final state; if not, whether other steps
    /// may.
    bool IsLive = false, IsUnsettled = false;
    /// Whether no steps at all lead to a final state.
    bool IsDead = false;
    std::vector<std::pair<StepId, StateId>> Links;
    std::vector<StateId> Sources;
  };

  bool isFinal(Position At) { return G.EndsAnywhere || Model.isFinal(At); }
  StateId number(Position At);
  Error reach(Position At);
  StateId link(StateId From, StepId On);
  void takeFaults(StateId S, size_t First);
  Error expand(StateId S);
  void markLive(StateId S);
  void markDead(StateId S);
  void leadToFinal(StateId S);
  void listChoices(const Node &N, StateId S);
  void emit();

  Oracle &Model;
  System &Sys;
  StepTable &Steps;
  TestGraph::Options Wanted;
  Budget &Limits;
  Pairwise Pairs;
  HyperstateSearch Classes;
  std::deque<Node> Nodes;
  llvm::DenseMap<Position, StateId> Numbers;
  llvm::StringSet<> Reported;
  size_t MaxTries = MostTries;
  TestGraph G;
};
} // namespace

StateId PartialBuilder::number(Position At) {
  auto [Entry, IsNew] = Numbers.try_emplace(At, Nodes.size());
  if (IsNew)
    Nodes.push_back({At});
  return Entry->second;
}

/// Decides whether the search goes on from \p At, if it is new.
Error PartialBuilder::reach(Position At) {
  if (Numbers.contains(At))
    return Error::success();
  Node &N = Nodes[number(At)];
  N.IsExpanded = !Wanted.ByHyperstates;
  if (Wanted.ByHyperstates)
    for (const State &S : Model.states(At)) {
      Expected<bool> IsRelevant = Classes.meet(S);
      if (!IsRelevant)
        return IsRelevant.takeError();
      N.IsExpanded |= *IsRelevant;
    }
  return llvm::handleErrors(
      Limits.check(Nodes.size(), "'" + Sys.unit().Name + "'"),
      [&](const LimitError &Limit) {
        return limitError(
            Limit.getMessage() +
            describeGrowth(Sys, Nodes[0].At ? Nodes.size() : 0, [&](size_t S) {
              return Model.states(Nodes[S].At)[0];
            }));
      });
}

StateId PartialBuilder::link(StateId From, StepId On) {
  StateId To = number(Model.take(Nodes[From].At, On));
  Nodes[From].Links.emplace_back(On, To);
  Nodes[To].Sources.push_back(From);
  return To;
}

void PartialBuilder::takeFaults(StateId S, size_t First) {
  for (const Move &Made : llvm::drop_begin(Model.Faults, First))
    if (Reported
            .insert(std::to_string(S) + ' ' +
                    Made.describeFault(Sys.module().Ctx))
            .second)
      G.Faults.emplace_back(S, Made);
}

Error PartialBuilder::expand(StateId S) {
  Position At = Nodes[S].At;
  for (const Event *Ev : Sys.unit().Shows.Offers) {
    size_t First = Model.Faults.size();
    Pairwise::Choice Some = Wanted.IsPairwise
                                ? Pairs.choose(At, *Ev)
                                : Pairwise::Choice{Model.options(At, *Ev)};
    if (Some.Unlisted)
      return limitError(Some.Unlisted->describeFault(Sys.module().Ctx));
    if (Some.NumMissing)
      G.MissingPairs.push_back({S, Ev, Some.NumMissing});
    takeFaults(S, First);
    for (StepId On : Some.Listed) {
      First = Model.Faults.size();
      Position Next = Model.take(At, On);
      if (Error E = Model.takeError())
        return E;
      if (Error E = reach(Next))
        return E;
      StateId To = link(S, On);
      // The step's own faults came with the options.
      Model.Faults.erase(
          std::remove_if(Model.Faults.begin() + First, Model.Faults.end(),
                         [](const Move &Made) { return !Made.isInternal(); }),
          Model.Faults.end());
      takeFaults(To, First);
    }
  }
  return Model.takeError();
}

void PartialBuilder::markLive(StateId S) {
  for (std::vector<StateId> Work = {S}; !Work.empty();) {
    Node &N = Nodes[Work.back()];
    Work.pop_back();
    if (!std::exchange(N.IsLive, true))
      llvm::append_range(Work, N.Sources);
  }
}

void PartialBuilder::markDead(StateId S) {
  for (std::vector<StateId> Work = {S}; !Work.empty();) {
    Node &N = Nodes[Work.back()];
    Work.pop_back();
    if (!std::exchange(N.IsDead, true))
      llvm::append_range(Work, llvm::make_second_range(N.Links));
  }
}

void PartialBuilder::leadToFinal(StateId S) {
  bool IsExact = true;
  auto IsGoal = [&](Position At) {
    auto It = Numbers.find(At);
    return It == Numbers.end() ? isFinal(At) : Nodes[It->second].IsLive;
  };
  auto StepsAt = [&](Position At, SmallVectorImpl<StepId> &Next) {
    if (auto It = Numbers.find(At);
        It != Numbers.end() && Nodes[It->second].IsDead)
      return;
    for (const Event *Ev : Sys.unit().Shows.Offers) {
      bool IsThinned = Wanted.IsPairwise && Pairs.isLarge(*Ev);
      Oracle::Options Some =
          IsThinned ? Pairs.choose(At, *Ev) : Model.options(At, *Ev);
      IsExact &= Some.empty() || (!IsThinned && !Some.Unlisted);
      Next.append(Some.Listed);
    }
  };
  Oracle::Route Way = Model.findRoute(Nodes[S].At, IsGoal, StepsAt, MaxTries);
  if (Way.Steps.empty()) {
    Nodes[S].IsUnsettled = Way.HasGivenUp || !IsExact;
    if (!Nodes[S].IsUnsettled)
      markDead(S);
    MaxTries = std::max(MaxTries >> Way.HasGivenUp, FewestTries);
    return;
  }
  for (StepId On : Way.Steps)
    S = link(S, On);
  Nodes[S].IsLive = false;
  markLive(S);
}

/// Notes what the program may do at \p N in place of its links.
void PartialBuilder::listChoices(const Node &N, StateId S) {
  SmallVector<StepId> Others;
  if (!N.Links.empty())
    Others.append(Model.events(N.At).Listed);
  for (StepId On : llvm::make_first_range(N.Links))
    if (Steps.callOf(On) != On)
      if (auto Results = Model.options(N.At, Steps.callOf(On)).Listed;
          Results.size() > 1)
        Others.append(Results);
  G.HasChoice.push_back(!Others.empty());
  llvm::sort(Others);
  Others.erase(llvm::unique(Others), Others.end());
  llvm::erase_if(Others, [&](StepId On) { return G.find(S, On) != NoEdge; });
  if (!Others.empty())
    G.Unplanned[S] = std::move(Others);
}

/// Numbers the nodes afresh, since the ways to final states may be short cuts.
void PartialBuilder::emit() {
  std::vector<StateId> Order = {0}, Renumbered(Nodes.size(), NoState);
  Renumbered[0] = 0;
  G.FromStart.push_back(NoEdge);
  for (StateId S = 0; S != Order.size(); ++S) {
    Node &N = Nodes[Order[S]];
    llvm::sort(N.Links);
    N.Links.erase(llvm::unique(N.Links), N.Links.end());
    for (auto [On, To] : N.Links) {
      if (Renumbered[To] == NoState) {
        Renumbered[To] = Order.size();
        Order.push_back(To);
        G.FromStart.push_back(G.Arcs.size());
      }
      G.Arcs.push_back({S, On, Renumbered[To]});
    }
    G.Ends.push_back(G.Arcs.size());
    G.Final.push_back(isFinal(N.At));
    if (N.IsUnsettled)
      G.Unsettled.insert(S);
    listChoices(N, S);
  }
  for (StateId &At : llvm::make_first_range(G.Faults))
    At = Renumbered[At];
  for (TestGraph::Missing &Gap : G.MissingPairs)
    Gap.At = Renumbered[Gap.At];
  G.ToFinal = G.waysTo(G.Final);
}

Expected<TestGraph> PartialBuilder::run() {
  if (Error E = reach(Model.start()))
    return E;
  takeFaults(0, 0);
  for (StateId S = 0; S != Nodes.size(); ++S)
    if (Error E = Nodes[S].IsExpanded ? expand(S) : Model.takeError())
      return E;
  for (StateId S = 0; S != Nodes.size(); ++S)
    if (isFinal(Nodes[S].At))
      markLive(S);
  // A way from the fringe serves the states before it too.
  for (bool IsExpanded : {false, true})
    for (StateId S = 0; S != Nodes.size(); ++S)
      if (!Nodes[S].IsLive && Nodes[S].IsExpanded == IsExpanded)
        leadToFinal(S);
  emit();
  if (Error E = Model.takeError())
    return E;
  return std::move(G);
}

Expected<TestGraph> TestGraph::build(Oracle &Model, StepTable &Steps,
                                     Options Wanted, Budget &Limits) {
  Wanted.IsPairwise &=
      llvm::any_of(Model.system().unit().Shows.Offers,
                   [&](auto *Ev) { return Pairwise::thins(Steps, *Ev); });
  if (!Wanted.IsPairwise && !Wanted.ByHyperstates)
    return buildWhole(Model.system(), Steps, Wanted.Threads, Limits);
  return PartialBuilder(Model, Steps, Wanted, Limits).run();
}
