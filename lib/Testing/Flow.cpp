//===- Flow.cpp - Minimum-cost flow without capacities --------------------===//
//
// The primal-dual method (Ahuja, Magnanti and Orlin, "Network Flows", 9.8).
// Each round sets the prices by Dijkstra's algorithm, and then sends blocking
// flows, as Dinic does, along the arcs whose reduced cost is 0. Prices are set
// from the sources and from the sinks in turn, and flow may pass other sources,
// so that a long chain of states does not cost a round for each.
//
//===----------------------------------------------------------------------===//

#include "Flow.h"
#include <map>
#include <numeric>

using namespace fvs;
using namespace fvs::testing;

namespace {
class Network {
public:
  Network(ArrayRef<FlowArc> Arcs, std::vector<int64_t> Surplus);
  Expected<std::vector<uint32_t>> solve(Budget &Limits);

private:
  static constexpr uint32_t None = UINT32_MAX;
  static constexpr int64_t Endless = INT64_MAX;
  /// An arc, or its reverse, which has room for what the arc carries.
  struct Half {
    uint32_t To, Mate;
    int64_t Cost, Room;
  };

  struct Link {
    uint32_t Index, To;
    /// It has a cost, so it always has room, and no cycle is made of such.
    bool IsUphill;
  };

  bool hasRoom(Link L) const { return L.IsUphill || Halves[L.Index].Room; }
  void setPrices(int Sign);
  void listTight();
  bool setLevels();
  void sendFrom(uint32_t Source);

  std::vector<Half> Halves;
  /// By vertex, into Halves; and by arc, its reverse.
  std::vector<uint32_t> Begin, Reverses;
  std::vector<int64_t> Surplus, Price;
  std::vector<uint32_t> Sources;
  /// The halves of reduced cost 0, grouped by vertex.
  std::vector<Link> Tight;
  std::vector<uint32_t> TightBegin, Next, Level, Reached, Path;
};
} // namespace

Network::Network(ArrayRef<FlowArc> Arcs, std::vector<int64_t> Given)
    : Halves(2 * Arcs.size()), Begin(Given.size() + 1),
      Surplus(std::move(Given)), Price(Surplus.size()), Next(Surplus.size()),
      Level(Surplus.size(), None) {
  for (const FlowArc &A : Arcs) {
    ++Begin[A.From];
    ++Begin[A.To];
  }
  std::partial_sum(Begin.begin(), Begin.end(), Begin.begin());
  for (const FlowArc &A : Arcs) {
    uint32_t Forward = --Begin[A.From], Backward = --Begin[A.To];
    Halves[Forward] = {A.To, Backward, A.Cost, Endless};
    Halves[Backward] = {A.From, Forward, -A.Cost, 0};
    Reverses.push_back(Backward);
  }
  for (auto [V, Units] : llvm::enumerate(Surplus))
    if (Units > 0)
      Sources.push_back(V);
}

/// Afterwards a tight path leads to every vertex that lacks flow, or with a
/// \p Sign of -1, from every vertex that has too much.
void Network::setPrices(int Sign) {
  std::vector<int64_t> Distance(Price.size(), INT64_MAX);
  // Few distances are pending at a time, so each has a bucket.
  std::map<int64_t, std::vector<uint32_t>> Buckets;
  size_t NumTargets = 0;
  for (auto [V, Units] : llvm::enumerate(Surplus)) {
    NumTargets += Sign * Units < 0;
    if (Sign * Units > 0)
      Buckets[Distance[V] = 0].push_back(V);
  }
  int64_t Farthest = 0;
  for (; NumTargets; Buckets.erase(Buckets.begin())) {
    assert(!Buckets.empty() && "some vertex cannot be balanced");
    Farthest = Buckets.begin()->first;
    std::vector<uint32_t> &Work = Buckets.begin()->second;
    for (size_t I = 0; I != Work.size() && NumTargets; ++I) {
      uint32_t V = Work[I];
      if (Distance[V] != Farthest)
        continue;
      NumTargets -= Sign * Surplus[V] < 0;
      for (uint32_t H = Begin[V]; H != Begin[V + 1]; ++H) {
        const Half &A = Halves[H];
        // What a half lacks of its full room, its mate has.
        if (A.Room == (Sign > 0 ? 0 : Endless))
          continue;
        int64_t New = Farthest + Sign * (A.Cost + Price[V] - Price[A.To]);
        if (New < Distance[A.To])
          Buckets[Distance[A.To] = New].push_back(A.To);
      }
    }
  }
  for (auto [Old, More] : llvm::zip_equal(Price, Distance))
    Old += Sign * std::min(More, Farthest);
}

