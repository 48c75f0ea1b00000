//===- Attempt.h - One symbolic run of a transition -----------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_ATTEMPT_H
#define FVS_LIB_TARGET_PROMELA_ATTEMPT_H

#include "Program.h"

namespace fvs::promela {

/// Leads repeated runs through every combination of choices.
class Script {
public:
  /// One of \p Count alternatives, of which there are some.
  size_t choose(size_t Count);
  /// Prepares the next run; false after the last.
  bool next();

private:
  SmallVector<std::pair<size_t, size_t>> Choices;
  size_t Position = 0;
};

/// Evaluates in the state before a step, and runs the statements of one.
class Attempt : public Symbolic {
public:
  Attempt(Program &P, const GuardedAutomaton &A, unsigned Nesting = 0);

  /// Calls \p Visit after each way to try \p T. The attempt that it gets is
  /// Alive where the step exists; \p Chosen are the arguments left open. Extra
  /// may add conditions. No condition depends on an open argument.
  using Visitor = function_ref<void(Attempt &, ArrayRef<Stored> Chosen)>;
  void forEachWay(const Transition &T, function_ref<void(Attempt &)> Extra,
                  Visitor Visit);
  /// The same for the ways to give each variable its start value.
  void forEachStart(Visitor Visit);

  /// Where a step exists at which \p Steps holds. Troubles on the way to one go
  /// into \p Met.
  Term enabled(const Expr &Steps, std::vector<Trouble> &Met);

  /// The step's arguments, and what it stores.
  std::vector<Datum> Args;
  std::vector<Assignment> Writes;

private:
  struct Update {
    size_t Slot;
    std::vector<Datum> Path;
    Datum Val;
    Term When;
  };
  using Runner = function_ref<void(Attempt &, ArrayRef<Datum>)>;

  Datum leaf(const Expr &E, ArrayRef<Datum> Ops) override;
  Datum observe(const Expr &E, ArrayRef<Datum> Ops);
  Attempt fresh();
  void specialize(std::vector<Stored> Open, std::vector<Datum> Values,
                  Runner Run, Visitor Visit);
  void fire(const Transition &T, ArrayRef<bool> IsOpen, ArrayRef<Datum> Open);
  void locate(const Expr &Place, Update &U);
  Term conflict(const Update &Outer, const Update &Inner);
  void assign(const Stmt &S);
  void apply();
  void run(ArrayRef<Stmt> Body);
  void runWith(const Stmt &S, const Datum &Val);
  void run(const Stmt &S);
  void storeVariables();

  Program &P;
  const GuardedAutomaton &A;
  unsigned Nesting;
  const Event *Ev = nullptr;
  Script *Choices = nullptr;
  /// The variables that differ from their cells, as expressions read them.
  std::map<size_t, Datum> Current;
  std::vector<Update> Pending;
  Term Returned;
  Datum Result;
};

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_ATTEMPT_H
