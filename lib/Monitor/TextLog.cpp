//===- TextLog.cpp - Logs with a step on each line ------------------------===//

#include "LogBuilder.h"

using namespace fvs;

/// Moves \p Text past `loop:`, if it starts so.
static bool consumeLoop(StringRef &Text) {
  StringRef Rest = Text;
  if (!Rest.consume_front_insensitive("loop") || !Rest.ltrim().starts_with(":"))
    return false;
  Text = Rest.ltrim().drop_front().ltrim();
  return true;
}

static Error addStep(LogBuilder &Out, uint64_t Line, StringRef Text) {
  if (Error E = checkText(Text))
    return E;
  std::string Undeclared;
  Expected<Step> Parsed = Out.Parser.parseStep(Text, &Undeclared);
  if (!Parsed) {
    // People leave out the backticks around a name with spaces.
    const Event *Named =
        llvm::expectedToOptional(Out.Parser.findEvent(Text.split('#').first))
            .value_or(nullptr);
    if (!Named || !Named->Params.empty())
      return Parsed.takeError();
    llvm::consumeError(Parsed.takeError());
    Parsed = Step{.Ev = Named};
    Undeclared.clear();
  }
  uint32_t Column = Parsed->Ev ? Parsed->Ev->Index : Out.otherColumn();
  if (!Undeclared.empty())
    if (Error E = Out.column(Undeclared).moveInto(Column))
      return E;
  if (Step *S = Out.add(Line, "", Column))
    *S = std::move(*Parsed);
  return Error::success();
}

Error fvs::readTextLog(LogInput &In, LogBuilder &Out) {
  const LogOptions &Options = Out.Options;
  if (!Options.KeyColumn.empty() || !Options.EventColumn.empty() ||
      !Options.Columns.empty() || !Options.Defaults.empty())
    return inputError("'" + In.name() +
                      "' is read as a text log, which has no columns");
  // Most lines are the name of an event, and need no parser.
  NameTable Bare(8);
  for (const Event *E : Out.M.Symbols.events())
    if (Token T = Lexer(E->Name).next();
        E->Params.empty() && T.K == Token::Name && T.is(E->Name) && !T.is("_"))
      Bare.insert(E->Name, E->Index);

  uint64_t LoopLine = 0, StepsBeforeLoop = 0;
  auto ReadLines = [&]() -> Error {
    while (std::optional<StringRef> Text = In.takeLine()) {
      uint64_t Line = In.Line - 1;
      uint32_t Column = Bare.find(NameTable::Probe::ofPadded(*Text), *Text);
      if (Column != NameTable::Absent) {
        Out.add(Line, "", Column);
        continue;
      }
      *Text = trimCell(*Text);
      if (consumeLoop(*Text)) {
        if (LoopLine)
          return In.error(Line, "the loop began at line " + Twine(LoopLine));
        if (Error E = Out.flush())
          return E;
        Out.Batch.InLoop = true;
        LoopLine = Line;
        StepsBeforeLoop = Out.Summary.NumSteps;
      }
      if (Text->empty() || Text->starts_with("#") || Text->starts_with("//"))
        continue;
      if (Error E = addStep(Out, Line, *Text))
        return In.error(Line, llvm::toString(std::move(E)));
    }
    return Error::success();
  };
  if (Error E = Out.forEachWindow(In, ReadLines))
    return E;
  if (LoopLine && Out.Summary.NumSteps == StepsBeforeLoop)
    return In.error(LoopLine, "the loop has no step");
  return Error::success();
}
