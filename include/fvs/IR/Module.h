//===- Module.h - One alphabet, and the units over it ---------------------===//

#ifndef FVS_IR_MODULE_H
#define FVS_IR_MODULE_H

#include "fvs/IR/Letters.h"
#include "fvs/IR/Unit.h"

namespace fvs {

class Module {
public:
  Module() : Labels(Ctx, Symbols) {}

  Context Ctx;
  Alphabet Symbols;
  Letters Labels;
  /// The named types and the functions, each after those that it uses.
  std::vector<const Type *> Types;
  std::vector<const Function *> Functions;
  /// In the order written. Their names differ.
  std::vector<std::unique_ptr<Unit>> Units;

  template <typename T> T &add(std::unique_ptr<T> U) {
    T &Result = *U;
    Units.push_back(std::move(U));
    return Result;
  }

  Unit *findUnit(StringRef Name) const;

  /// The units of one class.
  template <typename T> SmallVector<T *> all() const {
    SmallVector<T *> Result;
    for (const std::unique_ptr<Unit> &U : Units)
      if (auto *Match = dyn_cast<T>(U.get()))
        Result.push_back(Match);
    return Result;
  }
};

} // namespace fvs

#endif // FVS_IR_MODULE_H
