//===- Picture.cpp - Panels of nodes and arrows, and their DOT ------------===//

#include "fvs/Draw/Picture.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace fvs;
using namespace fvs::draw;

static StringRef colourOf(Ink Colour) {
  static constexpr StringRef Colours[] = {"#000000", "#808080", "#cc1f1f"};
  return Colours[unsigned(Colour)];
}

Line::Line(const Twine &Text) {
  std::string Plain = Text.str();
  for (char C : llvm::json::isUTF8(Plain) ? Plain : llvm::json::fixUTF8(Plain))
    // Even in markup, Graphviz puts the node's name in place of \N.
    if (C == '\\')
      Markup += "\\\\";
    else if (StringRef("&<>\"]").contains(C))
      Markup += "&#" + std::to_string(C) + ";";
    else
      Markup += llvm::isASCII(C) && !llvm::isPrint(C) ? ' ' : C;
}

Line Line::gap() {
  return Line(" ").within("<font point-size=\"3\">", "</font>");
}

Line Line::within(const Twine &Open, StringRef Close) const {
  Line Result;
  // Graphviz refuses an element with nothing in it.
  if (!Markup.empty())
    Result.Markup = (Open + Markup + Close).str();
  return Result;
}

Line Line::in(Ink Colour) const {
  if (Colour == Ink::Black)
    return *this;
  return within("<font color=\"" + colourOf(Colour) + "\">", "</font>");
}

Line Line::operator+(const Line &Other) const {
  Line Result = *this;
  Result.Markup += Other.Markup;
  return Result;
}

/// A row for each line, as Graphviz spaces lines of mixed styles unevenly.
/// \p Cell starts a line's cell, and \p Margin stands on both sides of it.
static void printLabel(raw_ostream &OS, ArrayRef<Line> Text,
                       StringRef Cell = "<td>", StringRef Margin = "") {
  if (Text.empty()) {
    OS << "label=\"\"";
    return;
  }
  OS << R"(label=<<table border="0" cellspacing="0" cellpadding="1">)";
  for (const Line &L : Text)
    OS << "<tr>" << Margin << Cell << (L.markup().empty() ? " " : L.markup())
       << "</td>" << Margin << "</tr>";
  OS << "</table>>";
}

static StringRef sizeOf(const Node &N) {
  return N.K < Node::Point    ? "width=0.4, height=0.3"
         : N.K == Node::Begin ? "width=0.22, height=0.22"
                              : "width=0.11, height=0.11";
}

/// A point's label is as tall below it as above, with a gap in the middle for
/// the point itself. Arrows end at the shape, and not at the label.
static void printPoint(raw_ostream &OS, const Node &N) {
  size_t Half = std::max(N.Text.size(), N.Below.size());
  Lines Text(Half - N.Text.size());
  llvm::append_range(Text, N.Text);
  Text.emplace_back();
  llvm::append_range(Text, N.Below);
  Text.resize(2 * Half + 1);
  printLabel(OS, Text);
  OS << ", shape=ellipse, fixedsize=shape, style=filled, fillcolor=\""
     << colourOf(N.Colour) << "\", " << sizeOf(N);
}

static void printNode(raw_ostream &OS, const Node &N) {
  if (N.K >= Node::Point) {
    printPoint(OS, N);
  } else {
    printLabel(OS, N.Text);
    OS << ", style=\"filled" << (N.K == Node::State ? ",rounded" : "")
       << (N.IsCutOff ? ",dashed" : "") << "\", fillcolor=\""
       << (N.IsFilled ? "#fbdcdc" : "#f2f5f9") << '"'
       << (N.Colour == Ink::Red ? ", penwidth=1.8" : "");
  }
  if (N.Colour != Ink::Black)
    OS << ", color=\"" << colourOf(N.Colour) << '"';
  if (N.IsFinal || N.K == Node::End)
    OS << ", peripheries=2";
}

static void printArrow(raw_ostream &OS, const Arrow &A) {
  printLabel(OS, A.Text, R"(<td align="left">)", R"(<td width="4"></td>)");
  if (A.Colour != Ink::Black)
    OS << ", color=\"" << colourOf(A.Colour) << '"';
  if (A.Stroke != Arrow::Solid)
    OS << ", style=" << (A.Stroke == Arrow::Dashed ? "dashed" : "dotted");
  OS << (A.Colour == Ink::Red ? ", penwidth=1.8" : "")
     << (A.HasHead ? "" : ", dir=none");
}

