//===- ReadEdgeLists.cpp - Reading Aldebaran and AT&T text ----------------===//
//
// Both have a line for each edge, with one step for a label.
//
//===----------------------------------------------------------------------===//

#include "StepTexts.h"
#include "fvs/Support/Parallel.h"
#include <cmath>

using namespace fvs;

/// What a state costs, in bytes, before any pass has run.
static constexpr uint64_t StateBytes = 8;

/// What one thread reads at a time, and how much is read between releases.
static constexpr size_t PieceBytes = 1 << 18, ReleasedBytes = 1 << 22;

namespace {

/// An edge; or, with NoState for a target, a state that is final or not.
struct Line {
  StringRef Name;
  StateId From = 0, To = NoState;
  bool IsPresent = true;
  /// Whether its weight could also be the number of an output.
  bool IsAmbiguous = false;
};

/// Some whole lines. Next is left at the first that is wrong.
struct alignas(64) Piece {
  const char *Next = nullptr, *End = nullptr;
  std::vector<Line> Lines;
};

} // namespace

static void skipEmptyLines(const char *&Next) {
  while (llvm::isSpace(*Next))
    ++Next;
}

/// Has \p Parse read each line of \p Text, perhaps on several threads at once,
/// and gives them to \p Add in order. That fails only if \p Steps has.
template <typename Parser, typename Adder>
static Error readLines(StringRef Text, Parser Parse, Adder Add,
                       StepReader &Steps, Budget &Limits,
                       function_ref<void()> Release) {
  bool IsShared = Text.size() > ReleasedBytes && numThreads() > 1;
  std::vector<Piece> Pieces(IsShared ? 2 * numThreads() : 1);
  for (const char *Next = Text.begin(), *Released = Next; Next != Text.end();) {
    if (Text.size() > ReleasedBytes && Next >= Released) {
      Release();
      Released = Next + std::min<size_t>(ReleasedBytes, Text.end() - Next);
    }
    if (Error E = Limits.poll(0, "the input"))
      return E;
    for (Piece &P : Pieces) {
      P.Next = Next;
      Next += std::min<size_t>(PieceBytes, Text.end() - Next);
      P.End = Next = std::find_if(Next, Text.end(), endsLine);
      skipEmptyLines(P.Next);
    }
    if (IsShared)
      llvm::parallelForEach(Pieces, [&](Piece &P) {
        P.Lines.clear();
        for (const char *At = P.Next; At < P.End; P.Next = At) {
          Line New;
          if (llvm::errorToBool(Parse(At, New)))
            return;
          P.Lines.push_back(New);
          skipEmptyLines(At);
        }
      });
    for (Piece &P : Pieces) {
      for (const Line &New : P.Lines)
        if (!Add(New))
          return Steps.takeError();
      // This is all of the piece, or else the line that is wrong.
      for (const char *At = P.Next; At < P.End; skipEmptyLines(At)) {
        Line New;
        if (Error E = Parse(At, New))
          return E;
        if (!Add(New))
          return Steps.takeError();
      }
    }
  }
  return Error::success();
}

static bool accept(const char *&Next, char Wanted) {
  skipBlanks(Next);
  if (*Next != Wanted)
    return false;
  skipBlanks(++Next);
  return true;
}

static Error readAUTHeader(const char *&Next, uint32_t (&Numbers)[3]) {
  skipEmptyLines(Next);
  bool IsRight = StringRef(Next, strnlen(Next, 3)).equals_insensitive("des");
  Next += IsRight ? 3 : 0;
  for (auto [Before, Number] : llvm::zip(StringRef("(,,"), Numbers))
    IsRight = IsRight && accept(Next, Before) && readNumber(Next, Number);
  if (IsRight && accept(Next, ')'))
    return Error::success();
  return expectedAt(Next, "the header 'des (start, edges, states)'");
}

static Error noSuchState(StateId S, StateId NumStates, Location Loc) {
  return inputError(Loc, "there is no state " + Twine(S) +
                             ": the header declares " + Twine(NumStates) +
                             ", which are numbered from 0");
}

