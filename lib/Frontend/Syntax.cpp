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

Node *TreeBuilder::make(Node::Kind K, StringRef Source,
                        ArrayRef<Node *> Children) {
  Node *N = Ctx.create(Node{.K = K, .Source = Source});
  N->Children = Ctx.copy<const Node *>(Children);
  for (Node *Child : Children) {
    Child->Parent = N;
    N->Depth = std::max<unsigned>(N->Depth, Child->Depth + 1);
  }
  if (const Node *Name = N->find(Node::Name))
    N->Text = Name->Text;
  if (N->Depth > MaxNesting && !TooDeep)
    TooDeep = N;
  return N;
}

void TreeBuilder::addToken(const Token &T, bool IsName) {
  if (T.K == Token::End ||
      (T.K == Token::Punctuation &&
       (T.Text.size() <= 1 && StringRef("()[]{},;:").contains(T.Text))))
    return;
  Node *N = make(T.K == Token::Integer  ? Node::Integer
                 : T.K == Token::String ? Node::String
                 : IsName               ? Node::Name
                                        : Node::Word,
                 T.Text, {});
  bool IsQuoted = T.K == Token::String || T.K == Token::QuotedName;
  N->Text = IsQuoted ? Ctx.save(T.value()) : T.Text;
  Stack.push_back(N);
}

/// One spelling for the words that make up an operator.
static StringRef operatorText(const Node &N) {
  StringRef First = N.Children[0]->Text;
  if (N.K == Node::Infix && First == "!")
    return "!in";
  return N.has("=") ? ">=" : First;
}

void TreeBuilder::reduce(size_t Mark, Node::Kind K, StringRef Source) {
  if (K == Node::Reference) {
    Stack.back()->K = K;
    return;
  }
  Node *N = make(K, Source, ArrayRef(Stack).drop_front(Mark));
  if (K == Node::Prefix || K == Node::Infix)
    N->Text = operatorText(*N);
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
  for (const Node *Suffix : ArrayRef(Stack).drop_front(Mark + 1)) {
    SmallVector<Node *, 4> Children = {Base};
    appendChildren(Children, *Suffix);
    Base = make(Suffix->K, span(*Base, *Suffix), Children);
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
  auto Apply = [&](const Node &Operator, const Node &First,
                   ArrayRef<Node *> Children) {
    Left = make(Operator.K, span(First, *Children.back()), Children);
    Left->Text = Operator.Text;
  };
  SmallVector<Node *, 4> Children;
  if (Left->K == Node::Prefix) {
    appendChildren(Children, *Left);
    // A quantifier reaches as far to the right as it can.
    Children.push_back(
        climb(Rest, Left->find(Node::Name) ? Choice : Unary, Depth + 1));
    Apply(*Left, *Left, Children);
  }
  while (!Rest.empty() && ofInfix(Rest[0]->Text) >= Least) {
    const Node &Operator = *Rest[0];
    Level Own = ofInfix(Operator.Text);
    Children = {Left};
    appendChildren(Children, Operator);
    do {
      Take();
      Children.push_back(climb(Rest, Own + (Own > Implication), Depth + 1));
    } while ((Own == Disjunction || Own == Conjunction) && !Rest.empty() &&
             Rest[0]->Text == Operator.Text);
    Apply(Operator, *Left, Children);
  }
  return Left;
}

void TreeBuilder::applyOperators(size_t Mark) {
  ArrayRef<Node *> Rest = ArrayRef(Stack).drop_front(Mark);
  Stack[Mark] = climb(Rest, Choice, 0);
  Stack.resize(Mark + 1);
}
