//===- HOAReader.cpp - Reading the Hanoi Omega-Automata format ------------===//
//
// All of version 1 but alternation. Each function stops at the next token, and
// gives false once Failure is set.
//
//===----------------------------------------------------------------------===//

#include "Bulk.h"

using namespace fvs;

static constexpr unsigned MaxDepth = 1000;
static constexpr unsigned MaxImplicitPropositions = 24;
/// What a state costs, in bytes, while the live ones are found.
static constexpr uint64_t StateBytes = 32;
/// For so few states the memory is not looked at.
static constexpr uint64_t SpareStates = 1 << 16;

namespace {

/// Reads one automaton.
class Reader {
public:
  Reader(Module &M, const char *Start, Budget &Limits)
      : Next(Start), M(M), L(M.Labels), Limits(Limits) {}

  /// Null for one that its writer gave up.
  Expected<std::unique_ptr<Automaton>> read();
  void skip() {
    while (llvm::isSpace(*Next) || (*Next == '/' && skipComment()))
      ++Next;
  }

  const char *Next;

private:
  bool fail(const char *Place, const Twine &Message) {
    Failure = inputError(locationOf(StringRef(Place, 0)), Message);
    return false;
  }
  bool passes(Error E) {
    if (E)
      Failure = std::move(E);
    return !Failure;
  }
  bool expected(const Twine &What) {
    Failure = expectedAt(Next, What);
    return false;
  }
  bool accept(char C) {
    if (*Next != C)
      return false;
    ++Next;
    skip();
    return true;
  }
  bool accept(StringRef Word) {
    if (std::strncmp(Next, Word.data(), Word.size()) != 0)
      return false;
    Next += Word.size();
    skip();
    return true;
  }
  bool expect(char C) { return accept(C) || expected("'" + Twine(C) + "'"); }
  bool number(uint32_t &Result, const char *What) {
    if (!readNumber(Next, Result))
      return expected(What);
    skip();
    return true;
  }
  /// A number below \p Count, which is the one that \p Header gives.
  bool index(uint32_t &Result, size_t Count, const char *What,
             const char *Header) {
    const char *Place = Next;
    return number(Result, What) &&
           (Result < Count ||
            fail(Place, "expected " + Twine(What) + " below " + Twine(Count) +
                            ", as '" + Header + "' says"));
  }

  bool skipComment();
  StringRef peekName() const;
  StringRef name();
  bool string(std::string &Result);
  bool skipToken();
  bool skipValues();
  bool isAborted();

  bool header();
  bool headerItem(StringRef Name, const char *Place);
  bool propositions();
  bool condition(Acceptance &Result, unsigned Depth, bool IsConjunction);
  bool conditionAtom(Acceptance &Result, unsigned Depth);
  bool formula(Label &Result, unsigned Depth);
  bool formulaAtom(Label &Result, unsigned Depth);
  bool label(Label &Result);
  bool state(StateId &Result);
  bool marks(MarkSet &Result);
  bool implicitLabel(size_t Index, Label &Result);
  bool stateAndEdges();
  bool body();

  Module &M;
  Letters &L;
  Budget &Limits;
  std::optional<Error> Failure;
  std::unique_ptr<Automaton> Made = std::make_unique<Automaton>();

  std::optional<uint32_t> DeclaredStates, NumSets;
  std::optional<std::vector<Label>> Propositions;
  /// They are read after the header, whose items come in any order.
  SmallVector<const char *> AliasPlaces, StartPlaces;
  llvm::StringMap<Label> Aliases;
  LabelsByText KnownLabels;
  std::vector<Label> Implicit;

  Acceptance Accept = Acceptance::none();
  /// For each set, the marks that stand for it and for its complement. All
  /// those of the second kind are in Negated.
  llvm::SmallDenseMap<uint32_t, MarkSet, 16> MarksOf;
  MarkSet Negated = 0, Taken = 0;

  EdgeList Edges;
  StateId NumStates = 0;
  llvm::BitVector Defined;
  std::vector<std::pair<StateId, StringRef>> Names;
};

} // namespace

/// Stops at the last character of the comment. An open one is no comment.
bool Reader::skipComment() {
  const char *End = Next;
  for (unsigned Depth = 0; *End && (Depth || End == Next);) {
    int Change =
        (End[0] == '/' && End[1] == '*') - (End[0] == '*' && End[1] == '/');
    Depth += Change;
    End += Change ? 2 : 1;
    if (Change < 0 && !Depth) {
      Next = End - 1;
      return true;
    }
  }
  return false;
}

StringRef Reader::peekName() const {
  const char *End = Next;
  while (llvm::isAlnum(*End) || *End == '_' || *End == '.' ||
         (*End == '-' && std::strncmp(End, "--ABORT--", 9) != 0))
    ++End;
  return {Next, size_t(End - Next)};
}

