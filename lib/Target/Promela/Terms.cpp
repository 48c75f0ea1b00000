//===- Terms.cpp - Promela's scalar expressions ---------------------------===//

#include "Terms.h"

using namespace fvs;
using namespace fvs::promela;

Term Terms::make(Node::Kind K, Value Low, Value High, ArrayRef<Term> Ops,
                 StringRef Text) {
  if (Low == High && K > Node::Cell)
    return constant(Low);
  Text = Texts.save(Text);
  SmallVector<Value, 8> Key = {K, Low, High,
                               reinterpret_cast<intptr_t>(Text.data())};
  for (Term Op : Ops)
    Key.push_back(reinterpret_cast<intptr_t>(Op));
  if (Term Found = Known.lookup(Key))
    return Found;
  return Known[ArrayRef(Key).copy(Arena)] =
             new (Arena) Node{K, Low, High, Ops.copy(Arena), Text};
}

Term Terms::constant(Value V, StringRef Name) {
  return make(Node::Constant, V, V, {}, Name);
}

Term Terms::cell(StringRef Name, Value Low, Value High) {
  return make(Node::Cell, Low, High, {}, Name);
}

/// `v[@].f`, if \p Cells are `v[0].f`, `v[1].f` and so on.
static std::optional<std::string> arrayPattern(ArrayRef<Term> Cells) {
  if (Cells.size() < 2 ||
      llvm::any_of(Cells, [](Term C) { return C->K != Node::Cell; }))
    return std::nullopt;
  StringRef First = Cells[0]->Text;
  size_t At = std::ranges::mismatch(First, Cells[1]->Text).in1 - First.begin();
  StringRef Before = First.take_front(At), After = First.substr(At + 1);
  if (!Before.ends_with("[") || !After.starts_with("]"))
    return std::nullopt;
  for (auto [I, C] : llvm::enumerate(Cells))
    if (C->Text != (Before + Twine(I) + After).str())
      return std::nullopt;
  return (Before + "@" + After).str();
}

Term Terms::element(Term Index, ArrayRef<Term> Options) {
  Value Last = Options.size() - 1;
  Value Low = std::clamp<Value>(Index->Low, 0, Last);
  Value High = std::clamp<Value>(Index->High, 0, Last);
  std::optional<std::string> Pattern =
      Low == High ? std::nullopt : arrayPattern(Options);
  if (Pattern) {
    SmallVector<Term> Ops = {
        choice(within(Index, 0, Last), Index, constant(0))};
    llvm::append_range(Ops, Options);
    return make(Node::Element, Options[0]->Low, Options[0]->High, Ops,
                *Pattern);
  }
  Term Result = Options[High];
  for (Value I = High; I-- != Low;)
    Result = choice(equal(Index, constant(I)), Options[I], Result);
  return Result;
}

Term Terms::narrow(Term A, Value Low, Value High) {
  if (Low <= A->Low && A->High <= High)
    return A;
  return make(Node::Narrowed, std::clamp(A->Low, Low, High),
              std::clamp(A->High, Low, High), A);
}

Term Terms::choice(Term If, Term Then, Term Else) {
  if (If->isConstant())
    return If->Low ? Then : Else;
  if (Then == Else ||
      (Then->isConstant() && Else->isConstant() && Then->Low == Else->Low))
    return Then;
  if (Else->K == Node::Choice && Else->Ops[0] == If)
    return choice(If, Then, Else->Ops[2]);
  if (Else->K == Node::Choice && Else->Ops[0] == negate(If))
    return choice(If, Then, Else->Ops[1]);
  if (Then == True || Then == False)
    return Then == True ? either(If, Else) : both(negate(If), Else);
  if (Else == True || Else == False)
    return Else == True ? either(negate(If), Then) : both(If, Then);
  return make(Node::Choice, std::min(Then->Low, Else->Low),
              std::max(Then->High, Else->High), {If, Then, Else});
}

Term Terms::negate(Term A) {
  switch (A->K) {
  case Node::Constant:
    return truth(!A->Low);
  case Node::Not:
    return A->Ops[0];
  case Node::Equal:
  case Node::NotEqual:
    return make(A->K == Node::Equal ? Node::NotEqual : Node::Equal, 0, 1,
                A->Ops);
  case Node::Less:
  case Node::LessEqual:
    return make(A->K == Node::Less ? Node::LessEqual : Node::Less, 0, 1,
                {A->Ops[1], A->Ops[0]});
  default:
    return make(Node::Not, 0, 1, A);
  }
}

namespace {
/// The test `Low <= Of && Of <= High`.
struct Bound {
  Term Of = nullptr;
  Value Low = 0, High = 0;
};
} // namespace

