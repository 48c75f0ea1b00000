//===- LabelLowering.cpp - From expressions to sets of letters ------------===//

#include "fvs/Engine/LabelLowering.h"

using namespace fvs;

/// The most combinations of values for which an atom is evaluated.
static constexpr uint64_t MaxCases = 1 << 16;

LabelLowering::LabelLowering(Module &M, ArrayRef<Binding> Bindings)
    : M(M), L(M.Labels), Eval(M.Ctx, *this) {
  llvm::append_range(Eval.Bindings, Bindings);
}

static bool isDefinedGhost(const Expr &E) {
  return E.K == Expr::Observe && E.Sig->K == Signal::DefinedGhost;
}

DimId LabelLowering::dimensionOf(const Expr &Leaf, ArrayRef<Value> Args,
                                 ArrayRef<Value> Path) {
  return Leaf.K == Expr::Argument ? L.argument(*Leaf.Ev, Leaf.Imm, Path)
                                  : L.observation(*Leaf.Sig, Args, Path);
}

std::optional<Value> LabelLowering::assumed(DimId D) {
  for (auto [Dim, Code] : Assumed)
    if (Dim == D)
      return Code;
  Wanted = D;
  return std::nullopt;
}

std::optional<Value> LabelLowering::readPart(const Expr &Leaf,
                                             ArrayRef<Value> Args,
                                             const Type &T,
                                             SmallVectorImpl<Value> &Path) {
  if (T.K != Type::Record) {
    DimId D = dimensionOf(Leaf, Args, Path);
    std::optional<Value> Code = assumed(D);
    return Code ? L.decode(D, *Code) : Code;
  }
  SmallVector<Value> Parts;
  for (auto [Index, F] : llvm::enumerate(T.Fields)) {
    Path.push_back(Index);
    std::optional<Value> Part = readPart(Leaf, Args, *F.Ty, Path);
    Path.pop_back();
    if (!Part)
      return Part;
    Parts.push_back(*Part);
  }
  return M.Ctx.tuple(Parts);
}

std::optional<Value> LabelLowering::read(const Expr &Leaf, ArrayRef<Value> Args,
                                         ArrayRef<Value> Path) {
  if (Leaf.K == Expr::IsEvent) {
    std::optional<Value> Index = assumed(Letters::EventDim);
    return Index ? Value(*Index == Leaf.Ev->Index) : Index;
  }
  if (isDefinedGhost(Leaf)) {
    if (!GhostValue)
      return std::nullopt;
    return M.Ctx.select(*Leaf.Ty, GhostValue(*Leaf.Sig, Args), Path);
  }
  if (Leaf.K != Expr::Argument && Leaf.K != Expr::Observe)
    return std::nullopt;
  SmallVector<Value> Fields;
  const Type *T = Leaf.Ty;
  for (; !Path.empty() && T->K == Type::Record; Path = Path.drop_front()) {
    Fields.push_back(Path[0]);
    T = T->Fields[Path[0]].Ty;
  }
  std::optional<Value> Part = readPart(Leaf, Args, *T, Fields);
  return Part ? M.Ctx.select(*T, *Part, Path) : Part;
}

bool LabelLowering::evaluateAll(ArrayRef<const Expr *> Ops,
                                SmallVectorImpl<Value> &Values) {
  return llvm::all_of(Ops, [&](const Expr *Op) {
    Evaluator::Result V = Eval.evaluate(*Op);
    Values.push_back(V.value_or(0));
    return V.has_value();
  });
}

/// Evaluates \p E, and branches on each dimension as it is read. \p Width is
/// the number of combinations of the dimensions assumed so far.
bool LabelLowering::enumerate(const Expr &E, Label Where, uint64_t Width,
                              std::map<Value, SmallVector<Label, 1>> &Found) {
  if (Where == FalseLabel)
    return true;
  Wanted = Diagram::NoDim;
  if (Evaluator::Result V = Eval.evaluate(E)) {
    Found[*V].push_back(Where);
    return true;
  }
  if (Eval.failure().K == Failure::ModelError) {
    Faults.emplace_back(Where, Eval.failure());
    return true;
  }
  if (Wanted == Diagram::NoDim)
    return false;

  DimId D = Wanted;
  auto [Low, High] = L.domain(D);
  bool IsEvent = D == Letters::EventDim;
  uint64_t Span = IsEvent ? M.Symbols.events().size() : uint64_t(High) - Low;
  if (!IsEvent)
    Width *= std::min(Span, MaxCases) + 1;
  if (Width > MaxCases)
    return false;
  for (uint64_t I = 0; I <= Span; ++I) {
    Value Code = Low + Value(I);
    Assumed.emplace_back(D, Code);
    Label Case = L.between(D, Code, I == Span ? High : Code);
    bool Listed = enumerate(E, L.conjoin(Where, Case), Width, Found);
    Assumed.pop_back();
    if (!Listed)
      return false;
  }
  return true;
}

