//===- Packing.cpp - Many steps as tables ---------------------------------===//
//
// The time of gcc grows faster than the number of options, and pan tries each
// in every state. A step in a table costs neither.
//
//===----------------------------------------------------------------------===//

#include "Program.h"

using namespace fvs;
using namespace fvs::promela;

/// Fewer steps read better as options.
static constexpr size_t FewestPacked = 1000;
/// In a row that leaves a variable alone.
static constexpr Value Unchanged = IntCapacity + 1;

/// The control state that \p O leaves, if a row can stand for it.
static std::optional<StateId> sourceOf(const Program &P, const Option &O) {
  bool IsPlain = O.Guard->K == Node::Equal && O.Guard->Ops[0] == P.Control &&
                 O.Guard->Ops[1]->isConstant() &&
                 O.Event->Low <= P.code(Moment::Internal) && O.Chosen.empty() &&
                 O.Transfer.empty() && O.Who == NoMember &&
                 llvm::all_of(O.Writes, [](Assignment W) {
                   return W.second->isConstant();
                 });
  return IsPlain ? std::optional<StateId>(O.Guard->Ops[1]->Low) : std::nullopt;
}

/// Replaces \p Rows, of which those of state S start at First[S], by an option
/// for each of up to \p Width steps from a state.
static void addRows(Program &P, ArrayRef<const Option *> Rows,
                    std::vector<Value> First, size_t Width, bool KeepsOrigins,
                    std::vector<Option> &Steps) {
  std::vector<Value> Events, Origins, Targets;
  llvm::MapVector<Term, std::vector<Value>> Written;
  for (auto [Index, O] : llvm::enumerate(Rows)) {
    P.PackedEvents.insert(O->Event);
    Events.push_back(O->Event->Low);
    Origins.push_back(int32_t(O->Origin.value_or(-1)));
    Targets.push_back(*sourceOf(P, *O));
    for (auto [Cell, Val] : O->Writes)
      if (Cell == P.Control)
        Targets.back() = Val->Low;
      else if (Written.size() * Rows.size() <= Program::MostConstants)
        Written.try_emplace(Cell, Rows.size(), Unchanged).first->second[Index] =
            Val->Low;
  }

  auto Start = P.declareTable("first", std::move(First));
  auto Event = P.declareTable("event", std::move(Events));
  auto Target = P.declareTable("state", std::move(Targets));
  auto Origin =
      KeepsOrigins ? P.declareTable("origin", std::move(Origins)) : nullptr;
  std::vector<std::pair<Term, decltype(Start)>> Columns;
  for (auto &[Cell, Values] : Written)
    Columns.emplace_back(Cell, P.declareTable(Cell->Text, std::move(Values)));

  for (size_t Nth = 0; Nth != Width && P.ok(); ++Nth) {
    Term Row = P.plus(Start(P.Control->Text), Nth);
    std::string Index = TermPrinter().print(Row);
    Option &O = Steps.emplace_back(
        Option{Nth ? "" : "the steps in the tables",
               P.less(Row, Start(P.Control->Text + " + 1")), Event(Index)});
    O.OriginOfRow = Origin ? Origin(Index) : nullptr;
    for (const auto &[Cell, Column] : Columns)
      O.Writes.emplace_back(
          Cell, P.choice(P.equal(Column(Index), P.constant(Unchanged)), Cell,
                         Column(Index)));
    // The row depends on the control state, so that is written last.
    O.Writes.emplace_back(P.Control, Target(Index));
  }
}

void promela::packSteps(Program &P, bool KeepsOrigins) {
  std::vector<SmallVector<const Option *, 2>> Outgoing(P.ControlCodes.size());
  std::vector<Option> Others;
  for (const Option &O : P.Steps)
    if (std::optional<StateId> From = sourceOf(P, O))
      Outgoing[*From].push_back(&O);
    else
      Others.push_back(O);

  std::vector<const Option *> Rows;
  std::vector<Value> First = {0};
  size_t Width = 0;
  for (ArrayRef<const Option *> Own : Outgoing) {
    llvm::append_range(Rows, Own);
    First.push_back(Rows.size());
    Width = std::max(Width, Own.size());
  }
  if (Rows.size() >= FewestPacked && 4 * Width <= Rows.size() &&
      Width <= Program::MostOptions) {
    addRows(P, Rows, std::move(First), Width, KeepsOrigins, Others);
    P.Steps = std::move(Others);
  }
  if (P.Starts.size() + P.Steps.size() > Program::MostOptions)
    P.giveUp("its steps have too many cases to spell out");
}
