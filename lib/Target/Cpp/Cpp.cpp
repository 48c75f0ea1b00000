//===- Cpp.cpp - The header of a generated monitor ------------------------===//
//
// Users' names appear only in the public part. Everything in `detail` has
// names of our own, so the two cannot collide.
//
//===----------------------------------------------------------------------===//

#include "fvs/Target/Cpp/Cpp.h"
#include "Parts.h"
#include "RuntimeText.inc"
#include "fvs/Analysis/RuleGroups.h"
#include "fvs/Engine/Models.h"
#include "fvs/IR/Automaton.h"
#include "fvs/Transforms/Explore.h"
#include "fvs/Transforms/Project.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::cpp;

StringRef cpp::unsignedType(uint64_t Most) {
  return Most <= UINT8_MAX    ? "std::uint8_t"
         : Most <= UINT16_MAX ? "std::uint16_t"
                              : "std::uint32_t";
}

std::string cpp::braces(ArrayRef<std::string> Items) {
  constexpr size_t Width = 96;
  std::string Text = "{";
  size_t LineStart = 0;
  for (auto [I, Item] : llvm::enumerate(Items)) {
    Text += I ? "," : "";
    if (Text.size() - LineStart + Item.size() >
        (LineStart ? Width : Width / 2)) {
      LineStart = Text.size();
      Text += "\n    ";
    } else if (I) {
      Text += ' ';
    }
    Text += Item;
  }
  return Text + "}";
}

namespace {

class HeaderWriter {
public:
  HeaderWriter(const Plan &P, ArrayRef<const Unit *> Followed, StringRef Name,
               Budget &Limits)
      : P(P), Followed(Followed), Limits(Limits), Symbols(P.M.Symbols),
        Namespace(namespaceFor(Name)), Spell(P, Namespace) {}

  Error write(raw_ostream &OS);

private:
  /// The position in Names for the rules \p Some of \p Mc; for all, if none.
  uint32_t nameOf(const Machine &Mc, const llvm::BitVector &Some = {});
  uint32_t nameOf(StringRef Text);
  Error addMachines();
  /// Adds a method, and the function in `detail` that it calls. That checks the
  /// arguments, which it calls A0, A1 and so on, and then runs \p Body.
  void addMethod(StringRef Name, ArrayRef<Field> Params, bool IsStep,
                 const std::string &Body);
  void addEvent(const Event &E, StringRef Name);
  void addSetter(const Signal &S, StringRef Name);
  void addMethods();
  std::string detail();

  const Plan &P;
  /// The systems that have no machine.
  ArrayRef<const Unit *> Followed;
  Budget &Limits;
  const Alphabet &Symbols;
  std::string Namespace;
  Values Spell;
  Parts Out;
  /// The rules to blame. The first is none, and the second is for bad input.
  std::vector<std::string> Names = {"nullptr", "\"\""};
  llvm::StringMap<uint32_t> NameNumbers;
  std::vector<const Signal *> Signals;
  std::string Methods, Checks;
  size_t NumMethods = 0;
  bool HasShuffles = false, ReadsData = false, ChecksBounds = false;
};

} // namespace

uint32_t HeaderWriter::nameOf(const Machine &Mc, const llvm::BitVector &Some) {
  SmallVector<StringRef> Rules;
  for (auto [I, U] : llvm::enumerate(Mc.Units))
    if (Some.none() || Some[I])
      Rules.push_back(U->Name);
  return nameOf(llvm::join(Rules, ", "));
}

uint32_t HeaderWriter::nameOf(StringRef Text) {
  auto [Entry, IsNew] = NameNumbers.try_emplace(quote(Text), Names.size());
  if (IsNew)
    Names.push_back(Entry->getKey().str());
  return Entry->second;
}

