//===- WritePeers.cpp - Projected peers, as a .ga file --------------------===//

#include "Conversation.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::peers;

namespace {
/// Prints as a name of the source languages.
struct Named {
  StringRef Name;
  friend raw_ostream &operator<<(raw_ostream &OS, Named N) {
    printName(OS, N.Name);
    return OS;
  }
};
} // namespace

static void printStatements(raw_ostream &OS, Context &Ctx,
                            ArrayRef<Stmt> Body) {
  OS << " {";
  for (const Stmt &S : Body) {
    if (S.K == Stmt::Assign) {
      OS << ' ' << S.Place->str(Ctx) << " = " << S.Val->str(Ctx) << ';';
      continue;
    }
    if (S.K == Stmt::Let)
      // A `let` lasts to the end of its block.
      OS << " if true { let " << Named{S.Var->Name} << ": " << S.Var->Ty->str()
         << " = " << S.Val->str(Ctx) << "; if true";
    else if (S.K == Stmt::Forall)
      OS << " forall " << Named{S.Var->Name} << " in " << S.Val->str(Ctx);
    else
      OS << " if (" << S.Val->str(Ctx) << ')';
    printStatements(OS, Ctx, S.Body);
    if (!S.Else.empty())
      printStatements(OS << " else", Ctx, S.Else);
    if (S.K == Stmt::Let)
      OS << " }";
  }
  OS << " }";
}

std::string peers::spell(Context &Ctx, const Transition &T) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  OS << (T.IsReceive ? "?" : T.Ev->Receiver.P ? "!" : "") << Named{T.Ev->Name};
  if (llvm::any_of(T.Args, std::identity())) {
    llvm::ListSeparator Comma;
    OS << '(';
    for (const Expr *Arg : T.Args)
      OS << Comma << (Arg ? Arg->str(Ctx) : "_");
    OS << ')';
  }
  if (T.Guard)
    OS << " [" << T.Guard->str(Ctx) << ']';
  if (!T.Body.empty())
    printStatements(OS, Ctx, T.Body);
  return Text;
}

static void printDeclarations(Module &M, raw_ostream &OS) {
  auto PrintParams = [&](const auto &Params, auto Describe) {
    llvm::ListSeparator Comma;
    OS << '(';
    for (const auto &Param : Params)
      OS << Comma << Named{Describe(Param).Name} << ": "
         << Describe(Param).Ty->str();
    OS << ')';
  };
  auto PrintEnd = [&](StringRef Before, const Endpoint &End) {
    OS << Before << Named{End.P->Name};
    if (End.Index)
      OS << '[' << End.Index->str(M.Ctx) << ']';
  };
  for (const Type *T : M.Types) {
    T->print(OS << "type " << Named{T->Name} << " = ", /*Expand=*/true);
    OS << ";\n";
  }
  for (const Function *F : M.Functions) {
    OS << "fn " << Named{F->Name};
    PrintParams(F->Params, [](const Variable *V) { return *V; });
    OS << ": " << F->Body->Ty->str() << " = " << F->Body->str(M.Ctx) << ";\n";
  }
  for (const Peer *P : M.Symbols.peers())
    OS << "peer " << Named{P->Name}
       << (P->IndexTy ? "[" + P->IndexTy->str() + "];\n" : ";\n");
  for (const Event *Ev : M.Symbols.events()) {
    OS << (Ev->Receiver.P ? "message " : "event ") << Named{Ev->Name};
    if (!Ev->Params.empty())
      PrintParams(Ev->Params, [](Field F) { return F; });
    if (Ev->Sender.P)
      PrintEnd(Ev->Receiver.P ? ": " : " at ", Ev->Sender);
    if (Ev->Receiver.P)
      PrintEnd(" -> ", Ev->Receiver);
    OS << ";\n";
  }
}

static void printMember(Context &Ctx, const Member &Own, raw_ostream &OS) {
  const GuardedAutomaton &A = *Own.Body;
  OS << "  peer " << Named{Own.P->Name};
  if (Own.P->IndexTy)
    OS << '[' << Ctx.str(*Own.P->IndexTy, Own.Index) << ']';
  OS << " {\n";
  for (const StateVariable &V : A.Variables)
    OS << "    var " << Named{V.Var->Name} << ": " << V.Var->Ty->str() << " = "
       << (V.Initial ? V.Initial->str(Ctx) : "any")
       << (V.Where ? " where " + V.Where->str(Ctx) : "") << ";\n";
  for (const ControlState &S : A.States)
    OS << (S.IsStart ? "    initial " + S.Name + ";\n" : Twine());
  for (const ControlState &S : A.States)
    OS << (S.Final ? "    final " + S.Name + ";\n" : Twine());
  for (const Transition &T : A.Transitions)
    OS << "    " << A.States[T.From].Name << " -> " << A.States[T.To].Name
       << ": " << spell(Ctx, T) << ";\n";
  OS << "  }\n";
}

Error fvs::writeProjections(Module &M, ArrayRef<const Unit *> Systems,
                            Budget &Limits, raw_ostream &OS) {
  SmallVector<const Network *> All;
  for (const Unit *U : Systems) {
    if (networkOf(*U))
      return inputError(U->Loc, "'" + U->Name + "' is a composition already");
    Expected<const Network &> N = projectPeers(M, *U, Limits);
    if (!N)
      return N.takeError();
    All.push_back(&*N);
  }
  if (All.empty())
    return inputError("the input has no protocol to project");
  Limits.clearProgress();
  printDeclarations(M, OS);
  for (const Network *N : All) {
    OS << "\ncomposition " << Named{N->Whole.Name} << " {\n";
    for (const Member &Own : N->Members)
      printMember(M.Ctx, Own, OS);
    OS << "}\n";
  }
  return Error::success();
}
