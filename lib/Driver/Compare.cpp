//===- Compare.cpp - The compare command ----------------------------------===//

#include "fvs/Driver/Compare.h"
#include "fvs/Driver/Load.h"
#include "fvs/Driver/Pass.h"
#include "fvs/Driver/Report.h"
#include "fvs/Driver/Tool.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/Format/Automata.h"
#include "fvs/IR/Composition.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Explore.h"
#include "fvs/Transforms/Import.h"
#include "fvs/Transforms/Inclusion.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Trim.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace fvs;
namespace path = llvm::sys::path;

namespace {

struct Side {
  std::string Path, Extension, Title;
  Compilation *C = nullptr;
  /// One system, or rules.
  std::vector<const Unit *> Units;
  Graph G;
  /// A trace that only this side has.
  std::optional<Trace> Own;

  /// Whether it shares its names with the \p Other file. Source text may name a
  /// Mealy machine's events, and the IR and WSAT declare their own.
  bool isBare(const Side &Other) const {
    return automatonFormatOf(Extension) ||
           ((Extension == "dot" || Extension == "gv") &&
            Other.Extension != "air" && Other.Extension != "spec");
  }
};

class Comparison {
public:
  Comparison(Compilation &C, const CompareOptions &Options)
      : C(C), Options(Options) {}
  Expected<ExitCode> run(raw_ostream &OS);

private:
  Error chooseTraces();
  Error load();
  Error select(Side &S, ArrayRef<std::string> Names);
  Error lower(Side &S);
  Error lowerBoth();
  Error search(Side &Has, const Side &Lacks, bool Infinite);
  Expected<ExitCode> emit(raw_ostream &OS);
  void printJSON(raw_ostream &OS, Verdict Result);
  void printText(raw_ostream &OS, Verdict Result);

  Compilation &C;
  const CompareOptions &Options;
  /// For the second file, if it has declarations of its own.
  std::unique_ptr<Compilation> Second;
  Side A, B;
  bool WantsFinite = true, WantsInfinite = true;
  Bounds RestsOn;
  uint64_t Searched = 0;
  /// What kept some search from ending.
  std::string Limit;
};

} // namespace

Error Comparison::chooseTraces() {
  if (!llvm::is_contained({"", "finite", "infinite"}, Options.Traces))
    return inputError("--traces takes 'finite' or 'infinite', not '" +
                      Options.Traces + "'");
  WantsFinite = Options.Traces != "infinite" && A.Extension != "hoa" &&
                B.Extension != "hoa";
  WantsInfinite = Options.Traces != "finite" && A.Extension != "att" &&
                  B.Extension != "att";
  if (WantsFinite || WantsInfinite)
    return Error::success();
  return inputError("there is nothing to compare: HOA describes only infinite "
                    "traces, and AT&T text only finite ones");
}

Error Comparison::load() {
  A.C = B.C = &C;
  if (A.isBare(B) || B.isBare(A) || A.Path == B.Path)
    return loadFiles(C);
  Second = std::make_unique<Compilation>();
  B.C = Second.get();
  Second->Options = C.Options;
  Second->Options.Files = {B.Path};
  C.Options.Files = {A.Path};
  if (Error E = loadFiles(C))
    return E;
  if (Error E = loadFiles(*Second)) {
    Second->Diags.report(std::move(E));
    return llvm::make_error<ReportedError>();
  }
  llvm::append_range(C.Inputs, Second->Inputs);
  return importAlphabet(Second->M, C.M);
}

static bool isFrom(Compilation &C, const Unit &U, StringRef Path) {
  const llvm::SourceMgr &Sources = C.Diags.sources();
  unsigned File = Sources.FindBufferContainingLoc(U.Loc.Start);
  if (!File)
    return U.Name == path::stem(Path);
  StringRef Name = Sources.getMemoryBuffer(File)->getBufferIdentifier();
  return Name == (Path == "-" ? "<stdin>" : Path) ||
         llvm::sys::fs::equivalent(Name, Path);
}

