//===- Bulk.cpp - What the formats of large automata share ----------------===//

#include "Bulk.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/Support/Parallel.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include <numeric>
#include <sys/mman.h>

using namespace fvs;

static constexpr size_t MostStepsListed = 1 << 14;
/// What one thread writes at a time.
static constexpr size_t EdgesInPiece = 1 << 14;
/// A source may skip this many states without leaving the fast path.
static constexpr size_t MostSkipped = 1 << 16;

std::optional<AutomatonFormat> fvs::automatonFormatOf(StringRef Extension) {
  return llvm::StringSwitch<std::optional<AutomatonFormat>>(Extension)
      .CaseLower("aut", AutomatonFormat::AUT)
      .CaseLower("att", AutomatonFormat::ATT)
      .CaseLower("hoa", AutomatonFormat::HOA)
      .Default(std::nullopt);
}

Error fvs::expectedAt(const char *Place, const Twine &What) {
  const char *End = Place;
  while (!endsLine(*End) && !isBlank(*End) &&
         (End - Place < 40 || !llvm::isASCII(*End)))
    ++End;
  StringRef Found(Place, End - Place);
  if (Found.empty())
    return inputError(locationOf(Found), "expected " + What + ", but the " +
                                             (*Place ? "line" : "file") +
                                             " ends");
  const char *After = Place;
  uint32_t Number = 0;
  if (llvm::isDigit(*Place) && !readNumber(After, Number))
    return inputError(locationOf(Found),
                      "a number must be below " + Twine(Budget::MostStates));
  return inputError(locationOf(Found),
                    "expected " + What + ", but found '" + Found + "'");
}

void EdgeList::listSources() {
  for (auto [S, Begin] : llvm::enumerate(Ends))
    Sources.resize(S + 1 == Ends.size() ? Arcs.size() : Ends[S + 1], S);
  Ends.clear();
}

void EdgeList::changeSource(StateId From) {
  if (Sources.empty() && From >= Ends.size() &&
      From < 4 * Arcs.size() + MostSkipped) {
    while (Ends.size() <= From)
      Ends.push_back(Arcs.size());
    return;
  }
  listSources();
  Sources.push_back(From);
}

void EdgeList::renameStates(function_ref<StateId(StateId)> Rename) {
  listSources();
  for (auto [From, A] : llvm::zip_equal(Sources, Arcs)) {
    From = Rename(From);
    A.To = Rename(A.To);
  }
}

llvm::BitVector EdgeList::usedStates(StateId Bound) const {
  llvm::BitVector Used(Bound);
  for (StateId S = 0; S != Ends.size(); ++S)
    if (S + 1 == Ends.size() || Ends[S] != Ends[S + 1])
      Used.set(S);
  for (StateId S : Sources)
    Used.set(S);
  if (!Used.all())
    for (Graph::Arc A : Arcs)
      Used.set(A.To);
  return Used;
}

Graph EdgeList::finish(llvm::BitVector Final) {
  if (!Marks.empty())
    Marks.resize(Arcs.size());
  if (Sources.empty()) {
    Ends.resize(Final.size() + size_t(1), Arcs.size());
    return {std::move(Ends), std::move(Arcs), std::move(Marks),
            std::move(Final)};
  }
  Ends.assign(Final.size() + size_t(2), 0);
  for (StateId S : Sources)
    ++Ends[S + 2];
  std::partial_sum(Ends.begin(), Ends.end(), Ends.begin());
  Graph::Array<Graph::Arc> SortedArcs(Arcs.size());
  Graph::Array<MarkSet> SortedMarks(Marks.size());
  for (auto [Old, S] : llvm::enumerate(Sources)) {
    EdgeId New = Ends[S + 1]++;
    SortedArcs[New] = Arcs[Old];
    if (!Marks.empty())
      SortedMarks[New] = Marks[Old];
  }
  Ends.pop_back();
  return {std::move(Ends), std::move(SortedArcs), std::move(SortedMarks),
          std::move(Final)};
}

/// Undoes the escapes \xHH, which keep blanks out of AT&T text.
static std::string unescape(StringRef Text) {
  std::string Result;
  while (!Text.empty()) {
    unsigned Code = 0;
    bool IsEscape = Text.size() >= 4 && Text.starts_with("\\x") &&
                    !Text.substr(2, 2).getAsInteger(16, Code) && Code &&
                    Code < 0x80;
    Result += IsEscape ? char(Code) : Text[0];
    Text = Text.drop_front(IsEscape ? 4 : 1);
  }
  return Result;
}

static Event *declareEvent(Module &M, StringRef Name, Location Loc) {
  auto *New = M.Ctx.create<Event>({M.Ctx.save(Name), Loc});
  M.Symbols.add(New);
  return New;
}

