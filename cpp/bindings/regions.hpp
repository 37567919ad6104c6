#pragma once

#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "bindings/arrays.hpp"
#include "projection/direct.hpp"

namespace certree {

// A `DirectRegion` for each of some leaves, with its fields in order and `low` beside `high`. An
// array of one line serves every leaf.
using RegionArrays = std::tuple<Array<double, 2>, Array<double, 2>, Array<bool, 1>,
                                Array<double, 2>, Array<double, 2>, Array<bool, 1>, std::size_t>;

inline void check_regions(const RegionArrays& arrays, std::size_t leaves, std::size_t width) {
  const auto& [lower, upper, whole, row, limits, capped, most] = arrays;
  const auto fits = [&](const Array<double, 2>& lines, std::size_t length) {
    return (lines.shape(0) == 1 || lines.shape(0) == leaves) && lines.shape(1) == length;
  };
  if (width == 0 || !fits(lower, width) || !fits(upper, width) || whole.size() != width ||
      !(fits(row, width) || fits(row, 0)) || !fits(limits, 2) ||
      (capped.size() != 0 && (capped.size() != width || most > width))) {
    throw std::invalid_argument("the arrays of a region disagree");
  }
}

inline DirectRegion region_of(const RegionArrays& arrays, std::size_t leaf) {
  const auto& [lower, upper, whole, row, limits, capped, most] = arrays;
  const auto line = [&](const Array<double, 2>& lines) {
    return std::span(lines.data() + std::min(leaf, lines.shape(0) - 1) * lines.shape(1),
                     lines.shape(1));
  };
  return {line(lower),     line(upper),     view(whole),  line(row),
          line(limits)[0], line(limits)[1], view(capped), most};
}

}  // namespace certree
