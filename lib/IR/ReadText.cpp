//===- ReadText.cpp - Reading the declarations of .air text ---------------===//

#include "TextReader.h"
#include "TextSyntax.h"
#include "fvs/IR/Text.h"
#include "fvs/IR/Verifier.h"
#include "llvm/ADT/DenseSet.h"

using namespace fvs;
using namespace fvs::air;

namespace {

/// Compares a declaration with one that the module has, up to the identity of
/// what they bind.
class Comparison {
public:
  bool params(ArrayRef<const Variable *> A, ArrayRef<const Variable *> B) {
    return std::ranges::equal(A, B, [&](const Variable *X, const Variable *Y) {
      Partners[X] = Y;
      return sameType(*X->Ty, *Y->Ty);
    });
  }

  bool exprs(const Expr *A, const Expr *B) {
    if (!A || !B)
      return A == B;
    if (A->K != B->K || (bindsVariable(A->K) && !params(A->Var, B->Var)))
      return false;
    auto Same = [&](const Expr *X, const Expr *Y) { return exprs(X, Y); };
    return sameType(*A->Ty, *B->Ty) && A->Imm == B->Imm && A->Text == B->Text &&
           (A->Var == B->Var || Partners.lookup(A->Var) == B->Var) &&
           (!A->Ev || A->Ev->Name == B->Ev->Name) && A->Sig == B->Sig &&
           (A->Fn == B->Fn || functions(*A->Fn, *B->Fn)) &&
           std::ranges::equal(A->Ops, B->Ops, Same);
  }

  bool functions(const Function &A, const Function &B) {
    return params(A.Params, B.Params) && exprs(A.Body, B.Body);
  }

  bool events(const Event &A, const Event &B) {
    return sameDefinition({.Fields = A.Params}, {.Fields = B.Params}) &&
           A.Sender.P == B.Sender.P && A.Receiver.P == B.Receiver.P &&
           exprs(A.Sender.Index, B.Sender.Index) &&
           exprs(A.Receiver.Index, B.Receiver.Index);
  }

private:
  llvm::DenseMap<const Variable *, const Variable *> Partners;
};

} // namespace

void Reader::disagree(const Reference &Ref) {
  fail(Ref.Loc, "'" + Ref.Key + "' was declared differently before");
}

void Reader::readTypeDeclaration() {
  Reference Ref = readReference();
  expect("=");
  Type New = readDefinition();
  New.Name = Ref.Name;
  New.Loc = Ref.Loc;
  const Type *T = Types.lookup(Ref.Key);
  if (!T && !Ref.IsNumbered)
    T = ModuleTypes.lookup(Ref.Name);
  auto Twin = llvm::find_if(Unclaimed, [&](const Type *Old) {
    return Old->Name == New.Name && sameDefinition(*Old, New);
  });
  if (!T && Ref.IsNumbered && Twin != Unclaimed.end()) {
    T = *Twin;
    Unclaimed.erase(Twin);
  }
  if (T && !sameDefinition(*T, New))
    return disagree(Ref);
  if (!T) {
    T = Ctx.create(New);
    if (!Ref.IsNumbered)
      M.Types.push_back(ModuleTypes[Ref.Name] = T);
  }
  Types[Ref.Key] = T;
  if (T->K == Type::Opaque && accept("{"))
    readList("}", [&] {
      Location Loc = Tok.location();
      if (!Ctx.nameOpaque(*T, Ctx.opaque(readText())))
        fail(Loc, "the values of '" + Ref.Key +
                      "' were fixed by an earlier automaton, without this one");
    });
}

void Reader::readFunction() {
  Scope Params(*this);
  Reference Ref = readReference();
  Function *New = Ctx.create(Function{Ref.Name, Ref.Loc, bindParams()});
  expect("=");
  New->Body = readExpr();
  const Function *Old =
      Ref.IsNumbered ? nullptr : ModuleFunctions.lookup(Ref.Name);
  if (Old && !Comparison().functions(*Old, *New))
    return disagree(Ref);
  if (!Old && !Ref.IsNumbered)
    M.Functions.push_back(ModuleFunctions[Ref.Name] = New);
  Functions[Ref.Key] = Old ? Old : New;
}

void Reader::readPeer() {
  Reference Ref = readReference();
  Peer New = {Ref.Name, Ref.Loc};
  if (accept("[")) {
    New.IndexTy = readType();
    expect("]");
  }
  const Peer *Old = M.Symbols.findPeer(New.Name);
  if (!Old)
    M.Symbols.add(Ctx.create(New));
  else if (Old->IndexTy && New.IndexTy ? !sameType(*Old->IndexTy, *New.IndexTy)
                                       : Old->IndexTy != New.IndexTy)
    disagree(Ref);
}

Endpoint Reader::readEndpoint() {
  Reference Ref = readReference();
  Endpoint End = {M.Symbols.findPeer(Ref.Name)};
  if (!End.P)
    fail(Ref.Loc, "unknown peer '" + Ref.Key + "'");
  if (accept("[")) {
    End.Index = readExpr();
    expect("]");
  }
  return End;
}

void Reader::readEventDeclaration(bool IsInternal) {
  expect("@");
  Reference Ref = readReference();
  Event *New = Ctx.create(
      Event{.Name = Ref.Name, .Loc = Ref.Loc, .IsInternal = IsInternal});
  if (accept("("))
    New->Params = readFields(")");
  Events[Ref.Key] = New;
  if (IsInternal)
    return;
  if (accept("from"))
    New->Sender = readEndpoint();
  if (accept("to"))
    New->Receiver = readEndpoint();
  const Event *Old = M.Symbols.findEvent(Ref.Name);
  if (!Old)
    return M.Symbols.add(New);
  Events[Ref.Key] = Old;
  if (!Comparison().events(*Old, *New))
    disagree(Ref);
}

