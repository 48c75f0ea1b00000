//===- ParseStep.h - Values and steps, from text --------------------------===//
//
// The inverse of Context::print and Step::print. It also takes what people
// type: an opaque name without quotes, 0 and 1 for a bool, named arguments, and
// names in another letter case. A '#' ends the text. Every error is an
// InputError whose location points into the text that was given.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_PARSESTEP_H
#define FVS_IR_PARSESTEP_H

#include "fvs/IR/Trace.h"
#include "fvs/Support/Error.h"
#include "fvs/Support/Lexer.h"

namespace fvs {

/// \p Name in lower case, with no space at its ends and single ones inside.
std::string foldName(StringRef Name);

/// The position of \p Name among \p Names, or else of the name that differs
/// from it only by foldName(). Fails if there are several of those.
Expected<std::optional<size_t>> matchName(StringRef Name,
                                          ArrayRef<StringRef> Names);

class StepParser {
public:
  StepParser(Context &Ctx, const Alphabet &Symbols);

  /// Each of these reads all of \p Text.
  Expected<Value> parseValue(const Type &T, StringRef Text);
  /// An undeclared event is an error, unless \p Undeclared is given: it then
  /// gets the name, and the step is an other step.
  Expected<Step> parseStep(StringRef Text, std::string *Undeclared = nullptr);
  /// Any number of steps, separated by commas or line ends.
  Expected<std::vector<Step>> parseSteps(StringRef Text);
  /// A signal with its arguments, as in `busy(2)`; Val is left 0.
  Expected<SignalValue> parseSignal(StringRef Text);

  /// By matchName(); null if there is none.
  Expected<const Event *> findEvent(StringRef Name) const;
  Expected<const Signal *> findSignal(StringRef Name) const;

private:
  void start(StringRef Text);
  void advance();
  bool consume(StringRef Spelling);
  Error expected(const Twine &What) const;
  Error finish() const;
  /// Comma-separated items, up to and including \p Close.
  Error list(StringRef Close, function_ref<Error()> Item);

  Error value(const Type &T, Value &Result);
  Error scalar(const Type &T, Value &Result);
  Error collection(const Type &T, Value &Result);
  Error map(const Type &T, Value &Result);
  Error fields(StringRef Owner, ArrayRef<Field> Fields, StringRef Close,
               SmallVectorImpl<Value> &Values);
  Error signal(SignalValue &Result);
  Error signals(Step &Result);
  Error event(Step &Result, std::string *Undeclared);
  Error step(Step &Result, std::string *Undeclared);

  Context &Ctx;
  const Alphabet &Symbols;
  std::vector<StringRef> EventNames, SignalNames;
  Lexer Lex;
  Token Tok;
};

} // namespace fvs

#endif // FVS_IR_PARSESTEP_H
