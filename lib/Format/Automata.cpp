//===- Automata.cpp - From files of automata to systems and rules ---------===//

#include "StepTexts.h"
#include "fvs/Analysis/Emptiness.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include <sys/mman.h>

using namespace fvs;

std::optional<AutomatonFormat> fvs::automatonFormatOf(StringRef Extension) {
  return llvm::StringSwitch<std::optional<AutomatonFormat>>(Extension)
      .CaseLower("aut", AutomatonFormat::AUT)
      .CaseLower("att", AutomatonFormat::ATT)
      .CaseLower("hoa", AutomatonFormat::HOA)
      .Default(std::nullopt);
}

/// Conjoins each label with what \p Bound gives for it.
static void narrowLabels(Letters &L, Graph &G,
                         function_ref<Label(Label)> Bound) {
  llvm::DenseMap<Label, Label> Narrowed;
  for (Label On : G.labels())
    if (Label Left = L.conjoin(On, Bound(On)); Left != On)
      Narrowed[On] = Left;
  if (Narrowed.empty())
    return;
  EdgeList Kept;
  for (StateId S : G.states())
    for (Edge E : G.edges(S)) {
      auto It = Narrowed.find(E.On);
      Kept.add(S, It == Narrowed.end() ? E.On : It->second, E.To, E.Marks);
    }
  Graph Result = Kept.finish(G.finalStates());
  Result.Starts = G.Starts;
  Result.Accept = G.Accept;
  G = std::move(Result);
}

static bool allowsOtherStep(const Letters &L, Label On) {
  return L.dimension(On) != Letters::EventDim ||
         L.arcs(On).back().Child != FalseLabel;
}

static void makeSystem(Module &M, Automaton &A, ArrayRef<Label> Labels) {
  A.Purpose = Role::System;
  Label Any = M.Labels.disjoin(Labels);
  for (const Event *E : M.Symbols.events())
    if ((M.Labels.dimension(Any) == Letters::EventDim
             ? M.Labels.child(Any, E->Index)
             : Any) != FalseLabel)
      A.Shows.Offers.push_back(E);
}

static Error finishHOA(Module &M, Diagnostics &Diags, Automaton &A,
                       bool IsSystem, Budget &Limits) {
  if (!IsSystem) {
    A.Purpose = Role::InfiniteRule;
    Expected<llvm::BitVector> Live = findLiveStates(A.G, false, Limits);
    if (!Live)
      return Live.takeError();
    for (StateId S : Live->set_bits())
      A.G.setFinal(S, true);
    return Error::success();
  }
  // A system takes no other steps, so one over signals alone needs an event.
  if (M.Symbols.events().empty()) {
    std::string Name = "step";
    while (M.Symbols.findSignal(Name))
      Name += '_';
    declareEvent(M, Name, A.Loc);
  }
  Label Declared = M.Labels.negate(M.Labels.event(nullptr));
  bool LosesEdge = false;
  narrowLabels(M.Labels, A.G, [&](Label On) {
    LosesEdge |= !M.Labels.intersects(On, Declared);
    return Declared;
  });
  if (LosesEdge)
    Diags.warning(A.Loc, "a system takes only declared events, so '" + A.Name +
                             "' loses the edges on which none happens");
  makeSystem(M, A, A.G.labels());
  return Error::success();
}

static void finishList(Module &M, Automaton &A, const AutomatonFile &File) {
  std::vector<Label> Labels = A.G.labels();
  auto IsOther = [&](Label On) { return allowsOtherStep(M.Labels, On); };
  bool HasOther = llvm::any_of(Labels, IsOther);
  // An other step was read before all the events were known.
  if (HasOther)
    narrowLabels(M.Labels, A.G, [&](Label On) {
      return IsOther(On) ? M.Labels.event(nullptr) : TrueLabel;
    });
  if (HasOther || File.IsRule)
    return;
  makeSystem(M, A, Labels);
  A.Shows.IsEndless = File.Format == AutomatonFormat::AUT;
}