Error Comparison::select(Side &S, ArrayRef<std::string> Names) {
  const Side &Other = &S == &A ? B : A;
  bool IsShared = !Second && (S.isBare(Other) || Other.isBare(S));
  std::vector<const Unit *> Rules, Systems, Named;
  llvm::SmallPtrSet<const Unit *, 8> Operands;
  for (const Unit *U : S.C->M.all<Unit>()) {
    if (IsShared &&
        (S.isBare(Other) ? !isFrom(C, *U, S.Path) : isFrom(C, *U, Other.Path)))
      continue;
    (U->isSystem() ? Systems : Rules).push_back(U);
    if (llvm::is_contained(Names, U->Name))
      Named.push_back(U);
    if (const auto *Whole = dyn_cast<Composition>(U))
      Whole->Root.forEachReference(
          [&](const Term &T) { Operands.insert(T.Target); });
  }
  llvm::erase_if(Systems, [&](auto *U) { return Operands.contains(U); });
  S.Units = !Named.empty() ? Named : !Systems.empty() ? Systems : Rules;
  if (S.Units.empty())
    return inputError("'" + S.Path + "' has no rule and no system");
  // The automata of a stream are not parts of one specification.
  if (S.Units.size() > 1 &&
      ((S.Extension == "hoa" && Named.empty()) ||
       llvm::any_of(S.Units, std::mem_fn(&Unit::isSystem))))
    return inputError("'" + S.Path + "' has both '" + S.Units[0]->Name +
                      "' and '" + S.Units[1]->Name +
                      "'; choose one with --system or --rule");
  if (Named.empty() && !Systems.empty() && !Rules.empty())
    C.Diags.warning(
        {}, "'" + S.Path + "' stands for its system '" + Systems[0]->Name +
                "'; its rules are compared only if --rule names them");
  // The rules that share a ghost are judged together.
  for (const RuleGroup &Group :
       groupByGhosts(S.C->M, Named.empty() ? Named : Rules))
    if (llvm::any_of(Group.Rules,
                     [&](auto *U) { return llvm::is_contained(Named, U); }))
      for (const Unit *U : Group.Rules)
        if (!llvm::is_contained(S.Units, U))
          S.Units.push_back(U);
  S.Title = A.Path == B.Path && !Named.empty() ? Named[0]->Name.str() : S.Path;
  return Error::success();
}

Error Comparison::lower(Side &S) {
  Module &M = S.C->M;
  for (const Unit *U : S.Units)
    addBounds(M, *U, RestsOn);
  if (!S.Units[0]->isSystem()) {
    Expected<Graph> Together = S.Units.size() == 1 && isa<Automaton>(S.Units[0])
                                   ? cast<Automaton>(S.Units[0])->G
                                   : lowerTogether(M, S.Units, C.Limits);
    if (!Together)
      return Together.takeError();
    if (Error E = projectGhosts(M.Labels, *Together).moveInto(S.G))
      return E;
  } else {
    std::unique_ptr<Automaton> Explored;
    if (!isa<Automaton>(S.Units[0]))
      if (Error E = explore(M, *S.Units[0], C.Limits, C.Options.Threads)
                        .moveInto(Explored))
        return E;
    const auto &Flat = Explored ? *Explored : *cast<Automaton>(S.Units[0]);
    for (const Fault &F : Flat.Faults)
      if (F.Invariant.empty())
        return inputError(F.Loc, "'" + Flat.Name +
                                     "' has an error, to which "
                                     "'fvs check' shows the way: " +
                                     F.Message);
    S.G = Flat.G;
  }
  if (!S.G.hasInternalEdges())
    return Error::success();
  return removeInternalEdges(S.G, C.Limits).moveInto(S.G);
}

