//===- Breach.h - The runs that break one clause of a rule ----------------===//
//
// One observer puts together the clause, the fairness of the system and the
// assumptions. Its product with a graph of the system either has a ranking,
// which proves the clause, or a lasso, which refutes it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_BREACH_H
#define FVS_LIB_TARGET_PVS_BREACH_H

#include "Matcher.h"
#include "Promise.h"
#include "llvm/ADT/Sequence.h"

namespace fvs::pvs {

/// The runs to look among.
enum class Runs : uint8_t {
  All,
  Infinite,
  Finite,
  /// The finite ones that take internal steps for ever.
  Spinning
};

/// What a theorem is about.
struct Setting {
  Setting(Prover &P, const Assumptions &Assumed, const RuleText &RT);

  Prover &P;
  const Assumptions &Assumed;
  const RuleText &RT;
  /// The terms for the rule's parameters.
  std::vector<const Expr *> Args;
  /// The free signals of the rule and of the assumptions.
  std::vector<const Signal *> Signals;
  SteadySignals Steady;
};

class Breach {
public:
  /// It observes those of \p Kept that it can.
  Breach(const Setting &In, RuleText::Part Clause, Runs Among,
         ArrayRef<Promised> Kept = {}, bool IsFair = true);
  Breach(const Breach &) = delete;

  /// Enough of the assumptions to leave no such run, if all of them are.
  std::optional<std::vector<Promised>> select();
  /// Writes the proof that there is no such run, and gives the script that
  /// closes a goal in which the antecedent's points are constants.
  std::optional<std::string> exclude(std::string &Reason);

private:
  friend class Counterexample;

  void observeRun(Observer &O);
  /// The observer with the promises numbered \p Used, or nothing past a limit.
  /// Its lemmas go to \p T.
  std::optional<Observer> observe(Theory &T, ArrayRef<size_t> Used,
                                  bool ForCounterexample = false);
  SmallVector<size_t> allPromises() const {
    return llvm::to_vector(llvm::seq(Promises.size()));
  }
  bool meetsFault(const StateGraph &G) const;
  std::unique_ptr<Product> productWith(const Observer &O,
                                       const StateGraph &G) const;
  bool extend(SmallVectorImpl<size_t> &Used, const StateGraph &G,
              const Product::Lasso &Lasso);

  const Setting &In;
  Prover &P;
  const RuleText &RT;
  RuleText::Part Clause;
  Runs Among;
  Readings Read;
  Matcher Match;
  Formula IsError = Formula::of(false);
  /// The atom that says that evaluating a label is an error, if it can be.
  std::optional<size_t> FaultAtom;
  std::vector<Settling> Settlings;
  /// Each is `often?` of its formula, once its hypothesis is expanded.
  std::vector<std::pair<Formula, std::string>> Recurring;
  std::vector<Promise> Promises;
};

/// Ends the theory \p T with the lemma `refuted`: no run r is all that \p O and
/// \p Given assume. \p Walk proves that r walks the graph of \p Pairs. Adds the
/// theory, with the parameters r and \p Params, and gives the script that cites
/// the lemma.
std::string conclude(Prover &P, Theory &T, StringRef Stem, Texts Params,
                     const Observer &O, Texts Given, function_ref<void()> Walk,
                     const Product &Pairs, StringRef Letters);

/// Writes the proof that some run breaks \p Clause, as the negation of \p
/// About, if it finds one.
bool refute(const Setting &In, const RuleText::Part &Clause,
            const Prover::Subject &About, Runs Among);

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_BREACH_H
