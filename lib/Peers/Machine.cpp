//===- Machine.cpp - Peers as tables, and their synchronous product -------===//

#include "Machine.h"
#include "fvs/Support/InternTable.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;
using namespace fvs::peers;

static void addOnce(SmallVectorImpl<unsigned> &Items, unsigned Item) {
  if (!llvm::is_contained(Items, Item))
    Items.push_back(Item);
}

static unsigned queueOf(const Wiring &Wires, const Message &Sent) {
  return Sent.To == NoMember ? NoMember : Wires.between(Sent.From, Sent.To);
}

Machine::Machine(unsigned Who, Post &Mail, const Wiring &Wires, const Graph &G)
    : Starts(G.Starts), Mail(Mail), Wires(Wires) {
  for (StateId S : G.states()) {
    Local &Here = *States.emplace_back(std::make_unique<Local>());
    Here.IsFinal = G.isFinal(S);
    for (Edge E : G.edges(S)) {
      unsigned Queue = queueOf(Wires, Mail[E.On]);
      if (Mail[E.On].From == Who) {
        Here.Out.push_back({E.On, E.To, Queue});
      } else {
        Here.In.push_back({E.On, E.To});
        addOnce(Here.Reads, Queue);
      }
    }
  }
}

Machine::Machine(unsigned Who, Post &Mail, const Wiring &Wires, Module &M)
    : Mail(Mail), Wires(Wires) {
  const GuardedAutomaton &Body = *Mail.Members[Who].Body;
  Receives.A = std::make_unique<GuardedAutomaton>(Body);
  std::vector<Transition> All = std::exchange(Receives.A->Transitions, {});
  Others.A = std::make_unique<GuardedAutomaton>(*Receives.A);
  for (Transition &T : All) {
    // A member of a family takes only the steps that are routed from it.
    if (T.Ev && !T.IsReceive && T.Ev->Sender.Index)
      T.Guard = ExprBuilder(M.Ctx).conjunction(
          {isMemberAt(M.Ctx, T.Ev->Sender, Mail.Members[Who].Index), T.Guard});
    (T.IsReceive ? Receives : Others).A->Transitions.push_back(std::move(T));
  }
  for (Half *H : {&Receives, &Others})
    H->Sys = llvm::cantFail(System::create(M, *H->A));

  ReadsAt.resize(Body.States.size());
  for (auto [Index, Q] : llvm::enumerate(Wires.Queues))
    if (Q.Ends.To == Who)
      for (const Transition &T : Receives.A->Transitions)
        if (llvm::is_contained(Q.Carries, T.Ev))
          addOnce(ReadsAt[T.From], Index);
  llvm::cantFail(Others.Sys->forEachStart([&](const Successor &Start) {
    if (isStep(Start))
      Starts.push_back(number(Start.To));
    return Error::success();
  }));
}

bool Machine::isStep(const Successor &Next) {
  if (Next.Fault && Fault.empty())
    Fault = Next.Fault->Message;
  return !Next.Fault;
}

StateId Machine::number(const State &S) {
  auto [Entry, IsNew] = Numbers.try_emplace(Mail.Ctx.tuple(S), States.size());
  if (IsNew) {
    Tuples.push_back(Entry->first);
    States.emplace_back();
  }
  return Entry->second;
}

void Machine::tabulate(StateId S) {
  State Now(Mail.Ctx.parts(Tuples[S]));
  auto Here = std::make_unique<Local>();
  // A member that counts without end must not keep the model checker waiting.
  constexpr StateId MostStates = 1 << 18;
  if (S >= MostStates) {
    Fault = "it has more than " + std::to_string(MostStates) + " states";
    States[S] = std::move(Here);
    return;
  }
  Here->IsFinal = Others.Sys->isFinal(Now).Val;
  Here->Reads = ReadsAt[Now[0]];
  for (const Successor &Next : Others.Sys->successors(Now)) {
    if (!isStep(Next))
      continue;
    if (Next.isInternal())
      Here->Out.push_back({InternalLabel, number(Next.To)});
    else if (std::optional<Letter> L = Mail.letter(Next.Taken))
      Here->Out.push_back({*L, number(Next.To), queueOf(Wires, Mail[*L])});
    else
      Fault = "the route of " + Next.Taken.str(Mail.Ctx) + " names no peer";
  }
  States[S] = std::move(Here);
}

