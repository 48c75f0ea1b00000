//===- VerifyExpr.cpp - Checking types and expressions --------------------===//

#include "VerifyExpr.h"
#include "TextSyntax.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;

/// Calls included. The evaluator recurses this deep.
static constexpr unsigned MaxDepth = 4096;

bool ExprVerifier::require(bool Condition, Location Loc, const Twine &Message) {
  if (!Condition && !Fault)
    Fault = {Loc, Message.str()};
  return !Fault;
}

Error ExprVerifier::takeError() {
  return Fault ? inputError(Fault->first, Fault->second) : Error::success();
}

bool ExprVerifier::checkFields(ArrayRef<Field> Fields, Location Loc) {
  llvm::StringSet<> Names;
  return llvm::all_of(Fields, [&](const Field &F) {
    return require(!F.Name.empty() && Names.insert(F.Name).second, Loc,
                   "the name '" + F.Name + "' is empty, or used twice") &&
           checkType(F.Ty, Loc);
  });
}

bool ExprVerifier::checkType(const Type *T, Location Loc) {
  if (!require(T, Loc, "a type is missing"))
    return false;
  if (!GoodTypes.insert(T).second)
    return true;
  if (T->Loc.isValid())
    Loc = T->Loc;
  llvm::StringSet<> Names;
  for (StringRef Name : T->Enumerators)
    require(!Name.empty() && Names.insert(Name).second, Loc,
            "the enumerator '" + Name + "' is empty, or used twice");
  bool BoundsAreRight =
      T->Low <= T->High && (T->K != Type::List || T->Low >= 0);
  if (T->K == Type::Bool || T->K == Type::Enum)
    BoundsAreRight &=
        !T->Low &&
        size_t(T->High) + 1 == (T->K == Type::Bool ? 2 : T->Enumerators.size());
  return require(BoundsAreRight, Loc, "this type has the wrong bounds") &&
         require(T->K != Type::List ||
                     uint64_t(T->Low) <= Context::MaxListedValues,
                 Loc, "the shortest list of this type is too long") &&
         (T->K < Type::List || checkType(T->Element, Loc)) &&
         (T->K != Type::Map || checkType(T->Key, Loc)) &&
         checkFields(T->Fields, Loc);
}

bool ExprVerifier::checkEvent(const Event *E, Location Loc) {
  if (!require(E, Loc, "an event is missing"))
    return false;
  if (E->IsInternal)
    return checkFields(E->Params, E->Loc);
  return require(M.Symbols.findEvent(E->Name) == E, Loc,
                 "the event '" + E->Name + "' is not in the alphabet");
}

bool ExprVerifier::bind(ArrayRef<const Variable *> Vars, Location Loc,
                        bool AreState) {
  for (const Variable *V : Vars)
    Bound.bind(V, AreState);
  return llvm::all_of(Vars, [&](const Variable *V) {
    return require(V, Loc, "a variable is missing") && checkType(V->Ty, Loc);
  });
}

bool ExprVerifier::checkFunction(const Function &F) {
  auto [Entry, IsNew] = Depths.try_emplace(&F, 0);
  if (!IsNew)
    return require(Entry->second, F.Loc, "'" + F.Name + "' is recursive");
  auto OuterScope = std::exchange(Bound, {});
  llvm::SaveAndRestore OuterEvent(Known, static_cast<const Event *>(nullptr));
  llvm::SaveAndRestore OuterDeepest(Deepest, Depth);
  bool IsGood = bind(F.Params, F.Loc) && checkExpr(F.Body, Nothing, F.Loc);
  Depths[&F] = Deepest - Depth;
  Bound = std::move(OuterScope);
  return IsGood;
}

/// The event that a step must have for \p E to be \p Holds, if there is one.
static const Event *impliedEvent(const Expr &E, bool Holds) {
  if (E.K == Expr::IsEvent)
    return Holds ? E.Ev : nullptr;
  if (E.K == Expr::Not)
    return impliedEvent(E.op(0), !Holds);
  if (E.K == Expr::Implies && !Holds)
    return impliedEvent(E.op(0), true);
  if (E.K == Expr::Exists && Holds)
    return impliedEvent(E.op(1), true);
  if (E.K != Expr::And && E.K != Expr::Or)
    return nullptr;
  bool AllAre = (E.K == Expr::And) == Holds;
  const Event *Found = nullptr;
  for (const Expr *Op : E.Ops) {
    const Event *Own = impliedEvent(*Op, Holds);
    if (!AllAre && (!Own || (Found && Found != Own)))
      return nullptr;
    Found = Own ? Own : Found;
  }
  return Found;
}

