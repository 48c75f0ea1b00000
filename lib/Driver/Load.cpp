//===- Load.cpp - Reading files of any kind into one module ---------------===//

#include "fvs/Driver/Load.h"
#include "fvs/IR/Text.h"

using namespace fvs;

Error fvs::loadSources(Compilation &C, ArrayRef<Source> Sources) {
  for (const Source &S : Sources)
    if (Error E = readModule(C.M, C.Diags, S.Text))
      return E;
  return Error::success();
}

Error fvs::loadFiles(Compilation &C) {
  for (StringRef Path : C.Options.Files) {
    Expected<StringRef> Text = C.Diags.loadText(Path);
    if (!Text)
      return Text.takeError();
    if (Error E = loadSources(C, Source{Path, *Text}))
      return E;
  }
  return Error::success();
}
