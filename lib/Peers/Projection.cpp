//===- Projection.cpp - The peers of a protocol ---------------------------===//

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::peers;

GuardedAutomaton peers::makePeer(Context &Ctx, const Graph &G,
                                 function_ref<Transition(Label)> Make) {
  GuardedAutomaton A;
  for (StateId S : G.states()) {
    A.States.push_back(
        {Ctx.save("s" + std::to_string(S)),
         {},
         llvm::is_contained(G.Starts, S),
         G.isFinal(S) ? ExprBuilder(Ctx).boolean(true) : nullptr});
    for (Edge E : G.edges(S)) {
      Transition &T = A.Transitions.emplace_back(Make(E.On));
      T.From = S;
      T.To = E.To;
    }
  }
  return A;
}

static GuardedAutomaton makeIdlePeer(Context &Ctx) {
  Graph Idle;
  Idle.Starts = {Idle.addState(true)};
  return makePeer(Ctx, Idle, {});
}

namespace {

/// The ways to project a protocol that keep its variables. Each leaves Bodies
/// empty if it does not apply.
struct DataProjection {
  Error run(const GuardedAutomaton &A, bool IsSymbolic);
  Error keepKnown(const Skeleton &S);
  Error hide(const Skeleton &S);
  Expected<std::optional<GuardedAutomaton>> viewOf(const Skeleton &S,
                                                   unsigned Who);
  Expected<std::optional<Explored>> exploreBriefly(const GuardedAutomaton &A);

  Module &M;
  Post &Mail;
  Budget &Limits;
  StringRef Only;
  std::vector<GuardedAutomaton> &Bodies;
};

} // namespace

Expected<std::optional<Explored>>
DataProjection::exploreBriefly(const GuardedAutomaton &A) {
  Budget Brief = Limits;
  Brief.MaxStates = std::min<uint64_t>(Limits.MaxStates, 1 << 20);
  Post Concrete(M.Ctx);
  std::optional<Explored> Flat;
  std::string Ignored;
  if (Error E = takeLimit(
          exploreConversations(M, A, Concrete, Brief).moveInto(Flat), Ignored))
    return E;
  return Flat;
}

/// Each peer keeps the variables that it can know.
Error DataProjection::keepKnown(const Skeleton &S) {
  for (unsigned Who = 0; Who != Mail.Members.size(); ++Who) {
    if (Mail.name(Who) != Only)
      continue;
    auto Exact = projectExactly(S, Mail, Who, Limits);
    if (!Exact || !*Exact)
      return Exact.takeError();
    Bodies.resize(Who, makeIdlePeer(M.Ctx));
    Bodies.push_back(std::move(**Exact));
    return Error::success();
  }
  Expected<Analysis> Found = Analysis::of(S, Mail, Limits, &Bodies);
  if (Found && !(Found->CanAlwaysFinish && Found->meetsConditions()))
    Bodies.clear();
  return Found.takeError();
}

static bool isDeterministic(const Graph &G) {
  llvm::DenseMap<Label, StateId> Targets;
  return llvm::all_of(G.states(), [&](StateId S) {
    Targets.clear();
    return llvm::all_of(G.edges(S), [&](Edge E) {
      return Targets.try_emplace(E.On, E.To).first->second == E.To;
    });
  });
}

/// A peer on its own may guess which step was taken. In a composition a wrong
/// guess would leave it stuck.
Expected<std::optional<GuardedAutomaton>>
DataProjection::viewOf(const Skeleton &S, unsigned Who) {
  auto View = hideOthers(S, Mail, Who, Limits);
  if (!View || !*View)
    return View;
  auto Seen = Skeleton::of(**View, Mail, Limits, /*HasFixedRoutes=*/true);
  if (!Seen)
    return Seen.takeError();
  if (!*Seen)
    return std::nullopt;
  auto Exact = projectExactly(**Seen, Mail, Who, Limits);
  if (!Exact || *Exact)
    return Exact;
  Exact = projectExactly(**Seen, Mail, Who, Limits, /*MayGuess=*/true);
  if (!Exact || (*Exact && !Only.empty()))
    return Exact;
  if (!*Exact)
    return Only.empty() ? std::nullopt : std::move(*View);
  auto Flat = exploreBriefly(**Exact);
  if (!Flat)
    return Flat.takeError();
  return *Flat && isDeterministic((*Flat)->G) && !(*Flat)->HasDeadEnds
             ? std::move(*Exact)
             : std::nullopt;
}

