//===- Walk.cpp - Following some steps through a system -------------------===//

#include "fvs/Engine/Walk.h"
#include <set>

using namespace fvs;

Error Walk::add(const Successor &Next, size_t Parent) {
  if (Next.Fault)
    Fault = Fault.value_or(Next);
  else if (Value Key = Ctx.tuple(Next.To); InLayer.insert(Key).second)
    Nodes.push_back({Key, Parent, Next.isInternal() ? Step() : Next.Taken});
  return Limits.check(InLayer.size(), "one step of '" + Sys.unit().Name + "'");
}

Error Walk::expand(size_t Index, StepFilter Filter) {
  Letters &L = Sys.module().Labels;
  // The signals that a step gives must fit; the others may have any value.
  Label Given = TrueLabel;
  if (Filter.Exactly)
    for (const SignalValue &V : Filter.Exactly->Signals)
      Given = L.conjoin(Given, L.signalIs(*V.Sig, V.Args, V.Val));
  for (const Successor &Next : Sys.successors(state(Index), Filter))
    if (Given == TrueLabel || L.intersects(Next.On, Given))
      if (Error E = add(Next, Index))
        return E;
  return Error::success();
}

Expected<bool> Walk::closeLayer(size_t First) {
  if (First == Nodes.size())
    return false;
  Layers.push_back(Chosen = First);
  for (size_t I = First; I != Nodes.size(); ++I)
    if (Error E = expand(I, StepFilter::internal()))
      return E;
  InLayer.clear();
  return true;
}

Expected<bool> Walk::start(ArrayRef<Binding> Given) {
  if (Error E = Sys.forEachStart(
          [&](const Successor &Start) { return add(Start, NoParent); }, Given))
    return E;
  return closeLayer(0);
}

Expected<bool> Walk::advance(StepFilter Filter) {
  size_t End = Nodes.size();
  for (size_t I = Layers.back(); I != End; ++I)
    if (Error E = expand(I, Filter))
      return E;
  return closeLayer(End);
}

bool Walk::undo() {
  if (Layers.size() == 1)
    return false;
  Nodes.resize(Layers.back());
  Layers.pop_back();
  Chosen = Layers.back();
  return true;
}

std::vector<State> Walk::states() const {
  std::vector<State> Result;
  for (size_t I = Layers.back(); I != Nodes.size(); ++I)
    Result.push_back(state(I));
  return Result;
}

std::vector<Step> Walk::nextSteps() {
  std::vector<Step> Steps;
  std::set<std::pair<unsigned, SmallVector<Value, 2>>> Seen;
  for (const State &S : states())
    for (const Successor &Next : Sys.successors(S, {.Internal = false}))
      if (Next.Fault)
        Fault = Fault.value_or(Next);
      else if (Seen.emplace(Next.Taken.Ev->Index, Next.Taken.Args).second)
        Steps.push_back(Next.Taken);
  return Steps;
}

bool Walk::canStop() {
  for (size_t I = Layers.back(); I != Nodes.size(); ++I) {
    Answer IsFinal = Sys.isFinal(state(I));
    if (IsFinal.Fault && !Fault)
      Fault = Move{.Fault = IsFinal.Fault};
    if (IsFinal.Val) {
      Chosen = I;
      return true;
    }
  }
  return false;
}

std::vector<Step> Walk::steps() const {
  std::vector<Step> Steps;
  for (size_t I = Chosen; I != NoParent; I = Nodes[I].Parent)
    if (Nodes[I].Taken.Ev)
      Steps.push_back(Nodes[I].Taken);
  std::reverse(Steps.begin(), Steps.end());
  return Steps;
}