void ExprVerifier::assume(const Expr &E, bool Holds) {
  if (const Event *Implied = impliedEvent(E, Holds))
    Known = Implied;
}

/// A large constant may be used often, and is looked through once.
bool ExprVerifier::isValueOf(const Type &T, Value V) {
  return (T.K >= Type::Record && !GoodAggregates.insert({&T, V}).second) ||
         M.Ctx.contains(T, V);
}

bool ExprVerifier::fits(const Type &Narrow, const Type &Wide, Location Loc) {
  return isSubtype(Narrow, Wide) ||
         require(false, Loc,
                 "expected a value of type '" + Wide.str() + "', not '" +
                     Narrow.str() + "'");
}

bool ExprVerifier::checkValue(const Expr *E, const Type &T, unsigned Allowed,
                              Location Loc) {
  return checkExpr(E, Allowed, Loc) &&
         fits(*E->Ty, T, E->Loc.isValid() ? E->Loc : Loc);
}

bool ExprVerifier::checkMembers(const Expr &Source, const Variable &Var) {
  return require(Source.Ty->isCollection(), Source.Loc,
                 "expected a list or a set") &&
         fits(*Source.Ty->Element, *Var.Ty, Source.Loc);
}

bool ExprVerifier::checkArguments(const Expr &E,
                                  ArrayRef<const Variable *> Params,
                                  Location Loc) {
  if (!require(E.Ops.size() == Params.size(), Loc,
               "expected " + Twine(Params.size()) + " arguments"))
    return false;
  for (auto [Op, Param] : llvm::zip_equal(E.Ops, Params))
    if (!fits(*Op->Ty, *Param->Ty, Loc))
      return false;
  return true;
}

bool ExprVerifier::checkOperands(const Expr &E, unsigned Allowed,
                                 Location Loc) {
  Scope Inner(*this);
  if (E.K == Expr::Enabled) {
    Allowed |= Events | InternalActions;
    Known = nullptr;
  }
  const Event *Outer = Known;
  for (auto [I, Op] : llvm::enumerate(E.Ops)) {
    if (air::bindsVariable(E.K) && I == (E.K != Expr::Tabulate) &&
        !bind(E.Var, Loc))
      return false;
    if (!checkExpr(Op, Allowed, Loc))
      return false;
    if (E.K == Expr::Conditional && I == 1) {
      Known = Outer;
      assume(E.op(0), false);
    } else if (E.K == Expr::Collect
                   ? I == 1
                   : E.K >= Expr::And && E.K <= Expr::Conditional) {
      assume(*Op, E.K != Expr::Or);
    }
  }
  return true;
}

/// What \p E refers to, if anything, must exist and be readable here.
bool ExprVerifier::checkLeaf(const Expr &E, unsigned Allowed, Location Loc) {
  auto May = [&](unsigned What, const Twine &Name) {
    return require(Allowed & What, Loc, "'" + Name + "' cannot be read here");
  };
  switch (E.K) {
  case Expr::Read:
    return require(E.Var, Loc, "a variable is missing") &&
           checkType(E.Var->Ty, Loc) &&
           (Bound.find(E.Var) || May(Unbound, E.Var->Name));
  case Expr::Observe:
    return require(E.Sig && M.Symbols.findSignal(E.Sig->Name) == E.Sig, Loc,
                   "this signal is not in the alphabet") &&
           require(!E.Imm || E.Sig->K == Signal::DefinedGhost, Loc,
                   "only a defined ghost has a value after the step") &&
           May(!E.Sig->isGhost()                        ? Signals
               : E.Imm || E.Sig->K == Signal::FreeGhost ? AllGhosts
                                                        : DefinedGhosts,
               E.Sig->Name) &&
           checkArguments(E, E.Sig->Params, Loc);
  case Expr::IsEvent:
    return checkEvent(E.Ev, Loc) &&
           May(E.Ev->IsInternal ? InternalActions : Events, E.Ev->Name);
  case Expr::Argument:
    return checkEvent(E.Ev, Loc) &&
           require(uint64_t(E.Imm) < E.Ev->Params.size(), Loc,
                   "the event has no such parameter") &&
           require(Known == E.Ev || Allowed & Unbound, Loc,
                   "the step is not known to be a '" + E.Ev->Name + "' here");
  case Expr::At:
    return May(Control, "at") &&
           require(uint64_t(E.Imm) < Owner->States.size(), Loc,
                   "there is no state " + Twine(E.Imm));
  case Expr::Enabled:
    return May(Enabledness, "enabled");
  case Expr::Call:
    if (!require(E.Fn, Loc, "a function is missing") || !checkFunction(*E.Fn))
      return false;
    Deepest = std::max(Deepest, Depth + Depths[E.Fn]);
    return checkArguments(E, E.Fn->Params, Loc);
  default:
    return true;
  }
}

