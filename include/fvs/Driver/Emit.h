//===- Emit.h - The backends, by name -------------------------------------===//

#ifndef FVS_DRIVER_EMIT_H
#define FVS_DRIVER_EMIT_H

#include "fvs/Driver/Compilation.h"

namespace fvs {

struct EmitOptions {
  /// Where the output goes, or "-".
  std::string OutputPath;
  /// For C++; empty for the stem of the first file.
  std::string Namespace;
  /// For PVS: also prove that minimizing keeps each language.
  bool Certify = false;
};

struct Backend {
  StringRef Name, Description;
  /// What `fvs compile` runs first; `fvs-opt` runs only what it is given.
  StringRef DefaultPipeline;
  /// Whether rules and systems must be lowered to flat automata before Emit.
  bool NeedsFlat;
  Error (*Emit)(Compilation &, const EmitOptions &, raw_ostream &);
  /// What Context::UnlimitedOpaque must be before anything is loaded.
  bool UnlimitedOpaque = false;
  /// If set, the default pipeline for a module with a system in it.
  const char *SystemPipeline = nullptr;
  /// Whether Emit gets every unit, and reads --rule and --system itself.
  bool SelectsUnits = false;
};

ArrayRef<Backend> allBackends();
/// Fails with a message that lists the names.
Expected<const Backend &> findBackend(StringRef Name);

} // namespace fvs

#endif // FVS_DRIVER_EMIT_H
