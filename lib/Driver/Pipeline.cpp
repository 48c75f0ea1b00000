//===- Pipeline.cpp - The pass manager ------------------------------------===//

#include "fvs/Driver/Pass.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Text.h"
#include "fvs/IR/Verifier.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Timer.h"
#include <deque>

using namespace fvs;

static std::vector<Pass> &registry() {
  static std::vector<Pass> Passes = builtinPasses();
  return Passes;
}

void fvs::registerPass(const Pass &P) {
  if (llvm::any_of(registry(), [&](auto &Old) { return Old.Name == P.Name; }))
    llvm::report_fatal_error("two passes are named '" + P.Name + "'", false);
  registry().push_back(P);
}

ArrayRef<Pass> fvs::allPasses() { return registry(); }

/// The length of the first pass in \p Text. A comma within a parameter does not
/// end it.
static size_t firstPassLength(StringRef Text) {
  bool InParameter = false, InName = false;
  for (auto [I, C] : llvm::enumerate(Text)) {
    InName ^= C == '`';
    if (!InName && (C == '<' || C == '>'))
      InParameter = C == '<';
    if (C == ',' && !InParameter)
      return I;
  }
  return Text.size();
}

Expected<Pipeline> Pipeline::parse(StringRef Text) {
  Pipeline Result;
  Result.Text = Text;
  for (Text = Text.trim(); !Text.empty();) {
    size_t Length = firstPassLength(Text);
    StringRef Step = Text.take_front(Length).trim();
    Text = Text.substr(Length + 1);
    auto [Name, Parameter] = Step.split('<');
    if (Name.size() != Step.size() && !Parameter.consume_back(">"))
      return inputError("'" + Step + "' lacks its closing '>'");

    SmallVector<StringRef> Names;
    for (const Pass &P : allPasses())
      Names.push_back(P.Name);
    size_t Index = llvm::find(Names, Name) - Names.begin();
    if (Index == Names.size())
      return inputError("there is no pass named '" + Name + "'" +
                        suggest(Name, Names));
    const Pass &P = allPasses()[Index];
    if (P.Parameters.empty() && !Parameter.empty())
      return inputError("'" + Name + "' takes no parameter, but has '" +
                        Parameter + "'");
    Result.Steps.emplace_back(&P, Parameter.trim());
  }
  return Result;
}

static Error runPass(Compilation &C, const Pass &P, StringRef Parameter) {
  if (Error E = lowerTo(C, P.Needs))
    return E;
  if (Error E = P.Run(C, Parameter))
    return E;
  for (Automaton *A : C.M.all<Automaton>()) {
    // A state that stands for an error is never final.
    llvm::BitVector Final = A->G.finalStates();
    if (P.Preserves == Keeps::Branching)
      for (const Fault &F : A->Faults)
        if (F.Invariant.empty())
          Final.set(F.State);
    A->Shows.IsEndless &= Final.all();
    if (P.Preserves == Keeps::Language) {
      A->StateNames.clear();
      A->Faults.clear();
    }
  }
  return Error::success();
}

Error Pipeline::run(Compilation &C) const {
  // The group prints its report when the last of its timers goes.
  std::optional<llvm::TimerGroup> Report;
  std::deque<llvm::Timer> Timers;
  if (TimePasses)
    Report.emplace("passes", "Pass execution timing report");

  for (const auto &[P, Parameter] : Steps) {
    std::string Name = P->Name.str();
    if (!Parameter.empty())
      Name += "<" + Parameter + ">";
    llvm::PrettyStackTraceFormat Running(
        "Running pass '%s' of the pipeline '%s'", Name.c_str(), Text.c_str());
    {
      llvm::TimeRegion Timed(Report ? &Timers.emplace_back(Name, Name, *Report)
                                    : nullptr);
      if (Error E = runPass(C, *P, Parameter))
        return E;
    }
    C.Limits.clearProgress();
    if (PrintAfterAll) {
      llvm::buffer_ostream Buffered(llvm::errs());
      printModule(C.M, Buffered << "// *** IR after " << Name << " ***\n");
    }
    if (VerifyEach)
      if (Error E = verifyModule(C.M))
        return llvm::joinErrors(
            inputError("pass '" + Name + "' left the IR broken"), std::move(E));
  }
  return Error::success();
}
