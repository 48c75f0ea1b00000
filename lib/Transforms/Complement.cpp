//===- Complement.cpp - The traces that a graph rejects -------------------===//

#include "fvs/Transforms/Complement.h"
#include "fvs/Support/InternTable.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;

Expected<Graph> fvs::complement(Diagram &D, Graph G, Budget &Limits) {
  if (Error E = determinize(D, std::move(G), Limits).moveInto(G))
    return E;
  if (G.Starts.empty())
    return Graph::universal();
  simplifyMarks(G);

  Graph Result;
  Result.Starts = G.Starts;
  Result.Accept = ~G.Accept;
  MarkSet SinkMarks = Result.Accept.marks() & ~Result.Accept.finMarks();
  if (!Result.Accept.accepts(SinkMarks)) {
    unsigned Mark = Result.Accept.numMarks();
    if (Mark == MaxMarks)
      return limitError("the complement needs more than " + Twine(MaxMarks) +
                        " acceptance marks");
    Result.Accept = Result.Accept | Acceptance::inf(Mark);
    SinkMarks = markBit(Mark);
  }

  StateId Sink = G.numStates();
  SmallVector<Label, 32> Labels;
  // Most states have the same labels as some other.
  InternTable Lists;
  std::vector<Label> Missing;
  for (StateId S : G.states()) {
    if (Error E = Limits.check(S, "the complement"))
      return E;
    Result.addState(!G.isFinal(S));
    Labels.clear();
    for (Edge E : G.edges(S)) {
      Result.addEdge(E);
      Labels.push_back(E.On);
    }
    uint32_t List = Lists.insert(Labels);
    if (List == Missing.size())
      Missing.push_back(D.negate(D.disjoin(Labels)));
    Result.addEdge(Missing[List], Sink);
  }
  Result.addState(true);
  Result.addEdge(TrueLabel, Sink, SinkMarks);
  return trim(std::move(Result), Limits);
}
