//===- RuleText.h - A rule, stated over the positions of a trace ----------===//

#ifndef FVS_LIB_TARGET_PVS_RULETEXT_H
#define FVS_LIB_TARGET_PVS_RULETEXT_H

#include "Prover.h"
#include "fvs/IR/Rule.h"
#include "llvm/ADT/StringMap.h"
#include <set>

namespace fvs::pvs {

/// One conjunct of a scenario.
struct Condition {
  enum Kind : uint8_t {
    Before,
    NotAfter,
    Same,
    Different,
    /// The label holds at From.
    Holds,
    /// It holds nowhere strictly after From and before To.
    Absent,
    /// The links to `begin` and `end` cannot hold.
    Impossible
  };
  Kind K = Impossible;
  PointId From = BeginPoint, To = BeginPoint;
  unsigned LabelNumber = 0;
};

/// How the text of a theory writes what a rule binds.
struct RuleNaming {
  Texts Params;
  /// By PointId.
  Texts Points;
  /// The position of the closing step; empty if the trace has none.
  std::string Closing;
  /// Whether a finite trace goes on with other steps.
  bool IsPadded = false;
};

/// Whether the lowered \p E reads a signal that the system does not define.
bool readsFreeSignal(const Expr *E);
/// Such a signal is a function of the position; this is its type.
std::string typeOf(Syntax &Text, const Signal &S);
/// The names of \p Signals, which must be bound, or "name: type" for each.
Texts namesOf(Syntax &Text, ArrayRef<const Signal *> Signals,
              bool WithTypes = false);
/// The same, after the run r.
Texts runAnd(Syntax &Text, ArrayRef<const Signal *> Signals,
             bool WithTypes = false);

class RuleText {
public:
  /// Adds the definitions of \p R, if it has a clause, to the model's theory.
  /// Its free signals must be bound.
  RuleText(Prover &P, const Rule &R);

  struct Match {
    std::vector<PointId> Points;
    std::vector<Condition> Conditions;
  };
  struct Part {
    /// The predicate that states the clause.
    std::string Name;
    Texts PointNames = {"-1", ""};
    Match Antecedent;
    std::vector<Match> Consequents;

    std::set<unsigned> labels() const;
  };
  struct LabelText {
    std::string Name;
    const Expr *Test;
  };

  /// The names that the definitions use, for the clause \p C.
  RuleNaming naming(const Part &C) const {
    return {ParamNames, C.PointNames, Changed ? "z" : ""};
  }
  /// The same, with \p Args for the parameters.
  RuleNaming naming(const Part &C, ArrayRef<const Expr *> Args) const;
  const Expr *substitute(const Expr *E, ArrayRef<const Expr *> Args) const;
  /// A label that reads a free signal is taken at \p Position, if that is set.
  std::string label(unsigned Number, const RuleNaming &N,
                    StringRef Position = "") const;
  std::string trace(const RuleNaming &N) const;
  /// The positions that the rule sees, but for its closing step.
  std::string shown() const { return cat("shown(r, ", ChangedName, ")"); }
  /// \p Predicate, applied to the trace of the run r, or to \p Trace.
  std::string applied(StringRef Predicate, const RuleNaming &N,
                      StringRef Trace = "") const;
  std::string text(const Condition &C, const RuleNaming &N,
                   StringRef Trace = "") const;
  std::string text(const Match &M, const RuleNaming &N,
                   StringRef Trace = "") const;
  /// That \p M extends the match.
  std::string exists(const Match &M, const RuleNaming &N,
                     StringRef Trace = "") const;
  Texts pointsOf(const Match &M, const RuleNaming &N,
                 StringRef Type = "") const;
  /// That \p Premises imply \p Conclusion, for all of \p Bound and in every
  /// instance of the rule; \p N says whether those have a closing step.
  std::string everyInstance(const RuleNaming &N, Texts Bound, Texts Premises,
                            StringRef Conclusion) const;
  /// Proves the rule, formula 1, for the run r. Each of \p Closings refutes a
  /// match of a clause's antecedent that no consequent extends.
  std::string byClauses(RuleNaming N, ArrayRef<std::string> Closings) const;
  /// That \p Args are within the types of the parameters.
  std::string typing(ArrayRef<const Expr *> Args) const;

  const Rule &R;
  std::string Name;
  Texts Params, ParamNames;
  /// The parameters, as terms.
  std::vector<const Expr *> Reads;
  std::string Typing = "TRUE";
  std::vector<Part> Parts;
  std::vector<LabelText> Labels;
  /// For a rule that must miss no state, the name and the meaning of the test
  /// that a step changes a signal; otherwise empty and null.
  std::string ChangedName;
  const Expr *Changed = nullptr;
  /// The signals and ghosts that the system does not define.
  std::vector<const Signal *> Free;

private:
  unsigned addLabel(const Expr *Label);
  Match conditionsOf(const Scenario &S);
  void defineChanged();

  Prover &P;
  llvm::StringMap<unsigned> LabelNumbers;
};

/// One clause of a rule, with a term for each parameter.
struct Instance {
  const RuleText *RT;
  const RuleText::Part *Clause;
  std::vector<const Expr *> Args;

  RuleNaming naming() const { return RT->naming(*Clause, Args); }
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_RULETEXT_H