static Bound boundOf(Term T) {
  if (T->K != Node::Equal && T->K != Node::Less && T->K != Node::LessEqual)
    return {};
  Term A = T->Ops[0], B = T->Ops[1];
  Value Gap = T->K == Node::Less;
  if (B->isConstant())
    return {A, T->K == Node::Equal ? B->Low : A->Low, B->Low - Gap};
  return A->isConstant() ? Bound{B, A->Low + Gap, B->High} : Bound{};
}

/// Whether \p Test has one value wherever \p Given holds, as far as is plain.
static std::optional<bool> decide(Term Given, Term Test, Term Opposite) {
  if (Given == Test || Given == Opposite)
    return Given == Test;
  Bound Known = boundOf(Given);
  for (Term Side : {Test, Opposite})
    if (Bound Asked = boundOf(Side); Known.Of && Asked.Of == Known.Of) {
      if (Asked.Low <= Known.Low && Known.High <= Asked.High)
        return Side == Test;
      if (Known.High < Asked.Low || Asked.High < Known.Low)
        return Side != Test;
    }
  return std::nullopt;
}

Term Terms::logic(Node::Kind K, Term A, Term B) {
  bool Neutral = K == Node::And;
  if (A->isConstant())
    return bool(A->Low) == Neutral ? (B->isConstant() ? truth(B->Low) : B)
                                   : truth(!Neutral);
  if (B->isConstant())
    return logic(K, B, A);
  int Length = 0;
  for (Term Rest = B; Rest->K == K && Length != 8; Rest = Rest->Ops[0])
    ++Length;
  if (Length && Length != 8)
    return logic(K, logic(K, A, B->Ops[0]), B->Ops[1]);
  // Conditions along a path repeat; the latest few are enough to look at.
  Term Opposite = negate(B), Rest = A;
  for (int Left = 16; Left && Rest; --Left) {
    Term Part = Rest->K == K ? Rest->Ops[1] : Rest;
    if (std::optional<bool> Holds =
            decide(Neutral ? Part : negate(Part), B, Opposite))
      return *Holds == Neutral ? A : truth(!Neutral);
    Rest = Rest->K == K ? Rest->Ops[0] : nullptr;
  }
  return make(K, 0, 1, {A, B});
}

Term Terms::any(ArrayRef<Term> List) {
  if (List.size() <= 1)
    return List.empty() ? False : List[0];
  Term Left = any(List.take_front(List.size() / 2));
  return either(Left, any(List.drop_front(List.size() / 2)));
}

/// Moves a constant that is added to \p A over to the constant \p B.
bool Terms::shift(Term &A, Term &B) {
  if (!B->isConstant() || (A->K != Node::Add && A->K != Node::Subtract) ||
      !A->Ops[1]->isConstant())
    return false;
  B = constant(B->Low + (A->K == Node::Add ? -1 : 1) * A->Ops[1]->Low);
  A = A->Ops[0];
  return true;
}

Term Terms::equal(Term A, Term B) {
  if (A->High < B->Low || B->High < A->Low)
    return False;
  if (A == B || (A->Low == A->High && B->Low == B->High))
    return True;
  if (A->isConstant())
    std::swap(A, B);
  if (shift(A, B))
    return equal(A, B);
  if (B->isFalse() && A->K == Node::Add && !A->Ops[0]->Low && !A->Ops[1]->Low) {
    Term Left = equal(A->Ops[0], B);
    return both(Left, equal(A->Ops[1], B));
  }
  if (B == True || B == False)
    return B == True ? A : negate(A);
  if (B->isConstant() && A->K == Node::Choice && A->Ops[1]->isConstant() &&
      A->Ops[2]->isConstant())
    return choice(A->Ops[0], equal(A->Ops[1], B), equal(A->Ops[2], B));
  return make(Node::Equal, 0, 1, {A, B});
}

Term Terms::order(Node::Kind K, Term A, Term B) {
  bool IsStrict = K == Node::Less;
  if (A == B)
    return truth(!IsStrict);
  if (IsStrict ? A->High < B->Low : A->High <= B->Low)
    return True;
  if (IsStrict ? A->Low >= B->High : A->Low > B->High)
    return False;
  if (shift(A, B) || shift(B, A))
    return order(K, A, B);
  return make(K, 0, 1, {A, B});
}

Term Terms::within(Term A, Value Low, Value High) {
  if (Low == High)
    return equal(A, constant(Low));
  Term Above = atMost(constant(Low), A);
  return both(Above, atMost(A, constant(High)));
}

