//===- Compiled.h - A module from source text, for tests ------------------===//

#ifndef FVS_UNITTESTS_FRONTEND_COMPILED_H
#define FVS_UNITTESTS_FRONTEND_COMPILED_H

#include "fvs/Frontend/Frontend.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Verifier.h"
#include "gtest/gtest.h"

namespace fvs {

/// Whatever the frontend accepts must also pass the verifier.
struct Compiled {
  explicit Compiled(StringRef Text, Language Lang = Language::Grammar) {
    Diags.sources().setDiagHandler(
        [](const llvm::SMDiagnostic &Diag, void *Self) {
          if (Diag.getKind() != llvm::SourceMgr::DK_Error)
            return;
          EXPECT_GT(Diag.getLineNo(), 0) << Diag.getMessage().str();
          static_cast<Compiled *>(Self)->Errors.push_back(
              Diag.getMessage().str());
        },
        this);
    bool Failed = llvm::errorToBool(compileText(M, Diags, Text, Lang));
    EXPECT_EQ(Failed, !Errors.empty());
    if (!Failed) {
      EXPECT_EQ(llvm::toString(verifyModule(M)), "") << Text.str();
    }
  }

  const GuardedAutomaton &system() const {
    return *M.all<GuardedAutomaton>()[0];
  }

  Diagnostics Diags;
  Module M;
  std::vector<std::string> Errors;
};

} // namespace fvs

#endif // FVS_UNITTESTS_FRONTEND_COMPILED_H
