//===- Breach.cpp - The runs that break one clause of a rule --------------===//

#include "Breach.h"

using namespace fvs;
using namespace fvs::pvs;

Setting::Setting(Prover &P, const Assumptions &Assumed, const RuleText &RT)
    : P(P), Assumed(Assumed), RT(RT), Args(RT.Reads), Signals(RT.Free) {
  for (const Signal *S : Assumed.Signals)
    if (!llvm::is_contained(Signals, S))
      Signals.push_back(S);
}

Breach::Breach(const Setting &In, RuleText::Part Broken, Runs Among,
               ArrayRef<Promised> Kept, bool IsFair)
    : In(In), P(In.P), RT(In.RT), Clause(std::move(Broken)), Among(Among),
      Read(P, In.Steady), Match(Read, {&RT, &Clause, In.Args}) {
  Model &Sys = P.Sys;
  if (Sys.canFail())
    IsError = Read.atom(Sys.L.next(Sys.isError()), "error?(t)");
  if (std::optional<Settling> Shown = Read.closing(RT, RT.naming(Clause)))
    Settlings.push_back(*Shown);
  if (const Expr *Fault = Match.fault(); readsFreeSignal(Fault)) {
    Read.IsTooLarge = true;
  } else if (!Logic::isFalse(Fault)) {
    unsigned Leaf = Read.atom(Fault).Number;
    FaultAtom =
        llvm::find_if(Read.Inputs,
                      [&](const Formula &F) { return F.Number == Leaf; }) -
        Read.Inputs.begin();
  }

  for (auto [I, F] : llvm::enumerate(Sys.Fair)) {
    if (!IsFair)
      break;
    std::string Ready = cat("ready_", I), Taken = cat("taken_", I);
    Formula IsReady = Read.atom(F.Ready, Ready + "(s, e, t)");
    Formula IsServed = Read.IsStopped | Read.atom(F.Taken, Taken + "(s, e, t)");
    std::string Args = cat("_fair?(r, ", Ready, ", ", Taken, ")");
    if (F.IsStrong)
      Settlings.push_back({cat("z_", I), cat("during(r, ", Ready, ")"),
                           cat("served(r, ", Taken, ")"), "strongly" + Args,
                           IsReady, IsServed});
    else
      Recurring.emplace_back(IsServed | !IsReady, "weakly" + Args);
  }
  if (Among == Runs::Infinite)
    Recurring.emplace_back(Read.IsEvent, "infinite?(r)");
  if (Among == Runs::Spinning)
    Recurring.emplace_back(!Read.IsStopped, "moving?(r)");
  if (Among >= Runs::Finite)
    Settlings.push_back({"z_0_0", "LAMBDA (n: nat): NOT internal?(r`event(n))",
                         "LAMBDA (n: nat): FALSE", "NOT infinite?(r)",
                         Read.IsEvent, Formula::of(false)});
  for (const Promised &Each : Kept)
    if (Among == Runs::Infinite || !Each.By->IsEndless)
      if (std::optional<Promise> Followed = Promise::of(Read, Each))
        Promises.push_back(std::move(*Followed));
}

void Breach::observeRun(Observer &O) {
  Formula Ended = Read.Words.now("ended(r)"),
          Ends = Read.Words.next("ended(r)");
  O.Bits.push_back({Ended, Ends, false, Read.IsStopped});
  O.Laws.push_back(
      {Read.IsStopped.implies(Ends) & Ended.implies(Read.IsStopped) & !IsError,
       "run?(r)",
       "(flatten) (expand \"run?\") (flatten) (inst - \"n\") " +
           Read.unfoldPositions()});
  for (const auto &[F, Hypothesis] : Recurring)
    O.Justice.push_back(
        {F, Hypothesis,
         cat("(expand* \"weakly_fair?\" \"infinite?\" \"moving?\") (flatten) ",
             Weaken, Read.unfoldPositions())});
  for (const Settling &S : Settlings)
    Read.addSettling(O, S);
}

std::optional<Observer> Breach::observe(Theory &T, ArrayRef<size_t> Used,
                                        bool ForCounterexample) {
  if (Read.IsTooLarge)
    return std::nullopt;
  Observer O = Read.observer(ForCounterexample);
  observeRun(O);
  if (!Match.observeBreach(O, T, RT.naming(Clause)))
    return std::nullopt;
  for (size_t I : Used)
    Promises[I].observe(O, T, In.Assumed.premise(*Promises[I].Kept.By),
                        RT.Typing);
  return O;
}

bool Breach::meetsFault(const StateGraph &G) const {
  return FaultAtom && llvm::any_of(llvm::seq(G.numLetters()), [&](uint32_t K) {
           return G.letterHas(K, *FaultAtom);
         });
}

std::unique_ptr<Product> Breach::productWith(const Observer &O,
                                             const StateGraph &G) const {
  auto Has = [&](uint32_t Letter, size_t I) { return G.letterHas(Letter, I); };
  LetterGraph Letters = {{}, G.Firsts, Has};
  for (const StateGraph::Node &Node : G.Nodes) {
    Letters.Arcs.emplace_back();
    for (const StateGraph::Arc &A : Node.Out)
      Letters.Arcs.back().emplace_back(A.Letter, A.To);
  }
  return Product::of(O, Read.Words, Letters, P.Sys.Allowed);
}

