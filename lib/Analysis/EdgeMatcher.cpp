//===- EdgeMatcher.cpp - The edges that share letters with a label --------===//

#include "fvs/Analysis/EdgeMatcher.h"
#include "fvs/IR/Letters.h"
#include <utility>

using namespace fvs;

/// With more edges for each event, a table finds a step sooner than trying all.
static constexpr size_t LongChain = 8;

uint32_t EdgeMatcher::shapeOf(Label On) {
  SmallVector<uint32_t> Dims;
  auto IsTaken = [](Diagram::Arc A) { return A.Child != FalseLabel; };
  while (On != TrueLabel) {
    ArrayRef<Diagram::Arc> Arcs = D.arcs(On);
    size_t I = !IsTaken(Arcs[0]);
    if (auto [Low, High] = D.values(On, I);
        Low != High || llvm::any_of(Arcs.drop_front(I + 1), IsTaken))
      return None;
    Dims.push_back(D.dimension(On));
    On = Arcs[I].Child;
  }
  return Shapes.insert(Dims);
}

void EdgeMatcher::listSteps() {
  ShapeOfEvent.clear();
  for (auto [I, Own] : llvm::enumerate(Links)) {
    if (Own.Event == None)
      continue;
    uint32_t Shape = shapeOf(Edges[I].On);
    uint32_t &Common = ShapeOfEvent.try_emplace(Own.Event, Shape).first->second;
    Common = Common == Shape ? Shape : None;
    Steps[Edges[I].On].push_back(I);
  }
}

bool EdgeMatcher::isListedStep(Label On, uint32_t Event) {
  auto It = ShapeOfEvent.find(Event);
  return It != ShapeOfEvent.end() && It->second != None &&
         It->second == shapeOf(On);
}

void EdgeMatcher::prepare(ArrayRef<Edge> List) {
  Steps.clear();
  for (Link Old : Links)
    if (Old.Event != None)
      Heads[Old.Event] = None;
  Links.clear();
  Others = None;
  Edges = List;
  if (List.size() <= 2)
    return;
  Links.resize_for_overwrite(List.size());
  size_t NumEvents = 1;
  for (size_t I = List.size(); I--;) {
    uint32_t Event = onlyEvent(List[I].On);
    if (Event != None && Event >= Heads.size())
      Heads.resize(Event + 1, None);
    NumEvents += Event != None && Heads[Event] == None;
    Links[I] = {Event, std::exchange(Event == None ? Others : Heads[Event], I)};
  }
  if (List.size() > LongChain * NumEvents)
    listSteps();
}
