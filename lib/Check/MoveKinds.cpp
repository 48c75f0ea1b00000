//===- MoveKinds.cpp - The moves that rules cannot tell apart -------------===//

#include "MoveKinds.h"
#include "fvs/Support/InternTable.h"

using namespace fvs;

MoveKinds::MoveKinds(StateSpace &Space) : Space(Space) {
  InternTable Keys;
  SmallVector<uint32_t, 16> Key;
  auto Add = [&](uint64_t Word) {
    Key.append({uint32_t(Word), uint32_t(Word >> 32)});
  };
  for (const Move &Made : Space.moves()) {
    Key = {Made.isInternal() ? 0 : Made.Taken.Ev->Index + 1, Made.On,
           uint32_t(Made.Serves.size())};
    Add(Made.Marks);
    llvm::append_range(Key, Made.Serves);
    if (!Made.isInternal())
      llvm::for_each(Made.Taken.Args, Add);
    Kinds.push_back(Keys.insert(Key));
    if (Kinds.back() == Samples.size())
      Samples.push_back(&Made);
  }
}
