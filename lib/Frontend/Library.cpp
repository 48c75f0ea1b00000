//===- Library.cpp - The patterns that are built in -----------------------===//

#include "Library.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::frontend;

static constexpr llvm::StringLiteral Text =
#include "Patterns.inc"
    ;
static constexpr StringRef Keyword = "\npattern ";

const Node *PatternLibrary::find(StringRef Name) {
  if (const Node *Known = Parsed.lookup(Name))
    return Known;
  size_t Start = Text.find((Keyword + Name + "(").str());
  if (Start == StringRef::npos)
    return nullptr;
  if (Parsed.empty())
    Diags.addSource(llvm::MemoryBuffer::getMemBuffer(Text, "<patterns>"));
  StringRef Declaration = Text.slice(Start, Text.find(Keyword, Start + 1));
  return Parsed[Name] = parseDeclarations(Ctx, Nodes, Diags, Declaration,
                                          Language::Scenario)
                            ->find(Node::PatternDecl);
}

SmallVector<StringRef> PatternLibrary::names() {
  SmallVector<StringRef> Names;
  for (StringRef Declaration : llvm::drop_begin(llvm::split(Text, Keyword)))
    Names.push_back(Declaration.split('(').first);
  return Names;
}

bool PatternLibrary::contains(Location Loc) {
  std::less<> IsBefore;
  return !IsBefore(Loc.Start.getPointer(), Text.begin()) &&
         IsBefore(Loc.Start.getPointer(), Text.end());
}
