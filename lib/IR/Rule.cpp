//===- Rule.cpp - Scenario rules ------------------------------------------===//

#include "fvs/IR/Rule.h"

using namespace fvs;

void Clause::forEachLabel(function_ref<void(const Expr &)> Visit) const {
  for (const Scenario &S :
       llvm::concat<const Scenario>(ArrayRef(Antecedent), Consequents)) {
    for (auto [Point, Test] : S.Labels)
      Visit(*Test);
    for (const Link &L : S.Links)
      if (L.Forbidden)
        Visit(*L.Forbidden);
  }
}

std::vector<const Signal *> Rule::signals() const {
  std::vector<const Signal *> Found;
  auto Scan = [&](const Expr &Root) {
    Root.walk([&](const Expr &E) {
      if (E.K == Expr::Observe && !llvm::is_contained(Found, E.Sig))
        Found.push_back(E.Sig);
    });
  };
  for (const Clause &C : Clauses)
    C.forEachLabel(Scan);
  for (size_t Next = 0; Next != Found.size();)
    for (const GhostClause &Definition : Found[Next++]->Clauses) {
      Scan(*Definition.When);
      Scan(*Definition.Val);
    }
  return Found;
}

bool Rule::reads(Signal::Kind K) const {
  return llvm::any_of(signals(), [K](const Signal *S) { return S->K == K; });
}
