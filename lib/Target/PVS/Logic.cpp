//===- Logic.cpp - Building expressions for a prover ----------------------===//

#include "Logic.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/Engine/Order.h"
#include <cmath>

using namespace fvs;
using namespace fvs::pvs;

bool pvs::isPlain(const Type &T) {
  bool Plain = true;
  T.walk([&](const Type &Part) {
    Plain &= Part.K != Type::Set && Part.K != Type::Map;
  });
  return Plain;
}

bool pvs::isComparable(const Type &T) {
  bool HasLists = false;
  T.walk([&](const Type &Part) { HasLists |= Part.K == Type::List; });
  return !HasLists;
}

bool pvs::hasDomain(const Context &Ctx, const Type &T) {
  return !holdsOpaque(T) &&
         Ctx.countValues(T).value_or(UINT64_MAX) <= MaxDomain;
}

bool pvs::isSplit(const Context &Ctx, const Type &T) {
  return T.K != Type::Bool && isPlain(T) && hasDomain(Ctx, T) &&
         *Ctx.countValues(T) <= 64;
}

const Type &pvs::memberType(const Type &A, const Type &B) {
  const Type *First = A.K == Type::Map ? A.Key : A.Element;
  const Type *Second = B.K == Type::Map ? B.Key : B.Element;
  return isSubtype(*First, *Second) ? *Second : *First;
}

bool pvs::haveDomain(const Context &Ctx, const Type &A, const Type &B) {
  const Type &Members = memberType(A, B);
  return hasDomain(Ctx, Members) &&
         (A.K == Type::Map || isSubtype(*B.Element, Members));
}

bool pvs::mentions(const Expr *E, function_ref<bool(const Expr &)> Test) {
  bool Found = false;
  if (E)
    E->walk([&](const Expr &Node) { Found |= Test(Node); });
  return Found;
}

bool pvs::isExecutable(const Context &Ctx, const Expr *E) {
  return !mentions(E, [&](const Expr &Node) {
    bool IsStuck =
        (Node.K == Expr::AllValues && !hasDomain(Ctx, *Node.Ty->Element)) ||
        (Node.K == Expr::Call && Node.Fn && !isExecutable(Ctx, Node.Fn->Body));
    if (Node.K == Expr::Equal || Node.K == Expr::NotEqual || Node.K == Expr::In)
      IsStuck = !isComparable(*Node.op(0).Ty) && !isEmptyList(Node.op(1));
    Node.Ty->walk([&](const Type &T) {
      if (T.K == Type::List)
        IsStuck |= !isPlain(*T.Element);
      if (T.K == Type::Set || T.K == Type::Map)
        IsStuck |= !hasDomain(Ctx, memberType(T, T)) ||
                   !isPlain(memberType(T, T)) ||
                   !isComparable(memberType(T, T));
    });
    return IsStuck;
  });
}

const Expr *Logic::join(Expr::Kind K, ArrayRef<const Expr *> Ops) {
  bool Neutral = K == Expr::And;
  SmallVector<const Expr *> Kept;
  for (const Expr *Op : Ops) {
    if (!Op)
      continue;
    if (Op->K == K)
      llvm::append_range(Kept, Op->Ops);
    else if (Op->K != Expr::Constant)
      Kept.push_back(Op);
    else if (bool(Op->Imm) != Neutral)
      return Op;
  }
  if (Kept.empty())
    return boolean(Neutral);
  return Kept.size() == 1 ? Kept[0] : test(K, Kept);
}

const Expr *Logic::fold(const Expr *E) {
  auto IsConstant = [](const Expr *Op) { return Op->K == Expr::Constant; };
  if (E->K == Expr::And || E->K == Expr::Or)
    return join(E->K, E->Ops);
  if (E->K == Expr::Not && E->op(0).K == Expr::Not)
    return E->op(0).Ops[0];
  if (E->K == Expr::Conditional && IsConstant(E->Ops[0]))
    return E->Ops[E->op(0).Imm ? 1 : 2];
  bool IsOperator =
      E->K == Expr::Convert || (E->K >= Expr::Not && E->K <= Expr::Remainder);
  if (!IsOperator || !llvm::all_of(E->Ops, IsConstant))
    return E;
  Environment Nothing;
  std::optional<Value> V = Evaluator(Ctx, Nothing).evaluate(*E);
  return V ? constant(E->Ty, *V) : E;
}

