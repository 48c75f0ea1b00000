//===- RuleGroups.cpp - Rules that must be judged together ----------------===//

#include "fvs/Analysis/RuleGroups.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Rule.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;

std::vector<const Signal *> fvs::signalsOf(const Module &M, const Unit &U) {
  if (const auto *R = dyn_cast<Rule>(&U))
    return R->signals();
  llvm::SetVector<const Signal *, std::vector<const Signal *>> Found;
  for (DimId D : M.Labels.support(cast<Automaton>(U).G.labels())) {
    const Dimension &Meaning = M.Labels.describe(D);
    if (Meaning.Sig)
      Found.insert(Meaning.Sig);
    if (Meaning.Test)
      Meaning.Test->walk([&](const Expr &E) {
        if (E.Sig)
          Found.insert(E.Sig);
      });
  }
  return Found.takeVector();
}

std::vector<RuleGroup> fvs::groupByGhosts(const Module &M,
                                          ArrayRef<const Unit *> Rules) {
  llvm::IntEqClasses Linked(Rules.size());
  llvm::DenseMap<const Signal *, unsigned> FirstReader;
  for (auto [Index, U] : llvm::enumerate(Rules))
    for (const Signal *S : signalsOf(M, *U))
      if (S->K == Signal::FreeGhost)
        Linked.join(Index, FirstReader.try_emplace(S, Index).first->second);
  Linked.compress();

  std::vector<RuleGroup> Groups(Linked.getNumClasses());
  for (auto [Index, U] : llvm::enumerate(Rules))
    Groups[Linked[Index]].Rules.push_back(U);
  for (const Signal *S : M.Symbols.signals())
    if (auto It = FirstReader.find(S); It != FirstReader.end())
      Groups[Linked[It->second]].FreeGhosts.push_back(S);
  return Groups;
}
