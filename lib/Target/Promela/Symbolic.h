//===- Symbolic.h - From expressions to terms -----------------------------===//
//
// A Promela guard can neither loop nor fail. So quantifiers are spelled out,
// and an evaluation yields, beside its value, the conditions for each error.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_SYMBOLIC_H
#define FVS_LIB_TARGET_PROMELA_SYMBOLIC_H

#include "Data.h"

namespace fvs::promela {

struct Trouble {
  Term When = nullptr;
  /// A capacity is too small, and nothing is wrong with the model.
  bool IsOverflow = false;
  std::string Message;
};

class Symbolic {
public:
  explicit Symbolic(Data &D) : Alive(D.True), Reached(D.True), D(D) {}
  virtual ~Symbolic();

  Datum evaluate(const Expr &E);
  Term test(const Expr &E) { return evaluate(E).Scalar; }
  void bind(ArrayRef<Binding> Values);

  /// Later entries hide earlier ones.
  std::vector<std::pair<const Variable *, Datum>> Bindings;
  /// Where nothing has gone wrong so far, and no requirement has failed.
  Term Alive;
  /// These exclude each other, and Alive.
  std::vector<Trouble> Troubles;

  void require(Term Condition);
  void raise(Term When, const Twine &Message, bool IsOverflow = false);

protected:
  /// Gives Read without a binding, Observe, IsEvent, Argument, At and Enabled.
  virtual Datum leaf(const Expr &E, ArrayRef<Datum> Args) = 0;
  /// For a leaf that has no value here.
  Datum unknown(const Expr &E);

  std::vector<Member> members(const Expr &Collection);
  /// Runs \p Run as code that is reached only where \p Condition holds.
  void where(Term Condition, function_ref<void()> Run);
  /// Checks that \p Index is one of \p List.
  void checkIndex(const Datum &List, Term Index, const Expr &E);

  /// Where the code at hand is reached.
  Term Reached;
  Data &D;

private:
  Term logic(const Expr &E);
  Term arithmetic(const Expr &E, Term A, Term B);
  Term extremum(const Expr &E);
  Term membership(const Expr &E);
  Datum binder(const Expr &E);
  std::vector<Member> collected(const Expr &E);
  Datum firstOrLast(const Expr &E);
  Datum strict(const Expr &E, std::vector<Datum> &Ops);
  void fail(Term When, const Expr &E, StringRef Problem,
            bool IsOverflow = false);
};

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_SYMBOLIC_H
