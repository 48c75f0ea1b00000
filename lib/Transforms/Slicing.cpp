//===- Slicing.cpp - Rules as the operands of machines --------------------===//

#include "fvs/Transforms/Slicing.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Composition.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Project.h"

using namespace fvs;

static Expected<Graph> lowerWithGroup(Module &M, const Unit &U,
                                      Budget &Limits) {
  std::vector<const Unit *> Rules;
  for (const Unit *Other : M.all<Unit>())
    if (!Other->isSystem())
      Rules.push_back(Other);
  for (RuleGroup &Group : groupByGhosts(M, Rules))
    if (llvm::is_contained(Group.Rules, &U))
      Rules = std::move(Group.Rules);
  Graph G;
  if (Error E = lowerTogether(M, Rules, Limits).moveInto(G))
    return E;
  if (Error E = projectGhosts(M.Labels, G).moveInto(G))
    return E;
  return minimize(M.Labels, std::move(G), Limits);
}

Error fvs::lowerSlicingRules(Module &M, Budget &Limits) {
  std::vector<Term *> Uses;
  for (Composition *Whole : M.all<Composition>())
    Whole->Root.updateReferences([&](Term &T) {
      if (!T.Target->isSystem() && !T.Lowered)
        Uses.push_back(&T);
    });
  llvm::DenseMap<const Unit *, Automaton *> Known;
  for (Term *T : Uses) {
    Automaton *&Flat = Known[T->Target];
    if (!Flat) {
      Flat = M.Ctx.create(Automaton(T->Target->Purpose));
      Flat->Name = T->Target->Name;
      Flat->Loc = T->Target->Loc;
      if (Error E = lowerWithGroup(M, *T->Target, Limits).moveInto(Flat->G))
        return E;
    }
    T->Lowered = Flat;
  }
  return Error::success();
}
