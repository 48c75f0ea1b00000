//===- Observer.cpp - Several watchers, fed by one system -----------------===//

#include "Observer.h"
#include "fvs/Analysis/Components.h"
#include "fvs/Engine/LookAhead.h"
#include "fvs/Engine/Sampling.h"

using namespace fvs;

Observer::Observer(const MoveKinds &Kinds, ArrayRef<const Watcher *> Watchers)
    : Kinds(Kinds), Space(Kinds.Space), M(Space.system().module()),
      Watchers(Watchers) {
  for (const Move &Made : Kinds.samples())
    Internal.push_back(Made.isInternal());

  std::vector<SmallVector<uint32_t>> Tuples(1);
  for (const Watcher *W : Watchers)
    for (SmallVector<uint32_t> &Partial : std::exchange(Tuples, {}))
      for (StateId Start : W->G.Starts) {
        Tuples.push_back(Partial);
        Tuples.back().push_back(Start);
      }
  for (ArrayRef<uint32_t> Tuple : Tuples)
    Starts.push_back(number(Tuple));

  if (Watchers.empty())
    return;
  const Graph &Last = Watchers.back()->G;
  Components All(Last);
  std::vector<bool> Accepting;
  for (uint32_t C = 0; C != All.size(); ++C)
    Accepting.push_back(Last.Accept.accepts(All.summarize(Last, C).OnSome));
  for (StateId S : Last.states())
    Recurrent.push_back(Accepting[All.of(S)] ? All.of(S) : Components::None);
}

uint32_t Observer::number(ArrayRef<uint32_t> Tuple) {
  uint32_t Q = States.insert(Tuple);
  if (Q == Certain.size())
    Certain.push_back(!Tuple.empty() && Watchers.back()->Certain[Tuple.back()]);
  return Q;
}

bool Observer::isDefined(const Signal *Sig) const {
  return llvm::is_contained(Space.system().signals(), Sig);
}

void Observer::chooseDimensions() {
  std::vector<Label> Labels;
  for (const Watcher *W : Watchers)
    llvm::append_range(Labels, W->G.labels());
  for (const Move &Made : Kinds.samples())
    Labels.push_back(Made.On);
  Tested = M.Labels.support(Labels);
  for (DimId Id : Tested) {
    const Dimension &D = M.Labels.describe(Id);
    bool IsOpen = D.Sig && !isDefined(D.Sig);
    if (D.Test) {
      HasPredicates = true;
      D.Test->walk(
          [&](const Expr &E) { IsOpen |= E.Sig && !isDefined(E.Sig); });
    }
    HasOpenDimensions |= IsOpen;
    if (!IsOpen)
      Decided.push_back(Id);
  }
}

Error Observer::refineViews(const Signal &Sig, ArrayRef<Value> Args) {
  // Code 0 stands for an error.
  std::vector<Value> Values(1);
  std::map<Value, uint32_t> CodeOf;
  auto Codes = Space.observe([&](StateView &S) -> uint32_t {
    Answer Got = Space.system().signal(Sig, Args, S);
    if (Got.Fault)
      return 0;
    auto [Entry, IsNew] = CodeOf.try_emplace(Got.Val, Values.size());
    if (IsNew)
      Values.push_back(Got.Val);
    return Entry->second;
  });
  if (!Codes)
    return Codes.takeError();
  Views.resize(Space.size());
  std::vector<std::vector<SignalValue>> Before = std::exchange(Shown, {});
  llvm::DenseMap<uint64_t, uint32_t> Refined;
  for (auto [View, Code] : llvm::zip_equal(Views, *Codes)) {
    if (View == NoView || !Code) {
      View = NoView;
      continue;
    }
    auto [Entry, IsNew] =
        Refined.try_emplace(View * Values.size() + Code, Shown.size());
    if (IsNew) {
      Shown.push_back(Before[View]);
      Shown.back().push_back({&Sig, SmallVector<Value, 1>(Args), Values[Code]});
    }
    View = Entry->second;
  }
  return Error::success();
}

