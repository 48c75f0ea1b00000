//===- AutomatonProof.cpp - Theorems that go through an automaton ---------===//
//
// The automaton of the violations is written out, and the theorem says that it
// accepts no path. The proof gives each pair of a set of states and a state of
// the automaton a measure, which is Klarlund's stack of ranks for Streett
// conditions. PVS checks that table, or else an accepted lasso, by evaluation.
//
//===----------------------------------------------------------------------===//

#include "GraphProof.h"
#include "Violations.h"
#include "fvs/Analysis/Emptiness.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t MaxSpots = 200000;

namespace {
/// The product of a graph of the system with the automaton.
class Spots {
public:
  Spots(const Violations &A, const StateGraph &System, Allowance &Allowed);

  /// Whether no lasso is accepted; if so, this fills in Measures.
  bool measure();

  const Violations &A;
  /// The states of G: a node, a state and, in an exact graph, whether the path
  /// has stopped.
  InternTable Pairs{3};
  Graph G;
  /// For each edge, what it is made of.
  std::vector<std::pair<const StateGraph::Arc *, const Violations::Move *>>
      Ways;
  bool IsWhole = false;
  /// For each pair and level, a rank and a condition.
  std::vector<SmallVector<std::pair<uint32_t, unsigned>, 2>> Measures;
  size_t Depth = 0;
};

class AutomatonProof {
public:
  AutomatonProof(Prover &P, const Violations &A, StringRef Name);

  /// Each gives a script, if it has written a proof.
  std::optional<std::string> exclude(std::string &Reason);
  std::optional<std::string> exhibit(Trace &Steps);

  /// The test that the automaton accepts a run.
  std::string Predicate;

private:
  void define();
  void spell(Theory &T, const StateGraph &G, ArrayRef<uint32_t> Letters);

  Prover &P;
  const Violations &A;
  std::string Name, TheoryName;
  Question Q = {.WithStops = true};
  Texts Fields;
};
} // namespace

Spots::Spots(const Violations &A, const StateGraph &System, Allowance &Allowed)
    : A(A) {
  std::vector<std::vector<Formula::Kind>> Values(System.numLetters());
  std::vector<MarkSet> Marks;
  for (auto [Letter, Own] : llvm::enumerate(Values)) {
    for (size_t I = 0; I != A.Atoms.size(); ++I)
      Own.push_back(Formula::of(System.letterHas(Letter, I)).K);
    Marks.push_back(markBit(Violations::Always));
    for (const auto &[Mark, When] : A.LetterMarks)
      if (When.evaluate(Own) == Formula::True)
        Marks.back() |= markBit(Mark);
  }
  for (uint32_t First : System.Firsts)
    for (StateId Start : A.Starts)
      G.Starts.push_back(Pairs.insert({First, Start, 0}));
  for (uint32_t Pair = 0; Pair != Pairs.size(); ++Pair) {
    uint32_t Node = Pairs[Pair][0], At = Pairs[Pair][1];
    G.addState(false);
    if (Pair >= MaxSpots || !Allowed.allows(Pairs.size()))
      continue;
    for (const StateGraph::Arc &Arc : System.Nodes[Node].Out) {
      bool Stops = Arc.Ev == System.Sys.Stopped;
      if (Pairs[Pair][2] && !Stops)
        continue;
      for (const Violations::Move &M : A.Moves[At])
        if (M.When.evaluate(Values[Arc.Letter]) == Formula::True) {
          G.addEdge(TrueLabel, Pairs.insert({Arc.To, M.To, Stops}),
                    M.Marks | Marks[Arc.Letter]);
          Ways.emplace_back(&Arc, &M);
        }
    }
  }
  IsWhole = Pairs.size() <= MaxSpots && !Allowed.isSpent();
}

bool Spots::measure() {
  Measures.resize(G.numStates());
  for (Graph Left = G; Left.numEdges(); ++Depth) {
    Components All(Left);
    std::vector<unsigned> Debts;
    for (uint32_t C = 0; C != All.size(); ++C) {
      Components::Summary Inside = All.summarize(Left, C);
      auto Unpaid = llvm::find_if(A.Conditions, [&](Violations::Condition X) {
        return Inside.OnSome & markBit(X.Owed) &&
               !(Inside.OnSome &
                 (markBit(X.Paid) | markBit(Violations::Failed)));
      });
      if (Inside.HasCycle && Unpaid == A.Conditions.end())
        return false;
      Debts.push_back(Inside.HasCycle ? Unpaid - A.Conditions.begin() : 0);
    }
    // The next level is for the moves that keep a rank and do not owe its debt.
    Graph Next;
    for (StateId S : Left.states()) {
      uint32_t C = All.of(S);
      if (!Left.edges(S).empty())
        Measures[S].emplace_back(C + 1, Debts[C]);
      Next.addState(false);
      for (Edge E : Left.edges(S))
        if (All.of(E.To) == C &&
            !(E.Marks & markBit(A.Conditions[Debts[C]].Owed)))
          Next.addEdge(E);
    }
    Left = std::move(Next);
  }
  return IsWhole;
}

