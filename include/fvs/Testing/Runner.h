//===- Runner.h - Running tests against a program -------------------------===//
//
// A test is a plan, and the system is the judge: a program that makes another
// choice than the plan's passes if the system allows that one too.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TESTING_RUNNER_H
#define FVS_TESTING_RUNNER_H

#include "fvs/Testing/Readings.h"
#include "llvm/Support/JSON.h"
#include <random>

namespace fvs::testing {

class Program;

struct Outcome {
  enum Kind : uint8_t {
    Passed,
    Failed,
    /// The program's choices led where no final state is in reach, or there is
    /// a race.
    Inconclusive,
    Skipped
  };

  Kind K = Passed;
  /// What happened. If the last step is what failed, it is here as expected.
  std::vector<StepId> Steps;
  /// Whether the program made another choice than the plan's.
  bool Diverged = false;
  /// Set if what went wrong may be due to a call that an event had ruled out.
  struct Race {
    /// How many steps came before that call, and how many are beyond doubt.
    size_t At, NumSettled;
  };
  std::optional<Race> Raced;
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
  /// Closes the program's input; a failure if it then writes nonsense, or a
  /// signal ends it. An exit code is none, since many adapters take the end of
  /// input for an error.
  std::optional<Outcome> finish();

  /// A failure with as few steps as a search of some seconds finds.
  Outcome shrink(Outcome Failure);

  /// The edges that the program has taken.
  const llvm::BitVector &covered() const { return Seen.Covered; }

private:
  using Position = Oracle::Position;
  /// How often the program may turn off an edge before tests stop aiming at it.
  static constexpr unsigned MaxRefusals = 16;
  /// The seconds in which an event that is on its way arrives.
  static constexpr double Moment = 0.02;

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
  void checkView();
  void noteRace(StepId Call, Position From, bool IsRace);
  void call(StepId Call);
  bool takeQueued();
  bool awaitEvent();
  std::optional<StepId> findStray(size_t NumEvents);
  Expected<Outcome> end();

  // Runner.cpp: the strategies.
  using RefusedSteps = llvm::DenseMap<std::pair<Position, StepId>, unsigned>;
  bool perform(StepId Planned);
  void follow(ArrayRef<StepId> Plan);
  std::vector<StepId> routeToFinal(const RefusedSteps &Refused);
  void leadToFinal();
  Expected<Outcome> confirm(Expected<Outcome> First);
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

  /// The test in progress.
  Outcome Now;
  Readings Seen;
  /// How many of its steps have been compared with the plan.
  size_t Cursor = 0;
  /// After so many steps, it lets an event arrive before it makes a call.
  std::optional<size_t> PauseAt;
  /// The actions whose calls an event may have ruled out.
  llvm::SmallDenseSet<const Event *> Crossed;
  std::deque<StepId> Queue;
  /// Whether a slice has dropped an event or held one back. The model then no
  /// longer knows which events the program may send.
  bool HasSlicedEvent = false;
  llvm::json::Value Answer = nullptr;
  size_t NumBeforeAnswer = 0;
  /// What came in place of an answer or an event; empty for silence.
  std::string Problem;
  std::string Limit, CannotRun;
  bool HasAnswered = false;

  /// How often in a row the program has sent no event at a position.
  llvm::DenseMap<Position, unsigned> Silences;
  /// How many calls of an action in a row have met a race, of those that could.
  llvm::DenseMap<const Event *, unsigned> Streaks;
  /// How often it has turned off an edge that it has never taken; and off any
  /// other, since an edge was last gained.
  llvm::DenseMap<EdgeId, unsigned> Refusals, Detours;
};

} // namespace fvs::testing

#endif // FVS_TESTING_RUNNER_H
