/// A map with too many keys to store each. Count is their number, or 0 if that
/// is out of reach.
template <typename Key, typename Value, std::size_t Count> struct Map {
  Value Default{};
  /// The keys that have another value.
  std::map<Key, Value> Entries;

  Value get(const Key &At) const {
    auto Found = Entries.find(At);
    return Found == Entries.end() ? Default : Found->second;
  }
  void set(const Key &At, const Value &To) {
    if (To == Default)
      Entries.erase(At);
    else
      Entries[At] = To;
  }

  bool operator==(const Map &Them) const {
    if (Default == Them.Default)
      return Entries == Them.Entries;
    // They can be equal only if no key has both defaults.
    auto Keys = Entries;
    Keys.insert(Them.Entries.begin(), Them.Entries.end());
    return Count != 0 && Keys.size() == Count &&
           std::all_of(Keys.begin(), Keys.end(),
                       [&](const auto &Entry) { return get(Entry.first) == Them.get(Entry.first); });
  }
  bool operator!=(const Map &Them) const { return !(*this == Them); }
  bool operator<(const Map &Them) const {
    return *this != Them && std::tie(Default, Entries) < std::tie(Them.Default, Them.Entries);
  }
};