std::optional<LabelLowering::Cases> LabelLowering::cases(const Expr &E,
                                                         Label Where) {
  size_t OldFaults = Faults.size();
  std::map<Value, SmallVector<Label, 1>> Found;
  if (!enumerate(E, Where, 1, Found)) {
    Faults.resize(OldFaults);
    return std::nullopt;
  }
  Cases Result;
  for (auto &[V, Labels] : Found)
    Result.emplace_back(V, L.disjoin(Labels));
  return Result;
}

std::optional<LabelLowering::Cases>
LabelLowering::ghostAfter(const Signal &Ghost, ArrayRef<Value> Args) {
  for (auto [Param, Arg] : llvm::zip_equal(Ghost.Params, Args))
    Eval.Bindings.emplace_back(Param, Arg);
  std::optional<Cases> Result = Cases();
  Label Unmatched = TrueLabel;
  for (const GhostClause &Clause : Ghost.Clauses) {
    Label Matched = lower(*Clause.When, Unmatched);
    Unmatched = L.subtract(Unmatched, Matched);
    std::optional<Cases> Values = cases(*Clause.Val, Matched);
    if (!Values) {
      Result.reset();
      break;
    }
    llvm::append_range(*Result, *Values);
  }
  Eval.Bindings.pop_back_n(Args.size());
  if (Result && Unmatched != FalseLabel)
    Result->emplace_back(GhostValue(Ghost, Args), Unmatched);
  return Result;
}

/// The letters at which `Place K V` holds, if Place is made of dimensions.
std::optional<Label> LabelLowering::compare(const Expr &Place, Expr::Kind K,
                                            Value V) {
  SmallVector<Value> Args, Path;
  const Expr *Leaf = &Place;
  for (; Leaf->K == Expr::Field; Leaf = Leaf->Ops[0])
    Path.insert(Path.begin(), Leaf->Imm);
  if ((Leaf->K != Expr::Argument && Leaf->K != Expr::Observe) ||
      isDefinedGhost(*Leaf) || !evaluateAll(Leaf->Ops, Args))
    return std::nullopt;

  auto DimAt = [&](ArrayRef<Value> P) { return dimensionOf(*Leaf, Args, P); };
  Label Holds = FalseLabel;
  if (K == Expr::Equal || K == Expr::NotEqual)
    Holds = L.matches(*Place.Ty, V, Path, DimAt);
  else if (K == Expr::LessEqual || K == Expr::Greater)
    Holds = L.between(DimAt(Path), INT64_MIN, V);
  else
    Holds = L.between(DimAt(Path), V, INT64_MAX);
  bool IsNegated = K == Expr::NotEqual || K == Expr::Greater || K == Expr::Less;
  return IsNegated ? L.negate(Holds) : Holds;
}

/// The comparison that says the same with its sides exchanged.
static Expr::Kind mirror(Expr::Kind K) {
  switch (K) {
  case Expr::Less:
    return Expr::Greater;
  case Expr::LessEqual:
    return Expr::GreaterEqual;
  case Expr::Greater:
    return Expr::Less;
  case Expr::GreaterEqual:
    return Expr::LessEqual;
  default:
    return K;
  }
}

std::optional<Label> LabelLowering::lowerComparison(const Expr &E) {
  if (E.K >= Expr::Equal && E.K <= Expr::GreaterEqual) {
    if (Evaluator::Result Right = Eval.evaluate(E.op(1)))
      return compare(E.op(0), E.K, *Right);
    if (Evaluator::Result Left = Eval.evaluate(E.op(0)))
      return compare(E.op(1), mirror(E.K), *Left);
  }
  if (E.K != Expr::In)
    return std::nullopt;

  SmallVector<Value> Values;
  if (E.op(1).K == Expr::Range) {
    if (!evaluateAll(E.op(1).Ops, Values))
      return std::nullopt;
    std::optional<Label> From = compare(E.op(0), Expr::GreaterEqual, Values[0]);
    if (!From)
      return From;
    return L.conjoin(*From, *compare(E.op(0), Expr::LessEqual, Values[1]));
  }
  if (!Eval.members(E.op(1), Values) || Values.empty())
    return std::nullopt;
  SmallVector<Label> Members;
  for (Value V : Values) {
    std::optional<Label> Member = compare(E.op(0), Expr::Equal, V);
    if (!Member)
      return Member;
    Members.push_back(*Member);
  }
  return L.disjoin(Members);
}

