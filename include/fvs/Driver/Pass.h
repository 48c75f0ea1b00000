//===- Pass.h - Passes, and pipelines of them -----------------------------===//

#ifndef FVS_DRIVER_PASS_H
#define FVS_DRIVER_PASS_H

#include "fvs/Check/Finding.h"
#include "fvs/Driver/Compilation.h"

namespace fvs {

/// What a pass needs of the units. The pass manager lowers them to it first.
enum class Form : uint8_t {
  /// Anything.
  Any,
  /// Flat automata.
  Flat,
  /// Flat automata without internal edges.
  Visible
};

/// What a pass keeps of a system.
enum class Keeps : uint8_t {
  /// Its choices too, and so its deadlocks and errors.
  Branching,
  /// At most its traces. The pass manager drops what describes the old states.
  Language
};

struct Pass {
  StringRef Name;
  /// The parameters that it takes between angle brackets; empty for none.
  StringRef Parameters;
  StringRef Description;
  Form Needs;
  Keeps Preserves;
  Error (*Run)(Compilation &, StringRef Parameter);
};

ArrayRef<Pass> builtinPasses();
/// Adds a pass, whose name must be new, before any pipeline is parsed.
void registerPass(const Pass &P);
/// The built-in passes, and then the registered ones.
ArrayRef<Pass> allPasses();

/// Lowers every unit of \p C to \p Wanted.
Error lowerTo(Compilation &C, Form Wanted);

/// Warns of each free ghost of \p Rules that the past does not determine.
/// \p Built may get the products that this needs.
Error warnOfUndeterminedGhosts(Compilation &C, ArrayRef<const Unit *> Rules,
                               GroupProducts *Built = nullptr);

class Pipeline {
public:
  /// Parses a list such as "product,project<hide=a;b>,minimize".
  static Expected<Pipeline> parse(StringRef Text);

  bool PrintAfterAll = false, TimePasses = false, VerifyEach = false;

  Error run(Compilation &C) const;

private:
  std::string Text;
  std::vector<std::pair<const Pass *, std::string>> Steps;
};

} // namespace fvs

#endif // FVS_DRIVER_PASS_H
