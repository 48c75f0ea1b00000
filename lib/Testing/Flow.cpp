//===- Flow.cpp - Minimum-cost flow without capacities --------------------===//
//
// The primal-dual method (Ahuja, Magnanti and Orlin, "Network Flows", 9.8).
// Each round sets the prices by Dijkstra's algorithm, and then sends all that
// it can along the tight arcs, whose reduced cost is 0, by Goldberg and
// Tarjan's push-relabel method. That moves units which share a way as one, so
// long ways cost little. What gets stuck stays where it is for the next round.
// Prices are set from the sources and from the sinks in turn, so that a long
// chain of states seldom costs a round for each.
//
//===----------------------------------------------------------------------===//

#include "Flow.h"
#include <map>
#include <numeric>

using namespace fvs;
using namespace fvs::testing;

namespace {
/// The arcs of each vertex, all outgoing or all incoming.
struct Adjacency {
  struct Link {
    uint32_t To;
    /// The cost; or for a tight arc, its index among those.
    uint32_t Data;
  };
  std::vector<uint32_t> Begin;
  std::vector<Link> Links;

  explicit Adjacency(size_t NumVertices) : Begin(NumVertices + 1) {}
  ArrayRef<Link> operator[](uint32_t V) const {
    return {Links.data() + Begin[V], Links.data() + Begin[V + 1]};
  }
  void setToReverseOf(const Adjacency &Other);
  /// For a search that has come to index \p I of \p Work.
  void prefetch(ArrayRef<uint32_t> Work, size_t I) const {
    if (I + 8 >= Work.size())
      return;
    __builtin_prefetch(&Begin[Work[I + 8]]);
    __builtin_prefetch(Links.data() + Begin[Work[I + 4]]);
  }
};

class Network {
public:
  Network(ArrayRef<FlowArc> Arcs, std::vector<int64_t> Surplus);
  Expected<std::vector<uint32_t>> solve(Budget &Limits);

private:
  static constexpr uint32_t None = UINT32_MAX;

  void setPrices(int Sign);
  void listTight();
  bool setLevels();
  void give(uint32_t From, uint32_t To, int64_t Units);
  size_t discharge(uint32_t V);
  void push();

  std::vector<int64_t> Surplus;
  Adjacency Out, In, TightOut, TightIn;
  struct Dual {
    int64_t Price, Distance;
  };
  std::vector<Dual> Duals;
  /// By arc, as of the last round. Only a tight arc has any flow.
  std::vector<uint32_t> Total;
  /// By tight arc.
  std::vector<uint32_t> Flow, ArcOf;
  /// By vertex, a lower bound on the number of arcs to a sink.
  std::vector<uint32_t> Level;
  std::vector<uint32_t> Sinks, Reached, Active;
};
} // namespace

void Adjacency::setToReverseOf(const Adjacency &Other) {
  std::fill(Begin.begin(), Begin.end(), 0);
  for (Link L : Other.Links)
    ++Begin[L.To];
  std::partial_sum(Begin.begin(), Begin.end(), Begin.begin());
  Links.reserve(Other.Links.capacity());
  Links.resize(Other.Links.size());
  for (uint32_t V = 0; V + 1 != Begin.size(); ++V)
    for (Link L : Other[V])
      Links[--Begin[L.To]] = {V, L.Data};
}

Network::Network(ArrayRef<FlowArc> Arcs, std::vector<int64_t> Given)
    : Surplus(std::move(Given)), Out(Surplus.size()), In(Out), TightOut(Out),
      TightIn(Out), Duals(Surplus.size()), Total(Arcs.size()),
      Level(Surplus.size(), None) {
  Out.Links.reserve(Arcs.size());
  for (const FlowArc &A : Arcs) {
    ++Out.Begin[A.From + 1];
    Out.Links.push_back({A.To, A.Cost});
  }
  std::partial_sum(Out.Begin.begin(), Out.Begin.end(), Out.Begin.begin());
  In.setToReverseOf(Out);
  TightOut.Links.reserve(Arcs.size());
  Flow.reserve(Arcs.size());
  ArcOf.reserve(Arcs.size());
  for (auto [V, Units] : llvm::enumerate(Surplus))
    if (Units < 0)
      Sinks.push_back(V);
}

/// Afterwards a tight path leads to every vertex that lacks flow, or with a
/// \p Sign of -1, from every vertex that has too much.
void Network::setPrices(int Sign) {
  const Adjacency &Along = Sign > 0 ? Out : In;
  const Adjacency &Against = Sign > 0 ? TightIn : TightOut;
  // Few distances are pending at a time, so each has a bucket.
  std::map<int64_t, std::vector<uint32_t>> Buckets;
  std::vector<uint32_t> &First = Buckets[0];
  size_t NumTargets = 0;
  for (auto [V, Units] : llvm::enumerate(Surplus)) {
    NumTargets += Sign * Units < 0;
    Duals[V].Distance = Sign * Units > 0 ? 0 : INT64_MAX;
    if (Sign * Units > 0)
      First.push_back(V);
  }
  int64_t Farthest = 0;
  for (; NumTargets; Buckets.erase(Buckets.begin())) {
    assert(!Buckets.empty() && "some vertex cannot be balanced");
    Farthest = Buckets.begin()->first;
    std::vector<uint32_t> &Work = Buckets.begin()->second;
    auto Reach = [&](uint32_t V, int64_t Distance) {
      if (Distance >= Duals[V].Distance)
        return;
      Duals[V].Distance = Distance;
      (Distance == Farthest ? Work : Buckets[Distance]).push_back(V);
    };
    for (size_t I = 0; I != Work.size() && NumTargets; ++I) {
      Along.prefetch(Work, I);
      Against.prefetch(Work, I);
      uint32_t V = Work[I];
      auto [Price, Distance] = Duals[V];
      if (Distance != Farthest)
        continue;
      NumTargets -= Sign * Surplus[V] < 0;
      for (auto [To, Cost] : Along[V])
        Reach(To, Farthest + Cost + Sign * (Price - Duals[To].Price));
      for (auto [To, Index] : Against[V])
        if (Flow[Index])
          Reach(To, Farthest);
    }
  }
  for (Dual &D : Duals)
    D.Price += Sign * std::min(D.Distance, Farthest);
}

