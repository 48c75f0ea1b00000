//===- RandomRules.cpp - Seeded random rules and traces -------------------===//

#include "RandomRules.h"
#include "fvs/IR/Text.h"

using namespace fvs;
using oracle::RandomRules;

RandomRules::RandomRules(unsigned Seed, RuleFeatures Features)
    : Random(Seed), Features(Features), Build(M.Ctx),
      Bit(M.Ctx.rangeType(0, 1)) {
  Context &Ctx = M.Ctx;
  M.Symbols.add(Ctx.create(Event{.Name = "a"}));
  M.Symbols.add(Ctx.create(Event{.Name = "b"}));
  M.Symbols.add(Ctx.create(Event{.Name = "c", .Params = {{"x", Bit}}}));
  M.Symbols.add(Ctx.create(Signal{.Name = "p", .Ty = Ctx.boolType()}));
  if (Features.FreeGhosts)
    M.Symbols.add(Ctx.create(
        Signal{.K = Signal::FreeGhost, .Name = "g", .Ty = Ctx.boolType()}));
  if (Features.DefinedGhosts)
    addDefinedGhosts();
}

void RandomRules::addDefinedGhosts() {
  Context &Ctx = M.Ctx;
  ArrayRef<const Event *> Events = M.Symbols.events();
  const Type *Count = Ctx.rangeType(0, 2);
  Signal *N = Ctx.create(Signal{.K = Signal::DefinedGhost,
                                .Name = "n",
                                .Ty = Count,
                                .Initial = Build.constant(Count, below(2))});
  auto Arithmetic = [&](Expr::Kind K, const Expr *Left, Value Right) {
    return Build.make(K, Ctx.intType(),
                      {Left, Build.constant(Ctx.intType(), Right)});
  };
  const Expr *Next = Arithmetic(Expr::Remainder,
                                Arithmetic(Expr::Add, Build.observe(N), 1), 3);
  N->Clauses = {{Build.isEvent(Events[0]), Build.convert(Next, Count)},
                {below(2) ? Build.isEvent(Events[1])
                          : Build.observe(M.Symbols.findSignal("p")),
                 Build.constant(Count, 0)}};
  M.Symbols.add(N);

  const Variable *X = Ctx.create(Variable{"y", Bit});
  const Expr *Names =
      Build.test(Expr::Equal, {Build.argument(Events[2], 0), Build.read(X)});
  M.Symbols.add(Ctx.create(
      Signal{.K = Signal::DefinedGhost,
             .Name = "seen",
             .Ty = Ctx.boolType(),
             .Params = {X},
             .Initial = Build.boolean(false),
             .Clauses = {{Build.conjunction({Build.isEvent(Events[2]), Names}),
                          Build.boolean(true)},
                         {Build.isEvent(Events[1]), Build.boolean(false)}}}));
}

const Expr *RandomRules::index() {
  return Param && below(4) ? Build.read(Param) : Build.constant(Bit, below(2));
}

const Expr *RandomRules::atom() {
  const Alphabet &Symbols = M.Symbols;
  if (Features.FreeGhosts && below(3) == 0)
    return Build.observe(Symbols.findSignal("g"));
  if (Features.DefinedGhosts && below(6) == 0)
    return Build.observe(Symbols.findSignal("seen"), index(), below(4) == 0);
  if (Features.DefinedGhosts && below(5) == 0) {
    const Expr *N = Build.observe(Symbols.findSignal("n"), {}, below(4) == 0);
    return Build.test(below(2) ? Expr::Equal : Expr::LessEqual, {N, index()});
  }
  unsigned Choice = below(Param ? 10 : 8);
  if (Choice < 4)
    return Build.isEvent(Symbols.events()[Choice % 2]);
  if (Choice < 6)
    return Build.observe(Symbols.findSignal("p"));
  if (Choice == 6)
    return Build.boolean(true);
  const Event *C = Symbols.events()[2];
  const Expr *Argument = Build.argument(C, 0);
  return Build.conjunction(
      {Build.isEvent(C), Build.test(Expr::Equal, {Argument, index()})});
}

const Expr *RandomRules::label(unsigned Depth) {
  unsigned Choice = Depth ? below(8) : 0;
  if (Choice < 5)
    return atom();
  const Expr *First = label(Depth - 1);
  if (Choice == 5)
    return Build.test(Expr::Not, First);
  return Build.test(below(3) ? Expr::Or : Expr::And, {First, label(Depth - 1)});
}

