//===- MachinePlans.cpp - What the operators of a machine allow -----------===//
//
// No operator takes a step of its own, and a part that is done gives way to the
// next at once, so `(a | b)*` has one state. A part's first cell holds:
//
//   sequence             the index of the operand that is running
//   choice, permutation  that index plus one, or 0 while none is; a
//                        permutation's second cell has a bit for each one begun
//   repeat               whether the operand is running; then the count
//   let                  whether the variable has a value yet; then the value
//
//===----------------------------------------------------------------------===//

#include "MachineSystem.h"
#include "fvs/Engine/Solve.h"

using namespace fvs;

static constexpr size_t MaxPlans = 1 << 18;

template <typename T> static void appendAll(T &To, T From) {
  if (To.empty())
    To = std::move(From);
  else
    std::move(From.begin(), From.end(), std::back_inserter(To));
}

MachineSystem::Plans MachineSystem::expand(Plans Before,
                                           function_ref<Plans(Plan &)> Next) {
  Plans Result;
  for (Plan &P : Before) {
    appendAll(Result, Next(P));
    if (Result.size() <= MaxPlans)
      continue;
    Trouble = {Failure::TooLarge,
               ("'" + U.Name + "' has too many choices at one step").str(),
               U.Loc};
    return {};
  }
  return Result;
}

/// Which operands of \p T are running, if its first cell is \p First.
template <typename PartT>
static ArrayRef<PartT> running(const PartT &T, Value First) {
  ArrayRef<PartT> All = T.Operands;
  if (First < 0)
    return {};
  if (T.K == Term::Sequence)
    return All[First];
  if (T.K == Term::Choice || T.K == Term::Permutation || T.K == Term::Repeat)
    return First ? ArrayRef(All[First - 1]) : ArrayRef<PartT>();
  return All;
}

void MachineSystem::forEachRunning(const Part &T, ArrayRef<Value> Cells,
                                   function_ref<void(unsigned)> Visit) const {
  if (T.K == Term::Reference)
    Visit(T.LeafIndex);
  for (const Part &Inner : running(T, Cells[T.Cell]))
    forEachRunning(Inner, Cells, Visit);
}

MachineSystem::Plans MachineSystem::enter(const Part &T, Plan P) {
  Plans Result;
  if (T.K == Term::Reference) {
    for (const Successor &Start : Leaves[T.LeafIndex].Of->Starts) {
      Plan &Started = Result.emplace_back(P);
      if (Start.Fault)
        Started.Fault = &*Start.Fault;
      else
        Started.Placed.emplace_back(T.LeafIndex, &Start.To);
    }
    return Result;
  }
  Result.push_back(std::move(P));
  for (const Part &Inner : running(T, 0))
    Result = expand(std::move(Result),
                    [&](Plan &Q) { return enter(Inner, std::move(Q)); });
  return Result;
}

/// Forgets all about \p T, so that equal futures are equal states.
void MachineSystem::leave(const Part &T, Plan &P) {
  forEachRunning(T, P.Cells, [&](unsigned Index) {
    P.Placed.emplace_back(Index, &Leaves[Index].Of->AtRest);
    P.Marks |= Leaves[Index].Left;
  });
  std::fill(P.Cells.begin() + T.Cell, P.Cells.begin() + T.EndCell, 0);
  for (unsigned &Cell : llvm::make_second_range(P.Open))
    if (Cell >= T.Cell && Cell < T.EndCell)
      Cell = NoCell;
}

void MachineSystem::finish(const Part &T, Plan &P) {
  leave(T, P);
  P.Cells[T.Cell] = Done;
}

bool MachineSystem::isLeafFinal(unsigned Index, const Plan &P) {
  System &Sys = *Leaves[Index].Of->Sys;
  LeafView View(*this, Index, *From, P);
  // A rule that reads the machine's signals sees the last state too.
  if (!Leaves[Index].Of->Watched.empty())
    return llvm::any_of(otherSteps(Index, P), [&](const Joint &J) {
      Trouble = J.Made.Fault ? J.Made.Fault : Trouble;
      return cast<Automaton>(Sys.unit()).G.isFinal(J.Writes[0].Val);
    });
  Answer Final = Sys.isFinal(View);
  if (Final.Fault)
    Trouble = Final.Fault;
  return Final.Val;
}

