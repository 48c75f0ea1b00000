//===- Draw.h - What `fvs draw` does --------------------------------------===//

#ifndef FVS_DRIVER_DRAW_H
#define FVS_DRIVER_DRAW_H

#include "fvs/Draw/Draw.h"
#include "fvs/Driver/Compilation.h"

namespace fvs {

struct DrawOptions : draw::Options {
  /// svg, png, pdf or dot. If it is empty, the output's extension decides.
  std::string Format, OutputPath;
  /// What to highlight: a log, or the output of `fvs check --json`.
  std::string TracePath, FindingsPath;
  draw::Direction Flow = draw::Direction::Automatic;
};

Error runDraw(Compilation &C, DrawOptions Options, raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_DRAW_H
