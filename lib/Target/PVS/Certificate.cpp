//===- Certificate.cpp - Proofs that two automata are equivalent ----------===//

#include "Certificate.h"
#include "fvs/Analysis/Components.h"
#include "fvs/IR/LabelPrinter.h"
#include "fvs/Support/Error.h"
#include "fvs/Support/InternTable.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t MaxLetters = 4096, MaxPairs = 100000, MaxDuties = 256;

namespace {
/// A graph whose labels are the numbers of classes of letters.
struct Table {
  const Graph &G;
  StringRef Name;
  std::vector<std::vector<Edge>> Arcs;
};

/// Marks that recur and marks that do not; the follower's come after MaxMarks.
struct Case {
  SmallVector<unsigned> Inf, Fin;
};

/// The pairs of states through which Follower keeps up with Leader.
class Pursuit {
public:
  Pursuit(const Table &Leader, const Table &Follower, bool IsStrict)
      : A(Leader), B(Follower), IsStrict(IsStrict) {}

  bool findPartners();
  /// Declares the certificate, if the follower accepts when the leader does.
  bool declare(Theory &T, StringRef Prefix) const;

private:
  bool matches(Edge X, Edge Y) const {
    return X.On == Y.On && (!IsStrict || (X.Marks & ~Y.Marks) == 0);
  }
  std::optional<Edge> reply(StateId Q, Edge X) const;
  std::optional<Texts> rank(const Case &C) const;

  const Table &A, &B;
  bool IsStrict;
  /// With the leader's state first.
  llvm::DenseMap<std::pair<StateId, StateId>, uint32_t> Numbers;
  std::vector<std::pair<StateId, StateId>> Pairs;
};
} // namespace

static std::string numbers(Theory &T, auto &&Range) {
  Texts Items;
  for (unsigned N : Range)
    Items.push_back(cat(N));
  return T.chain("nat", Items);
}

static void declareLists(Theory &T, StringRef Name, StringRef Element,
                         ArrayRef<Texts> Lists) {
  Texts Values;
  for (const Texts &List : Lists)
    Values.push_back(T.chain(Element, List));
  if (Values.empty())
    Values.push_back("null");
  T.table(Name, "k", cat("list[", Element, "]"), Values);
}

static std::string acceptanceText(const Acceptance &A) {
  if (A.kind() == Acceptance::Inf || A.kind() == Acceptance::Fin)
    return cat(A.kind() == Acceptance::Fin ? "NOT " : "", "recurs(", A.mark(),
               ")");
  Texts Parts;
  for (const Acceptance &Op : A.operands())
    Parts.push_back(cat("(", acceptanceText(Op), ")"));
  return A.kind() == Acceptance::True || A.kind() == Acceptance::And
             ? allOf(Parts)
             : anyOf(Parts);
}

static void declareAutomaton(Theory &T, const Table &A) {
  std::vector<Texts> Lists;
  Texts Finals;
  for (auto [S, Arcs] : llvm::enumerate(A.Arcs)) {
    Lists.emplace_back();
    for (Edge E : Arcs) {
      auto Has = [&](unsigned Mark) { return E.Marks & markBit(Mark); };
      Lists.back().push_back(
          cat(E.On, ", ", E.To, ", ",
              numbers(T, llvm::make_filter_range(llvm::seq(MaxMarks), Has))));
    }
    Finals.push_back(A.G.isFinal(S) ? "TRUE" : "FALSE");
  }
  if (Finals.empty())
    Finals.push_back("FALSE");
  T.blank();
  declareLists(T, cat(A.Name, "_arcs"), "Arc", Lists);
  T.table(cat(A.Name, "_final"), "k", "bool", Finals);
  T.declare(cat(A.Name, ": Automaton =\n  (# size := ", A.Arcs.size(),
                ", starts := ", numbers(T, A.G.Starts), ", arcs := ", A.Name,
                "_arcs, final := ", A.Name,
                "_final,\n     accept := LAMBDA (recurs: pred[nat]): ",
                acceptanceText(A.G.Accept), " #)"));
}