Error DataProjection::hide(const Skeleton &S) {
  std::vector<GuardedAutomaton> Found(Mail.Members.size(), makeIdlePeer(M.Ctx));
  for (auto [Who, Body] : llvm::enumerate(Found)) {
    if (!Only.empty() && Mail.name(Who) != Only)
      continue;
    auto View = viewOf(S, Who);
    if (!View || !*View)
      return View.takeError();
    Body = std::move(**View);
  }
  Bodies = std::move(Found);
  return Error::success();
}

/// With \p IsSymbolic, the values of \p A cannot be spelt out instead.
Error DataProjection::run(const GuardedAutomaton &A, bool IsSymbolic) {
  std::optional<GuardedAutomaton> Routed;
  if (IsSymbolic)
    if (Error E = fixRoutes(M.Ctx, A).moveInto(Routed))
      return E;
  auto Bare = Skeleton::of(Routed ? *Routed : A, Mail, Limits, IsSymbolic);
  if (!Bare || !*Bare)
    return Bare.takeError();
  if (Error E = keepKnown(**Bare))
    return E;
  if (Bodies.empty() && IsSymbolic)
    if (Error E = hide(**Bare))
      return E;
  // A dead end adds no finished trace to one peer, but stalls a composition.
  if (Bodies.empty() || (IsSymbolic && !Only.empty()))
    return Error::success();
  auto Flat = exploreBriefly(A);
  if (Flat && *Flat && (*Flat)->HasDeadEnds)
    Bodies.clear();
  return Flat.takeError();
}

/// Whether every step of \p U gives this argument of \p Ev as a literal.
static bool isLiteral(const Unit &U, const Event *Ev, size_t Index) {
  const auto *A = dyn_cast<GuardedAutomaton>(&U);
  return A && llvm::all_of(A->Transitions, [&](const Transition &T) {
           return T.Ev
                      ? T.Ev != Ev || (Index < T.Args.size() && T.Args[Index] &&
                                       T.Args[Index]->K == Expr::Constant)
                      : T.Body.empty();
         });
}

/// An event of \p U, with the type of an argument that cannot be spelt out.
static std::pair<const Event *, const Type *> findUnlisted(Context &Ctx,
                                                           const Unit &U) {
  std::pair<const Event *, const Type *> Found;
  for (const Event *Ev : U.Shows.Offers)
    for (auto [Index, Param] : llvm::enumerate(Ev->Params))
      if (!canSpellOut(Ctx, *Param.Ty) && !isLiteral(U, Ev, Index) &&
          (!Found.first || !findOpaque(*Found.second)))
        Found = {Ev, Param.Ty};
  return Found;
}

static Error projectValues(Module &M, const Unit &U, Post &Mail, Budget &Limits,
                           std::vector<GuardedAutomaton> &Bodies) {
  auto [Ev, Ty] = findUnlisted(M.Ctx, U);
  std::string Need =
      Ev ? ("the peers of '" + U.Name + "' need every value spelt out, but '" +
            Ev->Name + "' carries ")
               .str()
         : "";
  if (Ev && findOpaque(*Ty))
    return inputError(U.Loc, Need + "the opaque type '" +
                                 findOpaque(*Ty)->str() +
                                 "'; use a range or an enumeration");
  // An `int` is no obstacle if the protocol gives it only a few values.
  Expected<Explored> Flat = exploreConversations(M, U, Mail, Limits);
  if (std::string Reason; !Flat && Ev) {
    if (Error E = takeLimit(Flat.takeError(), Reason))
      return E;
    return limitError(Need + "'" + Ty->str() +
                      "'; use a small range or an enumeration (" + Reason +
                      ")");
  }
  if (!Flat)
    return Flat.takeError();
  if (Flat->G.Starts.empty())
    return inputError(U.Loc, "no conversation of '" + U.Name +
                                 "' ends in a final state, so it has no peers");
  auto All = Ensemble::project(Flat->G, Mail, false, Limits);
  if (!All)
    return All.takeError();
  for (unsigned Who = 0; Who != Mail.Members.size(); ++Who)
    Bodies.push_back(makePeer(M.Ctx, (*All)->Projections[Who], [&](Letter L) {
      const Step &Sent = Mail[L].Sent;
      Transition T = {.Ev = Sent.Ev, .IsReceive = Mail[L].From != Who};
      for (auto [Param, Arg] : llvm::zip_equal(Sent.Ev->Params, Sent.Args))
        T.Args.push_back(ExprBuilder(M.Ctx).constant(Param.Ty, Arg));
      return T;
    }));
  return Error::success();
}

