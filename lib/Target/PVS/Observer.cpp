//===- Observer.cpp - What a run must do to break a rule ------------------===//

#include "Observer.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr Label ArcBase = InternalLabel + 1;
static constexpr size_t MaxPhases = 2048, MaxPairs = 200000, MaxWork = 1 << 21;

bool Observer::addMark(Vocabulary &Words, StringRef Test) {
  Formula Now = Words.now(Test);
  if (llvm::any_of(Bits,
                   [&](const Bit &B) { return B.Now.Number == Now.Number; }))
    return false;
  Bits.push_back({Now, Words.next(Test), true});
  return true;
}

LetterGraph LetterGraph::lasso(size_t Size, size_t Loop, decltype(Has) Has) {
  LetterGraph Lasso = {{}, {0}, Has};
  for (uint32_t K = 0; K != Size; ++K)
    Lasso.Arcs.push_back({{K, K + 1 == Size ? Loop : K + 1}});
  return Lasso;
}

Product::Product(const Observer &O, const Vocabulary &Words)
    : O(O), Words(Words) {
  for (const Formula &Guess : O.Guesses)
    Open.push_back(Guess.Number);
  for (const Observer::Bit &B : O.Bits)
    if (B.IsMark)
      Open.push_back(B.Next.Number);
}

/// Settles the open leaves from number \p Index on in every lawful way.
void Product::guess(size_t Index, std::vector<Formula::Kind> &Values,
                    std::vector<Move> &Moves) {
  auto IsBroken = [&](const Observer::Fact &Law) {
    return Law.F.evaluate(Values) == Formula::False;
  };
  if (++Work > MaxWork || llvm::any_of(O.Laws, IsBroken))
    return;
  if (Index != Open.size()) {
    for (Formula::Kind V : {Formula::False, Formula::True, Formula::Leaf}) {
      Values[Open[Index]] = V;
      if (V != Formula::Leaf)
        guess(Index + 1, Values, Moves);
    }
    return;
  }
  SmallVector<uint32_t, 16> Next;
  for (const Observer::Bit &B : O.Bits)
    Next.push_back((B.IsMark ? B.Next : B.Cause).evaluate(Values) ==
                   Formula::True);
  Move New = {Phases.insert(Next), 0, 0};
  for (auto [I, Condition] : llvm::enumerate(O.Justice))
    if (Condition.F.evaluate(Values) != Formula::False)
      New.Met |= markBit(I);
  for (auto [I, Guess] : llvm::enumerate(O.Guesses))
    New.Guessed |= uint64_t(Values[Guess.Number] == Formula::True) << I;
  if (llvm::none_of(Moves, [&](const Move &Old) {
        return Old.Phase == New.Phase && !(New.Met & ~Old.Met);
      }))
    Moves.push_back(New);
}

const std::vector<Product::Move> &
Product::moves(uint32_t Phase, uint32_t Letter, const LetterGraph &System) {
  auto [Row, IsNew] = Rows.try_emplace({Phase, Letter});
  if (!IsNew)
    return Row->second;
  auto Truth = [](bool B) { return B ? Formula::True : Formula::False; };
  std::vector<Formula::Kind> Values(Words.size(), Formula::Leaf);
  for (auto [I, Input] : llvm::enumerate(O.Inputs))
    Values[Input.Number] = Truth(System.Has(Letter, I));
  for (auto [B, IsSet] : llvm::zip_equal(O.Bits, Phases[Phase]))
    if (B.IsMark || IsSet)
      Values[B.Now.Number] = Truth(IsSet);
  guess(0, Values, Row->second);
  return Row->second;
}

