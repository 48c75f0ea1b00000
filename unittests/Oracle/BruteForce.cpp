//===- BruteForce.cpp - The meaning of a rule, from its definition --------===//

#include "BruteForce.h"
#include "fvs/Engine/Evaluator.h"

using namespace fvs;

/// Every instance of the module's signals of kind \p K, at its default.
static std::vector<SignalValue> instancesOf(Module &M, Signal::Kind K) {
  std::vector<SignalValue> Result;
  for (const Signal *S : M.Symbols.signals())
    if (S->K == K)
      llvm::cantFail(forEachBinding(M.Ctx, S->Params, [&](ArrayRef<Binding> B) {
        Result.push_back({S, SmallVector<Value, 1>(llvm::make_second_range(B)),
                          M.Ctx.defaultValue(*S->Ty)});
        return Error::success();
      }));
  return Result;
}

/// \p T with the defined ghosts of \p R listed at each step. A loop is unrolled
/// until they repeat too. Nothing if one meets an error.
static std::optional<Trace> withDefinedGhosts(Module &M, const Rule &R,
                                              const Trace &T) {
  std::vector<SignalValue> Ghosts = instancesOf(M, Signal::DefinedGhost);
  llvm::erase_if(Ghosts, [Read = R.signals()](const SignalValue &G) {
    return !llvm::is_contained(Read, G.Sig);
  });
  Environment Nothing;
  for (SignalValue &G : Ghosts) {
    Evaluator Eval(M.Ctx, Nothing);
    for (auto [Param, Arg] : llvm::zip_equal(G.Sig->Params, G.Args))
      Eval.Bindings.emplace_back(Param, Arg);
    if (G.Sig->Initial)
      G.Val = *Eval.evaluate(*G.Sig->Initial);
  }

  std::vector<Step> Steps;
  auto Take = [&](Step S) {
    llvm::append_range(S.Signals, Ghosts);
    StepEnvironment Env(M.Ctx, Steps.emplace_back(std::move(S)));
    return llvm::all_of(Ghosts, [&](SignalValue &G) {
      auto After = Evaluator(M.Ctx, Env).ghostAfter(*G.Sig, G.Args);
      G.Val = After.value_or(0);
      return After.has_value();
    });
  };
  if (!llvm::all_of(T.Prefix, Take))
    return std::nullopt;
  if (T.Cycle.empty())
    return Trace{Steps, {}};
  std::map<std::vector<Value>, size_t> Seen;
  while (true) {
    std::vector<Value> Values;
    Values.reserve(Ghosts.size());
    for (const SignalValue &G : Ghosts)
      Values.push_back(G.Val);
    auto [Entry, IsNew] = Seen.try_emplace(Values, Steps.size());
    if (!IsNew)
      return Trace{{Steps.begin(), Steps.begin() + Entry->second},
                   {Steps.begin() + Entry->second, Steps.end()}};
    if (!llvm::all_of(T.Cycle, Take))
      return std::nullopt;
  }
}

namespace {

class Matcher {
public:
  Matcher(const Clause &C, const Trace &T)
      : C(C), Lead(T.Prefix.size()), Period(T.Cycle.size()),
        Places(C.Points.size(), Unplaced) {
    Places[BeginPoint] = -1;
    Places[EndPoint] = Period ? Infinity : Lead;
  }

  /// Where each label holds, by position in the prefix and the loop.
  llvm::DenseMap<const Expr *, SmallVector<bool, 16>> Truth;

  bool holds() {
    // On a lasso, a gap with more turns of the loop than a consequent has
    // points looks the same to it as any longer gap.
    int Extra = 0;
    for (const Scenario &S : C.Consequents)
      Extra = std::max<int>(Extra, S.Points.size());
    int Window =
        Lead + Period * (int(C.Antecedent.Points.size()) * (Extra + 2));
    auto Extends = [&](const Scenario &S) {
      return someMatch(S, 0, Window + Period * (Extra + 1),
                       [] { return true; });
    };
    return !someMatch(C.Antecedent, 0, Window,
                      [&] { return llvm::none_of(C.Consequents, Extends); });
  }

private:
  static constexpr int Unplaced = -2, Infinity = 1 << 30;

  bool holdsAt(const Expr *Label, int Position) const {
    int Index = Position < Lead ? Position : Lead + (Position - Lead) % Period;
    return Truth.find(Label)->second[Index];
  }

  static bool areOrdered(Link::Kind K, int From, int To) {
    switch (K) {
    case Link::Before:
      return From < To;
    case Link::NotAfter:
      return From <= To;
    case Link::Same:
      return From == To;
    case Link::Different:
      return From != To;
    case Link::Unordered:
      return true;
    }
    llvm_unreachable("unknown link");
  }

