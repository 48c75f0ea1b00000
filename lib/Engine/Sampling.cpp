//===- Sampling.cpp - Between labels and concrete steps -------------------===//

#include "fvs/Engine/Sampling.h"
#include "fvs/Engine/Evaluator.h"
#include <random>

using namespace fvs;

static constexpr unsigned MaxCubes = 256, TriesPerCube = 400;

/// The number that \p S has in \p D; nothing if it cannot be had.
static std::optional<Value> codeAt(Module &M, DimId D, const Step &S) {
  const Dimension &Meaning = M.Labels.describe(D);
  if (Meaning.K != Dimension::Predicate)
    return M.Labels.valueAt(D, S);
  StepEnvironment Env(M.Ctx, S);
  return Evaluator(M.Ctx, Env).evaluate(*Meaning.Test);
}

bool fvs::holdsAt(Module &M, Label L, const Step &S) {
  while (!M.Labels.isLeaf(L)) {
    DimId D = M.Labels.dimension(L);
    std::optional<Value> Code = codeAt(M, D, S);
    if (!Code && M.Labels.describe(D).K != Dimension::Predicate)
      return false;
    L = M.Labels.child(L, Code.value_or(0));
  }
  return L == TrueLabel;
}

Label fvs::letterOf(Module &M, const Step &S, ArrayRef<DimId> Dims) {
  Letters &L = M.Labels;
  Label Result = TrueLabel;
  for (DimId D : llvm::reverse(Dims)) {
    const Dimension &Meaning = L.describe(D);
    if (D == Letters::EventDim || Meaning.isGhost() ||
        (Meaning.Ev && Meaning.Ev != S.Ev))
      continue;
    std::optional<Value> Code = codeAt(M, D, S);
    if (!Code && !Meaning.Test)
      return FalseLabel;
    Result = L.conjoin(Result, L.equals(D, Code.value_or(0)));
  }
  return L.conjoin(Result, L.event(S.Ev));
}

namespace {

/// Looks for a step in one cube: first the plainest, and then, for the sake of
/// predicates, others at random.
class CubeSampler {
public:
  CubeSampler(Module &M, Diagram::Cube Tests);
  std::optional<Step> sample();

private:
  void notePredicate(const Expr &Test);
  void addSignal(const Signal &S, ArrayRef<Value> Args);
  Value pick(Value Low, Value High);
  Value draw(const Type &T);
  void assign(Step &S, DimId D, Diagram::Interval Allowed, bool IsPlain);
  bool satisfies(const Step &S);

  Module &M;
  Context &Ctx;
  Diagram::Cube Tests;
  Step Plain;
  /// Integers worth trying: small ones, and those that predicates name.
  std::vector<Value> Pool = {0, 1, 2, 3, -1};
  std::vector<std::pair<const Type *, Value>> Constants;
  std::minstd_rand Random;
};

} // namespace

void CubeSampler::addSignal(const Signal &S, ArrayRef<Value> Args) {
  if (llvm::none_of(Plain.Signals, [&](const SignalValue &Known) {
        return Known.Sig == &S && Args.equals(Known.Args);
      }))
    Plain.Signals.push_back(
        {&S, SmallVector<Value, 1>(Args), Ctx.defaultValue(*S.Ty)});
}

void CubeSampler::notePredicate(const Expr &Test) {
  Test.walk([&](const Expr &E) {
    if (E.K == Expr::Constant)
      Constants.emplace_back(E.Ty, E.Imm);
    if (E.K == Expr::Constant && E.Ty->isInteger() && E.Imm > INT64_MIN &&
        E.Imm < INT64_MAX)
      llvm::append_values(Pool, E.Imm - 1, E.Imm, E.Imm + 1, E.Imm / 2);
    if (E.K == Expr::Call)
      notePredicate(*E.Fn->Body);
    auto IsConstant = [](const Expr *Op) { return Op->K == Expr::Constant; };
    if (E.K == Expr::Observe && E.Sig->K != Signal::DefinedGhost &&
        llvm::all_of(E.Ops, IsConstant))
      addSignal(*E.Sig, llvm::to_vector(llvm::map_range(
                            E.Ops, [](const Expr *Op) { return Op->Imm; })));
  });
}

