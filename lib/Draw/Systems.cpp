//===- Systems.cpp - Systems as graphs, with a run in red -----------------===//

#include "fvs/Draw/Draw.h"
#include "fvs/Draw/Spelling.h"
#include "fvs/Engine/LowerNetwork.h"
#include "fvs/Format/DOT.h"
#include "fvs/IR/LabelPrinter.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::draw;

/// How many steps an arrow lists in a graph of states, how many numbers stand
/// before one step, and how many steps of a trace are listed.
static constexpr size_t MostSteps = 6, MostNumbers = 4, MostListed = 40;
/// A state with a longer description shows only what changed.
static constexpr size_t MostStateLength = 110;

Error Options::tooLarge(StringRef Name, const Twine &Advice) const {
  return limitError("'" + Name + "' has more than " + Twine(MaxNodes) +
                    " nodes or " + Twine(ArrowsPerNode * MaxNodes) +
                    " arrows, too many to read; " + Advice +
                    ", or raise --max-nodes");
}

namespace {

/// The steps of a panel. Those between the same two nodes share an arrow.
class Steps {
public:
  struct Entry {
    Lines Text;
    bool IsInternal = false;
    /// For each time that the run takes it, Run::Leg::Number.
    llvm::SmallSetVector<size_t, 2> Taken;
  };

  /// The reference lasts.
  Entry &add(unsigned From, unsigned To, Lines Text, bool IsInternal);
  size_t numArrows() const { return Between.size(); }
  void addTo(Panel &P, size_t MostEntries = SIZE_MAX) const;

private:
  std::deque<Entry> Entries;
  llvm::MapVector<std::pair<unsigned, unsigned>, SmallVector<Entry *, 1>>
      Between;
  llvm::StringMap<Entry *> Known;
};

class SystemDrawing {
public:
  SystemDrawing(Picture &Whole, Module &M, const Unit &U, const Options &Opts,
                Budget &Limits)
      : Whole(Whole), M(M), U(U), Opts(Opts), Limits(Limits) {}
  Error draw(const Counterexample *Shown);

private:
  /// The transition that a leg of the run takes, if it is in this automaton.
  using Finder = function_ref<std::optional<size_t>(size_t Leg)>;

  Panel &addPanel(StringRef Kind, StringRef Name);
  void addTrace(const Counterexample &Shown);
  Error addSource(Panel &P, const GuardedAutomaton &A, unsigned ControlSlot,
                  Finder Find);
  Error addPeers(const Network &N);
  void addWiring(const Network &N);
  Error addFlat(const Automaton &A);
  /// \p From is the state from which it was first reached, if any.
  Node describe(const State &S, const State *From);
  Error addStates();
  Error tooManyStates() const;

  Picture &Whole;
  Module &M;
  const Unit &U;
  const Options &Opts;
  Budget &Limits;
  std::optional<LoweredNetwork> Lowered;
  std::unique_ptr<System> Sys;
  Run Red;
};

} // namespace

Steps::Entry &Steps::add(unsigned From, unsigned To, Lines Text,
                         bool IsInternal) {
  std::string Key = (Twine(From) + " " + Twine(To)).str();
  for (const Line &L : Text)
    Key += ("\n" + L.markup()).str();
  Entry *&Found = Known[Key];
  if (!Found) {
    Found = &Entries.emplace_back(Entry{std::move(Text), IsInternal});
    Between[{From, To}].push_back(Found);
  }
  return *Found;
}

