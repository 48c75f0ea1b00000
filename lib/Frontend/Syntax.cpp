//===- Syntax.cpp - Building and reading the syntax tree ------------------===//

#include "Syntax.h"
#include "fvs/IR/Precedence.h"

using namespace fvs;
using namespace fvs::frontend;
using namespace fvs::precedence;

bool Node::has(StringRef Keyword) const {
  return llvm::any_of(all(Word),
                      [&](const Node *N) { return N->Text == Keyword; });
}

const Node *Node::find(Kind Wanted, unsigned Index) const {
  for (const Node *N : Children)
    if (N->K == Wanted && Index-- == 0)
      return N;
  return nullptr;
}

const Node *Node::expression(unsigned Index) const {
  for (const Node *N : Children)
    if (N->isExpression() && Index-- == 0)
      return N;
  return nullptr;
}

bool Node::equals(const Node &Other) const {
  return K == Other.K && Text == Other.Text &&
         std::equal(Children.begin(), Children.end(), Other.Children.begin(),
                    Other.Children.end(),
                    [](const Node *A, const Node *B) { return A->equals(*B); });
}

void Node::walk(function_ref<void(const Node &)> Visit) const {
  Visit(*this);
  for (const Node *Child : Children)
    Child->walk(Visit);
}

static StringRef span(const Node &First, const Node &Last) {
  return {First.Source.begin(),
          size_t(Last.Source.end() - First.Source.begin())};
}

/// Makes \p Children those of \p N, in place of any that it had.
void TreeBuilder::adopt(Node &N, StringRef Source, ArrayRef<Node *> Children) {
  N.Source = Source;
  if (!Children.empty())
    N.Children = ArrayRef<const Node *>(Children).copy(Nodes);
  for (Node *Child : Children) {
    Child->Parent = &N;
    N.Depth = std::max<unsigned>(N.Depth, Child->Depth + 1);
  }
  if (N.Depth > MaxNesting && !TooDeep)
    TooDeep = &N;
}

/// Whether \p T is a bracket, a separator or the end.
static bool isLeftOut(const Token &T) {
  return T.Text.empty() ||
         (T.Text.size() == 1 &&
          llvm::is_contained({'(', ')', '[', ']', '{', '}', ',', ';', ':'},
                             T.Text[0]));
}

void TreeBuilder::addToken(const Token &T, bool IsName) {
  if (isLeftOut(T))
    return;
  bool IsQuoted = T.K == Token::String || T.K == Token::QuotedName;
  Stack.push_back(new (Nodes.Allocate<Node>())
                      Node{.K = T.K == Token::Integer  ? Node::Integer
                                : T.K == Token::String ? Node::String
                                : IsName               ? Node::Name
                                                       : Node::Word,
                           .Text = IsQuoted ? Ctx.save(T.value()) : T.Text,
                           .Source = T.Text});
}

void TreeBuilder::reduce(size_t Mark, Node::Kind K, StringRef Source) {
  if (K == Node::Reference) {
    Stack.back()->K = K;
    return;
  }
  ArrayRef<Node *> Children = ArrayRef(Stack).drop_front(Mark);
  // An operator's first word becomes its node.
  if (K == Node::Prefix || K == Node::Infix) {
    Node &Operator = *Children[0];
    Operator.K = K;
    if (K == Node::Infix && Children.size() == 2 && !Operator.is("?"))
      Operator.Text = Operator.is("!") ? "!in" : ">=";
    adopt(Operator, Source, Children.drop_front());
    return Stack.resize(Mark + 1);
  }
  Node *N = new (Nodes.Allocate<Node>()) Node{.K = K};
  adopt(*N, Source, Children);
  if (const Node *Name = N->find(Node::Name))
    N->Text = Name->Text;
  Stack.resize(Mark);
  Stack.push_back(N);
}

/// The children of \p N, which the builder made and so may still change.
static void appendChildren(SmallVectorImpl<Node *> &To, const Node &N) {
  for (const Node *Child : N.Children)
    To.push_back(const_cast<Node *>(Child));
}

void TreeBuilder::applySuffixes(size_t Mark) {
  while (Stack[Mark]->K == Node::Prefix)
    ++Mark;
  Node *&Base = Stack[Mark];
  for (Node *Suffix : ArrayRef(Stack).drop_front(Mark + 1)) {
    SmallVector<Node *, 4> Children = {Base};
    appendChildren(Children, *Suffix);
    adopt(*Suffix, span(*Base, *Suffix), Children);
    Base = Suffix;
  }
  Stack.resize(Mark + 1);
}

/// Takes from \p Rest an expression with no operator looser than \p Least.
Node *TreeBuilder::climb(ArrayRef<Node *> &Rest, int Least, unsigned Depth) {
  auto Take = [&] { return std::exchange(Rest, Rest.drop_front()).front(); };
  Node *Left = Take();
  if (Depth > MaxNesting) {
    TooDeep = TooDeep ? TooDeep : Left;
    Rest = {};
    return Left;
  }
  SmallVector<Node *, 4> Children;
  auto Apply = [&](Node &Operator) {
    adopt(Operator, span(*Left, *Children.back()), Children);
    Left = &Operator;
  };
  if (Left->K == Node::Prefix) {
    appendChildren(Children, *Left);
    // A quantifier reaches as far to the right as it can.
    Children.push_back(
        climb(Rest, Left->find(Node::Name) ? Choice : Unary, Depth + 1));
    Apply(*Left);
  }
  while (!Rest.empty() && ofInfix(Rest[0]->Text) >= Least) {
    Node &Operator = *Rest[0];
    Level Own = ofInfix(Operator.Text);
    Children = {Left};
    appendChildren(Children, Operator);
    do {
      Take();
      Children.push_back(climb(Rest, Own + (Own > Implication), Depth + 1));
    } while ((Own == Disjunction || Own == Conjunction) && !Rest.empty() &&
             Rest[0]->Text == Operator.Text);
    Apply(Operator);
  }
  return Left;
}

void TreeBuilder::applyOperators(size_t Mark) {
  ArrayRef<Node *> Rest = ArrayRef(Stack).drop_front(Mark);
  Stack[Mark] = climb(Rest, Choice, 0);
  Stack.resize(Mark + 1);
}
