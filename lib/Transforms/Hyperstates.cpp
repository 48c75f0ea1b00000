//===- Hyperstates.cpp - A finite picture of an infinite model ------------===//

#include "fvs/Transforms/Hyperstates.h"
#include "fvs/Engine/Models.h"
#include "fvs/IR/Composition.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

namespace {
/// What the models of a system say of one state.
struct Reading {
  SmallVector<Value> Key;
  std::vector<std::string> Words;
  SmallVector<std::pair<const Expr *, Value>> Distances;
  std::optional<Failure> Fault;

  void add(System &Operand, StateView &S);
  void addGuards(System &Operand, StateView &S);
};
} // namespace

void Reading::addGuards(System &Operand, StateView &S) {
  llvm::BitVector Enabled(Operand.origins().size());
  Operand.forEachMove(S, {}, [&](const Move &Made, ArrayRef<Write>) {
    Enabled.set(Made.Origin);
  });
  SmallVector<StringRef> Actions;
  for (unsigned Origin : Enabled.set_bits()) {
    Key.push_back(Origin);
    Actions.push_back(Operand.origins()[Origin].Name);
  }
  Key.push_back(-1);
  Words.push_back("enabled {" + llvm::join(Actions, ", ") + "}");
}

void Reading::add(System &Operand, StateView &S) {
  Context &Ctx = Operand.module().Ctx;
  Key.push_back(S.read(0));
  if (std::string Name = Operand.controlName(S.read(0)); !Name.empty())
    Words.push_back(Name);
  const auto *Model = dyn_cast<GuardedAutomaton>(&Operand.unit());
  if (!Model)
    return;
  auto Evaluate = [&](const Expr *E) {
    Answer Got = Operand.evaluate(*E, S);
    Fault = Fault ? Fault : Got.Fault;
    return Got.Val;
  };
  if (Model->Hyperstates.empty())
    addGuards(Operand, S);
  for (const Expr *E : Model->Hyperstates) {
    Key.push_back(Evaluate(E));
    if (!Fault)
      Words.push_back("(" + E->str(Ctx) + ") = " + Ctx.str(*E->Ty, Key.back()));
  }
  for (const Expr *Goal : Model->Goals)
    Distances.emplace_back(Goal, Evaluate(Goal));
}

Expected<StateId> HyperstateSearch::add(const State &S) {
  auto [Entry, IsNew] = Numbers.try_emplace(Ctx.tuple(S), size());
  if (!IsNew)
    return Entry->second;
  Reading R{{S[0]}};
  if (std::string Name = Sys.controlName(S[0]);
      !Name.empty() && !isa<GuardedAutomaton, Automaton>(Sys.unit()))
    R.Words.push_back(Name);
  forEachOperand(
      Sys, S, [&](System &Operand, StateView &View) { R.add(Operand, View); });
  Answer Final = Sys.isFinal(S);
  if (const auto &Why = R.Fault ? R.Fault : Final.Fault)
    return inputError(Why->Loc, Why->Message + ", where " + Sys.describe(S));

  auto [Hyperstate, IsRelevant] =
      Hyperstates.try_emplace(Ctx.tuple(R.Key), Names.size());
  if (IsRelevant)
    Names.push_back(llvm::join(R.Words, ", "));
  for (auto [Goal, Distance] : R.Distances) {
    Value &Best = Nearest.try_emplace(Goal, Distance).first->second;
    IsRelevant |= Distance < Best;
    Best = std::min(Best, Distance);
  }
  States.push_back(
      {Entry->first, Hyperstate->second, IsRelevant, Final.Val != 0});
  return Entry->second;
}

Expected<bool> HyperstateSearch::meet(const State &S) {
  StateId Next = size();
  if (Error E = add(S).takeError())
    return E;
  return size() != Next && States.back().IsRelevant;
}

Error HyperstateSearch::record(StateId From, const Successor &Next) {
  if (Next.Fault && Next.Fault->K != Failure::ModelError)
    return limitError(Next.describeFault(Ctx));
  MoveId Made = Moves.size();
  Moves.push_back(Next);
  if (Next.Fault) {
    Notes.push_back({.At = From, .K = StateSpace::Note::Fault, .Made = Made});
    return Error::success();
  }
  Expected<StateId> To = add(Next.To);
  if (To && From != NoState)
    Arcs.push_back({Made, *To});
  return To.takeError();
}

Error HyperstateSearch::run(Budget &Limits) {
  auto Record = [&](StateId From, const Successor &Next) {
    if (Error E = record(From, Next))
      return E;
    return Limits.check(size(), "the search for the hyperstates of '" +
                                    Sys.unit().Name + "'");
  };
  if (Error E = Sys.forEachStart(
          [&](const Successor &Start) { return Record(NoState, Start); }))
    return E;
  NumStarts = size();
  for (StateId S = 0; S != size(); ++S) {
    if (States[S].IsRelevant)
      for (const Successor &Next :
           Sys.successors(State(Ctx.parts(States[S].Key))))
        if (Error E = Record(S, Next))
          return E;
    Ends.push_back(Arcs.size());
  }
  return Error::success();
}

std::unique_ptr<Automaton> HyperstateSearch::abstraction() const {
  Letters &L = Sys.module().Labels;
  auto Result = std::make_unique<Automaton>();
  Result->Name = Sys.unit().Name;
  Result->Loc = Sys.unit().Loc;
  Result->Shows = Sys.unit().Shows;
  Result->Shows.KeepsGoing =
      stopsOnlyWhenStuck(Sys.unit()) && !Result->Shows.IsEndless;
  Graph &G = Result->G;
  G.Accept = Acceptance::all();

  std::vector<std::vector<Edge>> Links(Names.size());
  llvm::BitVector Final(Names.size());
  for (auto [S, Found] : llvm::enumerate(States)) {
    if (S < NumStarts && !llvm::is_contained(G.Starts, Found.Hyperstate))
      G.Starts.push_back(Found.Hyperstate);
    if (Found.IsFinal)
      Final.set(Found.Hyperstate);
    for (auto [Made, To] : arcs(S))
      Links[Found.Hyperstate].push_back(
          {Moves[Made].isInternal()
               ? InternalLabel
               : L.conjoin(L.step(Moves[Made].Taken), Moves[Made].On),
           States[To].Hyperstate});
  }
  for (const StateSpace::Note &N : Notes) {
    const Failure &Why = *Moves[N.Made].Fault;
    StateId Sink = Links.size();
    Result->Faults.push_back({Sink, {}, Ctx.save(Why.Message), Why.Loc});
    if (N.At == NoState)
      G.Starts.push_back(Sink);
    else
      Links[States[N.At].Hyperstate].push_back({InternalLabel, Sink});
    Links.emplace_back();
  }
  for (auto [H, Edges] : llvm::enumerate(Links)) {
    llvm::sort(Edges);
    Edges.erase(llvm::unique(Edges), Edges.end());
    G.addState(H < Names.size() && Final[H], Edges);
    Result->StateNames.push_back(H < Names.size() ? Ctx.save(Names[H])
                                                  : "error");
  }
  return Result;
}
