//===- Import.cpp - Moving a graph to another module ----------------------===//

#include "fvs/Transforms/Import.h"
#include "fvs/IR/ParseStep.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;

/// The types that \p Parts have and hold, in full. Each is added to \p Seen.
static std::string describe(ArrayRef<const Type *> Parts,
                            llvm::SetVector<const Type *> &Seen) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  for (const Type *Part : Parts)
    Part->walk([&](const Type &T) {
      Seen.insert(&T);
      T.print(OS << ' ', true);
    });
  return Text;
}

static SmallVector<const Type *> typesOf(const Event &E) {
  return llvm::to_vector(
      llvm::map_range(E.Params, [](const Field &F) { return F.Ty; }));
}

static SmallVector<const Type *> typesOf(const Signal &S) {
  SmallVector<const Type *> Types = {S.Ty};
  for (const Variable *Param : S.Params)
    Types.push_back(Param->Ty);
  return Types;
}

/// Makes each name that \p T has in \p From a value of \p Same in \p To.
static Error shareNames(Context &From, const Type &T, Context &To,
                        const Type &Same) {
  for (Value V : From.namedValues(T).vec())
    if (!To.nameOpaque(Same, To.opaque(From.text(V))))
      return inputError(Same.Loc, "the values of '" + Same.Name +
                                      "' are listed here, and the other file "
                                      "names one more: \"" +
                                      From.text(V) + "\"");
  return Error::success();
}

Error fvs::importAlphabet(Module &From, Module &To) {
  llvm::SetVector<const Type *> Theirs, Ours;
  auto Import = [&](const auto *Given, const auto *Known, bool IsOtherKind,
                    auto Add) -> Error {
    std::string Types = describe(typesOf(*Given), Theirs);
    if (IsOtherKind || (Known && describe(typesOf(*Known), Ours) != Types))
      return inputError(Known ? Known->Loc : Location(),
                        "the two files declare '" + Given->Name +
                            "' differently, so their steps cannot be matched");
    if (!Known)
      Add();
    return Error::success();
  };
  for (const Event *E : From.Symbols.events())
    if (Error Bad = Import(E, To.Symbols.findEvent(E->Name),
                           To.Symbols.findSignal(E->Name), [&] {
                             To.Symbols.add(To.Ctx.create<Event>(
                                 {E->Name, {}, E->Params}));
                           }))
      return Bad;
  for (const Signal *S : From.Symbols.signals()) {
    const Signal *Known = To.Symbols.findSignal(S->Name);
    if (S->isGhost())
      continue;
    if (Error Bad =
            Import(S, Known,
                   To.Symbols.findEvent(S->Name) || (Known && Known->isGhost()),
                   [&] { To.Symbols.add(S); }))
      return Bad;
  }

  for (const Type *T : Theirs) {
    if (T->K != Type::Opaque)
      continue;
    for (const Type *Same : Ours)
      if (Same->K == Type::Opaque && Same->Name == T->Name)
        if (Error E = llvm::joinErrors(shareNames(From.Ctx, *T, To.Ctx, *Same),
                                       shareNames(To.Ctx, *Same, From.Ctx, *T)))
          return E;
    // The declarations that were added keep this type.
    if (Error E = shareNames(From.Ctx, *T, To.Ctx, *T))
      return E;
  }
  return Error::success();
}

/// The text of \p Test, and all that this leaves out: types, the positions of
/// arguments, which variable a name means, and the bodies of functions.
static std::string meaningOf(Context &Ctx, const Expr &Test) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  llvm::SetVector<const Expr *> Bodies;
  llvm::SetVector<const Type *> Types;
  llvm::DenseMap<const Variable *, size_t> Numbers;
  auto AddVariable = [&](const Variable *Var) {
    OS << " $" << Numbers.try_emplace(Var, Numbers.size()).first->second;
  };
  Bodies.insert(&Test);
  for (size_t Next = 0; Next != Bodies.size();) {
    const Expr *Body = Bodies[Next++];
    OS << '\n' << Body->str(Ctx);
    Body->walk([&](const Expr &E) {
      OS << ' ' << int(E.K) << describe(E.Ty, Types);
      if (E.K == Expr::Argument || E.K == Expr::Field || E.K == Expr::With)
        OS << " #" << E.Imm;
      if (E.Var)
        AddVariable(E.Var);
      if (E.Fn && Bodies.insert(E.Fn->Body))
        llvm::for_each(E.Fn->Params, AddVariable);
    });
  }
  return Text;
}

