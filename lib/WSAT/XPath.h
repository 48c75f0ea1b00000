//===- XPath.h - XPath over XML of bounded size ---------------------------===//
//
// A message's type is bounded, so every node that it can have is known in
// advance. A path then selects a fixed list of nodes, each under a condition,
// and lowering it needs no loop. A predicate is read once for each node.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_WSAT_XPATH_H
#define FVS_LIB_WSAT_XPATH_H

#include "Scanner.h"
#include "fvs/IR/Module.h"

namespace fvs::wsat {

/// The declaration of an element.
struct Element {
  StringRef Name;
  /// Of one occurrence, and of all that its parent has.
  const Type *Ty = nullptr, *FieldTy = nullptr;
  Value Min = 1, Max = 1;
  bool IsChoice = false;
  std::vector<Element> Children;
  /// How many nodes one occurrence can have.
  uint64_t Size = 1;
};

/// A node that a message may have.
struct Node {
  const Element *Def = nullptr;
  const Node *Parent = nullptr;
  /// Its position in the document.
  unsigned Order = 0;
  /// Whether its parent has it; null if it always does.
  const Expr *Present = nullptr;
  const Expr *Val = nullptr;
  std::vector<const Node *> Children;
  /// At the root of `$m`: true, or an error if no `m` was sent.
  const Expr *Sent = nullptr;
};

/// A member of a node set, or a number or truth value.
struct Item {
  /// Null if it always is a member. Nothing else may be read where it is not.
  const Expr *When = nullptr;
  /// Null for a node with children.
  const Expr *Val = nullptr;
  const Node *At = nullptr;
  /// Among the nodes that its step chose, before any predicate.
  const Expr *Position = nullptr;
};
using Items = std::vector<Item>;

class XPath {
public:
  static constexpr unsigned MaxNesting = 60;

  /// \p Latest gives the root of `$m`, or null after an error.
  XPath(Context &Ctx, Scanner &In, function_ref<const Node *(StringRef)> Latest)
      : Ctx(Ctx), In(In), Latest(Latest) {}

  /// The nodes of a message whose parameters have the values \p Params. What
  /// makes each choice valid is added to \p Valid, if that is given.
  Node *unfold(const Element &Root, ArrayRef<const Expr *> Params,
               SmallVectorImpl<const Expr *> *Valid = nullptr);

  /// Reads an expression. \p Root is the message that a path without a `$`
  /// starts from; it may be null.
  Items read(const Node *Root = nullptr);
  const Expr *truth(const Items &Set);

  /// Makes an expression, within the limits on size.
  const Expr *make(Expr::Kind K, const Type *Ty, ArrayRef<const Expr *> Ops);
  const Expr *test(Expr::Kind K, ArrayRef<const Expr *> Ops) {
    return make(K, Ctx.boolType(), Ops);
  }
  /// Null stands for true.
  const Expr *both(const Expr *A, const Expr *B) {
    return A && B ? test(Expr::And, {A, B}) : A ? A : B;
  }

private:
  struct Focus {
    const Node *At = nullptr;
    const Expr *Position = nullptr, *Last = nullptr;
    /// Whether the predicate is on nodes of several names, of which some may
    /// lack what it asks for.
    bool IsMixed = false;
  };

  ExprBuilder builder() { return ExprBuilder(Ctx, locationOf(Here)); }
  const Expr *number(Value V) { return builder().constant(Ctx.intType(), V); }
  const Expr *presence(const Item &I);
  const Expr *anyOf(ArrayRef<const Expr *> Tests);
  const Expr *count(ArrayRef<Item> Set, Value Start = 0);
  void addChildren(Node &Parent, ArrayRef<const Expr *> Fields,
                   const Expr *Exists, SmallVectorImpl<const Expr *> *Valid);

  Items binary(unsigned Level);
  Items combine(StringRef Operator, Expr::Kind K, const Items &Left,
                const Items &Right);
  Items unary();
  Items call(StringRef Name);
  Items path();
  Items step(const Items &From, bool IsDeep);
  Items select(const Item &From, StringRef Name);
  void filter(Items &Set, bool IsMixed);
  Items unite(Items Set);

  Context &Ctx;
  Scanner &In;
  function_ref<const Node *(StringRef)> Latest;
  Focus Now;
  /// The token that new expressions are located at.
  StringRef Here;
  unsigned Nesting = 0, NumNodes = 0;
  uint64_t Work = 0;
  /// The size and the depth of each expression that make() made.
  llvm::DenseMap<const Expr *, std::pair<uint64_t, unsigned>> Measures;
};

} // namespace fvs::wsat

#endif // FVS_LIB_WSAT_XPATH_H
