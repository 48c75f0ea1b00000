//===- ProcessTest.cpp - Running an outside program -----------------------===//

#include "fvs/Support/Process.h"
#include "llvm/Support/FileSystem.h"
#include "gtest/gtest.h"

using namespace fvs;
using llvm::cantFail;

TEST(Process, RunsInAFolderThatThenGoes) {
  std::unique_ptr<Workspace> Folder = cantFail(Workspace::create());
  std::string Path = Folder->path("in");
  cantFail(Folder->write("in", "text\n"));
  ProcessResult Result = cantFail(Folder->run(
      "sh", {"-c", "cat in; echo \"$1\" >&2; exit 7", "sh", "$HOME; *"}));
  EXPECT_EQ(Result.Output, "text\n$HOME; *\n");
  EXPECT_EQ(Result.Status, 7);
  EXPECT_FALSE(Result.TimedOut);
  Folder.reset();
  EXPECT_FALSE(llvm::sys::fs::exists(Path));
}

TEST(Process, TheTimeLimitEndsItsChildrenToo) {
  std::unique_ptr<Workspace> Folder = cantFail(Workspace::create());
  EXPECT_TRUE(
      cantFail(Folder->run("sh", {"-c", "(sleep 1; touch late) & wait"}, 0.05))
          .TimedOut);
  cantFail(Folder->run("sleep", {"1.2"}));
  EXPECT_FALSE(llvm::sys::fs::exists(Folder->path("late")));
}

TEST(Process, AMissingProgramIsNamed) {
  EXPECT_EQ(toString(findProgram("fvs-no-such-program").takeError()),
            "cannot find the program 'fvs-no-such-program' on PATH");
}
