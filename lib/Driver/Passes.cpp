//===- Passes.cpp - The passes, as thin wrappers of Transforms ------------===//

#include "SystemPasses.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Driver/Pass.h"
#include "fvs/Driver/Peers.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Composition.h"
#include "fvs/Transforms/Bisimulation.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Trim.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSet.h"

using namespace fvs;

static Error runTableau(Compilation &C, StringRef = "") {
  UnitReplacer Units(C.M);
  for (std::unique_ptr<Unit> &U : C.M.Units) {
    if (!isa<Rule>(*U))
      continue;
    Expected<LoweredRule> Lowered = lowerRule(C.M, *U, C.Limits);
    if (std::string Reason; !Lowered) {
      if (Error E = takeLimit(Lowered.takeError(), Reason))
        return E;
      return limitError("in rule '" + U->Name + "', " + Reason);
    }
    if (Lowered->Fault)
      C.Diags.warning(Lowered->Fault->Loc,
                      "rule '" + U->Name +
                          "' rejects the traces that meet an error here: " +
                          Lowered->Fault->Message);
    auto Flat = std::make_unique<Automaton>(U->Purpose);
    Flat->Name = U->Name;
    Flat->Loc = U->Loc;
    Flat->G = std::move(Lowered->G);
    Units.replace(U, std::move(Flat));
  }
  return Error::success();
}

Error fvs::lowerTo(Compilation &C, Form Wanted) {
  if (Wanted == Form::Any)
    return Error::success();
  if (Error E = runTableau(C))
    return E;
  if (Error E = runExplore(C))
    return E;
  for (Automaton *A : C.M.all<Automaton>()) {
    if (Wanted != Form::Visible || !A->G.hasInternalEdges())
      continue;
    if (Error E = removeInternalEdges(A->G, C.Limits).moveInto(A->G))
      return E;
    A->StateNames.clear();
    A->Faults.clear();
  }
  return Error::success();
}

static Error forEachGraph(Compilation &C,
                          function_ref<Expected<Graph>(Graph)> Transform) {
  for (Automaton *A : C.M.all<Automaton>())
    if (Error E = Transform(std::move(A->G)).moveInto(A->G))
      return E;
  return Error::success();
}

template <Expected<Graph> (*Transform)(Graph, Budget &)>
static Error runOnEach(Compilation &C, StringRef) {
  return forEachGraph(
      C, [&](Graph G) { return Transform(std::move(G), C.Limits); });
}

template <Expected<Graph> (*Transform)(Diagram &, Graph, Budget &)>
static Error runOnEach(Compilation &C, StringRef) {
  return forEachGraph(C, [&](Graph G) {
    return Transform(C.M.Labels, std::move(G), C.Limits);
  });
}

/// A rule offers everything, so only the systems narrow what is offered.
static void combineInterfaces(ArrayRef<const Unit *> Parts, Unit &Whole) {
  Whole.Purpose = Parts.empty() ? Role::Rule : Parts[0]->Purpose;
  bool HasSystem = false;
  for (const Unit *U : Parts) {
    if (U->Purpose != Whole.Purpose)
      Whole.Purpose = Role::InfiniteRule;
    if (!U->isSystem())
      continue;
    Interface &Shows = Whole.Shows;
    if (!std::exchange(HasSystem, true))
      Shows = {U->Shows.Offers, {}, true};
    auto IsRefused = [&](const Event *E) {
      return !llvm::is_contained(U->Shows.Offers, E);
    };
    llvm::erase_if(Shows.Offers, IsRefused);
    llvm::erase_if(Shows.Observable, IsRefused);
    for (const Event *E : U->Shows.Observable)
      if (llvm::is_contained(Shows.Offers, E) &&
          !llvm::is_contained(Shows.Observable, E))
        Shows.Observable.push_back(E);
    Shows.IsEndless &= U->Shows.IsEndless;
  }
  llvm::sort(Whole.Shows.Observable, [](const Event *A, const Event *B) {
    return A->Index < B->Index;
  });
  if (HasSystem)
    Whole.Purpose = Role::System;
}

