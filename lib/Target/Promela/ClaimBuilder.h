//===- ClaimBuilder.h - The builder of all the claims ---------------------===//
//
// A claim sees every run as infinite: internal steps are there, and a run that
// has ended repeats its last letter. So each graph over traces is first lifted
// to one over such runs, and the claim is a product of those.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_CLAIMBUILDER_H
#define FVS_LIB_TARGET_PROMELA_CLAIMBUILDER_H

#include "ClaimPrinter.h"
#include "fvs/Target/Promela/Promela.h"
#include "fvs/Transforms/LowerRule.h"

namespace fvs::promela {

/// Which moments of a run are steps to one rule.
struct View {
  Label Shown = FalseLabel, Silent = FalseLabel;
  /// It reads the system's signals, so a finite trace ends with a closing step.
  bool Closes = false;
  /// Where those signals have values. The rule cannot go past any other moment.
  Label Clear = TrueLabel;
};

class Builder {
public:
  Builder(Program &P, const CheckRequest &Request, Budget &Limits)
      : P(P), M(P.M), L(P.M.Labels), Request(Request), Limits(Limits),
        Printer(P), Internal(only(Moment::Internal)),
        Ended(Printer.moments(Moment::Stopped, Moment::Deadlock)) {}
  Error run(const Unit *System);

  std::vector<NeverClaim> Claims;

private:
  Label only(Moment At) { return Printer.moments(At, At); }
  View viewOf(ArrayRef<const Unit *> Rules);
  Expected<Graph> liftRuns(Graph G, const View &V);
  Expected<Graph> liftPrefixes(Graph G, const View &V, bool Violating);
  Graph reaching(Label Target);
  Expected<std::vector<Graph>> lower(const RuleGroup &Group, Goal Wanted);
  Error prepareFairness();
  Error prepareAssumptions();

  /// Adds the product of \p G and \p Conditions to the claim being built.
  Error addBranch(Expected<Graph> G, ArrayRef<Graph> Conditions);
  Error addRule(const RuleGroup &Group);
  Error addExample(const Example &E, ArrayRef<Binding> Bindings);
  Error addExamples(const Unit &System);
  Error addRules();
  Error claim(const Twine &Name, Finding Subject, NeverClaim::Meaning Match,
              function_ref<Error()> AddBranches);

  Program &P;
  Module &M;
  Letters &L;
  const CheckRequest &Request;
  Budget &Limits;
  ClaimPrinter Printer;
  Label Internal, Ended;
  /// For each signal, where an internal step changes it, and where it is clear.
  llvm::DenseMap<const Signal *, std::pair<Label, Label>> Watched;
  /// The derived signals on the edges of a flat automaton.
  std::vector<const Signal *> Unstated;
  bool AssumptionsMayErr = false;
  std::optional<Label> IsFinal;
  /// What a run must meet to be judged, and a prefix to count.
  std::vector<Graph> Fairness, ForRuns, ForPrefixes;
  std::vector<Graph> Branches;
  /// Why no claim can be made, or why the one being built may miss a run.
  std::string Obstacle, Doubt;
};

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_CLAIMBUILDER_H