Error HeaderWriter::addMachines() {
  std::vector<NamedMachine> All, Plain, WithData;
  // The first name wins, and an assumption excuses the other rules.
  for (bool IsAssumed : {true, false})
    for (const Machine &Mc : P.Machines)
      if ((Mc.Units[0]->Purpose == Role::Assumption) == IsAssumed)
        All.push_back({&Mc, 0});
  for (NamedMachine &One : All) {
    One.Name = nameOf(*One.Mc);
    if (auto Blame = One.Mc->Units.size() > 1 ? blameByState(P, *One.Mc, Limits)
                                              : std::nullopt) {
      for (const llvm::BitVector &Rules : Blame->Dying)
        One.Dying.push_back(nameOf(*One.Mc, Rules));
      for (const llvm::BitVector &Rules : Blame->Pending)
        One.Pending.push_back(nameOf(*One.Mc, Rules));
    }
    bool IsPlain = One.Mc->ReadsOnlyEvents && !One.Mc->NeedsClosingStep &&
                   One.Mc->Ghosts.empty();
    (IsPlain ? Plain : WithData).push_back(One);
    if (One.Mc->Start == Machine::Dead)
      Out.Start += code("  blame(State.Blamed, $0);\n", One.Name);
  }
  HasShuffles = addBanks(P, Plain, Out);
  ReadsData = !WithData.empty() || !Followed.empty();
  if (!WithData.empty())
    addDataMachines(P, WithData, Signals, Spell, Out);
  SmallVector<std::pair<const Unit *, uint32_t>> Named;
  for (const Unit *U : Followed)
    Named.emplace_back(U, nameOf(U->Name));
  return Named.empty() ? Error::success() : addSystems(P.M, Named, Spell, Out);
}

void HeaderWriter::addMethod(StringRef Name, ArrayRef<Field> Params,
                             bool IsStep, const std::string &Body) {
  Scope Inside;
  Inside.reserve({"detail", "core_", "verdict"});
  std::vector<std::string> Own = Spell.declare(
      Inside, llvm::to_vector(llvm::map_range(
                  Params, [](const Field &F) { return F.Name; })));
  SmallVector<std::string> Public, Private, Tests;
  for (auto [I, F] : llvm::enumerate(Params)) {
    std::string Ty = code(F.Ty->K <= Type::Opaque ? "$0 " : "const $0 &",
                          Spell.viewType(*F.Ty));
    Public.push_back(Ty + Own[I]);
    Private.push_back(code("$0A$1", Ty, I));
    if (std::string Test = Spell.isWithin(*F.Ty, code("A$0", I));
        Test != "true")
      Tests.push_back(Test);
  }
  Checks += code("inline void call$0(Core &State, $1) {\n", NumMethods,
                 llvm::join(Private, ", "));
  ChecksBounds |= !Tests.empty();
  if (!Tests.empty())
    Checks += code("  if (!($0))\n    return refuse(State);\n",
                   llvm::join(Tests, " && "));
  Checks += Body + "}\n";
  Methods += code("  $0 $1($2) {\n    detail::call$3(core_, $4);\n$5  }\n",
                  IsStep ? "Verdict" : "void", Name, llvm::join(Public, ", "),
                  NumMethods++, llvm::join(Own, ", "),
                  IsStep ? "    return verdict();\n" : "");
}

void HeaderWriter::addEvent(const Event &E, StringRef Name) {
  auto Addresses = llvm::map_range(llvm::seq(E.Params.size()),
                                   [](size_t I) { return code("&A$0", I); });
  addMethod(Name, E.Params, true,
            code("  const void *const Arguments[] = $0;\n"
                 "  step(State, $1, Arguments);\n",
                 braces(llvm::to_vector(Addresses)), E.Index));
}

void HeaderWriter::addSetter(const Signal &S, StringRef Name) {
  SmallVector<Field> Params;
  SmallVector<std::string> Codes;
  for (const Variable *Param : S.Params) {
    Codes.push_back(Spell.encode(*Param->Ty, code("A$0", Params.size())));
    Params.push_back({Param->Name, Param->Ty});
  }
  std::string Given = code("A$0", Params.size()), Member = Spell.member(S);
  std::string Ty = Spell.type(*S.Ty), Body;
  std::string Default = Spell.constant(*S.Ty, P.M.Ctx.defaultValue(*S.Ty));
  Params.push_back({"value", S.Ty});
  if (S.Params.empty()) {
    Out.Members += code("  $0 $1 = $2;\n", Ty, Member, Default);
    Body = code("  State.$0 = $1;\n", Member, Given);
  } else if (uint64_t Size = Spell.arraySize(S)) {
    Out.Members += code("  $0 $1[$2] = {};\n", Ty, Member, Size);
    Out.Start +=
        code("  std::fill_n(State.$0, $1, $2);\n", Member, Size, Default);
    Body = code("  State.$0[$1] = $2;\n", Member, Spell.arrayIndex(S, Codes),
                Given);
  } else {
    Spell.Headers.insert({"array", "map"});
    Out.Members += code("  std::map<std::array<Int, $0>, $1> $2;\n",
                        Codes.size(), Ty, Member);
    Body = code("  const std::array<Int, $0> Key = {{$1}};\n"
                "  if ($3 == $4)\n    State.$2.erase(Key);\n"
                "  else\n    State.$2[Key] = $3;\n",
                Codes.size(), llvm::join(Codes, ", "), Member, Given, Default);
  }
  addMethod(Name, Params, false, Body);
}

