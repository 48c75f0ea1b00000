//===- SystemTheory.cpp - The definition of a system in PVS ---------------===//

#include "Prover.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

namespace {
/// An element of a list, and the condition under which it is there.
struct Option {
  std::string Condition, Element;
};
} // namespace

static std::string statesAmong(ArrayRef<Option> Options) {
  // A long chain would exhaust the stack of PVS.
  if (size_t Half = Options.size() / 2; Half > 4)
    return cat("joined[State](", statesAmong(Options.take_front(Half)), ",\n",
               "      ", statesAmong(Options.drop_front(Half)), ")");
  if (Options.size() == 1 && Options[0].Condition == "TRUE")
    return cat("go(", Options[0].Element, ")");
  std::string Result;
  for (const Option &O : Options)
    Result += cat("\n      go_if(", O.Condition, ",\n        ", O.Element, ",");
  return cat(Result, " nowhere", std::string(Options.size(), ')'));
}

/// Whether a state is just a number.
static bool isNumbered(const Syntax &Text) {
  return !Text.hasNamedPlaces() && Text.Sys.Variables.empty();
}

static std::string stateAfter(Syntax &Text, const Branch &B, StateId From) {
  // PVS is slow to compile each update.
  if (isNumbered(Text))
    return cat("state_at(", B.To, ")");
  Texts Fields;
  if (B.To != From)
    Fields.push_back("at := " + Text.place(B.To));
  for (auto [Slot, Val] : B.Updates)
    Fields.push_back(
        cat(Text.field(*Text.Sys.Variables[Slot]), " := ", Text.expr(Val)));
  if (B.Ev)
    return Fields.empty() ? "s"
                          : cat("s WITH [", llvm::join(Fields, ", "), "]");
  // A start that is an error sets no variable.
  for (auto [I, V] : llvm::enumerate(Text.Sys.Variables))
    if (!llvm::is_contained(llvm::make_first_range(B.Updates), I))
      Fields.push_back(
          cat(Text.field(*V),
              " := ", Text.value(*V->Ty, Text.Sys.M.Ctx.defaultValue(*V->Ty))));
  return cat("(# ", llvm::join(Fields, ", "), " #)");
}

static std::string stepsFrom(Syntax &Text, StateId From) {
  Logic &L = Text.Sys.L;
  llvm::SmallMapVector<const Event *, SmallVector<const Branch *, 2>, 4>
      ByEvent;
  for (const Branch &B : Text.Sys.Places[From].Out)
    ByEvent[B.Ev].push_back(&B);
  Texts Cases;
  for (const auto &[Ev, Branches] : ByEvent) {
    Syntax::Scope Inner(Text);
    Texts Params;
    for (const Field &Param : Ev->Params)
      Params.push_back(Text.bind(&Param, Param.Name));
    std::vector<Option> Options;
    for (const Branch *B : Branches) {
      SmallVector<const Expr *> Tests = {B->Guard};
      for (auto [I, Given] : llvm::enumerate(B->Args))
        if (Given)
          Tests.push_back(L.equal(L.argument(Ev, I), Given));
      Options.push_back({Text.expr(Tests.size() == 1 ? Tests[0] : L.all(Tests)),
                         stateAfter(Text, *B, From)});
    }
    Cases.push_back(
        cat(Text.name(*Ev), arguments(Params), ": ", statesAmong(Options)));
  }
  if (Cases.empty())
    return "nowhere";
  return cat("\n  CASES e OF\n    ", llvm::join(Cases, ",\n    "),
             "\n    ELSE nowhere\n  ENDCASES");
}

/// Declares `Name(Params): Result`, which is \p Values[i] at control state i.
static void byPlace(Syntax &Text, Theory &T, StringRef Name, StringRef Params,
                    StringRef Result, Texts Values) {
  if (llvm::all_equal(Values))
    Values.resize(1);
  if (!Text.hasNamedPlaces() || Values.size() == 1)
    return T.table(Name, Params, Result, Values, "s`at");
  for (auto [I, Value] : llvm::enumerate(Values))
    Value = cat(Text.place(I), ": ", Value);
  T.declare(cat(Name, "(", Params, "): ", Result, " =\n  CASES s`at OF ",
                llvm::join(Values, ", "), " ENDCASES"));
}