/// The nodes that make a list, a set or a map.
bool ExprVerifier::checkCollection(const Expr &E, Location Loc) {
  const Type &T = *E.Ty;
  auto Is = [&](bool Condition, StringRef What) {
    return require(Condition, Loc,
                   "'" + air::kindName(E.K) + "' needs " + What);
  };
  auto Holds = [&](const Type &Member) {
    return fits(Member, *T.Element, Loc);
  };
  auto AllowsLengths = [&](Value Low, Value High) {
    return Is(T.K != Type::List || (T.Low <= Low && High <= T.High),
              "a type that allows each length that it can give");
  };
  if (E.K == Expr::Tabulate)
    return Is(T.K == Type::Map, "a map type") && Holds(*E.op(0).Ty) &&
           fits(*T.Key, *E.Var->Ty, Loc);
  bool MayBeSet =
      E.K != Expr::Range && E.K != Expr::AllValues && E.K != Expr::Rest;
  if (!Is(T.K == Type::List || (MayBeSet && T.K == Type::Set),
          MayBeSet ? "a list or set type" : "a list type"))
    return false;
  switch (E.K) {
  case Expr::Make:
    return llvm::all_of(E.Ops, [&](auto *Op) { return Holds(*Op->Ty); }) &&
           AllowsLengths(E.Ops.size(), E.Ops.size());
  case Expr::AllValues:
    return AllowsLengths(0, Type::Unbounded);
  case Expr::Range: {
    auto Bounds = [](const Expr &Op) {
      return Op.K == Expr::Constant ? std::pair(Op.Imm, Op.Imm)
                                    : std::pair(Op.Ty->Low, Op.Ty->High);
    };
    return Is(E.op(0).Ty->isInteger() && E.op(1).Ty->isInteger(), "integers") &&
           Holds({.K = Type::Range,
                  .Low = Bounds(E.op(0)).first,
                  .High = Bounds(E.op(1)).second}) &&
           AllowsLengths(0, Type::Unbounded);
  }
  case Expr::Collect: {
    const Type &Source = *E.op(0).Ty;
    return checkMembers(E.op(0), *E.Var) &&
           fits(*E.op(1).Ty, *M.Ctx.boolType(), Loc) && Holds(*E.op(2).Ty) &&
           AllowsLengths(0, Source.K == Type::List ? Source.High
                                                   : Type::Unbounded);
  }
  default:
    break;
  }
  const Type &Left = *E.op(0).Ty, &Right = *E.Ops.back()->Ty;
  if (!Is(Left.K == T.K, "an operand of its own kind") || !Holds(*Left.Element))
    return false;
  if (E.K == Expr::Rest)
    return AllowsLengths(std::max<Value>(Left.Low - 1, 0),
                         Left.High - (Left.High != Type::Unbounded));
  if (!Is(Right.isCollection() && areCompatible(*Left.Element, *Right.Element),
          "two collections of one type"))
    return false;
  if (E.K == Expr::Difference)
    return AllowsLengths(0, Left.High);
  Value Longest =
      Right.K == Type::Set || Left.High > Type::Unbounded - Right.High
          ? Type::Unbounded
          : Left.High + Right.High;
  return Holds(*Right.Element) && AllowsLengths(Left.Low + Right.Low, Longest);
}

