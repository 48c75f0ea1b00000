//===- Type.cpp - The types of data ---------------------------------------===//

#include "fvs/IR/Type.h"
#include "fvs/Support/Lexer.h"

using namespace fvs;

void Type::walk(function_ref<void(const Type &)> Visit) const {
  Visit(*this);
  for (const Type *Part : {Key, Element})
    if (Part)
      Part->walk(Visit);
  for (const Field &F : Fields)
    F.Ty->walk(Visit);
}

void Type::print(raw_ostream &OS, bool Expand) const {
  if (!Expand && !Name.empty()) {
    printName(OS, Name);
    return;
  }
  switch (K) {
  case Bool:
    OS << "bool";
    break;
  case Int:
    OS << "int";
    break;
  case Range:
    OS << Low << ".." << High;
    break;
  case Enum:
    OS << "enum { ";
    llvm::interleaveComma(Enumerators, OS,
                          [&](StringRef E) { printName(OS, E); });
    OS << " }";
    break;
  case Opaque:
    OS << "opaque " << SearchSize;
    break;
  case Record:
    OS << "{ ";
    llvm::interleaveComma(Fields, OS, [&](const Field &F) {
      printName(OS, F.Name);
      OS << ": " << F.Ty->str();
    });
    OS << " }";
    break;
  case List:
    OS << "list<" << Element->str();
    if (Low != 0 || High != Unbounded)
      OS << ", " << Low << ".." << High;
    OS << '>';
    break;
  case Set:
    OS << "set<" << Element->str() << '>';
    break;
  case Map:
    OS << "map<" << Key->str() << ", " << Element->str() << '>';
    break;
  }
}

std::string Type::str() const {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  print(OS);
  return Text;
}

bool fvs::areCompatible(const Type &A, const Type &B) {
  if (&A == &B || (A.isInteger() && B.isInteger()))
    return true;
  if (A.K != B.K)
    return false;
  // A map is total, so the keys must be the same ones.
  if (A.K == Type::Map &&
      !(isSubtype(*A.Key, *B.Key) && isSubtype(*B.Key, *A.Key)))
    return false;
  return A.K == Type::Bool ||
         (A.Element && areCompatible(*A.Element, *B.Element));
}

bool fvs::isSubtype(const Type &Narrow, const Type &Wide) {
  return areCompatible(Narrow, Wide) && Wide.Low <= Narrow.Low &&
         Narrow.High <= Wide.High &&
         (!Narrow.Element || isSubtype(*Narrow.Element, *Wide.Element));
}
