//===- Components.cpp - Cycles among points and among nonterminals --------===//

#include "Sema.h"
#include "llvm/ADT/SCCIterator.h"

namespace {
struct Vertex {
  llvm::SmallVector<const Vertex *, 2> Successors;
};
} // namespace

// NOLINTBEGIN(readability-identifier-naming): GraphTraits fixes the names.
template <> struct llvm::GraphTraits<const Vertex *> {
  using NodeRef = const Vertex *;
  using ChildIteratorType = const NodeRef *;
  static NodeRef getEntryNode(NodeRef Root) { return Root; }
  static const NodeRef *child_begin(NodeRef V) { return V->Successors.begin(); }
  static const NodeRef *child_end(NodeRef V) { return V->Successors.end(); }
};
// NOLINTEND(readability-identifier-naming)

std::vector<unsigned>
fvs::frontend::findComponents(unsigned Size,
                              ArrayRef<std::pair<unsigned, unsigned>> Edges) {
  // One more vertex leads to all the others.
  std::vector<Vertex> Vertices(Size + 1);
  for (unsigned I = 0; I != Size; ++I)
    Vertices.back().Successors.push_back(&Vertices[I]);
  for (auto [From, To] : Edges)
    Vertices[From].Successors.push_back(&Vertices[To]);

  std::vector<unsigned> Result(Size + 1);
  unsigned Next = 0;
  const Vertex *Root = &Vertices.back();
  for (auto It = llvm::scc_begin(Root); !It.isAtEnd(); ++It, ++Next)
    for (const Vertex *V : *It)
      Result[V - Vertices.data()] = Next;
  Result.pop_back();
  return Result;
}
