#include "exact/cuts.hpp"

#include <algorithm>
#include <functional>

namespace certree {

void Cuts::list(const ObjectiveBase& objective, Column column) {
  const Row size = static_cast<Row>(column.size()), min_leaf = objective.min_leaf;
  rows_.resize(size + 2);
  Row* out = rows_.data();
  *out++ = 0;
  for (Row position = min_leaf; position + min_leaf <= size; ++position) {
    *out = position;
    out += column[position - 1].rank_and_flag != column[position].rank_and_flag;
  }
  *out++ = size;
  rows_.resize(static_cast<std::size_t>(out - rows_.data()));
  if (objective.most_added.empty()) per_row_ = kUnreachable;
  if (objective.most_added.empty() || objective.each_adds_one) return;

  // Prefix sums of `most_added` are taken at every position, and only those at cuts are kept.
  weights_.resize(size + 2);
  Cost sum = weights_[0] = 0;
  for (Row position = 0; position < size; ++position) {
    weights_[position + 1] = sum += objective.most_added[column[position].row];
  }
  for (Row index = 0; index <= last(); ++index) weights_[index] = weights_[rows_[index]];
  weights_.resize(rows_.size());
}

std::vector<LeftSide> list_levels(const ObjectiveBase& objective, Column column) {
  std::vector<LeftSide> levels;
  for (Row begin = 0, end = 0; begin < column.size(); begin = end) {
    Cost weight = 0;
    for (; end < column.size() && column[end].rank() == column[begin].rank(); ++end) {
      weight += objective.most_added.empty() ? kUnreachable : objective.most_added[column[end].row];
    }
    if (objective.allows_sides(end - begin, column.size()))
      levels.push_back({begin, end, weight, end, end});
  }
  std::ranges::stable_sort(levels, std::greater{}, &LeftSide::weight);
  return levels;
}

}  // namespace certree
