//===- Unit.h - What a module is made of ----------------------------------===//

#ifndef FVS_IR_UNIT_H
#define FVS_IR_UNIT_H

#include "fvs/IR/Alphabet.h"

namespace fvs {

/// How a unit takes part in a check.
enum class Role : uint8_t {
  /// Its traces are judged.
  System,
  /// It allows a set of traces.
  Rule,
  /// A rule that a finite trace fails only if no infinite continuation
  /// satisfies it.
  InfiniteRule,
  /// As InfiniteRule, and the runs that fail it are not judged.
  Assumption
};

/// A `valid` or `invalid` trace.
struct Example {
  StringRef Name;
  Location Loc;
  bool IsValid = true, IsPrefix = false;
  /// It stands for one trace for each value of these.
  std::vector<const Variable *> Params;
  /// Labels. A valid example needs some trace that they match; an invalid one
  /// allows none.
  std::vector<const Expr *> Steps;
};

/// What any system declares, and keeps through passes. A rule's is empty.
struct Interface {
  /// The events that it names, in the alphabet's order.
  std::vector<const Event *> Offers;
  /// Those that the system does by itself, and a tester cannot.
  std::vector<const Event *> Observable;
  /// Every state is final, but it does not stop while it can go on.
  bool IsEndless = false;
  /// It stops in a final state only when no step is left, like the machine with
  /// an endless operand that it was made of.
  bool KeepsGoing = false;
  std::vector<Example> Examples;
};

/// A Rule, Composition, GuardedAutomaton or Automaton. Passes lower the first
/// three into the last, which is flat.
class Unit {
public:
  enum class Kind : uint8_t { Rule, Composition, Guarded, Flat };

  virtual ~Unit();
  Kind kind() const { return K; }
  bool isSystem() const { return Purpose == Role::System; }

  StringRef Name;
  Location Loc;
  Role Purpose;
  Interface Shows;

protected:
  Unit(Kind K, Role Purpose) : Purpose(Purpose), K(K) {}

private:
  Kind K;
};

} // namespace fvs

#endif // FVS_IR_UNIT_H