/// Declares, for each state of \p A, the sets of states of \p B that the same
/// words reach.
static bool declareSets(Theory &T, StringRef Name, const Table &A,
                        const Table &B) {
  InternTable Pairs;
  auto Add = [&](StateId P, SmallVector<uint32_t> Set) {
    llvm::sort(Set);
    Set.erase(llvm::unique(Set), Set.end());
    Set.push_back(P);
    Pairs.insert(Set);
  };
  for (StateId P : A.G.Starts)
    Add(P, SmallVector<uint32_t>(ArrayRef(B.G.Starts)));
  std::vector<Texts> Lists(A.Arcs.size());
  for (uint32_t I = 0; I != Pairs.size(); ++I) {
    SmallVector<uint32_t> Set(Pairs[I]);
    StateId P = Set.pop_back_val();
    if (I > MaxPairs || (A.G.isFinal(P) && llvm::none_of(Set, [&](StateId Q) {
                           return B.G.isFinal(Q);
                         })))
      return false;
    Lists[P].push_back(numbers(T, Set));
    for (Edge X : A.Arcs[P]) {
      SmallVector<uint32_t> Next;
      for (StateId Q : Set)
        for (Edge Y : B.Arcs[Q])
          if (Y.On == X.On)
            Next.push_back(Y.To);
      Add(X.To, std::move(Next));
    }
  }
  declareLists(T, Name, "States", Lists);
  return true;
}

/// As first_reply in the theory.
std::optional<Edge> Pursuit::reply(StateId Q, Edge X) const {
  for (Edge Y : B.Arcs[Q])
    if (matches(X, Y) && Numbers.count({X.To, Y.To}))
      return Y;
  return std::nullopt;
}

bool Pursuit::findPartners() {
  auto Add = [&](StateId P, StateId Q) {
    if (Numbers.try_emplace({P, Q}, Pairs.size()).second)
      Pairs.emplace_back(P, Q);
  };
  for (StateId P : A.G.Starts)
    for (StateId Q : B.G.Starts)
      Add(P, Q);
  for (size_t I = 0; I != Pairs.size(); ++I) {
    auto [P, Q] = Pairs[I];
    if (I > MaxPairs)
      return false;
    for (Edge X : A.Arcs[P])
      for (Edge Y : B.Arcs[Q])
        if (matches(X, Y))
          Add(X.To, Y.To);
  }
  for (size_t Size = 0; std::exchange(Size, Pairs.size()) != Pairs.size();)
    llvm::erase_if(Pairs, [&](std::pair<StateId, StateId> Pair) {
      return llvm::any_of(A.Arcs[Pair.first],
                          [&](Edge X) { return !reply(Pair.second, X); }) &&
             Numbers.erase(Pair);
    });
  for (auto [I, Pair] : llvm::enumerate(Pairs))
    Numbers[Pair] = I;
  return llvm::all_of(A.G.Starts, [&](StateId P) {
    return llvm::any_of(B.G.Starts,
                        [&](StateId Q) { return Numbers.count({P, Q}); });
  });
}

/// The ways to meet \p A, whose marks are numbered from \p Base; more than
/// MaxDuties stand for too many.
static std::vector<Case> casesOf(const Acceptance &A, unsigned Base,
                                 std::vector<Case> Given) {
  if (A.kind() == Acceptance::Inf || A.kind() == Acceptance::Fin)
    for (Case &C : Given)
      (A.kind() == Acceptance::Inf ? C.Inf : C.Fin).push_back(Base + A.mark());
  if (A.kind() == Acceptance::And)
    for (const Acceptance &Op : A.operands())
      Given = casesOf(Op, Base, std::move(Given));
  if (Given.size() > MaxDuties ||
      (A.kind() != Acceptance::Or && A.kind() != Acceptance::False))
    return Given;
  std::vector<Case> Result;
  for (const Acceptance &Op : A.operands())
    llvm::append_range(Result, casesOf(Op, Base, Given));
  return Result;
}

