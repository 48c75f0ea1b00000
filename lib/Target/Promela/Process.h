//===- Process.h - Writing the system's processes -------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_PROCESS_H
#define FVS_LIB_TARGET_PROMELA_PROCESS_H

#include "Program.h"

namespace fvs::promela {

/// The lines that a traced process prints: the values of trailCells() after a
/// step, on several lines; before them, the index of its transition; and the
/// remark of an option that ends the run.
constexpr StringRef StepTag = "fvs step", MoreTag = "fvs more",
                    OriginTag = "fvs from", TroubleTag = "fvs trouble";
std::vector<Term> trailCells(const Program &P);

/// The proctypes. They may declare more variables, so it comes after the
/// claims, and before the declarations are printed. With \p ForgetsSteps, for
/// when no claim reads events, states do not differ by the step that led to
/// them.
std::string printProcess(Program &P, bool IsEndless, bool IsTraced,
                         bool ForgetsSteps);

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_PROCESS_H