namespace {

class Translation {
public:
  Translation(Module &From, Module &To)
      : From(From), To(To), Parser(To.Ctx, To.Symbols) {}
  Error addDimension(DimId D);
  Label translate(Label L);

private:
  Expected<Value> value(const Type &Old, Value V, const Type &New) {
    return Parser.parseValue(New, From.Ctx.str(Old, V));
  }
  Label test(DimId D, Diagram::Interval Values);

  Module &From, &To;
  StepParser Parser;
  struct Image {
    DimId Dim = 0;
    /// The new number of each old one; empty if they are the same.
    std::vector<Value> Codes;
  };
  llvm::DenseMap<DimId, Image> Images;
  Diagram::Memo Done;
};

} // namespace

Error Translation::addDimension(DimId D) {
  const Dimension &Old = From.Labels.describe(D);
  Image &New = Images[D];
  if (Old.K == Dimension::EventChoice) {
    for (const Event *E : From.Symbols.events())
      New.Codes.push_back(To.Symbols.findEvent(E->Name)->Index);
    return Error::success();
  }
  auto TooMany = [&] {
    return limitError("'" + From.Labels.name(D) +
                      "' has too many cases to match with the other file's");
  };
  if (Old.K == Dimension::Predicate) {
    std::string Meaning = meaningOf(From.Ctx, *Old.Test);
    for (New.Dim = 0; New.Dim != To.Labels.numDimensions(); ++New.Dim)
      if (const Expr *Test = To.Labels.describe(New.Dim).Test;
          Test && meaningOf(To.Ctx, *Test) == Meaning)
        return Error::success();
    return TooMany();
  }

  if (Old.Ev) {
    New.Dim = To.Labels.argument(*To.Symbols.findEvent(Old.Ev->Name), Old.Param,
                                 Old.Path);
  } else {
    const Signal &S = *To.Symbols.findSignal(Old.Sig->Name);
    SmallVector<Value> Args(Old.Args.begin(), Old.Args.end());
    for (auto [Arg, Before, After] :
         llvm::zip_equal(Args, Old.Sig->Params, S.Params))
      if (Error E = value(*Before->Ty, Arg, *After->Ty).moveInto(Arg))
        return E;
    New.Dim = To.Labels.observation(S, Args, Old.Path);
  }
  if (Old.Ty->isInterval())
    return Error::success();
  const Type &T = *To.Labels.describe(New.Dim).Ty;
  if (!From.Ctx.canList(*Old.Ty) ||
      From.Ctx.countValues(*Old.Ty) != To.Ctx.countValues(T))
    return TooMany();
  for (Value V : From.Ctx.allValues(*Old.Ty)) {
    Expected<Value> Same = value(*Old.Ty, V, T);
    if (!Same)
      return Same.takeError();
    std::optional<Value> Code = To.Labels.encode(New.Dim, *Same);
    if (!Code)
      return TooMany();
    New.Codes.push_back(*Code);
  }
  return Error::success();
}

Label Translation::test(DimId D, Diagram::Interval Values) {
  const Image &New = Images[D];
  if (New.Codes.empty() && D != Letters::EventDim)
    return To.Labels.between(New.Dim, Values.Low, Values.High);
  // The values past the last event are the other step: all that is left.
  bool IsOpen = Values.High >= Value(New.Codes.size());
  ArrayRef<Value> Codes =
      IsOpen
          ? ArrayRef(New.Codes).take_front(Values.Low)
          : ArrayRef(New.Codes).slice(Values.Low, Values.High - Values.Low + 1);
  SmallVector<Label> Parts;
  for (Value Code : Codes)
    Parts.push_back(To.Labels.equals(New.Dim, Code));
  Label Any = To.Labels.disjoin(Parts);
  return IsOpen ? To.Labels.negate(Any) : Any;
}

Label Translation::translate(Label L) {
  if (L <= InternalLabel)
    return L;
  if (auto It = Done.find(L); It != Done.end())
    return It->second;
  SmallVector<Label> Parts;
  for (auto [I, A] : llvm::enumerate(From.Labels.arcs(L)))
    if (A.Child != FalseLabel)
      Parts.push_back(To.Labels.conjoin(
          test(From.Labels.dimension(L), From.Labels.values(L, I)),
          translate(A.Child)));
  Label Result = To.Labels.disjoin(Parts);
  return Done[L] = Result;
}

Error fvs::importLabels(Module &From, Module &To, Graph &G) {
  Translation Labels(From, To);
  for (DimId D : From.Labels.support(G.labels()))
    if (Error E = Labels.addDimension(D))
      return E;
  for (Graph::Arc &A : G.mutableArcs())
    A.On = Labels.translate(A.On);
  return Error::success();
}
