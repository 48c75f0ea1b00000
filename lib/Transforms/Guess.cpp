//===- Guess.cpp - Bisimilar states, by hashing their futures -------------===//
//
// Bisimilar states get the same hash, so a guess is never too fine. It is then
// checked, and a collision only leaves work for later. A round of either needs
// no table and runs on all cores, so it is many times faster than refinement.
//
//===----------------------------------------------------------------------===//

#include "Refine.h"
#include "fvs/Support/HugePages.h"
#include "fvs/Support/InternTable.h"
#include "fvs/Support/Parallel.h"
#include "llvm/ADT/DenseSet.h"
#include <numeric>

using namespace fvs;

static constexpr unsigned MostHashRounds = 48, MostRepairs = 6;
static constexpr StateId LeastUncached = 1 << 21;

static bool repeatsLabel(const Diagram &D, const Graph &G) {
  std::vector<StateId> LastUser(D.numNodes(), NoState);
  for (StateId S : G.states())
    for (Graph::Arc A : G.arcs(S))
      if (std::exchange(LastUser[A.On], S) == S)
        return true;
  return false;
}

static uint64_t scramble(uint64_t Word) {
  Word *= 0x9E3779B97F4A7C15ULL;
  return (Word ^ Word >> 32) * 0xBF58476D1CE4E5B9ULL;
}

/// A hash of the set of edges of \p S, with \p HashOf their targets.
template <typename Hasher>
static uint64_t hashEdges(const Graph &G, StateId S, Hasher HashOf,
                          bool MayRepeat, SmallVectorImpl<uint64_t> &Terms) {
  Terms.clear();
  for (Edge E : G.edges(S))
    Terms.push_back(scramble(((uint64_t(E.On) << 32) ^ HashOf(E.To)) +
                             E.Marks * 0xD6E8FEB86659FD93ULL));
  if (MayRepeat) {
    std::sort(Terms.begin(), Terms.end());
    Terms.erase(llvm::unique(Terms), Terms.end());
  }
  return std::accumulate(Terms.begin(), Terms.end(), scramble(HashOf(S) + 1));
}

/// A round of hashing for a graph with no marks and no repeated label.
static void hashPlainEdges(const Graph &G, StateId First, StateId Last,
                           const uint32_t *Old, uint32_t *New) {
  const Graph::Arc *Next = G.arcs(First).data();
  const Graph::Arc *AllEnd = G.arcs().end();
  // Where the hashes do not fit in the cache, their misses must overlap.
  const Graph::Arc *Ahead =
      G.numStates() > LeastUncached && AllEnd - Next > 64 ? Next + 64 : AllEnd;
  for (StateId S = First; S != Last; ++S) {
    uint64_t Sum = Old[S] + uint64_t(1);
    for (const Graph::Arc *End = G.arcs(S).end(); Next != End; ++Next) {
      if (Ahead != AllEnd)
        __builtin_prefetch(&Old[Ahead++->To]);
      uint64_t Term =
          (uint64_t(Next->On) << 32 | Old[Next->To]) * 0x9E3779B97F4A7C15ULL;
      Sum += Term ^ Term >> 32;
    }
    New[S] = Sum * 0xBF58476D1CE4E5B9ULL >> 32;
  }
}

/// Hashes each state's future, one step deeper in each round, while that tells
/// many more states apart. The last two rounds are left in \p Hashes and
/// \p Others.
static void hashInRounds(const Graph &G, bool MayRepeat,
                         std::vector<uint32_t> &Hashes,
                         std::vector<uint32_t> &Others) {
  size_t Size = G.numStates(), Distinct = 1;
  // The bits that the hashes hit estimate how many differ.
  llvm::BitVector Hit(std::min<uint64_t>(4 * Size, INT32_MAX));
  for (unsigned Round = 0; Round != MostHashRounds; ++Round) {
    forEachRange(Size, [&](StateId First, StateId Last) {
      if (!MayRepeat && !G.hasMarks())
        return hashPlainEdges(G, First, Last, Hashes.data(), Others.data());
      SmallVector<uint64_t, 32> Terms;
      auto HashOf = [&](StateId S) -> uint64_t { return Hashes[S]; };
      for (StateId S = First; S != Last; ++S)
        Others[S] = hashEdges(G, S, HashOf, MayRepeat, Terms) >> 32;
    });
    Hashes.swap(Others);
    if (Round % 2 == 0 && Distinct < Size / 8)
      continue;
    Hit.reset();
    uint64_t Bits = Hit.size();
    for (uint64_t Hash : Hashes)
      Hit.set(Hash * Bits >> 32);
    size_t Before = std::exchange(Distinct, Hit.count());
    // If all differ, they hit 4 (1 - e^(-1/4)) bits for each state.
    bool AllDiffer = Distinct > Size * 0.882;
    bool IsSlow = Round >= 8 && Distinct < Size / 16;
    if (AllDiffer || Distinct <= Before + Before / (IsSlow ? 4 : 100))
      return;
  }
}

