//===- JSON.h - What LLVM's JSON values lack ------------------------------===//

#ifndef FVS_SUPPORT_JSON_H
#define FVS_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace fvs {

/// As getAsInteger(), which would take 2^63 written as a fraction, and
/// overflow.
inline std::optional<int64_t> integerOf(const llvm::json::Value &JSON) {
  if (JSON.getAsNumber() == 0x1p63 && !JSON.getAsUINT64())
    return std::nullopt;
  return JSON.getAsInteger();
}

} // namespace fvs

#endif // FVS_SUPPORT_JSON_H