void Reader::readSignal() {
  Scope Params(*this);
  std::optional<unsigned> K = acceptAny(SignalNames);
  if (!K)
    return expected("'free', 'derived', 'ghost' or 'defined'");
  expect("$");
  Reference Ref = readReference();
  Signal *New = Ctx.create(Signal{.K = Signal::Kind(*K),
                                  .Name = Ref.Name,
                                  .Loc = Ref.Loc,
                                  .Params = bindParams()});
  expect(":");
  New->Ty = readType();
  const Signal *Old = M.Symbols.findSignal(Ref.Name);
  if (!Old)
    M.Symbols.add(New);
  else if (Old->K != New->K || !sameType(*Old->Ty, *New->Ty) ||
           !Comparison().params(Old->Params, New->Params))
    return disagree(Ref);
  Signals[Ref.Key] = Old ? Old : New;
  if (New->K == Signal::DefinedGhost)
    Undefined.try_emplace(Ref.Key, New, Bound);
}

void Reader::readGhostDefinition() {
  Scope Params(*this);
  expect("$");
  Reference Ref = readReference();
  auto Entry = Undefined.find(Ref.Key);
  if (Entry == Undefined.end())
    return fail(Ref.Loc,
                "'" + Ref.Key + "' is no ghost that awaits a definition");
  Signal &New = *Entry->second.first;
  Bound = std::move(Entry->second.second);
  Undefined.erase(Entry);
  expect("=");
  New.Initial = readExpr();
  expect("{");
  while (accept("on")) {
    const Expr *When = readExpr();
    expect("then");
    New.Clauses.push_back({When, readExpr()});
  }
  expect("}");

  const Signal &Old = *Signals[Ref.Key];
  Comparison Same;
  auto SameClause = [&](GhostClause A, GhostClause B) {
    return Same.exprs(A.When, B.When) && Same.exprs(A.Val, B.Val);
  };
  if (!Same.params(Old.Params, New.Params) ||
      !Same.exprs(Old.Initial, New.Initial) ||
      !std::ranges::equal(Old.Clauses, New.Clauses, SameClause))
    disagree(Ref);
}

void Reader::readPredicates() {
  Scope Unknowns(*this);
  bindParams();
  expect("{");
  while (accept("?")) {
    readInteger(Predicates.size(), Predicates.size());
    expect("=");
    Predicates.push_back(readExpr());
  }
  expect("}");
}

bool Reader::readDeclaration() {
  if (accept("names")) {
    expect("(");
    readList(")", [&] { Ctx.opaque(readText()); });
  } else if (accept("type")) {
    readTypeDeclaration();
  } else if (accept("fn")) {
    readFunction();
  } else if (accept("peer")) {
    readPeer();
  } else if (Tok.is("event") || Tok.is("action")) {
    readEventDeclaration(advance().is("action"));
  } else if (accept("signal")) {
    readSignal();
  } else if (accept("define")) {
    readGhostDefinition();
  } else if (accept("predicates")) {
    readPredicates();
  } else {
    return false;
  }
  return true;
}

/// Takes note of what earlier files have declared.
void Reader::adoptModule() {
  llvm::DenseSet<const Type *> Seen(M.Types.begin(), M.Types.end());
  auto AddUnclaimed = [&](const Type &T) {
    if (isNominal(T) && Seen.insert(&T).second)
      Unclaimed.push_back(&T);
  };
  for (const Type *T : M.Types) {
    ModuleTypes[T->Name] = T;
    T->walk(AddUnclaimed);
  }
  for (const Function *F : M.Functions)
    ModuleFunctions[F->Name] = F;
  for (const Event *E : M.Symbols.events())
    for (const Field &F : E->Params)
      F.Ty->walk(AddUnclaimed);
  for (const Signal *S : M.Symbols.signals())
    S->Ty->walk(AddUnclaimed);
  for (const std::unique_ptr<Unit> &U : M.Units)
    Units[U->Name] = U.get();
}

Error Reader::read() {
  adoptModule();
  if (!accept("air"))
    expected("'air " + Twine(Version) + "' at the start of an IR file");
  Location Loc = Tok.location();
  if (Value Found = readInteger(); Found != Version)
    fail(Loc, "this is version " + Twine(Found) +
                  " of the IR's text form, and fvs reads version " +
                  Twine(Version));
  while (readDeclaration())
    ;
  if (accept("order")) {
    expect("(");
    readList(")", [&] { readDimension(Tok.is("@") ? readEvent() : nullptr); });
  }
  while (accept("label")) {
    expect("^");
    readInteger(NamedLabels.size() + 1, NamedLabels.size() + 1);
    expect("=");
    NamedLabels.push_back(readLabel());
  }
  while (std::optional<unsigned> Purpose = acceptAny(RoleNames))
    readUnit(Role(*Purpose));
  if (Tok.K != Token::End)
    expected("a declaration or a unit; declarations come first");
  return takeError();
}

Error fvs::readModule(Module &M, Diagnostics &Diags, StringRef Text) {
  if (Error E = Reader(M, Text).read())
    return E;
  return verifyModule(M);
}
