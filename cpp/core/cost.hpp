#pragma once

#include <limits>

namespace certree {

// A tree's losses plus the cost of its splits. The search compares costs without any tolerance: the
// caller either puts them on a binary grid on which sums are exact, or allows a margin at the end.
using Cost = double;

inline constexpr Cost kUnreachable = std::numeric_limits<Cost>::infinity();

}  // namespace certree
