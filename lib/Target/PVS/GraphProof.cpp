//===- GraphProof.cpp - Proving that a graph fits its system --------------===//

#include "GraphProof.h"
#include "fvs/Engine/Evaluator.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

GraphProof::GraphProof(Syntax &Text, StateGraph &G, Theory &T)
    : Text(Text), G(G), T(T), Rewrites(Text.Rewrites) {
  llvm::append_range(Tables, Text.TableNames);
  if (!Text.HasEveryone)
    return;
  Texts Instances;
  for (Value V : G.Constants)
    Instances.push_back(cat("w(", V, ")"));
  for (const Variable *Param : G.Q.Params)
    if (Param->Ty->K == Type::Opaque && !G.IsExact)
      Instances.push_back(cat("w(", Text.nameOf(Param), ")"));
  Instances.push_back("the_rest?(w)");
  T.lemma(Rewrites.emplace_back(Text.Ids.global("one_by_one")),
          cat("FORALL (w: pred[int]): everyone?(w) = (", allOf(Instances), ")"),
          "(then (skolem 1 \"w\") (expand* \"everyone?\" \"the_rest?\") (iff) "
          "(prop) (inst?))");
}

std::string GraphProof::unfold(Texts Except) const {
  Except.insert(Except.end(), {"equal_to?", "everyone?", "count_of"});
  return cat("(install-rewrites :defs ! :rewrites (", quoted(Rewrites),
             ") :exclude (", quoted(Except), ")) ",
             step("auto-rewrite", Tables));
}

std::string GraphProof::openNode() const {
  return "(do-rewrite -1) (flatten) " + substituteSets();
}

std::string GraphProof::substituteSets() const {
  // A hypothesis about a whole set is substituted; a goal is proved pointwise.
  return cat(HasWholeFunctions ? "(expand \"equal_to?\" -) (auto-rewrite "
                                 "\"equal_pointwise\") "
                               : "");
}

std::string GraphProof::unlessStuck(uint32_t N, StringRef Rest) {
  const StateGraph::Node &Node = G.Nodes[N];
  if (Node.IsStuck || Node.Escapes.empty())
    return Rest.str();
  Texts Steps;
  for (const Expr *Escape : Node.Escapes)
    Steps.push_back(Text.event(*Escape->Ev, Escape->Ops));
  llvm::sort(Steps);
  Steps.erase(llvm::unique(Steps), Steps.end());
  std::string Try;
  for (const std::string &Step : Steps)
    Try += cat(&Step == &Steps.back() ? "(inst" : "(inst-cp", " -1 \"", Step,
               "\") ");
  return cat("(spread (case \"stuck?(s)\") ((then (expand \"stuck?\" -1) ", Try,
             "(replace*) ", Reduce, ") (then ", Rest, ")))");
}

std::string GraphProof::typing() {
  SmallVector<const Expr *> Tests;
  for (const Variable *Param : G.Q.Params)
    Tests.push_back(G.Sys.L.typed(G.Sys.L.read(Param), *Param->Ty));
  return Text.expr(G.Sys.L.all(Tests), Syntax::Conjunct);
}

void GraphProof::addFacts(uint32_t N, const std::string &Part, Term V,
                          const Type &Ty, Texts &Facts) {
  Symbolic &Eval = G.Eval;
  auto Literal = [&](Term X, const Type &Of) {
    return Text.expr(G.literal(X, Of, N), Syntax::Summand);
  };
  if (V == Eval.Top)
    return;
  Eval.Named = G.namedAt(N);
  if (V == Eval.Other) {
    for (Term Key : Eval.keys(Ty))
      Facts.push_back(cat("NOT ", Part, " = ", Literal(Key, Ty)));
    return;
  }
  if (Ty.K == Type::Bool)
    return Facts.push_back(V == Eval.True ? Part : "NOT " + Part);
  if (Eval.isKnown(V) && isPlain(Ty))
    return Facts.push_back(cat(Part, " = ", Literal(V, Ty)));

  SmallVector<Term, 8> Parts = Eval.parts(V);
  bool IsSet = Ty.K == Type::Set;
  if (Ty.K == Type::Record) {
    for (auto [F, Field] : llvm::zip_equal(Ty.Fields, Parts))
      addFacts(N, cat(Part, "`", Text.field(F)), Field, *F.Ty, Facts);
  } else if (Ty.K == Type::List) {
    std::string Rest = Part;
    for (Term Element : Parts) {
      Facts.push_back(cat("cons?(", Rest, ")"));
      addFacts(N, cat("car(", Rest, ")"), Element, *Ty.Element, Facts);
      Rest = cat("cdr(", Rest, ")");
    }
    Facts.push_back(cat("null?(", Rest, ")"));
  } else if (IsSet ? Parts[0] == Eval.False
                   : Ty.Key->K == Type::Opaque && Parts.back() != Eval.Top) {
    HasWholeFunctions = true;
    Facts.push_back(cat("equal_to?[", Text.type(IsSet ? *Ty.Element : *Ty.Key),
                        ", ", IsSet ? "bool" : Text.type(*Ty.Element), "](",
                        Part, ", ", Literal(V, Ty), ")"));
  } else {
    const Type &KeyTy = IsSet ? *Ty.Element : *Ty.Key;
    for (auto [I, Key] : llvm::enumerate(Eval.keys(KeyTy))) {
      std::string Entry = cat(Part, "(", Literal(Key, KeyTy), ")");
      if (IsSet)
        Facts.push_back(llvm::is_contained(llvm::drop_begin(Parts), Key)
                            ? Entry
                            : "NOT " + Entry);
      else
        addFacts(N, Entry, Parts[I], *Ty.Element, Facts);
    }
  }
}

