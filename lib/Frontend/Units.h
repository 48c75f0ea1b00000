//===- Units.h - Lowering the unit that each language adds ----------------===//
//
// A unit that has errors may come back incomplete, or null.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_FRONTEND_UNITS_H
#define FVS_LIB_FRONTEND_UNITS_H

#include "Sema.h"

namespace fvs::frontend {

std::unique_ptr<Unit> lowerRule(Sema &S, const Node &Decl);
void checkPattern(Sema &S, const Node &Decl);
/// Reports each assumption that shares a free ghost with a rule.
void checkAssumptions(Sema &S);

std::unique_ptr<Unit> lowerProtocol(Sema &S, const Node &Decl);
std::unique_ptr<Unit> lowerComposition(Sema &S, const Node &Decl);
/// One member's body; \p Index is null unless it is shared by a family.
std::unique_ptr<Unit> lowerPeer(Sema &S, const Node &Block, const Local *Index);
std::unique_ptr<Unit> lowerModel(Sema &S, const Node &Decl);

/// Adds the machines to the module, each after those that it uses.
void lowerMachines(Sema &S, ArrayRef<const Node *> Decls);

/// \p Body is a GrammarDecl, or a file with bare productions.
std::unique_ptr<Unit> lowerGrammar(Sema &S, const Node &Body);
/// If \p File declares no event, declares the terminals that nothing else does.
void declareTerminals(Sema &S, const Node &File);

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_UNITS_H