Term Terms::arithmetic(Node::Kind K, Term A, Term B) {
  bool IsSum = K == Node::Add || K == Node::Subtract;
  if (B->isConstant() && K != Node::Remainder && B->Low == !IsSum)
    return A;
  if (K == Node::Add && A->isFalse())
    return B;
  if (K == Node::Add)
    return make(K, A->Low + B->Low, A->High + B->High, {A, B});
  if (K == Node::Subtract)
    return make(K, A->Low - B->High, A->High - B->Low, {A, B});
  if (K == Node::Remainder) {
    if (A->isConstant() && B->isConstant())
      return constant(A->Low % B->Low);
    Value Most = std::max(-B->Low, B->High) - 1;
    return make(K, std::clamp<Value>(A->Low, -Most, 0),
                std::clamp<Value>(A->High, 0, Most), {A, B});
  }
  SmallVector<Value, 8> Corners;
  for (Value X : {A->Low, A->High})
    for (Value Y : {B->Low, B->High, Value(-1), Value(1)})
      if (B->Low <= Y && Y <= B->High && (Y || K == Node::Multiply))
        Corners.push_back(K == Node::Multiply ? X * Y : X / Y);
  return make(K, *llvm::min_element(Corners), *llvm::max_element(Corners),
              {A, B});
}

Term Terms::plus(Term A, Value V) {
  return arithmetic(V < 0 ? Node::Subtract : Node::Add, A,
                    constant(std::abs(V)));
}

void promela::collect(Term Root, llvm::DenseSet<Term> &Seen) {
  for (SmallVector<Term> Work = {Root}; !Work.empty();)
    if (Term T = Work.pop_back_val(); Seen.insert(T).second)
      llvm::append_range(Work, T->Ops);
}

/// A term with more nodes than this goes into a scratch variable.
static constexpr size_t MostNodesInline = 100;

static ArrayRef<Term> printedOperands(Term T) {
  return T->K == Node::Element ? T->Ops.take_front() : T->Ops;
}

bool TermPrinter::isSmall(Term T) {
  SmallVector<Term> Work = {T};
  for (size_t Size = 0; !Work.empty(); ++Size) {
    if (Size == MostNodesInline)
      return false;
    llvm::append_range(Work, printedOperands(Work.pop_back_val()));
  }
  return true;
}

std::string TermPrinter::assign(StringRef Text) {
  std::string Name = (Scratch + "[" + Twine(Statements.size()) + "]").str();
  Statements.push_back(Name + " = " + Text.str());
  return Name;
}

std::string TermPrinter::save(Term T) { return assign(print(T)); }

TermPrinter::Printed TermPrinter::compose(Term T) {
  enum { Or, And, Relation, Sum, Product, Prefix, Primary };
  size_t Size = 1;
  auto Operand = [&](Term Op, int Least) {
    const Printed &P = Done.find(Op)->second;
    Size += P.Size;
    return P.Precedence < Least ? "(" + P.Text + ")" : P.Text;
  };
  switch (T->K) {
  case Node::Constant:
    if (T->Text.empty())
      return {std::to_string(T->Low), T->Low < 0 ? Relation : Primary};
    [[fallthrough]];
  case Node::Cell:
    return {T->Text.str(), Primary};
  case Node::Element: {
    auto [Before, After] = T->Text.split('@');
    return {Before.str() + Operand(T->Ops[0], Or) + After.str(), Primary, Size};
  }
  case Node::Narrowed: {
    Printed Same = Done.find(T->Ops[0])->second;
    return Same;
  }
  case Node::Choice:
    return {"(" + Operand(T->Ops[0], Or) + " -> " + Operand(T->Ops[1], Or) +
                " : " + Operand(T->Ops[2], Or) + ")",
            Primary, Size};
  case Node::Not:
    return {"!" + Operand(T->Ops[0], Primary), Prefix, Size};
  default:
    break;
  }
  static constexpr std::pair<StringRef, int> Operators[] = {
      {" || ", Or},       {" && ", And},     {" == ", Relation},
      {" != ", Relation}, {" < ", Relation}, {" <= ", Relation},
      {" + ", Sum},       {" - ", Sum},      {" * ", Product},
      {" / ", Product},   {" % ", Product}};
  auto [Spelling, Own] = Operators[T->K - Node::Or];
  Term Left = T->Ops[0], Right = T->Ops[1];
  if (Own == Relation && Left->isConstant()) {
    std::swap(Left, Right);
    Spelling = T->K == Node::Less ? " > " : " >= ";
  }
  return {Operand(Left, Own + (Own == Relation)) + Spelling.str() +
              Operand(Right, Own + (Own >= Relation)),
          Own, Size};
}

const TermPrinter::Printed &TermPrinter::text(Term Root) {
  for (SmallVector<Term> Work = {Root}; !Work.empty();) {
    Term T = Work.back();
    size_t Before = Work.size();
    if (!Done.contains(T))
      for (Term Op : llvm::reverse(printedOperands(T)))
        if (!Done.contains(Op))
          Work.push_back(Op);
    if (Work.size() != Before)
      continue;
    Work.pop_back();
    if (Done.contains(T))
      continue;
    Printed P = compose(T);
    if (P.Size > MostNodesInline)
      P = {assign(P.Text), INT_MAX};
    Done[T] = std::move(P);
  }
  return Done[Root];
}