std::string GraphProof::facts(uint32_t N, bool WithParams) {
  Model &Sys = G.Sys;
  Texts Facts = {"s`at = " + Text.place(G.placeOf(N))};
  for (auto [I, V] : llvm::enumerate(Sys.Variables))
    addFacts(N, "s`" + Text.field(*V), G.valueOf(N, I), *V->Ty, Facts);
  for (auto [I, Param] : llvm::enumerate(G.Q.Params)) {
    Term V = G.valueOf(N, Sys.Variables.size() + I);
    std::string Name = Text.nameOf(Param);
    if (!WithParams)
      break;
    if (Param->Ty->K != Type::Opaque ||
        G.Eval.valueOf(V) != StateGraph::standIn(I)) {
      addFacts(N, Name, V, *Param->Ty, Facts);
      continue;
    }
    for (Value Earlier : G.namedAt(N))
      if (Earlier > StateGraph::standIn(I))
        Facts.push_back(
            cat("NOT ", Name, " = ",
                Text.expr(G.literal(G.Eval.scalar(Earlier), *Param->Ty, N))));
  }
  return allOf(Facts);
}

void GraphProof::declareLetters(ArrayRef<uint32_t> Letters) {
  Texts Entries;
  for (uint32_t Letter : Letters) {
    Texts Tests;
    for (size_t I = 0; I != G.Q.Atoms.size(); ++I)
      Tests.push_back(
          cat(G.letterHas(Letter, I) ? "" : "NOT ", "atom_", I, "(s, e, t)"));
    Entries.push_back("LAMBDA s, e, t: " + allOf(Tests));
  }
  if (Entries.empty())
    Entries.push_back("LAMBDA s, e, t: TRUE");
  T.table(Tables.emplace_back("letter"), "k", "pred[[State, Event, State]]",
          Entries);
}

void GraphProof::declareStates() {
  Model &Sys = G.Sys;
  Texts Params = {"k: Place"}, Fields = {"at := k"}, Tests, States;
  for (auto [I, V] : llvm::enumerate(Sys.Variables)) {
    Params.push_back(cat("w_", I, ": ", Text.type(*V->Ty)));
    Fields.push_back(cat(Text.field(*V), " := w_", I));
    if (V->Ty->K == Type::List) {
      std::string Size = cat("size_of[", Text.type(*V->Ty->Element), "](");
      Tests.push_back(cat(Size, "s`", Text.field(*V), ") = ", Size, "t`",
                          Text.field(*V), ")"));
    }
  }
  T.declare(cat("state_1", arguments(Params), ": State = (# ",
                llvm::join(Fields, ", "), " #)"));
  for (uint32_t N = 0; N != G.Nodes.size(); ++N) {
    bool IsOwn = !Text.hasNamedPlaces() && G.placeOf(N) == N;
    Texts Args = {IsOwn ? "k" : Text.place(G.placeOf(N))};
    for (auto [I, V] : llvm::enumerate(Sys.Variables))
      Args.push_back(Text.expr(G.literal(G.valueOf(N, I), *V->Ty, N)));
    States.push_back("state_1" + arguments(Args));
  }
  T.table("state_0", "k", "State", States);
  Tests.push_back("s = t");
  T.declare("alike?(s, t): bool = " + allOf(Tests));
  T.declare("node(k): pred[State] = LAMBDA s: alike?(s, state_0(k))");
  T.lemma("pinned", "FORALL k, s: node(k)(s) IMPLIES s = state_0(k)",
          "(then (skeep) (expand* \"node\" \"alike?\") (prop))");
}

