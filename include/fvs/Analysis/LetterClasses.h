//===- LetterClasses.h - Edges as if letters were few ---------------------===//
//
// Most graphs tell few classes of letters apart, and algorithms then run on
// class numbers with no operation on diagrams. Graphs over many independent
// signals do not, and must be taken one state at a time.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ANALYSIS_LETTERCLASSES_H
#define FVS_ANALYSIS_LETTERCLASSES_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Error.h"
#include "fvs/Support/InternTable.h"

namespace fvs {

/// The classes of letters that the labels of one graph tell apart.
class LetterClasses {
public:
  /// Gives nothing where there are many more classes than labels, or where an
  /// edge for each class would make \p G many times larger.
  static std::optional<LetterClasses> of(Diagram &D, const Graph &G);

  uint32_t size() const { return Classes.size(); }
  Label letters(uint32_t Class) const { return Classes.letters(Class); }
  /// The classes that make up a label of the graph; none for InternalLabel.
  ArrayRef<uint32_t> within(Label L) const {
    Range R = Ranges.empty() ? FewRanges.lookup(L) : Ranges[L];
    return {Lists.data() + R.Begin, R.Size};
  }
  /// Whether each label is one class, so that any two are equal or disjoint.
  bool areLabels() const { return AreLabels; }
  /// Whether, besides, none allows an other step. So it is in a system that has
  /// an edge for each step, and passes keep those edges apart.
  bool listsSteps() const { return ListsSteps; }

  /// The graph with an edge for each class, and each state's edges in order.
  Graph split(const Graph &G) const;

private:
  struct Range {
    uint32_t Begin = 0, Size = 0;
  };
  Partition Classes;
  std::vector<uint32_t> Lists;
  /// By label; or, where the diagram is far larger than the graph, FewRanges
  /// is.
  std::vector<Range> Ranges;
  llvm::SmallDenseMap<Label, Range, 8> FewRanges;
  bool AreLabels = true, ListsSteps = true;
};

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

/// Finds the classes for one short list of labels after another, such as those
/// that leave a set of states, and remembers them.
class LocalClasses {
public:
  explicit LocalClasses(Diagram &D) : D(D) {}

  /// Visits each class with the positions, in any order, of the labels that
  /// hold in it. \p Visit must not call this object.
  Error forEach(ArrayRef<Label> Labels,
                function_ref<void(Label, ArrayRef<uint32_t>)> Visit);

private:
  Diagram &D;
  InternTable Lists;
  std::vector<Partition> Partitions;
};

} // namespace fvs

#endif // FVS_ANALYSIS_LETTERCLASSES_H