bool MachineSystem::isFinal(const Part &T, const Plan &P) {
  Value First = P.Cells[T.Cell];
  if (First == Done || T.IsEndless)
    return true;
  switch (T.K) {
  case Term::Reference:
    return isLeafFinal(T.LeafIndex, P);
  case Term::Step:
    return false;
  case Term::Choice:
    if (!First)
      return T.IsNullable;
    break;
  case Term::Sequence:
    for (const Part &Later : llvm::drop_begin(T.Operands, First + 1))
      if (!Later.IsNullable)
        return false;
    break;
  case Term::Permutation:
    for (auto [Index, Inner] : llvm::enumerate(T.Operands))
      if (!(P.Cells[T.Cell + 1] >> Index & 1) && !Inner.IsNullable)
        return false;
    break;
  case Term::Repeat:
    if (P.Cells[T.Cell + 1] < T.Min && !T.Operands[0].IsNullable)
      return false;
    break;
  default:
    break;
  }
  return llvm::all_of(running(T, First),
                      [&](const Part &Inner) { return isFinal(Inner, P); });
}

MachineSystem::Plans MachineSystem::startWithStep(const Part &T, Plan P) {
  if (Wanted && !T.Offers[Wanted->Index])
    return {};
  return expand(enter(T, std::move(P)), [&](Plan &Q) { return step(T, Q); });
}

MachineSystem::Plans MachineSystem::stepPattern(const Part &T, Plan P) {
  P.Steps.push_back(&T);
  P.Cells[T.Cell] = Done;
  Plans Result;
  Result.push_back(std::move(P));
  // A variable gets its value at the first step that reads it.
  for (auto Read : T.Reads)
    Result = expand(std::move(Result), [&](Plan &Q) -> Plans {
      auto [Var, Cell] = Read;
      if (llvm::is_contained(Q.Open, Read))
        return {std::move(Q)};
      if (std::exchange(Q.Cells[Cell], 1)) {
        Q.Bindings.emplace_back(Var, Q.Cells[Cell + 1]);
        return {std::move(Q)};
      }
      if (isLarge(M.Ctx, *Var->Ty)) {
        Q.Open.push_back(Read);
        return {std::move(Q)};
      }
      Plans Each;
      for (Value V : M.Ctx.allValues(*Var->Ty)) {
        Each.emplace_back(Q).Bindings.emplace_back(Var, V);
        Each.back().Cells[Cell + 1] = V;
      }
      return Each;
    });
  return Result;
}

MachineSystem::Plans MachineSystem::stepParallel(const Part &T, const Plan &P) {
  Plans Result;
  if (!Wanted || T.K == Term::Interleaved) {
    for (const Part &Inner : T.Operands)
      for (Plan &Q : step(Inner, P)) {
        for (const Part &Beside : T.Operands)
          if (T.K != Term::Interleaved && &Beside != &Inner)
            forEachRunning(Beside, Q.Cells, [&](unsigned Index) {
              if (!Leaves[Index].Of->Watched.empty())
                Q.Watchers.push_back(Index);
            });
        Result.push_back(std::move(Q));
      }
    return Result;
  }
  bool IsOffered = false;
  Result.push_back(P);
  for (const Part &Inner : T.Operands) {
    if (T.K == Term::Shared && !Inner.Offers[Wanted->Index])
      continue;
    IsOffered = true;
    Result = expand(std::move(Result), [&](Plan &Q) { return step(Inner, Q); });
  }
  return IsOffered ? Result : Plans();
}

