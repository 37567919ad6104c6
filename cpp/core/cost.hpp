#pragma once

#include <limits>

namespace certree {

// Losses plus the cost of splits, compared without any tolerance. For classes the caller puts all
// of them on a binary grid on which sums are exact. For squared errors it allows a margin once, at
// the end.
using Cost = double;

inline constexpr Cost kUnreachable = std::numeric_limits<Cost>::infinity();

}  // namespace certree