void Network::listTight() {
  TightOut.Links.clear();
  Flow.clear();
  ArcOf.clear();
  for (uint32_t V = 0, Arc = 0; V != Duals.size(); ++V) {
    for (auto [To, Cost] : Out[V]) {
      if (Cost + Duals[V].Price == Duals[To].Price) {
        TightOut.Links.push_back({To, uint32_t(Flow.size())});
        Flow.push_back(Total[Arc]);
        ArcOf.push_back(Arc);
      }
      ++Arc;
    }
    TightOut.Begin[V + 1] = Flow.size();
  }
  TightIn.setToReverseOf(TightOut);
}

/// Makes the levels exact. Whether some surplus can still reach a sink.
bool Network::setLevels() {
  for (uint32_t V : Reached)
    Level[V] = None;
  llvm::erase_if(Sinks, [&](uint32_t V) { return Surplus[V] >= 0; });
  for (uint32_t V : Sinks)
    Level[V] = 0;
  Reached = Sinks;
  Active.clear();
  for (size_t I = 0; I != Reached.size(); ++I) {
    TightIn.prefetch(Reached, I);
    TightOut.prefetch(Reached, I);
    uint32_t V = Reached[I], Next = Level[V] + 1;
    auto Reach = [&](uint32_t From) {
      Level[From] = Next;
      Reached.push_back(From);
    };
    if (Surplus[V] > 0)
      Active.push_back(V);
    for (auto [From, Index] : TightIn[V])
      if (Level[From] == None)
        Reach(From);
    for (auto [To, Index] : TightOut[V])
      if (Flow[Index] && Level[To] == None)
        Reach(To);
  }
  // The farthest go first, and gather what lies on their way.
  std::reverse(Active.begin(), Active.end());
  return !Active.empty();
}

void Network::give(uint32_t From, uint32_t To, int64_t Units) {
  Surplus[From] -= Units;
  if (Surplus[To] <= 0 && Surplus[To] + Units > 0)
    Active.push_back(To);
  Surplus[To] += Units;
}

/// Passes on the surplus of \p V, and returns the work that it took.
size_t Network::discharge(uint32_t V) {
  size_t Work = 0;
  while (Surplus[V] > 0 && Level[V] != None) {
    Work += 2 + TightIn[V].size() + TightOut[V].size();
    uint32_t Lowest = None;
    for (auto [From, Index] : TightIn[V]) {
      if (Level[From] >= Lowest || !Flow[Index])
        continue;
      if (Level[From] >= Level[V]) {
        Lowest = Level[From];
        continue;
      }
      int64_t Units = std::min<int64_t>(Surplus[V], Flow[Index]);
      Flow[Index] -= Units;
      give(V, From, Units);
      if (!Surplus[V])
        return Work;
    }
    for (auto [To, Index] : TightOut[V]) {
      if (Level[To] < Level[V]) {
        Flow[Index] += Surplus[V];
        give(V, To, Surplus[V]);
        return Work;
      }
      Lowest = std::min(Lowest, Level[To]);
    }
    Level[V] = Lowest >= Level.size() ? None : Lowest + 1;
  }
  return Work;
}

/// Stops once it has cost about as much as setting the levels afresh.
void Network::push() {
  std::vector<uint32_t> Now;
  for (size_t Work = 0; !Active.empty() && Work < 4 * Reached.size() + 64;) {
    Now.swap(Active);
    Active.clear();
    for (auto [I, V] : llvm::enumerate(Now)) {
      TightIn.prefetch(Now, I);
      TightOut.prefetch(Now, I);
      Work += discharge(V);
    }
  }
}

Expected<std::vector<uint32_t>> Network::solve(Budget &Limits) {
  for (int Sign = 1; !Sinks.empty(); Sign = -Sign) {
    setPrices(Sign);
    listTight();
    while (setLevels()) {
      if (Error E = Limits.poll(0, "the search for the shortest suite"))
        return E;
      push();
    }
    for (auto [Arc, Units] : llvm::zip_equal(ArcOf, Flow))
      Total[Arc] = Units;
  }
  return std::move(Total);
}

Expected<std::vector<uint32_t>>
testing::findCheapestFlow(std::vector<FlowArc> Arcs,
                          std::vector<int64_t> Surplus, Budget &Limits) {
  Network Net(std::exchange(Arcs, {}), std::move(Surplus));
  return Net.solve(Limits);
}