Error Comparison::lowerBoth() {
  if (Error E = lower(A))
    return E;
  if (Error E = lower(B)) {
    if (!Second || !E.isA<InputError>())
      return E;
    Second->Diags.report(std::move(E));
    return llvm::make_error<ReportedError>();
  }
  if (Second)
    if (Error E = importLabels(Second->M, C.M, B.G))
      return E;

  // A signal that only one of two systems defines is its own affair.
  Letters &L = C.M.Labels;
  if (!A.Units[0]->isSystem() || !B.Units[0]->isSystem() ||
      C.M.Symbols.signals().empty())
    return Error::success();
  llvm::SmallPtrSet<const Signal *, 8> Shown[2];
  for (auto [S, Signals] : llvm::zip_equal(std::array{&A, &B}, Shown))
    for (DimId D : L.support(S->G.labels()))
      Signals.insert(L.describe(D).Sig);
  auto IsPrivate = [&](const Signal &S) {
    return S.K == Signal::Derived &&
           Shown[0].contains(&S) != Shown[1].contains(&S);
  };
  for (Side *S : {&A, &B})
    if (Error E = projectSignals(L, S->G, IsPrivate).moveInto(S->G))
      return E;
  return Error::success();
}

Error Comparison::search(Side &Has, const Side &Lacks, bool Infinite) {
  // By König's lemma, such graphs differ on a finite trace if at all.
  if (Infinite && WantsFinite && Limit.empty() && Has.G.finalStates().all() &&
      Lacks.G.Accept == Acceptance::all())
    return Error::success();
  auto Found =
      findDifference(C.M.Labels, Has.G, Lacks.G, Infinite, C.Limits, Searched);
  if (!Found)
    return takeLimit(Found.takeError(), Limit);
  if (!*Found)
    return Error::success();
  Trace T;
  for (auto [Labels, Steps] : {std::tie((*Found)->Prefix, T.Prefix),
                               std::tie((*Found)->Cycle, T.Cycle)})
    for (Label On : Labels) {
      std::optional<Step> Sample = sampleStep(C.M, On);
      if (!Sample) {
        Limit = "they may differ, but no values were found for a step";
        return Error::success();
      }
      Steps.push_back(std::move(*Sample));
    }
  Has.Own = std::move(T);
  return Error::success();
}

/// Writes the traces that only A has as `removed`, and B's as `added`.
Expected<ExitCode> Comparison::emit(raw_ostream &OS) {
  Expected<const Backend &> Target = findBackend(Options.Emit);
  if (!Target)
    return Target.takeError();
  if (!Options.IsInclusion && (Target->Name == "aut" || Target->Name == "att"))
    return inputError(
        "this format holds one automaton, so it needs --included, and then has "
        "the traces that only the first file allows");
  for (Side *S : {&A, &B})
    if (!WantsFinite || !WantsInfinite)
      if (Error E = (WantsFinite ? keepFinite : keepInfinite)(S->G, C.Limits)
                        .moveInto(S->G))
        return E;
  C.M.Units.clear();
  ExitCode Code = ExitCode::Holds;
  for (auto [Has, Lacks] : {std::pair(&A, &B), std::pair(&B, &A)}) {
    if (Has == &B && Options.IsInclusion)
      break;
    Expected<Graph> G = complement(C.M.Labels, Lacks->G, C.Limits);
    if (G)
      G = intersect(C.M.Labels, {&Has->G, &*G}, C.Limits);
    if (G)
      G = minimize(C.M.Labels, std::move(*G), C.Limits);
    if (!G)
      return G.takeError();
    if (!G->Starts.empty())
      Code = ExitCode::Fails;
    Automaton &Made = C.M.add(std::make_unique<Automaton>(Role::Rule));
    Made.Name = Has == &A ? "removed" : "added";
    Made.G = std::move(*G);
  }
  C.Limits.clearProgress();
  if (Error E = Target->Emit(C, emitOptions(), OS))
    return E;
  return Code;
}

void Comparison::printJSON(raw_ostream &OS, Verdict Result) {
  llvm::json::OStream J(OS);
  auto AddTrace = [&](StringRef Key, const std::optional<Trace> &T) {
    if (T)
      J.attributeObject(Key, [&] { addTrace(J, C.M.Ctx, *T); });
  };
  auto Length = [](const Side &S) {
    return std::tuple(!S.Own, S.Own && !S.Own->Cycle.empty(),
                      S.Own ? S.Own->Prefix.size() + S.Own->Cycle.size() : 0);
  };
  const Side &Shorter = Length(B) < Length(A) ? B : A;
  J.object([&] {
    J.attribute("check", Options.IsInclusion ? "inclusion" : "equivalence");
    J.attribute("verdict", nameOf(Result));
    J.attribute("states", Searched);
    addBounds(J, RestsOn);
    if (!Limit.empty())
      J.attribute("detail", llvm::json::fixUTF8(Limit));
    if (Shorter.Own)
      J.attribute("only_in", llvm::json::fixUTF8(Shorter.Title));
    AddTrace("trace", Shorter.Own);
    AddTrace("removed", A.Own);
    AddTrace("added", B.Own);
  });
  OS << '\n';
}

