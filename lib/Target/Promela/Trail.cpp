//===- Trail.cpp - From SPIN's trail to a trace ---------------------------===//

#include "Process.h"
#include "fvs/Engine/Describe.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/Engine/System.h"
#include "fvs/Target/Promela/Promela.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::promela;

namespace {

class TrailReader {
public:
  TrailReader(Program &P, const LoweredNetwork *Peers, Finding &F)
      : P(P), Peers(Peers), F(F), Cells(trailCells(P)) {}
  Error read(StringRef Replay);

private:
  Value valueOf(const Stored &S) {
    auto Known = [&](Term C) { return std::optional(Values.lookup(C)); };
    return P.valueOf(*S.Ty, S.Cells, Known).value_or(P.Ctx.defaultValue(*S.Ty));
  }
  std::string describeChanges();
  void addSignals(Step &S);
  Step stepOf(const Event *Ev);
  void addStep();

  Program &P;
  const LoweredNetwork *Peers;
  Finding &F;
  std::vector<Term> Cells;
  llvm::DenseMap<Term, Value> Values;
  /// As the remarks have shown it.
  State Shown;
  Trace Witness;
  /// The transition of the step that is being read.
  std::optional<unsigned> Origin;
  bool InCycle = false;
};

} // namespace

std::string TrailReader::describeChanges() {
  State Now = {Values.lookup(P.Control)};
  SmallVector<const Variable *> Slots = {nullptr};
  for (const auto &[Var, Place] : P.StateVariables) {
    Slots.push_back(Var);
    Now.push_back(valueOf(Place));
  }
  State Before = std::exchange(Shown, Now);
  return describeState(P.Ctx,
                       P.ControlNames.size() > 1 ? P.ControlNames[Now[0]] : "",
                       Slots, Now, Before);
}

void TrailReader::addSignals(Step &S) {
  for (const auto &Entry : P.Signals) {
    const Signal *Sig = Entry.first;
    if (Sig->K != Signal::Free)
      continue;
    Value All = valueOf(Entry.second);
    llvm::cantFail(
        forEachBinding(P.Ctx, Sig->Params, [&](ArrayRef<Binding> Bound) {
          SmallVector<Value, 1> Args(llvm::make_second_range(Bound));
          S.Signals.push_back(
              {Sig, Args, P.Ctx.select(*Entry.second.Ty, All, Args)});
          return Error::success();
        }));
  }
}

Step TrailReader::stepOf(const Event *Ev) {
  Step S = {Ev};
  if (Ev)
    for (const Stored &Arg : P.arguments(*Ev))
      S.Args.push_back(valueOf(Arg));
  return S;
}

void TrailReader::addStep() {
  if (std::optional<unsigned> From = std::exchange(Origin, {}); From && Peers) {
    F.Run.emplace_back(*From, stepOf(Peers->A->Transitions[*From].Ev));
    F.CycleLength += InCycle;
  }
  Value Code = Values.lookup(P.EventCell);
  if (Code == P.code(Moment::Ready))
    describeChanges();
  if (Code > P.code(Moment::Other))
    return;
  Step S = stepOf(Code == P.code(Moment::Other) ? nullptr
                                                : P.M.Symbols.events()[Code]);
  addSignals(S);
  if (std::string Changes = describeChanges(); !Changes.empty())
    F.Remarks.emplace(Witness.Prefix.size() + Witness.Cycle.size(), Changes);
  (InCycle ? Witness.Cycle : Witness.Prefix).push_back(std::move(S));
}

Error TrailReader::read(StringRef Replay) {
  size_t Filled = 0;
  bool HasEnded = false;
  for (StringRef Line : llvm::split(Replay, '\n')) {
    InCycle |= Line.contains("START OF CYCLE");
    HasEnded |= Line.starts_with("spin: trail ends after");
    size_t Index = 0;
    if (Line.consume_front(TroubleTag) &&
        !Line.trim().getAsInteger(10, Index) && Index < P.Messages.size())
      F.Detail = P.Messages[Index];
    if (Line.consume_front(OriginTag) && !Line.trim().getAsInteger(10, Index))
      Origin = Index;
    if (Line.consume_front(StepTag))
      Filled = 0;
    else if (!Line.consume_front(MoreTag))
      continue;
    for (StringRef Word : llvm::split(Line.trim(), ' ')) {
      if (Filled == Cells.size() ||
          Word.getAsInteger(10, Values[Cells[Filled]]))
        return limitError("pan's replay has a garbled line: " + Line);
      ++Filled;
    }
    if (Filled == Cells.size())
      addStep();
  }
  if (!HasEnded)
    return limitError("pan could not replay its trail");
  if (std::string Changes = describeChanges(); !Changes.empty() && !InCycle)
    F.Remarks.emplace(Witness.Prefix.size(), "then " + Changes);
  F.Witness = std::move(Witness);
  return Error::success();
}

Error PromelaModel::readTrail(StringRef Replay, Finding &F) const {
  return TrailReader(*P, peers(), F).read(Replay);
}
