//===- Picture.h - Panels of nodes and arrows, and their DOT --------------===//

#ifndef FVS_DRAW_PICTURE_H
#define FVS_DRAW_PICTURE_H

#include "fvs/Support/LLVM.h"
#include <deque>

namespace fvs::draw {

enum class Ink : uint8_t { Black, Grey, Red };

/// A line of text. Users' words enter it only through the constructor, which
/// escapes them.
class Line {
public:
  Line() = default;
  explicit Line(const Twine &Text);
  /// Thinner than an empty line.
  static Line gap();

  Line italic() const { return within("<i>", "</i>"); }
  Line bold() const { return within("<b>", "</b>"); }
  Line small() const { return within("<font point-size=\"9\">", "</font>"); }
  Line in(Ink Colour) const;
  Line operator+(const Line &Other) const;

  /// In the syntax of Graphviz's HTML-like labels.
  StringRef markup() const { return Markup; }

private:
  Line within(const Twine &Open, StringRef Close) const;

  std::string Markup;
};
using Lines = std::vector<Line>;

struct Node {
  /// The last three are a scenario's.
  enum Kind : uint8_t { State, Peer, Point, Begin, End };

  Kind K = State;
  /// A point has its text above it, and its name below.
  Lines Text, Below;
  Ink Colour = Ink::Black;
  bool IsStart = false, IsFinal = false, IsFilled = false;
  /// Some of its steps are not drawn.
  bool IsCutOff = false;
};

struct Arrow {
  enum Style : uint8_t { Solid, Dashed, Dotted };

  unsigned From = 0, To = 0;
  Lines Text;
  Ink Colour = Ink::Black;
  Style Stroke = Solid;
  bool HasHead = true;
};

/// A graph under a title, or only text.
struct Panel {
  Line Title;
  Lines Notes;
  std::vector<Node> Nodes;
  std::vector<Arrow> Arrows;

  bool isSystem() const;
};

enum class Direction : uint8_t { Automatic, Right, Down };

struct Picture {
  std::deque<Panel> Panels;
  Direction Flow = Direction::Automatic;

  bool goesDown(const Panel &P) const;
  /// Writes one digraph, with `clusterN` for each of those panels.
  void printDOT(raw_ostream &OS, ArrayRef<size_t> Numbers) const;
  /// Writes DOT statements that give the points and the final states their
  /// first sizes again. Each pass through Graphviz makes those grow.
  void printSizes(raw_ostream &OS) const;

  /// The file that Graphviz makes, as svg, png or pdf. Each of its runs may
  /// last \p Seconds.
  Expected<std::string> render(StringRef Format, double Seconds) const;
};

} // namespace fvs::draw

#endif // FVS_DRAW_PICTURE_H