void Network::listTight() {
  Tight.clear();
  TightBegin.assign(1, 0);
  for (uint32_t V = 0; V != Price.size(); ++V) {
    for (uint32_t H = Begin[V]; H != Begin[V + 1]; ++H)
      if (Halves[H].Cost + Price[V] == Price[Halves[H].To])
        Tight.push_back({H, Halves[H].To, Halves[H].Cost > 0});
    TightBegin.push_back(Tight.size());
  }
}

/// Whether a tight path with room leads to a vertex that lacks flow.
bool Network::setLevels() {
  for (uint32_t V : Reached)
    Level[V] = None;
  Reached = Sources;
  for (uint32_t V : Sources)
    Level[V] = 0;
  bool Found = false;
  for (size_t I = 0; I != Reached.size(); ++I) {
    uint32_t V = Reached[I];
    Found |= Surplus[V] < 0;
    Next[V] = TightBegin[V];
    for (uint32_t T = TightBegin[V]; T != TightBegin[V + 1]; ++T)
      if (Link L = Tight[T]; Level[L.To] == None && hasRoom(L)) {
        Level[L.To] = Level[V] + 1;
        Reached.push_back(L.To);
      }
  }
  return Found;
}

void Network::sendFrom(uint32_t Source) {
  Path.clear();
  while (Surplus[Source] && Level[Source] != None) {
    uint32_t V = Path.empty() ? Source : Halves[Path.back()].To;
    if (Surplus[V] < 0) {
      int64_t Units = std::min(Surplus[Source], -Surplus[V]);
      for (uint32_t H : Path)
        Units = std::min(Units, Halves[H].Room);
      for (uint32_t H : Path) {
        Halves[H].Room -= Units;
        Halves[Halves[H].Mate].Room += Units;
      }
      Surplus[Source] -= Units;
      Surplus[V] += Units;
      Path.erase(
          llvm::find_if(Path, [&](uint32_t H) { return !Halves[H].Room; }),
          Path.end());
    } else if (Next[V] == TightBegin[V + 1]) {
      Level[V] = None;
      if (Path.empty())
        return;
      Path.pop_back();
    } else if (Link L = Tight[Next[V]];
               Level[L.To] == Level[V] + 1
                   ? hasRoom(L)
                   : Level[L.To] == Level[V] && L.IsUphill) {
      Path.push_back(L.Index);
    } else {
      ++Next[V];
    }
  }
}

Expected<std::vector<uint32_t>> Network::solve(Budget &Limits) {
  for (int Sign = 1; !Sources.empty(); Sign = -Sign) {
    setPrices(Sign);
    listTight();
    while (setLevels()) {
      if (Error E = Limits.poll(0, "the search for the shortest suite"))
        return E;
      for (uint32_t Source : Sources)
        sendFrom(Source);
      llvm::erase_if(Sources, [&](uint32_t V) { return !Surplus[V]; });
    }
  }
  std::vector<uint32_t> Flow;
  Flow.reserve(Reverses.size());
  for (uint32_t Backward : Reverses)
    Flow.push_back(Halves[Backward].Room);
  return Flow;
}

Expected<std::vector<uint32_t>>
testing::findCheapestFlow(ArrayRef<FlowArc> Arcs, std::vector<int64_t> Surplus,
                          Budget &Limits) {
  return Network(Arcs, std::move(Surplus)).solve(Limits);
}
