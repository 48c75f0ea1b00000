//===- Suite.h - Tests that cover a graph ---------------------------------===//

#ifndef FVS_TESTING_SUITE_H
#define FVS_TESTING_SUITE_H

#include "fvs/Testing/TestGraph.h"

namespace fvs::testing {

/// The steps of paths from the start to a final state, which together take
/// every coverable edge.
using Suite = std::vector<std::vector<StepId>>;

/// The fewest steps in all, and among such suites the fewest tests: a directed
/// postman tour in which a final state may reset to the start.
Expected<Suite> planLongSuite(const TestGraph &G, Budget &Limits);

/// Each test is a shortest one through some edge that no earlier test takes.
Expected<Suite> planShortSuite(const TestGraph &G, Budget &Limits);

} // namespace fvs::testing

#endif // FVS_TESTING_SUITE_H
