//===- Observer.h - Several watchers, fed by one system -------------------===//
//
// The product of the watchers is built as the system's moves call for it. It
// is not an ordinary product: each watcher sees only the internal steps that
// change its own signals.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_CHECK_OBSERVER_H
#define FVS_LIB_CHECK_OBSERVER_H

#include "FairCycle.h"
#include "MoveKinds.h"
#include "fvs/Check/Watchers.h"
#include "fvs/Support/InternTable.h"

namespace fvs {

class Observer {
public:
  Observer(const MoveKinds &Kinds, ArrayRef<const Watcher *> Watchers);
  /// Reads the watched signals in every state; must come first.
  Error prepare();

  /// The states of the observer, each of which stands for one of each watcher.
  ArrayRef<uint32_t> starts() const { return Starts; }
  /// Whether the last watcher is in a Certain state, or will be after any step
  /// that shows the signals of \p S.
  bool isCertain(uint32_t Q, StateId S) {
    return Certain[Q] || (!Views.empty() && becomesCertain(Q, Views[S]));
  }
  /// Whether the signals of \p S leave no step to one of the first \p Count
  /// watchers.
  bool isRefused(uint32_t Q, StateId S, unsigned Count);
  /// Whether every watcher accepts a run that ends in \p Q and \p S.
  bool acceptsEnd(uint32_t Q, StateId S);

  struct Reaction {
    uint32_t To = 0;
    /// Of the move.
    uint32_t Kind = 0;
    bool IsInternal = false;
    /// Whether the last watcher saw the step, and whether it can take it again
    /// and again in a run that it accepts.
    bool IsSeen = false, MayRecur = true;
    /// The letters that the step can be.
    Label On = TrueLabel;
    /// Two conditions for each watcher. If it moves for ever, it must accept
    /// for ever; and if it does not, it must accept the finite trace.
    Duties Owes;
  };
  const Reaction &reaction(uint32_t Id) const { return Reactions[Id]; }
  size_t numReactions() const { return Reactions.size(); }

  /// Calls \p Visit with the id of each reaction to a step of \p S for which
  /// \p Wanted holds, and with the step's target.
  template <typename Filter, typename Visitor>
  void forEachReaction(uint32_t Q, StateId S, Filter Wanted, Visitor Visit) {
    uint32_t View = viewOf(S);
    if (View == NoView)
      return;
    uint64_t Row = rowOf(Q, View);
    for (auto [Made, To] : Space.arcs(S)) {
      uint32_t Kind = Kinds.of(Made);
      bool IsInternal = Internal[Kind];
      if (!Wanted(IsInternal))
        continue;
      uint32_t After = IsInternal ? viewOf(To) : View;
      Span Those = After == View && Row + Kind < Direct.size()
                       ? Direct[Row + Kind]
                       : Span();
      if (LLVM_UNLIKELY(Those.Begin > Those.End))
        Those = react(Q, View, Kind, After);
      for (uint32_t Id = Those.Begin; Id != Those.End; ++Id)
        Visit(Id, To);
    }
  }

  /// A step in \p R, with values for the free signals; nothing if the
  /// predicates on them cannot be met.
  std::optional<Step> sample(const Reaction &R, StateId From);

  /// An error inside a predicate on which some reaction depended.
  std::optional<Failure> Fault;

private:
  /// That of a state in which a signal meets an error; no run goes on from it.
  static constexpr uint32_t NoView = UINT32_MAX;
  struct Span {
    uint32_t Begin = 1, End = 0;
  };

  uint32_t viewOf(StateId S) const { return Views.empty() ? 0 : Views[S]; }
  uint64_t rowOf(uint32_t Q, uint32_t View) const {
    return (uint64_t(Q) * Shown.size() + View) * Internal.size();
  }
  bool isDefined(const Signal *Sig) const;
  void chooseDimensions();
  Error refineViews(const Signal &Sig, ArrayRef<Value> Args);
  uint32_t number(ArrayRef<uint32_t> States);
  Label letter(Step S, uint32_t View);
  void lookForFault(const Watcher &W, StateId At, Step S, uint32_t View);
  bool sees(const Watcher &W, uint32_t View, uint32_t After) const;
  bool acceptsEnd(const Watcher &W, StateId At, uint32_t View);
  bool becomesCertain(uint32_t Q, uint32_t View);
  Span react(uint32_t Q, uint32_t View, uint32_t Kind, uint32_t After);

  const MoveKinds &Kinds;
  StateSpace &Space;
  Module &M;
  std::vector<const Watcher *> Watchers;
  /// The dimensions that a move and a view decide, and whether there are more.
  std::vector<DimId> Decided;
  bool HasOpenDimensions = false, HasPredicates = false;
  std::vector<DimId> Tested;
  /// By state of the system; and for each view, the signals that it stands for.
  std::vector<uint32_t> Views;
  std::vector<std::vector<SignalValue>> Shown = {{}};
  std::vector<uint8_t> Internal;
  /// By state of the last watcher: its component, if that can be accepted.
  std::vector<uint32_t> Recurrent;

  InternTable States;
  std::vector<uint32_t> Starts;
  std::vector<uint8_t> Certain;
  std::vector<Reaction> Reactions;
  /// By state, view and kind while that is small; the map has them all.
  std::vector<Span> Direct;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, Span>
      Known;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, bool> Endings, Certainties;
};

} // namespace fvs

#endif // FVS_LIB_CHECK_OBSERVER_H