std::string GraphProof::atState(StringRef Lemma) {
  return cat("(lemma \"pinned\") (inst -1 \"k\" \"s\") (split -1) (lemma \"",
             Lemma, "\") (inst -1 \"k\") (replace -2 :dir rl) ");
}

void GraphProof::closeByEvaluation() {
  StringRef Stops = G.Q.WithStops ? "TRUE" : "FALSE";
  Text.ListsSteps = true;
  T.lemma("evaluating",
          cat("FORALL (k: below(size)): every_move?(event_1, ", Stops,
              ", state_0(k), LAMBDA e, t: covers?(k, state_0(k), e, t))"),
          "(eval-formula)");
  T.lemma(
      "closing", "FORALL k: k < size IMPLIES closed?(k)",
      cat("(then (skolem 1 \"k\") (expand \"closed?\") (flatten) (skolem 1 "
          "(\"s\" \"e\" \"t\")) (flatten) ",
          atState("evaluating"),
          "(lemma "
          "\"listing\") (inst -1 \"s\" \"e\") (lemma \"every_move\") (inst "
          "-1 \"LAMBDA e, t: covers?(k, s, e, t)\" \"e\" \"event_1\" \"s\" \"",
          Stops, "\" \"t\") (assert) (ground))"));
}

void GraphProof::proveCover() {
  bool HasLetters = !G.Q.Atoms.empty(), ByEvaluation = G.IsEvaluated;
  Texts Nodes, Edges, Firsts;
  for (auto [N, Node] : llvm::enumerate(G.Nodes)) {
    if (!ByEvaluation)
      Nodes.push_back("LAMBDA s: " + facts(N, true));
    Texts Arcs;
    for (const StateGraph::Arc &A : Node.Out)
      Arcs.push_back(cat(A.Letter, ", ", A.To));
    Edges.push_back(T.chain("Edge", Arcs));
  }
  if (G.Nodes.empty()) {
    Nodes = {"LAMBDA s: FALSE"};
    Edges = {"null"};
  }
  for (uint32_t First : G.Firsts)
    Firsts.push_back(cat(First));
  T.comment("Sets of states that cover every run, and the steps between them.");
  T.declare(cat("size: MACRO nat = ", G.Nodes.size()));
  if (ByEvaluation)
    declareStates();
  else
    T.table(Tables.emplace_back("node"), "k", "pred[State]", Nodes);
  if (HasLetters)
    declareLetters(llvm::to_vector(llvm::seq(G.numLetters())));
  T.table("edges", "k", "list[Edge]", Edges);
  T.declare("firsts: list[nat] = " + T.chain("nat", Firsts));

  T.declare(cat("begun?(s): bool = any?[nat](firsts, LAMBDA k: ",
                HasLetters ? "" : "k < size AND ", "node(k)(s))"));
  std::string Pointwise =
      HasWholeFunctions ? "(auto-rewrite \"equal_pointwise\") " : "";
  if (ByEvaluation)
    T.lemma("opened", "all?[State](starts, begun?)", "(eval-formula)");
  T.lemma(
      "starting",
      cat("FORALL s: ", typing(),
          " AND has?[State](starts, s) IMPLIES begun?(s)"),
      ByEvaluation
          ? "(then (skolem 1 \"s\") (lemma \"opened\") (lemma "
            "\"all_has[State]\") (inst -1 \"begun?\" \"starts\" \"s\") (prop))"
          : cat("(then (skolem 1 \"s\") (flatten) ", unfold({"begun?"}), " ",
                Pointwise, Reduce, " (expand \"begun?\") ", Reduce, ")"));

  StringRef Relation = G.Q.WithStops ? "move?" : "step?";
  T.declare(cat("covers?(k, s, e, t): bool = any?[Edge](edges(k), LAMBDA (g: "
                "Edge): ",
                HasLetters ? "node(g`2)(t) AND letter(g`1)(s, e, t))"
                           : "g`2 < size AND node(g`2)(t))"));
  T.declare(cat("closed?(k): bool = FORALL s, e, t: node(k)(s) AND ", Relation,
                "(s, e, t) IMPLIES covers?(k, s, e, t)"));
  if (ByEvaluation)
    return closeByEvaluation();
  // The goal stays folded until the step is known, or its cases would multiply.
  std::string Step = cat("(expand \"", Relation, "\") (replace*) ", Reduce,
                         " (expand \"covers?\") ", Reduce);
  T.byCases("closing", G.Nodes.size(), "", "closed?(k)",
            unfold({"covers?", Relation.str(), "stuck?"}), [&](size_t N) {
              return cat("(then (expand \"closed?\") (skolem 1 (\"s\" \"e\" "
                         "\"t\")) (flatten) ",
                         openNode(),
                         G.Q.WithStops ? unlessStuck(N, Step) : Step, ")");
            });
}

