//===- Syntax.cpp - Names, types and values in PVS ------------------------===//

#include "Syntax.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

/// PVS takes time quadratic in the size of an enumeration.
static constexpr size_t MaxNamedPlaces = 32;

Syntax::Syntax(Model &Sys) : Sys(Sys), L(Sys.L) {
  for (const Event *Ev : Sys.Events)
    Spelling[Ev] = Ev == Sys.Stopped ? "stopped" : Ids.global(Ev->Name);
  for (const Type *T : Sys.M.Types)
    type(*T);
  if (Sys.Places.size() <= MaxNamedPlaces)
    for (auto [I, P] : llvm::enumerate(Sys.Places))
      PlaceNames.push_back(Ids.global(P.Name.empty() ? cat("q", I) : P.Name));
  for (const Event *Ev : Sys.Events)
    for (const Field &Param : Ev->Params) {
      std::string Name = Ids.global(cat(name(*Ev), "_", Param.Name));
      Spelling[&Param] = Name;
    }
  for (const Table &T : Sys.Tables)
    TableNames.push_back(Ids.global(T.Name));
  Names Fields;
  for (const Variable *V : Sys.Variables)
    Spelling[V] = Fields.global(V->Name);
}

Syntax::Scope::~Scope() {
  while (S.Bound.size() != Size) {
    std::string Name = std::move(S.Bound.back().second);
    S.Bound.pop_back();
    // An alias may repeat a name that is still bound.
    if (!llvm::is_contained(llvm::make_second_range(S.Bound), Name))
      S.InScope.erase(Name);
  }
}

std::string Syntax::bind(const void *Key, StringRef Wanted) {
  std::string Name = Ids.local(Wanted, InScope);
  InScope.insert(Name);
  Bound.emplace_back(Key, Name);
  return Name;
}

std::string Syntax::nameOf(const void *Key) const {
  for (const auto &[Owner, Name] : llvm::reverse(Bound))
    if (Owner == Key)
      return Name;
  return "";
}

Texts Syntax::bindAll(ArrayRef<const Variable *> Vars) {
  for (const Variable *V : Vars) {
    type(*V->Ty);
    bind(V, V->Name);
  }
  return declarations(Vars);
}

Texts Syntax::declarations(ArrayRef<const Variable *> Vars) {
  Texts Result;
  for (const Variable *V : Vars)
    Result.push_back(cat(nameOf(V), ": ", type(*V->Ty)));
  return Result;
}

Texts Syntax::namesOf(ArrayRef<const Variable *> Vars) const {
  Texts Result;
  for (const Variable *V : Vars)
    Result.push_back(nameOf(V));
  return Result;
}

std::string Syntax::place(StateId S) const {
  return hasNamedPlaces() ? PlaceNames[S] : cat(S);
}

std::string Syntax::declareType(const Type &T) {
  std::string Name = Ids.global(T.Name.empty() ? "Unnamed" : T.Name);
  Texts Parts;
  if (T.K == Type::Enum) {
    for (const StringRef &Enumerator : T.Enumerators)
      Parts.push_back(Spelling[&Enumerator] = Ids.global(Enumerator));
    Prelude.declare(cat(Name, ": TYPE = {", llvm::join(Parts, ", "), "}"));
    return Name;
  }
  if (T.K != Type::Record) {
    Prelude.comment(T.K == Type::Opaque
                        ? "Any number of values, compared only for equality."
                        : cat("From ", T.Low, " to ", T.High, "."));
    Prelude.declare(cat(Name, ": TYPE = int"));
    return Name;
  }
  Names Fields;
  Texts Bound, Left, Right, Same;
  for (auto [I, F] : llvm::enumerate(T.Fields)) {
    std::string Ty = type(*F.Ty), Field = Spelling[&F] = Fields.global(F.Name);
    Parts.push_back(cat(Field, ": ", Ty));
    Bound.push_back(cat("i_", I, ", k_", I, ": ", Ty));
    Left.push_back(cat(Field, " := i_", I));
    Right.push_back(cat(Field, " := k_", I));
    Same.push_back(cat("i_", I, " = k_", I));
  }
  if (Parts.empty())
    Unsupported = "it has a record with no fields";
  Prelude.declare(cat(Name, ": TYPE = [# ", llvm::join(Parts, ", "), " #]"));
  Rewrites.push_back(Ids.global(Name + "_equal"));
  Prelude.lemma(
      Rewrites.back(),
      quantify("FORALL", Bound,
               cat("((# ", llvm::join(Left, ", "), " #) = (# ",
                   llvm::join(Right, ", "), " #)) = (", allOf(Same), ")")),
      "(then (skosimp) (iff) (spread (split 1) ((then (flatten) "
      "(decompose-equality) (assert)) (then (flatten) (replace*) "
      "(assert)))))");
  return Name;
}