const Expr *Logic::field(const Expr *Record, unsigned Index) {
  Expr *E = make(Expr::Field, Record->Ty->Fields[Index].Ty, Record);
  E->Imm = Index;
  return E;
}

const Expr *Logic::length(const Expr *E) {
  return make(Expr::Length, Ctx.intType(), E);
}

const Expr *Logic::values(const Type *T) {
  return make(Expr::AllValues, Ctx.listType(T));
}

const Expr *Logic::next(const Expr *E) { return make(Expr::Observe, E->Ty, E); }

const Expr *Logic::isFinal() {
  Expr *E = make(Expr::At, Ctx.boolType());
  E->Imm = -1;
  return E;
}

const Expr *Logic::canTake(const Event &Ev, ArrayRef<const Expr *> Args,
                           bool Safely) {
  Expr *E = make(Expr::Enabled, Ctx.boolType(), Args);
  E->Imm = Safely;
  E->Ev = &Ev;
  return E;
}

const Expr *Logic::accepts(ArrayRef<const Expr *> Steps, bool IsPrefix) {
  Expr *E = make(Expr::Call, Ctx.boolType(), Steps);
  E->Imm = IsPrefix;
  return E;
}

const Variable *Logic::variable(StringRef Name, const Type *T) {
  return Ctx.create(Variable{Name, T, {}});
}

const Expr *Logic::bind(Expr::Kind K, const Type *T, const Variable *Var,
                        ArrayRef<const Expr *> Ops) {
  if ((K == Expr::Exists && isFalse(Ops[1])) ||
      (K == Expr::Forall && Ops[1]->isTrue()))
    return Ops[1];
  Expr *E = make(K, T, Ops);
  E->Var = Var;
  return E;
}

const Expr *Logic::some(ArrayRef<const Variable *> Vars, const Expr *Body) {
  for (const Variable *V : llvm::reverse(Vars))
    Body = bind(Expr::Exists, Ctx.boolType(), V, {values(V->Ty), Body});
  return Body;
}

const Expr *Logic::replace(const Expr *E,
                           function_ref<const Expr *(const Expr &)> Replace) {
  if (const Expr *Replacement = Replace(*E))
    return Replacement;
  SmallVector<const Expr *> Ops;
  for (const Expr *Op : E->Ops)
    Ops.push_back(replace(Op, Replace));
  if (E->Ops.equals(Ops))
    return E;
  Expr Copy = *E;
  Copy.Ops = Ctx.copy<const Expr *>(Ops);
  return fold(Ctx.create(Copy));
}

const Expr *Logic::replace(const Expr *E, const Variable *Var, const Expr *By) {
  return replace(E, [&](const Expr &Node) {
    return Node.K == Expr::Read && Node.Var == Var ? By : nullptr;
  });
}

const Expr *Logic::atEvent(const Expr *E, const Event *Ev) {
  return replace(E, [&](const Expr &Node) -> const Expr * {
    if (Node.K == Expr::IsEvent)
      return boolean(Node.Ev == Ev);
    if (Node.K == Expr::Argument && Node.Ev != Ev)
      return constant(Node.Ty, Ctx.defaultValue(*Node.Ty));
    // Its operand is about another step.
    return Node.K == Expr::Enabled && !Node.Ev ? &Node : nullptr;
  });
}

SolvedLabel Logic::solve(const Expr *Label, const Event &Ev) {
  Label = atEvent(Label, &Ev);
  SolvedLabel Result;
  Result.Args.resize(Ev.Params.size());
  auto IsArgument = [](const Expr &E) { return E.K == Expr::Argument; };
  SmallVector<const Expr *> Rest;
  for (const Expr *Part : Label->K == Expr::And ? Label->Ops : ArrayRef(Label))
    if (Part->K == Expr::Equal && IsArgument(Part->op(0)) &&
        !Result.Args[Part->op(0).Imm] && !mentions(Part->Ops[1], IsArgument))
      Result.Args[Part->op(0).Imm] = Part->Ops[1];
    else
      Rest.push_back(Part);
  for (auto [Arg, Param] : llvm::zip_equal(Result.Args, Ev.Params))
    if (!Arg)
      Arg = read(Result.Open.emplace_back(variable(Param.Name, Param.Ty)));
  Result.Rest = replace(all(Rest), [&](const Expr &Node) {
    return IsArgument(Node) ? Result.Args[Node.Imm] : nullptr;
  });
  return Result;
}

const Expr *Logic::typed(const Expr *E, const Type &T) {
  return within(E, nullptr, T);
}

