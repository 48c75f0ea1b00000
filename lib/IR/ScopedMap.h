//===- ScopedMap.h - What is bound, innermost last ------------------------===//

#ifndef FVS_LIB_IR_SCOPEDMAP_H
#define FVS_LIB_IR_SCOPEDMAP_H

#include "fvs/Support/LLVM.h"
#include <unordered_map>
#include <vector>

namespace fvs {

/// A stack of bindings, in which a key is found in constant time. Unlike LLVM's
/// ScopedHashTable, it can be set aside and taken up again.
template <typename Key, typename T> class ScopedMap {
public:
  size_t size() const { return Entries.size(); }

  /// Hides any earlier binding of \p K.
  T &bind(const Key &K, T Meaning) {
    size_t Hidden = std::exchange(Latest[K], Entries.size() + 1);
    Entries.push_back({K, std::move(Meaning), Hidden});
    return Entries.back().Meaning;
  }
  /// Null if \p K is not bound.
  const T *find(const Key &K) const {
    auto It = Latest.find(K);
    return It == Latest.end() ? nullptr : &Entries[It->second - 1].Meaning;
  }
  T &operator[](size_t Position) { return Entries[Position].Meaning; }

  /// Undoes all but the first \p Size bindings.
  void truncate(size_t Size) {
    for (; Entries.size() > Size; Entries.pop_back()) {
      if (const Entry &Last = Entries.back(); Last.Hidden)
        Latest[Last.K] = Last.Hidden;
      else
        Latest.erase(Last.K);
    }
  }

private:
  /// Positions count from 1, and 0 is none.
  struct Entry {
    Key K;
    T Meaning;
    size_t Hidden;
  };
  std::vector<Entry> Entries;
  std::unordered_map<Key, size_t> Latest;
};

} // namespace fvs

#endif // FVS_LIB_IR_SCOPEDMAP_H