ArrayRef<Machine::Arc> Machine::take(StateId S, Letter L) {
  SmallVectorImpl<Arc> &In = States[S]->In;
  Arc *First = llvm::partition_point(In, [&](Arc A) { return A.On < L; });
  if (LLVM_UNLIKELY(First == In.end() || First->On != L)) {
    if (!Receives.Sys)
      return {};
    SmallVector<Arc, 2> Found;
    for (const Successor &Next :
         Receives.Sys->successors(State(Mail.Ctx.parts(Tuples[S])),
                                  StepFilter::exactly(Mail[L].Sent)))
      if (isStep(Next))
        Found.push_back({L, number(Next.To)});
    if (Found.empty())
      Found.push_back({L, NoState});
    First = In.insert(First, Found.begin(), Found.end());
  }
  Arc *End = First + 1;
  while (End != In.end() && End->On == L)
    ++End;
  return {First, First->To == NoState ? First : End};
}

Expected<std::unique_ptr<Ensemble>>
Ensemble::project(const Graph &G, Post &Mail, bool IsPairwise, Budget &Limits) {
  auto All = std::make_unique<Ensemble>(Ensemble{Mail, Wiring(IsPairwise)});
  for (Letter L : G.labels()) {
    const Message &Sent = Mail[L];
    if (Sent.From == Sent.To)
      return limitError(Mail.name(Sent.To) + " sends " + Mail.text(L) +
                        " to itself, so it has no projection");
    if (Sent.To != NoMember)
      All->Wires.connect(Sent.From, Sent.To, *Sent.Sent.Ev);
  }
  for (unsigned Who = 0; Who != Mail.Members.size(); ++Who) {
    Graph &Seen = All->Projections.emplace_back();
    if (Error E = projectLetters(G, Mail, Who, Limits).moveInto(Seen))
      return E;
    All->Members.emplace_back(Who, Mail, All->Wires, Seen);
  }
  return All;
}

std::unique_ptr<Ensemble> Ensemble::of(Module &M, const Network &N, Post &Mail,
                                       bool IsPairwise) {
  auto All =
      std::make_unique<Ensemble>(Ensemble{Mail, Wiring(M.Ctx, N, IsPairwise)});
  for (unsigned Who = 0; Who != N.Members.size(); ++Who)
    All->Members.emplace_back(Who, Mail, All->Wires, M);
  return All;
}

Error Ensemble::forEachStart(function_ref<Error(ArrayRef<StateId>)> Visit) {
  if (llvm::any_of(Members, [](Machine &M) { return M.Starts.empty(); }))
    return Error::success();
  SmallVector<size_t> Choices(Members.size());
  SmallVector<StateId> States(Members.size());
  for (;;) {
    for (auto [S, Own, Choice] : llvm::zip_equal(States, Members, Choices))
      S = Own.Starts[Choice];
    if (Error E = Visit(States))
      return E;
    size_t Who = 0;
    while (Who != Members.size() &&
           ++Choices[Who] == Members[Who].Starts.size())
      Choices[Who++] = 0;
    if (Who == Members.size())
      return Error::success();
  }
}

Error Ensemble::checkFaults() const {
  for (auto [Who, Own] : llvm::enumerate(Members))
    if (!Own.Fault.empty())
      return limitError("a run of " + Mail.name(Who) +
                        " stops short: " + Own.Fault);
  return Error::success();
}

bool Ensemble::hasMailboxes() const {
  llvm::BitVector Reads(Members.size());
  for (const Wiring::Queue &Q : Wires.Queues) {
    if (Q.Ends.IsLossy || Reads[Q.Ends.To])
      return false;
    Reads.set(Q.Ends.To);
  }
  return true;
}