LLVM_ATTRIBUTE_ALWAYS_INLINE static Error
readAUTLine(const char *&Next, StateId NumStates, Line &Result) {
  auto &[Name, From, To, IsPresent, IsAmbiguous] = Result;
  const char *Start = Next;
  if (!accept(Next, '(') || !readNumber(Next, From) || !accept(Next, ','))
    return expectedAt(Next, "an edge '(source, label, target)'");
  // A label may hold commas and quotes, so the last comma ends it.
  const char *First = Next, *Comma = nullptr;
  for (; !endsLine(*Next); ++Next)
    Comma = *Next == ',' ? Next : Comma;
  if (!Comma)
    return expectedAt(Next, "a comma and a target");
  Name = StringRef(First, Comma - First);
  while (!Name.empty() && isBlank(Name.back()))
    Name = Name.drop_back();
  if (Name.consume_front("\"") && !Name.consume_back("\""))
    return inputError(locationOf(Name), "this label lacks its closing quote");
  skipBlanks(Next = Comma + 1);
  if (!readNumber(Next, To))
    return expectedAt(Next, "a target state");
  if (!accept(Next, ')') || !endsLine(*Next))
    return expectedAt(Next, "')' and then the end of the line");
  if (std::max(From, To) >= NumStates)
    return noSuchState(std::max(From, To), NumStates,
                       locationOf(StringRef(Start, Next - Start)));
  return Error::success();
}

Expected<Graph> fvs::readAUT(Module &M, StringRef Text, Budget &Limits,
                             function_ref<void()> Release) {
  const char *Next = Text.data();
  uint32_t Header[3] = {};
  if (Error E = readAUTHeader(Next, Header))
    return E;
  uint32_t Start = Header[0], NumEdges = Header[1], NumStates = Header[2];
  Location HeaderLoc = locationOf(Text.take_front(Next - Text.data()).ltrim());
  if (Start >= NumStates)
    return noSuchState(Start, NumStates, HeaderLoc);
  if (Error E = Limits.poll(NumStates, "the input", NumStates * StateBytes))
    return E;

  StepReader Steps(M, AutomatonFormat::AUT);
  EdgeList Edges;
  auto Parse = [NumStates](const char *&At, Line &Result)
                   __attribute__((always_inline)) {
                     return readAUTLine(At, NumStates, Result);
                   };
  auto Add = [&](const Line &New) __attribute__((always_inline)) {
    Label On = Steps.read(New.Name);
    Edges.add(New.From, On, New.To);
    return On != FalseLabel;
  };
  if (Error E = readLines(Text.drop_front(Next - Text.data()), Parse, Add,
                          Steps, Limits, Release))
    return E;
  if (Edges.size() != NumEdges)
    return inputError(HeaderLoc, "the header declares " + Twine(NumEdges) +
                                     " edges, but the file has " +
                                     Twine(Edges.size()));
  Graph G = Edges.finish(llvm::BitVector(NumStates, true));
  G.Starts = {Start};
  G.Accept = Acceptance::all();
  return G;
}

/// The text up to a blank, after which \p Next is at the following field.
static StringRef readField(const char *&Next) {
  const char *First = Next;
  while (uint8_t(*Next) > ' ' || !(isBlank(*Next) || endsLine(*Next)))
    ++Next;
  StringRef Field(First, Next - First);
  skipBlanks(Next);
  return Field;
}

static bool readStateField(const char *&Next, StateId &S) {
  const char *End = Next;
  if (!readNumber(End, S) || !(isBlank(*End) || endsLine(*End)))
    return false;
  skipBlanks(Next = End);
  return true;
}

/// Whether what has \p Weight is there at all; nothing if that is no weight.
static std::optional<bool> isPresent(StringRef Weight) {
  double Number = 0;
  if (Weight.empty())
    return true;
  if (!llvm::to_float(Weight, Number))
    return std::nullopt;
  return Number != HUGE_VAL;
}

/// Reads what follows the label of \p Edge, and gives whether it is present.
static Expected<bool> readEdgeWeight(const char *&Next, Line &Edge) {
  StringRef Output = readField(Next), Weight = readField(Next);
  if (!endsLine(*Next))
    return expectedAt(Next, "the end of the line");
  // Without --acceptor, fstprint gives each label twice.
  if (Output != Edge.Name) {
    if (!Weight.empty() || !isPresent(Output))
      return inputError(locationOf(Output),
                        "this edge has an output, and only acceptors can be "
                        "read; fstproject makes one");
    Weight = Output;
    Edge.IsAmbiguous = llvm::all_of(Output, llvm::isDigit);
  }
  if (std::optional<bool> Present = isPresent(Weight))
    return *Present;
  return expectedAt(Weight.begin(), "a weight");
}

