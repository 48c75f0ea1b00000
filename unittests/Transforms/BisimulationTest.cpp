//===- BisimulationTest.cpp - Quotients against their definitions ---------===//

#include "fvs/Transforms/Bisimulation.h"
#include "../../lib/Transforms/Refine.h"
#include "Languages.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/Trim.h"
#include "gtest/gtest.h"
#include <map>
#include <random>
#include <set>

using namespace fvs;
using llvm::cantFail;

namespace {

class BisimulationTest : public testing::Test {
protected:
  BisimulationTest() { D.addDimension(0, INT32_MAX); }
  unsigned below(unsigned Bound) { return Random() % Bound; }

  /// Each edge is internal with a chance of \p Silent in 4.
  Graph graph(unsigned Size, unsigned Silent, bool HasMarks = false) {
    Graph G;
    G.Starts = {0};
    G.Accept = HasMarks ? Acceptance::inf(0) : Acceptance::none();
    for (StateId S = 0; S != Size; ++S) {
      G.addState(below(4) != 0);
      for (unsigned N = below(3) + !S; N; --N) {
        Label On = below(4) < Silent ? InternalLabel : D.equals(0, below(2));
        StateId To =
            below(3) ? std::min(S + 1 + below(3), Size - 1) : below(Size);
        G.addEdge(On, To, HasMarks && !below(4));
      }
      if (S + 1 != Size && below(8))
        G.addEdge(below(4) < Silent ? InternalLabel : D.equals(0, 0), S + 1);
    }
    return G;
  }

