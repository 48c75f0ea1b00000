//===- Evaluator.cpp - The one evaluator of expressions -------------------===//

#include "fvs/Engine/Evaluator.h"
#include "fvs/Engine/Order.h"
#include "fvs/Support/Error.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;
using Result = Evaluator::Result;

Environment::~Environment() = default;

Result StepEnvironment::read(const Expr &Leaf, ArrayRef<Value> Args,
                             ArrayRef<Value> Path) {
  if (Leaf.K == Expr::IsEvent)
    return Current.Ev == Leaf.Ev;
  if (Leaf.K == Expr::Argument && Current.Ev == Leaf.Ev)
    return Ctx.select(*Leaf.Ty, Current.Args[Leaf.Imm], Path);
  if (Leaf.K != Expr::Observe || Leaf.Imm)
    return std::nullopt;
  auto IsListed = [&](const SignalValue &S) {
    return S.Sig == Leaf.Sig && Args.equals(S.Args);
  };
  if (Leaf.Sig->K == Signal::DefinedGhost &&
      llvm::none_of(Current.Signals, IsListed))
    return std::nullopt;
  return Ctx.select(*Leaf.Ty, Current.valueOf(Ctx, *Leaf.Sig, Args), Path);
}

std::nullopt_t Evaluator::fail(Failure::Kind K, Location Loc,
                               const Twine &Message) {
  Why = {K, Message.str(), Loc};
  return std::nullopt;
}

bool Evaluator::evaluateAll(ArrayRef<const Expr *> Ops,
                            SmallVectorImpl<Value> &Values) {
  for (const Expr *Op : Ops) {
    Result V = evaluate(*Op);
    if (!V)
      return false;
    Values.push_back(*V);
  }
  return true;
}

Result Evaluator::call(ArrayRef<const Variable *> Params, ArrayRef<Value> Args,
                       function_ref<Result()> Body) {
  for (auto [Param, Arg] : llvm::zip_equal(Params, Args))
    Bindings.emplace_back(Param, Arg);
  Result V = Body();
  Bindings.pop_back_n(Params.size());
  return V;
}

Result Evaluator::ghostAfter(const Signal &Ghost, ArrayRef<Value> Args) {
  return call(Ghost.Params, Args, [&]() -> Result {
    for (const GhostClause &Clause : Ghost.Clauses) {
      Result Matches = evaluate(*Clause.When);
      if (!Matches || *Matches)
        return Matches ? evaluate(*Clause.Val) : Matches;
    }
    Why.K = Failure::Unknown;
    return Env.read({.K = Expr::Observe, .Ty = Ghost.Ty, .Sig = &Ghost}, Args,
                    {});
  });
}

Result Evaluator::readLeaf(const Expr &E, ArrayRef<Value> Path) {
  if (E.K == Expr::Read)
    for (auto [Var, V] : llvm::reverse(Bindings))
      if (Var == E.Var)
        return Ctx.select(*E.Ty, V, Path);
  SmallVector<Value, 2> Args;
  if (E.K == Expr::Observe && !evaluateAll(E.Ops, Args))
    return std::nullopt;
  if (E.K == Expr::Observe && E.Imm) {
    Result After = ghostAfter(*E.Sig, Args);
    return After ? Ctx.select(*E.Ty, *After, Path) : After;
  }
  Why.K = Failure::Unknown;
  return Env.read(E, Args, Path);
}

/// The length of \p List, if the environment has that apart from its elements.
/// It is asked with a Length leaf that names the variable; if it answers, a
/// path may have an index into that list.
static Result lengthOf(Evaluator &Eval, Environment &Env, const Expr &List) {
  if (List.Ty->K != Type::List)
    return std::nullopt;
  const Expr *Root = &List;
  while (Root->K == Expr::Field || Root->K == Expr::Index)
    Root = Root->Ops[0];
  if (Root->K != Expr::Read ||
      llvm::is_contained(llvm::make_first_range(Eval.Bindings), Root->Var))
    return std::nullopt;
  SmallVector<Value, 4> Path;
  const Expr *E = &List;
  for (; E->K == Expr::Field ||
         (E->K == Expr::Index && E->op(0).Ty->K == Type::Map);
       E = E->Ops[0]) {
    Result Key = E->K == Expr::Field ? E->Imm : Eval.evaluate(E->op(1));
    if (!Key)
      return Key;
    Path.insert(Path.begin(), *Key);
  }
  if (E != Root)
    return std::nullopt;
  return Env.read({.K = Expr::Length, .Ty = Root->Ty, .Var = Root->Var}, {},
                  Path);
}

