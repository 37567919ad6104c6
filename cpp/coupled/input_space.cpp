#include "coupled/input_space.hpp"

namespace certree {

InputSpace::InputSpace(const Dataset& data, std::span<const ColumnOrder> columns)
    : data_(data),
      columns_(columns),
      has_directions_(std::ranges::any_of(columns, &ColumnOrder::direction)),
      row_of_each_level_(columns.back().source + 1) {
  for (Feature feature = 0; feature < data.features(); ++feature) {
    // A category's first feature gives each of its levels a rank of its own.
    std::vector<Row>& rows = row_of_each_level_[columns[feature].source];
    if (!columns[feature].is_category || !rows.empty()) continue;
    const auto ranks = data.ranks(feature);
    rows.resize(std::ranges::max(ranks) + 1);
    for (Row row = 0; row < data.rows(); ++row) rows[ranks[row]] = row;
  }
}

InputSpace::Range InputSpace::all_values(Feature feature) const {
  const ColumnOrder& column = columns_[feature];
  return {0, column.n_present - 1, column.missing_rank != ColumnOrder::kNoRank};
}

InputSpace::Range InputSpace::narrowed(Range range, Feature feature,
                                       std::span<const Step> path) const {
  for (const auto& [cut, is_left] : path) {
    const ColumnOrder& column = columns_[cut.feature];
    if (column.source != columns_[feature].source) continue;
    if (is_left) {
      range.highest = std::min(range.highest, cut.low - column.shift());
    } else {
      range.lowest = std::max(range.lowest, cut.high + 1 - column.shift());
    }
    range.has_missing &= is_left == (column.missing_rank == 0);
  }
  return range;
}

bool InputSpace::has_present_value(Feature feature, std::span<const Step> path) const {
  const Range range = narrowed(all_values(feature), feature, path);
  return range.lowest <= range.highest;
}

bool InputSpace::has_common_value(Feature feature, std::span<const Step> one,
                                  std::span<const Step> other) const {
  const ColumnOrder& column = columns_[feature];
  if (!column.is_category) {
    const Range range = narrowed(narrowed(all_values(feature), feature, one), feature, other);
    return range.has_missing || range.lowest <= range.highest;
  }
  const auto follows_both = [&](auto goes_left) {
    const auto follows = [&](const Step& step) {
      return columns_[step.cut.feature].source != column.source ||
             goes_left(step.cut) == step.is_left;
    };
    return std::ranges::all_of(one, follows) && std::ranges::all_of(other, follows);
  };
  const auto unseen_goes_left = [&](GapCut cut) {
    return !data_.by_level(cut.feature) && columns_[cut.feature].unseen_rank <= cut.low;
  };
  return follows_both(unseen_goes_left) ||
         std::ranges::any_of(row_of_each_level_[column.source], [&](Row row) {
           return follows_both(
               [&](GapCut cut) { return data_.goes_left(cut.feature, cut.low, row); });
         });
}

}  // namespace certree