/// The mark Always ends each list, as PVS cannot evaluate whether a list equals
/// a longer one that begins with it.
static std::string marksOf(MarkSet Marks) {
  Texts All;
  for (; Marks; Marks &= Marks - 1)
    All.push_back(cat(llvm::countr_zero(Marks)));
  All.push_back(cat(Violations::Always));
  return listOf(All);
}

AutomatonProof::AutomatonProof(Prover &P, const Violations &A, StringRef Name)
    : P(P), A(A), Name(Name) {
  Names Own;
  for (const Violations::Atom &Atom : A.Atoms) {
    Q.Atoms.push_back(Atom.Test);
    Fields.push_back(Own.global(Atom.Name));
  }
  define();
}

void AutomatonProof::define() {
  Theory T = P.startProof();
  TheoryName = P.nameProof(Name + "_automaton");
  Predicate = P.Text.Ids.global(Name + "_violated") + "?";
  Vocabulary Words;
  Texts Types, Values;
  for (auto [I, Field] : llvm::enumerate(Fields)) {
    T.declare(cat("atom_", I, "(s, e, t): bool = ", P.Text.expr(Q.Atoms[I])));
    Types.push_back(Field + ": bool");
    Values.push_back(cat(Field, " := atom_", I, "(s, e, t)"));
    Words.leaf(cat("$`", Field));
  }
  T.declare(cat("Letter: TYPE = [# ", llvm::join(Types, ", "), " #]"));
  T.declare(cat("letter_of(s, e, t): Letter = (# ", llvm::join(Values, ", "),
                " #)\nIMPORTING fvs_watcher[Letter]\nw: VAR Letter\n"
                "q: VAR list[nat]"));

  Texts Entries;
  for (const std::vector<Violations::Move> &Moves : A.Moves) {
    std::string &Entry = Entries.emplace_back();
    for (const Violations::Move &M : Moves)
      Entry += cat("\n    move_if(", Words.print(M.When, "w"), ", ", M.To, ", ",
                   marksOf(M.Marks), ",");
    Entry += cat(" no_Move", std::string(Moves.size(), ')'));
  }
  T.comment("From state k: a test, the next state and marks. State 0 follows "
            "a failure.");
  T.table("moves", "k, w", "list[Move]", Entries);

  auto Has = [&](unsigned Mark) {
    auto Own = A.LetterMarks.find(Mark);
    return Mark == Violations::Always ? "TRUE"
           : Own != A.LetterMarks.end()
               ? cat("(", Words.print(Own->second, "w"), ")")
               : cat("has?[nat](q, ", Mark, ")");
  };
  Texts Owes, Pays, Starts;
  for (auto [Owed, Paid] : A.Conditions) {
    Owes.push_back(Has(Owed));
    Pays.push_back(cat(Has(Violations::Failed), " OR ", Has(Paid)));
  }
  T.table("owes", "k, q, w", "bool", Owes);
  T.table("pays", "k, q, w", "bool", Pays);
  for (StateId Start : A.Starts)
    Starts.push_back(cat(Start));
  T.declare(cat("watcher: Watcher = (# starts := ", listOf("nat", Starts),
                ", moves := moves, conditions := ", A.Conditions.size(),
                ", owes := owes, pays := pays #)"));
  T.declare("word(r: Run)(n): Letter = letter_of(r`state(n), r`event(n), "
            "r`state(n + 1))");
  T.declare(cat(Predicate, "(r: Run): bool = accepted?(watcher, word(r))"));
  T.proof("*_TCC*", "(grind)");
  P.addProof(T, TheoryName, {});
  P.NeedsWatchers = true;
}

