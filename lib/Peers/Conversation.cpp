//===- Conversation.cpp - Graphs of concrete messages ---------------------===//

#include "Conversation.h"
#include "fvs/Analysis/Components.h"
#include "fvs/Engine/StateSpace.h"
#include "fvs/Support/InternTable.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;
using namespace fvs::peers;

bool fvs::isConversation(const Unit &U, bool OrOwnEvents) {
  return U.isSystem() && !networkOf(U) && !U.Shows.Offers.empty() &&
         llvm::all_of(U.Shows.Offers, [&](const Event *E) {
           return OrOwnEvents ? E->Sender.P : E->Receiver.P;
         });
}

SmallVector<unsigned, 2> peers::routingArguments(const Event &Ev) {
  SmallVector<unsigned, 2> Found;
  for (const Expr *Index : {Ev.Sender.Index, Ev.Receiver.Index})
    if (Index)
      Index->walk([&](const Expr &E) {
        if (E.K == Expr::Argument && !llvm::is_contained(Found, E.Imm))
          Found.push_back(E.Imm);
      });
  return Found;
}

const Expr *peers::isMemberAt(Context &Ctx, const Endpoint &End, Value Index) {
  ExprBuilder B(Ctx);
  return End.Index ? B.test(Expr::Equal,
                            {End.Index, B.constant(End.Index->Ty, Index)})
                   : nullptr;
}

std::optional<unsigned> Post::member(const Endpoint &End, const Step &S) {
  if (!End.P)
    return NoMember;
  std::optional<Value> Index = indexAt(Ctx, End, S);
  if (!Index)
    return std::nullopt;
  for (auto [Who, Known] : llvm::enumerate(Members))
    if (Known.P == End.P && Known.Index == *Index)
      return Who;
  Members.push_back({End.P, *Index});
  return Members.size() - 1;
}

std::optional<Letter> Post::letter(const Step &S, bool IsBare) {
  std::pair Key(S.Ev, Ctx.tuple(S.Args));
  if (Letter Known = Letters.lookup(Key))
    return Known;
  std::optional<unsigned> From = member(S.Ev->Sender, S);
  std::optional<unsigned> To = member(S.Ev->Receiver, S);
  if (!From || !To || *From == NoMember)
    return std::nullopt;
  Messages.push_back({IsBare ? Step{S.Ev} : Step{S.Ev, S.Args}, *From, *To});
  return Letters[Key] = FirstLetter + Messages.size() - 1;
}

std::string Post::text(Letter L) const {
  const Step &S = (*this)[L].Sent;
  return S.Args.empty() ? S.Ev->Name.str() : S.str(Ctx);
}

std::vector<unsigned> Post::inOrder(const Module &M) const {
  std::vector<unsigned> Order;
  for (const Peer *P : M.Symbols.peers()) {
    size_t First = Order.size();
    for (auto [Who, Known] : llvm::enumerate(Members))
      if (Known.P == P)
        Order.push_back(Who);
    std::sort(Order.begin() + First, Order.end(), [&](unsigned A, unsigned B) {
      return Members[A].Index < Members[B].Index;
    });
  }
  return Order;
}

Expected<Explored> peers::exploreConversations(Module &M, const Unit &U,
                                               Post &Mail, Budget &Limits) {
  auto Sys = System::create(M, U);
  if (!Sys)
    return Sys.takeError();
  auto Created = StateSpace::create(**Sys, {.KeepGraph = true}, Limits);
  if (!Created)
    return Created.takeError();
  StateSpace &Space = **Created;
  if (Error E = Space.grow())
    return E;
  for (const StateSpace::Note &N : Space.notes())
    if (N.K == StateSpace::Note::Fault &&
        N.Invariant == StateSpace::Note::NoInvariant)
      return limitError("a run of '" + U.Name + "' stops short: " +
                        Space.moves()[N.Made].Fault->Message);

  std::vector<Letter> Letters;
  for (const Move &Made : Space.moves()) {
    std::optional<Letter> L = Made.Fault || Made.isInternal()
                                  ? InternalLabel
                                  : Mail.letter(Made.Taken);
    if (!L)
      return limitError("the route of " + Made.Taken.str(M.Ctx) +
                        " names no peer");
    if (Mail.Members.size() > MaxMembers)
      return limitError("'" + U.Name + "' has more than " + Twine(MaxMembers) +
                        " peers");
    Letters.push_back(*L);
  }
  Graph G;
  llvm::append_range(G.Starts, llvm::seq(Space.numStarts()));
  for (StateId S = 0; S != Space.size(); ++S) {
    G.addState(Space.isFinal(S));
    for (StateSpace::Arc A : Space.arcs(S))
      G.addEdge(Letters[A.Made], A.To);
  }
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  bool HasDeadEnds = G.numStates() != Space.size();
  return Explored{std::move(G), HasDeadEnds};
}