Expected<Label> StepReader::resolve(StringRef Text, Location Loc) {
  bool IsATT = Format == AutomatonFormat::ATT;
  if (IsATT ? Text == "0" || Text == "<eps>" || Text == "@0@" ||
                  Text == "@_EPSILON_SYMBOL_@"
            : Text == "i" || Text == "tau")
    return InternalLabel;
  if (IsATT && (Text == "@_IDENTITY_SYMBOL_@" || Text == "@_UNKNOWN_SYMBOL_@"))
    return inputError("this stands for any symbol outside an alphabet that the "
                      "file does not list; in foma, name the symbols for '?'");
  if (Text == "_")
    return M.Labels.event(nullptr);
  std::string Name = IsATT ? unescape(Text) : Text.str();
  if (const Event *E = M.Symbols.findEvent(Name))
    return M.Labels.event(E);

  Lexer Lex(Name);
  Token Head = Lex.next(), Second = Lex.next();
  const Event *E = Head.isName() ? M.Symbols.findEvent(Head.value()) : nullptr;
  if (Second.is("(") ? E && !E->Params.empty()
                     : Second.is("{") && (E || Head.is("_")) &&
                           !M.Symbols.signals().empty()) {
    // A parser knows the events that there were when it was made.
    if (!Parser || (E && E->Index >= EventsParsed)) {
      Parser.emplace(M.Ctx, M.Symbols);
      EventsParsed = M.Symbols.events().size();
    }
    Expected<Step> Parsed = Parser->parseStep(Name);
    if (!Parsed)
      return Parsed.takeError();
    if (Label Letter = M.Labels.step(*Parsed); Letter != FalseLabel)
      return Letter;
    return inputError("a value is not among those that a search gives its "
                      "type; name it in the file that declares the event");
  }
  if (Head.K == Token::QuotedName && Head.Text == Name)
    Name = Head.value();
  if (Name.empty())
    return inputError("an event needs a name");
  if (llvm::any_of(Name, endsLine))
    return inputError("a name cannot hold a line break");
  if (M.Symbols.findSignal(Name))
    return inputError("this is a signal, and a label must be an event");
  E = M.Symbols.findEvent(Name);
  return M.Labels.event(E ? E : declareEvent(M, Name, Loc));
}

Label StepReader::readNew(StringRef Text) {
  Label Meaning = FalseLabel;
  if (Error E = resolve(Text, locationOf(Text)).moveInto(Meaning)) {
    FailedAt = locationOf(Text);
    Failure = ("in the label '" + Text + "': " + toString(std::move(E))).str();
  }
  Known.add(Text, Meaning);
  return Meaning;
}

void fvs::writeStates(const Graph &G, raw_ostream &OS,
                      function_ref<void(LineWriter &, StateId)> Write) {
  auto WriteAll = [&](raw_ostream &To, StateId First, StateId Last) {
    LineWriter Out(To);
    for (StateId S = First; S != Last; ++S)
      Write(Out, S);
  };
  if (G.numEdges() < 8 * EdgesInPiece || numThreads() == 1)
    return WriteAll(OS, 0, G.numStates());
  std::vector<std::string> Pieces(2 * numThreads());
  for (SmallVector<StateId> Cuts = {0}; Cuts.back() != G.numStates();) {
    for (Cuts = {Cuts.back()}; Cuts.size() <= Pieces.size();) {
      StateId S = Cuts.back();
      for (size_t Lines = 0; S != G.numStates() && Lines < EdgesInPiece; ++S)
        Lines += G.arcs(S).size() + 1;
      Cuts.push_back(S);
    }
    llvm::parallelFor(0, Pieces.size(), [&](size_t I) {
      Pieces[I].clear();
      llvm::raw_string_ostream To(Pieces[I]);
      WriteAll(To, Cuts[I], Cuts[I + 1]);
    });
    for (const std::string &Piece : Pieces)
      OS << Piece;
  }
}

std::string fvs::spellStep(Context &Ctx, const Step &S) {
  if (S.Ev && S.Args.empty() && S.Signals.empty())
    return S.Ev->Name.str();
  std::string Text = Step{S.Ev, S.Args}.str(Ctx);
  llvm::raw_string_ostream OS(Text);
  for (auto [I, V] : llvm::enumerate(S.Signals)) {
    printInstance(OS << (I ? ',' : '{'), Ctx, V.Sig->Name, V.Sig->Params,
                  V.Args);
    Ctx.print(OS << '=', *V.Sig->Ty, V.Val);
  }
  return S.Signals.empty() ? Text : Text + '}';
}

Expected<StepTexts>
fvs::listSteps(Module &M, const Automaton &A,
               function_ref<std::string(const Step &)> Spell) {
  Letters &L = M.Labels;
  std::vector<Label> Labels = A.G.labels();
  std::vector<SignalValue> Shown;
  for (DimId D : L.support(Labels)) {
    const Dimension &Meaning = L.describe(D);
    if (Meaning.Test)
      return inputError(A.Loc, "the steps at which '" + L.name(D) +
                                   "' holds cannot be listed");
    if (Meaning.isGhost())
      return inputError(A.Loc,
                        "this format has no ghosts; run project<ghosts>");
    // A system's own signals describe its states, and are not part of a step.
    if (Meaning.Sig && Meaning.Sig->K == Signal::Derived && A.isSystem())
      continue;
    if (Meaning.Sig && llvm::none_of(Shown, [&](const SignalValue &V) {
          return V.Sig == Meaning.Sig && V.Args == Meaning.Args;
        }))
      Shown.push_back({Meaning.Sig, Meaning.Args});
  }

  StepTexts Texts;
  for (Label On : Labels) {
    auto &List = Texts[On];
    for (Label Left = On; Left != FalseLabel;) {
      std::optional<Step> Sample = sampleStep(M, Left);
      Label Those = FalseLabel;
      if (Sample) {
        for (SignalValue &V : Shown)
          V.Val = Sample->valueOf(M.Ctx, *V.Sig, V.Args);
        Sample->Signals = Shown;
        Those = L.conjoin(Left, L.step(*Sample));
      }
      size_t Listed =
          Sample && Sample->Args.empty() && Shown.empty() ? 0 : List.size();
      if (Those == FalseLabel || Listed >= MostStepsListed)
        return inputError(A.Loc, "an edge of '" + A.Name +
                                     "' allows more than " +
                                     Twine(MostStepsListed) +
                                     " steps, and this format lists each; "
                                     "write HOA, or hide signals first");
      List.push_back(Spell(*Sample));
      Left = L.subtract(Left, Those);
    }
  }
  return Texts;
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
