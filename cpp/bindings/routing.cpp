#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bindings/arrays.hpp"

namespace certree {
namespace {

template <typename T>
using Values = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;
using Leaves = nb::ndarray<std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// A block of rows goes down a level at a time. Its steps neither branch nor wait for each other.
constexpr std::size_t kBlockRows = 128;

// The arrays are those of `Tree` in tree.py.
template <typename T>
void find_leaves(Values<T> table, Array<std::int32_t, 1> feature, Array<double, 1> threshold,
                 Array<std::int32_t, 2> levels, Array<bool, 1> missing_left,
                 Array<std::int32_t, 1> left, Array<std::int32_t, 1> right, Leaves leaves) {
  const std::int64_t size = feature.size();
  bool is_sound = size > 0 && leaves.size() == table.shape(0) && levels.shape(1) > 0;
  for (const std::int64_t other :
       {threshold.size(), levels.shape(0), missing_left.size(), left.size(), right.size()}) {
    is_sound &= other == size;
  }
  bool has_levels = false;
  for (std::int64_t node = 0; is_sound && node < size; ++node) {
    const auto [first, last] = std::minmax(left(node), right(node));
    is_sound = feature(node) < 0 ||
               (std::size_t(feature(node)) < table.shape(1) && node < first && last < size);
    has_levels |= levels(node, 0) >= 0;
  }
  if (!is_sound) throw std::invalid_argument("the tree is damaged, or is for another table");

  const auto values = table.view();
  const auto named = levels.view();
  const std::int32_t *const columns = feature.data(), *const sides[] = {right.data(), left.data()};
  const double* const thresholds = threshold.data();
  const bool* const takes_missing = missing_left.data();
  std::int64_t* const nodes = leaves.data();
  std::fill_n(nodes, leaves.size(), 0);
  for (std::size_t begin = 0; columns[0] >= 0 && begin < values.shape(0); begin += kBlockRows) {
    std::size_t moving[kBlockRows], count = std::min(kBlockRows, values.shape(0) - begin);
    for (std::size_t i = 0; i < count; ++i) moving[i] = begin + i;
    while (count > 0) {
      std::size_t kept = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t row = moving[i], node = nodes[row];
        const double value = values(row, columns[node]);
        bool goes_left = (value <= thresholds[node]) | (std::isnan(value) & takes_missing[node]);
        for (std::size_t k = 0; has_levels && k < named.shape(1); ++k) {
          goes_left |= (named(node, k) >= 0) & (value == named(node, k));
        }
        const std::int32_t child = sides[goes_left][node];
        nodes[row] = child;
        moving[kept] = row;
        kept += columns[child] >= 0;
      }
      count = kept;
    }
  }
}

}  // namespace

void bind_routing(nb::module_& module) {
  module.def("find_leaves", find_leaves<double>, WithoutGil());
  module.def("find_leaves", find_leaves<float>, WithoutGil());
}

}  // namespace certree
