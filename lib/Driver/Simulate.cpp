//===- Simulate.cpp - The simulate command --------------------------------===//

#include "fvs/Driver/Simulate.h"
#include "fvs/Analysis/RuleGroups.h"
#include "fvs/Engine/Walk.h"
#include "fvs/IR/Composition.h"
#include "fvs/IR/ParseStep.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Project.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include <random>

using namespace fvs;

namespace {
class Simulator {
public:
  Simulator(Compilation &C, System &Sys, const SimulateOptions &Options,
            raw_ostream &OS)
      : C(C), Ctx(C.M.Ctx), Sys(Sys), Options(Options), OS(OS),
        Parser(C.M.Ctx, C.M.Symbols), Paths(Sys, C.Limits),
        Random(Options.Seed.value_or(0)) {}
  Expected<ExitCode> run(std::FILE *Input);

private:
  StringRef keep(StringRef Text, StringRef Name) {
    return C.Diags.addSource(llvm::MemoryBuffer::getMemBufferCopy(Text, Name));
  }
  void nameValues(const Type &T, Value V);
  Expected<std::vector<Step>> parse(StringRef Text, StringRef Origin);
  Expected<Binding> parseSetting(StringRef Text);
  Error findPeer();
  std::vector<Step> nextSteps(bool OfPeer);
  ExitCode reportFault();
  Expected<ExitCode> take(ArrayRef<Step> Steps);
  ExitCode list();
  Error playPeer();
  Expected<ExitCode> obey(StringRef Line, ArrayRef<Step> Menu);
  Expected<ExitCode> walk(std::FILE *Input);

  Compilation &C;
  Context &Ctx;
  System &Sys;
  const SimulateOptions &Options;
  raw_ostream &OS;
  StepParser Parser;
  Walk Paths;
  const Peer *Played = nullptr;
  std::minstd_rand Random;
};
} // namespace

/// Makes the names in \p V part of those that are listed.
void Simulator::nameValues(const Type &T, Value V) {
  if (T.K == Type::Opaque)
    Ctx.nameOpaque(T, V);
  if (T.K == Type::Record || T.isCollection())
    for (auto [Index, Part] : llvm::enumerate(Ctx.parts(V)))
      nameValues(T.Element ? *T.Element : *T.Fields[Index].Ty, Part);
}

Expected<std::vector<Step>> Simulator::parse(StringRef Text, StringRef Origin) {
  Expected<std::vector<Step>> Steps = Parser.parseSteps(keep(Text, Origin));
  if (Steps)
    for (const Step &S : *Steps)
      for (auto [Index, Arg] : llvm::enumerate(S.Args))
        nameValues(*S.Ev->Params[Index].Ty, Arg);
  return Steps;
}

Expected<Binding> Simulator::parseSetting(StringRef Text) {
  if (!Text.contains('='))
    return inputError("--set takes NAME=VALUE, not '" + Text + "'");
  auto [Name, Written] = keep(Text, "--set").split('=');
  Name = Name.trim().trim('`');
  SmallVector<StringRef> Names;
  for (const Variable *V : Sys.slots().drop_front()) {
    Names.push_back(V->Name);
    if (V->Name != Name)
      continue;
    Expected<Value> Val = Parser.parseValue(*V->Ty, Written);
    if (!Val)
      return Val.takeError();
    nameValues(*V->Ty, *Val);
    return Binding(V, *Val);
  }
  return inputError(locationOf(Name), "'" + Sys.unit().Name +
                                          "' has no variable named '" + Name +
                                          "'" + suggest(Name, Names));
}

Error Simulator::findPeer() {
  Played = C.M.Symbols.findPeer(Options.Peer);
  if (Played || Options.Peer.empty())
    return Error::success();
  SmallVector<StringRef> Names;
  for (const Peer *P : C.M.Symbols.peers())
    Names.push_back(P->Name);
  return inputError("there is no peer named '" + Options.Peer + "'" +
                    suggest(Options.Peer, Names));
}

std::vector<Step> Simulator::nextSteps(bool OfPeer) {
  std::vector<Step> Steps = Paths.nextSteps();
  llvm::erase_if(Steps, [&](const Step &S) {
    return Played && (S.Ev->Sender.P == Played) != OfPeer;
  });
  return Steps;
}

ExitCode Simulator::reportFault() {
  std::optional<Move> Made = std::exchange(Paths.Fault, std::nullopt);
  if (!Made)
    return ExitCode::Holds;
  OS.flush();
  if (Made->Fault->K != Failure::ModelError) {
    C.Diags.warning(Made->Fault->Loc, Made->describeFault(Ctx));
    return ExitCode::Undecided;
  }
  C.Diags.error(Made->Fault->Loc, Made->describeFault(Ctx));
  return ExitCode::Fails;
}

