//===- Help.cpp - Man pages and shell completion --------------------------===//

#include "fvs/Driver/Help.h"
#include "fvs/Driver/Check.h"
#include "fvs/Driver/Load.h"
#include "fvs/Driver/Pass.h"
#include "fvs/Driver/Report.h"
#include "fvs/Driver/Tool.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
namespace cl = llvm::cl;

/// The options that --help shows, by name.
static std::vector<cl::Option *> optionsOf(cl::SubCommand &Command) {
  std::vector<cl::Option *> Result;
  for (const auto &Entry : Command.OptionsMap)
    if (cl::Option *O = Entry.getValue();
        O->getOptionHiddenFlag() == cl::NotHidden &&
        llvm::is_contained(O->Categories, &toolOptions()))
      Result.push_back(O);
  llvm::sort(Result, [](auto *A, auto *B) { return A->ArgStr < B->ArgStr; });
  return Result;
}

static std::vector<cl::SubCommand *> namedCommands() {
  std::vector<cl::SubCommand *> Result;
  for (cl::SubCommand *Command : cl::getRegisteredSubcommands())
    if (!Command->getName().empty())
      Result.push_back(Command);
  llvm::sort(Result,
             [](auto *A, auto *B) { return A->getName() < B->getName(); });
  return Result;
}

static std::string spell(const cl::Option &O) {
  return (O.ArgStr.size() == 1 ? "-" : "--") + O.ArgStr.str();
}

/// The values that \p O takes, if they are few.
static std::vector<StringRef> valuesOf(const cl::Option &O) {
  StringRef Name = O.ArgStr;
  std::vector<StringRef> Values;
  if (O.ValueStr.contains('|'))
    llvm::append_range(Values, llvm::split(O.ValueStr, '|'));
  else if (Name == "to" || Name == "emit")
    for (const Backend &B : allBackends())
      Values.push_back(B.Name);
  else if (Name == "passes")
    for (const Pass &P : allPasses())
      Values.push_back(P.Name);
  else if (Name == "from")
    Values = inputExtensions();
  else if (Name == "only")
    Values = checkKindNames();
  else if (Name == "engine")
    Values = engineNames();
  return Values;
}

static std::string roff(const Twine &Text) {
  std::string Result = "\\&";
  for (char C : Text.str())
    Result += C == '-'    ? "\\-"
              : C == '\\' ? "\\e"
              : C == '\'' ? "\\(aq"
                          : std::string(1, C);
  return Result;
}

static void printEntry(const Twine &Term, const Twine &Value, const Twine &Text,
                       raw_ostream &OS) {
  OS << ".TP\n\\fB" << roff(Term) << "\\fI" << roff(Value) << "\\fR\n"
     << roff(Text) << '\n';
}

static void printOptions(cl::SubCommand &Command, raw_ostream &OS) {
  for (const cl::Option *O : optionsOf(Command))
    if (Command.getName().empty() ||
        !O->Subs.contains(&cl::SubCommand::getAll())) {
      printEntry(spell(*O), (O->ValueStr.empty() ? "" : " ") + O->ValueStr,
                 O->HelpStr, OS);
      if (std::vector<StringRef> Values = valuesOf(*O);
          !Values.empty() && !O->ValueStr.contains('|'))
        OS << roff("(" + llvm::join(Values, ", ") + ")") << '\n';
    }
}

void fvs::printManPage(StringRef Tool, StringRef Overview, raw_ostream &OS) {
  std::vector<cl::SubCommand *> Commands = namedCommands();
  OS << ".TH " << Tool.upper() << " 1 \"\" \"fvs " FVS_VERSION "\"\n.SH NAME\n"
     << Tool << " \\- " << Overview.trim() << "\n.SH SYNOPSIS\n.B " << Tool
     << (Commands.empty() ? "\n" : "\n.I command\n")
     << ".RI [ options \"] \" files ...\n.SH DESCRIPTION\n"
     << roff("The files form one module. An extension says what a file is: " +
             llvm::join(inputExtensions(), ", ") + ".")
     << "\n.SH OPTIONS\n";
  printOptions(cl::SubCommand::getTopLevel(), OS);

  OS << (Commands.empty() ? ".SH PASSES\n" : ".SH COMMANDS\n");
  if (Commands.empty())
    for (const Pass &P : allPasses())
      printEntry(P.Name, P.Parameters.empty() ? "" : "<" + P.Parameters + ">",
                 P.Description, OS);
  for (cl::SubCommand *Command : Commands) {
    OS << ".SS " << Command->getName() << '\n'
       << roff(Command->getDescription()) << ".\n";
    printOptions(*Command, OS);
  }
  OS << ".SH BACKENDS\n";
  for (const Backend &B : allBackends())
    printEntry(B.Name, "", B.Description, OS);
  OS << ".SH EXIT STATUS\n";
  for (auto [Code, Meaning] : llvm::enumerate(
           std::array{"Done, and everything holds.", "Something does not hold.",
                      "Bad input or bad usage.",
                      "Nothing failed, but a limit left something undecided."}))
    printEntry(Twine(Code), "", Meaning, OS);
  OS << ".SH SEE ALSO\n.BR " << (Tool == "fvs" ? "fvs\\-opt" : "fvs")
     << " (1),\nand the manual, which is installed in\n.IR share/doc/fvs .\n";
}

void fvs::printCompletions(ArrayRef<StringRef> Words, raw_ostream &OS) {
  StringRef Last = Words.empty() ? "" : Words.back();
  auto Offer = [&](const Twine &Word) {
    if (StringRef(Word.str()).starts_with(Last))
      OS << Word << '\n';
  };
  cl::SubCommand *Command = &cl::SubCommand::getTopLevel();
  for (cl::SubCommand *Named : namedCommands())
    if (Words.size() < 2)
      Offer(Named->getName());
    else if (Named->getName() == Words[0])
      Command = Named;

  StringRef Option = Words.size() < 2 ? "" : Words[Words.size() - 2];
  if (Last.starts_with("-")) {
    if (!Last.contains('=')) {
      for (const cl::Option *O : optionsOf(*Command))
        Offer(spell(*O));
      return;
    }
    Option = Last.split('=').first;
  }
  // What comes before the value: `--to=`, or the earlier passes of a pipeline.
  StringRef Before = Last.take_front(Last.find_last_of("=,") + 1);
  if (const cl::Option *O = Command->OptionsMap.lookup(Option.ltrim('-'));
      O && Option.starts_with("-"))
    for (StringRef Value : valuesOf(*O))
      Offer(Before + Value);
}
