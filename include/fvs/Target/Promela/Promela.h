//===- Promela.h - Systems and rules for SPIN -----------------------------===//
//
// A system becomes one process, or one for each peer, and every check a never
// claim that matches the runs which fail it. docs/promela.md describes the
// output.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TARGET_PROMELA_PROMELA_H
#define FVS_TARGET_PROMELA_PROMELA_H

#include "fvs/Check/Finding.h"
#include "fvs/Engine/LowerNetwork.h"
#include "fvs/Support/Budget.h"

namespace fvs {

namespace promela {
class Program;
} // namespace promela

struct PromelaOptions {
  /// The length of a list whose type sets no modest bound.
  unsigned Capacity = 8;
  /// For readTrail(): the process prints each step, and leaves it to the claims
  /// to report errors and overflow.
  bool IsTraced = false;
  /// For a composition; it needs a Bound.
  QueueOptions Queues;
};

struct NeverClaim {
  /// What `pan -N` takes.
  std::string Name;
  /// The check that it is for, with no verdict yet.
  Finding Subject;
  enum Meaning : uint8_t {
    /// A run that it matches fails the check.
    Refutes,
    /// The check needs such a run.
    Confirms,
    /// Such a run outgrows a capacity, so no other search is complete.
    Overflows
  } Match = Refutes;
  /// If set, why the lack of a matching run would settle nothing.
  std::string Doubt;
  /// Empty if Promela cannot express it; Doubt then says why.
  std::string Text;
  /// Whether a run that an error cuts off could have mattered.
  bool DependsOnErrors = false;
  /// False if it plainly matches nothing, and needs no search.
  bool CanMatch = true;
};

class PromelaModel {
public:
  /// The most claims that one file can hold.
  static constexpr size_t MostClaims = 250;

  /// Without a \p System, the process can take any step. Fails with a
  /// LimitError if the system is too large to write.
  static Expected<PromelaModel> create(Module &M, const Unit *System,
                                       const CheckRequest &Request,
                                       PromelaOptions Options, Budget &Limits);
  PromelaModel(PromelaModel &&) noexcept;
  ~PromelaModel();

  ArrayRef<NeverClaim> claims() const { return Claims; }
  /// For a composition, what the transitions of a finding's Run stand for.
  const LoweredNetwork *peers() const { return Peers ? &*Peers : nullptr; }
  /// What gcc needs to compile pan.c, besides the level of optimization.
  std::vector<std::string> compilerFlags() const;

  /// Writes the system with some of its claims. \p File is what the commands in
  /// the header call it.
  void print(raw_ostream &OS, ArrayRef<NeverClaim> Wanted,
             StringRef File) const;

  /// Gives \p F the witness that \p Replay, the output of `pan -r -S`, shows.
  Error readTrail(StringRef Replay, Finding &F) const;

private:
  PromelaModel();

  std::unique_ptr<promela::Program> P;
  std::optional<LoweredNetwork> Peers;
  std::vector<NeverClaim> Claims;
  std::string SystemName, Process;
  /// If set, why the states are listed one by one.
  std::string Obstacle;
};

} // namespace fvs

#endif // FVS_TARGET_PROMELA_PROMELA_H