/// Which element of such a list \p E is, if that one exists.
static Result position(Evaluator &Eval, Environment &Env, const Expr &E) {
  Result Length = lengthOf(Eval, Env, E.op(0));
  if (!Length)
    return Length;
  Result Index = E.K == Expr::Index  ? Eval.evaluate(E.op(1))
                 : E.K == Expr::Last ? *Length - 1
                                     : 0;
  return Index && *Index >= 0 && *Index < *Length ? Index : std::nullopt;
}

/// The part of \p E at \p Path. Fields and keys are handed down to the leaf, so
/// that the environment is asked for no more of the state than is used.
Result Evaluator::select(const Expr &E, SmallVectorImpl<Value> &Path) {
  switch (E.K) {
  case Expr::Read:
  case Expr::Observe:
  case Expr::Argument:
    return readLeaf(E, Path);
  case Expr::Field:
    Path.insert(Path.begin(), E.Imm);
    return select(E.op(0), Path);
  case Expr::Index:
    if (E.op(0).Ty->K == Type::Map) {
      Result Key = evaluate(E.op(1));
      if (!Key)
        return Key;
      Path.insert(Path.begin(), *Key);
      return select(E.op(0), Path);
    }
    [[fallthrough]];
  case Expr::First:
  case Expr::Last: {
    if (Result Index = position(*this, Env, E)) {
      Path.insert(Path.begin(), *Index);
      return select(E.op(0), Path);
    }
    SmallVector<Value, 2> Ops;
    Result Whole = evaluateAll(E.Ops, Ops) ? strict(E, Ops) : std::nullopt;
    return Whole ? Ctx.select(*E.Ty, *Whole, Path) : Whole;
  }
  default:
    Result Whole = evaluate(E);
    return Whole ? Ctx.select(*E.Ty, *Whole, Path) : Whole;
  }
}

bool Evaluator::members(const Expr &E, SmallVectorImpl<Value> &Members) {
  if (E.K == Expr::AllValues) {
    if (!Ctx.canList(*E.Ty->Element)) {
      fail(Failure::TooLarge, E.Loc,
           "'" + E.Ty->Element->str() + "' has too many values to list");
      return false;
    }
    llvm::append_range(Members, Ctx.allValues(*E.Ty->Element));
    return true;
  }
  if (E.K != Expr::Range) {
    Result Whole = evaluate(E);
    if (Whole)
      llvm::append_range(Members, Ctx.parts(*Whole));
    return Whole.has_value();
  }
  SmallVector<Value, 2> Bounds;
  if (!evaluateAll(E.Ops, Bounds))
    return false;
  if (Bounds[0] > Bounds[1])
    return true;
  uint64_t Span = uint64_t(Bounds[1]) - uint64_t(Bounds[0]);
  if (Span >= Context::MaxListedValues) {
    fail(Failure::TooLarge, E.Loc, "this range has too many values to list");
    return false;
  }
  for (uint64_t I = 0; I <= Span; ++I)
    Members.push_back(Bounds[0] + Value(I));
  return true;
}

Value Evaluator::collection(const Type &T, SmallVectorImpl<Value> &Members) {
  return T.K == Type::Set ? Ctx.makeSet(T, Members) : Ctx.tuple(Members);
}

Result Evaluator::logic(const Expr &E) {
  if (E.K == Expr::And || E.K == Expr::Or) {
    Value Neutral = E.K == Expr::And;
    for (const Expr *Op : E.Ops)
      if (Result V = evaluate(*Op); V != Neutral)
        return V;
    return Neutral;
  }
  Result Test = evaluate(E.op(0));
  if (!Test)
    return Test;
  if (*Test)
    return evaluate(E.op(1));
  return E.K == Expr::Implies ? 1 : evaluate(E.op(2));
}

Result Evaluator::arithmetic(const Expr &E, Value A, Value B) {
  Value V = 0;
  bool Overflows = false;
  if (E.K == Expr::Add) {
    Overflows = llvm::AddOverflow(A, B, V);
  } else if (E.K == Expr::Subtract || E.K == Expr::Negate) {
    Overflows = llvm::SubOverflow(A, B, V);
  } else if (E.K == Expr::Multiply) {
    Overflows = llvm::MulOverflow(A, B, V);
  } else if (B == 0) {
    return fail(Failure::ModelError, E.Loc, "division by zero");
  } else if (B == -1) {
    Overflows = E.K == Expr::Divide && llvm::SubOverflow<Value>(0, A, V);
  } else {
    V = E.K == Expr::Divide ? A / B : A % B;
  }
  if (Overflows)
    return fail(Failure::ModelError, E.Loc,
                "'" + E.str(Ctx) + "' overflows 64 bits");
  return V;
}