  /// Whether \p Label holds at a step strictly between the two. One whole turn
  /// of the cycle shows all that later ones could.
  bool holdsBetween(const Expr *Label, int Low, int High) const {
    int Stop = std::min(High, std::max(Low + 1, Lead) + Period);
    for (int Position = Low + 1; Position < Stop; ++Position)
      if (holdsAt(Label, Position))
        return true;
    return false;
  }

  bool holds(const Link &L) const {
    int From = Places[L.From], To = Places[L.To];
    if (From == Unplaced || To == Unplaced)
      return true;
    return areOrdered(L.K, From, To) &&
           !(L.Forbidden && (holdsBetween(L.Forbidden, From, To) ||
                             holdsBetween(L.Forbidden, To, From)));
  }

  /// Whether \p Wanted holds for some way to place the points from \p Next on.
  bool someMatch(const Scenario &S, size_t Next, int Window,
                 function_ref<bool()> Wanted) {
    for (auto [P, Label] : S.Labels)
      if (Places[P] != Unplaced && !holdsAt(Label, Places[P]))
        return false;
    if (!llvm::all_of(S.Links, [&](const Link &L) { return holds(L); }))
      return false;
    if (Next == S.Points.size())
      return Wanted();
    bool Found = false;
    for (int Position = 0; Position != Window && !Found; ++Position) {
      Places[S.Points[Next]] = Position;
      Found = someMatch(S, Next + 1, Window, Wanted);
    }
    Places[S.Points[Next]] = Unplaced;
    return Found;
  }

  const Clause &C;
  int Lead, Period;
  std::vector<int> Places;
};

} // namespace

static bool instanceHolds(Module &M, const Rule &R, ArrayRef<Binding> Bindings,
                          const Trace &Given) {
  std::optional<Trace> T = withDefinedGhosts(M, R, Given);
  return T && llvm::all_of(R.Clauses, [&](const Clause &C) {
           Matcher Match(C, *T);
           bool Failed = false;
           C.forEachLabel([&](const Expr &Label) {
             Match.Truth[&Label].clear();
             for (const Step &S : llvm::concat<Step>(T->Prefix, T->Cycle)) {
               StepEnvironment Env(M.Ctx, S);
               Evaluator Eval(M.Ctx, Env);
               llvm::append_range(Eval.Bindings, Bindings);
               Evaluator::Result Holds = Eval.evaluate(Label);
               Failed |= !Holds;
               Match.Truth[&Label].push_back(Holds.value_or(0));
             }
           });
           return !Failed && Match.holds();
         });
}

/// Whether \p Wanted holds for some values of \p Slots.
static bool someChoice(Context &Ctx, ArrayRef<SignalValue *> Slots,
                       function_ref<bool()> Wanted) {
  if (Slots.empty())
    return Wanted();
  return llvm::any_of(Ctx.allValues(*Slots[0]->Sig->Ty), [&](Value V) {
    Slots[0]->Val = V;
    return someChoice(Ctx, Slots.drop_front(), Wanted);
  });
}

/// Lists every free ghost at \p S afresh, and adds each to \p Slots.
static void openGhosts(Module &M, Step &S, std::vector<SignalValue *> &Slots) {
  llvm::erase_if(S.Signals, [](SignalValue &V) { return V.Sig->isGhost(); });
  llvm::append_range(S.Signals, instancesOf(M, Signal::FreeGhost));
  for (SignalValue &V : S.Signals)
    if (V.Sig->isGhost())
      Slots.push_back(&V);
}

bool oracle::satisfies(Module &M, const Rule &R, const Trace &T) {
  Trace Closed = T;
  std::vector<SignalValue *> Slots;
  if (T.Cycle.empty() && R.Purpose == Role::Rule &&
      R.reads(Signal::DefinedGhost) && !R.reads(Signal::Derived)) {
    Step Closing;
    if (!T.Prefix.empty())
      Closing.Signals = T.Prefix.back().Signals;
    openGhosts(M, Closed.Prefix.emplace_back(Closing), Slots);
  }
  bool AllHold = true;
  llvm::cantFail(forEachBinding(M.Ctx, R.Params, [&](ArrayRef<Binding> B) {
    AllHold = AllHold && someChoice(M.Ctx, Slots, [&] {
                return instanceHolds(M, R, B, Closed);
              });
    return Error::success();
  }));
  return AllHold;
}

bool oracle::satisfiesWithSomeGhosts(Module &M, ArrayRef<const Rule *> Rules,
                                     Trace T) {
  std::vector<SignalValue *> Slots;
  for (Step &S : llvm::concat<Step>(T.Prefix, T.Cycle))
    openGhosts(M, S, Slots);
  return someChoice(M.Ctx, Slots, [&] {
    return llvm::all_of(Rules,
                        [&](const Rule *R) { return satisfies(M, *R, T); });
  });
}
