//===- Claims.h - The runs that fail each check ---------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_CLAIMS_H
#define FVS_LIB_TARGET_PROMELA_CLAIMS_H

#include "Program.h"
#include "fvs/Target/Promela/Promela.h"

namespace fvs::promela {

/// One claim for each check that \p Request wants, and one for overflow. An
/// example that is to be valid has one for each instance.
Expected<std::vector<NeverClaim>> buildClaims(Program &P, const Unit *System,
                                              const CheckRequest &Request,
                                              Budget &Limits);

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_CLAIMS_H