/// Proves that where `letter(k)` holds, the automaton reads `letters(k)`.
void AutomatonProof::spell(Theory &T, const StateGraph &G,
                           ArrayRef<uint32_t> Letters) {
  Texts Entries, Atoms;
  for (uint32_t Letter : Letters) {
    Texts Values;
    for (auto [I, Field] : llvm::enumerate(Fields))
      Values.push_back(
          cat(Field, " := ", G.letterHas(Letter, I) ? "TRUE" : "FALSE"));
    Entries.push_back(cat("(# ", llvm::join(Values, ", "), " #)"));
  }
  if (Entries.empty())
    Entries = {cat("(# ", llvm::join(Fields, " := TRUE, "), " := TRUE #)")};
  for (size_t I = 0; I != Fields.size(); ++I)
    Atoms.push_back(cat("atom_", I));
  T.table("letters", "k", "Letter", Entries);
  T.byCases("spelling", Letters.size(), "",
            "(FORALL s, e, t: letter(k)(s, e, t) IMPLIES letter_of(s, e, t) = "
            "letters(k))",
            cat("(install-rewrites :defs ! :exclude (", quoted(Atoms),
                ")) (auto-rewrite \"letter\" \"letters\")"),
            [](size_t) {
              return "(then (skolem 1 (\"s\" \"e\" \"t\")) (do-rewrite) "
                     "(flatten) (replace*) (assert))";
            });
}

/// Brings in `spelling` for the letter \p Number at position n of the run r.
static std::string spelt(StringRef Number) {
  return cat(
      "(lemma \"spelling\") (inst -1 \"", Number,
      "\") (split -1) (inst -1 \"r`state(n)\" \"r`event(n)\" \"r`state(n "
      "+ 1)\") (expand* \"word\" \"letter_at\" \"during\") (ground)");
}

std::optional<std::string> AutomatonProof::exclude(std::string &Reason) {
  std::optional<Spots> Product;
  auto Suffices = [&](StateGraph &G) {
    return Product.emplace(A, G, P.Sys.Allowed).measure();
  };
  std::unique_ptr<StateGraph> G = StateGraph::cover(P.Sys, Q, Suffices, Reason);
  if (!G)
    return std::nullopt;

  Theory T = P.startProof(TheoryName);
  GraphProof Proof(P.Text, *G, T);
  Proof.proveCover();
  spell(T, *G, llvm::to_vector(llvm::seq(G->numLetters())));
  std::vector<Texts> Lists(std::max<size_t>(G->Nodes.size(), 1));
  for (auto [Pair, Measure] : llvm::enumerate(Product->Measures)) {
    Texts Levels;
    for (auto [Rank, Debt] : Measure)
      Levels.push_back(cat(Rank, ", ", Debt));
    Lists[Product->Pairs[Pair][0]].push_back(
        cat(Product->Pairs[Pair][1], ", ", T.chain("Edge", Levels)));
  }
  Texts Entries;
  for (const Texts &List : Lists)
    Entries.push_back(T.chain("Spot", List));
  T.comment("The invariant and the ranking function: the automaton's states at "
            "each node, and their measures.");
  T.table("spots", "k", "list[Spot]", Entries);
  Texts Args = {"watcher", cat(Product->Depth), "size",  cat(G->numLetters()),
                "edges",   "letters",           "spots", "firsts"};
  T.lemma("measuring", "measured?" + arguments(Args), "(eval-formula)");
  T.declare("given: bool = path?(r)");
  Proof.proveWalk();
  Args.insert(Args.end(), {"node_at", "letter_at", "word(r)"});
  T.lemma("refuted", cat("path?(r) IMPLIES NOT ", Predicate, "(r)"),
          cat("(then (lemma \"rejecting\") ", step("inst -1", Args),
              "(spread (case \"FORALL k, n: k < ", G->numLetters(),
              " AND letter_at(k)(n) IMPLIES word(r)(n) = letters(k)\") ((then "
              "(lemma \"measuring\") (lemma \"beginning\") (lemma \"walking\") "
              "(expand* \"given\" \"",
              Predicate,
              "\") (bddsimp) (assert)) (then (hide -1 2) (skolem 1 (\"k\" "
              "\"n\")) (flatten) ",
              spelt("k"), "))))"));
  std::string ProofName = P.nameProof(Name + "_proof");
  P.addProof(T, ProofName, {"r: Run"});
  return "(skolem 1 \"r\") " + Prover::cite(ProofName, {"r"}, "refuted") +
         "(prop)";
}

