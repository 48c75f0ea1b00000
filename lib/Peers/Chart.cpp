//===- Chart.cpp - Charts, and how a verdict on peers is shown ------------===//

#include "fvs/Peers/Chart.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace fvs;
using llvm::formatv;

static bool endsWait(const Chart::Row &R) {
  return R.K == PeerAction::Receive || R.K == PeerAction::Lose;
}

std::vector<const Chart::Row *> Chart::unread() const {
  std::vector<const Row *> Sent;
  for (const Row &R : Rows)
    if (R.K == PeerAction::Send)
      Sent.push_back(&R);
    else if (endsWait(R))
      Sent[R.Number - 1] = nullptr;
  llvm::erase(Sent, nullptr);
  return Sent;
}

static std::string numbered(const Chart::Row &R) {
  return R.Number ? formatv("{0}. {1}", R.Number, R.Text).str() : R.Text;
}

std::string Chart::describe(const Row &R) const {
  switch (R.K) {
  case PeerAction::Send:
    return Lanes[R.From] + " sends " + numbered(R);
  case PeerAction::Receive:
    return Lanes[R.To] + " receives " + numbered(R);
  case PeerAction::Lose:
    return "the channel loses " + numbered(R);
  default:
    return Lanes[R.From] + " does " + R.Text;
  }
}

/// A lane is dotted while a message waits for its peer.
void Chart::printText(raw_ostream &OS, unsigned Indent) const {
  std::vector<size_t> Columns;
  std::string Header;
  for (const std::string &Name : Lanes) {
    Columns.push_back(Header.size());
    Header += Name + std::string(Name.size() < 4 ? 6 - Name.size() : 2, ' ');
  }
  OS.indent(Indent) << StringRef(Header).rtrim() << '\n';
  std::vector<unsigned> Waiting(Lanes.size());
  for (auto [Index, R] : llvm::enumerate(Rows)) {
    std::string Line(Header.size(), ' ');
    if (Index == LoopStart)
      OS.indent(Indent) << std::string(Line.size() - 1, '=') << " for ever:\n";
    Waiting[R.To] += (R.K == PeerAction::Send) - endsWait(R);
    size_t From = Columns[R.From], To = Columns[R.To];
    for (auto [Column, Count] : llvm::zip_equal(Columns, Waiting))
      Line[Column] = Count ? ':' : '|';
    if (R.K == PeerAction::Send && From != To) {
      for (size_t I = std::min(From, To) + 1; I != std::max(From, To); ++I)
        Line[I] = '-';
      Line[From < To ? To - 1 : To + 1] = From < To ? '>' : '<';
    }
    Line[endsWait(R) ? To : From] = R.K == PeerAction::Send      ? '!'
                                    : R.K == PeerAction::Receive ? '?'
                                    : R.K == PeerAction::Lose    ? 'x'
                                                                 : '*';
    OS.indent(Indent) << Line << describe(R) << '\n';
  }
}

/// Mermaid reads `#59;` as a character, and gives other signs a meaning.
static std::string forMermaid(StringRef Text) {
  std::string Result;
  for (char C : Text)
    if (llvm::isAlnum(C) || !llvm::isASCII(C) ||
        StringRef(" _.,()[]").contains(C))
      Result += C;
    else
      Result += "#" + std::to_string(C) + ";";
  return Result;
}

/// Mermaid's arrows are level, so a receive is a note with the same number.
void Chart::printMermaid(raw_ostream &OS) const {
  OS << "sequenceDiagram\n";
  for (auto [Lane, Name] : llvm::enumerate(Lanes))
    OS << "  participant p" << Lane << " as " << forMermaid(Name) << '\n';
  for (auto [Index, R] : llvm::enumerate(Rows)) {
    if (Index == LoopStart)
      OS << "  loop for ever\n";
    if (R.K == PeerAction::Send)
      OS << "  p" << R.From << "-)p" << R.To << ": ";
    else
      OS << "  Note over p" << R.To << ": "
         << (R.K == PeerAction::Receive ? "receives "
             : R.K == PeerAction::Lose  ? "lost "
                                        : "does ");
    OS << forMermaid(numbered(R)) << '\n';
  }
  if (LoopStart < Rows.size())
    OS << "  end\n";
}

/// An arrow slopes from its send down to its receive, so overtaking ones cross.
void Chart::printSVG(raw_ostream &OS) const {
  constexpr size_t RowHeight = 26, Top = 60, CharWidth = 8;
  size_t Gap = 120, Longest = 0;
  for (const std::string &Name : Lanes)
    Gap = std::max(Gap, CharWidth * Name.size() + 20);
  for (const Row &R : Rows)
    Longest = std::max(Longest, describe(R).size());
  auto X = [&](size_t Lane) { return Gap / 2 + Lane * Gap; };
  auto Y = [&](size_t Index) { return Top + Index * RowHeight; };
  size_t Margin = Lanes.size() * Gap, Width = Margin + CharWidth * Longest + 20;
  OS << formatv(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' "
      "font-family='monospace' font-size='13'>\n"
      "<marker id='tip' markerWidth='10' markerHeight='8' refX='10' refY='4' "
      "orient='auto'><path d='M0 0L10 4L0 8z'/></marker>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n",
      Width, Y(Rows.size() + 1));
  auto Text = [&](size_t AtX, size_t AtY, StringRef Anchor, StringRef Words) {
    OS << formatv("<text x='{0}' y='{1}' text-anchor='{2}'>", AtX, AtY, Anchor);
    std::string Printable = Words.str();
    std::replace_if(
        Printable.begin(), Printable.end(),
        [](unsigned char C) { return C < ' '; }, ' ');
    llvm::printHTMLEscaped(Printable, OS);
    OS << "</text>\n";
  };
  auto Line = [&](size_t X1, size_t Y1, size_t X2, size_t Y2, StringRef Style) {
    OS << formatv("<line x1='{0}' y1='{1}' x2='{2}' y2='{3}' {4}/>\n", X1, Y1,
                  X2, Y2, Style);
  };
  for (auto [Lane, Name] : llvm::enumerate(Lanes)) {
    Text(X(Lane), 24, "middle", Name);
    Line(X(Lane), 34, X(Lane), Y(Rows.size()), "stroke='gray'");
  }
  std::vector<size_t> SentAt;
  for (auto [Index, R] : llvm::enumerate(Rows)) {
    if (Index == LoopStart) {
      size_t Above = Y(Index) - RowHeight / 2;
      Line(0, Above, Width, Above, "stroke='blue' stroke-dasharray='2 3'");
      Text(4, Above + 14, "start", "for ever");
    }
    Text(Margin, Y(Index) + 4, "start", describe(R));
    if (R.K == PeerAction::Send)
      SentAt.push_back(Y(Index));
    if (R.K == PeerAction::Receive) {
      Line(X(R.From), SentAt[R.Number - 1], X(R.To), Y(Index),
           "stroke='black' marker-end='url(#tip)'");
    } else if (R.K == PeerAction::Lose) {
      size_t Middle = (X(R.From) + X(R.To)) / 2;
      Line(X(R.From), SentAt[R.Number - 1], Middle, Y(Index), "stroke='red'");
      Text(Middle, Y(Index) + 4, "middle", "X");
    } else {
      OS << formatv("<circle cx='{0}' cy='{1}' r='3'/>\n", X(R.From), Y(Index));
    }
  }
  for (const Row *R : unread())
    Line(X(R->From), SentAt[R->Number - 1], X(R->To), Y(Rows.size()),
         "stroke='red' stroke-dasharray='5 4' marker-end='url(#tip)'");
  OS << "</svg>\n";
}
