//===- Evaluator.h - The one evaluator of expressions ---------------------===//
//
// Constant folding, label lowering, monitors and searches all evaluate through
// this class. They differ in their Environment.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_EVALUATOR_H
#define FVS_ENGINE_EVALUATOR_H

#include "fvs/IR/Trace.h"

namespace fvs {

/// Gives values to the leaves that the evaluator has no binding for: Read,
/// Observe, IsEvent, Argument, At and Enabled. The base class knows none.
class Environment {
public:
  virtual ~Environment();

  /// The part at \p Path, of field numbers and map keys, of \p Leaf with the
  /// arguments \p Args. Giving nothing stops the evaluation. A list in a state
  /// variable is first asked for its size, by an Expr::Length leaf; if it gives
  /// one, its indices can be in the path too.
  virtual std::optional<Value> read(const Expr &Leaf, ArrayRef<Value> Args,
                                    ArrayRef<Value> Path) {
    return std::nullopt;
  }
};

/// Reads the event, the arguments and the signals of one step. It knows a
/// defined ghost only if the step lists it, and never its value after.
class StepEnvironment : public Environment {
public:
  StepEnvironment(Context &Ctx, const Step &Current)
      : Ctx(Ctx), Current(Current) {}
  std::optional<Value> read(const Expr &Leaf, ArrayRef<Value> Args,
                            ArrayRef<Value> Path) override;

private:
  Context &Ctx;
  const Step &Current;
};

/// Why an evaluation gave no value.
struct Failure {
  enum Kind : uint8_t {
    /// The environment did not know a leaf.
    Unknown,
    /// An error in the model, such as a division by zero.
    ModelError,
    /// It would have to list too many values. Nothing is wrong with the model.
    TooLarge
  };

  Kind K = Unknown;
  std::string Message;
  Location Loc;
};

class Evaluator {
public:
  using Result = std::optional<Value>;

  Evaluator(Context &Ctx, Environment &Env) : Ctx(Ctx), Env(Env) {}

  /// Variables with values; a later entry hides an earlier one.
  SmallVector<Binding, 8> Bindings;

  /// If this gives nothing, failure() says why.
  Result evaluate(const Expr &E);
  const Failure &failure() const { return Why; }

  /// Evaluates the collection \p E into \p Members, without interning it.
  bool members(const Expr &E, SmallVectorImpl<Value> &Members);

  /// The value of a defined ghost after a step, where the environment gives
  /// that step and the ghosts before it.
  Result ghostAfter(const Signal &Ghost, ArrayRef<Value> Args);

  /// Stops the evaluation in progress; for environments and statements too.
  std::nullopt_t fail(Failure::Kind K, Location Loc, const Twine &Message);

private:
  bool evaluateAll(ArrayRef<const Expr *> Ops, SmallVectorImpl<Value> &Values);
  Result select(const Expr &E, SmallVectorImpl<Value> &Path);
  Result readLeaf(const Expr &E, ArrayRef<Value> Path);
  Result call(ArrayRef<const Variable *> Params, ArrayRef<Value> Args,
              function_ref<Result()> Body);
  Result logic(const Expr &E);
  Result arithmetic(const Expr &E, Value A, Value B);
  Result extremum(const Expr &E);
  Result membership(const Expr &E);
  Result binder(const Expr &E);
  Result tabulate(const Expr &E);
  Result strict(const Expr &E, SmallVectorImpl<Value> &Ops);
  Value collection(const Type &T, SmallVectorImpl<Value> &Members);

  Context &Ctx;
  Environment &Env;
  Failure Why;
};

/// Calls \p Visit with each combination of values for \p Params, the last
/// varying fastest, and stops at its first error. Fails with a LimitError that
/// names a parameter if there are more than Context::MaxListedValues.
Error forEachBinding(Context &Ctx, ArrayRef<const Variable *> Params,
                     function_ref<Error(ArrayRef<Binding>)> Visit);

} // namespace fvs

#endif // FVS_ENGINE_EVALUATOR_H
