#include "objectives/from_sums/sums_stumps.hpp"

#include <numeric>

#include "objectives/classes/class_blocks.hpp"

namespace certree {

Tree SumsStumps::search(const std::function<Column(Feature)>& column_of, Cost cutoff,
                        std::vector<Cost>& bounds) {
  cutoff_ = cutoff;
  best_ = nullptr;
  all_.clear();
  std::vector<Feature> features(bounds.size());
  std::iota(features.begin(), features.end(), 0);
  std::ranges::stable_sort(features, {}, [&](Feature feature) { return bounds[feature]; });
  for (const Feature feature : features) {
    if (bounds[feature] >= cutoff_ || !stop_.allows_scan()) break;
    column_ = column_of(feature_ = feature);
    least_ = kUnreachable;
    if (all_.empty()) {
      all_.resize(rest_.size());
      objective_.add(column_, all_);
    }
    if (objective_.data.by_level(feature)) {
      search_levels();
    } else {
      const std::vector<Cost> none(all_.size());
      search_between({0, none, 0, 0}, {Row(column_.size()), all_, 0, 0}, 0);
    }
    bounds[feature] = std::max(bounds[feature], least_);
  }
  return best_;
}

void SumsStumps::search_levels() {
  std::vector<Cost> sums(all_.size());
  for (Row begin = 0, end; begin < column_.size(); begin = end) {
    end = end_of_block(column_, begin, 1);
    std::ranges::fill(sums, 0);
    objective_.add(column_.subspan(begin, end - begin), sums);
    try_cut(begin, end, sums);
  }
}

// Covers the cuts strictly between the two.
void SumsStumps::search_between(const Cut& low, const Cut& high, std::size_t depth) {
  const Column rows = column_.first(high.position);
  const Row min_leaf = objective_.min_leaf;
  if (rows[low.position].rank() == rows.back().rank() || high.position <= min_leaf ||
      column_.size() - low.position <= min_leaf) {
    return;
  }
  if (const Cost bound = objective_.split_cost + low.left + high.right; bound >= cutoff_) {
    least_ = std::min(least_, bound);
    return;
  }
  const Row position = end_of_block(rows, low.position, (high.position - low.position) / 2);
  if (depth == sums_by_depth_.size()) sums_by_depth_.emplace_back();
  std::vector<Cost>& sums = sums_by_depth_[depth];
  sums.assign(low.sums.begin(), low.sums.end());
  objective_.add(rows.subspan(low.position, position - low.position), sums);
  const Cut middle = try_cut(0, position, sums);

  const bool is_lower_better = low.left + middle.right < middle.left + high.right;
  if (is_lower_better) search_between(low, middle, depth + 1);
  search_between(middle, high, depth + 1);
  if (!is_lower_better) search_between(low, middle, depth + 1);
}

// The left side is the rows of the column from `begin` to `end`, which have these sums.
SumsStumps::Cut SumsStumps::try_cut(Row begin, Row end, std::span<const Cost> sums) {
  std::ranges::transform(all_, sums, rest_.begin(), std::minus{});
  const Cut cut{end, sums, objective_.formula.loss(sums), objective_.formula.loss(rest_)};
  if (!objective_.allows_sides(end - begin, column_.size())) return cut;
  const Cost cost = objective_.split_cost + cut.left + cut.right;
  least_ = std::min(least_, cost);
  if (cost < cutoff_) {
    cutoff_ = cost;
    best_ = make_split(feature_, column_[end - 1].rank(), make_leaf(cut.left), make_leaf(cut.right),
                       objective_.split_cost);
  }
  return cut;
}

RootSearch FromSums::search_depth_one(const Subset& subset, const Summary& summary, Cost cutoff,
                                      std::vector<Cost> by_root, StopSignal& stop) const {
  const auto column_of = [&](Feature feature) { return subset.column(feature); };
  const Tree stump = SumsStumps(*this, stop).search(column_of, cutoff, by_root);
  return {stump ? stump : make_leaf(summary.leaf), std::move(by_root), summary.leaf};
}

}  // namespace certree