StringRef Reader::name() {
  StringRef Name = peekName();
  accept(Name);
  return Name;
}

bool Reader::string(std::string &Result) {
  const char *First = Next;
  if (*Next != '"')
    return expected("a name in quotes");
  for (Result.clear(); *++Next != '"'; Result += *Next)
    if (Next += *Next == '\\'; !*Next)
      return fail(First, "this string lacks its closing quote");
  return accept('"');
}

bool Reader::skipToken() {
  if (std::string Ignored; *Next == '"')
    return string(Ignored);
  if (llvm::isDigit(*Next))
    Next += std::strspn(Next, "0123456789");
  else if (char First = *Next++;
           llvm::isAlpha(First) || First == '_' || First == '@')
    Next = peekName().end();
  skip();
  return true;
}

/// Moves on to the next item of the header.
bool Reader::skipValues() {
  while (*Next && *Next != '-' &&
         (llvm::isDigit(*Next) || *peekName().end() != ':'))
    if (!skipToken())
      return false;
  return true;
}

/// After an error, whether the writer gave this automaton up further on.
bool Reader::isAborted() {
  while (*Next && !accept("--END--") && !accept("HOA:")) {
    if (accept("--ABORT--"))
      return true;
    if (!skipToken())
      llvm::consumeError(*std::exchange(Failure, std::nullopt));
  }
  return false;
}

bool Reader::propositions() {
  const char *Place = Next;
  uint32_t Count = 0;
  if (!number(Count, "the number of propositions"))
    return false;
  Propositions.emplace();
  for (std::string Name; *Next == '"';) {
    const char *First = Next;
    if (!string(Name))
      return false;
    Expected<Label> Holds =
        readProposition(M, Name, locationOf(StringRef(First, 1)));
    if (!Holds)
      return fail(First, "in the proposition '" + Name +
                             "': " + toString(Holds.takeError()));
    Propositions->push_back(*Holds);
  }
  return Propositions->size() == Count ||
         fail(Place, "'AP:' declares " + Twine(Count) +
                         " propositions, but names " +
                         Twine(Propositions->size()));
}

bool Reader::conditionAtom(Acceptance &Result, unsigned Depth) {
  if (accept('('))
    return condition(Result, Depth + 1, false) && expect(')');
  StringRef Name = peekName();
  if (Name != "t" && Name != "f" && Name != "Inf" && Name != "Fin")
    return expected("Inf, Fin, t or f");
  accept(Name);
  Result = Name == "t" ? Acceptance::all() : Acceptance::none();
  if (Name.size() == 1)
    return true;
  if (!expect('('))
    return false;
  bool IsNegated = accept('!');
  uint32_t Set = 0;
  if (!index(Set, *NumSets, "a set", "Acceptance:"))
    return false;
  MarkSet Mark = MarksOf[Set] & (IsNegated ? Negated : ~Negated);
  if (!Mark) {
    // A set keeps its number where it can.
    bool KeepsNumber = !IsNegated && Set < MaxMarks && !(Taken & markBit(Set));
    if (!~Taken)
      return fail(Name.begin(), "an acceptance condition may use at most " +
                                    Twine(MaxMarks) + " sets");
    Mark = markBit(KeepsNumber ? Set : llvm::countr_one(Taken));
    MarksOf[Set] |= Mark;
    Taken |= Mark;
    Negated |= IsNegated ? Mark : 0;
  }
  unsigned Number = llvm::countr_zero(Mark);
  Result = Name == "Inf" ? Acceptance::inf(Number) : Acceptance::fin(Number);
  return expect(')');
}

bool Reader::condition(Acceptance &Result, unsigned Depth, bool IsConjunction) {
  if (Depth > MaxDepth)
    return fail(Next, "this nests more than " + Twine(MaxDepth) + " deep");
  Result = IsConjunction ? Acceptance::all() : Acceptance::none();
  do {
    Acceptance Part = Acceptance::none();
    if (IsConjunction ? !conditionAtom(Part, Depth)
                      : !condition(Part, Depth, true))
      return false;
    Result = IsConjunction ? Result & Part : Result | Part;
  } while (accept(IsConjunction ? '&' : '|'));
  return true;
}

