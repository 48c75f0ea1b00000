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
