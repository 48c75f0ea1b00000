//===- Dispatch.h - The transitions that a state might take ---------------===//
//
// A model often keeps a state number in a variable, and starts each action with
// `require pc == 7`; a composition has such a variable for each peer. Trying
// every transition in every state would be quadratic, so where many test the
// same variable, the constant is their key.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_ENGINE_DISPATCH_H
#define FVS_LIB_ENGINE_DISPATCH_H

#include "Executor.h"

namespace fvs {

class Dispatch {
public:
  Dispatch(const GuardedAutomaton &A, const SlotNumbers &SlotOf);

  /// Positions in transitions(), from Begin up to End.
  struct Span {
    unsigned Begin = 0, End = 0;
  };
  /// The transitions of one control state whose keys are values of Slot; or,
  /// if that is 0, those with no key.
  struct Block {
    Span All;
    unsigned Slot = 0;
  };

  /// By block, then by key, then in the order written.
  ArrayRef<unsigned> transitions() const { return Transitions; }
  ArrayRef<Block> blocks() const { return Blocks; }
  /// The indices in blocks() of those of one control state.
  auto blocksOf(StateId Control) const {
    return llvm::seq(FirstBlocks[Control], FirstBlocks[Control + 1]);
  }

  /// The transitions of \p B that could make a move, or meet an error, in \p S.
  Span candidates(const Block &B, StateView &S) const {
    return B.Slot ? withKey(B, S.read(B.Slot)) : B.All;
  }
  /// Visits all that candidates() can give.
  void forEachKey(const Block &B, function_ref<void(Span)> Visit) const;
  /// Visits the candidates of all blocks, in the order written.
  void forEachCandidate(StateView &S, function_ref<void(unsigned)> Visit) const;

private:
  void addBlocks(Span All, const GuardedAutomaton &A,
                 const SlotNumbers &SlotOf);
  Span withKey(const Block &B, Value Key) const;

  std::vector<unsigned> Transitions, FirstBlocks;
  std::vector<Block> Blocks;
  /// One for each of Transitions, or none at all.
  std::vector<Value> Keys;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_DISPATCH_H
