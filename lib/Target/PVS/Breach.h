//===- Breach.h - The observer of one clause of a rule --------------------===//
//
// A run breaks a clause when there are positions for the antecedent's points at
// which no consequent can be completed. The proof fixes those positions, and
// observes the run with two kinds of bit: that a point has been passed, and
// that a consequent with some of its points placed is blocked from here on. The
// laws of these bits follow from the rule as it is stated, so that the theorem
// is about that statement, and not about an automaton.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_BREACH_H
#define FVS_LIB_TARGET_PVS_BREACH_H

#include "GraphProof.h"
#include "RuleText.h"

namespace fvs::pvs {

/// The runs to look among.
enum class Runs : uint8_t {
  All,
  Infinite,
  Finite,
  /// The finite ones that take internal steps for ever.
  Spinning
};

/// The assumption that, on an infinite run, Answer follows each Trigger.
struct Promise {
  /// The predicate that states it.
  std::string Name;
  RuleText::LabelText Trigger, Answer;
  bool MayCoincide = false;
};

class Breach {
public:
  Breach(Prover &P, const RuleText &RT, const RuleText::Part &Clause,
         Runs Among, ArrayRef<Promise> Promises = {}, bool IsFair = true);

  /// Writes the proof that there is no such run, and gives the script that
  /// closes a goal in which the antecedent's points are constants.
  std::optional<std::string> exclude(std::string &Reason);
  /// Writes the proof that there is one, as the negation of \p About.
  bool exhibit(const Prover::Subject &About);

private:
  using Placed = function_ref<Formula(PointId)>;
  /// That Test is false from the position Mark on, or else Then recurs.
  struct Settling {
    std::string Mark, Test, Then, Hypothesis;
    Formula TestNow, ThenNow;
  };
  struct Atom {
    const Expr *Test;
    /// For a label, its number; otherwise the text of the test.
    std::optional<unsigned> LabelNumber;
    std::string Text;
  };

  Formula addAtom(Atom New);
  void declareAtoms(Theory &T, const RuleNaming &N) const;
  std::string unfoldPositions() const;
  Formula visible(const RuleNaming &N);
  Formula local(const Condition &C, const RuleNaming &N, Placed Before,
                Placed After);
  Formula passed(const RuleNaming &N, PointId X, bool After);
  void addMark(Observer &O, const std::string &Test);
  void observeMatch(Observer &O, const RuleText::Match &M, const RuleNaming &N);
  void observeRun(Observer &O);
  void observePromises(Observer &O, Theory &T);
  bool observeBlocked(Observer &O, Theory &T, size_t Number,
                      const RuleNaming &N);
  void proveCompletion(Theory &T, size_t Number, const RuleNaming &N,
                       const Theory &Blocked);
  /// The whole observer, or nothing past a limit. Its lemmas go to \p T.
  std::optional<Observer> observe(Theory &T, const RuleNaming &N);
  Question question() const;
  std::unique_ptr<Product> productWith(const Observer &O,
                                       const StateGraph &G) const;
  /// Ends a theory with the lemma `refuted`: no run is all that \p O assumes.
  void conclude(Theory &T, const Observer &O, Texts Given,
                function_ref<void()> Walk, const Product &Pairs,
                StringRef Letters);

  struct Example;
  void provePath(Example &X);
  void proveTimeline(Example &X);
  std::optional<std::string> excludeConsequent(const Example &X, size_t Number);

  Prover &P;
  const RuleText &RT;
  const RuleText::Part &Clause;
  Runs Among;
  Vocabulary Words;
  std::vector<Atom> Atoms;
  std::vector<Formula> Inputs;
  /// The definitions that only the observer's own lemmas look into.
  Texts Opaque = {"passed", "reached", "ended"};
  Formula IsEvent, IsShown, IsStopped, IsError = Formula::of(false);
  /// The atom that says that evaluating a label is an error, if it can be.
  std::optional<size_t> FaultAtom;
  llvm::DenseMap<unsigned, Formula> LabelHolds;
  std::vector<Settling> Settlings;
  /// Each with the tests that its trigger and its answer are at this position.
  std::vector<std::tuple<Promise, Formula, Formula>> Kept;
  /// Each is `often?` of its formula, once its hypothesis is expanded.
  std::vector<std::pair<Formula, std::string>> Recurring;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_BREACH_H
