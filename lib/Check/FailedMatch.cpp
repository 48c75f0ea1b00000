//===- FailedMatch.cpp - Where a trace fails a rule -----------------------===//

#include "fvs/Check/FailedMatch.h"
#include <map>

using namespace fvs;

namespace {
/// A trace, with its cycle written out several times.
class Unrolled final : public Environment {
public:
  Unrolled(Context &Ctx, const Trace &T, ArrayRef<Binding> Bindings)
      : Ctx(Ctx), T(T), Bindings(Bindings) {}

  size_t fold(size_t Position) const {
    size_t Stem = T.Prefix.size();
    return Position < Stem ? Position
                           : Stem + (Position - Stem) % T.Cycle.size();
  }
  /// Whether \p Label holds at some step from \p Begin up to \p End.
  bool holdsIn(const Expr *Label, size_t Begin, size_t End);

  std::optional<Value> read(const Expr &Leaf, ArrayRef<Value> Args,
                            ArrayRef<Value> Path) override;

private:
  Context &Ctx;
  const Trace &T;
  ArrayRef<Binding> Bindings;
  size_t Now = 0;
  /// For each label, at how many steps before each position it holds.
  llvm::DenseMap<const Expr *, std::vector<uint32_t>> Counts;
  /// For each instance of a ghost, its value before each position.
  std::map<std::pair<const Signal *, SmallVector<Value>>, std::vector<Value>>
      Ghosts;
};

class Matcher {
public:
  Matcher(Unrolled &Steps, const Clause &C, const Trace &T);
  /// If this is true, At has the match.
  bool findFailure();

  /// Step i is at i + 1, so that `begin` is at 0.
  std::vector<size_t> At;

private:
  static constexpr size_t Unplaced = SIZE_MAX;

  bool holds(const Link &L);
  bool fits(const Scenario &S, PointId Newest);
  bool place(const Scenario &S, size_t Index, size_t Last,
             function_ref<bool()> Done);

  Unrolled &Steps;
  const Clause &C;
  size_t LastOfAntecedent, LastOfConsequent;
  int64_t WorkLeft = 1 << 22;
};
} // namespace

std::optional<Value> Unrolled::read(const Expr &Leaf, ArrayRef<Value> Args,
                                    ArrayRef<Value> Path) {
  size_t Position = Now;
  if (Leaf.K != Expr::Observe || Leaf.Sig->K != Signal::DefinedGhost) {
    size_t I = fold(Position), Stem = T.Prefix.size();
    return StepEnvironment(Ctx, I < Stem ? T.Prefix[I] : T.Cycle[I - Stem])
        .read(Leaf, Args, Path);
  }
  const Signal &Ghost = *Leaf.Sig;
  std::vector<Value> &Values = Ghosts[{&Ghost, SmallVector<Value>(Args)}];
  while (Values.size() <= Position) {
    Evaluator Eval(Ctx, *this);
    for (auto [Param, Arg] : llvm::zip_equal(Ghost.Params, Args))
      Eval.Bindings.emplace_back(Param, Arg);
    Now = Values.size() - 1;
    Evaluator::Result V = !Values.empty() ? Eval.ghostAfter(Ghost, Args)
                          : Ghost.Initial ? Eval.evaluate(*Ghost.Initial)
                                          : Ctx.defaultValue(*Ghost.Ty);
    Now = Position;
    if (!V)
      return V;
    Values.push_back(*V);
  }
  return Ctx.select(*Leaf.Ty, Values[Position], Path);
}

bool Unrolled::holdsIn(const Expr *Label, size_t Begin, size_t End) {
  if (Begin >= End)
    return false;
  std::vector<uint32_t> &Count = Counts.try_emplace(Label, 1).first->second;
  while (Count.size() <= End) {
    Evaluator Eval(Ctx, *this);
    llvm::append_range(Eval.Bindings, Bindings);
    Now = Count.size() - 1;
    Count.push_back(Count.back() + (Eval.evaluate(*Label) == 1));
  }
  return Count[End] != Count[Begin];
}

Matcher::Matcher(Unrolled &Steps, const Clause &C, const Trace &T)
    : At(C.Points.size(), Unplaced), Steps(Steps), C(C) {
  // Each point may need a turn of the cycle of its own.
  size_t Turn = T.Cycle.size();
  LastOfAntecedent = T.Prefix.size() + Turn * (C.Antecedent.Points.size() + 1);
  LastOfConsequent = LastOfAntecedent + Turn * C.Points.size();
  At[BeginPoint] = 0;
  At[EndPoint] = LastOfConsequent + Turn + 1;
}

bool Matcher::holds(const Link &L) {
  size_t From = At[L.From], To = At[L.To];
  if (From == Unplaced || To == Unplaced)
    return true;
  if ((L.K == Link::Before && From >= To) ||
      (L.K == Link::NotAfter && From > To) ||
      (L.K == Link::Same && From != To) ||
      (L.K == Link::Different && From == To))
    return false;
  return !L.Forbidden || From == To ||
         !Steps.holdsIn(L.Forbidden, std::min(From, To),
                        std::max(From, To) - 1);
}

/// Checks the labels of the point \p Newest, or with BeginPoint, of all.
bool Matcher::fits(const Scenario &S, PointId Newest) {
  for (auto [P, Label] : S.Labels)
    if ((P == Newest || Newest == BeginPoint) && At[P] != Unplaced &&
        !Steps.holdsIn(Label, At[P] - 1, At[P]))
      return false;
  return llvm::all_of(S.Links, [&](const Link &L) { return holds(L); });
}

bool Matcher::place(const Scenario &S, size_t Index, size_t Last,
                    function_ref<bool()> Done) {
  if (!fits(S, Index ? S.Points[Index - 1] : BeginPoint))
    return false;
  if (Index == S.Points.size())
    return Done();
  size_t &Here = At[S.Points[Index]];
  for (Here = 1; Here <= Last && --WorkLeft > 0; ++Here)
    if (place(S, Index + 1, Last, Done))
      return true;
  Here = Unplaced;
  return false;
}

bool Matcher::findFailure() {
  auto Extends = [&](const Scenario &Then) {
    bool Found = place(Then, 0, LastOfConsequent, [] { return true; });
    for (PointId P : Then.Points)
      At[P] = Unplaced;
    return Found;
  };
  return place(C.Antecedent, 0, LastOfAntecedent, [&] {
    return llvm::none_of(C.Consequents, Extends) && WorkLeft > 0;
  });
}

std::string fvs::quoteLabel(Context &Ctx, const Expr &Label) {
  const char *Start = Label.Loc.Start.getPointer();
  StringRef Text(Start, Label.Loc.End.getPointer() - Start);
  return Text.empty() || Text.size() > 60 || Text.contains('\n')
             ? Label.str(Ctx)
             : Text.str();
}

std::vector<MatchedPoint> fvs::findFailedMatch(Context &Ctx, const Rule &R,
                                               ArrayRef<Binding> Bindings,
                                               const Trace &T) {
  Unrolled Steps(Ctx, T, Bindings);
  std::vector<MatchedPoint> Result;
  for (const Clause &C : R.Clauses) {
    Matcher Match(Steps, C, T);
    if (!Match.findFailure())
      continue;
    for (PointId P : C.Antecedent.Points) {
      std::string Name = C.Points[P].Name.str();
      for (auto [Labelled, Label] : C.Antecedent.Labels)
        if (Labelled == P && Name.empty())
          Name = quoteLabel(Ctx, *Label);
      Result.push_back({"'" + Name + "'", Steps.fold(Match.At[P] - 1)});
    }
    break;
  }
  return Result;
}
