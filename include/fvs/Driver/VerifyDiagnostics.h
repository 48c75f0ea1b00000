//===- VerifyDiagnostics.h - Expected diagnostics, for tests --------------===//
//
// A comment such as `// expected-error {{text}}` expects a message on its line
// that contains the text. `@+1` or `@-2` after the kind moves the line, and the
// other kinds are `warning` and `note`.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_DRIVER_VERIFYDIAGNOSTICS_H
#define FVS_DRIVER_VERIFYDIAGNOSTICS_H

#include "fvs/Support/Diagnostics.h"

namespace fvs {

class DiagnosticVerifier {
public:
  /// Takes every diagnostic of \p Diags, until finish().
  explicit DiagnosticVerifier(Diagnostics &Diags);

  /// Reports each diagnostic that no loaded file expects, and each expectation
  /// that was not met. Returns whether there was neither.
  bool finish();

private:
  bool verifyFile(const llvm::MemoryBuffer &File);

  Diagnostics &Diags;
  std::vector<llvm::SMDiagnostic> Unexplained;
};

} // namespace fvs

#endif // FVS_DRIVER_VERIFYDIAGNOSTICS_H
