/// A variable that has an instance for each value that the trace tells apart.
struct Slice {
  /// The states that a step can change without naming the value, and those for
  /// which it must name the values in tables, or every value.
  struct Reach {
    Instances::Mask Moving, NeedsTables, NeedsAll;
  };
  std::size_t Variable;
  std::uint64_t Count;
  Instances::Mask Movable;
  Reach Columns[NumColumns + 1];
};

/// Steps a table of instances through the functions that are given.
template <typename LevelFn, typename NameFn, typename NextFn, typename OpenFn>
void drive(Instances &Tree, LevelFn Level, NameFn Names, NextFn Next, OpenFn IsOpen) {
  struct {
    LevelFn level;
    NameFn name;
    NextFn next;
    OpenFn isOpen;
  } Functions{Level, Names, Next, IsOpen};
  Tree.step(Functions);
}

struct EveryBinding {
  bool operator()(const Int *) const { return true; }
};
