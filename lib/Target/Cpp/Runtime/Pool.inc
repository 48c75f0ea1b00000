/// Numbers the values that a table of instances holds, other than integers.
template <typename T> class Pool {
public:
  template <typename Key> Int code(const Key &Value) {
    auto Found = Codes.find(Value);
    if (Found != Codes.end())
      return Found->second;
    if (Free.empty()) {
      Free.push_back(static_cast<Int>(Values.size()));
      Values.emplace_back();
    }
    const Int Code = Free.back();
    Free.pop_back();
    Codes.emplace(Values[static_cast<std::size_t>(Code)] = T(Value), Code);
    return Code;
  }
  const T &operator[](Int Code) const { return Values[static_cast<std::size_t>(Code)]; }

  /// Whether it is time to call keep().
  bool isFull() const { return Codes.size() > Limit; }
  /// Forgets every value but those in Used, and the first, which is the default.
  void keep(std::vector<Int> &Used) {
    std::sort(Used.begin(), Used.end());
    for (auto Entry = Codes.begin(); Entry != Codes.end();) {
      if (Entry->second == 0 || std::binary_search(Used.begin(), Used.end(), Entry->second)) {
        ++Entry;
        continue;
      }
      Free.push_back(Entry->second);
      Entry = Codes.erase(Entry);
    }
    Limit = 2 * std::max(Codes.size(), Used.size()) + 256;
  }

private:
  std::map<T, Int, std::less<>> Codes = {{T(), 0}};
  /// A value does not move while an expression refers to it.
  std::deque<T> Values = std::deque<T>(1);
  std::vector<Int> Free;
  std::size_t Limit = 256;
};