void HeaderWriter::addMethods() {
  SmallVector<const Event *> Events;
  SmallVector<std::string> Wanted;
  for (const Event *E : Symbols.events())
    if (!E->Params.empty()) {
      Events.push_back(E);
      Wanted.push_back(E->Name.str());
    }
  for (const Signal *S : Signals)
    Wanted.push_back("set_" + S->Name.str());
  Scope Members;
  Members.reserve(Values::FixedNames);
  std::vector<std::string> Given =
      Spell.declare(Members, llvm::to_vector_of<StringRef>(Wanted));
  if (!Events.empty())
    Methods += "\n  /// As step(), for the events that have parameters.\n";
  for (auto [E, Name] : llvm::zip_first(Events, Given))
    addEvent(*E, Name);
  if (!Signals.empty())
    Methods += "\n  /// A signal keeps its value until it is set again.\n";
  for (auto [S, Name] :
       llvm::zip_equal(Signals, llvm::drop_begin(Given, Events.size())))
    addSetter(*S, Name);
}

std::string HeaderWriter::detail() {
  std::string Text =
      code(R"(using Int = std::int64_t;
inline constexpr Int Max = 0x7FFFFFFFFFFFFFFF, Min = -Max - 1;
/// The events and the other step, and the most steps that are taken at once.
inline constexpr std::size_t NumColumns = $0, BlockSize = 4096;
using Name = $1;
inline constexpr const char *Names[] = $2;

inline std::size_t columnOf(Event E) {
  const auto Column = static_cast<std::size_t>(E);
  return Column < NumColumns ? Column : NumColumns - 1;
}
/// Keeps the first of two rules, of which 0 is none.
inline void blame(Name &Kept, Name Rule) {
  if (Kept == 0 || (Rule != 0 && Rule < Kept))
    Kept = Rule;
}

)",
           P.lookColumn(), unsignedType(Names.size()), braces(Names));
  if (ReadsData || ChecksBounds) {
    Spell.Headers.insert(
        {"algorithm", "initializer_list", "iterator", "utility"});
    Text += DataText + std::string("\n");
    Out.Members += "  const char *Error = nullptr;\n";
    Checks = "inline void refuse(Core &State) {\n"
             "  State.Error = State.Blamed ? State.Error : \"a value is out of "
             "range\";\n"
             "  State.Blamed = State.Blamed ? State.Blamed : Name{1};\n}\n" +
             Checks;
  }
  if (!Spell.Pools.empty())
    Text += PoolText + std::string("\n");
  for (const auto &[Ty, Member] : Spell.Pools)
    Out.Members += code("  mutable Pool<$0> $1;\n", Ty, Member);

  Text += code(R"($0
struct Core {
$1  Name Blamed = 0;
};

$2inline void reset(Core &State) {
  State = Core();
$3}

inline void step(Core &State, [[maybe_unused]] std::size_t Column,
                 [[maybe_unused]] const void *const *Arguments) {
  if (State.Blamed != 0)
    return;
$4}

inline Name pending([[maybe_unused]] const Core &State) {
  Name Pending = 0;
$5  return Pending;
}

$6)",
               Out.Tables, Out.Members, Out.Functions, Out.Start, Out.Step,
               Out.Finish, Checks);
  if (!ReadsData)
    Text += code(
        R"(inline bool skip([[maybe_unused]] Core &State, [[maybe_unused]] const Event *Events,
                 [[maybe_unused]] std::size_t Count) {
$0}
)",
        Out.Skip);
  return Text;
}