Error Observer::prepare() {
  chooseDimensions();
  bool NeedsAll = HasPredicates || Space.system().hasInternalSteps();
  for (const Signal *Sig : Space.system().signals()) {
    if (llvm::none_of(Watchers, [&](const Watcher *W) {
          return llvm::is_contained(W->Watched, Sig);
        }))
      continue;
    if (Error E = forEachInstance(M.Ctx, *Sig, [&](ArrayRef<Value> Args) {
          bool IsTested = llvm::any_of(Tested, [&](DimId Id) {
            const Dimension &D = M.Labels.describe(Id);
            return D.Sig == Sig && Args.equals(D.Args);
          });
          return NeedsAll || IsTested ? refineViews(*Sig, Args)
                                      : Error::success();
        }))
      return E;
  }
  return Error::success();
}

Label Observer::letter(Step S, uint32_t View) {
  S.Signals = Shown[View];
  return letterOf(M, S, Decided);
}

/// The lowering of a rule cannot know where a predicate fails, and a letter has
/// it as false.
void Observer::lookForFault(const Watcher &W, StateId At, Step S,
                            uint32_t View) {
  if (!HasPredicates || Fault)
    return;
  S.Signals = Shown[View];
  StepEnvironment Env(M.Ctx, S);
  Evaluator Eval(M.Ctx, Env);
  std::vector<DimId> Sound;
  llvm::SmallDenseMap<DimId, Failure> Failed;
  for (DimId D : Decided) {
    const Expr *Test = M.Labels.describe(D).Test;
    if (Test && !Eval.evaluate(*Test) && Eval.failure().K != Failure::Unknown)
      Failed[D] = Eval.failure();
    else
      Sound.push_back(D);
  }
  if (Failed.empty())
    return;
  Label Rest = letterOf(M, S, Sound);
  for (Edge E : W.G.edges(At))
    for (DimId D : M.Labels.support(M.Labels.conjoin(E.On, Rest)))
      if (Failed.contains(D))
        Fault = Failed[D];
}

bool Observer::sees(const Watcher &W, uint32_t View, uint32_t After) const {
  if (After == NoView)
    return false;
  for (auto [Old, New] : llvm::zip_equal(Shown[View], Shown[After]))
    if (Old.Val != New.Val && llvm::is_contained(W.Watched, Old.Sig))
      return true;
  return false;
}

bool Observer::acceptsEnd(const Watcher &W, StateId At, uint32_t View) {
  if (W.Watched.empty())
    return W.G.isFinal(At);
  lookForFault(W, At, {}, View);
  Label Closing = letter({}, View);
  return llvm::any_of(W.G.edges(At), [&](Edge E) {
    return W.G.isFinal(E.To) && M.Labels.intersects(E.On, Closing);
  });
}

bool Observer::acceptsEnd(uint32_t Q, StateId S) {
  uint32_t View = viewOf(S);
  if (View == NoView)
    return false;
  auto [Entry, IsNew] = Endings.try_emplace({Q, View}, true);
  if (IsNew)
    for (auto [W, At] : llvm::zip_equal(Watchers, States[Q]))
      Entry->second &= acceptsEnd(*W, At, View);
  return Entry->second;
}

bool Observer::becomesCertain(uint32_t Q, uint32_t View) {
  const Watcher &W = *Watchers.back();
  if (View == NoView || W.Watched.empty())
    return false;
  auto [Entry, IsNew] = Certainties.try_emplace({Q, View}, false);
  if (IsNew) {
    Label Escapes = TrueLabel;
    for (Edge E : W.G.edges(States[Q].back()))
      if (W.Certain[E.To])
        Escapes = M.Labels.subtract(Escapes, E.On);
    Entry->second = !canHoldWith(M, Escapes, Shown[View]);
  }
  return Entry->second;
}

