//===- Diagram.h - Decision diagrams over integer dimensions --------------===//
//
// A label is a set of letters, kept as a reduced, ordered decision diagram. A
// node tests one dimension, and has an arc for each interval of its values, so
// an event, an enumeration or a 64-bit integer is one test and not many. Equal
// labels have equal numbers. Leaves may be any number, which lets a diagram
// also map letters to classes. Nodes are never freed. Operations recurse on
// the number of dimensions only. Not thread-safe.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_DIAGRAM_H
#define FVS_IR_DIAGRAM_H

#include "fvs/IR/Type.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

namespace fvs {

/// A node. Numbers are dense, so they can index a vector.
using Label = uint32_t;
constexpr Label FalseLabel = 0;
constexpr Label TrueLabel = 1;
/// Marks the internal edges of an automaton. It is no set of letters, so no
/// Boolean operation takes it.
constexpr Label InternalLabel = 2;

/// Dimensions are tested in the order of their numbers.
using DimId = uint32_t;

class Diagram {
public:
  /// The values from Low up to the next arc's Low, or to the dimension's end.
  struct Arc {
    Value Low;
    Label Child;
  };
  struct Interval {
    Value Low, High;
  };
  /// What a leaf has for a dimension.
  static constexpr DimId NoDim = UINT32_MAX;

  Diagram();

  DimId addDimension(Value Low, Value High);
  Interval domain(DimId D) const { return Domains[D]; }
  size_t numNodes() const { return Nodes.size(); }

  /// \name Nodes. Leaf 0 is FalseLabel, and leaf 1 is TrueLabel.
  /// @{
  Label leaf(uint32_t Number);
  /// \p Arcs must start at the domain's start, ascend, and lead to nodes that
  /// test only later dimensions.
  Label node(DimId D, ArrayRef<Arc> Arcs);
  bool isLeaf(Label L) const { return Nodes[L].Dim == NoDim; }
  uint32_t leafNumber(Label L) const { return Nodes[L].Size; }
  DimId dimension(Label L) const { return Nodes[L].Dim; }
  ArrayRef<Arc> arcs(Label L) const { return {Nodes[L].Arcs, Nodes[L].Size}; }
  /// The values that take arc number \p I of \p L.
  Interval values(Label L, size_t I) const;
  /// Where \p L leads when its dimension is \p V.
  Label child(Label L, Value V) const;
  /// The leaf for the letter that \p ValueOf describes.
  Label evaluate(Label L, function_ref<Value(DimId)> ValueOf) const;
  /// @}

  /// \name Sets of letters
  /// @{
  Label between(DimId D, Value Low, Value High);
  Label equals(DimId D, Value V) { return between(D, V, V); }
  Label conjoin(Label A, Label B) { return apply(And, A, B); }
  Label disjoin(Label A, Label B) { return apply(Or, A, B); }
  Label subtract(Label A, Label B) { return apply(AndNot, A, B); }
  Label negate(Label A) { return apply(AndNot, TrueLabel, A); }
  bool intersects(Label A, Label B) { return conjoin(A, B) != FalseLabel; }
  bool implies(Label A, Label B) { return subtract(A, B) == FalseLabel; }
  /// Faster than disjoining them one by one, and leaves no nodes behind.
  Label disjoin(ArrayRef<Label> Labels);
  /// @}

  /// Remembers a rewriting's results, from one label to the next.
  using Memo = llvm::DenseMap<Label, Label>;
  /// The letters that differ from one of \p L only where \p Hidden holds.
  Label exists(Label L, function_ref<bool(DimId)> Hidden, Memo &Done);
  /// Replaces the Boolean dimensions for which \p Meaning gives a label.
  Label compose(Label L, function_ref<std::optional<Label>(DimId)> Meaning,
                Memo &Done);

  /// For each leaf of \p L, in order of their numbers, the letters that reach
  /// it.
  std::vector<std::pair<uint32_t, Label>> split(Label L);

  /// The dimensions that \p Labels test, in order.
  std::vector<DimId> support(ArrayRef<Label> Labels) const;

  /// A conjunction of tests, in the order of their dimensions.
  using Cube = ArrayRef<std::pair<DimId, Interval>>;
  /// Visits the disjoint cubes whose union is \p L, the lowest values first,
  /// while \p Visit returns true. Returns whether it visited them all. There
  /// can be exponentially many.
  bool forEachCube(Label L, function_ref<bool(Cube)> Visit) const;

  /// Walks several diagrams at once. Calls \p Visit for each interval of \p D,
  /// which none of \p Labels may test after another dimension, with the index
  /// and child of each label that is not false there.
  using Member = std::pair<uint32_t, Label>;
  void sweep(DimId D, ArrayRef<Member> Labels,
             function_ref<void(Value Low, ArrayRef<Member>)> Visit) const;

private:
  enum Operation : uint32_t { And = 1, Or, AndNot };
  struct Node {
    const Arc *Arcs;
    DimId Dim;
    /// The number of arcs, or of the leaf.
    uint32_t Size;
    uint32_t Hash;
  };
  struct CacheEntry {
    uint32_t Op = 0;
    Label A = 0, B = 0, Result = 0;
  };

  Label apply(Operation Op, Label A, Label B) {
    assert(A != InternalLabel && B != InternalLabel && "not sets of letters");
    if (A == B)
      return Op == AndNot ? FalseLabel : A;
    if (Op != AndNot && A > B)
      std::swap(A, B);
    if (A == FalseLabel)
      return Op == Or ? B : A;
    if (Op == AndNot && B <= TrueLabel)
      return B == FalseLabel ? A : FalseLabel;
    if (Op != AndNot && A == TrueLabel)
      return Op == Or ? A : B;
    return applyToNodes(Op, A, B);
  }
  Label applyToNodes(Operation Op, Label A, Label B);
  void growTables();

  std::vector<Interval> Domains;
  std::vector<Node> Nodes;
  std::vector<Label> Leaves;
  /// Open addressing; FalseLabel, a leaf, marks a free slot.
  std::vector<Label> Unique;
  /// Lossy, and as large as Unique.
  std::vector<CacheEntry> Cache;
  llvm::BumpPtrAllocator Arena;
};

/// The coarsest classes of letters that no label in a list tells apart.
class Partition {
public:
  /// Gives nothing if there would be more than \p MaxClasses.
  static std::optional<Partition> of(Diagram &D, ArrayRef<Label> Labels,
                                     size_t MaxClasses = SIZE_MAX);

  /// The classes cover every letter, and none is empty.
  uint32_t size() const { return Classes.size(); }
  Label letters(uint32_t Class) const { return Classes[Class]; }
  /// The positions in the list of the labels that hold in \p Class, in order.
  ArrayRef<uint32_t> labelsIn(uint32_t Class) const {
    return ArrayRef(Members).slice(Starts[Class],
                                   Starts[Class + 1] - Starts[Class]);
  }
  /// A diagram whose leaf for a letter is the number of its class.
  Label classifier() const { return Classifier; }

private:
  Label Classifier = FalseLabel;
  std::vector<Label> Classes;
  std::vector<uint32_t> Members, Starts;
};

} // namespace fvs

#endif // FVS_IR_DIAGRAM_H