Expected<ExitCode> Simulator::take(ArrayRef<Step> Steps) {
  for (const Step &S : Steps) {
    Paths.Fault.reset();
    Expected<bool> Moved = Paths.advance(StepFilter::exactly(S));
    if (!Moved)
      return Moved.takeError();
    if (*Moved)
      continue;
    if (Paths.Fault)
      return reportFault();
    constexpr size_t MostShown = 8;
    SmallVector<std::string> Others;
    for (const Step &Other : Paths.nextSteps())
      if (Others.size() <= MostShown)
        Others.push_back(Others.size() < MostShown ? Other.str(Ctx) : "...");
    Paths.Fault.reset();
    OS.flush();
    C.Diags.error({}, "step " + Twine(Paths.steps().size() + 1) + ", " +
                          S.str(Ctx) + ", is not possible; " +
                          (Others.empty() ? "none is" : "these are: ") +
                          llvm::join(Others, ", "));
    return ExitCode::Fails;
  }
  return ExitCode::Holds;
}

ExitCode Simulator::list() {
  for (const Step &S : nextSteps(/*OfPeer=*/true))
    if (Options.AsJSON)
      OS << llvm::json::Value(llvm::json::Object{{"step", S.str(Ctx)}}) << '\n';
    else
      OS << S.str(Ctx) << '\n';
  return reportFault();
}

/// The peer takes a step if it can, and more while the user has none.
Error Simulator::playPeer() {
  constexpr unsigned MostInARow = 100;
  for (unsigned Count = 0; Played && Count != MostInARow; ++Count) {
    std::vector<Step> Steps = nextSteps(/*OfPeer=*/true);
    if (Steps.empty() || (Count && !nextSteps(/*OfPeer=*/false).empty()))
      break;
    const Step &Choice = Steps[Options.Seed ? Random() % Steps.size() : 0];
    OS << Played->Name << ": " << Choice.str(Ctx) << '\n';
    if (Error E = Paths.advance(StepFilter::exactly(Choice)).takeError())
      return E;
  }
  return Error::success();
}

Expected<ExitCode> Simulator::obey(StringRef Line, ArrayRef<Step> Menu) {
  if (Line == ":back") {
    // The peer's answers go with the step that they answered.
    for (std::vector<Step> Steps = Paths.steps(); Paths.undo();
         Steps.pop_back())
      if (!Played || Steps.back().Ev->Sender.P != Played)
        break;
    return ExitCode::Holds;
  }
  if (Line == ":trace") {
    for (const Step &S : Paths.steps())
      OS << S.str(Ctx) << '\n';
    return ExitCode::Holds;
  }
  if (Line.starts_with(":"))
    return inputError("type a step, its number, :back, :trace or :quit");

  std::vector<Step> Steps;
  if (size_t Number = 0; !Line.getAsInteger(10, Number)) {
    if (Number - 1 >= Menu.size())
      return inputError("there is no step numbered " + Line);
    Steps.push_back(Menu[Number - 1]);
  } else if (Error E = parse(Line, "<input>").moveInto(Steps)) {
    return E;
  }
  Expected<ExitCode> Code = take(Steps);
  if (Error E = Code && *Code == ExitCode::Holds ? playPeer()
                                                 : Error(Error::success()))
    return E;
  return Code;
}

static std::optional<std::string> readLine(std::FILE *Input) {
  std::string Line;
  int Next = 0;
  while ((Next = std::getc(Input)) != EOF && Next != '\n')
    Line += char(Next);
  return Next == EOF && Line.empty() ? std::nullopt : std::optional(Line);
}

Expected<ExitCode> Simulator::walk(std::FILE *Input) {
  constexpr size_t MostStates = 4, MostSteps = 50;
  if (Error E = playPeer())
    return E;
  for (;;) {
    std::vector<State> States = Paths.states();
    for (auto [Index, S] :
         llvm::enumerate(ArrayRef(States).take_front(MostStates)))
      if (std::string Text = Sys.describe(S); !Text.empty())
        OS << (Index ? "# or " : "# ") << Text << '\n';
    if (States.size() > MostStates)
      OS << "# or " << States.size() - MostStates << " more\n";
    std::vector<Step> Menu = nextSteps(/*OfPeer=*/false);
    if (!Sys.unit().Shows.IsEndless && Paths.canStop())
      OS << "# the trace may end here\n";
    else if (Paths.nextSteps().empty() && !Paths.Fault)
      OS << "# no step is possible\n";
    for (auto [Index, S] :
         llvm::enumerate(ArrayRef(Menu).take_front(MostSteps)))
      OS << "  " << Index + 1 << "  " << S.str(Ctx) << '\n';
    if (Menu.size() > MostSteps)
      OS << "  and " << Menu.size() - MostSteps << " more\n";
    reportFault();
    (OS << (Options.IsForgiving ? "> " : "")).flush();

    std::optional<std::string> Line = readLine(Input);
    StringRef Typed = Line ? StringRef(*Line).trim() : ":quit";
    if (Typed == ":quit")
      return ExitCode::Holds;
    if (!Options.IsForgiving)
      OS << "> " << Typed << '\n';
    Expected<ExitCode> Code = obey(Typed, Menu);
    if (!Options.IsForgiving && (!Code || *Code != ExitCode::Holds))
      return Code;
    if (!Code)
      C.Diags.report(Code.takeError());
  }
}

