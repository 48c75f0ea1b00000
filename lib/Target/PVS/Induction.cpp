//===- Induction.cpp - Invariants about numbers with no end of values -----===//
//
// The candidates are the claim, the other invariants, and the bounds that each
// number keeps in the states explored. Those that some step may break are
// dropped until the rest are inductive, as in Houdini. A case is ruled out by
// Fourier-Motzkin elimination, which is within what PVS decides.
//
//===----------------------------------------------------------------------===//

#include "Prover.h"
#include "llvm/ADT/DynamicAPInt.h"

using namespace fvs;
using namespace fvs::pvs;
using llvm::DynamicAPInt;

static constexpr size_t MaxPlaces = 32, MaxRows = 256, MaxCases = 20000;

/// That a sum is not negative: a factor for each symbol, and for NoTerm the
/// constant.
using Row = std::map<Term, DynamicAPInt>;

static bool hasSolution(std::vector<Row> Rows) {
  while (!Rows.empty() && Rows.size() <= MaxRows) {
    auto Next = llvm::find_if(Rows.back(), [](const auto &Entry) {
      return Entry.first != Symbolic::NoTerm && Entry.second != 0;
    });
    if (Next == Rows.back().end()) {
      if (Rows.back()[Symbolic::NoTerm] < 0)
        return false;
      Rows.pop_back();
      continue;
    }
    Term X = Next->first;
    std::vector<Row> Lower, Upper;
    for (Row &R : std::exchange(Rows, {}))
      (R[X] > 0 ? Lower : R[X] < 0 ? Upper : Rows).push_back(std::move(R));
    for (Row &A : Lower)
      for (Row &B : Upper) {
        Row &Sum = Rows.emplace_back();
        for (const auto &[Y, Factor] : A)
          Sum[Y] -= Factor * B[X];
        for (const auto &[Y, Factor] : B)
          Sum[Y] += Factor * A[X];
      }
  }
  return true;
}

bool Symbolic::isFeasible() const {
  auto AddTo = [&](Row &Sum, Term Whole, int Sign) {
    SmallVector<std::pair<Term, DynamicAPInt>> Work;
    Work.emplace_back(Whole, Sign);
    while (!Work.empty()) {
      auto [T, Factor] = Work.pop_back_val();
      T = settled(T);
      if (kind(T) == Scalar) {
        Sum[NoTerm] += Factor * valueOf(T);
        continue;
      }
      unsigned Op = kind(T) == Symbol ? Terms[T][OperationWord] : 0;
      ArrayRef<Term> Ops = Terms[T].take_back(2);
      if (Op == Expr::Add || Op == Expr::Subtract)
        Work.append(
            {{Ops[0], Factor}, {Ops[1], Op == Expr::Add ? Factor : -Factor}});
      else if (Op == Expr::Negate)
        Work.emplace_back(Ops[1], -Factor);
      else if (Op == Expr::Multiply && kind(Ops[0]) == Scalar)
        Work.emplace_back(Ops[1], Factor * valueOf(Ops[0]));
      else if (Op == Expr::Multiply && kind(Ops[1]) == Scalar)
        Work.emplace_back(Ops[0], Factor * valueOf(Ops[1]));
      else
        Sum[T] += Factor;
    }
  };
  auto AtMost = [&](std::vector<Row> &Rows, Term A, Term B, int Gap) {
    Row &Sum = Rows.emplace_back();
    AddTo(Sum, B, 1);
    AddTo(Sum, A, -1);
    Sum[NoTerm] -= Gap;
  };
  std::vector<Row> Equations, All;
  SmallVector<std::pair<Term, Term>> Different;
  for (auto [Test, Outcome] : Settled) {
    unsigned Op = Terms[Test][OperationWord];
    Term A = Terms[Test].drop_back().back(), B = Terms[Test].back();
    if (Op == Expr::Less && Outcome == True) {
      AtMost(All, A, B, 1);
    } else if (Op == Expr::Less) {
      AtMost(All, B, A, 0);
    } else if (Op == Expr::Equal && Outcome == True) {
      AtMost(Equations, A, B, 0);
      AtMost(Equations, B, A, 0);
    } else if (Op == Expr::Equal) {
      Different.emplace_back(A, B);
    }
  }
  auto MayBeLess = [&](Term A, Term B) {
    std::vector<Row> Rows = Equations;
    AtMost(Rows, A, B, 1);
    return hasSolution(std::move(Rows));
  };
  for (auto [A, B] : Different)
    if (!MayBeLess(A, B) && !MayBeLess(B, A))
      return false;
  llvm::append_range(All, Equations);
  return hasSolution(std::move(All));
}