namespace {

/// A graph with its erased edges contracted: a cycle of them is one node, and
/// so is a stretch in which nothing visible can happen. An idle peer then costs
/// nothing, however long the others talk.
struct Contracted {
  struct Arc {
    Letter On;
    uint32_t To;
    Label Original;
    auto operator<=>(const Arc &) const = default;
  };
  struct Node {
    bool IsFinal = false;
    SmallVector<uint32_t, 2> Erased;
    SmallVector<Arc, 1> Visible;
  };

  Contracted(const Graph &G, function_ref<Letter(Label)> Rename);

  std::vector<Node> Nodes;
  std::vector<uint32_t> NodeOf;
};

} // namespace

Contracted::Contracted(const Graph &G, function_ref<Letter(Label)> Rename)
    : NodeOf(G.numStates()) {
  Graph Erased;
  for (StateId S : G.states()) {
    Erased.addState(false);
    for (Edge E : G.edges(S))
      if (Rename(E.On) == InternalLabel)
        Erased.addEdge(E);
  }
  Components Parts(Erased);
  for (uint32_t C = 0; C != Parts.size(); ++C) {
    Node N;
    for (StateId S : Parts.states(C)) {
      N.IsFinal |= G.isFinal(S);
      for (Edge E : G.edges(S))
        if (Letter L = Rename(E.On); L != InternalLabel)
          N.Visible.push_back({L, E.To, E.On});
        else if (Parts.of(E.To) != C)
          N.Erased.push_back(NodeOf[E.To]);
    }
    llvm::sort(N.Erased);
    N.Erased.erase(llvm::unique(N.Erased), N.Erased.end());
    bool IsIdle = N.Visible.empty() && N.Erased.size() == 1 &&
                  (!N.IsFinal || Nodes[N.Erased[0]].IsFinal);
    for (StateId S : Parts.states(C))
      NodeOf[S] = IsIdle ? N.Erased[0] : Nodes.size();
    if (!IsIdle)
      Nodes.push_back(std::move(N));
  }
  for (Node &N : Nodes)
    for (Arc &A : N.Visible)
      A.To = NodeOf[A.To];
}

Expected<Graph>
peers::determinizeLetters(const Graph &G, function_ref<Letter(Label)> Rename,
                          Budget &Limits,
                          function_ref<Label(ArrayRef<Label>)> Merge) {
  Graph Result;
  if (G.Starts.empty())
    return Result;
  Contracted Small(G, Rename);
  InternTable Subsets;
  SmallVector<uint32_t> Nodes;
  auto Intern = [&] {
    llvm::sort(Nodes);
    Nodes.erase(llvm::unique(Nodes), Nodes.end());
    return Subsets.insert(Nodes);
  };
  for (StateId S : G.Starts)
    Nodes.push_back(Small.NodeOf[S]);
  Result.Starts = {Intern()};

  std::vector<StateId> SeenIn(Small.Nodes.size(), NoState);
  SmallVector<Contracted::Arc> Arcs;
  SmallVector<Label> Merged;
  for (StateId S = 0; S != Subsets.size(); ++S) {
    if (Error E = Limits.check(Subsets.size(), "a peer's projection"))
      return E;
    bool IsFinal = false;
    Arcs.clear();
    for (Nodes.assign(Subsets[S].begin(), Subsets[S].end()); !Nodes.empty();)
      if (uint32_t N = Nodes.pop_back_val(); std::exchange(SeenIn[N], S) != S) {
        IsFinal |= Small.Nodes[N].IsFinal;
        Arcs.append(Small.Nodes[N].Visible);
        Nodes.append(Small.Nodes[N].Erased);
      }
    llvm::sort(Arcs);
    Result.addState(IsFinal);
    for (const auto *A = Arcs.begin(); A != Arcs.end();) {
      Letter On = A->On;
      Nodes.clear();
      for (Merged.clear(); A != Arcs.end() && A->On == On; ++A) {
        Nodes.push_back(A->To);
        Merged.push_back(A->Original);
      }
      Result.addEdge(Merge ? Merge(Merged) : On, Intern());
    }
  }
  return Result;
}

Expected<Graph> peers::minimizeLetters(const Graph &G, Budget &Limits) {
  Diagram D;
  DimId Dim = D.addDimension(0, UINT32_MAX);
  Graph Sets;
  Sets.Starts = G.Starts;
  for (StateId S : G.states()) {
    Sets.addState(G.isFinal(S));
    for (Edge E : G.edges(S))
      Sets.addEdge(D.equals(Dim, E.On), E.To);
  }
  if (Error E = quotient(D, Sets, Limits).moveInto(Sets))
    return E;
  Graph Result;
  Result.Starts = Sets.Starts;
  SmallVector<Edge> Edges;
  for (StateId S : Sets.states()) {
    Edges.clear();
    for (Edge E : Sets.edges(S))
      D.forEachCube(E.On, [&](Diagram::Cube C) {
        for (Value L : llvm::seq_inclusive(C[0].second.Low, C[0].second.High))
          Edges.push_back({Letter(L), E.To});
        return true;
      });
    llvm::sort(Edges);
    Result.addState(Sets.isFinal(S), Edges);
  }
  return Result;
}