/// Replaces each of \p Hashes by the lowest state that has it and the same one
/// of \p Others. Most are often seen to be alone by two bitmaps, which fit in
/// the cache where a table does not.
static void findLowest(std::vector<uint32_t> &Hashes,
                       ArrayRef<uint32_t> Others) {
  uint64_t Bits = std::min<uint64_t>(16 * Hashes.size(), INT32_MAX);
  llvm::BitVector Once(Bits), Twice(Bits);
  for (uint64_t Hash : Hashes)
    (Once.test(Hash * Bits >> 32) ? Twice : Once).set(Hash * Bits >> 32);

  InternTable Table(2);
  Graph::Array<StateId> FirstWith;
  SmallVector<uint32_t, 128> Keys, Ids, Waiting;
  for (size_t S = 0; S != Hashes.size(); ++S) {
    if (uint32_t Hash = std::exchange(Hashes[S], S);
        Twice.test(Hash * Bits >> 32)) {
      Waiting.push_back(S);
      Keys.append({Hash, Others[S]});
    }
    if (Waiting.size() != 64 && S + 1 != Hashes.size())
      continue;
    Table.insertAll(Keys, {}, Ids);
    for (auto [State, Id] : llvm::zip_equal(Waiting, Ids)) {
      if (Id == FirstWith.size())
        FirstWith.push_back(State);
      Hashes[State] = FirstWith[Id];
    }
    Keys.clear();
    Ids.clear();
    Waiting.clear();
  }
}

std::vector<StateId> fvs::guessBisimilar(const Diagram &D, const Graph &G) {
  bool MayRepeat = repeatsLabel(D, G);
  auto Hashes = onHugePages<uint32_t>(G.numStates());
  auto Others = onHugePages<uint32_t>(G.numStates());
  for (StateId S : G.states())
    Hashes[S] = G.isFinal(S);
  bool OnlyAscends = llvm::all_of(G.states(), [&](StateId S) {
    return llvm::all_of(G.arcs(S), [&](Graph::Arc A) { return A.To > S; });
  });
  if (OnlyAscends) {
    SmallVector<uint64_t, 32> Terms;
    auto HashOf = [&](StateId S) {
      return llvm::Make_64(Others[S], Hashes[S]);
    };
    for (StateId S : llvm::reverse(G.states())) {
      uint64_t Hash = hashEdges(G, S, HashOf, MayRepeat, Terms);
      Hashes[S] = Hash >> 32;
      Others[S] = Hash;
    }
  } else {
    hashInRounds(G, MayRepeat, Hashes, Others);
  }
  findLowest(Hashes, Others);
  return Hashes;
}

/// Whether \p A and \p B have like edges in the same order.
static bool areAlike(const Graph &G, ArrayRef<StateId> Lowest, StateId A,
                     StateId B) {
  return G.isFinal(A) == G.isFinal(B) && G.arcs(A).size() == G.arcs(B).size() &&
         std::equal(G.edges(A).begin(), G.edges(A).end(), G.edges(B).begin(),
                    [&](Edge Own, Edge Other) {
                      return Own.On == Other.On && Own.Marks == Other.Marks &&
                             Lowest[Own.To] == Lowest[Other.To];
                    });
}

/// Takes those of \p Doubtful out of their blocks that differ from the lowest
/// there. Gives whether there were any.
static bool repair(const Graph &G, std::vector<StateId> &Lowest,
                   ArrayRef<StateId> Doubtful) {
  InternTable Signatures;
  std::vector<StateId> FirstWith, Repaired;
  SmallVector<Edge, 32> Edges;
  SmallVector<uint32_t, 64> Key;
  auto FirstLike = [&](StateId S) {
    Edges.clear();
    for (Edge E : G.edges(S))
      Edges.push_back({E.On, Lowest[E.To], E.Marks});
    std::sort(Edges.begin(), Edges.end());
    Edges.erase(llvm::unique(Edges), Edges.end());
    Key = {Lowest[S], G.isFinal(S)};
    for (const Edge &E : Edges)
      Key.append({E.On, E.To, llvm::Lo_32(E.Marks), llvm::Hi_32(E.Marks)});
    uint32_t Id = Signatures.insert(Key);
    if (Id == FirstWith.size())
      FirstWith.push_back(S);
    return FirstWith[Id];
  };
  llvm::DenseSet<StateId> Known;
  for (StateId S : Doubtful) {
    if (Known.insert(Lowest[S]).second)
      FirstLike(Lowest[S]);
    Repaired.push_back(FirstLike(S));
  }
  bool HasChanged = false;
  for (auto [S, New] : llvm::zip_equal(Doubtful, Repaired))
    HasChanged |= std::exchange(Lowest[S], New) != New;
  return HasChanged;
}

bool fvs::confirmBisimilar(const Graph &G, std::vector<StateId> &Lowest) {
  std::vector<uint8_t> Differs(G.numStates());
  std::vector<StateId> Doubtful;
  for (size_t Round = 0, Most = G.numStates() / 8; Round != MostRepairs;
       ++Round) {
    forEachRange(G.numStates(), [&](StateId First, StateId Last) {
      for (StateId S = First; S != Last; ++S)
        Differs[S] = Lowest[S] != S && !areAlike(G, Lowest, S, Lowest[S]);
    });
    Doubtful.clear();
    llvm::copy_if(G.states(), std::back_inserter(Doubtful),
                  [&](StateId S) { return Differs[S]; });
    if (Doubtful.size() > Most)
      return false;
    if (!repair(G, Lowest, Doubtful))
      return true;
  }
  return false;
}
