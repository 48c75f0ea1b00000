//===- Draw.h - Rules and systems as panels of a picture ------------------===//

#ifndef FVS_DRAW_DRAW_H
#define FVS_DRAW_DRAW_H

#include "fvs/Draw/Picture.h"
#include "fvs/Draw/Run.h"
#include "fvs/IR/Rule.h"

namespace fvs::draw {

enum class View : uint8_t {
  /// States if it has one control state, as a model has; otherwise Source.
  Automatic,
  /// Control states, and transitions with their guards.
  Source,
  /// The states that it can reach, with the values of its variables.
  States
};

struct Options {
  View As = View::Automatic;
  /// Only the states within so many steps of a start, or of the run.
  std::optional<unsigned> Depth;
  /// In one panel, which may have ArrowsPerNode times as many arrows.
  unsigned MaxNodes = 100;
  bool IsPairwise = false;

  static constexpr uint64_t ArrowsPerNode = 3;
  bool allows(uint64_t Nodes, uint64_t Arrows) const {
    return Nodes <= MaxNodes && Arrows <= ArrowsPerNode * MaxNodes;
  }
  /// The LimitError for what allows() refuses.
  Error tooLarge(StringRef Name, const Twine &Advice) const;
};

/// Adds a panel for each clause.
Error drawRule(Picture &P, Module &M, const Rule &R, const Options &Opts);
/// Adds a panel that defines the ghosts which \p Rules read, if there are any.
void drawGhosts(Picture &P, Module &M, ArrayRef<const Rule *> Rules);

/// Adds the panels of \p U, which is no Rule. \p Shown is highlighted, unless
/// it is null.
Error drawSystem(Picture &P, Module &M, const Unit &U, const Options &Opts,
                 const Counterexample *Shown, Budget &Limits);

} // namespace fvs::draw

#endif // FVS_DRAW_DRAW_H
