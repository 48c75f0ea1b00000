//===- Acceptance.cpp - Which infinite runs are accepted ------------------===//

#include "fvs/IR/Acceptance.h"
#include "llvm/ADT/bit.h"

using namespace fvs;

Acceptance Acceptance::combine(Kind Operator, const Acceptance &Other) const {
  Kind Neutral = Operator == And ? True : False;
  if (isConstant())
    return K == Neutral ? Other : *this;
  if (Other.isConstant())
    return Other.K == Neutral ? *this : Other;

  Acceptance Result(Operator, 0);
  auto PartsOf = [&](const Acceptance &Side) {
    return Side.K == Operator ? Side.operands() : ArrayRef(Side);
  };
  Result.Operands = PartsOf(*this);
  for (const Acceptance &Part : PartsOf(Other)) {
    if (llvm::is_contained(Result.Operands, Part))
      continue;
    if (Part.K <= Fin && llvm::is_contained(Result.Operands, ~Part))
      return Operator == And ? none() : all();
    Result.Operands.push_back(Part);
  }
  return Result.Operands.size() == 1 ? Result.Operands[0] : Result;
}

Acceptance Acceptance::operator~() const {
  // Kinds come in dual pairs.
  Acceptance Result(Kind(K ^ 1), Mark);
  for (const Acceptance &Operand : Operands)
    Result.Operands.push_back(~Operand);
  return Result;
}

bool Acceptance::accepts(MarkSet Seen) const {
  if (isConstant())
    return K == True;
  if (K <= Fin)
    return bool(Seen & markBit(Mark)) == (K == Inf);
  auto Accepts = [Seen](const Acceptance &A) { return A.accepts(Seen); };
  return K == And ? llvm::all_of(Operands, Accepts)
                  : llvm::any_of(Operands, Accepts);
}

MarkSet Acceptance::marksUnder(Kind Atom) const {
  MarkSet Marks = K == Atom ? markBit(Mark) : 0;
  for (const Acceptance &Operand : Operands)
    Marks |= Operand.marksUnder(Atom);
  return Marks;
}

unsigned Acceptance::numMarks() const { return llvm::bit_width(marks()); }

bool Acceptance::isGeneralizedBuchi() const {
  auto IsInf = [](const Acceptance &A) { return A.K == Inf; };
  return K == True || K == Inf || (K == And && llvm::all_of(Operands, IsInf));
}

Acceptance
Acceptance::replace(function_ref<Acceptance(unsigned)> Meaning) const {
  if (isConstant())
    return *this;
  if (K <= Fin)
    return K == Inf ? Meaning(Mark) : ~Meaning(Mark);
  Acceptance Result = K == And ? all() : none();
  for (const Acceptance &Operand : Operands)
    Result = Result.combine(K, Operand.replace(Meaning));
  return Result;
}

Acceptance Acceptance::assume(MarkSet Recurring, MarkSet Absent) const {
  return replace([&](unsigned M) {
    if (Recurring & markBit(M))
      return all();
    return Absent & markBit(M) ? none() : inf(M);
  });
}

Acceptance Acceptance::shifted(unsigned By) const {
  return replace([By](unsigned M) { return inf(M + By); });
}

void Acceptance::print(raw_ostream &OS) const {
  if (isConstant())
    OS << (K == True ? 't' : 'f');
  else if (K <= Fin)
    OS << (K == Inf ? "Inf(" : "Fin(") << Mark << ')';
  llvm::interleave(
      Operands, OS,
      [&](const Acceptance &Operand) {
        bool IsCompound = Operand.K >= And;
        Operand.print(OS << (IsCompound ? "(" : ""));
        OS << (IsCompound ? ")" : "");
      },
      K == And ? " & " : " | ");
}