static bool isScenario(const Panel &P) {
  return !P.Nodes.empty() && P.Nodes[0].K >= Node::Point;
}

/// `dot` breaks cycles depth first, which makes a large graph very tall, and
/// slow to lay out. This numbers its nodes breadth first, to say which arrows
/// go back; in a small graph, and in a scenario, all numbers are equal.
static std::vector<size_t> orderNodes(const Panel &P) {
  constexpr size_t FewNodes = 16, Unseen = SIZE_MAX;
  std::vector<size_t> Order(P.Nodes.size(), Unseen), Queue;
  if (P.Nodes.size() <= FewNodes || isScenario(P))
    return Order;
  std::vector<SmallVector<size_t, 4>> Targets(P.Nodes.size());
  for (const Arrow &A : P.Arrows)
    Targets[A.From].push_back(A.To);
  auto Visit = [&](size_t I) {
    if (Order[I] != Unseen)
      return;
    Order[I] = Queue.size();
    Queue.push_back(I);
  };
  for (auto [I, N] : llvm::enumerate(P.Nodes))
    if (N.IsStart)
      Visit(I);
  for (size_t Next = 0; Next != Queue.size(); ++Next)
    llvm::for_each(Targets[Queue[Next]], Visit);
  return Order;
}

static std::string prefixOf(size_t Number) {
  return "p" + std::to_string(Number) + "_";
}

static void printPanel(raw_ostream &OS, const Panel &P, size_t Number) {
  std::string Prefix = prefixOf(Number);
  Lines Head = {P.Title};
  llvm::append_range(Head, P.Notes);
  printLabel(OS << "  subgraph cluster" << Number << " {\n    ", Head,
             R"(<td align="left">)");
  OS << "\n    style=rounded\n    pencolor=\"#c8ccd2\"\n";
  // A cluster without nodes would not be drawn.
  if (P.Nodes.empty())
    OS << "    " << Prefix << " [shape=point, style=invis, height=0]\n";
  for (size_t Count = P.Nodes.size(), Nth = 0; Nth != Count; ++Nth) {
    // From left to right, `dot` stacks nodes from the bottom up.
    size_t I = isScenario(P) ? Count - 1 - Nth : Nth;
    const Node &N = P.Nodes[I];
    if (N.IsStart)
      OS << "    " << Prefix << "start" << I
         << " [shape=point, width=0.06, height=0.06]\n    " << Prefix << "start"
         << I << " -> " << Prefix << I << '\n';
    printNode(OS << "    " << Prefix << I << " [", N);
    OS << "]\n";
  }
  std::vector<size_t> Order = orderNodes(P);
  for (const Arrow &A : P.Arrows) {
    bool IsBack = Order[A.To] < Order[A.From];
    OS << "    " << Prefix << (IsBack ? A.To : A.From) << " -> " << Prefix
       << (IsBack ? A.From : A.To) << " [";
    printArrow(OS, A);
    OS << (IsBack ? ", dir=back]\n" : "]\n");
  }
  OS << "  }\n";
}

bool Panel::isSystem() const { return !Nodes.empty() && !isScenario(*this); }

bool Picture::goesDown(const Panel &P) const {
  // Time runs to the right in a scenario; a system would be a thin strip.
  return Flow == Direction::Automatic ? !isScenario(P)
                                      : Flow == Direction::Down;
}

void Picture::printDOT(raw_ostream &OS, ArrayRef<size_t> Numbers) const {
  bool GoesDown =
      llvm::all_of(Numbers, [&](size_t I) { return goesDown(Panels[I]); });
  OS << "digraph fvs {\n"
     << "  graph [rankdir=" << (GoesDown ? "TB" : "LR")
     << ", nodesep=0.3, ranksep=0.4, fontname=Helvetica, fontsize=12, "
        "labeljust=l]\n"
     << "  node [fontname=Helvetica, fontsize=12, shape=box, " << sizeOf({})
     << ", margin=\"0.08,0.04\"]\n"
     << "  edge [fontname=Helvetica, fontsize=11, arrowsize=0.75]\n";
  for (size_t Number : Numbers)
    printPanel(OS, Panels[Number], Number);
  OS << "}\n";
}

void Picture::printSizes(raw_ostream &OS) const {
  for (auto [Number, P] : llvm::enumerate(Panels))
    for (auto [I, N] : llvm::enumerate(P.Nodes))
      if (N.K >= Node::Point || N.IsFinal)
        OS << prefixOf(Number) << I << " [" << sizeOf(N) << "]\n";
}