/// That the number or length \p E, known to be within the bounds of \p From if
/// that is set, is within those of \p To.
const Expr *Logic::between(const Expr *E, const Type *From, const Type &To) {
  auto AtMost = [&](const Expr *A, const Expr *B) {
    return fold(test(Expr::LessEqual, {A, B}));
  };
  Value Least = From ? From->Low : To.K == Type::List ? 0 : INT64_MIN;
  Value Most = From ? From->High : INT64_MAX;
  return all({To.Low > Least ? AtMost(integer(To.Low), E) : nullptr,
              To.High < Most ? AtMost(E, integer(To.High)) : nullptr});
}

const Expr *Logic::within(const Expr *E, const Type *From, const Type &To) {
  if (From && isSubtype(*From, To))
    return boolean(true);
  if (!From && (isSplit(Ctx, To) || To.K == Type::Set))
    return To.K == Type::Set &&
                   typed(read(variable("x", To.Element)), *To.Element)->isTrue()
               ? boolean(true)
               : test(Expr::In, {E, values(&To)});
  auto Each = [&](const Expr *Source, auto Element) {
    const Variable *X = variable("x", Source->Ty->Element);
    return bind(Expr::Forall, Ctx.boolType(), X,
                {Source, within(Element(read(X)), From ? From->Element : From,
                                *To.Element)});
  };
  auto Itself = [](const Expr *X) { return X; };
  switch (To.K) {
  case Type::Range:
    return between(E, From, To);
  case Type::Record: {
    SmallVector<const Expr *> Fields;
    for (auto [I, F] : llvm::enumerate(To.Fields))
      Fields.push_back(typed(field(E, I), *F.Ty));
    return all(Fields);
  }
  case Type::List:
    return all({between(length(E), From, To), Each(E, Itself)});
  case Type::Set:
    return Each(E, Itself);
  case Type::Map:
    return Each(values(To.Key), [&](const Expr *Key) {
      return make(Expr::Index, E->Ty->Element, {E, Key});
    });
  default:
    return boolean(true);
  }
}

/// A bound on the size of the integer \p E; no finer one is needed to tell that
/// arithmetic on small ranges never overflows.
static double magnitude(const Expr &E) {
  auto Size = [](Value V) { return std::abs(double(V)); };
  switch (E.K) {
  case Expr::Constant:
    return Size(E.Imm);
  case Expr::Length:
    return Context::MaxListedValues;
  case Expr::Add:
  case Expr::Subtract:
    return magnitude(E.op(0)) + magnitude(E.op(1));
  case Expr::Multiply:
    return magnitude(E.op(0)) * magnitude(E.op(1));
  case Expr::Negate:
  case Expr::Divide:
  case Expr::Remainder:
    return magnitude(E.op(0));
  case Expr::Conditional:
    return std::max(magnitude(E.op(1)), magnitude(E.op(2)));
  default:
    return std::max(Size(E.Ty->Low), Size(E.Ty->High));
  }
}

/// The fault of a strict operator whose operands have none.
const Expr *Logic::ownFault(const Expr &E) {
  auto Overflows = [&]() -> const Expr * {
    if (magnitude(E) < 0x1p62)
      return boolean(false);
    return any({test(Expr::Less, {&E, integer(INT64_MIN)}),
                test(Expr::Less, {integer(INT64_MAX), &E})});
  };
  switch (E.K) {
  case Expr::Fail:
    return boolean(true);
  case Expr::Convert:
    return negate(within(E.Ops[0], E.op(0).Ty, *E.Ty));
  case Expr::Call: {
    if (!FaultFunctions.count(E.Fn)) {
      Function Fails = *E.Fn;
      Fails.Name = Ctx.save((E.Fn->Name + "_error").str());
      Fails.Body = fault(E.Fn->Body);
      FaultFunctions[E.Fn] = Ctx.create(Fails);
    }
    const Function *Fails = FaultFunctions[E.Fn];
    if (Fails->Body->K == Expr::Constant)
      return Fails->Body;
    Expr *Call = make(Expr::Call, Ctx.boolType(), E.Ops);
    Call->Fn = Fails;
    return Call;
  }
  case Expr::Negate:
  case Expr::Add:
  case Expr::Subtract:
  case Expr::Multiply:
    return Overflows();
  case Expr::Divide:
  case Expr::Remainder:
    return any({equal(E.Ops[1], integer(0)),
                E.K == Expr::Divide ? Overflows() : nullptr});
  case Expr::Index:
    if (E.op(0).Ty->K == Type::Map)
      break;
    return any({fold(test(Expr::Less, {E.Ops[1], integer(0)})),
                test(Expr::LessEqual, {length(E.Ops[0]), E.Ops[1]})});
  case Expr::Min:
  case Expr::Max:
  case Expr::First:
  case Expr::Last:
  case Expr::Rest:
    if (E.op(0).Ty->isCollection() && !E.op(0).Ty->Low)
      return equal(E.Ops[0], constant(E.op(0).Ty, 0));
    break;
  default:
    break;
  }
  return boolean(false);
}