  Diagram D;
  Budget Limits;
  std::mt19937 Random;
};

/// What \p S can do after any silent edges within its class, as Blom and Orzan
/// define it.
std::set<Edge> choices(const Graph &G, ArrayRef<unsigned> Classes, StateId S,
                       Bisimulation Kind) {
  auto IsInert = [&](Edge E) {
    return Kind != Bisimulation::Strong && E.On == InternalLabel && !E.Marks &&
           Classes[E.To] == Classes[S];
  };
  std::set<Edge> Result;
  std::vector<StateId> Reached = {S};
  for (size_t Next = 0; Next != Reached.size(); ++Next) {
    if (G.isFinal(Reached[Next]))
      Result.insert({TrueLabel});
    for (Edge E : G.edges(Reached[Next]))
      if (!IsInert(E))
        Result.insert({E.On, Classes[E.To], E.Marks});
      else if (!llvm::is_contained(Reached, E.To))
        Reached.push_back(E.To);
  }
  // A path with more edges than there are states has a cycle.
  std::set<StateId> Ends = {S};
  for (size_t I = 0; I != Reached.size(); ++I)
    for (StateId From : std::exchange(Ends, {}))
      for (Edge E : G.edges(From))
        if (IsInert(E))
          Ends.insert(E.To);
  if (Kind == Bisimulation::Divergence && !Ends.empty())
    Result.insert({FalseLabel});
  return Result;
}

std::vector<unsigned> classesOf(const Graph &G, Bisimulation Kind) {
  std::vector<unsigned> Classes(G.numStates());
  for (size_t Count = 0;;) {
    std::map<std::pair<unsigned, std::set<Edge>>, unsigned> Known;
    std::vector<unsigned> Finer;
    for (StateId S : G.states())
      Finer.push_back(
          Known
              .try_emplace({Classes[S], choices(G, Classes, S, Kind)},
                           Known.size())
              .first->second);
    Classes = Finer;
    if (std::exchange(Count, Known.size()) == Known.size())
      return Classes;
  }
}

/// The quotient is right if it is bisimilar to \p G, and no two of its states
/// are.
void expectQuotient(Diagram &D, const Graph &G, Bisimulation Kind) {
  Budget Limits;
  Automaton A;
  A.G = G;
  cantFail(reduceByBisimulation(D, A, Kind, Limits));
  Graph Both = A.G;
  for (StateId S : G.states()) {
    Both.addState(G.isFinal(S));
    for (Edge E : G.edges(S))
      Both.addEdge(E.On, E.To + A.G.numStates(), E.Marks);
  }
  std::vector<unsigned> Classes = classesOf(Both, Kind);
  ASSERT_EQ(A.G.Starts.size(), 1U);
  EXPECT_EQ(Classes[A.G.Starts[0]], Classes[A.G.numStates()]);
  Classes.resize(A.G.numStates());
  EXPECT_EQ(std::set(Classes.begin(), Classes.end()).size(), Classes.size());
}

TEST_F(BisimulationTest, SmallGraphs) {
  for (unsigned Seed = 0; Seed != scaled(1500) && !HasFailure(); ++Seed) {
    SCOPED_TRACE(Seed);
    Random.seed(Seed);
    Graph G = graph(1 + below(Seed % 8 ? 10 : 40), Seed % 4, Seed % 5 == 0);
    for (Bisimulation Kind : {Bisimulation::Strong, Bisimulation::Branching,
                              Bisimulation::Divergence})
      expectQuotient(D, G, Kind);
  }
}

/// The passes turn to this only on rare graphs, so it is called directly.
TEST_F(BisimulationTest, Constellations) {
  for (unsigned Seed = 0; Seed != scaled(2000) && !HasFailure(); ++Seed) {
    SCOPED_TRACE(Seed);
    Random.seed(Seed);
    Graph G;
    for (StateId S = 0, Size = 1 + below(Seed % 8 ? 12 : 60); S != Size; ++S) {
      G.addState(Seed % 3 && !below(6));
      for (unsigned N = below(4); N; --N)
        if (below(2))
          G.addEdge(D.equals(0, below(1 + Seed % 2)), below(Size));
        else if (S)
          G.addEdge(InternalLabel, below(16) ? below(S) : S);
    }
    for (Bisimulation Kind : {Bisimulation::Strong, Bisimulation::Divergence}) {
      std::vector<unsigned> Wanted = classesOf(G, Kind);
      // It may start from any partition that is coarser than the result.
      std::vector<uint32_t> Blocks;
      Blocks.reserve(Wanted.size());
      for (unsigned Class : Wanted)
        Blocks.push_back(Class % (1 + Seed % 5 / 2));
      cantFail(refineByConstellations(G, {}, Kind != Bisimulation::Strong,
                                      Blocks, Limits));
      for (StateId S : G.states())
        for (StateId Other = 0; Other != S; ++Other)
          ASSERT_EQ(Blocks[S] == Blocks[Other], Wanted[S] == Wanted[Other]);
    }
  }
}

/// These are large enough for the blocks to be guessed first. Each state of a
/// smaller graph is there several times, and a few copies are changed.
TEST_F(BisimulationTest, LargeGraphs) {
  for (unsigned Seed = 0; Seed != scaled(8) && !HasFailure(); ++Seed) {
    SCOPED_TRACE(Seed);
    Random.seed(Seed);
    unsigned Copies = 1 + Seed % 4 * 7, Size = 2100 / Copies + 1;
    Graph Small = graph(Size, Seed % 2, Seed % 3 == 0), G;
    G.Starts = {0};
    G.Accept = Small.Accept;
    for (StateId S = 0; S != Size * Copies; ++S) {
      G.addState(Small.isFinal(S / Copies) != (Seed % 8 >= 4 && !below(900)));
      for (Edge E : Small.edges(S / Copies))
        if (Seed % 8 != 2 || E.To > S / Copies)
          G.addEdge(E.On, E.To * Copies + below(Copies), E.Marks);
    }
    expectQuotient(D, G, Bisimulation::Strong);
  }
}

/// The sizes cover sets as rows of bits, as bitmaps and as lists.
TEST_F(BisimulationTest, SubsetsOfEverySize) {
  for (unsigned Size : {5, 31, 32, 33, 100, 256, 257, 400}) {
    SCOPED_TRACE(Size);
    Random.seed(Size);
    Graph G;
    G.Starts = {0, 1};
    for (StateId S = 0; S != Size; ++S) {
      G.addState(below(Size) < 2 || S + 1 == Size);
      for (unsigned N = 0; N != 9; ++N)
        G.addEdge(D.equals(0, N % 2), N ? below(Size) : (S + 1) % Size);
    }
    Graph Sets = cantFail(determinize(D, G, Limits));
    std::map<std::set<StateId>, StateId> Known = {{{0, 1}, Sets.Starts[0]}};
    for (std::vector Work = {Known.begin()}; !Work.empty();) {
      auto [Members, Id] = *Work.back();
      Work.pop_back();
      std::map<Label, std::set<StateId>> Next;
      bool IsFinal = false;
      for (StateId S : Members) {
        IsFinal |= G.isFinal(S);
        for (Edge E : G.edges(S))
          Next[E.On].insert(E.To);
      }
      ASSERT_EQ(Sets.isFinal(Id), IsFinal);
      ASSERT_EQ(Sets.arcs(Id).size(), Next.size());
      for (Edge E : Sets.edges(Id)) {
        auto [Entry, IsNew] = Known.try_emplace(Next.at(E.On), E.To);
        ASSERT_EQ(Entry->second, E.To);
        if (IsNew)
          Work.push_back(Entry);
      }
    }
    EXPECT_EQ(Known.size(), Sets.numStates());
  }
}

} // namespace
