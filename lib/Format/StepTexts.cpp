//===- StepTexts.cpp - Labels that are written as steps -------------------===//

#include "StepTexts.h"
#include "fvs/Engine/Sampling.h"

using namespace fvs;

static constexpr size_t MostStepsListed = 1 << 14;

/// Undoes the escapes \xHH, which keep blanks out of AT&T text.
static std::string unescape(StringRef Text) {
  std::string Result;
  while (!Text.empty()) {
    unsigned Code = 0;
    bool IsEscape = Text.size() >= 4 && Text.starts_with("\\x") &&
                    !Text.substr(2, 2).getAsInteger(16, Code) && Code &&
                    Code < 0x80;
    Result += IsEscape ? char(Code) : Text[0];
    Text = Text.drop_front(IsEscape ? 4 : 1);
  }
  return Result;
}

const Event *fvs::declareEvent(Module &M, StringRef Name, Location Loc) {
  auto *New = M.Ctx.create<Event>({M.Ctx.save(Name), Loc});
  M.Symbols.add(New);
  return New;
}

Expected<Label> StepReader::resolve(StringRef Text, Location Loc) {
  bool IsATT = Format == AutomatonFormat::ATT;
  if (IsATT ? Text == "0" || Text == "<eps>" || Text == "@0@" ||
                  Text == "@_EPSILON_SYMBOL_@"
            : Text == "i" || Text == "tau")
    return InternalLabel;
  if (IsATT && (Text == "@_IDENTITY_SYMBOL_@" || Text == "@_UNKNOWN_SYMBOL_@"))
    return inputError("this stands for any symbol outside an alphabet that the "
                      "file does not list; in foma, name the symbols for '?'");
  if (Text == "_")
    return M.Labels.event(nullptr);
  std::string Name = IsATT ? unescape(Text) : Text.str();
  if (const Event *E = M.Symbols.findEvent(Name))
    return M.Labels.event(E);

  Lexer Lex(Name);
  Token Head = Lex.next(), Second = Lex.next();
  const Event *E = Head.isName() ? M.Symbols.findEvent(Head.value()) : nullptr;
  if (Second.is("(") ? E && !E->Params.empty()
                     : Second.is("{") && (E || Head.is("_")) &&
                           !M.Symbols.signals().empty()) {
    // A parser knows the events that there were when it was made.
    if (!Parser || (E && E->Index >= EventsParsed)) {
      Parser.emplace(M.Ctx, M.Symbols);
      EventsParsed = M.Symbols.events().size();
    }
    Expected<Step> Parsed = Parser->parseStep(Name);
    if (!Parsed)
      return Parsed.takeError();
    if (Label Letter = M.Labels.step(*Parsed); Letter != FalseLabel)
      return Letter;
    return inputError("a value is not among those that a search gives its "
                      "type; name it in the file that declares the event");
  }
  if (Head.K == Token::QuotedName && Head.Text == Name)
    Name = Head.value();
  if (Name.empty())
    return inputError("an event needs a name");
  if (llvm::any_of(Name, endsLine))
    return inputError("a name cannot hold a line break");
  if (M.Symbols.findSignal(Name))
    return inputError("this is a signal, and a label must be an event");
  E = M.Symbols.findEvent(Name);
  return M.Labels.event(E ? E : declareEvent(M, Name, Loc));
}

Label StepReader::readNew(StringRef Text) {
  Label Meaning = FalseLabel;
  if (Error E = resolve(Text, locationOf(Text)).moveInto(Meaning)) {
    FailedAt = locationOf(Text);
    Failure = ("in the label '" + Text + "': " + toString(std::move(E))).str();
  }
  Known.add(Text, Meaning);
  return Meaning;
}

std::string fvs::spellStep(Context &Ctx, const Step &S) {
  if (S.Ev && S.Args.empty() && S.Signals.empty())
    return S.Ev->Name.str();
  std::string Text = Step{S.Ev, S.Args}.str(Ctx);
  llvm::raw_string_ostream OS(Text);
  for (auto [I, V] : llvm::enumerate(S.Signals)) {
    printInstance(OS << (I ? ',' : '{'), Ctx, V.Sig->Name, V.Sig->Params,
                  V.Args);
    Ctx.print(OS << '=', *V.Sig->Ty, V.Val);
  }
  return S.Signals.empty() ? Text : Text + '}';
}

Expected<StepTexts>
fvs::listSteps(Module &M, const Automaton &A,
               function_ref<std::string(const Step &)> Spell) {
  Letters &L = M.Labels;
  std::vector<Label> Labels = A.G.labels();
  std::vector<SignalValue> Shown;
  for (DimId D : L.support(Labels)) {
    const Dimension &Meaning = L.describe(D);
    if (Meaning.Test)
      return inputError(A.Loc, "the steps at which '" + L.name(D) +
                                   "' holds cannot be listed");
    if (Meaning.isGhost())
      return inputError(A.Loc,
                        "this format has no ghosts; run project<ghosts>");
    // A system's own signals describe its states, and are not part of a step.
    if (Meaning.Sig && Meaning.Sig->K == Signal::Derived && A.isSystem())
      continue;
    if (Meaning.Sig && llvm::none_of(Shown, [&](const SignalValue &V) {
          return V.Sig == Meaning.Sig && V.Args == Meaning.Args;
        }))
      Shown.push_back({Meaning.Sig, Meaning.Args});
  }

  StepTexts Texts;
  for (Label On : Labels) {
    auto &List = Texts[On];
    for (Label Left = On; Left != FalseLabel;) {
      std::optional<Step> Sample = sampleStep(M, Left);
      Label Those = FalseLabel;
      if (Sample) {
        for (SignalValue &V : Shown)
          V.Val = Sample->valueOf(M.Ctx, *V.Sig, V.Args);
        Sample->Signals = Shown;
        Those = L.conjoin(Left, L.step(*Sample));
      }
      size_t Listed =
          Sample && Sample->Args.empty() && Shown.empty() ? 0 : List.size();
      if (Those == FalseLabel || Listed >= MostStepsListed)
        return inputError(A.Loc, "an edge of '" + A.Name +
                                     "' allows more than " +
                                     Twine(MostStepsListed) +
                                     " steps, and this format lists each; "
                                     "write HOA, or hide signals first");
      List.push_back(Spell(*Sample));
      Left = L.subtract(Left, Those);
    }
  }
  return Texts;
}
