//===- Syntax.h - The syntax tree of the four languages -------------------===//
//
// One kind of node serves every rule in Syntax/*.g4, and its children are what
// the rule matched, without brackets and separators. So only Parser.cpp needs
// ANTLR's headers, and the parser's own, much larger tree is never built.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_FRONTEND_SYNTAX_H
#define FVS_LIB_FRONTEND_SYNTAX_H

#include "fvs/Frontend/Frontend.h"
#include "fvs/Support/HugePages.h"
#include "fvs/Support/Lexer.h"

namespace fvs::frontend {

/// How deep syntax, expressions and expansions may nest.
constexpr unsigned MaxNesting = 500;

struct Node {
  enum Kind : uint8_t {
    /// A keyword or an operator.
    Word,
    /// A name that is declared or selected; one that is read is a Reference.
    Name,
#define FVS_NODE(Name) Name,
#include "Node.def"
    Integer,
    String
  };

  Kind K = Word;
  uint16_t Depth = 1;
  /// For a node that has a Name, the first one, without backticks; for a
  /// leaf, its own text.
  StringRef Text;
  /// All of it, as written.
  StringRef Source;
  ArrayRef<const Node *> Children;
  const Node *Parent = nullptr;

  Location loc() const { return locationOf(Source); }
  /// The location of its first Name.
  Location nameLoc() const { return (find(Name) ? find(Name) : this)->loc(); }

  bool isExpression() const { return K >= Reference; }
  /// Whether it is just \p Keyword, which backticks would make a name.
  bool is(StringRef Keyword) const { return Source == Keyword; }
  bool has(StringRef Keyword) const;

  auto all(Kind Wanted) const {
    return llvm::make_filter_range(
        Children, [Wanted](const Node *N) { return N->K == Wanted; });
  }
  auto expressions() const {
    return llvm::make_filter_range(
        Children, [](const Node *N) { return N->isExpression(); });
  }
  /// These give null if there is no such child.
  const Node *find(Kind Wanted, unsigned Index = 0) const;
  const Node *expression(unsigned Index = 0) const;

  /// Whether the two differ at most in white space and comments.
  bool equals(const Node &Other) const;
  /// Calls \p Visit on every node, parents first.
  void walk(function_ref<void(const Node &)> Visit) const;
};

/// Owns nodes, but no text, so that the IR can outlive it. Its slabs double
/// often, and are soon large enough for huge pages.
struct NodeArena : llvm::BumpPtrAllocatorImpl<HugePageAllocator, 8192, 8192,
                                              /*GrowthDelay=*/2> {};

/// Makes the tree bottom-up, on a stack, as the parser consumes tokens and
/// leaves rules. A mark is the size that the stack had when a rule began.
class TreeBuilder {
public:
  TreeBuilder(Context &Ctx, NodeArena &Nodes) : Ctx(Ctx), Nodes(Nodes) {}

  size_t mark() const { return Stack.size(); }
  const Node *top() const { return Stack.back(); }

  void addToken(const Token &T, bool IsName);
  /// Makes the nodes after \p Mark the children of a new one.
  void reduce(size_t Mark, Node::Kind K, StringRef Source);
  /// Applies the suffixes after \p Mark to the primary that they follow.
  void applySuffixes(size_t Mark);
  /// Joins the operands and operators after \p Mark into one expression.
  void applyOperators(size_t Mark);

  /// The first node that nests deeper than MaxNesting, if any does.
  const Node *TooDeep = nullptr;

private:
  void adopt(Node &N, StringRef Source, ArrayRef<Node *> Children);
  Node *climb(ArrayRef<Node *> &Rest, int Least, unsigned Depth);

  Context &Ctx;
  NodeArena &Nodes;
  std::vector<Node *> Stack;
};

/// These give null after reporting errors.
const Node *parseDeclarations(Context &Ctx, NodeArena &Nodes,
                              Diagnostics &Diags, StringRef Text,
                              Language Lang);
const Node *parseExpression(Context &Ctx, Diagnostics &Diags, StringRef Text);

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_SYNTAX_H
