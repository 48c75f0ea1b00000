//===- Trace.cpp - Concrete steps and traces ------------------------------===//

#include "fvs/IR/Trace.h"
#include "fvs/Support/Lexer.h"

using namespace fvs;

Value Step::valueOf(Context &Ctx, const Signal &S, ArrayRef<Value> Args) const {
  for (const SignalValue &Given : Signals)
    if (Given.Sig == &S && Args.equals(Given.Args))
      return Given.Val;
  return Ctx.defaultValue(*S.Ty);
}

static void printCall(raw_ostream &OS, Context &Ctx, StringRef Name,
                      ArrayRef<Value> Args,
                      function_ref<const Type *(size_t)> TypeOf) {
  printName(OS, Name);
  if (Args.empty())
    return;
  OS << '(';
  llvm::interleaveComma(llvm::seq(Args.size()), OS,
                        [&](size_t I) { Ctx.print(OS, *TypeOf(I), Args[I]); });
  OS << ')';
}

void fvs::printInstance(raw_ostream &OS, Context &Ctx, StringRef Name,
                        ArrayRef<const Variable *> Params,
                        ArrayRef<Value> Args) {
  printCall(OS, Ctx, Name, Args, [&](size_t I) { return Params[I]->Ty; });
}

void Step::print(raw_ostream &OS, Context &Ctx) const {
  if (Ev)
    printCall(OS, Ctx, Ev->Name, Args,
              [&](size_t I) { return Ev->Params[I].Ty; });
  else
    OS << '_';

  bool IsFirst = true;
  for (const SignalValue &S : Signals) {
    bool IsBool = S.Sig->Ty->K == Type::Bool;
    if (S.Sig->isGhost() || (IsBool && !S.Val))
      continue;
    OS << (std::exchange(IsFirst, false) ? " {" : ", ");
    printInstance(OS, Ctx, S.Sig->Name, S.Sig->Params, S.Args);
    if (!IsBool)
      OS << " = " << Ctx.str(*S.Sig->Ty, S.Val);
  }
  if (!IsFirst)
    OS << '}';
}

std::string Step::str(Context &Ctx) const {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  print(OS, Ctx);
  return Text;
}