/// The signals past the first \p NumSignals were made for propositions.
static void warnOfNearNames(Module &M, Diagnostics &Diags, size_t NumEvents,
                            size_t NumSignals) {
  ArrayRef<const Signal *> Signals = M.Symbols.signals();
  if (Signals.size() == NumSignals)
    return;
  SmallVector<StringRef> Known;
  for (const Event *E : M.Symbols.events().take_front(NumEvents))
    Known.push_back(E->Name);
  for (const Signal *S : Signals.take_front(NumSignals))
    Known.push_back(S->Name);
  for (const Signal *S : Signals.drop_front(NumSignals))
    // Any two short names are near.
    if (std::string Hint = suggest(S->Name, Known);
        S->Name.size() > 2 && !Hint.empty())
      Diags.warning(S->Loc, "no file declares '" + S->Name +
                                "', so it is a new signal" + Hint);
}

/// MemoryBuffer::dontNeedIfMmap() would do nothing with glibc.
static void release(Diagnostics &Diags, const AutomatonFile &File) {
  const llvm::SourceMgr &Sources = Diags.sources();
  unsigned Id = Sources.FindBufferContainingLoc(locationOf(File.Text).Start);
  const llvm::MemoryBuffer *Buffer = Id ? Sources.getMemoryBuffer(Id) : nullptr;
  if (Buffer &&
      Buffer->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
    madvise(const_cast<char *>(Buffer->getBufferStart()),
            Buffer->getBufferSize(), MADV_DONTNEED);
}

Error fvs::readAutomata(Module &M, Diagnostics &Diags,
                        ArrayRef<AutomatonFile> Files, Budget &Limits) {
  llvm::StringSet<> Taken;
  for (const std::unique_ptr<Unit> &U : M.Units)
    Taken.insert(U->Name);
  auto Add = [&](std::unique_ptr<Automaton> A, StringRef Stem,
                 unsigned &Count) -> Automaton & {
    std::string Name;
    do
      Name = Count++ ? (Stem + "_" + Twine(Count)).str() : Stem.str();
    while (!Taken.insert(Name).second);
    A->Name = M.Ctx.save(Name);
    return M.add(std::move(A));
  };

  // These declare events, which a proposition may then name.
  SmallVector<std::pair<Automaton *, const AutomatonFile *>> Lists;
  for (const AutomatonFile &File : Files) {
    if (File.Format == AutomatonFormat::HOA)
      continue;
    auto A = std::make_unique<Automaton>(Role::Rule);
    A->Loc = locationOf(File.Text.take_front(0));
    auto Release = [&] { release(Diags, File); };
    if (Error E = (File.Format == AutomatonFormat::AUT
                       ? readAUT(M, File.Text, Limits, Release)
                       : readATT(M, Diags, File.Text, Limits, Release))
                      .moveInto(A->G))
      return E;
    if (!A->G.numStates())
      Diags.warning(A->Loc, "this file is empty, and so allows no trace");
    unsigned Count = 0;
    Lists.emplace_back(&Add(std::move(A), File.Stem, Count), &File);
  }
  for (auto [A, File] : Lists)
    finishList(M, *A, *File);

  size_t NumEvents = M.Symbols.events().size();
  size_t NumSignals = M.Symbols.signals().size();
  for (const AutomatonFile &File : Files) {
    unsigned Count = 0;
    if (File.Format == AutomatonFormat::HOA)
      if (Error E = readHOA(M, File.Text, Limits, [&](auto A) {
            return finishHOA(M, Diags, Add(std::move(A), File.Stem, Count),
                             File.IsSystem, Limits);
          }))
        return E;
  }
  warnOfNearNames(M, Diags, NumEvents, NumSignals);
  // From here on only a message reads the text, so its pages can go.
  for (const AutomatonFile &File : Files)
    release(Diags, File);
  return Error::success();
}
