//===- Trail.cpp - From SPIN's trail to a trace ---------------------------===//

#include "Process.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/Target/Promela/Promela.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::promela;

namespace {

class TrailReader {
public:
  TrailReader(Program &P, Finding &F) : P(P), F(F), Cells(trailCells(P)) {}
  Error read(StringRef Replay);

private:
  Value valueOf(const Stored &S) {
    auto Known = [&](Term C) { return std::optional(Values.lookup(C)); };
    return P.valueOf(*S.Ty, S.Cells, Known).value_or(P.Ctx.defaultValue(*S.Ty));
  }
  std::string describeChanges();
  void addSignals(Step &S);
  void addStep();

  Program &P;
  Finding &F;
  std::vector<Term> Cells;
  llvm::DenseMap<Term, Value> Values;
  /// The variables, and last the control state, as the remarks have shown them.
  std::vector<std::optional<Value>> Shown;
  Trace Witness;
  bool InCycle = false;
};

} // namespace

std::string TrailReader::describeChanges() {
  SmallVector<std::string> Changes;
  Shown.resize(P.StateVariables.size() + 1);
  Value Control = Values.lookup(P.Control);
  if (std::exchange(Shown.back(), Control) != Control &&
      P.ControlNames.size() > 1)
    Changes.push_back("at " + P.ControlNames[Control]);
  for (auto [Before, Entry] : llvm::zip(Shown, P.StateVariables)) {
    Value V = valueOf(Entry.second);
    if (std::exchange(Before, V) != V)
      Changes.push_back(Entry.first.str() + " = " +
                        P.Ctx.str(*Entry.second.Ty, V));
  }
  return llvm::join(Changes, ", ");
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

void TrailReader::addStep() {
  Value Code = Values.lookup(P.EventCell);
  if (Code == P.code(Moment::Ready))
    describeChanges();
  if (Code > P.code(Moment::Other))
    return;
  Step S;
  if (Code != P.code(Moment::Other)) {
    S.Ev = P.M.Symbols.events()[Code];
    for (const Stored &Arg : P.arguments(*S.Ev))
      S.Args.push_back(valueOf(Arg));
  }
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
  return TrailReader(*P, F).read(Replay);
}
