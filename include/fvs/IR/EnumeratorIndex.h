//===- EnumeratorIndex.h - Enumerators by name ----------------------------===//

#ifndef FVS_IR_ENUMERATORINDEX_H
#define FVS_IR_ENUMERATORINDEX_H

#include "fvs/IR/Type.h"
#include "llvm/ADT/DenseMap.h"

namespace fvs {

/// Finds an enumerator in constant time, however many its type has.
class EnumeratorIndex {
public:
  /// Gives nothing if \p T is no enumeration, or has no \p Name.
  std::optional<Value> find(const Type &T, StringRef Name) {
    if (T.Enumerators.empty())
      return std::nullopt;
    if (!Values.contains({&T, T.Enumerators[0]}))
      for (auto [Index, Own] : llvm::enumerate(T.Enumerators))
        Values.try_emplace({&T, Own}, Index);
    auto It = Values.find({&T, Name});
    return It == Values.end() ? std::nullopt : std::optional(It->second);
  }

private:
  llvm::DenseMap<std::pair<const Type *, StringRef>, Value> Values;
};

} // namespace fvs

#endif // FVS_IR_ENUMERATORINDEX_H
