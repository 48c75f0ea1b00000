//===- Model.cpp - Model programs, in .model files ------------------------===//

#include "System.h"
#include "Units.h"

using namespace fvs;
using namespace fvs::frontend;

namespace {

class ModelLowering : public SystemLowering {
public:
  ModelLowering(Sema &S, const Node &Decl)
      : SystemLowering(S, Decl, ReadsEnabled) {}
  std::unique_ptr<Unit> lower();
  const Expr *lowerAt(const Node &State, Location Loc) override {
    llvm_unreachable("no scope of a model may read the control state");
  }

private:
  void checkProc(const Node &Decl);
  void lowerAction(const Node &Decl);
  void lowerStateFunction(const Node &Decl);

  SmallVector<const Expr *> Accepting;
};

} // namespace

/// Whether every path through \p Body returns, or is no step.
static bool alwaysReturns(ArrayRef<Stmt> Body) {
  return llvm::any_of(Body, [](const Stmt &S) {
    switch (S.K) {
    case Stmt::Require:
      return S.Val && S.Val->K == Expr::Constant && !S.Val->Imm;
    case Stmt::If:
      return alwaysReturns(S.Body) && alwaysReturns(S.Else);
    default:
      return S.K == Stmt::Return || alwaysReturns(S.Body);
    }
  });
}

void ModelLowering::checkProc(const Node &Decl) {
  S.checkTemplate(Decl, [&](const Scope &Template) {
    Scope Where = scope("an action", 0);
    Where.Within = Template.Within;
    std::vector<const Variable *> Params;
    std::vector<Stmt> Unused;
    S.bindFields(Decl, Where, Params);
    lowerBlock(*Decl.find(Node::Block), Where, nullptr, Unused);
  });
}

void ModelLowering::lowerAction(const Node &Decl) {
  const Event *Ev = Decl.has("internal")
                        ? InternalActions.lookup(Decl.Text)
                        : S.findEvent(Decl.Text, Decl.nameLoc());
  bool Returns = Decl.find(Node::Type);
  size_t NumParams = llvm::range_size(Decl.all(Node::Field));
  // If they differ, that was reported with the declarations.
  if (!Ev || Ev->Params.size() != NumParams + Returns)
    return;
  Transition T = {.Loc = Decl.nameLoc(), .Ev = Ev, .Returns = Returns};
  T.Args.resize(Ev->Params.size());
  Scope Where =
      S.with(scope("an action", 0),
             {.Loc = T.Loc, .Ev = Ev, .NumParams = unsigned(NumParams)});
  SmallVector<const Expr *> Guards;
  for (const Node *Guard : Decl.expressions())
    Guards.push_back(S.test(*Guard, Where));
  if (!Guards.empty())
    T.Guard = ExprBuilder(Ctx, Decl.expression()->loc()).conjunction(Guards);

  unsigned Before = S.numFailures();
  lowerBlock(*Decl.find(Node::Block), Where,
             Returns ? Ev->Params.back().Ty : nullptr, T.Body);
  if (Returns && S.numFailures() == Before && !alwaysReturns(T.Body))
    S.error(T.Loc, "some path through '" + Ev->Name + "' has no 'return'");
  if (!Ev->IsInternal)
    offer(Ev);
  if (Decl.has("observable"))
    A->Shows.Observable.push_back(Ev);
  A->Transitions.push_back(std::move(T));
}

void ModelLowering::lowerStateFunction(const Node &Decl) {
  Scope Where = scope("a function of the state", StateAccess);
  for (const Node *N : Decl.expressions()) {
    if (Decl.has("accepting")) {
      Accepting.push_back(S.test(*N, Where));
    } else if (Decl.has("goal")) {
      A->Goals.push_back(S.expect(*N, Where, Ctx.intType()));
    } else if (Decl.has("view")) {
      A->Views.push_back(S.lower(*N, Where));
    } else if (const Expr *E = S.lower(*N, Where)) {
      // Arithmetic has type int, however few values it takes.
      if (!E->Ty->isInteger() && !hasOpaque(*E->Ty) && !Ctx.countValues(*E->Ty))
        S.error(N->loc(),
                "a hyperstate needs a finite type, not '" + E->Ty->str() + "'");
      A->Hyperstates.push_back(E);
    }
  }
}

std::unique_ptr<Unit> ModelLowering::lower() {
  llvm::StringMap<Location> Seen;
  for (const Node *N : Body.all(Node::ProcDecl))
    if (S.checkUnique(Seen, *N))
      Procs[N->Text] = N;
  SmallVector<const Node *> Actions;
  for (const Node *N : Body.all(Node::ActionDecl)) {
    if (!S.checkUnique(Seen, *N))
      continue;
    Actions.push_back(N);
    if (!N->has("internal"))
      continue;
    InternalActions[N->Text] = S.makeEvent(*N);
    if (const Event *Visible = S.M.Symbols.findEvent(N->Text)) {
      S.error(N->nameLoc(), "'" + N->Text + "' is already a visible event");
      S.note(Visible->Loc, "it is declared here");
    }
  }
  declareMembers();
  for (const Node *N : Body.all(Node::ProcDecl))
    checkProc(*N);
  for (const Node *N : Actions)
    lowerAction(*N);
  for (const Node *N : Body.all(Node::StateFunction))
    lowerStateFunction(*N);

  A->Shows.IsEndless = Accepting.empty();
  A->States.push_back(
      {"main", Body.nameLoc(), /*IsStart=*/true,
       ExprBuilder(Ctx, Body.nameLoc()).conjunction(Accepting)});
  return finish();
}

std::unique_ptr<Unit> frontend::lowerModel(Sema &S, const Node &Decl) {
  return ModelLowering(S, Decl).lower();
}