MachineSystem::Plans MachineSystem::stepSequence(const Part &T, Plan P) {
  size_t At = P.Cells[T.Cell], Count = T.Operands.size();
  Plans Result = step(T.Operands[At], P);
  if (At + 1 != Count && isFinal(T.Operands[At], P)) {
    leave(T.Operands[At], P);
    do {
      P.Cells[T.Cell] = ++At;
      appendAll(Result, startWithStep(T.Operands[At], P));
    } while (At + 1 != Count && T.Operands[At].IsNullable);
  }
  return expand(std::move(Result), [&](Plan &Q) -> Plans {
    size_t Index = Q.Cells[T.Cell];
    if (Index + 1 == Count || Q.Cells[T.Operands[Index].Cell] != Done)
      return {std::move(Q)};
    leave(T.Operands[Index], Q);
    ++Q.Cells[T.Cell];
    return enter(T.Operands[Index + 1], std::move(Q));
  });
}

/// A choice too, which is over once its first operand has begun.
MachineSystem::Plans MachineSystem::stepPermutation(const Part &T, Plan P) {
  Plans Result;
  bool IsChoice = T.K == Term::Choice;
  for (const Part &Inner : running(T, P.Cells[T.Cell])) {
    Result = step(Inner, P);
    if (IsChoice || !isFinal(Inner, P))
      return Result;
    leave(Inner, P);
  }
  Value Begun = IsChoice ? 0 : P.Cells[T.Cell + 1];
  for (auto [Index, Inner] : llvm::enumerate(T.Operands)) {
    if (!IsChoice && Begun >> Index & 1)
      continue;
    P.Cells[T.Cell] = Index + 1;
    if (!IsChoice)
      P.Cells[T.Cell + 1] = Begun | Value(1) << Index;
    appendAll(Result, startWithStep(Inner, P));
  }
  return Result;
}

MachineSystem::Plans MachineSystem::stepRepeat(const Part &T, Plan P) {
  const Part &Body = T.Operands[0];
  Plans Result;
  if (P.Cells[T.Cell]) {
    Result = step(Body, P);
    if (!isFinal(Body, P))
      return Result;
    leave(Body, P);
  }
  Value &Count = P.Cells[T.Cell + 1];
  if (Count == T.Max)
    return Result;
  // With no upper bound, counts past the lower one are all alike.
  Count += T.Max != Term::Unbounded || Count < T.Min;
  P.Cells[T.Cell] = 1;
  appendAll(Result, startWithStep(Body, std::move(P)));
  return Result;
}

MachineSystem::Plans MachineSystem::stepInside(const Part &T, const Plan &P) {
  switch (T.K) {
  case Term::Sequence:
    return stepSequence(T, P);
  case Term::Choice:
  case Term::Permutation:
    return stepPermutation(T, P);
  case Term::Repeat:
    return stepRepeat(T, P);
  case Term::Let:
    return step(T.Operands[0], P);
  default:
    return stepParallel(T, P);
  }
}

MachineSystem::Plans MachineSystem::step(const Part &T, const Plan &P) {
  if (P.Cells[T.Cell] == Done || (Wanted && !T.Offers[Wanted->Index]))
    return {};
  if (T.K == Term::Step)
    return Wanted ? stepPattern(T, P) : Plans();
  if (T.K == Term::Reference) {
    Plans Result = {P};
    Result[0].Movers.push_back(T.LeafIndex);
    return Result;
  }
  Plans Result = stepInside(T, P);
  for (Plan &Q : Result) {
    ArrayRef<Part> Running = running(T, Q.Cells[T.Cell]);
    if (llvm::any_of(Running,
                     [&](const Part &In) { return Q.Cells[In.Cell] != Done; }))
      continue;
    bool GoesOn = (T.K == Term::Repeat && Q.Cells[T.Cell + 1] != T.Max) ||
                  (T.K == Term::Permutation &&
                   Q.Cells[T.Cell + 1] + 1 != Value(1) << T.Operands.size());
    if (GoesOn) {
      leave(Running[0], Q);
      Q.Cells[T.Cell] = 0;
    } else {
      finish(T, Q);
    }
  }
  return Result;
}
