//===- Readings.h - What an observer reads at one position ----------------===//
//
// A test on the system's step is an atom, which a graph's letter settles. A
// test on a free signal is guessed, and laws say which guesses fit together.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_READINGS_H
#define FVS_LIB_TARGET_PVS_READINGS_H

#include "GraphProof.h"
#include "Observer.h"
#include "RuleText.h"
#include "llvm/ADT/SetVector.h"
#include <functional>
#include <map>

namespace fvs::pvs {

/// From `often?(A)`, formula -1, to `often?(B)`, where A implies B.
constexpr StringRef Weaken =
    "(expand \"often?\") (skolem + \"n\") (inst -1 \"n\") (skolem -1 \"m\") "
    "(inst + \"m\") ";

/// That Test is false from the position Mark on, or else Then recurs.
struct Settling {
  std::string Mark, Test, Then, Hypothesis;
  Formula TestNow, ThenNow;
};

/// Free signals that keep one value throughout a counterexample.
using SteadySignals = llvm::SmallDenseMap<const Signal *, Value, 2>;

/// Definitions are printed when they are declared, with the names or the values
/// that parameters and free signals then have.
class Readings {
public:
  Readings(Prover &P, SteadySignals Steady);

  /// \p Text, if given, is how a theory says \p Test.
  Formula atom(const Expr *Test, StringRef Text = "");
  /// That a label of \p RT holds, with \p Args for its parameters.
  Formula label(const RuleText &RT, unsigned Number,
                ArrayRef<const Expr *> Args);
  /// That \p RT sees this position, when its trace is the one that \p N names.
  Formula visible(const RuleText &RT, const RuleNaming &N);
  /// Where the steps that \p RT sees end, if \p N has a closing step.
  std::optional<Settling> closing(const RuleText &RT, const RuleNaming &N);

  /// An observer of no more than these readings. One that looks for a
  /// counterexample guesses only what the cells can give.
  Observer observer(bool ForCounterexample);
  void addMark(Observer &O, const std::string &Test);
  void addSettling(Observer &O, const Settling &S);
  /// Adds the mark that the trace of \p RT has no more steps, and gives its
  /// name.
  std::string addEnd(Observer &O, const RuleText &RT, const RuleNaming &N);
  /// Unfolds positions and atoms, but no label.
  std::string unfoldPositions() const;

  void declareAtoms(Theory &T) const;
  /// In a theory of the run r.
  void declareGuesses(Theory &T) const;
  Texts atomNames() const;
  /// Those, and then the guesses.
  Texts allNames() const;
  Question question(ArrayRef<const Variable *> Params) const;

  /// A free signal at given arguments, or a field of that.
  struct Cell {
    const Expr *Place;
    /// The guesses that read it, and nothing else.
    SmallVector<std::pair<unsigned, const Expr *>> Tests;
    /// Each way that they can turn out, as bits by guess, and a value for it.
    std::map<uint64_t, Value> Outcomes;

    /// A value that gives the outcome in \p Guessed.
    Value valueFor(uint64_t Guessed) const;
  };
  /// The signals that some guess reads outside a cell.
  ArrayRef<const Signal *> loose() const { return Loose.getArrayRef(); }
  ArrayRef<Cell> cells() const { return Cells; }
  /// The guesses that are labels, by number, each with its law.
  const std::map<unsigned, Observer::Fact> &sensed() const { return Sensed; }
  Formula guess(unsigned Number) const { return Guesses[Number]; }
  static std::string guessName(unsigned Number) {
    return cat("guess_", Number);
  }

  /// A number for a definition, which no other has.
  unsigned fresh() { return Numbers++; }

  Prover &P;
  SteadySignals Steady;
  Vocabulary Words;
  std::vector<Formula> Inputs;
  Formula IsEvent, IsStopped;
  /// Whether a label reads too many free signals to be followed.
  bool IsTooLarge = false;

private:
  using Printer = std::function<std::string()>;
  Formula addAtom(const Expr *Test, Printer Print);
  Formula addGuess(Printer Print);
  Formula signalTest(const Expr *Test);
  void addToCell(const Expr *Test, unsigned Guess);
  void addComparison(const Expr *Test, unsigned Guess);
  void add(std::vector<Cell> &All, const Expr *Place, const Expr *Test,
           unsigned Guess, bool (*IsPlace)(const Expr &));
  const Expr *atKnownArguments(const Expr *Test);
  Formula splitOnSignals(const Expr *Test, unsigned Depth);

  std::vector<const Expr *> Atoms;
  std::vector<Printer> AtomTexts, GuessTexts;
  std::vector<Formula> Guesses;
  /// By text.
  llvm::StringMap<Formula> Known;
  /// The second are the comparisons with constants, of which laws can be
  /// proved.
  std::vector<Cell> Cells, Compared;
  std::map<unsigned, Observer::Fact> Sensed;
  llvm::SetVector<const Signal *> Loose;
  unsigned Numbers = 0;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_READINGS_H
