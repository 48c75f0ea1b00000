//===- BranchBuilder.h - From statements to guarded assignments -----------===//

#ifndef FVS_LIB_TARGET_PVS_BRANCHBUILDER_H
#define FVS_LIB_TARGET_PVS_BRANCHBUILDER_H

#include "Model.h"

namespace fvs::pvs {

/// Runs one transition on expressions instead of values. Each way through it
/// becomes a branch, and so does each way to an error.
class BranchBuilder {
public:
  BranchBuilder(Model &Sys, const Transition &T, const Event *Ev,
                std::vector<Branch> &Out)
      : Sys(Sys), L(Sys.L), T(T), Ev(Ev), Out(Out) {}

  Error build();

private:
  struct Assignment {
    const Variable *Var = nullptr;
    /// Each Field or Index node from the variable outwards, with its key.
    SmallVector<std::pair<const Expr *, const Expr *>, 2> Selectors;
    const Expr *Val = nullptr, *When = nullptr;
  };
  struct Path {
    std::vector<const Expr *> Conditions, Args;
    /// The errors that this path is past.
    std::vector<const Expr *> Excluded;
    std::vector<Assignment> Pending;
    /// Local names, and the variables that a `step` has changed.
    llvm::SmallDenseMap<const Variable *, const Expr *> Values;
    bool HasReturned = false;
  };
  using Paths = std::vector<Path>;

  const Expr *current(const Path &P, const Expr *E);
  const Expr *evaluate(Path &P, const Expr *E, const Expr *When);
  void failIf(Path &P, const Expr *Condition);
  void emit(const Path &P, const Expr *Also, Branch B);
  void assign(Path &P, const Stmt &S, const Expr *When);
  const Expr *updated(const Expr *Whole, const Assignment &A, size_t Depth);
  void apply(Path &P);
  /// Pairs of a member and the condition under which it is one.
  using Members = std::vector<std::pair<const Expr *, const Expr *>>;
  Expected<Members> members(const Expr *Collection);
  Error run(ArrayRef<Stmt> Body, const Expr *When, Paths &All);
  Error run(const Stmt &S, const Expr *When, Path P, Paths &Next);

  Model &Sys;
  Logic &L;
  const Transition &T;
  const Event *Ev;
  std::vector<Branch> &Out;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_BRANCHBUILDER_H
