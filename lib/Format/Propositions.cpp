//===- Propositions.cpp - What the name of a proposition means ------------===//

#include "Bulk.h"
#include "fvs/IR/ParseStep.h"

using namespace fvs;

/// The dimension that \p Text names, as Letters::name() would. Text is left at
/// what follows. It gives nothing if the name at its head is not declared.
static Expected<std::optional<DimId>> readDimension(Module &M,
                                                    StringRef &Text) {
  Lexer Lex(Text);
  Token Head = Lex.next(), Next = Lex.next();
  const Event *E = M.Symbols.findEvent(Head.isName() ? Head.value() : "");
  const Signal *S = M.Symbols.findSignal(Head.isName() ? Head.value() : "");
  if (E ? !Next.is(".") || E->Params.empty()
        : !S || (S->Ty->K == Type::Bool && S->Params.empty()))
    return std::nullopt;

  SignalValue Instance = {S};
  if (!E && !S->Params.empty()) {
    for (int Depth = 0; Next.K != Token::End; Next = Lex.next()) {
      Depth += Next.is("(") - Next.is(")");
      if (!Depth)
        break;
    }
    StringRef Call = Text.take_front(Next.Text.end() - Text.begin());
    if (Error Bad =
            StepParser(M.Ctx, M.Symbols).parseSignal(Call).moveInto(Instance))
      return Bad;
    Next = Lex.next();
  }
  const Type *T = E ? nullptr : S->Ty;
  SmallVector<Value> Path;
  for (; Next.is("."); Next = Lex.next()) {
    ArrayRef<Field> Fields = T ? ArrayRef(T->Fields) : ArrayRef(E->Params);
    Token Name = Lex.next();
    const Field *F = llvm::find_if(Fields, [&](const Field &Candidate) {
      return Name.isName() && Candidate.Name == Name.value();
    });
    if (F == Fields.end())
      return inputError("there is no field '" + Name.Text + "'");
    Path.push_back(F - Fields.begin());
    T = F->Ty;
  }
  if (T->K == Type::Record)
    return inputError("a record must be tested field by field");
  if (!E && S->K == Signal::DefinedGhost)
    return inputError("only a rule can read a defined ghost");
  Text = Next.K == Token::End
             ? StringRef()
             : Text.drop_front(Next.Text.begin() - Text.begin());
  return E ? M.Labels.argument(*E, Path[0], ArrayRef(Path).drop_front())
           : M.Labels.observation(*S, Instance.Args, Path);
}

/// The letters in which \p D passes \p Test, such as "== red" or "in 1..5".
static Expected<Label> readTest(Module &M, DimId D, StringRef Test) {
  Letters &L = M.Labels;
  const Type &T = *L.describe(D).Ty;
  if (Test.empty() && T.K == Type::Bool)
    return L.equals(D, 1);
  StringRef Texts[2];
  if (Test.consume_front("=="))
    Texts[0] = Texts[1] = Test;
  else if (T.isInteger() && Test.consume_front(">="))
    Texts[0] = Test;
  else if (T.isInteger() && Test.consume_front("<="))
    Texts[1] = Test;
  else if (Test.consume_front("in "))
    std::tie(Texts[0], Texts[1]) = Test.split("..");
  if (Test.empty() || (Texts[0].empty() && Texts[1].empty()))
    return inputError("expected a test such as '" + L.name(D) + " == value'");
  Value Bounds[2] = {INT64_MIN, INT64_MAX};
  for (auto [Text, Bound] : llvm::zip_equal(Texts, Bounds)) {
    if (Text.empty())
      continue;
    Expected<Value> V = StepParser(M.Ctx, M.Symbols).parseValue(T, Text);
    if (!V)
      return V.takeError();
    std::optional<Value> Code = L.encode(D, *V);
    if (!Code)
      return inputError("no file names the value " + Text.trim());
    Bound = *Code;
  }
  return L.between(D, Bounds[0], Bounds[1]);
}

Expected<Label> fvs::readProposition(Module &M, StringRef Name, Location Loc) {
  Letters &L = M.Labels;
  if (const Event *E = M.Symbols.findEvent(Name))
    return L.event(E);
  const Signal *S = M.Symbols.findSignal(Name);
  if (S && S->K == Signal::DefinedGhost)
    return inputError("only a rule can read a defined ghost");
  if (S && S->Ty->K == Type::Bool && S->Params.empty())
    return L.signalIs(*S, {}, 1);

  StringRef Test = Name;
  Expected<std::optional<DimId>> D = readDimension(M, Test);
  if (!D)
    return D.takeError();
  if (*D) {
    Expected<Label> Holds = readTest(M, **D, Test);
    const Event *E = L.describe(**D).Ev;
    return Holds && E ? L.conjoin(L.event(E), *Holds) : std::move(Holds);
  }
  Lexer Lex(Name);
  Token Head = Lex.next();
  const Event *E = M.Symbols.findEvent(Head.isName() ? Head.value() : "");
  if (E && !E->Params.empty() && Lex.next().is("(")) {
    Expected<Step> Parsed = StepParser(M.Ctx, M.Symbols).parseStep(Name);
    if (!Parsed)
      return Parsed.takeError();
    return L.step(*Parsed);
  }
  if (Name.empty() || S)
    return inputError("expected the name of an event or of a Boolean signal");
  if (llvm::any_of(Name, endsLine))
    return inputError("a name cannot hold a line break");
  auto *New = M.Ctx.create<Signal>(
      {.Name = M.Ctx.save(Name), .Loc = Loc, .Ty = M.Ctx.boolType()});
  M.Symbols.add(New);
  return L.signalIs(*New, {}, 1);
}