Expected<ExitCode> Simulator::run(std::FILE *Input) {
  if (Error E = findPeer())
    return E;
  SmallVector<Binding> Given;
  for (StringRef Text : Options.Sets)
    if (Error E = parseSetting(Text).moveInto(Given.emplace_back()))
      return E;
  std::vector<Step> Steps;
  if (Error E = parse(Options.After.value_or(""), "--after").moveInto(Steps))
    return E;

  Expected<bool> Started = Paths.start(Given);
  if (!Started)
    return Started.takeError();
  if (!*Started && Paths.Fault)
    return reportFault();
  if (!*Started)
    return inputError(Sys.unit().Loc,
                      "'" + Sys.unit().Name + "' has no start state" +
                          (Given.empty() ? "" : " with those values"));
  if (!Options.After)
    return walk(Input);
  Expected<ExitCode> Code = take(Steps);
  return Code && *Code == ExitCode::Holds ? list() : std::move(Code);
}

/// Gives \p Machine an operand that takes the steps that \p Rules allow.
static Error addPrefixes(Module &M, ArrayRef<const Unit *> Rules,
                         Budget &Limits, Composition &Machine) {
  Expected<Graph> G = lowerTogether(M, Rules, Limits);
  if (G)
    G = projectGhosts(M.Labels, *G);
  if (G)
    G = buildPrefixAutomaton(M.Labels, std::move(*G), Limits);
  if (!G)
    return G.takeError();
  if (G->Starts.empty())
    return inputError("no trace satisfies the rules; 'fvs check' tells why, "
                      "and --rule chooses some");
  Automaton *Part = M.Ctx.create(Automaton());
  Part->G = std::move(*G);
  Part->Shows.Offers = M.Symbols.events();
  Machine.Root.Operands.push_back({.Target = Part});
  return Error::success();
}

/// Stands in for a system: it takes the steps that violate no rule.
static Expected<const Unit *> joinRules(Compilation &C) {
  Expected<std::vector<const Unit *>> Rules = C.selectedRules();
  if (!Rules)
    return Rules.takeError();
  if (Rules->empty())
    return inputError("the input has no system and no rule to simulate");
  if (C.M.Symbols.events().empty())
    return inputError("the rules name no event, so there is no step to list; "
                      "'fvs monitor' follows a trace of signals");
  constexpr uint64_t MaxJoinedStates = 4096;
  Budget Small = C.Limits;
  Small.MaxStates = std::min(Small.MaxStates, MaxJoinedStates);
  std::vector<RuleGroup> Groups = groupByGhosts(C.M, *Rules);
  auto Joined = std::make_unique<Composition>();
  Joined->Root.K = Term::Synchronous;
  std::string Reason;
  if (Groups.size() > 1)
    if (Error E = takeLimit(addPrefixes(C.M, *Rules, Small, *Joined), Reason))
      return E;
  if (!Reason.empty())
    C.Diags.note({}, "the rules are too many to join, so each is followed "
                     "alone; after some steps, no trace may satisfy them all");
  if (Joined->Root.Operands.empty())
    for (const RuleGroup &Group : Groups)
      if (Error E = addPrefixes(C.M, Group.Rules, C.Limits, *Joined))
        return E;
  Joined->Name = C.stem();
  Joined->deriveInterface(C.M.Symbols);
  return &C.M.add(std::move(Joined));
}

Expected<ExitCode> fvs::runSimulate(Compilation &C,
                                    const SimulateOptions &Options,
                                    std::FILE *Input, raw_ostream &OS) {
  Expected<std::vector<const Unit *>> Systems = C.selectedSystems();
  if (!Systems)
    return Systems.takeError();
  if (Systems->size() > 1)
    return inputError(
        "choose one system with --system: " +
        llvm::join(llvm::map_range(*Systems, [](auto *U) { return U->Name; }),
                   ", "));
  Expected<const Unit *> U = Systems->empty() ? joinRules(C) : Systems->front();
  if (!U)
    return U.takeError();
  auto Sys = System::create(C.M, **U);
  if (!Sys)
    return Sys.takeError();
  return Simulator(C, **Sys, Options, OS).run(Input);
}
