//===- TokenReader.h - Reading names and values from tokens ---------------===//
//
// The base of the .air reader. The first fault is kept, and the input
// seems to end there, so callers need to test ok() only in their loops.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_IR_TOKENREADER_H
#define FVS_LIB_IR_TOKENREADER_H

#include "fvs/IR/EnumeratorIndex.h"
#include "fvs/IR/ParseStep.h"

namespace fvs {

class TokenReader {
public:
  TokenReader(Context &Ctx, const Alphabet &Symbols, StringRef Input)
      : Ctx(Ctx), Values(Ctx, Symbols), Lex(Input) {
    advance();
  }

  bool ok() const { return !Failed; }
  /// Keeps the message, unless there is an earlier one.
  void fail(Location Loc, const Twine &Message);
  /// Fails with "expected <What>" at the current token.
  void expected(const Twine &What);
  /// The first fault, as an InputError.
  Error takeError();

  /// Moves on, and returns the token that was current.
  Token advance();
  /// Goes on with \p Input, in place of the current token and all after it.
  void resume(StringRef Input);
  bool accept(StringRef Spelling) {
    if (!Tok.is(Spelling))
      return false;
    advance();
    return true;
  }
  void expect(StringRef Spelling);
  /// Reads items between commas, up to and including \p Close.
  void readList(StringRef Close, function_ref<void()> ReadItem);

  std::string readName();
  /// With an optional minus sign, from \p Low to \p High.
  Value readInteger(Value Low = INT64_MIN, Value High = INT64_MAX);
  /// A value of \p T, as Context::print() writes it. After a fault the result
  /// is meaningless.
  Value readValue(const Type &T);

  Token Tok;

protected:
  Context &Ctx;

private:
  void checkNames(const Type &T, Value V, Location Loc);

  StepParser Values;
  EnumeratorIndex Enumerators;

  Lexer Lex;
  bool Failed = false;
  Location FaultLoc;
  std::string FaultMessage;
};

} // namespace fvs

#endif // FVS_LIB_IR_TOKENREADER_H
