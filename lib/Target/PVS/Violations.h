//===- Violations.h - The automaton of the runs that fail a check ---------===//
//
// It reads every step of a path, internal ones and `stopped` included, and
// accepts exactly what the search would report: a prefix that violates a rule
// and no assumption, a finite run that fails it, or a fair infinite run that
// fails it and meets every assumption. It guesses the free signals.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_VIOLATIONS_H
#define FVS_LIB_TARGET_PVS_VIOLATIONS_H

#include "Formula.h"
#include "Prover.h"
#include <map>

namespace fvs::pvs {

struct Violations {
  /// Fails with a LimitError that says why there is no such automaton.
  static Expected<Violations> of(Prover &P, const Offence &Wanted,
                                 ArrayRef<const Unit *> Excuses);

  /// A test on a step. Atom number i is leaf i of each formula.
  struct Atom {
    std::string Name;
    const Expr *Test;
  };
  struct Move {
    Formula When;
    StateId To;
    MarkSet Marks;
  };
  /// If the mark Owed comes again and again, so must Paid.
  struct Condition {
    unsigned Owed, Paid;
  };
  /// Every move has the mark Always. Those that follow a failed prefix have
  /// Failed, which pays every condition.
  static constexpr unsigned Always = 0, Failed = 1;

  Acceptance acceptance() const;

  std::vector<Atom> Atoms;
  SmallVector<StateId, 1> Starts;
  std::vector<std::vector<Move>> Moves;
  std::vector<Condition> Conditions;
  /// The marks that a move has because of its letter.
  std::map<unsigned, Formula> LetterMarks;
  /// The opaque types of which it follows only the declared values.
  Bounds RestsOn;
  bool GuessesSignals = false;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_VIOLATIONS_H
