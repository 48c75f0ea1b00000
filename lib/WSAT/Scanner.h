//===- Scanner.h - The tokens of a .spec file -----------------------------===//

#ifndef FVS_LIB_WSAT_SCANNER_H
#define FVS_LIB_WSAT_SCANNER_H

#include "fvs/IR/Type.h"
#include "fvs/Support/Error.h"

namespace fvs::wsat {

/// After the first error it has no more tokens, so that every loop ends.
class Scanner {
public:
  explicit Scanner(StringRef Text) : Rest(Text) { advance(); }

  StringRef peek() const { return Current; }
  bool atName() const;
  StringRef take();
  bool accept(StringRef Token);
  void expect(StringRef Token);
  StringRef name(StringRef What);
  Value number();
  /// Goes back to \p Token, which it has given before.
  void rewind(StringRef Token);

  void fail(StringRef At, const Twine &Message);
  void unexpected(const Twine &Wanted);
  bool ok() const { return !Problem; }
  Error takeError();

private:
  void advance();

  StringRef Current, Rest;
  std::optional<std::pair<Location, std::string>> Problem;
};

} // namespace fvs::wsat

#endif // FVS_LIB_WSAT_SCANNER_H
