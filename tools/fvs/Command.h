//===- Command.h - A subcommand of fvs ------------------------------------===//

#ifndef FVS_TOOLS_FVS_COMMAND_H
#define FVS_TOOLS_FVS_COMMAND_H

#include "fvs/Driver/Tool.h"

namespace fvs {

/// Each subcommand is a file that defines one of these, and its own options.
class Command : public llvm::cl::SubCommand {
public:
  Command(StringRef Name, StringRef Description, ExitCode (*Run)())
      : SubCommand(Name, Description), Run(Run) {
    all().push_back(this);
  }

  static std::vector<const Command *> &all() {
    static std::vector<const Command *> Commands;
    return Commands;
  }

  ExitCode (*Run)();
};

/// The modifier of an option that belongs to one command.
struct OptionOf {
  Command &Owner;
  void apply(llvm::cl::Option &O) const {
    O.addCategory(toolOptions());
    O.addSubCommand(Owner);
  }
};

} // namespace fvs

#endif // FVS_TOOLS_FVS_COMMAND_H
