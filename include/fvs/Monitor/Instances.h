//===- Instances.h - A number for every binding of some variables ---------===//
//
// A total function from bindings to numbers: the state of each instance of a
// `forall` rule, or each value of a ghost with parameters. It is a tree with a
// level for each variable. A level lists the values that have been told apart
// from the rest, and one subtree stands for all the others. A value that is
// met late starts as a copy of that subtree, so it has seen the earlier steps,
// and it is dropped when it equals that subtree again.
//
// Generated monitors contain the text inside the namespace, so that is C++17
// and uses only the standard library.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_MONITOR_INSTANCES_H
#define FVS_MONITOR_INSTANCES_H

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace fvs {

/// A number for every binding of some variables.
class Instances {
public:
  using Int = std::int64_t;
  /// A set of states, each as the bit of its number modulo 64.
  using Mask = std::uint64_t;
  static constexpr std::size_t MaxVariables = 16;
  /// In a binding: any value that the variable's level does not list.
  static constexpr Int Other = INT64_MIN + 0x5EED5EED;

  /// How a step reaches the instances at one level.
  struct Level {
    /// The number of values of the variable, or 0 if that is out of reach.
    std::uint64_t Count;
    /// The states that some step can change without naming the value, and
    /// those that this step can.
    Mask Movable, Moving;
  };

  static constexpr Mask bit(Int State) { return Mask{1} << (State & 63); }

  Instances(std::size_t Variables, Int Start, bool IsOpen) {
    Root = {0, Start, bit(Start), IsOpen, {}};
    for (; Variables != 0; --Variables) {
      Branch Below;
      Below.Rest.push_back(Root);
      Root.Below.assign(1, Below);
    }
  }

  bool operator==(const Instances &Them) const {
    return equal(Root, Them.Root);
  }
  /// Whether some instance is in a state for which the rule gave isOpen().
  bool anyOpen() const { return Root.Open != 0; }

  Int lookup(const Int *Bound) const {
    const Node *N = &Root;
    for (; !N->Below.empty(); ++Bound) {
      const Branch &B = N->Below[0];
      auto Found = B.Index.find(*Bound);
      N = Found == B.Index.end() ? &B.Rest[0] : &B.Listed[Found->second];
    }
    return N->Leaf;
  }

  /// Appends the values that are listed for the variable at \p Depth.
  void values(std::size_t Depth, std::vector<Int> &Found) const {
    values(Root, Depth, Found);
  }

  /// Calls Visit(Bound, Number) for each class of instances.
  template <typename Visitor> void forEach(Visitor Visit) const {
    Int Bound[MaxVariables] = {};
    forEach(Root, Bound, 0, Visit);
  }

  /// Takes a step, and visits only the instances that it can change. \p R has:
  ///   Level level(Depth)
  ///   void name(Depth, Mask Rest, std::vector<Int> &Values), which appends
  ///     the values that the step may treat unlike the others, which are in
  ///     the states Rest
  ///   Int next(const Int *Bound, Int Number)
  ///   bool isOpen(Int Number)
  template <typename Stepper> void step(Stepper &R) {
    Int Bound[MaxVariables] = {};
    step(Root, Bound, 0, R);
  }

private:
  struct Branch;
  struct Node {
    Int Key, Leaf;
    /// At least the states of the leaves below.
    Mask States;
    std::size_t Open;
    /// Empty in a leaf; otherwise it has one member.
    std::vector<Branch> Below;
  };
  struct Branch {
    /// The first NumMovable are those that can change without being named.
    /// MovableStates has at least their states.
    std::vector<Node> Listed;
    /// One member, or none once every value is listed.
    std::vector<Node> Rest;
    std::unordered_map<Int, std::size_t> Index;
    std::size_t NumMovable = 0, Open = 0;
    Mask MovableStates = 0;
    /// The values that the step in progress visits.
    std::vector<Int> Visiting;

    void swap(std::size_t &From, std::size_t To) {
      if (From == To)
        return;
      std::swap(Listed[From], Listed[To]);
      Index[Listed[From].Key] = From;
      From = To;
    }
  };

  static bool equal(const Node &A, const Node &B) {
    if (A.Below.empty())
      return A.Leaf == B.Leaf;
    const Branch &Left = A.Below[0], &Right = B.Below[0];
    if (Left.Listed.size() != Right.Listed.size())
      return false;
    for (const Node &N : Left.Listed) {
      auto Found = Right.Index.find(N.Key);
      if (Found == Right.Index.end() || !equal(N, Right.Listed[Found->second]))
        return false;
    }
    return Left.Rest.empty() || equal(Left.Rest[0], Right.Rest[0]);
  }

  static void values(const Node &N, std::size_t Depth,
                     std::vector<Int> &Found) {
    for (const Node &Child : N.Below[0].Listed) {
      if (Depth == 0)
        Found.push_back(Child.Key);
      else
        values(Child, Depth - 1, Found);
    }
    if (Depth != 0 && !N.Below[0].Rest.empty())
      values(N.Below[0].Rest[0], Depth - 1, Found);
  }

  template <typename Visitor>
  static void forEach(const Node &N, Int *Bound, std::size_t Depth,
                      Visitor &Visit) {
    if (N.Below.empty())
      return Visit(static_cast<const Int *>(Bound), N.Leaf);
    for (const Node &Child : N.Below[0].Listed) {
      Bound[Depth] = Child.Key;
      forEach(Child, Bound, Depth + 1, Visit);
    }
    Bound[Depth] = Other;
    for (const Node &Child : N.Below[0].Rest)
      forEach(Child, Bound, Depth + 1, Visit);
  }

  /// Lists the values that the step names, and picks those to visit.
  template <typename Stepper>
  static void choose(Branch &B, const Level &L, std::size_t Depth, Stepper &R) {
    B.Visiting.clear();
    R.name(Depth, B.Rest.empty() ? 0 : B.Rest[0].States, B.Visiting);
    for (Int Key : B.Visiting) {
      if (!B.Index.try_emplace(Key, B.Listed.size()).second)
        continue;
      B.Listed.push_back(B.Rest[0]);
      B.Listed.back().Key = Key;
      B.Open += B.Rest[0].Open;
      if (B.Listed.size() == L.Count)
        B.Rest.clear();
    }
    if (B.MovableStates & L.Moving) {
      for (std::size_t I = 0; I != B.NumMovable; ++I)
        B.Visiting.push_back(B.Listed[I].Key);
      B.MovableStates = 0;
    }
    if (B.Visiting.size() > 1) {
      std::sort(B.Visiting.begin(), B.Visiting.end());
      B.Visiting.erase(std::unique(B.Visiting.begin(), B.Visiting.end()),
                       B.Visiting.end());
    }
  }

  template <typename Stepper>
  static void step(Node &N, Int *Bound, std::size_t Depth, Stepper &R) {
    if (N.Below.empty()) {
      N.Leaf = R.next(Bound, N.Leaf);
      N.States = bit(N.Leaf);
      N.Open = R.isOpen(N.Leaf);
      return;
    }
    Branch &B = N.Below[0];
    const Level L = R.level(Depth);
    choose(B, L, Depth, R);
    Bound[Depth] = Other;
    if (!B.Rest.empty() && (B.Rest[0].States & L.Moving))
      step(B.Rest[0], Bound, Depth + 1, R);

    for (Int Key : B.Visiting) {
      auto Entry = B.Index.find(Key);
      std::size_t &At = Entry->second;
      if (At < B.NumMovable)
        B.swap(At, --B.NumMovable);
      Node &Child = B.Listed[At];
      B.Open -= Child.Open;
      Bound[Depth] = Key;
      step(Child, Bound, Depth + 1, R);
      if (!B.Rest.empty() && equal(Child, B.Rest[0])) {
        B.swap(At, B.Listed.size() - 1);
        B.Listed.pop_back();
        B.Index.erase(Entry);
        continue;
      }
      B.Open += Child.Open;
      N.States |= Child.States;
      if (Child.States & L.Movable) {
        B.MovableStates |= Child.States;
        B.swap(At, B.NumMovable++);
      }
    }
    B.Visiting.clear();
    N.Open = B.Open;
    for (const Node &Child : B.Rest) {
      N.States = (B.Listed.empty() ? 0 : N.States) | Child.States;
      N.Open += Child.Open;
    }
  }

  Node Root;
};

} // namespace fvs

#endif // FVS_MONITOR_INSTANCES_H
