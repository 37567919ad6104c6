#pragma once

#include "core/cost.hpp"
#include "core/dataset.hpp"
#include "core/lane_layout.hpp"

namespace certree {

constexpr int left_lane(int cut) { return cut; }
constexpr int right_lane(int cut) { return kCutsPerPass + cut; }

// The left side of a root cut, as positions in the root feature's column.
struct LeftSide {
  Row begin, end;
  Cost weight;  // the most that its rows can add to a cost
  // The values of `end` for the lowest and highest neighbouring cut that this one's bounds serve.
  Row lowest_end, highest_end;

  bool has_neighbours() const { return lowest_end != highest_end; }
};

}  // namespace certree
