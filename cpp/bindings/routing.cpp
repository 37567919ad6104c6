#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bindings/arrays.hpp"

namespace certree {
namespace {

using Values = nb::ndarray<const double, nb::ndim<2>, nb::device::cpu>;
using Leaves = nb::ndarray<std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// The arrays are those of `Tree` in tree.py.
void find_leaves(Values table, Array<std::int32_t, 1> feature, Array<double, 1> threshold,
                 Array<std::int32_t, 2> levels, Array<bool, 1> missing_left,
                 Array<std::int32_t, 1> left, Array<std::int32_t, 1> right, Leaves leaves) {
  const std::int64_t size = feature.size();
  bool is_sound = size > 0 && leaves.size() == table.shape(0);
  for (const std::int64_t other :
       {threshold.size(), levels.shape(0), missing_left.size(), left.size(), right.size()}) {
    is_sound &= other == size;
  }
  for (std::int64_t node = 0; is_sound && node < size; ++node) {
    const auto [first, last] = std::minmax(left(node), right(node));
    is_sound = feature(node) < 0 ||
               (std::size_t(feature(node)) < table.shape(1) && node < first && last < size);
  }
  if (!is_sound) throw std::invalid_argument("the tree is damaged, or is for another table");

  const auto values = table.view();
  for (std::size_t row = 0; row < table.shape(0); ++row) {
    std::int32_t node = 0;
    while (feature(node) >= 0) {
      const double value = values(row, feature(node));
      bool goes_left = std::isnan(value) ? missing_left(node) : value <= threshold(node);
      for (std::size_t i = 0; i < levels.shape(1) && levels(node, i) >= 0; ++i) {
        goes_left |= value == levels(node, i);
      }
      node = goes_left ? left(node) : right(node);
    }
    leaves(row) = node;
  }
}

}  // namespace

void bind_routing(nb::module_& module) { module.def("find_leaves", find_leaves, WithoutGil()); }

}  // namespace certree