Scenario RandomRules::scenario(Clause &C, unsigned NumPoints,
                               ArrayRef<PointId> Inherited) {
  Scenario S;
  SmallVector<PointId> Known(Inherited);
  auto AddLink = [&](PointId From) {
    Link L = {.From = From};
    unsigned Target = below(Known.size() * 3 + 2);
    L.To = Target < 2 ? Target : Known[(Target - 2) / 3];
    if (L.To == From && below(8))
      L.To = below(2);
    if (L.To == BeginPoint || (L.To != EndPoint && below(3)))
      std::swap(L.From, L.To);
    bool IsInner = L.From != BeginPoint && L.To != EndPoint;
    if (below(IsInner ? 3 : 12) == 0)
      L.K = Link::Kind(below(Link::Unordered + 1));
    if (L.K == Link::Unordered ||
        (L.K == Link::Before && (!IsInner || below(2))))
      L.Forbidden = below(5) ? label(1) : Build.boolean(true);
    S.Links.push_back(L);
  };
  for (unsigned I = 0; I != NumPoints; ++I) {
    PointId P = C.Points.size();
    C.Points.push_back({M.Ctx.save("x" + std::to_string(P)), {}});
    S.Points.push_back(P);
    S.Labels.emplace_back(P, label());
    if (below(Known.empty() ? 3 : 8) > unsigned(Known.empty()))
      AddLink(P);
    Known.push_back(P);
  }
  if (!Known.empty() && (below(3) == 0 || !NumPoints))
    AddLink(Known[below(Known.size())]);
  if (!Inherited.empty() && below(NumPoints ? 6 : 2) == 0) {
    PointId P = Inherited[below(Inherited.size())];
    S.Labels.emplace_back(P, label());
  }
  return S;
}

Rule &RandomRules::addRule(Role Purpose) {
  auto R = std::make_unique<Rule>();
  R->Name = M.Ctx.save("R" + std::to_string(M.Units.size()));
  R->Purpose = Purpose;
  Param =
      Features.Forall && below(2) ? M.Ctx.create(Variable{"i", Bit}) : nullptr;
  if (Param)
    R->Params = {Param};
  static constexpr unsigned Sizes[] = {0, 1, 1, 1, 1, 2, 2, 2, 3};
  for (unsigned N = below(8) ? 1 : 2; N; --N) {
    Clause &C = R->Clauses.emplace_back();
    unsigned NumPoints = Sizes[below(9)];
    C.Antecedent = scenario(C, NumPoints, {});
    for (unsigned I = Sizes[below(9)] + (!NumPoints && below(2)); I; --I)
      C.Consequents.push_back(scenario(C, Sizes[below(NumPoints < 2 ? 9 : 8)],
                                       C.Antecedent.Points));
  }
  return M.add(std::move(R));
}

Step RandomRules::step() {
  Step S;
  if (unsigned Index = below(4); Index != 3)
    S.Ev = M.Symbols.events()[Index];
  if (S.Ev && !S.Ev->Params.empty())
    S.Args = {below(2)};
  for (const Signal *Sig : M.Symbols.signals())
    if (Sig->K != Signal::DefinedGhost)
      S.Signals.push_back({Sig, {}, below(2)});
  return S;
}

Trace RandomRules::finiteTrace(unsigned MaxLength) {
  Trace T;
  for (unsigned N = below(MaxLength + 1); N; --N)
    T.Prefix.push_back(step());
  return T;
}

Trace RandomRules::lasso(unsigned MaxPrefix, unsigned MaxCycle) {
  Trace T = finiteTrace(MaxPrefix);
  for (unsigned N = 1 + below(MaxCycle); N; --N)
    T.Cycle.push_back(step());
  return T;
}

std::string RandomRules::describe(const Trace &T) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  printModule(M, OS);
  auto Print = [&](const Step &S) {
    OS << S.str(M.Ctx);
    if (const Signal *Ghost = M.Symbols.findSignal("g"))
      OS << " # g = " << S.valueOf(M.Ctx, *Ghost);
    OS << '\n';
  };
  llvm::for_each(T.Prefix, Print);
  OS << (T.Cycle.empty() ? "" : "loop:\n");
  llvm::for_each(T.Cycle, Print);
  return Text;
}