CubeSampler::CubeSampler(Module &M, Diagram::Cube Tests)
    : M(M), Ctx(M.Ctx), Tests(Tests) {
  bool TestsEvent = !Tests.empty() && Tests[0].first == Letters::EventDim;
  size_t Index = TestsEvent ? Tests[0].second.Low : 0;
  if (Index < M.Symbols.events().size()) {
    Plain.Ev = M.Symbols.events()[Index];
    for (const Field &Param : Plain.Ev->Params)
      Plain.Args.push_back(Ctx.defaultValue(*Param.Ty));
  }
  for (const Signal *S : M.Symbols.signals())
    if (S->K == Signal::Free && S->Params.empty())
      addSignal(*S, {});
  for (auto [D, Allowed] : Tests) {
    const Dimension &Meaning = M.Labels.describe(D);
    if (Meaning.Test)
      notePredicate(*Meaning.Test);
    else if (Meaning.Sig)
      addSignal(*Meaning.Sig, Meaning.Args);
    if (Meaning.Ty && Meaning.Ty->isInteger())
      for (Value Bound : {Allowed.Low, Allowed.High})
        if (Bound > INT64_MIN && Bound < INT64_MAX)
          llvm::append_values(Pool, Bound - 1, Bound, Bound + 1);
  }
}

Value CubeSampler::pick(Value Low, Value High) {
  uint64_t Span = uint64_t(High) - uint64_t(Low);
  if (Span < 256 || (Span < UINT32_MAX && Random() % 4 == 0))
    return Low + Value(Random() % (Span + 1));
  Value V = Random() % 4 ? Pool[Random() % Pool.size()] : Random() % 128;
  return std::clamp(V, Low, High);
}

Value CubeSampler::draw(const Type &T) {
  if (T.isInterval())
    return pick(T.Low, T.High);
  if (!Constants.empty()) {
    auto [Ty, V] = Constants[Random() % Constants.size()];
    if (areCompatible(*Ty, T) && Ctx.contains(T, V) && Random() % 2)
      return V;
  }
  SmallVector<Value> Parts;
  switch (T.K) {
  case Type::Opaque:
    return Ctx.canList(T) ? Ctx.allValues(T)[Random() % Ctx.allValues(T).size()]
                          : Ctx.opaque("value" + std::to_string(Random() % 8));
  case Type::Record:
    for (const Field &F : T.Fields)
      Parts.push_back(draw(*F.Ty));
    return Ctx.tuple(Parts);
  case Type::Map: {
    Value Default = draw(*T.Element), Key = draw(*T.Key);
    return Ctx.makeMap(T, Default, {{Key, draw(*T.Element)}});
  }
  default:
    Value Size = Random() % (Random() % 4 ? 4 : 16);
    if (T.K == Type::List)
      Size = std::min(T.High, T.Low + Size);
    while (Size--)
      Parts.push_back(draw(*T.Element));
    return T.K == Type::List ? Ctx.tuple(Parts) : Ctx.makeSet(T, Parts);
  }
}

void CubeSampler::assign(Step &S, DimId D, Diagram::Interval Allowed,
                         bool IsPlain) {
  const Dimension &Meaning = M.Labels.describe(D);
  bool IsNumbered = Meaning.Ty->isInterval() || Ctx.canList(*Meaning.Ty);
  if (!IsNumbered && Allowed.High == INT64_MAX)
    return;
  Value Code = IsPlain ? std::clamp<Value>(0, Allowed.Low, Allowed.High)
                       : pick(Allowed.Low, Allowed.High);
  std::optional<Value> Part = M.Labels.decode(D, Code);
  if (!Part)
    return;
  if (Meaning.Ev && Meaning.Ev == S.Ev)
    S.Args[Meaning.Param] =
        Ctx.replace(*S.Ev->Params[Meaning.Param].Ty, S.Args[Meaning.Param],
                    Meaning.Path, *Part);
  for (SignalValue &Given : S.Signals)
    if (Given.Sig == Meaning.Sig && Given.Args == Meaning.Args)
      Given.Val = Ctx.replace(*Given.Sig->Ty, Given.Val, Meaning.Path, *Part);
}

bool CubeSampler::satisfies(const Step &S) {
  return llvm::all_of(Tests, [&](auto Test) {
    std::optional<Value> Code = codeAt(M, Test.first, S);
    return Code && Test.second.Low <= *Code && *Code <= Test.second.High;
  });
}

std::optional<Step> CubeSampler::sample() {
  for (unsigned Try = 0; Try != TriesPerCube; ++Try) {
    Step S = Plain;
    if (Try) {
      for (auto [Index, Arg] : llvm::enumerate(S.Args))
        Arg = draw(*S.Ev->Params[Index].Ty);
      for (SignalValue &Given : S.Signals)
        Given.Val = draw(*Given.Sig->Ty);
    }
    for (auto [D, Allowed] : Tests)
      if (D != Letters::EventDim && !M.Labels.describe(D).Test)
        assign(S, D, Allowed, Try == 0);
    if (satisfies(S))
      return S;
  }
  return std::nullopt;
}

std::optional<Step> fvs::sampleStep(Module &M, Label L) {
  std::optional<Step> Found;
  unsigned Cubes = 0;
  M.Labels.forEachCube(L, [&](Diagram::Cube Tests) {
    Found = CubeSampler(M, Tests).sample();
    return !Found && ++Cubes != MaxCubes;
  });
  return Found;
}