/// Puts each value that it can have for one defined ghost in \p E, so that no
/// predicate reads a ghost whose value is known.
std::optional<Label> LabelLowering::lowerByGhost(const Expr &E, Label Where) {
  const Expr *Ghost = nullptr;
  SmallVector<Value> Args;
  E.walk([&](const Expr &Part) {
    if (Ghost || !isDefinedGhost(Part))
      return;
    Args.clear();
    Ghost = evaluateAll(Part.Ops, Args) ? &Part : nullptr;
  });
  if (!Ghost)
    return std::nullopt;
  std::optional<Cases> Values =
      Ghost->Imm ? ghostAfter(*Ghost->Sig, Args)
                 : Cases{{GhostValue(*Ghost->Sig, Args), TrueLabel}};
  if (!Values)
    return std::nullopt;

  ExprBuilder Build(M.Ctx, Ghost->Loc);
  SmallVector<Label> Parts;
  for (auto [V, Case] : *Values) {
    const Expr *Known = Build.rewrite(&E, [&](const Expr &Part) {
      return &Part == Ghost ? Build.constant(Part.Ty, V) : nullptr;
    });
    Parts.push_back(lower(*Known, L.conjoin(Where, Case)));
  }
  return L.disjoin(Parts);
}

Label LabelLowering::lowerAtom(const Expr &E, Label Where) {
  if (std::optional<Label> Holds = lowerComparison(E))
    return L.conjoin(Where, *Holds);
  if (std::optional<Cases> Values = cases(E, Where))
    return !Values->empty() && Values->back().first ? Values->back().second
                                                    : FalseLabel;
  if (GhostValue)
    if (std::optional<Label> Holds = lowerByGhost(E, Where))
      return *Holds;

  // One predicate serves a comparison and its opposite.
  ExprBuilder Build(M.Ctx, E.Loc);
  const Expr *Test = Build.substitute(&E, Eval.Bindings);
  if (E.K == Expr::NotEqual)
    Test = Build.test(Expr::Equal, Test->Ops);
  else if (E.K == Expr::GreaterEqual || E.K == Expr::LessEqual)
    Test = Build.test(E.K == Expr::LessEqual ? Expr::Greater : Expr::Less,
                      Test->Ops);
  Value Wanted = Test->K == E.K;
  if (Test->K == Expr::Greater)
    Test = Build.test(Expr::Less, {Test->Ops[1], Test->Ops[0]});
  return L.conjoin(Where, L.equals(L.predicate(*Test), Wanted));
}

/// Each operand is lowered only where the earlier ones leave the result open,
/// which is what keeps `n > 0 && 10 / n > 1` free of faults.
Label LabelLowering::lowerJunction(
    bool IsAnd, size_t Size, Label Where,
    function_ref<Label(size_t, Label)> LowerOperand) {
  Label Open = Where;
  for (size_t I = 0; I != Size && Open != FalseLabel; ++I) {
    Label Holds = LowerOperand(I, Open);
    Open = IsAnd ? Holds : L.subtract(Open, Holds);
  }
  return IsAnd ? Open : L.subtract(Where, Open);
}

/// The letters of \p Where at which \p E holds.
Label LabelLowering::lower(const Expr &E, Label Where) {
  if (Where == FalseLabel)
    return Where;
  switch (E.K) {
  case Expr::IsEvent:
    return E.Ev->IsInternal ? FalseLabel : L.conjoin(Where, L.event(E.Ev));
  case Expr::Not:
    return L.subtract(Where, lower(E.op(0), Where));
  case Expr::And:
  case Expr::Or:
    return lowerJunction(
        E.K == Expr::And, E.Ops.size(), Where,
        [&](size_t I, Label Open) { return lower(E.op(I), Open); });
  case Expr::Implies:
  case Expr::Conditional: {
    Label Then = lower(E.op(0), Where), Else = L.subtract(Where, Then);
    Then = lower(E.op(1), Then);
    return L.disjoin(Then, E.K == Expr::Implies ? Else : lower(E.op(2), Else));
  }
  case Expr::Forall:
  case Expr::Exists: {
    SmallVector<Value> Members;
    if (!Eval.members(E.op(0), Members) || Members.size() > MaxCases)
      break;
    Eval.Bindings.emplace_back(E.Var, 0);
    Label Holds = lowerJunction(E.K == Expr::Forall, Members.size(), Where,
                                [&](size_t I, Label Open) {
                                  Eval.Bindings.back().second = Members[I];
                                  return lower(E.op(1), Open);
                                });
    Eval.Bindings.pop_back();
    return Holds;
  }
  default:
    break;
  }
  return lowerAtom(E, Where);
}

Label LabelLowering::lower(const Expr &E) {
  size_t OldFaults = Faults.size();
  Label Holds = lower(E, TrueLabel);
  SmallVector<Label> Failed(
      llvm::make_first_range(llvm::drop_begin(Faults, OldFaults)));
  return L.subtract(Holds, L.disjoin(Failed));
}