Expected<const Network &> fvs::projectPeers(Module &M, const Unit &U,
                                            Budget &Limits, StringRef Only) {
  if (const Network *Given = networkOf(U))
    return *Given;
  if (!isConversation(U, /*OrOwnEvents=*/true))
    return inputError(U.Loc, "'" + U.Name +
                                 "' has no peers: its steps must be messages, "
                                 "or events at a peer");
  std::vector<GuardedAutomaton> Bodies;
  std::optional<Post> Mail(M.Ctx);
  if (const auto *A = dyn_cast<GuardedAutomaton>(&U))
    if (Error E = DataProjection{M, *Mail, Limits, Only, Bodies}.run(
            *A, findUnlisted(M.Ctx, U).first))
      return E;
  if (Bodies.empty())
    if (Error E = projectValues(M, U, Mail.emplace(M.Ctx), Limits, Bodies))
      return E;

  Network &N = *M.Ctx.create<Network>();
  N.Whole.Name = M.Ctx.save(U.Name.str() + "Peers");
  N.Whole.Loc = U.Loc;
  N.Whole.Shows = {U.Shows.Offers, U.Shows.Observable};
  for (const Peer *P : M.Symbols.peers()) {
    if (llvm::none_of(Mail->Members, [&](Member Own) { return Own.P == P; }))
      continue;
    if (P->IndexTy &&
        M.Ctx.countValues(*P->IndexTy).value_or(UINT64_MAX) > MaxMembers)
      return inputError(P->Loc, "'" + P->Name + "' has more than " +
                                    Twine(MaxMembers) + " members");
    Value Single = 0;
    for (Value Index : P->IndexTy ? M.Ctx.allValues(*P->IndexTy) : Single) {
      size_t Who = llvm::find_if(Mail->Members,
                                 [&](Member Own) {
                                   return Own.P == P && Own.Index == Index;
                                 }) -
                   Mail->Members.begin();
      GuardedAutomaton *Body = M.Ctx.create(
          Who < Bodies.size() ? std::move(Bodies[Who]) : makeIdlePeer(M.Ctx));
      Member &Own = N.Members.emplace_back(Member{P, Index, Body});
      Body->Name = M.Ctx.save(Own.name(M.Ctx));
      Own.Control = M.Ctx.create(
          Variable{Body->Name, M.Ctx.rangeType(0, Body->States.size() - 1)});
    }
  }
  return N;
}

Expected<std::unique_ptr<GuardedAutomaton>>
fvs::isolatePeer(Module &M, const Network &N, StringRef Name) {
  SmallVector<StringRef> Names;
  for (const Member &Own : N.Members)
    Names.push_back(Own.Body->Name);
  size_t Who = llvm::find(Names, Name) - Names.begin();
  if (Who == Names.size())
    return inputError("there is no peer '" + Name + "'; the peers are " +
                      llvm::join(Names, ", "));
  const Member &Own = N.Members[Who];
  auto A = std::make_unique<GuardedAutomaton>(*Own.Body);
  A->Loc = N.Whole.Loc;
  A->Shows = {};
  // Alone, it cannot tell when a receive is enabled.
  llvm::erase_if(A->Fair, [](const Fairness &F) { return F.IsReceive; });
  ExprBuilder B(M.Ctx);
  for (Transition &T : A->Transitions) {
    if (!T.Ev)
      continue;
    const Endpoint &End =
        std::exchange(T.IsReceive, false) ? T.Ev->Receiver : T.Ev->Sender;
    if (End.Index)
      T.Guard = B.conjunction({isMemberAt(M.Ctx, End, Own.Index), T.Guard});
  }
  for (const Event *Ev : M.Symbols.events())
    if (llvm::any_of(A->Transitions, [&](auto &T) { return T.Ev == Ev; }))
      A->Shows.Offers.push_back(Ev);
  return A;
}
