#pragma once

#include <span>
#include <vector>

#include "coupled/leaves.hpp"

namespace certree {

// The output of the leaf `lower` may not exceed that of the leaf `upper`.
struct Ordering {
  std::size_t lower, upper;
};

// What the best values that obey the orderings cost, beyond each leaf's own mean. For squared error
// and for log loss alike, those values are the isotonic regression of the means.
Cost pooling_cost(LeafKind kind, std::span<const LeafSums> leaves,
                  std::span<const Ordering> orderings);

}  // namespace certree
