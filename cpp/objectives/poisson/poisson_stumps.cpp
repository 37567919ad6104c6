#include "objectives/poisson/poisson_stumps.hpp"

#include <ranges>

namespace certree {

Tree PoissonStumps::search(const std::function<Column(Feature)>& column_of, Cost cutoff,
                           std::vector<Cost>& bounds) {
  Tree best;
  for (std::size_t turn = 0; turn < bounds.size(); ++turn) {
    // Once a feature is solved, its bound is at least the cutoff.
    const auto feature = Feature(std::ranges::min_element(bounds) - bounds.begin());
    if (bounds[feature] >= cutoff || !stop_.allows_scan()) break;
    const Tree stump = best_stump(feature, column_of(feature));
    bounds[feature] = stump ? std::max(bounds[feature], stump->cost) : kUnreachable;
    if (stump && stump->cost < cutoff) cutoff = (best = stump)->cost;
  }
  return best;
}

// Both sides are built by adding rows, since subtracting one from the whole could cancel badly.
Tree PoissonStumps::best_stump(Feature feature, Column column) {
  ties_.clear();
  Rates later;
  for (Row end = Row(column.size()), begin = end; begin-- > 0;) {
    if (begin > 0 && column[begin - 1].rank() == column[begin].rank()) continue;
    const Rates own = objective_.rates_of(column.subspan(begin, end - begin));
    ties_.push_back({begin, end, own, later});
    end = begin;
    later = later + own;
  }

  const bool by_level = objective_.data.by_level(feature);
  Cost best_left = kUnreachable, best_right = 0;
  Rank best_rank = 0;
  Rates earlier;
  for (const Tie& tie : ties_ | std::views::reverse) {
    const Rates up_to_it = earlier + tie.own;
    const Cost left = by_level ? tie.own.loss : up_to_it.loss;
    const Cost right = by_level ? (earlier + tie.later).loss : tie.later.loss;
    earlier = up_to_it;
    if (left + right >= best_left + best_right) continue;
    if (!objective_.allows_sides(tie.end - (by_level ? tie.begin : 0), column.size())) continue;
    best_left = left, best_right = right, best_rank = column[tie.begin].rank();
  }
  if (best_left == kUnreachable) return nullptr;
  return make_split(feature, best_rank, make_leaf(best_left), make_leaf(best_right),
                    objective_.split_cost);
}

RootSearch Poisson::search_depth_one(const Subset& subset, const Summary& summary, Cost cutoff,
                                     std::vector<Cost> by_root, StopSignal& stop) const {
  const auto column_of = [&](Feature feature) { return subset.column(feature); };
  const Tree stump = PoissonStumps(*this, stop).search(column_of, cutoff, by_root);
  return {stump ? stump : make_leaf(summary.leaf), std::move(by_root), summary.leaf};
}

}  // namespace certree