/// Replaces the flat automata \p Parts by their product.
static Error join(Compilation &C, ArrayRef<const Unit *> Parts,
                  StringRef Name) {
  if (Parts.size() == 1)
    return Error::success();
  auto Whole = std::make_unique<Automaton>();
  combineInterfaces(Parts, *Whole);
  SmallVector<const Graph *> Graphs;
  for (const Unit *U : Parts)
    Graphs.push_back(&cast<Automaton>(U)->G);
  if (!Whole->isSystem()) {
    if (Error E = intersect(C.M.Labels, Graphs, C.Limits).moveInto(Whole->G))
      return E;
  } else {
    Whole->G = *Graphs[0];
    for (const Graph *G : llvm::drop_begin(Graphs))
      if (Error E =
              product(C.M.Labels, Whole->G, *G, C.Limits).moveInto(Whole->G))
        return E;
  }

  llvm::SmallPtrSet<const Unit *, 16> Joined(Parts.begin(), Parts.end());
  auto IsJoined = [&](auto &U) { return Joined.contains(U.get()); };
  size_t Position = llvm::find_if(C.M.Units, IsJoined) - C.M.Units.begin();
  Whole->Loc = Parts.empty() ? Location() : Parts[0]->Loc;
  llvm::erase_if(C.M.Units, IsJoined);
  std::string Unused = Name.str();
  while (C.M.findUnit(Unused))
    Unused += "_";
  Whole->Name = C.M.Ctx.save(Unused);
  C.M.Units.insert(C.M.Units.begin() + Position, std::move(Whole));
  return Error::success();
}

static Error runProduct(Compilation &C, StringRef Operator) {
  // Rules offer everything, so their |?| is their conjunction.
  if (!Operator.empty() &&
      (Operator != "shared" || C.allRules().size() != C.M.Units.size()))
    return runParallelProduct(C, Operator);
  if (Error E = lowerTo(C, Form::Flat))
    return E;
  return join(C, llvm::to_vector_of<const Unit *>(C.M.all<Unit>()), C.stem());
}

static Error warnIfUndetermined(Compilation &C, const Graph &G) {
  Expected<Graph> Live = trim(G, C.Limits);
  if (!Live)
    return Live.takeError();
  if (const Signal *Ghost = findUndeterminedGhost(C.M.Labels, *Live))
    C.Diags.warning(Ghost->Loc,
                    "the past does not determine the ghost '" + Ghost->Name +
                        "', so a choice of its values may excuse a bad trace");
  return Error::success();
}

Error fvs::warnOfUndeterminedGhosts(Compilation &C,
                                    ArrayRef<const Unit *> Rules,
                                    GroupProducts *Built) {
  for (const RuleGroup &Group : groupByGhosts(C.M, Rules)) {
    if (Group.FreeGhosts.empty())
      continue;
    Expected<Graph> G = lowerTogether(C.M, Group.Rules, C.Limits);
    // The checks themselves report a limit.
    std::string Ignored;
    if (Error E =
            takeLimit(G ? warnIfUndetermined(C, *G) : G.takeError(), Ignored))
      return E;
    if (Built && G)
      (*Built)[{Group.Rules.begin(), Group.Rules.end()}] = std::move(*G);
  }
  return Error::success();
}

using SignalTest = function_ref<bool(const Signal &)>;
static bool isGhost(const Signal &S) { return S.isGhost(); }

/// One choice of a hidden ghost must serve all the rules that read it.
static Error joinReaders(Compilation &C, SignalTest Hidden) {
  for (const RuleGroup &Group : groupByGhosts(C.M, C.allRules()))
    if (llvm::any_of(Group.FreeGhosts, [&](auto *S) { return Hidden(*S); }))
      if (Error E = join(C, Group.Rules, Group.FreeGhosts[0]->Name))
        return E;
  return Error::success();
}

static Error hideSignals(Compilation &C, SignalTest Hidden) {
  if (Error E = joinReaders(C, Hidden))
    return E;
  return forEachGraph(
      C, [&](const Graph &G) { return projectSignals(C.M.Labels, G, Hidden); });
}

static Error hideNamed(Compilation &C, StringRef List, bool KeepsNamed) {
  const Alphabet &Symbols = C.M.Symbols;
  Letters &L = C.M.Labels;
  SmallVector<StringRef> Names, Known;
  for (const Event *E : Symbols.events())
    Known.push_back(E->Name);
  for (const Signal *S : Symbols.signals())
    Known.push_back(S->Name);
  List.split(Names, ';', -1, false);
  Label Erased = FalseLabel;
  for (StringRef &Name : Names) {
    Name = Name.trim().trim('`');
    if (!llvm::is_contained(Known, Name))
      return inputError("'" + Name + "' is no event, signal or ghost" +
                        suggest(Name, Known));
    if (const Event *E = Symbols.findEvent(Name))
      Erased = L.disjoin(Erased, L.event(E));
  }
  if (KeepsNamed && Erased != FalseLabel)
    Erased = L.negate(Erased);

  if (Error E = hideSignals(C, [&](const Signal &S) {
        return llvm::is_contained(Names, S.Name) != KeepsNamed;
      }))
    return E;
  if (Erased == FalseLabel)
    return Error::success();
  // With steps gone, rules could no longer agree on a ghost.
  if (Error E = joinReaders(C, isGhost))
    return E;
  for (Automaton *A : C.M.all<Automaton>()) {
    A->G = hideSteps(L, A->G, Erased);
    A->Shows.Examples.clear();
    for (auto *Events : {&A->Shows.Offers, &A->Shows.Observable})
      llvm::erase_if(*Events, [&](const Event *E) {
        return L.intersects(L.event(E), Erased);
      });
  }
  return lowerTo(C, Form::Visible);
}