const Expr *Logic::binderFault(const Expr &E) {
  const Type *Bool = Ctx.boolType();
  if (E.K == Expr::Tabulate)
    return some(E.Var, fault(E.Ops[0]));
  const Expr *Inner = fault(E.Ops[1]);
  if (E.K == Expr::Collect)
    Inner = any({Inner, all({E.Ops[1], fault(E.Ops[2])})});
  const Type &Source = *E.op(0).Ty;
  bool IsOrdered = hasDomain(Ctx, *Source.Element) ||
                   (Source.K == Type::List && E.op(0).K != Expr::AllValues);
  OverstatesFaults |= E.K != Expr::Collect && !isFalse(Inner) && !IsOrdered;
  if (E.K == Expr::Collect || isFalse(Inner) || !IsOrdered)
    return any(
        {fault(E.Ops[0]), bind(Expr::Exists, Bool, E.Var, {E.Ops[0], Inner})});
  // A quantifier stops at the first member that decides it.
  const Expr *Decides = E.K == Expr::Exists ? E.Ops[1] : negate(E.Ops[1]);
  const Expr *Stops = bind(Expr::Collect, Ctx.listType(Bool), E.Var,
                           {E.Ops[0], any({Inner, Decides}), Inner});
  return any(
      {fault(E.Ops[0]), all({negate(equal(Stops, constant(Stops->Ty, 0))),
                             make(Expr::First, Bool, Stops)})});
}

const Expr *Logic::fault(const Expr *E) {
  switch (E->K) {
  case Expr::Enabled:
    return boolean(false);
  case Expr::And:
  case Expr::Or:
  case Expr::Implies: {
    const Expr *Result = boolean(false);
    for (const Expr *Op : llvm::reverse(E->Ops))
      Result =
          any({fault(Op), all({E->K == Expr::Or ? negate(Op) : Op, Result})});
    return Result;
  }
  case Expr::Conditional:
    return any({fault(E->Ops[0]), all({E->Ops[0], fault(E->Ops[1])}),
                all({negate(E->Ops[0]), fault(E->Ops[2])})});
  case Expr::Forall:
  case Expr::Exists:
  case Expr::Collect:
  case Expr::Tabulate:
    return binderFault(*E);
  default: {
    SmallVector<const Expr *> Faults;
    for (const Expr *Op : E->Ops)
      Faults.push_back(fault(Op));
    Faults.push_back(ownFault(*E));
    return any(Faults);
  }
  }
}

const Expr *Logic::spellOut(const Type &T, Value V) {
  SmallVector<const Expr *> Parts;
  if (T.K != Type::Map) {
    for (auto [I, Part] : llvm::enumerate(Ctx.parts(V)))
      Parts.push_back(
          constant(T.K == Type::Record ? T.Fields[I].Ty : T.Element, Part));
    return make(Expr::Make, &T, Parts);
  }
  // The last key stands for the rest: of an opaque type, it has no name.
  ArrayRef<Value> Entries = Ctx.parts(V);
  SmallVector<Value> Keys;
  Value Default = Entries[0];
  if (Ctx.canList(*T.Key)) {
    Keys.assign(Ctx.allValues(*T.Key).begin(), Ctx.allValues(*T.Key).end());
    Default = Keys.empty() ? Default : Ctx.lookup(T, V, Keys.back());
  } else {
    for (size_t I = 1; I < Entries.size(); I += 2)
      Keys.push_back(Entries[I]);
  }
  const Variable *Key = variable("key", T.Key);
  const Expr *Entry = constant(T.Element, Default);
  for (Value K : llvm::reverse(Keys))
    if (Value Image = Ctx.lookup(T, V, K); Image != Default)
      Entry = choice(equal(read(Key), constant(T.Key, K)),
                     constant(T.Element, Image), Entry);
  return bind(Expr::Tabulate, &T, Key, Entry);
}