void Comparison::printText(raw_ostream &OS, Verdict Result) {
  StringRef Traces = !WantsFinite     ? "infinite trace"
                     : !WantsInfinite ? "finite trace"
                                      : "trace";
  std::string Sizes = describeBounds(RestsOn);
  if (Result == Verdict::Holds && !Options.IsInclusion) {
    OS << A.Title << " and " << B.Title << " have the same " << Traces << 's'
       << Sizes << '\n';
    return;
  }
  for (auto [Has, Lacks] : {std::pair(&A, &B), std::pair(&B, &A)}) {
    if (Has == &B && Options.IsInclusion)
      break;
    if (Has->Own)
      printTrace(OS << "only " << Has->Title << " allows:\n", C.M.Ctx,
                 *Has->Own);
    else if (Limit.empty())
      OS << "every " << Traces << " of " << Has->Title << " is one of "
         << Lacks->Title << Sizes << '\n';
  }
  if (!Limit.empty())
    OS << (Result == Verdict::Fails ? "the rest is unknown: " : "unknown: ")
       << Limit << '\n';
}

Expected<ExitCode> Comparison::run(raw_ostream &OS) {
  std::vector<std::string> Names = C.Options.Systems;
  llvm::append_range(Names, C.Options.Rules);
  A.Path = C.Options.Files.front();
  B.Path = C.Options.Files.back();
  bool IsOneFile = A.Path == B.Path && Names.size() == 2;
  if (C.Options.Files.size() != 2 &&
      !(IsOneFile && C.Options.Files.size() == 1))
    return inputError("'compare' takes two files, or one file and the names of "
                      "two systems or rules");
  if (A.Path == "-" && B.Path == "-")
    C.Options.Files = {"-"};
  for (Side *S : {&A, &B})
    S->Extension = C.Options.From.empty()
                       ? path::extension(S->Path).ltrim('.').lower()
                       : C.Options.From;
  if (Error E = chooseTraces())
    return E;
  if (Error E = load())
    return E;
  for (const std::string &Name : Names)
    if (!A.C->M.findUnit(Name) && !B.C->M.findUnit(Name))
      return inputError("there is no system or rule named '" + Name + "'");
  if (Error E = select(A, ArrayRef(Names).drop_back(IsOneFile)))
    return E;
  if (Error E = select(B, ArrayRef(Names).drop_front(IsOneFile)))
    return E;

  if (!Options.Emit.empty()) {
    if (Error E = lowerBoth())
      return E;
    return emit(OS);
  }
  if (Error E = takeLimit(lowerBoth(), Limit))
    return E;
  bool IsLowered = Limit.empty();
  for (bool Infinite : {false, true})
    for (auto [Has, Lacks] : {std::pair(&A, &B), std::pair(&B, &A)})
      if (IsLowered && (Infinite ? WantsInfinite : WantsFinite) && !Has->Own &&
          (Has == &A || !Options.IsInclusion))
        if (Error E = search(*Has, *Lacks, Infinite))
          return E;

  C.Limits.clearProgress();
  Verdict Result = A.Own || B.Own  ? Verdict::Fails
                   : Limit.empty() ? Verdict::Holds
                                   : Verdict::Unknown;
  Options.AsJSON ? printJSON(OS, Result) : printText(OS, Result);
  return Result == Verdict::Holds   ? ExitCode::Holds
         : Result == Verdict::Fails ? ExitCode::Fails
                                    : ExitCode::Undecided;
}

Expected<ExitCode> fvs::runCompare(Compilation &C,
                                   const CompareOptions &Options,
                                   raw_ostream &OS) {
  return Comparison(C, Options).run(OS);
}