static Error runProject(Compilation &C, StringRef Parameter) {
  if (Parameter.consume_front("peer="))
    return projectOnPeer(C, Parameter);
  if (Error E = lowerTo(C, Form::Flat))
    return E;
  if (Parameter.consume_front("hide="))
    return hideNamed(C, Parameter, false);
  if (Parameter.consume_front("keep="))
    return hideNamed(C, Parameter, true);
  if (Parameter != "ghosts")
    return inputError(
        "'project' takes <ghosts>, <hide=a;b>, <keep=a;b> or <peer=P>, "
        "not <" +
        Parameter + ">");
  if (Error E = joinReaders(C, isGhost))
    return E;
  if (Error E = warnOfUndeterminedGhosts(C, C.allRules()))
    return E;
  return hideSignals(C, isGhost);
}

static Error runComplement(Compilation &C, StringRef Parameter) {
  // A system takes no other steps, and only the events that it offers.
  for (Automaton *A : C.M.all<Automaton>()) {
    A->Shows = {};
    A->Purpose = Role::Rule;
  }
  return runOnEach<complement>(C, Parameter);
}

static Error runBisim(Compilation &C, StringRef Parameter) {
  static constexpr StringRef Names[] = {"strong", "branching", "divergence"};
  size_t Kind = llvm::find(Names, Parameter) - Names;
  if (Kind == std::size(Names))
    return inputError("'bisim' takes <strong>, <branching> or <divergence>, "
                      "not <" +
                      Parameter + ">");
  for (Automaton *A : C.M.all<Automaton>()) {
    Expected<bool> DropsCycle =
        reduceByBisimulation(C.M.Labels, *A, Bisimulation(Kind), C.Limits);
    if (!DropsCycle)
      return DropsCycle.takeError();
    if (*DropsCycle)
      C.Diags.warning({}, "'" + A->Name +
                              "' loses a cycle of internal steps; "
                              "bisim<divergence> keeps livelocks");
  }
  return Error::success();
}

ArrayRef<Pass> fvs::builtinPasses() {
  static constexpr Pass Passes[] = {
      {"tableau", "", "Lower rules to automata", Form::Any, Keeps::Branching,
       runTableau},
      {"explore", "", "Lower systems with variables to flat automata",
       Form::Any, Keeps::Branching, runExplore},
      {"hyperstates", "", "Approximate each system by its hyperstates",
       Form::Any, Keeps::Branching, runHyperstates},
      {"product", "shared | interleave",
       "Replace the units by their ||, |?| or |||; for rules, || is their "
       "conjunction",
       Form::Any, Keeps::Branching, runProduct},
      {"project", "ghosts | hide=a;b | keep=a;b | peer=P",
       "Quantify ghosts or signals away, erase steps, or keep one peer",
       Form::Any, Keeps::Language, runProject},
      {"determinize", "", "Leave one path for each trace", Form::Visible,
       Keeps::Language, runOnEach<determinize>},
      {"complement", "", "Accept exactly the traces that were rejected",
       Form::Visible, Keeps::Language, runComplement},
      {"trim", "", "Remove the states on no accepted path", Form::Flat,
       Keeps::Language, runOnEach<trim>},
      {"minimize", "", "Make the automaton minimal, or reduce it",
       Form::Visible, Keeps::Language, runOnEach<minimize>},
      {"buchi", "", "Convert to a Büchi automaton, and reduce that",
       Form::Visible, Keeps::Language, runOnEach<reduceToBuchi>},
      {"bisim", "strong | branching | divergence",
       "Merge the states that have the same choices", Form::Flat,
       Keeps::Branching, runBisim},
      {"finite", "", "Keep only the finite traces", Form::Flat, Keeps::Language,
       runOnEach<keepFinite>},
      {"infinite", "", "Keep only the infinite traces", Form::Flat,
       Keeps::Language, runOnEach<keepInfinite>},
  };
  return Passes;
}
