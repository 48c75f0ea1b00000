//===- LLVM.h - The LLVM names that all of fvs uses -----------------------===//

#ifndef FVS_SUPPORT_LLVM_H
#define FVS_SUPPORT_LLVM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Casting.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SMLoc.h"
#include "llvm/Support/raw_ostream.h"

namespace fvs {

using llvm::ArrayRef;
using llvm::cast;
using llvm::dyn_cast;
using llvm::Error;
using llvm::Expected;
using llvm::function_ref;
using llvm::isa;
using llvm::raw_ostream;
using llvm::SmallVector;
using llvm::SmallVectorImpl;
using llvm::StringRef;
using llvm::Twine;

/// A stretch of a loaded file. It is invalid for things that nobody wrote.
using Location = llvm::SMRange;

/// The location of \p Text, which must point into a loaded file.
inline Location locationOf(StringRef Text) {
  return {llvm::SMLoc::getFromPointer(Text.begin()),
          llvm::SMLoc::getFromPointer(Text.end())};
}

} // namespace fvs

#endif // FVS_SUPPORT_LLVM_H
