//===- Effects.cpp - What a system does to packed states ------------------===//

#include "Effects.h"
#include "fvs/Engine/Overgrown.h"

using namespace fvs;
using Note = StateSpace::Note;
using Key = SmallVector<uint32_t, 32>;

static void append(Key &K, uint64_t Wide) {
  K.append({uint32_t(Wide), uint32_t(Wide >> 32)});
}

Error fvs::forEachInstance(Context &Ctx, const Signal &Sig,
                           function_ref<Error(ArrayRef<Value>)> Visit) {
  return forEachBinding(Ctx, Sig.Params, [&](ArrayRef<Binding> Bindings) {
    return Visit(llvm::to_vector(llvm::make_second_range(Bindings)));
  });
}

Effects::Effects(System &Sys, const System::Pieces &Pieces, Layout &L,
                 std::deque<Move> &Moves)
    : Sys(Sys), Pieces(Pieces), L(L), Moves(Moves) {
  // A signal with too many instances is evaluated only where it is read.
  for (const Signal *Sig : Sys.signals())
    llvm::consumeError(
        forEachInstance(Sys.module().Ctx, *Sig, [&](ArrayRef<Value> Args) {
          Signals.push_back({Sig, SmallVector<Value, 1>(Args)});
          return Error::success();
        }));
  // No step is numbered 0, and the first remark is IsFinal.
  StepKeys.insert({0});
  Masks.resize(L.numWords());
  MoveOf.resize(1);
  RemarkKeys.insert({0});
  Remarks.resize(1);
  Known.emplace(
      L,
      Pieces.NumActions + Pieces.InvariantOfPart.size() + Signals.size() +
          !Sys.unit().Shows.IsEndless,
      [this](unsigned Job, Layout::View &S, auto &Out) { run(Job, S, Out); });
}

MoveId Effects::intern(const Move &Made) {
  Key K = {Made.Origin, Made.On, uint32_t(Made.Taken.Args.size()), 0};
  append(K, reinterpret_cast<uintptr_t>(Made.Taken.Ev));
  append(K, Made.Marks);
  for (Value Arg : Made.Taken.Args)
    append(K, Arg);
  if (const auto &Why = Made.Fault) {
    K[3] =
        Messages.try_emplace(Why->Message, Messages.size() + 1).first->second;
    append(K, reinterpret_cast<uintptr_t>(Why->Loc.Start.getPointer()));
  }
  K.append(Made.Serves.begin(), Made.Serves.end());
  MoveId Id = MoveKeys.insert(K);
  if (Id == Moves.size())
    Moves.push_back(Made);
  return Id;
}

uint32_t Effects::addStep(const Move &Made, ArrayRef<Write> Writes,
                          Layout::View &S) {
  SmallVector<Mask, 2> Effect(L.numWords());
  L.makeMasks(Writes, S, Effect.data());
  MoveId Id = intern(Made);
  if (!Known->isFull()) {
    Key K = {Id};
    for (const Mask &M : Effect)
      for (Word W : {M.Keep, M.Set, M.Moved, M.Shift})
        append(K, W);
    if (uint32_t Result = StepKeys.insert(K); Result < MoveOf.size())
      return Result;
  }
  Masks.append(Effect);
  MoveOf.push_back(Id);
  return MoveOf.size() - 1;
}

void Effects::forgetPassing() {
  MoveOf.truncate(StepKeys.size());
  Masks.truncate(MoveOf.size() * L.numWords());
}

uint32_t Effects::addRemark(Remark R) {
  uint32_t Id = RemarkKeys.insert(
      {R.Says.K, R.Says.Invariant, R.Says.Made, R.Part, R.Excuses});
  if (Id == Remarks.size())
    Remarks.push_back(R);
  return Id | RemarkBit;
}

Effects::Remark Effects::fault(const Move &Made, bool Excuses) {
  return {{.K = Note::Fault, .Made = intern(Made)}, 0, Excuses};
}

void Effects::run(unsigned Job, Layout::View &S,
                  SmallVectorImpl<uint32_t> &Results) {
  if (Job < Pieces.NumActions)
    return Sys.runAction(Job, S, [&](const Move &Made, ArrayRef<Write> Writes) {
      Move Checked = Made;
      if (!Checked.Fault)
        Checked.Fault = findOvergrown(Sys, Writes);
      Results.push_back(Checked.Fault
                            ? addRemark(fault(Checked, /*Excuses=*/true))
                            : addStep(Made, Writes, S));
    });

  Job -= Pieces.NumActions;
  if (Job < Pieces.InvariantOfPart.size()) {
    Answer Holds = Sys.invariantPart(Job, S);
    if (Holds.Val)
      return;
    Remark R = Holds.Fault ? fault({.Fault = Holds.Fault}, /*Excuses=*/false)
                           : Remark{{.K = Note::Broken}};
    R.Says.Invariant = Pieces.InvariantOfPart[Job];
    R.Part = Job;
    return Results.push_back(addRemark(R));
  }

  Job -= Pieces.InvariantOfPart.size();
  bool IsSignal = Job < Signals.size();
  Answer Got = IsSignal ? Sys.signal(*Signals[Job].Sig, Signals[Job].Args, S)
                        : Sys.isFinal(S);
  if (Got.Fault)
    Results.push_back(addRemark(fault({.Fault = Got.Fault}, !IsSignal)));
  else if (!IsSignal && Got.Val)
    Results.push_back(IsFinal);
}