std::unique_ptr<Product> Product::of(const Observer &O, const Vocabulary &Words,
                                     const LetterGraph &System,
                                     Allowance &Allowed) {
  if (O.Justice.size() > MaxMarks)
    return nullptr;
  auto P = std::make_unique<Product>(O, Words);
  P->NumNodes = System.Arcs.size();
  SmallVector<uint32_t> Start;
  for (const Observer::Bit &B : O.Bits)
    Start.push_back(B.AtStart);
  P->Phases.insert(Start);
  for (uint32_t First : System.Firsts)
    P->G.Starts.push_back(P->Pairs.insert({First, 0}));
  for (uint32_t Pair = 0; Pair != P->Pairs.size(); ++Pair) {
    uint32_t Node = P->Pairs[Pair][0], Phase = P->Pairs[Pair][1];
    P->G.addState(false);
    for (auto [I, Arc] : llvm::enumerate(System.Arcs[Node]))
      for (Move M : P->moves(Phase, Arc.first, System)) {
        P->G.addEdge(ArcBase + I, P->Pairs.insert({Arc.second, M.Phase}),
                     M.Met);
        P->Guessed.push_back(M.Guessed);
      }
    if (P->Phases.size() > MaxPhases || Pair > MaxPairs || P->Work > MaxWork ||
        !Allowed.allows(P->Pairs.size()))
      return nullptr;
  }
  P->G.Accept = Acceptance::all();
  for (unsigned I = 0; I != O.Justice.size(); ++I)
    P->G.Accept = P->G.Accept & Acceptance::inf(I);
  return P;
}

bool Product::descends() {
  Components All(G);
  Ranks.resize(G.numStates());
  for (uint32_t C = 0; C != All.size(); ++C) {
    unsigned Missed = llvm::countr_one(All.summarize(G, C).OnSome);
    if (Missed >= O.Justice.size())
      return false;
    for (StateId S : All.states(C))
      Ranks[S] = {C, Missed};
  }
  return true;
}

std::optional<Product::Lasso> Product::findLasso(Allowance &Allowed) const {
  std::optional<Run> Found;
  Allowed.note(findInfiniteRun(G, Allowed.Limits).moveInto(Found));
  if (!Found)
    return std::nullopt;
  Lasso Result = {{}, Found->Prefix.size()};
  StateId At = Found->Start;
  for (EdgeId Id : llvm::concat<EdgeId>(Found->Prefix, Found->Cycle)) {
    Edge E = G.edge(Id);
    Result.Links.push_back({Pairs[At][0], E.On - ArcBase, Guessed[Id],
                            Phases[Pairs[E.To][1]].vec()});
    At = E.To;
  }
  return Result;
}

void Product::declareTables(Theory &T) const {
  Texts Entries;
  for (uint32_t Phase = 0; Phase != Phases.size(); ++Phase) {
    Formula Known;
    for (auto [B, IsSet] : llvm::zip_equal(O.Bits, Phases[Phase]))
      if (B.IsMark || IsSet)
        Known = Known & (IsSet ? B.Now : !B.Now);
    Entries.push_back("LAMBDA n: " + Words.print(Known));
  }
  T.comment("What is known, at position n, of a run that breaks the rule.");
  T.table("phase", "k", "pred[nat]", Entries);

  auto Join = [&](StringRef Type, ArrayRef<Texts> Lists) {
    Texts Result;
    for (const Texts &List : Lists)
      Result.push_back(T.chain(Type, List));
    return Result;
  };
  std::vector<Texts> Lists(Phases.size());
  for (const auto &[Key, Moves] : Rows) {
    Texts Row;
    for (Move M : Moves) {
      Texts Missed;
      for (unsigned I = 0; I != O.Justice.size(); ++I)
        if (!(M.Met & markBit(I)))
          Missed.push_back(cat(I));
      Row.push_back(cat(M.Phase, ", ", T.chain("nat", Missed)));
    }
    Lists[Key.first].push_back(cat(Key.second, ", ", T.chain("Move", Row)));
  }
  T.table("rows", "k", "list[Row]", Join("Row", Lists));

  Lists.assign(std::max<size_t>(NumNodes, 1), {});
  for (uint32_t Pair = 0; Pair != Pairs.size(); ++Pair)
    Lists[Pairs[Pair][0]].push_back(
        cat(Pairs[Pair][1], ", ", Ranks[Pair].first, ", ", Ranks[Pair].second));
  T.comment("The invariant and the ranking function: the phases at each node.");
  T.table("pairs", "k", "list[Pair]", Join("Pair", Lists));
}

