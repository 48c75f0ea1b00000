//===- Trace.h - Concrete steps and traces --------------------------------===//

#ifndef FVS_IR_TRACE_H
#define FVS_IR_TRACE_H

#include "fvs/IR/Alphabet.h"

namespace fvs {

/// The value at one step of a signal or ghost, for the given arguments.
struct SignalValue {
  const Signal *Sig = nullptr;
  SmallVector<Value, 1> Args;
  Value Val = 0;
};

struct Step {
  /// Null for an other step.
  const Event *Ev = nullptr;
  SmallVector<Value, 2> Args;
  /// A signal that is not here has its type's default value.
  std::vector<SignalValue> Signals;

  Value valueOf(Context &Ctx, const Signal &S, ArrayRef<Value> Args = {}) const;

  /// Prints a line of a text log, without its end. Ghosts are left out.
  void print(raw_ostream &OS, Context &Ctx) const;
  std::string str(Context &Ctx) const;
};

/// A finite trace if Cycle is empty; otherwise Cycle repeats for ever.
struct Trace {
  std::vector<Step> Prefix, Cycle;
};

/// Prints `Name(a, b)`, or `Name` alone if there are no parameters.
void printInstance(raw_ostream &OS, Context &Ctx, StringRef Name,
                   ArrayRef<const Variable *> Params, ArrayRef<Value> Args);

} // namespace fvs

#endif // FVS_IR_TRACE_H