void Steps::addTo(Panel &P, size_t MostEntries) const {
  for (const auto &[Ends, All] : Between) {
    Arrow A = {Ends.first, Ends.second, {}, Ink::Black, Arrow::Dashed};
    size_t NumShown = 0;
    for (const Entry *E : All) {
      if (!E->IsInternal)
        A.Stroke = Arrow::Solid;
      if (E->Taken.empty() && NumShown >= MostEntries)
        continue;
      if (A.Text.size() > NumShown++)
        A.Text.push_back(Line::gap());
      SmallVector<std::string> Numbers;
      for (size_t Number : E->Taken)
        if (Number && Numbers.size() <= MostNumbers)
          Numbers.push_back(
              Numbers.size() == MostNumbers ? "…" : std::to_string(Number));
      Lines Text = E->Text;
      if (!Numbers.empty())
        Text[0] = Line(llvm::join(Numbers, ", ") + ". ") + Text[0];
      if (!E->Taken.empty())
        A.Colour = Ink::Red;
      for (const Line &L : Text)
        A.Text.push_back(E->Taken.empty() ? L : L.in(Ink::Red));
    }
    if (NumShown != All.size())
      A.Text.push_back(
          Line("… " + Twine(All.size() - NumShown) + " more").in(Ink::Grey));
    P.Arrows.push_back(std::move(A));
  }
}

/// Marks the nodes that \p Red passes, and fills the last.
static void markNodes(Panel &P, const Run &Red,
                      function_ref<size_t(const State &)> NodeOf) {
  if (Red.Start.empty())
    return;
  for (size_t I = 0; I <= Red.Legs.size(); ++I)
    P.Nodes[NodeOf(Red.before(I))].Colour = Ink::Red;
  P.Nodes[NodeOf(Red.before(Red.Legs.size()))].IsFilled = true;
}

static void addNotes(Panel &P, Lines Notes) {
  shorten(Notes, MostNotes);
  for (const Line &L : Notes)
    P.Notes.push_back(L.small());
}

Panel &SystemDrawing::addPanel(StringRef Kind, StringRef Name) {
  Whole.Panels.push_back({Line(Kind + " ") + wrap(Name)[0].bold()});
  return Whole.Panels.back();
}

void SystemDrawing::addTrace(const Counterexample &Shown) {
  const Trace &T = Shown.Steps;
  Panel &P = Whole.Panels.emplace_back();
  P.Title = Line(Shown.Title).bold().in(Ink::Red);
  if (!Shown.Detail.empty())
    for (StringRef Part : llvm::split(Shown.Detail, ": "))
      llvm::append_range(P.Notes, wrap(Part));
  size_t Length = T.Prefix.size() + T.Cycle.size();
  size_t Listed = std::min(Length, Red.NumSteps + 1);
  for (size_t I = 0; I != Listed; ++I) {
    if (I == T.Prefix.size())
      P.Notes.emplace_back("then for ever:");
    if (I == MostListed / 2 && Listed > MostListed)
      P.Notes.emplace_back("…");
    if (I >= MostListed / 2 && I + MostListed / 2 < Listed)
      continue;
    const Step &S =
        I < T.Prefix.size() ? T.Prefix[I] : T.Cycle[I - T.Prefix.size()];
    for (const Line &L :
         wrapCode(M, std::to_string(I + 1) + ". " + S.str(M.Ctx)))
      P.Notes.push_back(L.in(Ink::Red));
  }
  if (Red.NumSteps < Length)
    P.Notes.emplace_back("the system cannot take step " + Twine(Listed));
  else if (!Red.IsComplete && !T.Cycle.empty())
    P.Notes.emplace_back("the system cannot repeat these for ever");
  else if (!Red.IsComplete)
    P.Notes.emplace_back("no run with these steps ends so");
}

Error SystemDrawing::addSource(Panel &P, const GuardedAutomaton &A,
                               unsigned ControlSlot, Finder Find) {
  if (!Opts.allows(A.States.size(), A.Transitions.size()))
    return Opts.tooLarge(U.Name, "draw its first steps with --depth N");
  addNotes(P, spellVariables(M, A));
  for (const ControlState &S : A.States) {
    Node &N = P.Nodes.emplace_back();
    N.Text = wrap(S.Name);
    N.IsStart = S.IsStart;
    N.IsFinal = S.Final && !U.Shows.IsEndless;
    if (S.Final && !S.Final->isTrue())
      for (const Line &L :
           wrapCode(M, "final if " + spellLabel(M.Ctx, *S.Final)))
        N.Text.push_back(L.small());
  }
  Steps Arrows;
  std::vector<Steps::Entry *> Entries;
  Entries.reserve(A.Transitions.size());
  for (const Transition &T : A.Transitions)
    Entries.push_back(&Arrows.add(T.From, T.To,
                                  spellTransition(M, A, T, Lowered.has_value()),
                                  !T.Ev || T.Ev->IsInternal));
  for (auto [Index, L] : llvm::enumerate(Red.Legs))
    if (std::optional<size_t> Own = Find(Index))
      Entries[*Own]->Taken.insert(L.Number);
  markNodes(P, Red, [&](const State &S) { return S[ControlSlot]; });
  Arrows.addTo(P);
  return Error::success();
}

