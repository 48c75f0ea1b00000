//===- Formula.cpp - Boolean formulas over numbered leaves ----------------===//

#include "Formula.h"

using namespace fvs;
using namespace fvs::pvs;

Formula Formula::operator!() const {
  if (K <= True)
    return of(K == False);
  return K == Not ? Ops[0] : Formula{Not, 0, {*this}};
}

Formula Formula::join(Kind Operator, const Formula &Other) const {
  Kind Neutral = Operator == And ? True : False;
  Formula Result = {Operator};
  for (const Formula *Part : {this, &Other}) {
    if (Part->K == Operator)
      llvm::append_range(Result.Ops, Part->Ops);
    else if (Part->K > True)
      Result.Ops.push_back(*Part);
    else if (Part->K != Neutral)
      return *Part;
  }
  if (Result.Ops.empty())
    return {Neutral};
  return Result.Ops.size() == 1 ? Result.Ops[0] : Result;
}

Formula::Kind Formula::evaluate(ArrayRef<Kind> Values) const {
  if (K <= Leaf)
    return K == Leaf ? Values[Number] : K;
  Kind Neutral = K == Or ? False : True, Result = Neutral;
  for (const Formula &Op : Ops) {
    Kind V = Op.evaluate(Values);
    if (V == Leaf)
      Result = Leaf;
    else if (K == Not)
      return V == True ? False : True;
    else if (V != Neutral)
      return V;
  }
  return Result;
}

Formula Vocabulary::leaf(StringRef Text) {
  auto [Entry, IsNew] = Numbers.try_emplace(Text, Leaves.size());
  if (IsNew)
    Leaves.push_back(Text.str());
  return {Formula::Leaf, Entry->second};
}

std::string Vocabulary::print(const Formula &F, StringRef Position) const {
  if (F.K == Formula::Leaf) {
    auto [Before, After] = StringRef(Leaves[F.Number]).split('$');
    return cat(Before, Position, After);
  }
  Texts Parts;
  for (const Formula &Op : F.Ops)
    Parts.push_back(Op.K > Formula::Not ? cat("(", print(Op, Position), ")")
                                        : print(Op, Position));
  if (F.K == Formula::Not)
    return "NOT " + Parts[0];
  return F.K == Formula::True || F.K == Formula::And ? allOf(Parts)
                                                     : anyOf(Parts);
}
