//===- Projection.cpp - The peers of a protocol, and their .ga file -------===//

#include "Machine.h"
#include "fvs/Support/Lexer.h"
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

/// Leaves \p Bodies empty unless peers that keep the variables are known to do
/// all that those with every value spelt out do.
static Error projectWithData(Module &M, const GuardedAutomaton &A, Post &Mail,
                             Budget &Limits, StringRef Only,
                             std::vector<GuardedAutomaton> &Bodies) {
  Expected<std::optional<Skeleton>> Bare = Skeleton::of(A, Mail, Limits);
  if (!Bare || !*Bare || (*Bare)->G.Starts.empty())
    return Bare.takeError();
  unsigned Who = 0;
  while (Who != Mail.Members.size() && Mail.name(Who) != Only)
    ++Who;
  bool CanAlwaysFinish = true;
  if (Who != Mail.Members.size()) {
    auto Exact = projectExactly(**Bare, Mail, Who, Limits);
    if (!Exact || !*Exact)
      return Exact.takeError();
    Bodies.resize(Who, makeIdlePeer(M.Ctx));
    Bodies.push_back(std::move(**Exact));
  } else {
    Expected<Analysis> Found =
        Analysis::of((*Bare)->withLetters(), Mail, false, Limits);
    if (!Found)
      return Found.takeError();
    CanAlwaysFinish = Found->CanAlwaysFinish;
    Condition Guards;
    if (Error E = checkGuards(**Bare, Mail, Limits, Guards, &Bodies))
      return E;
    if (!*Guards.Holds) {
      Bodies.clear();
      return Error::success();
    }
  }
  // Where there are too many values to spell out, these peers are all there is.
  Budget Brief = Limits;
  Brief.MaxStates = std::min<uint64_t>(Limits.MaxStates, 1 << 20);
  Post Concrete(M.Ctx);
  Expected<Explored> Flat = exploreConversations(M, A, Concrete, Brief);
  if (Flat && (Flat->HasDeadEnds || !CanAlwaysFinish))
    Bodies.clear();
  std::string Ignored;
  return takeLimit(Flat.takeError(), Ignored);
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

/// A search makes up the values of an opaque type, and peers that knew only
/// those would reject every real one.
static Error refuseOpaque(const Unit &U) {
  for (const Event *Ev : U.Shows.Offers)
    for (auto [Index, Param] : llvm::enumerate(Ev->Params)) {
      const Type *Opaque = nullptr;
      Param.Ty->walk([&](const Type &Part) {
        if (Part.K == Type::Opaque)
          Opaque = &Part;
      });
      if (Opaque && !isLiteral(U, Ev, Index))
        return inputError(U.Loc, "projecting '" + U.Name +
                                     "' needs every value spelt out, but '" +
                                     Ev->Name + "' carries the opaque type '" +
                                     Opaque->str() +
                                     "'; use a range or an enumeration");
    }
  return Error::success();
}

static Error projectValues(Module &M, const Unit &U, Post &Mail, Budget &Limits,
                           std::vector<GuardedAutomaton> &Bodies) {
  if (Error E = refuseOpaque(U))
    return E;
  Expected<Explored> Flat = exploreConversations(M, U, Mail, Limits);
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
    if (Error E = projectWithData(M, *A, *Mail, Limits, Only, Bodies))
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
      T.Guard = B.conjunction(
          {B.test(Expr::Equal,
                  {End.Index, B.constant(End.Index->Ty, Own.Index)}),
           T.Guard});
  }
  for (const Event *Ev : M.Symbols.events())
    if (llvm::any_of(A->Transitions, [&](auto &T) { return T.Ev == Ev; }))
      A->Shows.Offers.push_back(Ev);
  return A;
}

namespace {
/// Prints as a name of the source languages.
struct Named {
  StringRef Name;
  friend raw_ostream &operator<<(raw_ostream &OS, Named N) {
    printName(OS, N.Name);
    return OS;
  }
};
} // namespace

static void printStatements(raw_ostream &OS, Context &Ctx,
                            ArrayRef<Stmt> Body) {
  OS << " {";
  for (const Stmt &S : Body) {
    if (S.K == Stmt::Assign) {
      OS << ' ' << S.Place->str(Ctx) << " = " << S.Val->str(Ctx) << ';';
      continue;
    }
    if (S.K == Stmt::Let)
      // A `let` lasts to the end of its block.
      OS << " if true { let " << Named{S.Var->Name} << ": " << S.Var->Ty->str()
         << " = " << S.Val->str(Ctx) << "; if true";
    else if (S.K == Stmt::Forall)
      OS << " forall " << Named{S.Var->Name} << " in " << S.Val->str(Ctx);
    else
      OS << " if (" << S.Val->str(Ctx) << ')';
    printStatements(OS, Ctx, S.Body);
    if (!S.Else.empty())
      printStatements(OS << " else", Ctx, S.Else);
    if (S.K == Stmt::Let)
      OS << " }";
  }
  OS << " }";
}