/// Who sends what to whom. A family is one node.
void SystemDrawing::addWiring(const Network &N) {
  Panel &P = addPanel("composition", U.Name);
  llvm::SmallMapVector<const Peer *, unsigned, 8> Nodes;
  for (const Member &Own : N.Members)
    if (Nodes.insert({Own.P, Nodes.size()}).second)
      P.Nodes.push_back(
          {Node::Peer,
           wrap(Own.P->Name.str() +
                (Own.P->IndexTy ? "[" + Own.P->IndexTy->str() + "]" : ""))});
  Steps Arrows;
  for (const Event *Ev : U.Shows.Offers)
    if (Nodes.contains(Ev->Sender.P) && Nodes.contains(Ev->Receiver.P))
      Arrows.add(Nodes[Ev->Sender.P], Nodes[Ev->Receiver.P], wrap(Ev->Name),
                 false);
  for (const Channel &C : N.Channels) {
    std::string Text = C.IsLossy ? "lossy channel" : "channel";
    if (C.Capacity)
      Text += ", capacity " + std::to_string(C.Capacity);
    Arrows.add(Nodes[N.Members[C.From].P], Nodes[N.Members[C.To].P],
               {Line(Text).small().in(Ink::Grey)}, false);
  }
  Arrows.addTo(P, MostNotes);
}

/// Whether the two were lowered from the same text.
static bool shareSource(const Member &A, const Member &B) {
  return A.P == B.P &&
         std::ranges::equal(A.Body->Transitions, B.Body->Transitions,
                            [](const Transition &X, const Transition &Y) {
                              return X.Loc.isValid() &&
                                     X.Loc.Start == Y.Loc.Start;
                            });
}

Error SystemDrawing::addPeers(const Network &N) {
  addWiring(N);
  for (size_t Who = 0; Who != N.Members.size(); ++Who) {
    const Member &Own = N.Members[Who];
    Panel &P = addPanel("peer", Own.name(M.Ctx));
    unsigned Slot =
        llvm::find(Sys->slots(), Own.Control) - Sys->slots().begin();
    auto Find = [&](size_t Leg) -> std::optional<size_t> {
      const Successor &Made = Red.Legs[Leg].Made;
      if (Lowered->Actions[Made.Origin].Who != Who)
        return std::nullopt;
      for (auto [Index, T] : llvm::enumerate(Own.Body->Transitions))
        if (T.Loc.Start == Lowered->A->Transitions[Made.Origin].Loc.Start &&
            T.From == Red.before(Leg)[Slot] && T.To == Made.To[Slot])
          return Index;
      return std::nullopt;
    };
    if (Error E = addSource(P, *Own.Body, Slot, Find))
      return E;
    // A run tells the members of a family apart.
    size_t First = Who;
    while (Red.Start.empty() && Who + 1 != N.Members.size() &&
           shareSource(Own, N.Members[Who + 1]))
      ++Who;
    if (Who != First)
      P.Title = P.Title + Line(", and " + Twine(Who - First) + " more like it");
  }
  return Error::success();
}

static Lines describeFault(const Fault &F) {
  Lines Text =
      wrap(F.Invariant.empty() ? F.Message : "breaks " + F.Invariant.str());
  for (Line &L : Text)
    L = L.small().in(Ink::Red);
  return Text;
}