std::optional<std::string> AutomatonProof::exhibit(Trace &Steps) {
  std::unique_ptr<StateGraph> G = StateGraph::exact(P.Sys, Q);
  Spots Product(A, *G, P.Sys.Allowed);
  std::optional<Run> Found;
  // A failed prefix is the plainer counterexample, and needs no fairness.
  for (const Acceptance &Accept :
       {Acceptance::inf(Violations::Failed), A.acceptance()}) {
    Product.G.Accept = Accept;
    P.Sys.Allowed.note(
        findInfiniteRun(Product.G, P.Sys.Allowed.Limits).moveInto(Found));
    if (Found || P.Sys.LacksFairness)
      break;
  }
  if (!Found)
    return std::nullopt;

  GraphPath Path;
  Texts Moves;
  SmallVector<uint32_t> Letters;
  size_t Loop = Found->Prefix.size(), Shown = 0;
  StateId At = Found->Start;
  for (EdgeId Id : llvm::concat<EdgeId>(Found->Prefix, Found->Cycle)) {
    auto [Arc, Move] = Product.Ways[Id];
    Path.emplace_back(Product.Pairs[At][0], Arc);
    Letters.push_back(Arc->Letter);
    Moves.push_back(
        cat("(", Product.Pairs[At][1], ", ", marksOf(Move->Marks), ")"));
    Shown += Move->To != 0;
    At = Product.G.edge(Id).To;
  }

  Theory T = P.startProof(TheoryName);
  GraphProof Proof(P.Text, *G, T);
  Proof.proveLasso(Path, Loop, "given");
  spell(T, *G, Letters);
  T.table("moved", "k", "Move", Moves);
  Texts Args = {"watcher", "size", cat(Loop), "letters", "moved"};
  T.lemma("looping", "lasso?" + arguments(Args), "(eval-formula)");
  Args.push_back("word(r)");
  T.lemma("failing", cat("EXISTS (r: Run): path?(r) AND ", Predicate, "(r)"),
          cat("(then (lemma \"witnessed\") (skolem -1 \"r\") (inst 1 \"r\") "
              "(expand* \"given\" \"follows?\" \"",
              Predicate, "\") (flatten) (split 1) (lemma \"accepting\") ",
              step("inst -1", Args),
              "(spread (split -1) ((propax) (then (lemma \"looping\") (propax))"
              " (then (skolem 1 \"n\") (flatten) (inst -3 \"n\") ",
              spelt(cat("place(size, ", Loop, ", n)")), "))))"));
  std::string PathName = P.nameProof(Name + "_path");
  P.addProof(T, PathName, {});
  Path.resize(Shown);
  Steps = Proof.traceOf(Path, Loop);
  return cat("(flatten) ", Prover::cite(PathName, {}, "failing"),
             "(skolem -1 \"r\") (inst -2 \"r\") (prop)");
}

std::optional<Attempt> pvs::attemptByAutomaton(Prover &P,
                                               ArrayRef<std::string> Subjects,
                                               const Offence &Wanted,
                                               ArrayRef<const Unit *> Excuses,
                                               std::string &Reason) {
  Expected<Violations> A = Violations::of(P, Wanted, Excuses);
  if (!A) {
    Reason = llvm::toString(A.takeError());
    return std::nullopt;
  }
  AutomatonProof Proof(P, *A, Subjects[0]);
  Texts Assumed;
  for (const Unit *U : Excuses)
    Assumed.push_back(U->Name.str());
  Attempt Result = {
      cat("FORALL (r: Run): path?(r) IMPLIES NOT ", Proof.Predicate, "(r)"),
      cat("Stated through its automaton, which accepts the ",
          Wanted.IsFinite ? "prefixes and finite runs" : "paths", " that fail ",
          llvm::join(Subjects, " and "),
          Assumed.empty() ? "" : " and are not excused by ",
          llvm::join(Assumed, " or "), "."),
      Proof.exclude(Reason)};
  Result.Holds = Result.Script.has_value();
  Trace Steps;
  if (Result.Holds)
    Result.RestsOn = A->RestsOn;
  else
    Result.Script = Proof.exhibit(Steps);
  if (!A->GuessesSignals)
    Result.Witness = Steps;
  if (P.Sys.LacksFairness)
    Reason = "the system's acceptance condition is not in its theory";
  return Result;
}

bool pvs::proveByAutomaton(Prover &P, CheckKind Kind,
                           ArrayRef<std::string> Subjects,
                           const Offence &Wanted, std::string &Reason) {
  std::optional<Attempt> Found =
      attemptByAutomaton(P, Subjects, Wanted, P.Assumptions, Reason);
  if (!Found)
    return false;
  for (const std::string &Name : Subjects) {
    Prover::Subject About = {Kind, Name, Found->Formula, Found->Remark};
    if (!Found->Script)
      P.conjectured(About, Reason);
    else if (Found->Holds)
      P.proved(About, *Found->Script);
    else
      P.refuted(About, *Found->Script).Witness = Found->Witness;
    P.Claims.back().Outcome.RestsOn = Found->RestsOn;
  }
  return true;
}