void Product::proveFacts(Theory &T) const {
  Texts Names, Laws;
  for (auto [I, Law] : llvm::enumerate(O.Laws)) {
    Laws.push_back(cat("(", Words.print(Law.F), ")"));
    T.lemma(Names.emplace_back(cat("law_", I)),
            cat("FORALL n: ", Law.Hypothesis, " IMPLIES ", Laws.back()),
            cat("(then (skolem 1 \"n\") ", Law.Script, ")"));
  }
  T.declare("laws(n): bool = " + allOf(Laws));
  T.lemma("lawful", "FORALL n: given IMPLIES laws(n)",
          cat("(then (skolem 1 \"n\") (expand* \"given\" \"laws\") (flatten) ",
              use(Names, {"n"}), "(bddsimp) (assert))"));

  Names.clear();
  std::string Conditions = "J(k): pred[nat] = ";
  for (auto [I, Condition] : llvm::enumerate(O.Justice)) {
    std::string Test = "LAMBDA n: " + Words.print(Condition.F);
    T.lemma(Names.emplace_back(cat("justice_", I)),
            cat(Condition.Hypothesis, " IMPLIES often?(", Test, ")"),
            cat("(then ", Condition.Script, ")"));
    Conditions +=
        I + 1 == O.Justice.size()
            ? cat(I ? "ELSE " : "", Test, I ? " ENDIF" : "")
            : cat(I ? "ELSIF" : "IF", " k = ", I, " THEN ", Test, "\n    ");
  }
  T.declare(Conditions);
  T.lemma("justice", "given IMPLIES just?(J)",
          cat("(then (expand* \"given\" \"just?\" \"J\") (flatten) (skolem + "
              "\"k\") (repeat (lift-if +)) ",
              use(Names), "(bddsimp) (assert))"));
}

void Product::prove(Theory &T, StringRef Letters) const {
  Texts Closed = O.Opaque, Openings;
  Closed.push_back("ended");
  Texts Opaque = Closed;
  Opaque.insert(Opaque.end(), {"passed", "reached"});
  proveFacts(T);
  declareTables(T);
  T.lemma(
      "descending",
      cat("descends?(size, ", Phases.size(), ", edges, rows, pairs, firsts)"),
      "(eval-formula)");
  T.byCases("tracking", Phases.size(), "n",
            "NOT laws(n) OR tracked?(rows, letter_at, phase, J, n)(k)",
            cat("(install-rewrites :defs ! :exclude (", quoted(Opaque), ")) ",
                step("auto-rewrite", {"phase", "J", "rows", Letters.str()})),
            [](size_t) { return "(then (assert) (bddsimp) (assert))"; });
  std::string Tracks =
      cat("tracks?(", Phases.size(), ", rows, letter_at, phase, J)");
  T.lemma(
      "tracked", "given IMPLIES " + Tracks,
      "(then (flatten) (expand \"tracks?\") (skolem 1 (\"k\" \"n\")) (lemma "
      "\"tracking\") (inst -1 \"n\" \"k\") (lemma \"lawful\") (inst -1 "
      "\"n\") (prop))");
  for (auto [I, First] : llvm::enumerate(O.Openings))
    T.lemma(Openings.emplace_back(cat("opening_", I)),
            cat(First.Hypothesis, " IMPLIES ", Words.print(First.F, "0")),
            cat("(then ", First.Script, ")"));
  T.lemma("opening", "given IMPLIES phase(0)(0)",
          cat("(then (flatten) (install-rewrites :defs ! :exclude (\"given\" ",
              quoted(Closed), ")) (assert) (expand \"given\") ", use(Openings),
              "(bddsimp) (assert))"));
  T.lemma(
      "impossible_run", "NOT given",
      cat("(then (lemma \"impossible\") (inst -1 \"J\" \"edges\" \"firsts\" "
          "\"letter_at\" \"node_at\" \"pairs\" \"phase\" \"",
          Phases.size(), "\" \"rows\" \"size\") ",
          use({"descending", "justice", "walking", "tracked", "beginning",
               "opening"}),
          "(bddsimp) (assert))"));
}
