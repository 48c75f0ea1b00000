//===- WSAT.h - The frontend for WSAT's .spec files -----------------------===//
//
// XML types become records and lists, and XPath becomes ordinary expressions,
// so nothing else knows of XML. docs/wsat.md says what is read.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_WSAT_WSAT_H
#define FVS_WSAT_WSAT_H

#include "fvs/IR/Module.h"

namespace fvs {

/// Adds the protocol in \p Text to \p M, as the unit \p Name. \p IntRange gives
/// the values of xsd:int, as in "0..3"; if it is empty they are 0 and 1.
Error readWSAT(Module &M, StringRef Name, StringRef Text, StringRef IntRange);

} // namespace fvs

#endif // FVS_WSAT_WSAT_H
