//===- Render.cpp - From a picture to a file, through Graphviz ------------===//
//
// In one graph, all panels would share their direction and their ranks. So
// `dot` lays out each alone, `gvpack` sets them side by side, and `dot` draws
// the result as it stands. Its own packing drops the labels of arrows in 2.43.
//
//===----------------------------------------------------------------------===//

#include "fvs/Draw/Picture.h"
#include "fvs/Support/Process.h"

using namespace fvs;
using namespace fvs::draw;

namespace {
struct Renderer {
  const Picture &P;
  const Workspace &Folder;
  double Seconds;

  Error run(StringRef Program, ArrayRef<std::string> Args);
  Expected<std::string> pipe(StringRef Input, StringRef Program,
                             SmallVector<std::string> Args);
  Expected<std::string> pack(StringRef Graphs, size_t Columns) {
    return pipe(Graphs, "gvpack",
                {"-m12", "-array_itl" + std::to_string(Columns)});
  }
  Expected<std::string> layOut(ArrayRef<size_t> Numbers, size_t Columns);
  Expected<std::string> layOutAll();
};
} // namespace

static std::string amend(StringRef Graph, const Twine &Statements) {
  return (Graph.rsplit('}').first + Statements + "}\n").str();
}

Error Renderer::run(StringRef Program, ArrayRef<std::string> Args) {
  if (Error E = findProgram(Program).takeError())
    return inputError(toString(std::move(E)) +
                      "; install Graphviz (Debian's package is graphviz), or "
                      "write DOT with --to dot");
  Expected<ProcessResult> Result =
      Folder.run(Program, llvm::to_vector_of<StringRef>(Args), Seconds);
  if (!Result)
    return Result.takeError();
  if (Result->TimedOut)
    return limitError("Graphviz ran out of time (--timeout); draw less, with "
                      "--rule, --system or --depth");
  if (Result->Status)
    return inputError("Graphviz's " + Program + " failed with status " +
                      Twine(Result->Status) + ": " +
                      StringRef(Result->Output).trim());
  return Error::success();
}

Expected<std::string> Renderer::pipe(StringRef Input, StringRef Program,
                                     SmallVector<std::string> Args) {
  if (Error E = Folder.write("in", Input))
    return E;
  Args.append({"-oout", "in"});
  if (Error E = run(Program, Args))
    return E;
  return Folder.read("out");
}

Expected<std::string> Renderer::layOut(ArrayRef<size_t> Numbers,
                                       size_t Columns) {
  if (Numbers.empty())
    return "";
  // With -O, the output for each file has its name and the format's.
  SmallVector<std::string> Args = {"-Tdot", "-O"};
  for (size_t Number : Numbers) {
    std::string Graph;
    llvm::raw_string_ostream OS(Graph);
    P.printDOT(OS, Number);
    if (Error E =
            Folder.write(Args.emplace_back(std::to_string(Number)), Graph))
      return E;
  }
  if (Error E = run("dot", Args))
    return E;
  std::string Graphs;
  for (size_t Number : Numbers) {
    Expected<std::string> Placed = Folder.read(std::to_string(Number) + ".dot");
    if (!Placed)
      return Placed.takeError();
    // The graph's box, which comes first, holds labels that the frame cuts.
    StringRef Box = StringRef(*Placed).split("bb=\"").second.split('"').first;
    Graphs += amend(*Placed, "subgraph cluster" + Twine(Number) + " { bb=\"" +
                                 Box + "\" }\n");
  }
  return Numbers.size() == 1 ? Graphs : pack(Graphs, Columns);
}

/// Systems are on the left, and rules and text, which are small, on the right.
Expected<std::string> Renderer::layOutAll() {
  constexpr size_t SystemsInRow = 4, RulesInColumn = 8, MostColumns = 3;
  SmallVector<size_t> Systems, Others;
  for (auto [Number, Part] : llvm::enumerate(P.Panels))
    (Part.isSystem() ? Systems : Others).push_back(Number);
  bool AreTall = !Systems.empty() && P.goesDown(P.Panels[Systems[0]]);
  std::string Left, Right;
  if (Error E = layOut(Systems, AreTall ? SystemsInRow : 1).moveInto(Left))
    return E;
  size_t Columns =
      Systems.empty() + llvm::divideCeil(Others.size(), RulesInColumn);
  if (Error E = layOut(Others, std::min(Columns, MostColumns)).moveInto(Right))
    return E;
  return Left.empty() || Right.empty() ? Left + Right : pack(Left + Right, 2);
}

Expected<std::string> Picture::render(StringRef Format, double Seconds) const {
  Expected<std::unique_ptr<Workspace>> Folder = Workspace::create();
  if (!Folder)
    return Folder.takeError();
  Renderer Graphviz = {*this, **Folder, Seconds};
  Expected<std::string> Placed = Graphviz.layOutAll();
  if (!Placed)
    return Placed.takeError();
  std::string Sizes;
  llvm::raw_string_ostream OS(Sizes);
  printSizes(OS);
  SmallVector<std::string> Args = {"-Kneato", "-n2", "-T" + Format.str()};
  if (Format == "png")
    Args.push_back("-Gdpi=120");
  return Graphviz.pipe(amend(*Placed, Sizes), "dot", Args);
}
