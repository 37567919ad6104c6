#pragma once

#include <limits>

namespace certree {

// Losses, which are whole numbers, plus the cost of splits. The caller puts the split cost and
// every cutoff on a binary grid on which sums are exact, so costs are compared without any
// tolerance.
using Cost = double;

inline constexpr Cost kUnreachable = std::numeric_limits<Cost>::infinity();

}  // namespace certree
