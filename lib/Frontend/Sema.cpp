//===- Sema.cpp - Messages, scopes and expansions -------------------------===//

#include "Sema.h"

using namespace fvs;
using namespace fvs::frontend;

/// Nobody reads this far, and each suggestion looks at every name.
static constexpr unsigned MaxErrors = 200;

static std::string messageKey(Location Loc, const Twine &Message) {
  auto Address = reinterpret_cast<uintptr_t>(Loc.Start.getPointer());
  return (Twine(Address) + " " + Message).str();
}

std::nullptr_t Sema::error(Location Loc, const Twine &Message) {
  ++NumFailures;
  WasPrinted = !GaveUp && Printed.insert(messageKey(Loc, Message)).second;
  if (!WasPrinted)
    return nullptr;
  Diags.error(Loc, Message);
  const char *Place = Loc.Start.getPointer();
  if (ExpandedAt.isValid() && (Place < ExpandedAt.Start.getPointer() ||
                               Place >= ExpandedAt.End.getPointer()))
    Diags.note(ExpandedAt, "used here");
  GaveUp = Diags.numErrors() > MaxErrors;
  return nullptr;
}

void Sema::warning(Location Loc, const Twine &Message) {
  WasPrinted = !GaveUp && Printed.insert(messageKey(Loc, Message)).second;
  if (WasPrinted)
    Diags.warning(Loc, Message);
}

void Sema::note(Location Loc, const Twine &Message) {
  if (WasPrinted && Loc.isValid())
    Diags.note(Loc, Message);
}

std::nullptr_t Sema::giveUp(Location Loc, const Twine &Message) {
  error(ExpandedAt.isValid() ? ExpandedAt : Loc, Message);
  GaveUp = true;
  return nullptr;
}

std::nullptr_t Sema::giveUpOnDepth(Location Loc) {
  return giveUp(Loc,
                "with the definitions that it uses, this nests more than " +
                    Twine(2 * MaxNesting) + " levels deep");
}

std::nullptr_t Sema::giveUpOnSize(Location Loc) {
  return giveUp(Loc,
                "this expands to more than " + Twine(MaxExpansion) + " terms");
}

bool Sema::checkUnique(llvm::StringMap<Location> &Seen, const Node &Name) {
  auto [Entry, IsNew] = Seen.try_emplace(Name.Text, Name.nameLoc());
  if (!IsNew) {
    error(Name.nameLoc(), "'" + Name.Text + "' is declared twice");
    note(Entry->second, "the first declaration is here");
  }
  return IsNew;
}

Sema::Descent::Descent(Sema &S, Location Loc, unsigned Levels)
    : S(S), Level(S.Nesting, S.Nesting + Levels) {
  if (S.GaveUp)
    return;
  if (S.Nesting > 2 * MaxNesting)
    S.giveUpOnDepth(Loc);
  else if (S.Allowance-- == 0)
    S.giveUpOnSize(Loc);
}

Scope Sema::with(Scope S, Local L) {
  L.Outer = S.Locals;
  S.Locals = Ctx.create(L);
  return S;
}

Scope Sema::withVariable(const Scope &S, StringRef Name, const Variable *V) {
  if (!V)
    return with(S, {.Name = Name});
  return with(S,
              {.Name = Name, .Loc = V->Loc, .Val = ExprBuilder(Ctx).read(V)});
}

Scope Sema::withParameters(const Scope &S, const Event *Ev, Location Loc) {
  if (Ev->Params.empty())
    return S;
  return with(S,
              {.Loc = Loc, .Ev = Ev, .NumParams = unsigned(Ev->Params.size())});
}

const Variable *Sema::makeVariable(const Node &Name, const Type *Ty) {
  return Ty ? Ctx.create(Variable{Name.Text, Ty, Name.nameLoc()}) : nullptr;
}