Expected<Product> peers::synchronize(Ensemble &All, const Graph *Protocol,
                                     Budget &Limits) {
  // Peers that have left the protocol can multiply without end.
  constexpr size_t MostStrays = 1 << 17;
  Product Result;
  Graph &G = Result.G;
  const Post &Mail = All.Mail;
  // A state of each member, and then of the protocol.
  InternTable Tuples(All.Members.size() + 1);
  SmallVector<StateId> Now, Next;
  if (Error E = All.forEachStart([&](ArrayRef<StateId> States) {
        Now.assign(States.begin(), States.end());
        Now.push_back(Protocol ? Protocol->Starts[0] : NoState);
        G.Starts.push_back(Tuples.insert(Now));
        return Limits.check(Tuples.size(), "the peers' product");
      }))
    return E;

  size_t Strays = 0;
  auto Refute = [&](Condition &C, const Twine &Detail) {
    if (*C.Holds)
      C = {C.Name, false, Detail.str(), pathTo(G, G.numStates() - 1, Mail)};
  };
  for (StateId S = 0; S != Tuples.size() && Strays <= MostStrays; ++S) {
    if (Error E = Limits.check(Tuples.size(), "the peers' product"))
      return E;
    Now.assign(Tuples[S].begin(), Tuples[S].end());
    bool IsFinal = true;
    for (auto [Own, At] : llvm::zip(All.Members, Now))
      IsFinal &= Own.at(At).IsFinal;
    G.addState(IsFinal);
    Strays += Protocol && Now.back() == NoState;
    if (Protocol && IsFinal &&
        (Now.back() == NoState || !Protocol->isFinal(Now.back())))
      Refute(Result.Lossless,
             "the peers finish a conversation that the protocol lacks");
    for (auto [Who, Own] : llvm::enumerate(All.Members))
      for (Machine::Arc Out : Own.at(Now[Who]).Out) {
        Next = Now;
        Next[Who] = Out.To;
        if (Protocol)
          Next.back() = follow(*Protocol, Now.back(), Out.On);
        if (Out.Queue == NoMember) {
          G.addEdge(Out.On, Tuples.insert(Next));
          continue;
        }
        unsigned To = Mail[Out.On].To;
        ArrayRef<Machine::Arc> Takes;
        if (To != Who)
          Takes = All.Members[To].take(Now[To], Out.On);
        if (Takes.empty() && *Result.Compatible.Holds)
          Refute(Result.Compatible, Mail.name(Who) + " can send " +
                                        Mail.text(Out.On) + ", which " +
                                        Mail.name(To) + " cannot take yet");
        for (Machine::Arc In : Takes) {
          Next[To] = In.To;
          G.addEdge(Out.On, Tuples.insert(Next));
        }
      }
  }
  if (Error E = All.checkFaults())
    return E;
  Result.IsWhole = G.numStates() == Tuples.size();
  for (Condition *C : {&Result.Lossless, &Result.Compatible})
    if (!Result.IsWhole && *C->Holds)
      C->Holds.reset();
  return Result;
}

StringRef peers::breachOfAutonomy(bool Sends, bool Receives, bool IsFinal) {
  return Sends && Receives     ? "can both act and receive"
         : IsFinal && Sends    ? "can both stop and act"
         : IsFinal && Receives ? "can both stop and receive"
                               : "";
}

static Condition checkAutonomy(Ensemble &All) {
  for (auto [Who, Own] : llvm::enumerate(All.Members))
    for (StateId S = 0; S != Own.size(); ++S) {
      const Machine::Local &Here = Own.at(S);
      StringRef Breach =
          breachOfAutonomy(!Here.Out.empty(), !Here.In.empty(), Here.IsFinal);
      if (!Breach.empty())
        return {"autonomy", false, All.Mail.name(Who) + " " + Breach.str(),
                pathTo(All.Projections[Who], S, All.Mail)};
    }
  return {"autonomy"};
}

Expected<Analysis> Analysis::of(const Graph &G, Post &Mail, bool IsPairwise,
                                Budget &Limits) {
  Analysis Result;
  if (Error E =
          projectLetters(G, Mail, NoMember, Limits).moveInto(Result.Protocol))
    return E;
  if (Error E = Ensemble::project(Result.Protocol, Mail, IsPairwise, Limits)
                    .moveInto(Result.Peers))
    return E;
  Expected<Product> Joined =
      synchronize(*Result.Peers, &Result.Protocol, Limits);
  if (!Joined)
    return Joined.takeError();
  Result.Conditions = {Joined->Lossless, Joined->Compatible,
                       checkAutonomy(*Result.Peers)};
  if (!Result.meetsConditions())
    return Result;
  StateId Size = Joined->G.numStates();
  Expected<Graph> Live = trim(std::move(Joined->G), Limits);
  if (!Live)
    return Live.takeError();
  Result.CanAlwaysFinish = Live->numStates() == Size;
  return Result;
}

Expected<Analysis> Analysis::of(const Skeleton &S, Post &Mail, Budget &Limits,
                                std::vector<GuardedAutomaton> *Bodies) {
  Expected<Analysis> Result =
      of(S.withLetters(), Mail, /*IsPairwise=*/false, Limits);
  if (Result)
    if (Error E = checkGuards(S, Mail, Limits,
                              Result->Conditions.emplace_back(), Bodies))
      return E;
  return Result;
}

bool Analysis::meetsConditions() const {
  return llvm::all_of(Conditions,
                      [](const Condition &C) { return C.Holds == true; });
}