bool Observer::isRefused(uint32_t Q, StateId S, unsigned Count) {
  uint32_t View = viewOf(S);
  if (View == NoView)
    return false;
  auto Fits = [&](Edge E) { return canHoldWith(M, E.On, Shown[View]); };
  for (unsigned I = 0; I != Count; ++I)
    if (!Watchers[I]->Watched.empty() &&
        llvm::none_of(Watchers[I]->G.edges(States[Q][I]), Fits))
      return true;
  return false;
}

Observer::Span Observer::react(uint32_t Q, uint32_t View, uint32_t Kind,
                               uint32_t After) {
  if (auto It = Known.find({Q, View, Kind, After}); It != Known.end())
    return It->second;
  const Move &Made = Kinds[Kind];
  bool IsInternal = Made.isInternal();
  using Partial = std::pair<Reaction, SmallVector<uint32_t>>;
  SmallVector<Partial, 1> All(1);
  All[0].first = {.Kind = Kind,
                  .IsInternal = IsInternal,
                  .On = M.Labels.conjoin(
                      letter(IsInternal ? Step() : Made.Taken, View), Made.On),
                  .Owes = Duties(2 * Watchers.size())};
  for (auto [Index, W] : llvm::enumerate(Watchers)) {
    StateId At = States[Q][Index];
    unsigned Accepts = 2 * Index, Ends = Accepts + 1;
    if (IsInternal && !sees(*W, View, After)) {
      for (auto &[R, Tuple] : All) {
        Tuple.push_back(At);
        R.IsSeen = false;
        R.Owes.Granted[Ends] = acceptsEnd(*W, At, View);
      }
      continue;
    }
    lookForFault(*W, At, IsInternal ? Step() : Made.Taken, View);
    for (const Partial &Before : std::exchange(All, {}))
      for (Edge E : W->G.edges(At)) {
        Label On = M.Labels.conjoin(Before.first.On, E.On);
        if (On == FalseLabel)
          continue;
        auto &[R, Tuple] = All.emplace_back(Before);
        Tuple.push_back(E.To);
        R.On = On;
        R.IsSeen = true;
        R.Owes.Requested[Accepts] = R.Owes.Granted[Ends] = true;
        R.Owes.Granted[Accepts] = W->G.Accept.accepts(E.Marks);
        if (Index + 1 == Watchers.size())
          R.MayRecur = Recurrent[At] != Components::None &&
                       Recurrent[At] == Recurrent[E.To];
      }
  }

  Span Those{uint32_t(Reactions.size()),
             uint32_t(Reactions.size() + All.size())};
  for (auto &[R, Tuple] : All) {
    R.To = number(Tuple);
    Reactions.push_back(std::move(R));
  }
  constexpr uint64_t MostDirect = 1 << 21;
  if (uint64_t Cell = rowOf(Q, View) + Kind;
      After == View && Cell < MostDirect) {
    Direct.resize(std::max<size_t>(Direct.size(), Cell + 1));
    Direct[Cell] = Those;
  }
  return Known[{Q, View, Kind, After}] = Those;
}

std::optional<Step> Observer::sample(const Reaction &R, StateId From) {
  Step Result = R.IsInternal ? Step() : Kinds[R.Kind].Taken;
  if (!HasOpenDimensions)
    return Result;
  std::optional<Step> Sample =
      sampleStep(M, M.Labels.conjoin(R.On, M.Labels.step(Result)));
  if (!Sample)
    return std::nullopt;
  for (SignalValue &Given : Sample->Signals)
    if (!isDefined(Given.Sig))
      Result.Signals.push_back(std::move(Given));
  Step Whole = Result;
  llvm::append_range(Whole.Signals, Shown[viewOf(From)]);
  if (!holdsAt(M, R.On, Whole))
    return std::nullopt;
  return Result;
}