bool Sema::bindFields(const Node &N, Scope &S,
                      std::vector<const Variable *> &Vars) {
  llvm::StringMap<Location> Seen;
  bool IsGood = true;
  for (const Node *F : N.all(Node::Field)) {
    const Variable *V = makeVariable(*F, declaredType(*F));
    IsGood &= checkUnique(Seen, *F) && V;
    S = withVariable(S, F->Text, V);
    Vars.push_back(V);
  }
  return IsGood;
}

const Node &Sema::unwrap(const Node &Written, Scope &S) {
  const Node *N = &Written;
  while (N->K == Node::Reference) {
    const Local *L = S.Locals;
    while (L && L->Name != N->Text &&
           !(L->Ev && findField(L->Ev->Params, N->Text)))
      L = L->Outer;
    if (!L || !L->Syntax)
      break;
    S.System = L->Closure->System;
    S.Locals = L->Closure->Locals;
    S.Within = L->Closure->Within;
    N = L->Syntax;
  }
  return *N;
}

void Sema::expand(const Node &Decl, Location Use, const Scope &S,
                  function_ref<void(Scope)> Lower) {
  Descent Level(*this, Use);
  if (!Level || Broken.contains(&Decl)) {
    ++NumFailures;
    return;
  }
  for (const Expansion *E = S.Within; E; E = E->Outer) {
    if (E->Decl != &Decl)
      continue;
    llvm::SaveAndRestore NoNote(ExpandedAt, Location());
    error(Use, "'" + Decl.Text + "' is defined in terms of itself");
    for (const Expansion *In = S.Within; In != E->Outer; In = In->Outer)
      Broken.insert(In->Decl);
    return;
  }
  llvm::SaveAndRestore Outermost(ExpandedAt,
                                 ExpandedAt.isValid() ? ExpandedAt : Use);
  Lower({.Place = S.Place,
         .May = S.May,
         .Within = Ctx.create(Expansion{&Decl, S.Within})});
}

bool Sema::bindParameters(const Node &Decl, const NameUse &Use,
                          const Scope &Caller, Scope &Inner) {
  auto Params = llvm::to_vector<4>(Decl.all(Node::Parameter));
  auto Args =
      matchArguments(Decl.Text,
                     llvm::to_vector<4>(llvm::map_range(
                         Params, [](const Node *P) { return P->Text; })),
                     Use.Arguments, Use.Loc);
  if (!Args)
    return false;
  const Scope *Closure = Ctx.create(Caller);
  for (auto [Param, Arg] : llvm::zip_equal(Params, *Args)) {
    Local L = {.Name = Param->Text, .Loc = Param->nameLoc()};
    if (Param->find(Node::Type)) {
      L.Val = convert(*Arg, Caller, declaredType(*Param));
    } else {
      L.Syntax = Arg;
      L.Closure = Closure;
    }
    Inner = with(Inner, L);
  }
  return true;
}

void Sema::checkTemplate(const Node &Decl, function_ref<void(Scope)> Lower) {
  unsigned Before = NumFailures;
  expand(Decl, {}, {.Place = "a label", .May = RuleAccess}, [&](Scope S) {
    llvm::StringMap<Location> Seen;
    for (const Node *Param : Decl.all(Node::Parameter)) {
      checkUnique(Seen, *Param);
      // What has no type yet stands for an error, which is passed on in
      // silence.
      const Variable *V = makeVariable(*Param, declaredType(*Param));
      S = V ? withVariable(S, V->Name, V)
            : with(S, {Param->Text, Param->loc()});
    }
    Lower(S);
  });
  if (NumFailures != Before)
    Broken.insert(&Decl);
}

std::optional<unsigned> frontend::findField(ArrayRef<Field> Fields,
                                            StringRef Name) {
  for (auto [I, F] : llvm::enumerate(Fields))
    if (F.Name == Name)
      return I;
  return std::nullopt;
}

SmallVector<StringRef, 4> frontend::namesOf(ArrayRef<Field> Fields) {
  return llvm::to_vector<4>(
      llvm::map_range(Fields, [](const Field &F) { return F.Name; }));
}
