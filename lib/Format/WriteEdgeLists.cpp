//===- WriteEdgeLists.cpp - Writing Aldebaran and AT&T text ---------------===//

#include "StepTexts.h"

using namespace fvs;

Error fvs::writeAUT(Module &M, const Automaton &A, raw_ostream &OS) {
  Expected<StepTexts> Texts = listSteps(M, A, [&](const Step &S) {
    std::string Text = spellStep(M.Ctx, S);
    bool IsReserved = Text == "i" || Text == "tau" || (S.Ev && Text == "_");
    return IsReserved ? ", \"`" + Text + "`\", " : ", \"" + Text + "\", ";
  });
  if (!Texts)
    return Texts.takeError();
  (*Texts)[InternalLabel] = {", i, "};

  // The format has exactly one start.
  const Graph &G = A.G;
  bool AddsStart = G.Starts.size() != 1;
  uint64_t NumEdges = AddsStart ? G.Starts.size() : 0;
  for (Graph::Arc E : G.arcs())
    NumEdges += (*Texts)[E.On].size();
  OS << "des (" << (AddsStart ? G.numStates() : G.Starts[0]) << ", " << NumEdges
     << ", " << G.numStates() + AddsStart << ")\n";
  writeStates(G, OS, [&](LineWriter &Out, StateId S) {
    for (Graph::Arc E : G.arcs(S))
      for (const std::string &Text : Texts->at(E.On))
        Out << '(' << S << Text << E.To << ')' << '\n';
  });
  if (AddsStart)
    for (StateId S : G.Starts)
      OS << '(' << G.numStates() << ", i, " << S << ")\n";
  return Error::success();
}

/// A number for the other step, if every step is a number. The text then needs
/// no symbol table.
static std::optional<uint64_t> spareNumber(const Alphabet &Symbols) {
  uint64_t Spare = 1;
  for (const Event *E : Symbols.events()) {
    uint32_t Number = 0;
    if (E->Name.getAsInteger(10, Number) || !Number || !E->Params.empty())
      return std::nullopt;
    Spare = std::max(Spare, Number + uint64_t(1));
  }
  if (!Symbols.signals().empty())
    return std::nullopt;
  return Spare;
}

static Expected<StepTexts> listATTLabels(Module &M, const Automaton &A) {
  std::optional<uint64_t> Spare = spareNumber(M.Symbols);
  Expected<StepTexts> Texts = listSteps(M, A, [&](const Step &S) {
    if (!S.Ev && Spare)
      return std::to_string(*Spare);
    std::string Plain = spellStep(M.Ctx, S), Text;
    bool IsReserved = Plain == "0" || Plain == "<eps>" || Plain == "@0@" ||
                      (S.Ev && Plain == "_");
    bool HasQuotes = StringRef(Plain).find_first_of("\"`") != StringRef::npos;
    for (char C : Plain) {
      if (C == ' ' && !HasQuotes && !S.Args.empty())
        continue;
      if (uint8_t(C) <= ' ' || C == '\\' || (IsReserved && Text.empty()))
        Text += "\\x" + llvm::utohexstr(C, false, 2);
      else
        Text += C;
    }
    return Text;
  });
  if (Texts)
    (*Texts)[InternalLabel] = {Spare ? "0" : "<eps>"};
  return Texts;
}

Error fvs::writeATT(Module &M, const Automaton &A, raw_ostream &OS) {
  Expected<StepTexts> Texts = listATTLabels(M, A);
  if (!Texts)
    return Texts.takeError();
  const Graph &G = A.G;
  if (G.Starts.empty())
    return Error::success();
  auto WriteState = [&](LineWriter &Out, StateId S) {
    for (Graph::Arc E : G.arcs(S))
      for (const std::string &Text : Texts->at(E.On))
        Out << S << '\t' << E.To << '\t' << Text << '\n';
    if (G.isFinal(S))
      Out << S << '\n';
    else if (G.arcs(S).empty())
      Out << S << "\tInfinity\n";
  };
  // The first line names the one start.
  StateId First = G.Starts.size() == 1 ? G.Starts[0] : G.numStates();
  if (LineWriter Out(OS); G.Starts.size() == 1)
    WriteState(Out, First);
  else
    for (StateId S : G.Starts)
      Out << First << '\t' << S << '\t' << Texts->at(InternalLabel)[0] << '\n';
  writeStates(G, OS, [&](LineWriter &Out, StateId S) {
    if (S != First)
      WriteState(Out, S);
  });
  return Error::success();
}

Error fvs::writeSymbols(Module &M, ArrayRef<const Automaton *> Automata,
                        raw_ostream &OS) {
  std::vector<std::string> Symbols;
  for (const Automaton *A : Automata) {
    Expected<StepTexts> Texts = listATTLabels(M, *A);
    if (!Texts)
      return Texts.takeError();
    for (Label On : A->G.labels())
      llvm::append_range(Symbols, (*Texts)[On]);
  }
  llvm::sort(Symbols);
  Symbols.erase(llvm::unique(Symbols), Symbols.end());
  bool AreNumbers = spareNumber(M.Symbols).has_value();
  OS << (AreNumbers ? "0" : "<eps>") << "\t0\n";
  for (auto [I, Symbol] : llvm::enumerate(Symbols))
    OS << Symbol << '\t' << (AreNumbers ? Symbol : std::to_string(I + 1))
       << '\n';
  return Error::success();
}
