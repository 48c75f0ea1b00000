//===- Frontend.cpp - From the four languages to the IR -------------------===//

#include "Units.h"
#include "llvm/ADT/StringSwitch.h"

using namespace fvs;
using namespace fvs::frontend;

std::optional<Language> fvs::languageOf(StringRef Extension) {
  return llvm::StringSwitch<std::optional<Language>>(Extension)
      .CaseLower("fvs", Language::Scenario)
      .CaseLower("ga", Language::Guarded)
      .CaseLower("rg", Language::Grammar)
      .CaseLower("model", Language::Model)
      .Default(std::nullopt);
}

Expected<ParsedFile> fvs::parseFile(Context &Ctx, Diagnostics &Diags,
                                    StringRef Stem, StringRef Text,
                                    Language Lang) {
  unsigned Before = Diags.numErrors();
  ParsedFile File = {Ctx.save(Stem), std::make_shared<NodeArena>()};
  File.Root = parseDeclarations(Ctx, *File.Nodes, Diags, Text, Lang);
  if (File.Root)
    for (const Node *N : File.Root->all(Node::ImportDecl)) {
      if (const Node *Path = N->find(Node::String))
        File.Imports.push_back({Path->Text, Path->loc()});
      else if (N->Text != "patterns")
        Diags.error(N->nameLoc(),
                    "there is no built-in library '" + N->Text +
                        "', only <patterns>; a file's name goes in quotes");
    }
  if (Diags.numErrors() != Before)
    return llvm::make_error<ReportedError>();
  return File;
}

namespace {

/// Lowers the units, each once, in the order written.
class UnitLowering {
public:
  explicit UnitLowering(Sema &S) : S(S) {
    for (const std::unique_ptr<Unit> &U : S.M.Units)
      Known[U->Name] = {nullptr, U->Loc};
  }
  void lowerFile(const ParsedFile &File);

  /// These wait for all the other units.
  std::vector<const Node *> Machines;

private:
  void add(const Node &Decl, StringRef Name, Location Loc,
           std::unique_ptr<Unit> (*Lower)(Sema &, const Node &));

  Sema &S;
  llvm::StringMap<std::pair<const Node *, Location>> Known;
};

} // namespace

void UnitLowering::add(const Node &Decl, StringRef Name, Location Loc,
                       std::unique_ptr<Unit> (*Lower)(Sema &, const Node &)) {
  auto [Entry, IsNew] = Known.try_emplace(Name, &Decl, Loc);
  auto [First, FirstLoc] = Entry->second;
  if (!IsNew && !(First && First->equals(Decl))) {
    S.error(Loc, "there is already a rule or a system named '" + Name + "'");
    S.note(FirstLoc, "the first declaration is here");
  }
  if (!IsNew || S.hasGivenUp())
    return;
  if (!Lower)
    return Machines.push_back(&Decl);
  if (std::unique_ptr<Unit> U = Lower(S, Decl)) {
    U->Name = Name;
    U->Loc = Loc;
    S.M.add(std::move(U));
  }
}

void UnitLowering::lowerFile(const ParsedFile &File) {
  const Node *FirstProduction = File.Root->find(Node::Production);
  for (const Node *N : File.Root->Children) {
    switch (N->K) {
    case Node::RuleDecl:
      add(*N, N->Text, N->nameLoc(), lowerRule);
      break;
    case Node::ProtocolDecl:
      add(*N, N->Text, N->nameLoc(), lowerProtocol);
      break;
    case Node::CompositionDecl:
      add(*N, N->Text, N->nameLoc(), lowerComposition);
      break;
    case Node::ModelDecl:
      add(*N, N->Text, N->nameLoc(), lowerModel);
      break;
    case Node::MachineDecl:
      add(*N, N->Text, N->nameLoc(), nullptr);
      break;
    case Node::GrammarDecl:
      add(*N, N->Text, N->nameLoc(), lowerGrammar);
      break;
    case Node::Production:
      if (N == FirstProduction)
        add(*File.Root, File.Stem, N->nameLoc(), lowerGrammar);
      break;
    case Node::VarDecl:
    case Node::InvariantDecl:
    case Node::FairDecl:
    case Node::ExampleDecl:
      if (!FirstProduction)
        S.error(N->Children[0]->loc(),
                "'" + N->Children[0]->Text + "' belongs inside a grammar");
      break;
    default:
      break;
    }
  }
}

Error fvs::lowerFiles(Module &M, Diagnostics &Diags, ArrayRef<ParsedFile> Files,
                      ArrayRef<std::string> Defines,
                      function_ref<Error()> BeforeMachines) {
  unsigned Before = Diags.numErrors();
  Sema S(M, Diags);
  S.declareAll(Files);
  for (const ParsedFile &File : Files)
    declareTerminals(S, *File.Root);
  for (const std::string &Define : Defines)
    S.define(Define);
  S.lowerDeclarations();
  for (const ParsedFile &File : Files)
    for (const Node *N : File.Root->all(Node::PatternDecl))
      if (S.Patterns[N->Text].Decls[0] == N)
        checkPattern(S, *N);

  UnitLowering Units(S);
  for (const ParsedFile &File : Files)
    Units.lowerFile(File);
  if (BeforeMachines && Diags.numErrors() == Before)
    if (Error E = BeforeMachines())
      return E;
  if (Diags.numErrors() == Before)
    lowerMachines(S, Units.Machines);
  if (Diags.numErrors() == Before)
    checkAssumptions(S);
  if (Diags.numErrors() != Before)
    return llvm::make_error<ReportedError>();
  return Error::success();
}

Error fvs::compileText(Module &M, Diagnostics &Diags, StringRef Text,
                       Language Lang) {
  Text = Diags.addSource(llvm::MemoryBuffer::getMemBufferCopy(Text, "<text>"));
  Expected<ParsedFile> File = parseFile(M.Ctx, Diags, "text", Text, Lang);
  if (!File)
    return File.takeError();
  if (File->Imports.empty())
    return lowerFiles(M, Diags, *File);
  Diags.error(File->Imports[0].Loc, "only a file can import");
  return llvm::make_error<ReportedError>();
}