Result Evaluator::extremum(const Expr &E) {
  SmallVector<Value, 8> Values;
  if (E.op(0).Ty->isCollection() ? !members(E.op(0), Values)
                                 : !evaluateAll(E.Ops, Values))
    return std::nullopt;
  if (Values.empty())
    return fail(Failure::ModelError, E.Loc,
                "'" + Expr::spelling(E.K) + "' of an empty collection");
  return E.K == Expr::Min ? *llvm::min_element(Values)
                          : *llvm::max_element(Values);
}

/// Whether \p Whole, a list or a set of type \p T, has \p Member.
static bool has(const Context &Ctx, const Type &T, Value Whole, Value Member) {
  constexpr size_t Few = 32;
  ArrayRef<Value> Members = Ctx.parts(Whole);
  if (T.K != Type::Set || Members.size() <= Few)
    return llvm::is_contained(Members, Member);
  return llvm::binary_search(Members, Member, [&](Value A, Value B) {
    return Ctx.compare(*T.Element, A, B) < 0;
  });
}

Result Evaluator::membership(const Expr &E) {
  const Expr &Source = E.op(1);
  Result Member = evaluate(E.op(0));
  if (!Member)
    return Member;
  if (Source.K == Expr::AllValues)
    return Ctx.contains(*Source.Ty->Element, *Member);
  if (Source.K == Expr::Range) {
    SmallVector<Value, 2> Bounds;
    if (!evaluateAll(Source.Ops, Bounds))
      return std::nullopt;
    return Bounds[0] <= *Member && *Member <= Bounds[1];
  }
  Result Whole = evaluate(Source);
  return Whole ? has(Ctx, *Source.Ty, *Whole, *Member) : Whole;
}

Result Evaluator::binder(const Expr &E) {
  SmallVector<Value, 16> Members, Kept;
  if (!members(E.op(0), Members))
    return std::nullopt;
  if (hasNamedOrder(E.op(0)) && showsOrder(E))
    sortByName(Ctx, *E.op(0).Ty->Element, Members);
  Bindings.emplace_back(E.Var, 0);
  auto Unbind = llvm::make_scope_exit([&] { Bindings.pop_back(); });
  for (Value Member : Members) {
    Bindings.back().second = Member;
    Result Test = evaluate(E.op(1));
    if (!Test || (E.K != Expr::Collect && *Test == (E.K == Expr::Exists)))
      return Test;
    if (E.K == Expr::Collect && *Test && !evaluateAll(E.Ops[2], Kept))
      return std::nullopt;
  }
  return E.K == Expr::Collect ? collection(*E.Ty, Kept) : E.K == Expr::Forall;
}

Result Evaluator::tabulate(const Expr &E) {
  const Type &Key = *E.Ty->Key;
  if (!Ctx.canList(Key)) {
    bool ReadsKey = false;
    E.op(0).walk([&](const Expr &Part) { ReadsKey |= Part.Var == E.Var; });
    if (ReadsKey)
      return fail(Failure::TooLarge, E.Loc,
                  "'" + Key.str() + "' has too many values to list");
    Result Default = evaluate(E.op(0));
    return Default ? Ctx.makeMap(*E.Ty, *Default) : Default;
  }
  SmallVector<std::pair<Value, Value>, 16> Entries;
  for (Value K : Ctx.allValues(Key)) {
    Result Image = call(E.Var, K, [&] { return evaluate(E.op(0)); });
    if (!Image)
      return Image;
    Entries.emplace_back(K, *Image);
  }
  return Ctx.makeMap(*E.Ty, 0, Entries);
}