bool ExprVerifier::checkOperator(const Expr &E, Location Loc) {
  auto Is = [&](bool Condition, StringRef What) {
    return Condition ||
           require(false, Loc, "'" + air::kindName(E.K) + "' needs " + What);
  };
  auto All = [&](auto Test) {
    return llvm::all_of(E.Ops, [&](const Expr *Op) { return Test(*Op->Ty); });
  };
  auto IsBool = [](const Type &T) { return T.K == Type::Bool; };
  auto IsInteger = [](const Type &T) { return T.isInteger(); };
  auto Gives = [&](const Type &T) { return fits(T, *E.Ty, Loc); };
  const Type *First = E.Ops.empty() ? nullptr : E.op(0).Ty;
  const Type *Last = E.Ops.empty() ? nullptr : E.Ops.back()->Ty;
  switch (E.K) {
  case Expr::Constant:
    return Is(isValueOf(*E.Ty, E.Imm), "a value of its type");
  case Expr::Fail:
    return true;
  case Expr::Convert:
    return Is(areCompatible(*First, *E.Ty), "a compatible type");
  case Expr::Enabled:
  case Expr::Not:
  case Expr::And:
  case Expr::Or:
  case Expr::Implies:
    Is(All(IsBool), "Boolean operands");
    break;
  case Expr::Conditional:
    return Is(IsBool(*First), "a Boolean condition") && Gives(*E.op(1).Ty) &&
           Gives(*Last);
  case Expr::Equal:
  case Expr::NotEqual:
    Is(areCompatible(*First, *Last), "operands of compatible types");
    break;
  case Expr::Less:
  case Expr::LessEqual:
  case Expr::Greater:
  case Expr::GreaterEqual:
    Is(First->isInterval() && areCompatible(*First, *Last),
       "integers, or values of one enumeration");
    break;
  case Expr::Min:
  case Expr::Max:
    if (E.Ops.size() == 1 && First->isCollection())
      return Is(IsInteger(*First->Element), "integers") &&
             Gives(*First->Element);
    return Is(First && All(IsInteger), "integers") && All(Gives);
  case Expr::Field:
  case Expr::With:
    if (Is(uint64_t(E.Imm) < First->Fields.size(), "a field of a record") &&
        E.K == Expr::With)
      fits(*Last, *First->Fields[E.Imm].Ty, Loc);
    break;
  case Expr::Index:
    if (First->K == Type::Map)
      fits(*Last, *First->Key, Loc);
    else
      Is(First->K == Type::List && IsInteger(*Last),
         "a map, or a list and an integer");
    break;
  case Expr::In:
    Is(Last->isCollection() && areCompatible(*First, *Last->Element),
       "a value, and a collection of such values");
    break;
  case Expr::Length:
  case Expr::First:
  case Expr::Last:
    Is(First->isCollection(), "a list or a set");
    break;
  case Expr::Forall:
  case Expr::Exists:
    checkMembers(E.op(0), *E.Var);
    Is(IsBool(*Last), "a Boolean body");
    break;
  case Expr::Make:
    if (E.Ty->K != Type::Record)
      return checkCollection(E, Loc);
    return Is(E.Ops.size() == E.Ty->Fields.size(), "a value for each field") &&
           llvm::all_of(llvm::zip(E.Ops, E.Ty->Fields), [&](auto Pair) {
             return fits(*std::get<0>(Pair)->Ty, *std::get<1>(Pair).Ty, Loc);
           });
  case Expr::Join:
  case Expr::Difference:
  case Expr::Rest:
  case Expr::Range:
  case Expr::AllValues:
  case Expr::Collect:
  case Expr::Tabulate:
    return checkCollection(E, Loc);
  default:
    if (air::isArithmetic(E.K))
      Is(All(IsInteger), "integers");
    break;
  }
  return !Fault && Gives(*air::impliedType(M.Ctx, E));
}

bool ExprVerifier::checkExpr(const Expr *E, unsigned Allowed, Location Loc) {
  if (!require(E, Loc, "an expression is missing"))
    return false;
  if (E->Loc.isValid())
    Loc = E->Loc;
  llvm::SaveAndRestore Nested(Depth, Depth + 1);
  Deepest = std::max(Deepest, Depth);
  int Arity = air::arity(E->K);
  return require(Deepest <= MaxDepth, Loc,
                 "with its calls, this is nested more than " + Twine(MaxDepth) +
                     " deep") &&
         require(Arity < 0 || size_t(Arity) == E->Ops.size(), Loc,
                 "this has the wrong number of operands") &&
         checkType(E->Ty, Loc) && checkOperands(*E, Allowed, Loc) &&
         checkLeaf(*E, Allowed, Loc) && checkOperator(*E, Loc);
}
