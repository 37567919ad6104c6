#pragma once

#include <memory>

#include "core/cost.hpp"
#include "core/row_set.hpp"
#include "objectives/misclassification/count_kernel.hpp"

namespace certree {

class Misclassification;

// Whole numbers, one for each row and ghost, as a sum of sets of rows times multipliers. The sets
// are by value where values are few, and otherwise by binary digit.
class BitPlanes {
 public:
  struct Plane {
    std::int32_t multiplier;
    RowSet rows;
  };

  BitPlanes(const Dataset& data, std::span<const std::int32_t> values);

  std::span<const Plane> planes() const { return planes_; }
  std::int64_t sum_over(const RowSet& rows) const {
    std::int64_t sum = 0;
    for (const Plane& plane : planes_) {
      sum += std::int64_t{plane.multiplier} * count(rows, plane.rows, RowSet::kBoth);
    }
    return sum;
  }

 private:
  std::vector<Plane> planes_;
};

// A table whose columns have so few cuts that counting all pairs of cuts is quicker than scanning.
struct CountTable {
  // Null if the objective's table is not such a one.
  static std::unique_ptr<const CountTable> of(const Misclassification& objective);

  std::vector<RankCut> tests;
  std::vector<std::vector<std::uint32_t>> tests_of;  // by feature
  std::uint32_t stride;
  std::vector<PerLane<std::uint16_t>> goes_left;  // a byte for each row and test, in aligned blocks

  // Losses are counted in this unit. If it is over 1 they are rounded down, and give only bounds.
  Cost unit;
  // In the order of `PairCount`'s channels.
  std::vector<BitPlanes> channels;
  std::vector<BitPlanes> unavoidable;  // one, unless losses are rounded

  // Rows are counted for a leaf minimum, and also where rounding could leave some in no channel.
  bool counts_rows;

  bool is_exact() const { return unit == 1; }
};

}  // namespace certree
