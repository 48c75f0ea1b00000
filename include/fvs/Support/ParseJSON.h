//===- ParseJSON.h - JSON from outside ------------------------------------===//

#ifndef FVS_SUPPORT_PARSEJSON_H
#define FVS_SUPPORT_PARSEJSON_H

#include "fvs/Support/LLVM.h"
#include "llvm/Support/JSON.h"

namespace fvs {

/// LLVM's parser, for text that does not nest deep enough to hurt it.
Expected<llvm::json::Value> parseJSON(StringRef Text);

} // namespace fvs

#endif // FVS_SUPPORT_PARSEJSON_H