static std::vector<const Expr *> findCandidates(Model &Sys) {
  Logic &L = Sys.L;
  std::vector<const Expr *> All;
  All.reserve(Sys.Invariants.size());
  for (const Invariant &I : Sys.Invariants)
    All.push_back(I.Holds);
  std::unique_ptr<StateGraph> G = StateGraph::exact(Sys, {});
  for (auto [Slot, V] : llvm::enumerate(Sys.Variables)) {
    if (!V->Ty->isInteger())
      continue;
    Value Least = INT64_MAX, Most = INT64_MIN;
    for (uint32_t N = 0; N != G->Nodes.size(); ++N)
      if (Term T = G->valueOf(N, Slot); G->Eval.kind(T) == Symbolic::Scalar) {
        Least = std::min(Least, G->Eval.valueOf(T));
        Most = std::max(Most, G->Eval.valueOf(T));
      }
    for (Value Low : {Least, V->Ty->Low})
      All.push_back(L.test(Expr::LessEqual, {L.integer(Low), L.read(V)}));
    for (Value High : {Most, V->Ty->High})
      All.push_back(L.test(Expr::LessEqual, {L.read(V), L.integer(High)}));
  }
  return All;
}

const Expr *pvs::findInductive(Model &Sys, const Expr *Claim) {
  auto IsSimple = [](const Type *T) { return T->K < Type::Opaque; };
  bool Fits = Sys.Places.size() <= MaxPlaces && !Sys.Variables.empty();
  for (const Variable *V : Sys.Variables)
    Fits &= IsSimple(V->Ty);
  for (const Event *Ev : Sys.Events)
    for (const Field &Param : Ev->Params)
      Fits &= IsSimple(Param.Ty);
  if (!Fits)
    return nullptr;

  std::vector<const Expr *> Kept = findCandidates(Sys);
  Kept.insert(Kept.begin(), Claim);
  Symbolic Eval(Sys);
  size_t Cases = 0;
  // Gives whether it has dropped a candidate that \p B may break.
  auto Drops = [&](StateId From, const Branch &B) {
    size_t Before = Kept.size();
    Eval.forEachCase([&] {
      Eval.Now = {From, {}};
      Eval.Args.clear();
      for (size_t I = 0; B.Ev && I != Sys.Variables.size(); ++I)
        Eval.Now.Values.push_back(Eval.symbol());
      for (const Expr *Given : B.Args)
        Eval.Args.push_back(Given ? Symbolic::NoTerm : Eval.symbol());
      auto Holds = [&](const Expr *E) {
        return (E != Claim && Eval.Now.At == Sys.ErrorPlace) || Eval.holds(E);
      };
      if ((!B.Ev || llvm::all_of(Kept, Holds)) && Eval.takes(B)) {
        Eval.Now = Eval.after(B, ~VariableMask(0));
        // An error in a start sets no variable.
        for (Term &Val : Eval.Now.Values)
          if (Val == Eval.Top)
            Val = Eval.symbol();
        auto Broken = llvm::find_if_not(Kept, Holds);
        if (Broken != Kept.end() && Eval.isFeasible())
          Kept.erase(Broken);
      }
      return ++Cases < MaxCases && Kept.size() == Before;
    });
    return Kept.size() != Before;
  };
  auto DropsAny = [&] {
    for (auto [From, P] : llvm::enumerate(Sys.Places))
      for (const Branch &B : P.Out)
        if (Drops(From, B))
          return true;
    return llvm::any_of(Sys.Starts,
                        [&](const Branch &B) { return Drops(0, B); });
  };
  while (DropsAny())
    if (Kept.empty() || Kept[0] != Claim)
      return nullptr;
  if (Cases >= MaxCases || Sys.Allowed.isSpent())
    return nullptr;
  Logic &L = Sys.L;
  return L.all(
      {Claim, L.any({Sys.isError(), L.all(ArrayRef(Kept).drop_front())})});
}
