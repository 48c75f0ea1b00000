//===- Compilation.cpp - Which units a command works on -------------------===//

#include "fvs/Driver/Compilation.h"
#include "fvs/Analysis/RuleGroups.h"
#include "fvs/IR/Composition.h"
#include "fvs/Support/Output.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace fvs;
using Units = std::vector<const Unit *>;
using UnitSet = llvm::SmallPtrSet<const Unit *, 8>;

static Units unitsWhere(const Module &M,
                        function_ref<bool(const Unit &)> Test) {
  Units Result;
  for (const std::unique_ptr<Unit> &U : M.Units)
    if (Test(*U))
      Result.push_back(U.get());
  return Result;
}

static Expected<UnitSet> findNamed(const Units &Among, StringRef What,
                                   ArrayRef<std::string> Names) {
  SmallVector<StringRef> Known;
  for (const Unit *U : Among)
    Known.push_back(U->Name);
  UnitSet Found;
  for (const std::string &Name : Names) {
    size_t Index = llvm::find(Known, Name) - Known.begin();
    if (Index == Known.size())
      return inputError("there is no " + What + " named '" + Name + "'" +
                        suggest(Name, Known));
    Found.insert(Among[Index]);
  }
  return Found;
}

static void addOperands(const Unit &U, UnitSet &Used) {
  if (const auto *Whole = dyn_cast<Composition>(&U))
    Whole->Root.forEachReference([&](const Term &T) { Used.insert(T.Target); });
}

Units Compilation::allRules() const {
  return unitsWhere(M, [](const Unit &U) { return !U.isSystem(); });
}

Expected<Units> Compilation::selectedRules() const {
  Units Rules = allRules();
  if (Options.Rules.empty())
    return Rules;
  Expected<UnitSet> Named = findNamed(Rules, "rule", Options.Rules);
  if (!Named)
    return Named.takeError();
  for (const RuleGroup &Group : groupByGhosts(M, Rules))
    if (llvm::any_of(Group.Rules, [&](auto *U) { return Named->contains(U); }))
      Named->insert(Group.Rules.begin(), Group.Rules.end());
  return unitsWhere(M, [&](const Unit &U) { return Named->contains(&U); });
}

Expected<Units> Compilation::selectedSystems() const {
  Units Systems = unitsWhere(M, [](const Unit &U) { return U.isSystem(); });
  Expected<UnitSet> Named = findNamed(Systems, "system", Options.Systems);
  if (!Named)
    return Named.takeError();
  UnitSet Used;
  for (const Unit *U : Systems)
    addOperands(*U, Used);
  llvm::erase_if(Systems, [&](const Unit *U) {
    return Named->empty() ? Used.contains(U) || needsArguments(*U)
                          : !Named->contains(U);
  });
  return Systems;
}

Error Compilation::dropUnselected() {
  if (Options.Rules.empty() && Options.Systems.empty())
    return Error::success();
  Units Rules, Systems;
  if (!Options.Rules.empty())
    if (Error E = selectedRules().moveInto(Rules))
      return E;
  if (!Options.Systems.empty())
    if (Error E = selectedSystems().moveInto(Systems))
      return E;
  UnitSet Kept(Rules.begin(), Rules.end());
  Kept.insert(Systems.begin(), Systems.end());
  for (const Unit *U : Kept)
    Requested.push_back(U->Name);
  for (const std::unique_ptr<Unit> &U : llvm::reverse(M.Units))
    if (Kept.contains(U.get()))
      addOperands(*U, Kept);
  llvm::erase_if(M.Units, [&](auto &U) { return !Kept.contains(U.get()); });
  // Passes may rename what is left.
  Options.Rules.clear();
  Options.Systems.clear();
  return Error::success();
}

StringRef Compilation::stem() const {
  if (Options.Files.empty() || Options.Files[0] == "-")
    return "spec";
  StringRef Stem = llvm::sys::path::stem(Options.Files[0]);
  return Stem.empty() ? "spec" : Stem;
}

static std::string fullPath(StringRef Path) {
  llvm::SmallString<128> Full(Path);
  if (llvm::sys::fs::make_absolute(Full))
    return Path.str();
  llvm::sys::path::remove_dots(Full, /*remove_dot_dot=*/true);
  return std::string(Full);
}

Error Compilation::checkOutput(StringRef Path) const {
  namespace fs = llvm::sys::fs;
  if (Path == "-" || (fs::exists(Path) && !fs::is_regular_file(Path)))
    return Error::success();
  for (const std::string &Input : Inputs)
    if (fs::equivalent(Input == "-" ? "/dev/stdin" : Input, Path))
      return inputError("cannot write '" + Path + "': it is an input");
  if (llvm::is_contained(OpenOutputs, fullPath(Path)))
    return inputError("cannot write '" + Path + "': it is another output");
  return Error::success();
}

Error Compilation::writeOutput(StringRef Path,
                               function_ref<Error(raw_ostream &)> Write) const {
  if (Error E = checkOutput(Path))
    return E;
  return writeFile(Path, [&](raw_ostream &OS) {
    OpenOutputs.push_back(fullPath(Path));
    Error E = Write(OS);
    OpenOutputs.pop_back();
    return E ? std::move(E) : checkOutput(Path);
  });
}