/// The operators that need the values of all their operands.
Result Evaluator::strict(const Expr &E, SmallVectorImpl<Value> &Ops) {
  switch (E.K) {
  case Expr::Convert:
    if (Ctx.contains(*E.Ty, Ops[0]))
      return Ops[0];
    return fail(Failure::ModelError, E.Loc,
                Ctx.str(*E.op(0).Ty, Ops[0]) + " is out of range for '" +
                    E.Ty->str() + "'");
  case Expr::Call:
    return call(E.Fn->Params, Ops, [&] { return evaluate(*E.Fn->Body); });
  case Expr::Not:
    return !Ops[0];
  case Expr::Equal:
    return Ops[0] == Ops[1];
  case Expr::NotEqual:
    return Ops[0] != Ops[1];
  case Expr::Less:
    return Ops[0] < Ops[1];
  case Expr::LessEqual:
    return Ops[0] <= Ops[1];
  case Expr::Greater:
    return Ops[0] > Ops[1];
  case Expr::GreaterEqual:
    return Ops[0] >= Ops[1];
  case Expr::Negate:
    return arithmetic(E, 0, Ops[0]);
  case Expr::Make:
    return collection(*E.Ty, Ops);
  case Expr::With:
    return Ctx.replace(*E.Ty, Ops[0], E.Imm, Ops[1]);
  case Expr::Length:
    return Ctx.parts(Ops[0]).size();
  case Expr::Index: {
    ArrayRef<Value> List = Ctx.parts(Ops[0]);
    if (uint64_t(Ops[1]) < List.size())
      return List[Ops[1]];
    return fail(Failure::ModelError, E.Loc,
                "index " + Twine(Ops[1]) + " is outside a list of length " +
                    Twine(List.size()));
  }
  case Expr::Join:
  case Expr::Difference: {
    SmallVector<Value, 16> Members(Ctx.parts(Ops[0]));
    if (E.K == Expr::Join)
      llvm::append_range(Members, Ctx.parts(Ops[1]));
    else
      llvm::erase_if(Members,
                     [&](Value V) { return has(Ctx, *E.op(1).Ty, Ops[1], V); });
    if (Members.size() > Context::MaxListedValues)
      return fail(Failure::TooLarge, E.Loc, "this collection is too long");
    return collection(*E.Ty, Members);
  }
  case Expr::First:
  case Expr::Last:
  case Expr::Rest: {
    ArrayRef<Value> List = Ctx.parts(Ops[0]);
    if (List.empty())
      return fail(Failure::ModelError, E.Loc,
                  "'" + Expr::spelling(E.K) + "' of an empty list");
    if (E.K == Expr::Rest)
      return Ctx.tuple(List.drop_front());
    return E.K == Expr::First ? List.front() : List.back();
  }
  default:
    return arithmetic(E, Ops[0], Ops[1]);
  }
}

Result Evaluator::evaluate(const Expr &E) {
  SmallVector<Value, 4> Values;
  switch (E.K) {
  case Expr::Constant:
    return E.Imm;
  case Expr::Read:
  case Expr::Observe:
  case Expr::IsEvent:
  case Expr::Argument:
  case Expr::At:
  case Expr::Enabled:
    return readLeaf(E, {});
  case Expr::Fail:
    return fail(E.Imm ? Failure::TooLarge : Failure::ModelError, E.Loc, E.Text);
  case Expr::And:
  case Expr::Or:
  case Expr::Implies:
  case Expr::Conditional:
    return logic(E);
  case Expr::Min:
  case Expr::Max:
    return extremum(E);
  case Expr::In:
    return membership(E);
  case Expr::Range:
  case Expr::AllValues:
    return members(E, Values) ? Result(Ctx.tuple(Values)) : std::nullopt;
  case Expr::Forall:
  case Expr::Exists:
  case Expr::Collect:
    return binder(E);
  case Expr::Tabulate:
    return tabulate(E);
  case Expr::Field:
  case Expr::Index:
  case Expr::First:
  case Expr::Last:
    return select(E, Values);
  case Expr::Length:
    if (Result Length = lengthOf(*this, Env, E.op(0)))
      return Length;
    break;
  case Expr::Equal:
  case Expr::NotEqual:
    if (E.op(1).K == Expr::Make && E.op(1).Ops.empty())
      if (Result Length = lengthOf(*this, Env, E.op(0)))
        return (*Length == 0) == (E.K == Expr::Equal);
    break;
  default:
    break;
  }
  return evaluateAll(E.Ops, Values) ? strict(E, Values) : std::nullopt;
}

static Error visitBindings(Context &Ctx, ArrayRef<const Variable *> Params,
                           SmallVectorImpl<Binding> &Bound,
                           function_ref<Error(ArrayRef<Binding>)> Visit) {
  if (Params.empty())
    return Visit(Bound);
  for (Value V : Ctx.allValues(*Params[0]->Ty)) {
    Bound.emplace_back(Params[0], V);
    if (Error E = visitBindings(Ctx, Params.drop_front(), Bound, Visit))
      return E;
    Bound.pop_back();
  }
  return Error::success();
}

Error fvs::forEachBinding(Context &Ctx, ArrayRef<const Variable *> Params,
                          function_ref<Error(ArrayRef<Binding>)> Visit) {
  uint64_t Count = 1;
  for (const Variable *Param : Params) {
    Count = llvm::SaturatingMultiply(
        Count, Ctx.countValues(*Param->Ty).value_or(UINT64_MAX));
    if (Count > Context::MaxListedValues)
      return limitError("'" + Param->Name + ": " + Param->Ty->str() +
                        "' has too many values to try one by one");
  }
  SmallVector<Binding> Bound;
  return visitBindings(Ctx, Params, Bound, Visit);
}
