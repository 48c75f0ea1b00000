//===- Retrace.h - The moves that a path chooses from ---------------------===//

#ifndef FVS_CHECK_RETRACE_H
#define FVS_CHECK_RETRACE_H

#include "fvs/Engine/System.h"

namespace fvs {

/// The moves from \p S that are internal or take step \p Index of \p T, if it
/// has one. Finding::Path counts among these.
inline std::vector<Successor> movesBefore(System &Sys, const State &S,
                                          const Trace &T, size_t Index) {
  size_t Stem = T.Prefix.size();
  if (Index == Stem + T.Cycle.size())
    return Sys.successors(S, StepFilter::internal());
  return Sys.successors(
      S, {.Exactly = Index < Stem ? &T.Prefix[Index] : &T.Cycle[Index - Stem]});
}

} // namespace fvs

#endif // FVS_CHECK_RETRACE_H
