//===- Checker.h - The questions about one system -------------------------===//

#ifndef FVS_LIB_CHECK_CHECKER_H
#define FVS_LIB_CHECK_CHECKER_H

#include "RunSearch.h"
#include "fvs/Check/Finding.h"

namespace fvs {

struct Question {
  Finding F;
  /// Looks among the states so far; may set F.Result, and IsSettled.
  std::function<Error(Question &)> Examine;
  /// The verdict if a complete search settles nothing.
  Verdict Otherwise = Verdict::Holds;
  bool IsSettled = false, IsReported = false;
  /// If not empty, why the last look was not thorough.
  std::string Doubt;
};

struct Judged {
  RuleGroup Group;
  std::vector<Subject> Subjects;
};

class Checker {
public:
  Checker(System &Sys, const CheckRequest &Request, Budget &Limits,
          FindingSink Report)
      : Sys(Sys), M(Sys.module()), Request(Request), Limits(Limits),
        Report(Report) {}
  Error run(unsigned Threads);

private:
  Question &ask(CheckKind Kind, StringRef Name,
                std::function<Error(Question &)> Examine);
  Error loadAssumptions();
  void askAboutStates();
  Error askAbout(const RuleGroup &Group);
  Error search(unsigned Threads);
  Error examineAll(bool IsLast);
  void conclude(Question &Q);
  void report(Question &Q);
  void warnOfIdleTransitions();

  Expected<std::vector<const Watcher *>> watchers(bool Endless, Subject *S,
                                                  Subject::Kind K);
  FoundRun findFinite(Destination Wanted, Subject *S = nullptr,
                      Subject::Kind K = Subject::Allowed);
  FoundRun findEndless(bool OnlyInternal, Subject *S = nullptr,
                       Subject::Kind K = Subject::Allowed);
  bool fail(Question &Q, const SystemRun &Run, const Twine &Detail);
  Error examineNotes(Question &Q,
                     function_ref<bool(const StateSpace::Note &)> Matches);
  Error examineConsistency(Question &Q);
  Error examineFaults(Question &Q, Judged &J);
  Error examineRule(Question &Q, Judged &J, const Question &Faults);
  Error examineTrigger(Question &Q, Judged &J);

  System &Sys;
  Module &M;
  const CheckRequest &Request;
  Budget &Limits;
  FindingSink Report;

  std::unique_ptr<StateSpace> Space;
  std::optional<MoveKinds> Kinds;
  std::deque<Judged> Assumptions, Rules;
  std::deque<Question> Questions;
  std::optional<Bounds> SystemBounds;
  /// The errors of the system, and then those of each assumption.
  SmallVector<const Question *> Errors;
  /// The states in which a run can end.
  llvm::BitVector Ends;
  bool KeepsGraph = false;
  /// Why not every run was searched.
  std::string CutShort;
};

} // namespace fvs

#endif // FVS_LIB_CHECK_CHECKER_H
