//===- PrintExpr.cpp - Expressions, as people write them ------------------===//

#include "fvs/IR/Alphabet.h"
#include "fvs/IR/Precedence.h"
#include "fvs/Support/Lexer.h"

using namespace fvs;
using namespace fvs::precedence;

namespace {

class Printer {
public:
  Printer(raw_ostream &OS, Context &Ctx) : OS(OS), Ctx(Ctx) {}
  void print(const Expr &E, int Least = Lowest);

private:
  void printBare(const Expr &E);
  void printBinder(const Expr &E);
  void printMake(const Expr &E);
  void printList(ArrayRef<const Expr *> Ops, StringRef Brackets);
  void printField(const Expr &Record, Value Index) {
    printName(OS, Record.Ty->Fields[Index].Name);
  }

  raw_ostream &OS;
  Context &Ctx;
};

} // namespace

static Level levelOf(const Expr &E) {
  switch (E.K) {
  case Expr::Convert:
    return levelOf(E.op(0));
  case Expr::Forall:
  case Expr::Exists:
  case Expr::Range:
    return Lowest;
  case Expr::Not:
  case Expr::Negate:
    return Unary;
  default:
    return ofInfix(Expr::spelling(E.K));
  }
}

void Printer::print(const Expr &E, int Least) {
  bool NeedsParentheses = levelOf(E) < Least;
  if (NeedsParentheses)
    OS << '(';
  printBare(E);
  if (NeedsParentheses)
    OS << ')';
}

void Printer::printList(ArrayRef<const Expr *> Ops, StringRef Brackets) {
  OS << Brackets[0];
  llvm::interleaveComma(Ops, OS, [&](const Expr *Op) { print(*Op); });
  OS << Brackets[1];
}

void Printer::printMake(const Expr &E) {
  if (E.Ty->K != Type::Record)
    return printList(E.Ops, E.Ty->K == Type::Set ? "{}" : "[]");
  if (!E.Ty->Name.empty())
    printName(OS, E.Ty->Name);
  OS << '{';
  llvm::interleaveComma(llvm::seq(E.Ops.size()), OS, [&](size_t I) {
    printField(E, I);
    OS << ": ";
    print(E.op(I));
  });
  OS << '}';
}

void Printer::printBinder(const Expr &E) {
  auto PrintSource = [&] {
    printName(OS, E.Var->Name);
    OS << " in ";
    if (E.K == Expr::Tabulate)
      E.Ty->Key->print(OS);
    else
      print(E.op(0));
  };
  if (E.K == Expr::Forall || E.K == Expr::Exists) {
    OS << Expr::spelling(E.K) << ' ';
    PrintSource();
    OS << ": ";
    return print(E.op(1));
  }
  OS << (E.Ty->K == Type::Set ? '{' : '[');
  if (E.K == Expr::Tabulate) {
    printName(OS, E.Var->Name);
    OS << ": ";
  }
  print(*E.Ops.back());
  OS << " for ";
  PrintSource();
  if (E.K == Expr::Collect && !E.op(1).isTrue()) {
    OS << " if ";
    print(E.op(1));
  }
  OS << (E.Ty->K == Type::Set ? '}' : ']');
}

void Printer::printBare(const Expr &E) {
  Level Own = levelOf(E);
  switch (E.K) {
  case Expr::Constant:
    return Ctx.print(OS, *E.Ty, E.Imm);
  case Expr::Read:
    return printName(OS, E.Var->Name);
  case Expr::Observe:
    printName(OS, E.Sig->Name);
    OS << (E.Imm ? "'" : "");
    if (!E.Ops.empty())
      printList(E.Ops, "()");
    return;
  case Expr::IsEvent:
    return printName(OS, E.Ev->Name);
  case Expr::Argument:
    printName(OS, E.Ev->Name);
    OS << '.';
    return printName(OS, E.Ev->Params[E.Imm].Name);
  case Expr::At:
  case Expr::Fail:
    OS << Expr::spelling(E.K) << '(';
    (E.K == Expr::At ? printName : printString)(OS, E.Text);
    OS << ')';
    return;
  case Expr::Convert:
    return printBare(E.op(0));
  case Expr::Call:
    printName(OS, E.Fn->Name);
    return printList(E.Ops, "()");
  case Expr::Conditional:
    print(E.op(0), Own + 1);
    OS << " ? ";
    print(E.op(1), Own);
    OS << " : ";
    return print(E.op(2), Own);
  case Expr::Make:
    return printMake(E);
  case Expr::Field:
    print(E.op(0), Primary);
    OS << '.';
    return printField(E.op(0), E.Imm);
  case Expr::With:
    print(E.op(0), Primary);
    OS << " with {";
    printField(E, E.Imm);
    OS << ": ";
    print(E.op(1));
    OS << '}';
    return;
  case Expr::Index:
    print(E.op(0), Primary);
    return printList(E.Ops[1], "[]");
  case Expr::Range:
    print(E.op(0), Sum);
    OS << "..";
    return print(E.op(1), Sum);
  case Expr::AllValues:
    return E.Ty->Element->print(OS);
  case Expr::Forall:
  case Expr::Exists:
  case Expr::Collect:
  case Expr::Tabulate:
    return printBinder(E);
  default:
    break;
  }
  if (Own >= Unary) {
    OS << Expr::spelling(E.K);
    return Own == Unary ? print(E.op(0), Unary) : printList(E.Ops, "()");
  }
  for (auto [I, Op] : llvm::enumerate(E.Ops)) {
    if (I)
      OS << ' ' << Expr::spelling(E.K) << ' ';
    print(*Op, Own + (I != (E.K == Expr::Implies ? 1 : 0)));
  }
}

void Expr::print(raw_ostream &OS, Context &Ctx) const {
  Printer(OS, Ctx).print(*this);
}

std::string Expr::str(Context &Ctx) const {
  std::string Result;
  llvm::raw_string_ostream OS(Result);
  print(OS, Ctx);
  return Result;
}
