//===- Mealy.cpp - Learned Mealy machines, in DOT -------------------------===//
//
// Graphviz's cgraph does the parsing. It comes only as a shared library, which
// every run of fvs would have to load, so it is reached through gvpr.
//
//===----------------------------------------------------------------------===//

#include "fvs/Format/Mealy.h"
#include "fvs/IR/Automaton.h"
#include "fvs/Support/Process.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

/// Writes a letter for the kind of each graph, and then each edge as three
/// texts, each after its length in bytes.
static constexpr StringRef Script = R"(
BEGIN { int F = openF("edges", "w"); }
BEG_G { printf(F, "%s", isDirect($G) ? "D" : "U"); }
E { printf(F, "%d:%s%d:%s%d:%s", length(tail.name), tail.name,
           length(head.name), head.name, length(label), label); }
END { closeF(F); }
)";

namespace {
struct Link {
  StateId From, To;
  StringRef Input, Output;
};

struct Machine {
  StringRef Text;
  std::unique_ptr<Automaton> Flat = std::make_unique<Automaton>();
  std::vector<Link> Links;

  /// Where \p Part is first written, or else the start of the file.
  Location locate(StringRef Part) const {
    size_t At = Text.find(Part);
    return locationOf(At == Text.npos ? Text.take_front(0)
                                      : Text.substr(At, Part.size()));
  }
  Error read(Context &Ctx, StringRef Listing);
};
} // namespace

static Expected<std::string> listEdges(StringRef Text) {
  auto Folder = Workspace::create();
  if (!Folder)
    return Folder.takeError();
  if (Error E = (*Folder)->write("input", Text))
    return E;
  auto Run = (*Folder)->run("gvpr", {"-q", Script, "input"});
  if (!Run)
    return inputError("reading DOT needs Graphviz: " +
                      toString(Run.takeError()));
  // gvpr exits with 0 after a syntax error.
  StringRef Message = Run->Output;
  Message = Message.substr(Run->Status ? 0 : Message.find("Error: "));
  if (Message.empty() && !Run->Status)
    return (*Folder)->read("edges");
  Message = Message.split('\n').first;
  Message.consume_front("Error: input: ");
  unsigned Line = 1;
  StringRef Number = Message.split("in line ").second;
  Number.consumeInteger(10, Line);
  for (; Line > 1 && Text.contains('\n'); --Line)
    Text = Text.split('\n').second;
  return inputError(locationOf(Text.take_front(0)),
                    "this is not DOT: " + Message);
}

Error Machine::read(Context &Ctx, StringRef Listing) {
  if (!Listing.consume_front("D"))
    return inputError(locate("graph"), "a Mealy machine is a 'digraph'");
  auto Take = [&] {
    size_t Size = 0;
    Listing.consumeInteger(10, Size);
    return std::exchange(Listing, Listing.substr(Size + 1)).substr(1, Size);
  };
  llvm::StringMap<StateId> Numbers;
  auto Number = [&](StringRef Name) {
    auto [Entry, IsNew] = Numbers.try_emplace(Name, Numbers.size());
    if (IsNew)
      Flat->StateNames.push_back(Ctx.save(Name));
    return Entry->second;
  };
  while (!Listing.empty()) {
    if (!llvm::isDigit(Listing[0]))
      return inputError(locate("graph"), "this file has more than one graph");
    StringRef Tail = Take(), Head = Take(), Label = Take();
    if (Tail == "__start0") {
      if (!llvm::is_contained(Flat->G.Starts, Number(Head)))
        Flat->G.Starts.push_back(Number(Head));
      continue;
    }
    auto [Input, Output] = Ctx.save(Label).split('/');
    auto IsName = [](StringRef Text) {
      return !Text.empty() && Text.find_first_of("\r\n") == StringRef::npos;
    };
    if (!IsName(Input.trim()) || !IsName(Output.trim()) ||
        Label.contains("<br"))
      return inputError(locate(Label.empty() ? Tail : Label),
                        "the edge from '" + Tail + "' to '" + Head +
                            "' needs a label 'input/output', on one line");
    Links.push_back({Number(Tail), Number(Head), Input.trim(), Output.trim()});
  }
  if (Flat->G.Starts.empty())
    return inputError(locate("graph"),
                      "no edge from '__start0' marks the start");
  return Error::success();
}

Error fvs::readMealyMachines(Module &M, ArrayRef<MealyFile> Files) {
  if (Files.empty())
    return Error::success();
  std::vector<Machine> Machines;
  Type *Outputs = M.Ctx.create(Type{.K = Type::Enum, .Name = "Output"});
  llvm::StringMap<Value> Codes;
  for (const MealyFile &File : Files) {
    Machine &Read = Machines.emplace_back(Machine{File.Text});
    Read.Flat->Name = M.Ctx.save(File.Stem);
    Read.Flat->Loc = Outputs->Loc = Read.locate("");
    Expected<std::string> Listing = listEdges(File.Text);
    if (!Listing)
      return Listing.takeError();
    if (Error E = Read.read(M.Ctx, *Listing))
      return E;
    for (const Link &L : Read.Links)
      if (Codes.try_emplace(L.Output, Codes.size()).second)
        Outputs->Enumerators.push_back(L.Output);
  }
  Outputs->High = Value(Codes.size()) - 1;
  if (llvm::any_of(M.Types, [](auto *T) { return T->Name == "Output"; }))
    return inputError(Outputs->Loc, "there is a type named 'Output' already");
  if (!Codes.empty())
    M.Types.push_back(Outputs);

  for (Machine &Read : Machines) {
    Automaton &A = *Read.Flat;
    // Two versions of a machine often differ only in their folder.
    while (M.findUnit(A.Name))
      A.Name = M.Ctx.save((A.Name + "_").str());
    std::vector<std::vector<Edge>> Edges(A.StateNames.size());
    llvm::BitVector Offered;
    for (const Link &L : Read.Links) {
      if (!M.Symbols.findEvent(L.Input) && !M.Symbols.findSignal(L.Input))
        M.Symbols.add(M.Ctx.create(
            Event{L.Input, Read.locate(L.Input), {{"result", Outputs}}}));
      const Event *Ev = M.Symbols.findEvent(L.Input);
      if (!Ev || Ev->Params.size() != 1 || Ev->Params[0].Ty != Outputs)
        return inputError(Read.locate(L.Input),
                          "'" + L.Input + "' is declared already");
      Offered.resize(M.Symbols.events().size());
      Offered.set(Ev->Index);
      Edges[L.From].push_back(
          {M.Labels.argumentIs(*Ev, 0, Codes[L.Output]), L.To});
    }
    for (ArrayRef<Edge> Outgoing : Edges)
      A.G.addState(true, Outgoing);
    A.G.Accept = Acceptance::all();
    A.Shows.IsEndless = true;
    for (unsigned Index : Offered.set_bits())
      A.Shows.Offers.push_back(M.Symbols.events()[Index]);
    M.add(std::move(Read.Flat));
  }
  return Error::success();
}