Error SystemDrawing::addFlat(const Automaton &A) {
  if (!Opts.allows(A.G.numStates(), 0))
    return tooManyStates();
  Panel &P = addPanel(U.isSystem() ? "system" : "rule", U.Name);
  Graph G = mergeEdges(M.Labels, A.G);
  LabelPrinter Labels(M);
  Steps Arrows;
  std::vector<Steps::Entry *> Entries;
  for (StateId S : G.states()) {
    P.Nodes.push_back(
        {.Text = wrap(A.StateNames.empty() ? std::to_string(S)
                                           : A.StateNames[S].str()),
         .IsStart = llvm::is_contained(G.Starts, S),
         .IsFinal = G.isFinal(S) && !U.Shows.IsEndless});
    for (Edge E : G.edges(S)) {
      Lines Text = wrapCode(M, Labels.text(E.On));
      if (MarkSet Marks = E.Marks & G.Accept.marks())
        Text.push_back(Line(describeMarks(Marks)).bold());
      Entries.push_back(&Arrows.add(S, E.To, Text, E.On == InternalLabel));
    }
  }
  if (!Opts.allows(0, Arrows.numArrows()))
    return tooManyStates();
  for (const Fault &F : A.Faults)
    llvm::append_range(P.Nodes[F.State].Text, describeFault(F));
  for (auto [Index, L] : llvm::enumerate(Red.Legs))
    for (EdgeId Id : G.edgeIds(Red.before(Index)[0]))
      if (Edge E = G.edge(Id); E.To == L.Made.To[0] &&
                               E.Marks == L.Made.Marks &&
                               (E.On == InternalLabel) == L.Made.isInternal())
        Entries[Id]->Taken.insert(L.Number);
  markNodes(P, Red, [](const State &S) { return S[0]; });
  Arrows.addTo(P, MostSteps);
  Lines Notes = wrap(describeAcceptance(G.Accept));
  for (const std::string &Definition : Labels.definitions())
    llvm::append_range(Notes, wrapCode(M, Definition));
  addNotes(P, Notes);
  return Error::success();
}

Error SystemDrawing::tooManyStates() const {
  if (Opts.Depth)
    return Opts.tooLarge(U.Name, *Opts.Depth ? "lower --depth"
                                             : "show a shorter trace");
  std::string Advice = Red.Start.empty() ? "draw its first steps with --depth N"
                                         : "draw only the run with --depth 0";
  if (isa<GuardedAutomaton>(U))
    Advice += ", draw its transitions with --as source";
  Advice += isa<Automaton>(U) ? ", shrink it with fvs-opt -passes=minimize"
                              : ", slice it with a machine";
  return Opts.tooLarge(U.Name, Advice);
}

Node SystemDrawing::describe(const State &S, const State *From) {
  std::string Name = Sys->describe(S);
  if (Name.size() > MostStateLength && From)
    Name = Sys->describe(S, From) + ", …";
  if (Name.starts_with("at "))
    Name.erase(0, strlen("at "));
  Node N = {.Text = wrap(Name),
            .IsFinal = Sys->isFinal(S).Val && !U.Shows.IsEndless};
  for (auto [Index, Named] : llvm::enumerate(Sys->invariants()))
    if (Answer Holds = Sys->invariant(Index, S); !Holds.Val && !Holds.Fault)
      llvm::append_range(N.Text, describeFault({.Invariant = Named.Name}));
  return N;
}

