//===- Situations.h - The partial matches of one clause -------------------===//
//
// A configuration of a scenario is the set of its points placed so far. A
// situation is a configuration of the antecedent, with the best configurations
// of the consequents that agree with it. Both are numbered as they are met.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TRANSFORMS_SITUATIONS_H
#define FVS_LIB_TRANSFORMS_SITUATIONS_H

#include "fvs/Analysis/LetterClasses.h"
#include "fvs/Transforms/Tableau.h"
#include <deque>

namespace fvs {

class Configurations {
public:
  using Id = uint32_t;
  /// The antecedent is scenario 0.
  struct Info {
    unsigned Scenario;
    llvm::BitVector Placed;
    /// The placed points whose position still matters: those that a
    /// restriction runs from, and in a consequent the antecedent's.
    llvm::BitVector Rigid;
    bool IsComplete;
  };

  Configurations(Diagram &D, const Clause &C, LabelFunction Lower);

  unsigned numScenarios() const { return Scenarios.size(); }
  /// What \p Scenario forbids up to `end`.
  Label forbiddenToEnd(unsigned Scenario) const {
    return Scenarios[Scenario].ForbiddenToEnd;
  }
  /// Nothing if the links of \p Scenario rule out every match.
  std::optional<Id> start(unsigned Scenario);
  const Info &operator[](Id C) const { return Infos[C]; }

  /// Whether whatever completes \p Worse also completes \p Better.
  bool dominates(Id Better, Id Worse) const {
    const Info &B = Infos[Better], &W = Infos[Worse];
    return B.Scenario == W.Scenario && !W.Placed.test(B.Placed) &&
           !B.Rigid.test(W.Placed);
  }

  /// The ways to take a step, as edges to configurations. For a consequent,
  /// \p Antecedent is the antecedent's configuration after that step.
  Expected<ArrayRef<Edge>> steps(Id From, Id Antecedent, Budget &Limits);

private:
  struct LoweredLink {
    Link::Kind K;
    PointId From, To;
    Label Forbidden;
  };
  struct LoweredScenario {
    /// Its own points, and the antecedent's that it mentions.
    llvm::BitVector Own, Borrowed;
    std::vector<Label> Labels;
    std::vector<LoweredLink> Links;
    /// For each point, the indices of its links.
    std::vector<SmallVector<unsigned, 2>> LinksAt;
    Label ForbiddenToEnd = FalseLabel;
    bool IsImpossible = false;
  };
  class Placement;

  void addScenario(const Scenario &S, size_t NumPoints, LabelFunction Lower);
  Id intern(unsigned Scenario, const llvm::BitVector &Placed);

  Diagram &D;
  std::vector<LoweredScenario> Scenarios;
  std::deque<Info> Infos;
  llvm::DenseMap<std::pair<unsigned, llvm::BitVector>, Id> Ids;
  /// By configuration, and the points that the antecedent places for it.
  llvm::DenseMap<std::pair<Id, llvm::BitVector>, std::vector<Edge>> Steps;
};

class Situations {
public:
  using Id = uint32_t;
  struct Info {
    Configurations::Id Antecedent;
    SmallVector<Configurations::Id, 2> Consequents;
    /// The antecedent is complete.
    bool IsMatched = false;
    /// It is matched, and no consequent is complete.
    bool FailsAtEnd = false;
    /// It is matched for good, and no consequent is left.
    bool IsDoomed = false;
    /// The endings for which a consequent is complete, a bit each.
    uint64_t Complete = 0;
    std::optional<std::vector<Edge>> Steps;
  };

  Situations(Diagram &D, const Clause &C, LabelFunction Lower);

  /// The different labels that consequents forbid up to `end`, but for `true`,
  /// which no infinite trace can avoid.
  ArrayRef<Label> endings() const { return Endings; }

  /// Nothing if the clause holds on every trace.
  std::optional<Id> start();
  const Info &operator[](Id S) const { return Infos[S]; }

  /// Edges to situations. A step with none settles the situation: its
  /// antecedent broke, or a consequent is complete for good.
  Expected<ArrayRef<Edge>> steps(Id From, Budget &Limits);

  /// Sorts \p Set, and removes each situation that cannot fail unless another
  /// one does.
  void keepHardest(SmallVectorImpl<Id> &Set) const;

private:
  std::optional<Id> intern(Configurations::Id Antecedent,
                           SmallVectorImpl<Configurations::Id> &Consequents);
  bool isHarder(Id Hard, Id Easy) const;

  Diagram &D;
  Configurations Configs;
  LocalClasses Classes;
  SmallVector<Label> Endings;
  InternTable Ids;
  std::deque<Info> Infos;
};

} // namespace fvs

#endif // FVS_LIB_TRANSFORMS_SITUATIONS_H