/// For each pair, its entry in the ranking that rules out \p C.
std::optional<Texts> Pursuit::rank(const Case &C) const {
  if (C.Inf.size() >= MaxMarks)
    return std::nullopt;
  Graph Steps;
  for (auto [P, Q] : Pairs) {
    Steps.addState(false);
    for (Edge X : A.Arcs[P]) {
      Edge Y = *reply(Q, X);
      auto Has = [&](unsigned M) -> bool {
        return (M < MaxMarks ? X.Marks : Y.Marks) & markBit(M % MaxMarks);
      };
      MarkSet Met = 0;
      for (auto [I, Mark] : llvm::enumerate(C.Inf))
        Met |= MarkSet(Has(Mark)) << I;
      if (llvm::none_of(C.Fin, Has))
        Steps.addEdge(TrueLabel, Numbers.at({X.To, Y.To}), Met);
    }
  }
  Components All(Steps);
  Texts Entries(Pairs.size());
  for (uint32_t Rank = 0; Rank != All.size(); ++Rank) {
    Components::Summary Inside = All.summarize(Steps, Rank);
    size_t Missed = llvm::countr_one(Inside.OnSome);
    if (Inside.HasCycle && Missed == C.Inf.size())
      return std::nullopt;
    for (StateId S : All.states(Rank))
      Entries[S] = cat(Pairs[S].second, ", ", Rank, ", ",
                       Inside.HasCycle ? C.Inf[Missed] : 0);
  }
  return Entries;
}

bool Pursuit::declare(Theory &T, StringRef Prefix) const {
  std::vector<Case> Cases =
      casesOf(~B.G.Accept, MaxMarks, casesOf(A.G.Accept, 0, {Case()}));
  if (Cases.size() > MaxDuties)
    return false;
  std::vector<Texts> Lists(A.Arcs.size());
  for (auto [P, Q] : Pairs)
    Lists[P].push_back(cat(Q));
  declareLists(T, cat(Prefix, "_partners"), "nat", Lists);
  Texts Duties;
  for (auto [I, C] : llvm::enumerate(Cases)) {
    std::optional<Texts> Entries = rank(C);
    if (!Entries)
      return false;
    Lists.assign(A.Arcs.size(), {});
    for (auto [Pair, Entry] : llvm::zip_equal(Pairs, *Entries))
      Lists[Pair.first].push_back(Entry);
    std::string Ranks = cat(Prefix, "_ranks", I);
    declareLists(T, Ranks, "Pair", Lists);
    auto Marks = [](ArrayRef<unsigned> All) {
      Texts Items;
      for (unsigned Mark : All)
        Items.push_back(cat(Mark));
      return listOf("nat", Items);
    };
    Duties.push_back(
        cat("(", Marks(C.Inf), ", ", Marks(C.Fin), ", ", Ranks, ")"));
  }
  T.declare(cat(Prefix, "_duties: list[Duty] = ", listOf("Duty", Duties)));
  T.declare(cat(Prefix, "_reply(k, (a: Arc)): Arc = first_reply(", B.Name, ", ",
                Prefix, "_partners, ", IsStrict ? "TRUE" : "FALSE", ")(k, a)"));
  T.lemma(cat(Prefix, "_simulated"),
          cat("simulated?(", A.Name, ", ", B.Name, ", ", Prefix, "_partners, ",
              Prefix, "_reply, ", Prefix, "_duties)"),
          "(eval-formula)");
  T.lemma(cat(Prefix, "_sufficient"),
          cat("sufficient?(", A.Name, ", ", B.Name, ", ", Prefix, "_duties)"),
          cat("(then (expand* \"sufficient?\" ",
              quoted({A.Name.str(), B.Name.str()}), " \"", Prefix,
              "_duties\") (skosimp) (auto-rewrite "
              "\"all?\" \"any?\" \"done?\" "
              "\"either\") (assert) (bddsimp) (assert))"));

  return true;
}

