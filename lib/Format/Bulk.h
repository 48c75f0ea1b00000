//===- Bulk.h - What the formats of large automata share ------------------===//

#ifndef FVS_LIB_FORMAT_BULK_H
#define FVS_LIB_FORMAT_BULK_H

#include "fvs/Format/Automata.h"
#include "llvm/ADT/StringExtras.h"
#include <array>
#include <charconv>

namespace fvs {

inline bool isBlank(char C) { return C == ' ' || C == '\t'; }
/// The null byte after the text ends its last line.
inline bool endsLine(char C) { return C == '\n' || C == '\r' || !C; }

inline void skipBlanks(const char *&Next) {
  while (isBlank(*Next))
    ++Next;
}

/// Reads digits. It fails, and stays, at anything else or a number that is too
/// large for a state.
inline bool readNumber(const char *&Next, uint32_t &Result) {
  const char *End = Next;
  uint64_t Number = 0;
  for (unsigned Digit = 0; (Digit = uint8_t(*End) - '0') < 10; ++End)
    Number = Number * 10 + Digit;
  if (size_t(End - Next - 1) >= 19 || Number >= Budget::MostStates)
    return false;
  Result = Number;
  Next = End;
  return true;
}

/// The error for a place that does not hold \p What.
Error expectedAt(const char *Place, const Twine &What);

/// Collects edges in any order of their sources. They are not copied if they
/// come in order.
class EdgeList {
public:
  void add(StateId From, Label On, StateId To, MarkSet EdgeMarks = 0) {
    if (LLVM_UNLIKELY(On == FalseLabel))
      return;
    if (From + size_t(1) != Ends.size() || !Sources.empty())
      changeSource(From);
    if (EdgeMarks) {
      Marks.resize(Arcs.size());
      Marks.push_back(EdgeMarks);
    }
    Arcs.push_back({On, To});
  }
  size_t size() const { return Arcs.size(); }
  /// Visits every source and target, and puts what \p Rename gives in its
  /// place.
  void renameStates(function_ref<StateId(StateId)> Rename);
  /// The states that edges name, which are all below \p Bound.
  llvm::BitVector usedStates(StateId Bound) const;
  /// \p Final has a bit for each state.
  Graph finish(llvm::BitVector Final);

private:
  void changeSource(StateId From);
  void listSources();

  Graph::Array<Graph::Arc> Arcs;
  Graph::Array<MarkSet> Marks;
  /// Where each state's edges begin, while sources ascend; from then on, each
  /// edge's source.
  Graph::Array<EdgeId> Ends;
  Graph::Array<StateId> Sources;
};

/// Remembers a label for each text, and finds those of short texts fastest.
class LabelsByText {
public:
  /// FalseLabel if there is none yet.
  Label lookUp(StringRef Text) {
    if (Text.size() >= sizeof(uint64_t))
      return All.lookup(Text);
    uint64_t Key = 1;
    for (char C : Text)
      Key = Key << 8 | uint8_t(C);
    auto &[Known, Meaning] = Short[Key * 0x9E3779B97F4A7C15ULL >> 55];
    if (Known != Key || Meaning == FalseLabel) {
      Known = Key;
      Meaning = All.lookup(Text);
    }
    return Meaning;
  }
  void add(StringRef Text, Label Meaning) { All[Text] = Meaning; }

private:
  std::array<std::pair<uint64_t, Label>, 512> Short = {};
  llvm::StringMap<Label> All;
};

/// Formats lines several times faster than a raw_ostream does.
class LineWriter {
public:
  explicit LineWriter(raw_ostream &OS) : OS(OS) {}
  LineWriter(const LineWriter &) = delete;
  LineWriter &operator=(const LineWriter &) = delete;
  ~LineWriter() { flush(); }

  LineWriter &operator<<(uint32_t Number) {
    makeRoom(10);
    Next = std::to_chars(Next, Next + 10, Number).ptr;
    return *this;
  }
  LineWriter &operator<<(char C) {
    makeRoom(1);
    *Next++ = C;
    return *this;
  }
  LineWriter &operator<<(StringRef Text) {
    makeRoom(Text.size());
    if (Text.size() > sizeof Buffer)
      OS << Text;
    else
      Next = llvm::copy(Text, Next);
    return *this;
  }

private:
  void makeRoom(size_t Size) {
    if (LLVM_UNLIKELY(Size > size_t(std::end(Buffer) - Next)))
      flush();
  }
  void flush() {
    OS.write(Buffer, Next - Buffer);
    Next = Buffer;
  }

  raw_ostream &OS;
  char Buffer[1 << 16];
  char *Next = Buffer;
};

/// Calls \p Write for each state of \p G, perhaps on several threads at once,
/// and gives \p OS what it wrote in order.
void writeStates(const Graph &G, raw_ostream &OS,
                 function_ref<void(LineWriter &, StateId)> Write);

/// \p Release frees the pages of the text, which come back if they are read.
Expected<Graph> readAUT(Module &M, StringRef Text, Budget &Limits,
                        function_ref<void()> Release);
Expected<Graph> readATT(Module &M, Diagnostics &Diags, StringRef Text,
                        Budget &Limits, function_ref<void()> Release);
/// Gives \p Add each automaton of a stream, with no final state.
Error readHOA(Module &M, StringRef Text, Budget &Limits,
              function_ref<Error(std::unique_ptr<Automaton>)> Add);

/// The letters in which the proposition \p Name holds.
Expected<Label> readProposition(Module &M, StringRef Name, Location Loc);

} // namespace fvs

#endif // FVS_LIB_FORMAT_BULK_H
