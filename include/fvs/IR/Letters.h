//===- Letters.h - The meaning of a label's dimensions --------------------===//
//
// A letter is everything about one step. Dimension 0 is its event. Then each
// parameter of each event, and each signal and free ghost, has a dimension; a
// record has one for each field. A label tests a parameter only under its
// event. Defined ghosts have no dimension: they become part of the states.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_LETTERS_H
#define FVS_IR_LETTERS_H

#include "fvs/IR/Diagram.h"
#include "fvs/IR/Trace.h"
#include <deque>
#include <map>

namespace fvs {

struct Dimension {
  enum Kind : uint8_t {
    /// The event's Index. All values past the last event are the other step.
    EventChoice,
    /// Part of parameter number Param of Ev.
    Argument,
    /// Part of Sig(Args).
    Observation,
    /// Whether Test holds. It stands for a condition that no diagram can spell
    /// out, such as a comparison of two ints. Labels treat it as independent
    /// of all else, so a label with a predicate may be empty and not false.
    Predicate
  };

  Kind K = EventChoice;
  const Event *Ev = nullptr;
  unsigned Param = 0;
  const Signal *Sig = nullptr;
  SmallVector<Value, 1> Args;
  /// The record fields that lead to this part, and its type.
  SmallVector<Value, 1> Path;
  const Type *Ty = nullptr;
  const Expr *Test = nullptr;

  bool isGhost() const { return Sig && Sig->isGhost(); }
};

/// The labels of a module. A dimension is made when it is first asked for, so
/// events and signals may be declared at any time.
class Letters : public Diagram {
public:
  static constexpr DimId EventDim = 0;

  Letters(Context &Ctx, const Alphabet &Symbols);

  size_t numDimensions() const { return Dimensions.size(); }
  const Dimension &describe(DimId D) const { return Dimensions[D]; }
  /// As in "request.order.id", "mode" or "busy(2)".
  std::string name(DimId D) const;

  /// \p Path must lead through records to a type that is not one.
  DimId argument(const Event &E, unsigned Param, ArrayRef<Value> Path = {});
  DimId observation(const Signal &S, ArrayRef<Value> Args = {},
                    ArrayRef<Value> Path = {});
  /// Equal expressions share a dimension.
  DimId predicate(const Expr &Test);

  /// The number that stands for \p V in dimension \p D, or nothing if a search
  /// has no such value. A type that is an interval keeps its numbers.
  std::optional<Value> encode(DimId D, Value V);
  /// The inverse; nothing for a collection of a type too large to list, unless
  /// that collection has been encoded before.
  std::optional<Value> decode(DimId D, Value Code);

  /// The steps of \p E, with any arguments; the other steps if it is null.
  Label event(const Event *E);
  /// The letters in which an argument, or a signal, is \p V.
  Label argumentIs(const Event &E, unsigned Param, Value V);
  Label signalIs(const Signal &S, ArrayRef<Value> Args, Value V);
  /// The letters in which the part at \p Path, of type \p T, is \p V. \p DimAt
  /// gives the dimension for a path.
  Label matches(const Type &T, Value V, SmallVectorImpl<Value> &Path,
                function_ref<DimId(ArrayRef<Value>)> DimAt);
  /// The event and arguments of \p S, and the signals that it lists.
  Label step(const Step &S);

  /// The number that \p S has in \p D, which is no predicate.
  std::optional<Value> valueAt(DimId D, const Step &S);

private:
  DimId find(Dimension D, const Type &Whole);

  Context &Ctx;
  const Alphabet &Symbols;
  std::deque<Dimension> Dimensions;
  /// By event or signal, and then by parameter or arguments, and path.
  std::map<std::pair<const void *, SmallVector<Value, 2>>, DimId> Known;
  llvm::StringMap<DimId> Predicates;
  /// The collections that each unlisted dimension has met, in order.
  std::map<DimId, std::vector<Value>> Met;
  llvm::DenseMap<std::pair<DimId, Value>, Value> MetCodes;
};

} // namespace fvs

#endif // FVS_IR_LETTERS_H
