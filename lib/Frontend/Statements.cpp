//===- Statements.cpp - Updates, and the statements of models -------------===//

#include "System.h"

using namespace fvs;
using namespace fvs::frontend;

Stmt SystemLowering::lowerAssignment(const Node &N, const Scope &Where) {
  const Node &Target = *N.expression();
  Scope Left = Where;
  for (Left.Updated = &Target; Left.Updated->expression();)
    Left.Updated = Left.Updated->expression();
  const Expr *Place = S.lower(Target, Left);
  const Variable *Root = Place ? rootOf(*Place) : nullptr;
  if (Place && (!Root || Variables.lookup(Root->Name) != Root))
    Place = S.error(Target.loc(), "'" + Target.Source +
                                      "' cannot be updated: it is no 'var', "
                                      "or part of one");
  return {.K = Stmt::Assign,
          .Loc = N.loc(),
          .Place = Place,
          .Val =
              S.convert(*N.expression(1), Where, Place ? Place->Ty : nullptr)};
}

/// A proc is inlined, under a Let for each parameter.
void SystemLowering::lowerCall(const Node &Call, const Scope &Where,
                               std::vector<Stmt> &Into) {
  const Node &Head = Call.K == Node::Call ? *Call.expression() : Call;
  const Node *Proc =
      Head.K == Node::Reference ? Procs.lookup(Head.Text) : nullptr;
  if (!Proc) {
    if (Call.K == Node::Call && Head.K == Node::Reference)
      S.error(Head.loc(),
              "unknown proc '" + Head.Text + "'" +
                  suggest(Head.Text, llvm::to_vector(Procs.keys())));
    else
      S.error(Call.loc(), "expected an update, 'place = value;', or a call");
    return;
  }
  std::vector<const Variable *> Params;
  SmallVector<const Expr *> Args;
  if (Scope Unused;
      !S.bindFields(*Proc, Unused, Params) ||
      !S.lowerArguments(Params,
                        {Head, Call.find(Node::Arguments), false, Call.loc()},
                        Where, Args))
    return;
  S.expand(*Proc, Call.loc(), Where, [&](Scope Inner) {
    Inner.System = this;
    std::vector<Stmt> *Innermost = &Into;
    Sema::Descent Level(S, Call.loc(), Params.size());
    if (!Level)
      return;
    for (auto [Param, Arg] : llvm::zip_equal(Params, Args)) {
      Innermost->push_back(
          {.K = Stmt::Let, .Loc = Call.loc(), .Val = Arg, .Var = Param});
      Innermost = &Innermost->back().Body;
      Inner = S.withVariable(Inner, Param->Name, Param);
    }
    lowerBlock(*Proc->find(Node::Block), Inner, nullptr, *Innermost);
  });
}

Stmt SystemLowering::lowerLoop(const Node &N, const Scope &Where,
                               const Type *Result) {
  bool IsChoice = N.has("choose");
  Stmt Loop = {.K = IsChoice ? Stmt::Choose : Stmt::Forall,
               .Loc = N.loc(),
               .Val = S.lowerSource(*N.expression(), Where)};
  Loop.Var = S.makeVariable(N, Loop.Val ? Loop.Val->Ty->Element : nullptr);
  Scope Inner = S.withVariable(Where, N.Text, Loop.Var);
  std::vector<Stmt> *Into = &Loop.Body;
  if (const Node *Filter = N.expression(1)) {
    Loop.Body.push_back({.K = IsChoice ? Stmt::Require : Stmt::If,
                         .Loc = Filter->loc(),
                         .Val = S.test(*Filter, Inner)});
    if (!IsChoice)
      Into = &Loop.Body.back().Body;
  }
  lowerBlock(*N.find(Node::Block), Inner, IsChoice ? Result : nullptr, *Into);
  return Loop;
}

void SystemLowering::lowerStatement(const Node &N, const Scope &Where,
                                    const Type *Result,
                                    std::vector<Stmt> &Into) {
  Stmt Own = {.Loc = N.loc()};
  switch (N.K) {
  case Node::AssignStmt:
    if (!N.has("="))
      return lowerCall(*N.expression(), Where, Into);
    Own = lowerAssignment(N, Where);
    break;
  case Node::RequireStmt:
    Own.Val = S.test(*N.expression(), Where);
    break;
  case Node::ReturnStmt:
    if (!Result)
      S.error(N.Children[0]->loc(),
              "'return' belongs in an action with a result type, outside any "
              "'forall' or fixpoint");
    Own.K = Stmt::Return;
    Own.Val = S.convert(*N.expression(), Where, Result);
    break;
  case Node::IfStmt:
    Own.K = Stmt::If;
    Own.Val = S.test(*N.expression(), Where);
    lowerBlock(*N.find(Node::Block), Where, Result, Own.Body);
    if (const Node *Else = N.find(Node::Block, 1))
      lowerBlock(*Else, Where, Result, Own.Else);
    else if (const Node *ElseIf = N.find(Node::IfStmt))
      lowerStatements(ElseIf, Where, Result, Own.Else);
    break;
  case Node::LoopStmt:
    Own = lowerLoop(N, Where, Result);
    break;
  default:
    if (Body.K != Node::ModelDecl)
      S.error(N.Children[0]->loc(), "'step' belongs in a model");
    Own.K = N.has("until") ? Stmt::Fixpoint : Stmt::Step;
    lowerBlock(*N.find(Node::Block), Where, N.has("until") ? nullptr : Result,
               Own.Body);
    break;
  }
  Into.push_back(std::move(Own));
}

void SystemLowering::lowerStatements(ArrayRef<const Node *> Nodes,
                                     const Scope &Where, const Type *Result,
                                     std::vector<Stmt> &Into) {
  for (auto [I, N] : llvm::enumerate(Nodes)) {
    Sema::Descent Level(S, N->loc());
    if (!Level)
      return;
    if (N->K != Node::LetStmt) {
      lowerStatement(*N, Where, Result, Into);
      continue;
    }
    const Type *Ty = S.declaredType(*N);
    const Expr *Val = N->find(Node::Type)
                          ? S.convert(*N->expression(), Where, Ty)
                          : S.lower(*N->expression(), Where);
    const Variable *V = S.makeVariable(*N, Ty || !Val ? Ty : Val->Ty);
    Into.push_back({.K = Stmt::Let, .Loc = N->loc(), .Val = Val, .Var = V});
    return lowerStatements(Nodes.drop_front(I + 1),
                           S.withVariable(Where, N->Text, V), Result,
                           Into.back().Body);
  }
}
