#pragma once

#include <limits>

namespace certree {

// Errors plus the cost of splits, in units of one error. The caller puts the split cost and every
// cutoff on a binary grid on which sums are exact, so costs are compared without any tolerance.
using Cost = double;

inline constexpr Cost kUnreachable = std::numeric_limits<Cost>::infinity();

}  // namespace certree