LLVM_ATTRIBUTE_ALWAYS_INLINE static Error readATTLine(const char *&Next,
                                                      Line &Result) {
  if (!readStateField(Next, Result.From))
    return expectedAt(Next, "the number of a state");
  const char *Second = Next;
  StateId To = 0;
  bool HasTarget = readStateField(Next, To);
  // foma writes the label " " as it is, twice, between tabs.
  if (LLVM_UNLIKELY(HasTarget && isBlank(Next[-2])))
    if (StringRef Gap(Second, Next - Second); Gap.contains("\t \t")) {
      Result.To = To;
      Result.Name = Gap.substr(Gap.find("\t \t") + 1, 1);
      return endsLine(*Next) ? Error::success()
                             : expectedAt(Next, "the label ' ' again");
    }
  if (HasTarget && !endsLine(*Next)) {
    Result.To = To;
    Result.Name = readField(Next);
    if (endsLine(*Next))
      return Error::success();
    return readEdgeWeight(Next, Result).moveInto(Result.IsPresent);
  }
  std::optional<bool> IsFinal = isPresent(readField(Next = Second));
  if (!IsFinal || !endsLine(*Next))
    return expectedAt(Second, endsLine(*Next) ? "a weight" : "a target state");
  Result.IsPresent = *IsFinal;
  return Error::success();
}

Expected<Graph> fvs::readATT(Module &M, Diagnostics &Diags, StringRef Text,
                             Budget &Limits, function_ref<void()> Release) {
  StepReader Steps(M, AutomatonFormat::ATT);
  EdgeList Edges;
  Graph::Array<std::pair<StateId, bool>> Endings;
  StateId Start = NoState, Highest = 0;
  bool HasWarned = false;
  auto Parse =
      [](const char *&At, Line &Result)
          __attribute__((always_inline)) { return readATTLine(At, Result); };
  auto Add = [&](const Line &New) __attribute__((always_inline)) {
    Start = Start == NoState ? New.From : Start;
    Highest = std::max(Highest, New.From);
    if (New.To == NoState) {
      Endings.emplace_back(New.From, New.IsPresent);
      return true;
    }
    Highest = std::max(Highest, New.To);
    if (LLVM_UNLIKELY(New.IsAmbiguous) && !std::exchange(HasWarned, true))
      Diags.warning(locationOf(New.Name),
                    "the number after this label is taken as a weight, and "
                    "ignored; if it is an output, run fstproject first");
    Label On = Steps.read(New.Name);
    if (New.IsPresent)
      Edges.add(New.From, On, New.To);
    return On != FalseLabel;
  };
  if (Error E = readLines(Text, Parse, Add, Steps, Limits, Release))
    return E;
  if (Start == NoState)
    return Graph();

  // Numbers that leave gaps are replaced, as fstcompile replaces them.
  bool HasGaps = Highest > 2 * Edges.size() + Endings.size();
  if (!HasGaps) {
    llvm::BitVector Used = Edges.usedStates(Highest + 1);
    for (auto [S, IsFinal] : Endings)
      Used.set(S);
    HasGaps = !Used.all();
  }
  if (HasGaps) {
    llvm::DenseMap<StateId, StateId> Numbers;
    auto Rename = [&](StateId S) {
      return Numbers.try_emplace(S, Numbers.size()).first->second;
    };
    Start = Rename(Start);
    Edges.renameStates(Rename);
    for (auto &[S, IsFinal] : Endings)
      S = Rename(S);
    Highest = Numbers.size() - 1;
  }
  if (Error E = Limits.poll(Highest + 1, "the input"))
    return E;
  llvm::BitVector Final(Highest + 1);
  for (auto [S, IsFinal] : Endings)
    Final[S] = IsFinal;
  Graph G = Edges.finish(std::move(Final));
  G.Starts = {Start};
  return G;
}