bool Reader::formulaAtom(Label &Result, unsigned Depth) {
  bool IsNegated = false;
  while (accept('!'))
    IsNegated = !IsNegated;
  const char *Place = Next;
  if (llvm::isDigit(*Next)) {
    uint32_t Number = 0;
    if (!index(Number, Propositions->size(), "a proposition", "AP:"))
      return false;
    Result = (*Propositions)[Number];
  } else if (accept('(')) {
    if (!formula(Result, Depth + 1) || !expect(')'))
      return false;
  } else if (accept('@')) {
    StringRef Name = name();
    auto It = Aliases.find(Name);
    if (It == Aliases.end())
      return fail(Place, "the alias '@" + Name + "' has not been defined");
    Result = It->second;
  } else if (StringRef Name = peekName(); Name == "t" || Name == "f") {
    Result = name() == "t" ? TrueLabel : FalseLabel;
  } else {
    return expected("the number of a proposition, an alias, t or f");
  }
  Result = IsNegated ? L.negate(Result) : Result;
  return true;
}

bool Reader::formula(Label &Result, unsigned Depth) {
  if (Depth > MaxDepth)
    return fail(Next, "this nests more than " + Twine(MaxDepth) + " deep");
  SmallVector<Label, 8> Terms, Factors;
  do {
    do {
      if (!formulaAtom(Factors.emplace_back(), Depth))
        return false;
    } while (accept('&'));
    // From the last dimension up, each conjunction makes one node.
    std::sort(Factors.begin(), Factors.end(), [&](Label A, Label B) {
      return L.dimension(A) < L.dimension(B);
    });
    Label Term = TrueLabel;
    while (!Factors.empty())
      Term = L.conjoin(Factors.pop_back_val(), Term);
    Terms.push_back(Term);
  } while (accept('|'));
  Result = L.disjoin(Terms);
  return true;
}

/// Most labels have been seen before, letter for letter.
bool Reader::label(Label &Result) {
  const char *End = Next + 1;
  while (*End && *End != ']' && *End != '/')
    ++End;
  StringRef Text(Next, End - Next);
  Result = *End == ']' ? KnownLabels.lookUp(Text) : FalseLabel;
  if (Result != FalseLabel) {
    Next = End;
    return accept(']');
  }
  if (!accept('[') || !formula(Result, 0))
    return false;
  if (*End == ']')
    KnownLabels.add(Text, Result);
  return expect(']');
}

bool Reader::state(StateId &Result) {
  if (!index(Result, DeclaredStates.value_or(NoState), "a state", "States:"))
    return false;
  NumStates = std::max(NumStates, Result + 1);
  return *Next != '&' || fail(Next, "'&' between states makes the automaton "
                                    "alternating, which fvs does not read; "
                                    "autfilt --nba converts a weak one");
}

bool Reader::marks(MarkSet &Result) {
  if (!accept('{'))
    return true;
  for (uint32_t Set = 0; !accept('}'); Result |= MarksOf.lookup(Set))
    if (!index(Set, *NumSets, "a set", "Acceptance:"))
      return false;
  return true;
}

bool Reader::headerItem(StringRef Name, const char *Place) {
  if (Name == "States" ? DeclaredStates.has_value()
      : Name == "AP"   ? Propositions.has_value()
                       : Name == "Acceptance" && NumSets)
    return fail(Place, "the header has '" + Name + ":' twice");
  if (Name == "States")
    return number(DeclaredStates.emplace(), "the number of states");
  if (Name == "AP")
    return propositions();
  if (Name == "Acceptance")
    return number(NumSets.emplace(), "the number of sets") &&
           condition(Accept, 0, false);
  if (Name == "Alias" || Name == "Start")
    (Name == "Alias" ? AliasPlaces : StartPlaces).push_back(Next);
  else if (llvm::isUpper(Name[0]))
    return fail(Place, "'" + Name +
                           ":' is unknown here, and a header item with "
                           "a capital may change what the automaton means");
  return skipValues();
}

bool Reader::header() {
  Made->Loc = locationOf(StringRef(Next, 0));
  if (!accept("HOA:"))
    return expected("'HOA: v1'");
  if (peekName() != "v1" && !peekName().starts_with("v1."))
    return expected("the version 'v1'");
  name();
  while (!accept("--BODY--")) {
    StringRef Name = peekName();
    if (Name.empty() || *Name.end() != ':')
      return expected("an item of the header, or '--BODY--'");
    Next = Name.end();
    if (!accept(':') || !headerItem(Name, Name.begin()))
      return false;
  }
  if (!NumSets)
    return fail(Made->Loc.Start.getPointer(), "the header lacks 'Acceptance:'");
  if (!Propositions)
    Propositions.emplace();

  const char *Body = Next;
  auto EndsItem = [&] {
    return *Next == '-' || *peekName().end() == ':' ||
           expected("the next item of the header");
  };
  for (const char *Place : AliasPlaces) {
    Next = Place;
    Label Meaning = FalseLabel;
    if (!expect('@'))
      return false;
    StringRef Name = name();
    if (!formula(Meaning, 0) || !EndsItem())
      return false;
    if (!Aliases.try_emplace(Name, Meaning).second)
      return fail(Place, "the alias '@" + Name + "' is defined twice");
  }
  for (const char *Place : StartPlaces)
    if (Next = Place; !state(Made->G.Starts.emplace_back()) || !EndsItem())
      return false;
  Next = Body;
  return true;
}

