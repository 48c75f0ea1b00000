//===- Theory.h - The text of a PVS theory --------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_THEORY_H
#define FVS_LIB_TARGET_PVS_THEORY_H

#include "Names.h"
#include "llvm/Support/raw_ostream.h"
#include <string>
#include <vector>

namespace fvs::pvs {

using Texts = std::vector<std::string>;

template <typename... Ts> std::string cat(const Ts &...Parts) {
  std::string Result;
  llvm::raw_string_ostream OS(Result);
  (OS << ... << Parts);
  return Result;
}

/// These give "TRUE", "FALSE" and "null" for no items.
std::string allOf(ArrayRef<std::string> Items);
std::string anyOf(ArrayRef<std::string> Items);
std::string listOf(ArrayRef<std::string> Items);
/// A list whose type PVS need not infer, which it does slowly and not always.
std::string listOf(StringRef Type, ArrayRef<std::string> Items);
/// "(a, b)", or nothing for no items.
std::string arguments(ArrayRef<std::string> Items);
/// `FORALL (Bound): Body`, or with nothing bound, just the body.
std::string quantify(StringRef Quantifier, ArrayRef<std::string> Bound,
                     StringRef Body);
/// The items as strings of a proof script.
std::string quoted(ArrayRef<std::string> Items);
/// A proof step on \p Terms, and a space; nothing if there are none.
std::string step(StringRef Command, ArrayRef<std::string> Terms);
/// The steps that add the lemmas \p Names, each at \p Terms.
std::string use(ArrayRef<std::string> Names, ArrayRef<std::string> Terms = {});

class Theory {
public:
  /// Adds a declaration, breaking its long lines.
  void declare(StringRef Declaration);
  /// \p Remark may be anything that a user wrote.
  void comment(StringRef Remark);
  void blank() { Text += '\n'; }
  void proof(StringRef Formula, StringRef Script);
  void lemma(StringRef Name, StringRef Statement, StringRef Script);

  /// A list of a type of the library's tables, which PVS checks and compiles
  /// many times faster than listOf(). An item of a tuple type is its fields,
  /// with commas. A long list is declared in pieces, or compiling it exhausts
  /// memory.
  std::string chain(StringRef Type, ArrayRef<std::string> Items);

  /// Declares `Name(Params): Result`, which is \p Values[i] where \p Index is
  /// i. It is a tree of small functions, since PVS copies a function's whole
  /// body at each call.
  void table(StringRef Name, StringRef Params, StringRef Result,
             ArrayRef<std::string> Values, StringRef Index = "k");

  /// Proves `FORALL Bound, k: k < size IMPLIES Claim`, in blocks. Script(k)
  /// proves one case, with the number in place of k, after \p Setup has run.
  /// \p Bound is empty, or is the variable n.
  void byCases(StringRef Name, size_t Size, StringRef Bound, StringRef Claim,
               StringRef Setup, function_ref<std::string(size_t)> Script);

  /// The whole theory, under \p Header: its name and parameters.
  std::string str(StringRef Header) const;

  std::string Text;

private:
  unsigned Pieces = 0;

  void wrap(StringRef Line, StringRef First, StringRef Later, bool HasStrings);
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_THEORY_H
