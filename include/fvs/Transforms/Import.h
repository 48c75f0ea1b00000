//===- Import.h - Moving a graph to another module ------------------------===//
//
// Two versions of a specification cannot share a module, since they give other
// meanings to the same names. Their events and signals are matched by name.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TRANSFORMS_IMPORT_H
#define FVS_TRANSFORMS_IMPORT_H

#include "fvs/IR/Graph.h"
#include "fvs/IR/Module.h"
#include "fvs/Support/Error.h"

namespace fvs {

/// Gives \p To the events and signals of \p From, which must outlive it, and
/// gives each the opaque values that the other names. Call it before either has
/// been lowered. It fails if two declarations of a name differ.
Error importAlphabet(Module &From, Module &To);

/// Puts the labels of \p To on \p G, which reads no ghost. An event that only
/// \p To declares is an other step for G.
Error importLabels(Module &From, Module &To, Graph &G);

} // namespace fvs

#endif // FVS_TRANSFORMS_IMPORT_H