Expected<Graph> peers::projectLetters(const Graph &G, const Post &Mail,
                                      unsigned Who, Budget &Limits) {
  Expected<Graph> Seen = determinizeLetters(
      G,
      [&](Letter L) {
        return Who == NoMember || Mail.involves(L, Who) ? L : InternalLabel;
      },
      Limits);
  return Seen ? minimizeLetters(*Seen, Limits) : Seen.takeError();
}

StateId peers::follow(const Graph &G, StateId From, Letter L) {
  if (From == NoState)
    return NoState;
  EdgeId Low = G.firstEdge(From);
  for (EdgeId High = G.endEdge(From); Low != High;) {
    EdgeId Middle = Low + (High - Low) / 2;
    Edge E = G.edge(Middle);
    if (E.On == L)
      return E.To;
    if (E.On < L)
      Low = Middle + 1;
    else
      High = Middle;
  }
  return NoState;
}

std::vector<std::string> peers::pathTo(const Graph &G, StateId Target,
                                       const Post &Mail) {
  // The edge by which each state is first reached, turned round.
  std::vector<Edge> Back(G.numStates());
  std::vector<StateId> Order(G.Starts.begin(), G.Starts.end());
  for (StateId S : Order)
    Back[S].To = S;
  for (size_t Next = 0; Back[Target].To == NoState; ++Next)
    for (Edge E : G.edges(Order[Next]))
      if (E.To < G.numStates() && Back[E.To].To == NoState) {
        Back[E.To] = {E.On, Order[Next]};
        Order.push_back(E.To);
      }
  std::vector<std::string> Path;
  for (StateId S = Target; Back[S].To != S; S = Back[S].To)
    if (Back[S].On != InternalLabel)
      Path.push_back(Mail.text(Back[S].On));
  std::reverse(Path.begin(), Path.end());
  return Path;
}

/// The step of \p T, with 0 for each argument that its route does not read.
static Step routeOf(const Transition &T) {
  Step S = {T.Ev};
  S.Args.resize(T.Args.size());
  for (unsigned Index : routingArguments(*T.Ev))
    S.Args[Index] = T.Args[Index]->Imm;
  return S;
}

Expected<std::optional<Skeleton>> Skeleton::of(const GuardedAutomaton &A,
                                               Post &Mail, Budget &Limits,
                                               bool HasFixedRoutes) {
  Skeleton Result{A};
  std::vector<SmallVector<Edge, 2>> Edges(A.States.size());
  for (auto [Index, T] : llvm::enumerate(A.Transitions)) {
    bool IsInternal = !T.Ev || T.Ev->IsInternal;
    if (!IsInternal && !HasFixedRoutes &&
        (T.Ev->Sender.Index || T.Ev->Receiver.Index))
      return std::nullopt;
    std::optional<Letter> L =
        IsInternal ? InternalLabel : Mail.letter(routeOf(T), /*IsBare=*/true);
    if (!L)
      return std::nullopt;
    Result.Letters.push_back(*L);
    Edges[T.From].push_back({Label(FirstLetter + Index), T.To});
  }
  for (auto [Id, State] : llvm::enumerate(A.States)) {
    Result.G.addState(State.Final, Edges[Id]);
    if (State.IsStart)
      Result.G.Starts.push_back(Id);
  }
  if (Error E = trim(std::move(Result.G), Limits).moveInto(Result.G))
    return E;
  if (Result.G.Starts.empty())
    return std::nullopt;
  // A state that has no edge is a final start, and any such will do.
  auto IsLone = [](const ControlState &S) { return S.IsStart && S.Final; };
  Result.Controls.assign(Result.G.numStates(),
                         llvm::find_if(A.States, IsLone) - A.States.begin());
  for (StateId S : Result.G.states())
    for (Edge E : Result.G.edges(S)) {
      Result.Controls[S] = Result.transition(E.On).From;
      Result.Controls[E.To] = Result.transition(E.On).To;
    }
  return Result;
}

Graph Skeleton::withLetters() const {
  Graph Result;
  Result.Starts = G.Starts;
  for (StateId S : G.states()) {
    Result.addState(G.isFinal(S));
    for (Edge E : G.edges(S))
      Result.addEdge(letter(E.On), E.To);
  }
  return Result;
}
