//===- Runner.h - Running tests against a program -------------------------===//
//
// A test is a plan, and the system is the judge: a program that makes another
// choice than the plan's passes if the system allows that one too.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TESTING_RUNNER_H
#define FVS_TESTING_RUNNER_H

#include "fvs/Testing/Oracle.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/JSON.h"
#include <random>

namespace fvs::testing {

class Program;

struct Outcome {
  enum Kind : uint8_t {
    Passed,
    Failed,
    /// The program's choices led where no final state is in reach.
    Inconclusive,
    Skipped
  };

  Kind K = Passed;
  /// What happened. If the last step is what failed, it is here as expected.
  std::vector<StepId> Steps;
  /// Whether the program made another choice than the plan's.
  bool Diverged = false;
  std::string Wanted, Got;
  /// The end of the program's standard error.
  std::string Errors;
  /// The length of a failure before it was shrunk; 0 if it was not.
  size_t ShrunkFrom = 0;
  /// The events that were still queued at the end.
  size_t NumQueued = 0;
};

struct RunOptions {
  std::string Command;
  /// The seconds to wait for an answer or an event; by the name of an event,
  /// `reset` or `view`, and for any other.
  llvm::StringMap<double> Timeouts;
  double Timeout = 5;
};

class Runner {
public:
  /// \p G is null if the system has not been explored.
  Runner(Oracle &Model, StepTable &Steps, const TestGraph *G,
         const RunOptions &Options, Budget &Limits);
  ~Runner();

  /// Takes those steps of \p Plan that the program's choices leave possible.
  /// With a graph, it then leads the program to a final state.
  Expected<Outcome> run(ArrayRef<StepId> Plan);
  /// Whether the program's choices have missed an edge that may yet be
  /// reached, and a test that goes for such edges.
  bool hasMissed();
  Expected<Outcome> runMissed();
  /// Takes up to \p Length random steps.
  Expected<Outcome> walk(std::mt19937_64 &Random, size_t Length);
  /// Closes the program's input; a failure if a signal then ends it. An exit
  /// code is none, since many adapters take the end of input for an error.
  std::optional<Outcome> finish();

  /// A failure with as few steps as a search of some seconds finds.
  Outcome shrink(Outcome Failure);

  /// The edges that the program has taken.
  const llvm::BitVector &covered() const { return Covered; }

private:
  using Position = Oracle::Position;

  // Exchange.cpp: the messages.
  void fail(const Twine &Wanted, const Twine &Got);
  bool isOver();
  double timeoutOf(StringRef Name) const;
  std::string describe(const Oracle::Options &Allowed);
  bool ask(StringRef Request, double Seconds);
  bool receive(double Seconds, bool WantsAnswer);
  bool accept(StringRef Line, bool WantsAnswer);
  bool queue(StringRef Name, const llvm::json::Object &Message);
  StringRef requestFor(StepId Call);
  void begin();
  void advance(StepId Taken);
  void checkView();
  void call(StepId Call);
  bool takeQueued();
  bool awaitEvent();
  Expected<Outcome> end();

  // Runner.cpp: the strategies.
  bool perform(StepId Planned);
  void follow(ArrayRef<StepId> Plan);
  void leadToFinal();
  std::vector<EdgeId> pathToMissed(StateId From);
  std::optional<StepId> pickCall(std::mt19937_64 &Random);

  Oracle &Model;
  Module &M;
  StepTable &Steps;
  const TestGraph *G;
  const RunOptions &Options;
  Budget &Limits;
  std::unique_ptr<Program> Process;
  llvm::DenseMap<StepId, std::string> Requests;

  /// The test in progress. Node is NoState off the graph.
  Outcome Now;
  Position At = Oracle::Nowhere;
  StateId Node = NoState;
  std::deque<StepId> Queue;
  llvm::json::Value Answer = nullptr;
  size_t NumBeforeAnswer = 0;
  /// What came in place of an answer or an event; empty for silence.
  std::string Problem;
  std::string Limit, CannotRun;
  bool HasAnswered = false;

  /// Where the program has let a whole time-out pass without an event.
  llvm::DenseSet<Position> Silent;
  llvm::BitVector Covered;
  llvm::DenseMap<EdgeId, unsigned> Refusals;
};

} // namespace fvs::testing

#endif // FVS_TESTING_RUNNER_H