std::string peers::spell(Context &Ctx, const Transition &T) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  OS << (T.IsReceive ? "?" : T.Ev->Receiver.P ? "!" : "") << Named{T.Ev->Name};
  if (llvm::any_of(T.Args, std::identity())) {
    llvm::ListSeparator Comma;
    OS << '(';
    for (const Expr *Arg : T.Args)
      OS << Comma << (Arg ? Arg->str(Ctx) : "_");
    OS << ')';
  }
  if (T.Guard)
    OS << " [" << T.Guard->str(Ctx) << ']';
  if (!T.Body.empty())
    printStatements(OS, Ctx, T.Body);
  return Text;
}

static void printDeclarations(Module &M, raw_ostream &OS) {
  auto PrintParams = [&](const auto &Params, auto Describe) {
    llvm::ListSeparator Comma;
    OS << '(';
    for (const auto &Param : Params)
      OS << Comma << Named{Describe(Param).Name} << ": "
         << Describe(Param).Ty->str();
    OS << ')';
  };
  auto PrintEnd = [&](StringRef Before, const Endpoint &End) {
    OS << Before << Named{End.P->Name};
    if (End.Index)
      OS << '[' << End.Index->str(M.Ctx) << ']';
  };
  for (const Type *T : M.Types) {
    T->print(OS << "type " << Named{T->Name} << " = ", /*Expand=*/true);
    OS << ";\n";
  }
  for (const Function *F : M.Functions) {
    OS << "fn " << Named{F->Name};
    PrintParams(F->Params, [](const Variable *V) { return *V; });
    OS << ": " << F->Body->Ty->str() << " = " << F->Body->str(M.Ctx) << ";\n";
  }
  for (const Peer *P : M.Symbols.peers())
    OS << "peer " << Named{P->Name}
       << (P->IndexTy ? "[" + P->IndexTy->str() + "];\n" : ";\n");
  for (const Event *Ev : M.Symbols.events()) {
    OS << (Ev->Receiver.P ? "message " : "event ") << Named{Ev->Name};
    if (!Ev->Params.empty())
      PrintParams(Ev->Params, [](Field F) { return F; });
    if (Ev->Sender.P)
      PrintEnd(Ev->Receiver.P ? ": " : " at ", Ev->Sender);
    if (Ev->Receiver.P)
      PrintEnd(" -> ", Ev->Receiver);
    OS << ";\n";
  }
}

static void printMember(Context &Ctx, const Member &Own, raw_ostream &OS) {
  const GuardedAutomaton &A = *Own.Body;
  OS << "  peer " << Named{Own.P->Name};
  if (Own.P->IndexTy)
    OS << '[' << Ctx.str(*Own.P->IndexTy, Own.Index) << ']';
  OS << " {\n";
  for (const StateVariable &V : A.Variables)
    OS << "    var " << Named{V.Var->Name} << ": " << V.Var->Ty->str() << " = "
       << (V.Initial ? V.Initial->str(Ctx) : "any")
       << (V.Where ? " where " + V.Where->str(Ctx) : "") << ";\n";
  for (const ControlState &S : A.States)
    OS << (S.IsStart ? "    initial " + S.Name + ";\n" : Twine());
  for (const ControlState &S : A.States)
    OS << (S.Final ? "    final " + S.Name + ";\n" : Twine());
  for (const Transition &T : A.Transitions)
    OS << "    " << A.States[T.From].Name << " -> " << A.States[T.To].Name
       << ": " << spell(Ctx, T) << ";\n";
  OS << "  }\n";
}

Error fvs::writeProjections(Module &M, ArrayRef<const Unit *> Systems,
                            Budget &Limits, raw_ostream &OS) {
  SmallVector<const Network *> All;
  for (const Unit *U : Systems) {
    if (networkOf(*U))
      return inputError(U->Loc, "'" + U->Name + "' is a composition already");
    Expected<const Network &> N = projectPeers(M, *U, Limits);
    if (!N)
      return N.takeError();
    All.push_back(&*N);
  }
  if (All.empty())
    return inputError("the input has no protocol to project");
  Limits.clearProgress();
  printDeclarations(M, OS);
  for (const Network *N : All) {
    OS << "\ncomposition " << Named{N->Whole.Name} << " {\n";
    for (const Member &Own : N->Members)
      printMember(M.Ctx, Own, OS);
    OS << "}\n";
  }
  return Error::success();
}