static constexpr StringRef SkipBlocks =
    R"(    // Whole blocks at once, up to the one with a violation.
    while (count - done >= 64) {
      const std::size_t left = (count - done) / 64 * 64;
      const std::size_t size = left < detail::BlockSize ? left : detail::BlockSize;
      detail::Core after = core_;
      if (!detail::skip(after, events + done, size))
        break;
      core_ = after;
      done += size;
    }
)";

static constexpr StringRef MonitorClass = R"(class Monitor {
public:
  Monitor() { reset(); }
  /// Starts a new trace.
  void reset() { detail::reset(core_); }

  /// Takes a step, and returns verdict().
  Verdict step(Event event) {
    detail::step(core_, detail::columnOf(event), nullptr);
    return verdict();
  }

  /// Takes steps up to the one that violates a rule, and returns its index, or
  /// else count.
  std::size_t run(const Event *events, std::size_t count) {
    std::size_t done = 0;
    if (core_.Blamed != 0)
      return done;
$0    for (; done != count; ++done) {
      detail::step(core_, detail::columnOf(events[done]), nullptr);
      if (core_.Blamed != 0)
        break;
    }
    return done;
  }

  /// The verdict if the trace ended now. Once violated, it stays so.
  Verdict verdict() const {
    if (core_.Blamed != 0)
      return Verdict::Violated;
    return detail::pending(core_) != 0 ? Verdict::Pending : Verdict::Holds;
  }

  /// The rule that is violated, or else one that is pending, or else null.
  const char *blame() const {
    return detail::Names[core_.Blamed != 0 ? core_.Blamed : detail::pending(core_)];
  }

  /// Null, unless the verdict is Violated because a step could not be judged.
  const char *error() const { return $1; }
$2
private:
  detail::Core core_;
};
)";

static constexpr StringRef ShuffleTest = R"(
#if !defined(FVS_MONITOR_SCALAR) && defined(__GNUC__) && defined(__SSE2__)
#define FVS_MONITOR_SHUFFLES
#include <tmmintrin.h>
#endif
)";

Error HeaderWriter::write(raw_ostream &OS) {
  for (const Signal *S : Symbols.signals()) {
    auto Reads = [&](const Machine &Mc) {
      return llvm::any_of(Mc.Units, [&](const Unit *U) {
        return !U->isSystem() && llvm::is_contained(signalsOf(P.M, *U), S);
      });
    };
    if (S->K == Signal::Free ||
        (S->K == Signal::Derived && llvm::any_of(P.Machines, Reads)))
      Signals.push_back(S);
  }
  SmallVector<StringRef> EventNames;
  for (const Event *E : Symbols.events())
    EventNames.push_back(E->Name);
  Scope Enumerators;
  std::vector<std::string> Events = Spell.declare(Enumerators, EventNames);
  Events.push_back(Spell.declare(Enumerators, {"Other"})[0]);
  addMethods();
  if (Error E = addMachines())
    return E;
  std::string Detail = detail();
  if (Error E = Spell.takeError())
    return E;

  std::string Guard = "FVS_MONITOR_" + llvm::toHex(Namespace);
  OS << code("// A monitor, generated by fvs. It needs C++17.\n\n"
             "#ifndef $0\n#define $0\n\n",
             Guard);
  Spell.Headers.insert({"cstddef", "cstdint"});
  for (StringRef Header : Spell.Headers)
    OS << "#include <" << Header << ">\n";
  OS << (HasShuffles ? ShuffleTest : "") << '\n';
  SmallVector<StringRef> Macros;
  StringRef(Namespace).split(Macros, "::");
  llvm::append_range(Macros, Spell.UserNames);
  llvm::erase_if(Macros, std::not_fn(looksLikeMacro));
  for (StringRef Name : Macros)
    OS << code("#pragma push_macro(\"$0\")\n#undef $0\n", Name);
  OS << "#ifdef __GNUC__\n"
        "#pragma GCC diagnostic push\n"
        "// The specification's names may also be those of the program.\n"
        "#pragma GCC diagnostic ignored \"-Wshadow\"\n"
        "#endif\n\n";

  OS << code("namespace $0 {\n\n"
             "/// The last is a step at which no declared event happens.\n"
             "enum class Event : $1 $2;\n\n"
             "enum class Verdict { Holds, Pending, Violated };\n\n",
             Namespace, unsignedType(Events.size() - 1), braces(Events));
  Spell.printTypes(OS);
  OS << "namespace detail {\n\n" << Detail << "\n} // namespace detail\n\n";
  OS << code(MonitorClass, ReadsData ? "" : SkipBlocks,
             ReadsData || ChecksBounds ? "core_.Error" : "nullptr", Methods);
  OS << "\n} // namespace " << Namespace
     << "\n\n#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n";
  for (StringRef Name : Macros)
    OS << code("#pragma pop_macro(\"$0\")\n", Name);
  OS << (HasShuffles ? "#undef FVS_MONITOR_SHUFFLES\n" : "") << "\n#endif\n";
  return Error::success();
}

