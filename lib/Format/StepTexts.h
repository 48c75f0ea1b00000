//===- StepTexts.h - Labels that are written as steps ---------------------===//

#ifndef FVS_LIB_FORMAT_STEPTEXTS_H
#define FVS_LIB_FORMAT_STEPTEXTS_H

#include "Bulk.h"
#include "fvs/IR/ParseStep.h"

namespace fvs {

/// Adds an event with no parameters.
const Event *declareEvent(Module &M, StringRef Name, Location Loc);

/// The labels for steps as Aldebaran and AT&T text spell them.
class StepReader {
public:
  StepReader(Module &M, AutomatonFormat Format) : M(M), Format(Format) {}

  /// FalseLabel if \p Text is wrong; takeError() then says why.
  Label read(StringRef Text) {
    Label Meaning = Known.lookUp(Text);
    return LLVM_LIKELY(Meaning != FalseLabel) ? Meaning : readNew(Text);
  }
  Error takeError() { return inputError(FailedAt, Failure); }

private:
  Label readNew(StringRef Text);
  Expected<Label> resolve(StringRef Text, Location Loc);

  Module &M;
  AutomatonFormat Format;
  LabelsByText Known;
  std::optional<StepParser> Parser;
  size_t EventsParsed = 0;
  Location FailedAt;
  std::string Failure;
};

/// For each label of a graph, the texts of its steps.
using StepTexts = llvm::DenseMap<Label, SmallVector<std::string, 1>>;
Expected<StepTexts> listSteps(Module &M, const Automaton &A,
                              function_ref<std::string(const Step &)> Spell);

/// \p S as a line of a log would have it, but with every signal that it lists.
std::string spellStep(Context &Ctx, const Step &S);

} // namespace fvs

#endif // FVS_LIB_FORMAT_STEPTEXTS_H
