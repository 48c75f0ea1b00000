//===- EdgeMatcher.h - The edges that share letters with a label ----------===//

#ifndef FVS_ANALYSIS_EDGEMATCHER_H
#define FVS_ANALYSIS_EDGEMATCHER_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/InternTable.h"

namespace fvs {

/// Finds the edges in a list that share letters with a label. Those of one
/// event each are found without looking at the rest, and so are those of one
/// step each in a long list.
class EdgeMatcher {
public:
  explicit EdgeMatcher(Diagram &D) : D(D) {}

  /// \p List has no internal edge, and stays as it is until the next call.
  void prepare(ArrayRef<Edge> List);

  /// Visits each such edge, after the letters that it shares with \p On.
  template <typename Visitor> void forEachMatch(Label On, Visitor Visit) {
    auto Try = [&](const Edge &E) {
      if (Label Both = D.conjoin(On, E.On); Both != FalseLabel)
        Visit(Both, E);
    };
    uint32_t Event = Links.empty() ? None : onlyEvent(On);
    if (Event == None) {
      llvm::for_each(Edges, Try);
      return;
    }
    if (!Steps.empty() && isListedStep(On, Event)) {
      if (auto It = Steps.find(On); It != Steps.end())
        for (uint32_t I : It->second)
          Visit(On, Edges[I]);
    } else {
      for (uint32_t I = Event < Heads.size() ? Heads[Event] : None; I != None;
           I = Links[I].Next)
        Try(Edges[I]);
    }
    for (uint32_t I = Others; I != None; I = Links[I].Next)
      Try(Edges[I]);
  }

private:
  static constexpr uint32_t None = UINT32_MAX;
  struct Link {
    uint32_t Event, Next;
  };
  uint32_t onlyEvent(Label On) const {
    if (D.dimension(On) != 0)
      return None;
    ArrayRef<Diagram::Arc> Arcs = D.arcs(On);
    size_t I = Arcs[0].Child == FalseLabel;
    bool IsOne = Arcs.size() == I + 2 && Arcs[I + 1].Child == FalseLabel &&
                 Arcs[I + 1].Low == Arcs[I].Low + 1;
    return IsOne ? Arcs[I].Low : None;
  }
  uint32_t shapeOf(Label On);
  void listSteps();
  /// Whether \p On is equal to, or disjoint from, each label of its event.
  bool isListedStep(Label On, uint32_t Event);

  Diagram &D;
  ArrayRef<Edge> Edges;
  /// A chain through Links for each event, and one for all the other edges.
  std::vector<uint32_t> Heads;
  uint32_t Others = None;
  SmallVector<Link, 32> Links;
  /// A shape is a list of dimensions, to each of which a label gives one value.
  InternTable Shapes;
  /// For each event, the shape that all its labels have, or None.
  llvm::DenseMap<uint32_t, uint32_t> ShapeOfEvent;
  llvm::DenseMap<Label, SmallVector<uint32_t, 2>> Steps;
};

} // namespace fvs

#endif // FVS_ANALYSIS_EDGEMATCHER_H
