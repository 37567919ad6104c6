#pragma once

#include <cstdint>

#include "core/lane_layout.hpp"

namespace certree {

// The count and the exposure are whole numbers, so that their sums and differences are exact.
struct RateRow {
  double count, exposure, position;  // the last is in the root's column
};

struct RateScan {
  const Entry* column;
  std::uint32_t size;
  bool by_level;
  const RateRow* rows;
  double min_leaf;

  // Each of these is by lane. A left side has the positions from `begin` to before `end`, and a
  // right side all the others. For the leaf minimum, `counted_end` takes the place of `end`.
  LaneCosts begin, end, counted_end;
  LaneCosts counts, exposures, counted;
};

// Sets each lane's gain: the largest fall in loss from one cut, to within 2^-40 of its count.
using RateScanFunction = void(const RateScan& scan, LaneCosts& gains);
CERTREE_DECLARE_KERNEL(RateScanFunction, scan_rates)

}  // namespace certree
