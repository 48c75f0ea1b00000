//===- Compilation.h - One run of a tool ----------------------------------===//

#ifndef FVS_DRIVER_COMPILATION_H
#define FVS_DRIVER_COMPILATION_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Budget.h"
#include "fvs/Support/Diagnostics.h"

namespace fvs {

/// What every command is told about its input.
struct InputOptions {
  std::vector<std::string> Files;
  /// The extension, without a dot, to take every file as having; may be empty.
  std::string From;
  /// Each is NAME=VALUE.
  std::vector<std::string> Defines;
  std::vector<std::string> Systems, Rules;
  unsigned Threads = 1;
  /// PVS's proveit, or the folder that holds it; empty to look on PATH.
  std::string Proveit;
  /// For peers: whether each pair has a queue of its own, and the longest queue
  /// that a search tries.
  bool IsPairwise = false;
  unsigned QueueBound = 4;
  /// The values of xsd:int in a .spec file; empty for the default.
  std::string IntRange;
};

struct Compilation {
  InputOptions Options;
  Diagnostics Diags;
  Module M;
  Budget Limits;
  /// The units that dropUnselected() kept for their own sake, if it dropped
  /// any.
  std::vector<StringRef> Requested;
  /// Every file that is read, imports and logs included.
  std::vector<std::string> Inputs;
  /// The files that are being written, with their full paths.
  mutable std::vector<std::string> OpenOutputs;

  /// Every rule and assumption.
  std::vector<const Unit *> allRules() const;
  /// The rules that --rule names, with the rest of their groups; by default,
  /// all.
  Expected<std::vector<const Unit *>> selectedRules() const;
  /// The systems that --system names; by default, those that no other uses.
  Expected<std::vector<const Unit *>> selectedSystems() const;
  /// Drops the units that the options leave out, unless a selected one uses
  /// them. If only rules are named no system stays, and the other way round.
  Error dropUnselected();

  /// The stem of the first file's name, which names what joins several units.
  StringRef stem() const;

  /// Fails if \p Path is one of the Inputs or OpenOutputs.
  Error checkOutput(StringRef Path) const;
  /// writeFile(), but never over an input, even one that \p Write adds.
  Error writeOutput(StringRef Path,
                    function_ref<Error(raw_ostream &)> Write) const;
};

} // namespace fvs

#endif // FVS_DRIVER_COMPILATION_H
