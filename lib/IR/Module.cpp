//===- Module.cpp - One alphabet, and the units over it -------------------===//

#include "fvs/IR/Module.h"

using namespace fvs;

Unit::~Unit() = default;

Unit *Module::findUnit(StringRef Name) const {
  for (const std::unique_ptr<Unit> &U : Units)
    if (U->Name == Name)
      return U.get();
  return nullptr;
}
