//===- ParseJSON.cpp - JSON from outside ----------------------------------===//

#include "fvs/Support/ParseJSON.h"
#include "fvs/Support/Error.h"

using namespace fvs;

Expected<llvm::json::Value> fvs::parseJSON(StringRef Text) {
  constexpr int MaxDepth = 1000;
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; Text.size() > MaxDepth && I < Text.size(); ++I) {
    char C = Text[I];
    I += InString && C == '\\';
    InString ^= C == '"';
    if (!InString)
      Depth += (C == '[' || C == '{') - (C == ']' || C == '}');
    if (Depth > MaxDepth)
      return inputError("it nests too deep");
  }
  return llvm::json::parse(Text);
}