void GraphProof::declarePath(const GraphPath &Path) {
  Texts Nodes, Events;
  for (auto [N, Arc] : Path) {
    Nodes.push_back("LAMBDA s: " + facts(N, false));
    Events.push_back(Arc ? Text.event(*Arc->Ev, G.argumentsOf(*Arc))
                         : "stopped");
  }
  T.comment("The counterexample.");
  T.table("event", "k", "Event", Events);
  T.table(Tables.emplace_back("node"), "k", "pred[State]", Nodes);
  T.lemma("starting", "any?[State](starts, node(0))",
          cat("(then ", unfold(), " (auto-rewrite \"equal_pointwise\") ",
              Reduce, ")"));
}

void GraphProof::proveWalk() {
  T.declare("node_at(k)(n): bool = node(k)(r`state(n))\n"
            "letter_at(k)(n): bool = during(r, letter(k))(n)");
  constexpr StringRef Open = "(expand* \"given\" \"run?\" \"path?\" \"walks?\" "
                             "\"begins?\" \"node_at\" "
                             "\"letter_at\" \"during\") (flatten) ";
  T.lemma("beginning", "given IMPLIES begins?(firsts, node_at)",
          cat("(then ", Open,
              "(lemma \"starting\") (inst -1 \"r`state(0)\") (expand "
              "\"begun?\") (bddsimp) (assert))"));
  T.lemma("walking", "given IMPLIES walks?(size, edges, letter_at, node_at)",
          cat("(then ", Open,
              "(skolem + (\"k\" \"n\")) (flatten) (inst - \"n\") (lemma "
              "\"closing\") (inst -1 \"k\") (expand* \"closed?\" \"covers?\") "
              "(split -1) (inst -1 \"r`state(n)\" \"r`event(n)\" \"r`state(n "
              "+ 1)\") (ground))"));
}

void GraphProof::proveLasso(const GraphPath &Path, size_t Loop,
                            StringRef IsRun) {
  T.declare(cat("size: MACRO nat = ", Path.size()));
  declarePath(Path);
  SmallVector<uint32_t> Letters;
  for (auto [Node, Arc] : Path)
    Letters.push_back(Arc->Letter);
  declareLetters(Letters);
  T.byCases(
      "leading", Path.size(), "",
      cat("leads?(node, event, letter, k, following(size, ", Loop, ", k))"),
      unfold(), [&](size_t) {
        return cat("(then (expand \"leads?\") (spread (split 1) ((assert) "
                   "(then (skolem 1 \"s\") (flatten) ",
                   openNode(), "(replace*) ", Reduce, "))))");
      });
  T.declare(
      cat(IsRun, "(r: Run): bool = follows?(size, ", Loop, ", letter)(r)"));
  T.lemma(
      "witnessed", cat("EXISTS (r: Run): ", IsRun, "(r)"),
      cat("(then (lemma \"witnessing\") (inst -1 \"event\" \"letter\" \"", Loop,
          "\" \"node\" \"size\") (expand \"", IsRun,
          "\") (lemma \"starting\") (lemma \"leading\") (bddsimp) (assert))"));
}

Trace GraphProof::traceOf(const GraphPath &Path, size_t Loop) {
  Trace Result;
  Environment Nothing;
  Evaluator Constants(G.Sys.M.Ctx, Nothing);
  for (auto [I, Arc] : llvm::enumerate(llvm::make_second_range(Path))) {
    if (!Arc || Arc->Ev->IsInternal)
      continue;
    Step &S = (I < Loop ? Result.Prefix : Result.Cycle).emplace_back();
    S.Ev = Arc->Ev;
    for (const Expr *Arg : G.argumentsOf(*Arc))
      S.Args.push_back(Constants.evaluate(*Arg).value_or(
          G.Sys.M.Ctx.defaultValue(*Arg->Ty)));
  }
  return Result;
}