std::string Syntax::type(const Type &T) {
  switch (T.K) {
  case Type::Bool:
    return "bool";
  case Type::List:
    return cat("list[", type(*T.Element), "]");
  case Type::Set:
    return cat("set[", type(*T.Element), "]");
  case Type::Map:
    return cat("[", type(*T.Key), " -> ", type(*T.Element), "]");
  default:
    if (T.K == Type::Int || (T.K == Type::Range && T.Name.empty()))
      return "int";
    if (!Spelling.count(&T)) {
      std::string Name = declareType(T);
      Spelling[&T] = Name;
    }
    return Spelling[&T];
  }
}

std::string Syntax::value(const Type &T, Value V) {
  Context &Ctx = L.Ctx;
  std::string Ty = type(T);
  if (T.K == Type::Bool)
    return V ? "TRUE" : "FALSE";
  if (T.K == Type::Enum)
    return Spelling[&T.Enumerators[V]];
  if (T.isInteger())
    return V < 0 ? cat("(", V, ")") : cat(V);
  if (T.K != Type::Opaque)
    return expr(L.spellOut(T, V), Tightest);
  std::string &Name = Constants[{&T, V}];
  if (Name.empty()) {
    Name = Ids.global(
        cat(Ty, "_", V == Context::FreshOpaque ? "unnamed" : Ctx.text(V)));
    Prelude.declare(cat(Name, ": ", Ty, " = ", V));
  }
  return Name;
}

std::string Syntax::event(const Event &Ev, ArrayRef<const Expr *> Args) {
  Texts Parts;
  for (const Expr *Arg : Args)
    Parts.push_back(expr(Arg));
  return cat(name(Ev), arguments(Parts));
}

std::string Syntax::function(const Function &F) {
  if (!Spelling.count(&F)) {
    std::string Name = Ids.global(F.Name);
    Scope Inner(*this);
    std::string Params = arguments(bindAll(F.Params));
    Prelude.declare(
        cat(Name, Params, ": ", type(*F.Body->Ty), " =\n  ", expr(F.Body)));
    Spelling[&F] = Name;
  }
  return Spelling[&F];
}

std::string Syntax::typeTest(const Type &T) {
  if (!TypeTests.count(&T)) {
    std::string Name = Ids.global(cat("is_", T.str())) + "?";
    Scope Inner(*this);
    const Variable *X = L.variable("x", &T);
    std::string Params = arguments(bindAll(X)), Body;
    if (T.K == Type::Set) {
      const Variable *Y = L.variable("y", T.Element);
      Texts Member = bindAll(Y);
      Body = quantify("FORALL", Member,
                      cat(nameOf(X), "(", nameOf(Y), ") IMPLIES ",
                          expr(L.typed(L.read(Y), *T.Element))));
    } else {
      Texts Options;
      for (Value V : L.Ctx.allValues(T))
        Options.push_back(cat(nameOf(X), " = ", value(T, V)));
      Body = anyOf(Options);
    }
    Prelude.declare(cat(Name, Params, ": bool = ", Body));
    TypeTests[&T] = Name;
  }
  return TypeTests[&T];
}