/// Adds to \p Used one promise that rules out \p Lasso, or else several that
/// together do. Gives false if there are none.
bool Breach::extend(SmallVectorImpl<size_t> &Used, const StateGraph &G,
                    const Product::Lasso &Lasso) {
  SmallVector<uint32_t> Letters;
  for (const Product::Lasso::Link &Link : Lasso.Links)
    Letters.push_back(G.Nodes[Link.Node].Out[Link.Arc].Letter);
  auto Has = [&](uint32_t K, size_t I) { return G.letterHas(Letters[K], I); };
  auto RulesOut = [&](ArrayRef<size_t> Tried) {
    Theory Unused;
    std::optional<Observer> O = observe(Unused, Tried);
    auto Pairs =
        O ? Product::of(*O, Read.Words,
                        LetterGraph::lasso(Letters.size(), Lasso.Loop, Has),
                        P.Sys.Allowed)
          : nullptr;
    return Pairs && Pairs->descends();
  };
  for (size_t I : allPromises()) {
    if (llvm::is_contained(Used, I))
      continue;
    Used.push_back(I);
    if (RulesOut(Used))
      return true;
    Used.pop_back();
  }
  size_t Old = Used.size();
  for (size_t I : allPromises())
    if (!llvm::is_contained(Used, I))
      Used.push_back(I);
  if (Used.size() <= Old + 1 || !RulesOut(Used))
    return false;
  for (size_t I = Used.size(); I-- != Old;) {
    SmallVector<size_t> Fewer(Used.begin(), Used.end());
    Fewer.erase(Fewer.begin() + I);
    if (RulesOut(Fewer))
      Used = Fewer;
  }
  return true;
}

std::optional<std::vector<Promised>> Breach::select() {
  SmallVector<size_t> Used;
  auto Suffices = [&](StateGraph &G) {
    for (Used.clear();;) {
      Theory Unused;
      std::optional<Observer> O = observe(Unused, Used);
      auto Pairs = O && !meetsFault(G) ? productWith(*O, G) : nullptr;
      if (!Pairs || Pairs->descends())
        return Pairs != nullptr;
      std::optional<Product::Lasso> Lasso = Pairs->findLasso(P.Sys.Allowed);
      if (!Lasso || !extend(Used, G, *Lasso))
        return false;
    }
  };
  std::string Reason;
  if (Read.IsTooLarge ||
      !StateGraph::cover(P.Sys, Read.question(RT.R.Params), Suffices, Reason))
    return std::nullopt;
  std::vector<Promised> Needed;
  for (size_t I : Used)
    Needed.push_back(Promises[I].Kept);
  return Needed;
}

std::string pvs::conclude(Prover &P, Theory &T, StringRef Stem, Texts Params,
                          const Observer &O, Texts Given,
                          function_ref<void()> Walk, const Product &Pairs,
                          StringRef Letters) {
  for (const Observer::Fact &F :
       llvm::concat<const Observer::Fact>(O.Laws, O.Justice, O.Openings))
    if (F.Hypothesis != "TRUE" && !llvm::is_contained(Given, F.Hypothesis))
      Given.push_back(F.Hypothesis);
  T.declare("given: bool = " + allOf(Given));
  Walk();
  Pairs.prove(T, Letters);
  T.lemma("refuted", cat("NOT (", allOf(Given), ")"),
          "(then (lemma \"impossible_run\") (expand \"given\") (bddsimp) "
          "(assert))");

  std::string Script;
  Params.insert(Params.begin(), "r: Run");
  for (const auto &[Mark, Test] : O.Settled) {
    Params.push_back(Mark + ": int");
    // The statement binds the rule's own closing step.
    if (Mark != "z")
      Script += cat(use({"settles"}, {Test}), "(skolem -1 \"", Mark, "\") ");
  }
  Texts Actuals;
  for (StringRef Param : Params)
    Actuals.push_back(Param.split(':').first.str());
  std::string Name = P.nameProof(Stem);
  P.addProof(T, Name, Params);
  return Script + Prover::cite(Name, Actuals, "refuted");
}

std::optional<std::string> Breach::exclude(std::string &Reason) {
  Theory T = P.startProof();
  if (!Promises.empty())
    T.declare("IMPORTING fvs_promises");
  Read.declareAtoms(T);
  Read.declareGuesses(T);
  std::optional<Observer> O = observe(T, allPromises());
  Reason = "the rule is too large";
  if (!O)
    return std::nullopt;
  std::unique_ptr<Product> Pairs;
  auto Suffices = [&](StateGraph &G) {
    Pairs = meetsFault(G) ? nullptr : productWith(*O, G);
    return Pairs && Pairs->descends();
  };
  std::unique_ptr<StateGraph> G =
      StateGraph::cover(P.Sys, Read.question(RT.R.Params), Suffices, Reason);
  if (!G)
    return std::nullopt;

  P.NeedsPromises |= !Promises.empty();
  GraphProof Proof(P.Text, *G, T);
  Proof.proveCover();
  Texts Params = namesOf(P.Text, In.Signals, /*WithTypes=*/true);
  llvm::append_range(Params, RT.Params);
  llvm::append_range(Params,
                     RT.pointsOf(Clause.Antecedent, RT.naming(Clause), "nat"));
  auto Walk = [&] { Proof.proveWalk(); };
  return conclude(P, T, cat(RT.R.Name, "_proof"), Params, *O,
                  {"run?(r)", RT.Typing}, Walk, *Pairs, "letter") +
         "(expand* \"fair?\" \"assumed?\") (bddsimp) (assert)";
}