/// How many states of \p U are worth exploring. Fewer if each may have many
/// steps, or if its data may grow without end.
static uint64_t stateLimit(Context &Ctx, const Unit &U) {
  constexpr uint64_t MostStates = 100'000, MostWithGrowth = 2000;
  constexpr uint64_t MostEdges = 1 << 21;
  uint64_t Limit = MostStates;
  for (const GuardedAutomaton *A : modelsOf(U)) {
    for (const StateVariable &V : A->Variables)
      if (!Ctx.countValues(*V.Var->Ty))
        Limit = std::min(Limit, MostWithGrowth);
    for (const Transition &T : A->Transitions) {
      uint64_t Steps = 1;
      for (size_t I = 0; T.Ev && I + T.Returns < T.Ev->Params.size(); ++I)
        if (const Type &Ty = *T.Ev->Params[I].Ty;
            (I >= T.Args.size() || !T.Args[I]) && Ctx.canList(Ty))
          Steps = llvm::SaturatingMultiply(Steps, *Ctx.countValues(Ty));
      Limit = std::min(Limit, MostEdges / Steps);
    }
  }
  return Limit;
}

/// Fails with a LimitError if \p U is better run than put in a table.
static Error addTable(Plan &P, const Unit &U, const Budget &Limits) {
  Budget Small = Limits;
  Small.MaxStates = std::min(Small.MaxStates, stateLimit(P.M.Ctx, U));
  std::unique_ptr<Automaton> Flat;
  if (Error E = explore(P.M, U, Small).moveInto(Flat))
    return E;
  if (llvm::any_of(Flat->Faults, [](auto &F) { return F.Invariant.empty(); }))
    return limitError("a table cannot tell an error from a violation");
  // Fairness does not bear on a finite trace.
  Flat->G.Accept = Acceptance::all();
  return P.add(U, std::move(Flat->G), Small);
}

Error fvs::writeCppMonitor(Module &M, ArrayRef<const Unit *> Rules,
                           ArrayRef<const Unit *> Systems, StringRef Namespace,
                           Budget &Limits, raw_ostream &OS) {
  Plan P(M);
  P.FiniteOnly = true;
  for (const RuleGroup &Group : groupByGhosts(M, Rules)) {
    size_t First = P.Machines.size();
    if (Error E = P.add(Group.Rules, Limits))
      return E;
    // The program gives a system's signals, and the last ones close the trace.
    bool Closes = llvm::any_of(Group.Rules, [&](const Unit *U) {
      return U->Purpose == Role::Rule &&
             llvm::any_of(signalsOf(M, *U), [](const Signal *S) {
               return S->K == Signal::Derived;
             });
    });
    for (Machine &Mc : llvm::drop_begin(P.Machines, First))
      Mc.NeedsClosingStep |= Closes;
  }
  std::vector<const Unit *> Followed;
  for (const Unit *U : Systems) {
    const auto *Flat = dyn_cast<Automaton>(U);
    std::string Reason;
    if (Error E = Flat ? P.add(*U, Flat->G, Limits)
                       : takeLimit(addTable(P, *U, Limits), Reason))
      return E;
    if (!Reason.empty())
      Followed.push_back(U);
  }
  return HeaderWriter(P, Followed, Namespace, Limits).write(OS);
}
