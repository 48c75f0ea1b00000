//===- Observer.h - What a run must do to break a rule --------------------===//
//
// An observer is a set of tests on a position of a run, with laws that tie one
// position to the next, and conditions that hold again and again. Each law is
// a small lemma. Its product with a graph of the system either has a lasso that
// meets every condition, or a ranking that shows there is none.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_OBSERVER_H
#define FVS_LIB_TARGET_PVS_OBSERVER_H

#include "Allowance.h"
#include "Formula.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Support/InternTable.h"
#include <map>

namespace fvs::pvs {

struct Observer {
  /// A formula, with the proof that it follows from Hypothesis.
  struct Fact {
    Formula F;
    std::string Hypothesis, Script;
  };
  struct Bit {
    Formula Now, Next;
    /// A mark is false at the start, and the observer guesses when it changes.
    /// Any other bit is either known to be true, because Cause held, or not
    /// known.
    bool IsMark = false;
    Formula Cause = Formula::of(false);
    bool AtStart = false;
  };

  /// Gives false if the test on positions \p Test is a mark already.
  bool addMark(Vocabulary &Words, StringRef Test);

  /// The leaves that a letter gives, in its order.
  std::vector<Formula> Inputs;
  /// Leaves that are guessed anew at each position; at most 64.
  std::vector<Formula> Guesses;
  std::vector<Bit> Bits;
  /// They hold at every position; each Cause must follow from them.
  std::vector<Fact> Laws;
  /// Each holds again and again.
  std::vector<Fact> Justice;
  /// They hold at position 0, and give the bits their first values.
  std::vector<Fact> Openings;
  /// The definitions that only the facts look into.
  Texts Opaque;
  /// The marks that are no points, each with the test that settles there.
  std::vector<std::pair<std::string, std::string>> Settled;
};

/// What a product needs to know of the system's graph.
struct LetterGraph {
  using Arc = std::pair<uint32_t, uint32_t>;
  /// For each node, pairs of a letter and a node.
  std::vector<std::vector<Arc>> Arcs;
  std::vector<uint32_t> Firsts;
  function_ref<bool(uint32_t Letter, size_t Input)> Has;

  /// Each node has one arc, whose letter is the node's number.
  static LetterGraph lasso(size_t Size, size_t Loop, decltype(Has) Has);
};

class Product {
public:
  /// Gives null past a limit.
  static std::unique_ptr<Product> of(const Observer &O, const Vocabulary &Words,
                                     const LetterGraph &System,
                                     Allowance &Allowed);

  /// Whether no lasso meets every condition.
  bool descends();
  /// Proves `impossible_run: NOT given` where descends() holds. \p T must
  /// define size, edges, firsts, node_at, letter_at and given, and have the
  /// lemmas walking and beginning. \p Letters is the table behind letter_at.
  void prove(Theory &T, StringRef Letters) const;

  struct Lasso {
    struct Link {
      uint32_t Node, Arc;
      /// One bit for each of the observer's Guesses.
      uint64_t Guessed;
      /// The observer's bits after the step.
      std::vector<uint32_t> Bits;
    };
    std::vector<Link> Links;
    size_t Loop = 0;
  };
  std::optional<Lasso> findLasso(Allowance &Allowed) const;

  Product(const Observer &O, const Vocabulary &Words);

private:
  struct Move {
    uint32_t Phase;
    /// The conditions that may hold at this step.
    MarkSet Met;
    uint64_t Guessed;
  };
  const std::vector<Move> &moves(uint32_t Phase, uint32_t Letter,
                                 const LetterGraph &System);
  void guess(size_t Index, std::vector<Formula::Kind> &Values,
             std::vector<Move> &Moves);
  void declareTables(Theory &T) const;
  void proveFacts(Theory &T) const;

  const Observer &O;
  const Vocabulary &Words;
  /// The leaves that guess() settles.
  SmallVector<unsigned> Open;
  InternTable Phases, Pairs{2};
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Move>> Rows;
  size_t NumNodes = 0, Work = 0;
  /// Its states are the Pairs. A label is the number of an arc, plus ArcBase.
  Graph G;
  /// For each of its edges.
  std::vector<uint64_t> Guessed;
  /// For each pair, its rank and a condition that it misses at that rank.
  std::vector<std::pair<uint32_t, unsigned>> Ranks;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_OBSERVER_H