/// A list of the internal events, or of the others, with every argument that a
/// search would try.
static std::string listEvents(Syntax &Text, bool Internal) {
  Context &Ctx = Text.Sys.M.Ctx;
  Texts Simple, Lists;
  for (const Event *Ev : ArrayRef(Text.Sys.Events).drop_back()) {
    if (Ev->IsInternal != Internal)
      continue;
    Syntax::Scope Inner(Text);
    Texts Params;
    std::string Loops;
    for (const Field &Param : Ev->Params) {
      const Type &Ty = *Param.Ty;
      Value Only = Ctx.defaultValue(Ty);
      bool IsFew = Ctx.countValues(Ty).value_or(UINT64_MAX) <= MaxDomain;
      Texts Values;
      for (Value V : IsFew ? Ctx.allValues(Ty) : ArrayRef(Only))
        Values.push_back(Text.value(Ty, V));
      Params.push_back(Text.bind(&Param, Param.Name));
      Loops += cat("gather[", Text.type(Ty), ", Event](", listOf(Values),
                   ", LAMBDA (", Params.back(), ": ", Text.type(Ty), "): ");
    }
    std::string Step = cat(Text.name(*Ev), arguments(Params));
    if (Params.empty())
      Simple.push_back(Step);
    else
      Lists.push_back(Loops + listOf(Step) + std::string(Params.size(), ')'));
  }
  std::string Result;
  for (const std::string &List : Lists)
    Result += cat("\n  joined[Event](", List, ",");
  return cat(Result, "\n  ", listOf(Simple), std::string(Lists.size(), ')'));
}

static void defineLanguage(Syntax &Text, Theory &T) {
  bool HasInternal = Text.Sys.HasInternalSteps;
  T.declare("w: VAR list[Event]");
  auto Ends = [&](StringRef Test) {
    return HasInternal ? cat("EXISTS s: has?[State](starts, s) AND reads?(",
                             Test, ")(s, w)")
                       : cat("any?[State](after(starts, w), ", Test, ")");
  };
  T.declare("IsValidSentence?(w): bool = " + Ends("final?"));
  T.declare("IsValidPrefix?(w): bool = " + Ends("LAMBDA t: NOT error?(t)"));
  T.declare(
      "CanFollow?(w, e): bool = IsValidPrefix?(joined[Event](w, (: e :)))");
  T.blank();
  T.comment(
      cat("The steps that can follow w, for PVSio to evaluate. Of a type "
          "with no end of values it tries only those listed here.",
          HasInternal ? " It takes at most n internal steps in a row." : ""));
  std::string Reached = "after(starts, w)", Further = "after(w_0, (: e :))";
  if (HasInternal) {
    T.declare("internal_0: list[Event] =" + listEvents(Text, true));
    Reached = "beyond(internal_0, n, starts, w)";
  }
  T.declare("event_0: list[Event] =" + listEvents(Text, false));
  T.declare(cat("NextSteps(w", HasInternal ? ", n" : "",
                "): list[Event] =\n  LET w_0 = ", Reached,
                " IN gather[Event, Event](event_0, LAMBDA e:\n    "
                "only_if[Event](any?[State](",
                Further, ", LAMBDA t: NOT error?(t)), e, null))"));
}

static void defineTypes(Syntax &Text, Theory &T) {
  Model &Sys = Text.Sys;
  std::string Events = "Event: DATATYPE\nBEGIN\n";
  for (const Event *Ev : Sys.Events) {
    Texts Params;
    for (auto [I, Param] : llvm::enumerate(Ev->Params))
      Params.push_back(cat(Text.accessor(*Ev, I), ": ", Text.type(*Param.Ty)));
    Events += cat("  ", Text.name(*Ev), arguments(Params), ": ", Text.name(*Ev),
                  "?\n");
  }
  T.blank();
  T.declare(Events + "END Event");

  Texts Parts;
  for (StateId S = 0; Text.hasNamedPlaces() && S != Sys.Places.size(); ++S)
    Parts.push_back(Text.place(S));
  T.blank();
  T.declare(
      cat("Place: TYPE = ",
          Parts.empty() ? "nat" : cat("{", llvm::join(Parts, ", "), "}")));
  Parts = {"at: Place"};
  for (const Variable *V : Sys.Variables)
    Parts.push_back(cat(Text.field(*V), ": ", Text.type(*V->Ty)));
  T.declare(cat("State: TYPE = [# ", llvm::join(Parts, ", "), " #]"));
  T.declare("s, t: VAR State\ne: VAR Event\nn: VAR nat");
  if (isNumbered(Text))
    T.declare("state_at(n): State = (# at := n #)");
  T.declare("nowhere: list[State] = null\n"
            "go(t): list[State] = cons(t, nowhere)\n"
            "go_if(k: bool, t, (w: list[State])): list[State] = "
            "only_if[State](k, t, w)");
}