/// Bit i of \p Index is the value of proposition i.
bool Reader::implicitLabel(size_t Index, Label &Result) {
  size_t Count = Propositions->size();
  if (Count > MaxImplicitPropositions || Index >> Count)
    return expected("a label in brackets");
  if (Index == Implicit.size()) {
    Label &Letter = Implicit.emplace_back(TrueLabel);
    for (size_t I = Count; I--;)
      Letter = Index >> I & 1 ? L.conjoin(Letter, (*Propositions)[I])
                              : L.subtract(Letter, (*Propositions)[I]);
  }
  Result = Implicit[Index];
  return true;
}

bool Reader::stateAndEdges() {
  const char *Place = Next;
  bool HasLabel = *Next == '[';
  Label On = FalseLabel;
  StateId From = 0;
  MarkSet StateMarks = 0;
  if ((HasLabel && !label(On)) || !state(From))
    return false;
  if (From >= Defined.size()) {
    if (From > SpareStates &&
        !passes(Limits.poll(From, "the input", From * StateBytes)))
      return false;
    Defined.resize(std::min<uint64_t>(2 * uint64_t(From) + 64, NoState - 64));
  }
  if (Defined.test(From))
    return fail(Place, "state " + Twine(From) + " is defined twice");
  Defined.set(From);
  if (*Next == '"') {
    std::string Name;
    if (!string(Name))
      return false;
    Names.emplace_back(From, M.Ctx.save(Name));
  }
  if (!marks(StateMarks))
    return false;

  bool AreExplicit = !HasLabel && *Next == '[';
  size_t Count = 0;
  for (; *Next == '[' || llvm::isDigit(*Next); ++Count) {
    if ((*Next == '[') != AreExplicit)
      return fail(Next, "labels must be on the state, on all its edges, or on "
                        "none");
    StateId To = 0;
    MarkSet Marks = StateMarks;
    if (!(AreExplicit ? label(On) : HasLabel || implicitLabel(Count, On)) ||
        !state(To) || !marks(Marks))
      return false;
    Edges.add(From, On, To, Marks ^ Negated);
  }
  if (Count && !HasLabel && !AreExplicit && !(Count >> Propositions->size()))
    return fail(Place, "without labels a state needs an edge for each of the " +
                           Twine(size_t(1) << Propositions->size()) +
                           " letters, and this has " + Twine(Count));
  return true;
}

bool Reader::body() {
  while (accept("State:")) {
    if (!stateAndEdges() || !passes(Limits.check(NumStates, "the input")))
      return false;
  }
  return accept("--END--") || expected("an edge, 'State:' or '--END--'");
}

Expected<std::unique_ptr<Automaton>> Reader::read() {
  if (!header() || !body()) {
    Error First = *std::exchange(Failure, std::nullopt);
    if (!isAborted())
      return First;
    llvm::consumeError(std::move(First));
    return nullptr;
  }
  NumStates = DeclaredStates.value_or(NumStates);
  if (NumStates > SpareStates)
    if (Error E = Limits.poll(NumStates, "the input", NumStates * StateBytes))
      return E;
  auto Starts = std::move(Made->G.Starts);
  llvm::sort(Starts);
  Graph &G = Made->G = Edges.finish(llvm::BitVector(NumStates));
  G.Starts.assign(Starts.begin(), llvm::unique(Starts));
  G.Accept = Accept;
  if (!Names.empty()) {
    Made->StateNames.resize(NumStates);
    for (auto [S, Name] : Names)
      Made->StateNames[S] = Name;
    for (auto [S, Name] : llvm::enumerate(Made->StateNames))
      if (Name.empty())
        Name = M.Ctx.save(std::to_string(S));
  }
  return std::move(Made);
}

Error fvs::readHOA(Module &M, StringRef Text, Budget &Limits,
                   function_ref<Error(std::unique_ptr<Automaton>)> Add) {
  bool HasAny = false;
  const char *Next = Text.data();
  do {
    Reader One(M, Next, Limits);
    One.skip();
    Expected<std::unique_ptr<Automaton>> A = One.read();
    if (!A)
      return A.takeError();
    Next = One.Next;
    HasAny |= bool(*A);
    if (*A)
      if (Error E = Add(std::move(*A)))
        return E;
  } while (*Next);
  if (!HasAny)
    return inputError(locationOf(Text.take_front(0)),
                      "every automaton here ends with '--ABORT--'");
  return Error::success();
}
