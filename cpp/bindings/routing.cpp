#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

#include "bindings/arrays.hpp"

namespace certree {
namespace {

template <typename T>
using Values = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;
using Leaves = nb::ndarray<std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// A node as rows pass through it. A leaf leads to itself.
struct Step {
  double threshold;
  std::ptrdiff_t column_offset;
  const Step* next[2];  // right, left
  const std::int32_t* levels;
  bool missing_left;
};

// A group of rows descends one level at a time, so the loop has no branch and its loads overlap.
template <bool kHasLevels, typename T>
[[gnu::noinline]] void route(const T* values, std::ptrdiff_t row_stride, const Step* root,
                             std::size_t levels, std::span<std::int64_t> leaves) {
  constexpr std::size_t kGroup = 32;
  for (std::size_t begin = 0; begin < leaves.size(); begin += kGroup) {
    const std::size_t size = std::min(kGroup, leaves.size() - begin);
    const T* const rows = values + std::ptrdiff_t(begin) * row_stride;
    // Later rows mostly read the same columns as these, so those cells are prefetched.
    const std::ptrdiff_t ahead = begin + 3 * kGroup <= leaves.size() ? 2 * kGroup : 0;
    const Step* at[kGroup];
    std::fill_n(at, size, root);
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t i = 0; i < size; ++i) {
        const Step& step = *at[i];
        const T* const cell = rows + std::ptrdiff_t(i) * row_stride + step.column_offset;
        __builtin_prefetch(cell + ahead * row_stride);
        const double value = *cell;
        bool goes_left = (value <= step.threshold) | (std::isnan(value) & step.missing_left);
        for (std::size_t k = 0; kHasLevels && k < levels; ++k) {
          goes_left |= (step.levels[k] >= 0) & (value == step.levels[k]);
        }
        at[i] = step.next[goes_left];
        moved |= at[i] != at[i]->next[0];
      }
    }
    for (std::size_t i = 0; i < size; ++i) leaves[begin + i] = at[i] - root;
  }
}

// The arrays are those of `Tree` in tree.py.
template <typename T>
void find_leaves(Values<T> table, Array<std::int32_t, 1> feature, Array<double, 1> threshold,
                 Array<std::int32_t, 2> levels, Array<bool, 1> missing_left,
                 Array<std::int32_t, 1> left, Array<std::int32_t, 1> right, Leaves leaves) {
  const std::int64_t size = feature.size();
  bool is_sound =
      size > 0 && table.shape(1) > 0 && leaves.size() == table.shape(0) && levels.shape(1) > 0;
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

  std::vector<Step> steps(size);
  for (std::int64_t node = 0; node < size; ++node) {
    const bool is_leaf = feature(node) < 0;
    steps[node] = {threshold(node),
                   is_leaf ? 0 : feature(node) * table.stride(1),
                   {&steps[is_leaf ? node : right(node)], &steps[is_leaf ? node : left(node)]},
                   &levels(node, 0),
                   missing_left(node)};
  }
  const auto run = has_levels ? route<true, T> : route<false, T>;
  run(table.data(), table.stride(0), steps.data(), levels.shape(1), view(leaves));
}

}  // namespace

void bind_routing(nb::module_& module) {
  module.def("find_leaves", find_leaves<double>, WithoutGil());
  module.def("find_leaves", find_leaves<float>, WithoutGil());
}

}  // namespace certree