/// Defines `successors` so that it plainly has no step outside the list
/// event_1.
static void defineListedSteps(Syntax &Text, Theory &T, Texts Calls) {
  Texts Steps, Cases;
  for (const Event *Ev : Text.Sys.Events) {
    Syntax::Scope Inner(Text);
    Texts Params, Tests;
    std::vector<Texts> Tuples(1);
    for (const Field &Param : Ev->Params) {
      Params.push_back(Text.bind(&Param, Param.Name));
      Texts Options;
      std::vector<Texts> Shorter = std::exchange(Tuples, {});
      for (Value V : Text.Sys.ArgumentValues[&Param]) {
        std::string Spelled = Text.value(*Param.Ty, V);
        Options.push_back(cat(Params.back(), " = ", Spelled));
        for (const Texts &Tuple : Shorter)
          Tuples.emplace_back(Tuple).push_back(Spelled);
      }
      Tests.push_back(cat("(", anyOf(Options), ")"));
    }
    for (const Texts &Tuple : Tuples)
      Steps.push_back(cat(Text.name(*Ev), arguments(Tuple)));
    if (!Params.empty())
      Cases.push_back(cat(Text.name(*Ev), arguments(Params), ": ", allOf(Tests),
                          ",\n    "));
  }
  T.declare("event_1: list[Event] = " + listOf("Event", Steps));
  T.declare(cat("known?(e): bool = CASES e OF\n    ", llvm::join(Cases, ""),
                "stopped: TRUE",
                Cases.size() + 1 == Text.Sys.Events.size() ? "" : " ELSE TRUE",
                " ENDCASES"));
  byPlace(Text, T, Cases.empty() ? "successors" : "successors_0", "s, e",
          "list[State]", std::move(Calls));
  if (!Cases.empty())
    T.declare("successors(s, e): list[State] = IF known?(e) THEN "
              "successors_0(s, e) ELSE nowhere ENDIF");
  T.lemma("known", "FORALL e: known?(e) IMPLIES has?[Event](event_1, e)",
          "(then (induct \"e\") (grind))");
  T.lemma(
      "listing",
      "FORALL s, e: cons?(successors(s, e)) IMPLIES has?[Event](event_1, e)",
      cat("(then (skolem 1 (\"s\" \"e\")) (flatten) (rewrite \"known\") ",
          Cases.empty() ? "(hide -1 2) (grind))"
                        : "(expand* \"successors\" \"nowhere\") (assert))"));
}

void pvs::defineSystem(Syntax &Text, Theory &T) {
  Model &Sys = Text.Sys;
  defineTypes(Text, T);
  T.blank();
  for (auto [Name, Own] : llvm::zip_equal(Text.TableNames, Sys.Tables)) {
    Texts Values;
    for (const Expr *Val : Own.Values)
      Values.push_back(Text.expr(Val));
    byPlace(Text, T, Name, Own.ReadsStep ? "s, e, t" : "s", Text.type(*Own.Ty),
            std::move(Values));
  }
  T.comment("The states that the step e can lead to.");
  Texts &Calls = Text.StepsFrom, &Finals = Text.Finals;
  for (auto [I, P] : llvm::enumerate(Sys.Places)) {
    if (!Sys.Allowed.allows(I))
      return;
    std::string Name = Text.Ids.global("from_" + Text.place(I));
    if (!Text.hasNamedPlaces() && !P.Name.empty())
      T.comment(P.Name);
    T.declare(cat(Name, "(s, e): list[State] = ", stepsFrom(Text, I)));
    Calls.push_back(Name + "(s, e)");
    Finals.push_back(Text.expr(P.Final));
  }
  if (Sys.Places.empty()) {
    Calls = {"null"};
    Finals = {"FALSE"};
  }
  SmallVector<Option> Starts;
  for (const Branch &B : Sys.Starts)
    Starts.push_back({Text.expr(B.Guard), stateAfter(Text, B, NoState)});
  T.blank();
  T.declare("starts: list[State] = " + statesAmong(Starts));
}

void pvs::defineRuns(Syntax &Text, Theory &T) {
  Model &Sys = Text.Sys;
  if (Text.ListsSteps)
    defineListedSteps(Text, T, Text.StepsFrom);
  else
    byPlace(Text, T, "successors", "s, e", "list[State]", Text.StepsFrom);
  byPlace(Text, T, "final?", "s", "bool", Text.Finals);
  T.declare("error?(s): bool = " + Text.expr(Sys.isError()));
  T.declare("internal?(e): bool = " + Text.expr(Sys.isInternal()));
  T.declare(
      cat("IMPORTING fvs_system[State, Event, starts, successors, final?, "
          "error?, internal?, stopped, ",
          Sys.KeepsGoing ? "TRUE" : "FALSE", "]"));
  T.blank();
  defineLanguage(Text, T);
}
