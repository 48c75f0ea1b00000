//===- RuleText.h - A rule, stated over the positions of a trace ----------===//

#ifndef FVS_LIB_TARGET_PVS_RULETEXT_H
#define FVS_LIB_TARGET_PVS_RULETEXT_H

#include "Observer.h"
#include "Prover.h"
#include "fvs/IR/Rule.h"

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
  /// The position of the closing step, for a rule that has one.
  std::string Closing = "z";
};

class RuleText {
public:
  /// Adds the definitions of \p R, if it has a clause, to the model's theory.
  RuleText(Prover &P, const Rule &R);

  struct Match {
    std::vector<PointId> Points;
    std::vector<Condition> Conditions;
  };
  struct Part {
    /// The predicate that states the clause.
    std::string Name;
    Texts PointNames;
    Match Antecedent;
    std::vector<Match> Consequents;
  };
  struct LabelText {
    std::string Name;
    const Expr *Test;
  };

  /// The names that the definitions use, for the clause \p C.
  RuleNaming naming(const Part &C) const { return {ParamNames, C.PointNames}; }
  std::string label(unsigned Number, const RuleNaming &N) const;
  std::string trace(const RuleNaming &N) const;
  /// \p Predicate, applied to the trace of the run r.
  std::string applied(StringRef Predicate, const RuleNaming &N) const;
  std::string text(const Condition &C, const RuleNaming &N,
                   StringRef Trace = "") const;
  std::string text(const Match &M, const RuleNaming &N,
                   StringRef Trace = "") const;
  /// That \p M extends the match.
  std::string exists(const Match &M, const RuleNaming &N,
                     StringRef Trace = "") const;
  Texts pointsOf(const Match &M, const RuleNaming &N,
                 StringRef Type = "") const;
  /// The variables that say which instance of the rule is meant, and what is
  /// asked of them.
  Texts instance() const;
  Texts premises() const;

  const Rule &R;
  std::string Name;
  Texts Params, ParamNames;
  std::string Typing = "TRUE";
  std::vector<Part> Parts;
  std::vector<LabelText> Labels;
  /// For a rule that must miss no state, the name and the meaning of the test
  /// that a step changes a signal; otherwise empty and null.
  std::string ChangedName;
  const Expr *Changed = nullptr;
  /// The signals and ghosts that the system does not define, each with its
  /// name and type.
  std::vector<const Signal *> Free;
  Texts FreeParams, FreeNames;

private:
  unsigned addLabel(const Expr *Label);
  Match conditionsOf(const Scenario &S);
  void defineChanged();

  Prover &P;
  llvm::StringMap<unsigned> LabelNumbers;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_RULETEXT_H
