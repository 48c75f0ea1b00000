//===- Symbolic.h - Evaluation with unknown parts -------------------------===//
//
// Predicts what PVS will make of an expression. Whatever a proof does not keep
// track of is a symbol, and a test on a symbol is tried both ways. An opaque
// value is one of the Named ones, or a symbol that differs from them all, so a
// result holds for any number of values. It may know less than PVS would, but
// never more: a proof that is built on it must replay.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_SYMBOLIC_H
#define FVS_LIB_TARGET_PVS_SYMBOLIC_H

#include "Model.h"
#include "fvs/Support/InternTable.h"

namespace fvs::pvs {

/// A value that is partly known. Equal terms have equal numbers.
using Term = uint32_t;

/// One bit for each variable; the last bit stands for all the later ones.
using VariableMask = uint32_t;
inline VariableMask maskOf(size_t Variable) {
  return VariableMask(1) << std::min<size_t>(Variable, 31);
}

struct SymbolicState {
  StateId At = 0;
  SmallVector<Term, 8> Values;
};

class Symbolic {
public:
  enum Kind : uint8_t {
    Scalar,
    /// A record or a list. For a map, an entry for each of keys(), and if they
    /// are opaque a last one for the rest. For a set, False or a symbol for
    /// the members that have no name, and then the known ones.
    Tuple,
    Symbol,
    /// In a summary: anything, and any opaque value that is not Named.
    Anything,
    Unnamed
  };

  explicit Symbolic(Model &Sys);

  Kind kind(Term T) const { return Kind(Terms[T][0]); }
  Term scalar(Value V);
  Value valueOf(Term T) const {
    return Value(uint64_t(Terms[T][1]) << 32 | Terms[T][2]);
  }
  SmallVector<Term, 8> parts(Term T) const {
    return SmallVector<Term, 8>(Terms[T].drop_front());
  }
  /// Whether \p T has no unknown part.
  bool isKnown(Term T) const;
  Term symbol(VariableMask From = 0);
  Term constant(const Type &T, Value V);
  /// The keys at which a map's term has entries.
  SmallVector<Term, 8> keys(const Type &Key);

  /// Runs \p Body once for each way of settling the tests that it meets, until
  /// it returns false.
  void forEachCase(function_ref<bool()> Body);
  unsigned choose(unsigned Options);

  Term evaluate(const Expr &E);
  bool holds(const Expr *E) { return test(evaluate(*E)); }
  /// Whether \p B is possible with the arguments \p Args. Where it gives one
  /// and that is NoTerm, this fills it in.
  bool takes(const Branch &B);
  /// The state after \p B, with a symbol for each variable not in \p Tracked.
  SymbolicState after(const Branch &B, VariableMask Tracked);

  /// False only if linear arithmetic refutes the tests that this case has
  /// settled.
  bool isFeasible() const;

  /// What a node of a proof says of \p V, and the way back to symbols.
  Term summarize(Term V, const Type &T);
  Term expand(Term Summary, VariableMask From);

  static constexpr Term NoTerm = UINT32_MAX;
  Term False, True, Top, Other;

  /// What the leaves of an expression read.
  SymbolicState Now, Next;
  const Event *Ev = nullptr;
  SmallVector<Term, 4> Args;
  std::vector<std::pair<const Variable *, Term>> Bindings;
  /// The opaque values that are told apart from all others.
  std::vector<Value> Named;

  /// Whether this case has settled any test by trying it both ways.
  bool Guessed = false;
  /// The variables on which such tests have depended, in any case.
  VariableMask Blamed = 0;
  /// Those that a division has read while they were unknown.
  VariableMask Divided = 0;
  /// Whether it has summarized a list or a set of more than MaxDomain items.
  bool IsOversized = false;

private:
  /// A symbol's words are its kind, the variables that it came from, whether it
  /// depends on forTheRest()'s value, an operation, and the operands.
  enum { FromWord = 1, GenericWord, OperationWord };

  Term tuple(ArrayRef<Term> Parts);
  /// A symbol that is the same for the same operation on the same terms.
  Term derived(unsigned Operation, ArrayRef<Term> Operands);
  Term settled(Term T) const;
  bool mayGuess(Term T);
  bool test(Term T);
  /// A Scalar, or a symbol for a value that is not Named.
  Term identify(Term T);
  bool same(Term A, Term B, const Type &TA, const Type &TB);
  bool contains(Term Set, Term Member, const Type &T);
  Term lookup(Term Map, Term Key, const Type &T);
  Term makeSet(const Type &Element, Term Rest, ArrayRef<Term> Members);
  bool isMember(Term Member, const Expr &Source);
  std::optional<SmallVector<Term, 8>> members(const Expr &Source);
  Term with(const Variable *V, Term Val, const Expr &Body);
  /// \p Body at an opaque value of which nothing is known but that it is not
  /// Named; NoTerm if that is not enough.
  Term forTheRest(function_ref<Term(Term)> Body);
  Term unknown(const Expr &E);
  Term quantify(const Expr &E);
  Term collect(const Expr &E);
  Term tabulate(const Expr &E);
  Term entryOf(const Expr &Map, Term Key);
  Term combineSets(const Expr &E, Term A, Term B);
  Term onList(const Expr &E, ArrayRef<Term> Ops);
  Term onIntegers(const Expr &E, ArrayRef<Term> Ops);
  Term leaf(const Expr &E);
  void successors(const Expr &Step, ArrayRef<Term> StepArgs,
                  function_ref<bool(const Branch &)> Visit);
  bool accepts(const Expr &E);

  Model &Sys;
  Context &Ctx;
  InternTable Terms;
  llvm::DenseMap<const Variable *, unsigned> Slots;
  llvm::DenseMap<std::pair<const Type *, Value>, const Expr *> Spelled;
  /// The option taken at each choice so far, and how many there are.
  std::vector<std::pair<unsigned, unsigned>> Trail;
  size_t Depth = 0;
  llvm::SmallDenseMap<Term, Term, 16> Settled;
  unsigned Symbols = 0, GenericDepth = 0;
  bool Blurred = false;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_SYMBOLIC_H