Error SystemDrawing::addStates() {
  Panel &P = addPanel("states of", U.Name);
  // For the key of each state, its distance from a start or from the run.
  llvm::MapVector<Value, unsigned> Found;
  auto NodeOf = [&](const State &S) -> size_t {
    return Found.find(M.Ctx.tuple(S)) - Found.begin();
  };
  auto Add = [&](const State &S, const State *From,
                 unsigned Distance) -> Error {
    if (Found.insert({M.Ctx.tuple(S), Distance}).second)
      P.Nodes.push_back(describe(S, From));
    return Opts.allows(Found.size(), 0) ? Error::success() : tooManyStates();
  };
  bool IsAroundRun = Opts.Depth && !Red.Start.empty();
  for (size_t I = 0; IsAroundRun && I <= Red.Legs.size(); ++I)
    if (Error E = Add(Red.before(I), I ? &Red.before(I - 1) : nullptr, 0))
      return E;
  if (IsAroundRun)
    P.Nodes[0].IsStart = true;
  else if (Error E = Sys->forEachStart([&](const Successor &Start) -> Error {
             if (Start.Fault)
               return inputError(Start.Fault->Loc, Start.Fault->Message);
             Error Full = Add(Start.To, nullptr, 0);
             P.Nodes[NodeOf(Start.To)].IsStart = true;
             return Full;
           }))
    return E;

  Steps Arrows;
  auto Connect = [&](size_t From, const Successor &Made) -> Steps::Entry & {
    std::string Text = Made.isInternal() ? "internal " : "";
    if (Made.Taken.Ev)
      Text += Made.Taken.str(M.Ctx);
    return Arrows.add(From, NodeOf(Made.To), wrapCode(M, Text),
                      Made.isInternal());
  };
  for (size_t From = 0; From != Found.size(); ++From) {
    auto [Key, Distance] = Found.begin()[From];
    State Now(M.Ctx.parts(Key));
    Lines Faults;
    for (const Successor &Made : Sys->successors(Now)) {
      bool IsUnlisted = Made.Fault && Made.Fault->K != Failure::ModelError;
      if (IsUnlisted && Distance != Opts.Depth)
        return limitError("cannot list the steps of '" + U.Name +
                          "': " + Made.describeFault(M.Ctx) +
                          "; draw its transitions with --as source, or slice "
                          "it with a machine");
      if (Made.Fault && !IsUnlisted) {
        llvm::append_range(
            Faults, describeFault({.Message = Made.describeFault(M.Ctx)}));
      } else if (Distance == Opts.Depth &&
                 (IsUnlisted || NodeOf(Made.To) == Found.size())) {
        P.Nodes[From].IsCutOff = true;
      } else {
        if (Error E = Add(Made.To, &Now, Distance + 1))
          return E;
        Connect(From, Made);
      }
    }
    shorten(Faults, MostSteps);
    llvm::append_range(P.Nodes[From].Text, Faults);
    if (!Opts.allows(0, Arrows.numArrows()))
      return tooManyStates();
    if (Error E = Limits.poll(Found.size(), "'" + U.Name + "'"))
      return E;
  }
  for (auto [Index, L] : llvm::enumerate(Red.Legs))
    Connect(NodeOf(Red.before(Index)), L.Made).Taken.insert(L.Number);
  markNodes(P, Red, NodeOf);
  Arrows.addTo(P, MostSteps);
  return Error::success();
}

Error SystemDrawing::draw(const Counterexample *Shown) {
  const auto *Guarded = dyn_cast<GuardedAutomaton>(&U);
  // Only a fresh lowering says which peer takes each step.
  if (Guarded && Guarded->Peers)
    Lowered = lowerNetwork(M.Ctx, *Guarded->Peers, {Opts.IsPairwise});
  if (Error E = System::create(M, Lowered ? *Lowered->A : U).moveInto(Sys))
    return E;
  if (Shown) {
    if (Error E = findRun(*Sys, *Shown, Limits).moveInto(Red))
      return E;
    addTrace(*Shown);
  }
  if (const auto *Flat = dyn_cast<Automaton>(&U); Flat && !Opts.Depth)
    return addFlat(*Flat);
  bool IsModel = Guarded && !Lowered && Guarded->States.size() == 1;
  if (!Guarded || Opts.Depth || Opts.As == View::States ||
      (Opts.As == View::Automatic && IsModel))
    return addStates();
  if (Lowered)
    return addPeers(*Guarded->Peers);
  return addSource(addPanel("system", U.Name), *Guarded, 0,
                   [&](size_t Leg) { return Red.Legs[Leg].Made.Origin; });
}

Error draw::drawSystem(Picture &P, Module &M, const Unit &U,
                       const Options &Opts, const Counterexample *Shown,
                       Budget &Limits) {
  return SystemDrawing(P, M, U, Opts, Limits).draw(Shown);
}
