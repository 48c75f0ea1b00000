//===- Describe.h - A state, in the user's own terms ----------------------===//

#ifndef FVS_ENGINE_DESCRIBE_H
#define FVS_ENGINE_DESCRIBE_H

#include "fvs/IR/Expr.h"

namespace fvs {

struct Network;

/// As in "at B(u = 1), n = 2"; unless \p Before is empty, only what differs
/// from that. Slot 0 is the control state, which is called \p Control. A change
/// leaves out what only repeats an earlier step, as `$m` does.
std::string describeState(Context &Ctx, StringRef Control,
                          ArrayRef<const Variable *> Slots, ArrayRef<Value> Now,
                          ArrayRef<Value> Before);

/// A state of the lowered \p N, as in "A at idle, A.n = 1, to B: ask(1) stop".
std::string describeNetwork(Context &Ctx, const Network &N,
                            ArrayRef<const Variable *> Slots,
                            ArrayRef<Value> Now);

} // namespace fvs

#endif // FVS_ENGINE_DESCRIBE_H