/// Gives the steps that bring in the inclusion of the finite traces of \p A in
/// those of \p B, or of the infinite ones.
static std::optional<std::string> include(Theory &T, const Table &A,
                                          const Table &B, bool IsFinite) {
  std::string Prefix = cat("in_", B.Name),
              Both = quoted({A.Name.str(), B.Name.str()});
  T.blank();
  if (IsFinite) {
    if (!declareSets(T, Prefix + "_sets", A, B))
      return std::nullopt;
    T.lemma(Prefix + "_covered",
            cat("covered?(", A.Name, ", ", B.Name, ", ", Prefix, "_sets)"),
            "(eval-formula)");
    return cat("(lemma \"finite_inclusion\") (inst -1 ", Both, " \"", Prefix,
               "_sets\" \"w\") (lemma \"", Prefix, "_covered\") ");
  }
  size_t Before = T.Text.size();
  for (bool IsStrict : {true, false}) {
    T.Text.resize(Before);
    if (Pursuit P(A, B, IsStrict); P.findPartners() && P.declare(T, Prefix))
      return cat("(lemma \"infinite_inclusion\") (inst -1 ", Both, " ",
                 quoted({Prefix + "_duties", Prefix + "_partners",
                         Prefix + "_reply", "w"}),
                 ") (lemma \"", Prefix, "_simulated\") (lemma \"", Prefix,
                 "_sufficient\") ");
  }
  return std::nullopt;
}

Expected<std::string> pvs::certify(Module &M, const Graph &Original,
                                   const Graph &Minimized, StringRef TheoryName,
                                   std::vector<PVSClaim> &Claims) {
  std::vector<Label> Labels = Original.labels();
  llvm::append_range(Labels, Minimized.labels());
  llvm::sort(Labels);
  Labels.erase(llvm::unique(Labels), Labels.end());
  std::optional<Partition> Classes =
      Partition::of(M.Labels, Labels, MaxLetters);
  if (!Classes)
    return limitError("its automaton tells apart more than " +
                      Twine(MaxLetters) + " kinds of step");
  Theory T;
  T.declare("IMPORTING fvs_automata\nk: VAR nat");
  T.comment("A letter is the number of a kind of step:");
  LabelPrinter Printer(M);
  llvm::DenseMap<Label, SmallVector<uint32_t>> Letters;
  for (uint32_t Class = 0; Class != Classes->size(); ++Class) {
    T.comment(cat(Class, ": ", Printer.text(Classes->letters(Class))));
    for (uint32_t I : Classes->labelsIn(Class))
      Letters[Labels[I]].push_back(Class);
  }
  for (const std::string &Definition : Printer.definitions())
    T.comment(Definition);
  Table Tables[] = {{Original, "original"}, {Minimized, "minimized"}};
  for (Table &A : Tables) {
    for (StateId S : A.G.states()) {
      A.Arcs.emplace_back();
      for (Edge E : A.G.edges(S))
        for (uint32_t Letter : Letters[E.On])
          A.Arcs.back().push_back({Letter, E.To, E.Marks});
    }
    declareAutomaton(T, A);
  }

  for (bool IsFinite : {true, false}) {
    size_t Before = T.Text.size();
    std::optional<std::string> Forth =
        include(T, Tables[0], Tables[1], IsFinite);
    std::optional<std::string> Back =
        include(T, Tables[1], Tables[0], IsFinite);
    StringRef Kind = IsFinite ? "finite" : "infinite";
    PVSClaim Claim = {
        {}, TheoryName.str(), cat("same_", Kind, "_traces"), !Forth || !Back};
    if (Claim.IsConjecture) {
      T.Text.resize(Before);
      Claim.Outcome.Detail =
          IsFinite ? "its proof would be too large"
                   : "one automaton cannot follow the other step by step";
    }
    T.blank();
    T.declare(
        cat(Claim.Formula, Claim.IsConjecture ? ": CONJECTURE" : ": THEOREM",
            " FORALL (w: ", IsFinite ? "list" : "sequence", "[nat]):\n  ", Kind,
            "_trace?(original, w) IFF ", Kind, "_trace?(minimized, w)"));
    if (!Claim.IsConjecture)
      T.proof(Claim.Formula,
              cat("(then (skolem 1 \"w\") ", *Forth, *Back, "(prop))"));
    Claims.push_back(std::move(Claim));
  }
  return T.str(TheoryName);
}
