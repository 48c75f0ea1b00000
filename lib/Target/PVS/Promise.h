//===- Promise.h - Observing that a run keeps an assumption ---------------===//
//
// A clause in which the links form trees around one point says, of every
// position, a formula of temporal logic. Each link is one or two marks: that
// the point at its other end has been seen, and that it is owed. Their laws are
// those of `since` and `until`, and follow from the clause as it is stated.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_PROMISE_H
#define FVS_LIB_TARGET_PVS_PROMISE_H

#include "Assumptions.h"
#include "Readings.h"

namespace fvs::pvs {

class Promise {
public:
  /// Gives nothing if the clause has another shape.
  static std::optional<Promise> of(Readings &Read, const Promised &Kept);

  /// \p Keeps says that the run r keeps the assumption, and \p Typing that the
  /// parameters in the instance's terms are within their types.
  void observe(Observer &O, Theory &T, StringRef Keeps, StringRef Typing) const;

  Promised Kept;

private:
  /// A point, and how it is tied to its parent.
  struct Node {
    unsigned Number;
    PointId X;
    /// Where it may be, as seen from the parent, and what may not be between.
    bool Before = true, Same = true, After = true;
    SmallVector<unsigned, 1> BarredBefore, BarredAfter;
    std::vector<Condition> Ties;
    /// Whether there must be no such point; its one tie then says so.
    bool IsBanned = false;
    SmallVector<unsigned, 1> Labels;
    std::vector<Node> Children;

    std::string name(StringRef Stem) const { return cat(Stem, "_", Number); }
  };
  class Writer;

  Promise(Readings &Read, const Promised &Kept) : Kept(Kept), Read(Read) {}
  void grow(Node &From, std::vector<Condition> &Left,
            std::vector<PointId> &Unplaced);
  bool addRoot(const RuleText::Match &M, PointId Anchor);

  Readings &Read;
  RuleNaming N;
  std::map<unsigned, Formula> LabelHolds;
  /// The antecedent, and then each consequent, at the point that they share.
  std::vector<Node> Roots;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_PROMISE_H
