//===- Channels.cpp - The queues of a composition, as channels ------------===//

#include "Channels.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace fvs;
using namespace fvs::promela;

/// SPIN has no more channels. The heads of one must fit a `d_step`.
static constexpr size_t MostChannels = 255, MostHeadCells = 400;

static void addCells(const Datum &D, SmallVectorImpl<Term> &Cells) {
  Data::forEachTerm(D, [&](Term C) { Cells.push_back(C); });
}

Channels::Channels(Program &P, const LoweredNetwork &Peers)
    : P(P), Peers(Peers), N(*Peers.A->Peers) {
  if (Peers.Views.size() > MostChannels)
    P.giveUp("SPIN has only " + Twine(MostChannels) + " channels");
  for (const fvs::Member &Own : N.Members) {
    const std::string &Name = P.Peers.emplace_back(Own.name(P.Ctx));
    P.Defines += "\n" + comment("The states of " + Name) + "\n";
    for (auto [Id, State] : llvm::enumerate(Own.Body->States))
      P.define(P.identifier("at_", Name + "_" + State.Name), Id);
  }
  for (auto [Q, View] : llvm::zip_equal(Peers.Wires.Queues, Peers.Views))
    if (P.ok())
      declare(Q, View);
}

std::string Channels::fields(const Channel &C, const Twine &Code,
                             ArrayRef<Term> Cells, StringRef Filler) const {
  std::string Text = Code.str();
  for (size_t I = 0; I != C.Width; ++I)
    Text += ("," + (I < Cells.size() ? Cells[I]->Text : Filler)).str();
  return Text;
}

void Channels::declare(const Wiring::Queue &Q, const QueueView &View) {
  Channel &C = All.emplace_back();
  C.Name = P.identifier("q_", (Q.IsMailbox ? "" : P.Peers[Q.Ends.From] + "_") +
                                  P.Peers[Q.Ends.To]);
  std::vector<SmallVector<Term>> Heads;
  std::vector<Diagram::Interval> Bounds = {{0, P.code(Moment::Other)}};
  std::string Clear;
  size_t NumCells = 0;
  for (ArrayRef<const Variable *> Fields : View.Fields) {
    SmallVector<Term> &Cells = Heads.emplace_back();
    for (const Variable *V : Fields)
      addCells(Views[V] = P.declare(*V->Ty, P.identifier("next_", V->Name), "",
                                    /*MayBeZero=*/true),
               Cells);
    C.Width = std::max(C.Width, Cells.size());
    NumCells += Cells.size();
    Bounds.resize(C.Width + 1, {0, 0});
    for (auto [Cell, Bound] : llvm::zip(Cells, llvm::drop_begin(Bounds))) {
      Bound = {std::min(Bound.Low, Cell->Low),
               std::max(Bound.High, Cell->High)};
      Clear += (Cell->Text + " = 0; ").str();
    }
  }
  if (NumCells > MostHeadCells)
    P.giveUp("its messages are too large for a channel");

  Value Room = View.Length->Ty->High;
  auto TypeOf = [](Diagram::Interval I) { return scalarType(I.Low, I.High); };
  P.Variables += "chan " + C.Name + " = [" + std::to_string(Room) + "] of { " +
                 llvm::join(llvm::map_range(Bounds, TypeOf), ", ") + " };\n";
  P.ChannelBytes += 16 + 4 * Room * Bounds.size();
  Views[View.Length] = {P.cell("len(" + C.Name + ")", 0, Room)};
  std::string Copy;
  for (auto [Ev, IsNext, Cells] :
       llvm::zip_equal(Q.Carries, View.IsNext, Heads)) {
    std::string Poll =
        C.Name + "?[" + fields(C, P.eventCode(Ev)->Text, {}, "_") + "]";
    Views[IsNext] = {P.cell("(" + Poll + ")", 0, 1)};
    if (!Cells.empty())
      Copy += "    :: " + Poll + " -> " + C.Name + "?<" +
              fields(C, "_", Cells, "_") + ">\n";
  }
  if (C.Width) {
    C.Peek = P.identifier("peek_", C.Name) + "()";
    P.Macros += "inline " + C.Peek + " {\n  d_step {\n    " +
                StringRef(Clear).rtrim().str() + "\n    if\n" + Copy +
                "    :: else\n    fi; skip\n  }\n}\n";
  }
  if (Q.Ends.IsLossy)
    defineLoss(C);
}

/// A loss turns the queue once round, and does not put one message back.
void Channels::defineLoss(Channel &C) {
  std::string Held = P.identifier("held_", C.Name);
  SmallVector<std::string> Fields;
  for (size_t I = 0; I <= C.Width; ++I)
    Fields.push_back(Held + "[" + std::to_string(I) + "]");
  std::string Message = llvm::join(Fields, ",");
  P.Variables += "hidden int " + Held + "[" + std::to_string(C.Width + 1) +
                 "], " + Held + "_size, " + Held + "_at;\n";
  C.Lose = P.identifier("lose_", C.Name);
  P.Macros += llvm::formatv(R"(inline {0}(place) {{
  d_step {{
    {2}_size = len({1}); {2}_at = 0;
    do
    :: {2}_at < {2}_size ->
       {1}?{3};
       if :: {2}_at != place -> {1}!{3} :: else fi;
       {2}_at++
    :: else -> break
    od; skip
  }
}
)",
                            C.Lose, C.Name, Held, Message);
}

void Channels::connect(Option &O) {
  const PeerAction &Action = Peers.Actions[*O.Origin];
  const Transition *Source = Peers.Sources[*O.Origin];
  O.Who = Action.Who;
  if (Source && !O.Remark.empty()) {
    ArrayRef<ControlState> States = N.Members[O.Who].Body->States;
    O.Remark = (States[Source->From].Name + " -> " + States[Source->To].Name +
                ": " + (Source->Ev ? Source->Ev->Name : "internal"))
                   .str();
  }
  if (Action.K == PeerAction::Own || Action.K == PeerAction::Internal)
    return;
  const Channel &C = All[Action.Queue];
  SmallVector<Term> Args;
  for (const Stored &Arg : P.arguments(*Peers.A->Transitions[*O.Origin].Ev))
    addCells(Arg.Cells, Args);
  if (Action.K == PeerAction::Lose) {
    O.Transfer = C.Lose + "(" + Args[0]->Text.str() + ")";
  } else if (StringRef Code = P.eventCode(Source->Ev)->Text;
             Action.K == PeerAction::Send) {
    O.Transfer = C.Name + "!" + fields(C, Code, Args, "0");
  } else {
    O.Transfer = C.Name + "?" + fields(C, Code, Args, "_");
    llvm::erase_if(O.Writes, [&](Assignment W) {
      return llvm::is_contained(Args, W.first);
    });
  }
  if (!C.Peek.empty())
    P.Peeks[O.Who].insert(C.Peek);
}

void Channels::connect() {
  SmallVector<Term> Seen;
  for (const auto &Entry : Views)
    addCells(Entry.second, Seen);
  for (Option &O : P.Starts)
    llvm::erase_if(O.Writes, [&](Assignment W) {
      return llvm::is_contained(Seen, W.first);
    });
  for (Option &O : P.Steps)
    if (O.Origin)
      connect(O);
}
