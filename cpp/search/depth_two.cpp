#include "search/depth_two.hpp"

#include <numeric>

#include "search/depth_one.hpp"

namespace certree {

template <typename PassType>
RootSearch DepthTwoSearch<PassType>::run(const Subset& subset, const Summary& summary, Shape shape,
                                         Cost cutoff, const std::vector<Cost>& known_by_root) {
  subset_ = &subset;
  dearest_sides_ = 0;
  depth_one_bound_.reset();
  pass_.start(subset, summary, cutoff);

  std::vector<Feature> roots(known_by_root.size()), children;
  std::iota(roots.begin(), roots.end(), 0);
  for (const Feature feature : roots) {
    const Column column = subset.column(feature);
    if (column.front().rank() != column.back().rank()) children.push_back(feature);
  }
  // The weakest known bound most likely belongs to the best root, whose tree prunes the others.
  std::ranges::stable_sort(roots, {}, [&](Feature root) { return known_by_root[root]; });

  std::vector<Cost> by_root = known_by_root;
  if constexpr (kHasScreen) {
    if (screen_roots(summary, shape, roots, children, known_by_root, by_root)) roots.clear();
  }
  for (const Feature root : roots) {
    if (known_by_root[root] >= pass_.cutoff() || stop_.stopped()) break;
    begin_root(root, unscreened_cuts_, known_by_root[root]);
    for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
      pass_.set_sides(shape.sides(allotment));
      if (objective_.data.by_level(root)) {
        search_levels(summary, children);
      } else {
        if (allotment == 0) unscreened_cuts_.list(objective_, subset.column(root));
        first_gaps_.clear();
        add_gap({}, {{cuts_->last()}}, first_gaps_);
        search_gaps(first_gaps_, children, 0);
      }
    }
    by_root[root] = std::max(root_bound_, known_bound_);
  }

  return {pass_.best_sketch(), std::move(by_root), dearest_sides_};
}

// Splitting off a level saves at most its weight on the best stump, which rules out light levels.
template <typename PassType>
void DepthTwoSearch<PassType>::search_levels(const Summary& summary,
                                             std::span<const Feature> children) {
  const std::vector<LeftSide> levels = list_levels(objective_, subset_->column(root_));
  for (std::span<const LeftSide> rest = levels; !rest.empty();) {
    if (rest.size() < levels.size() && !depth_one_bound_ && !objective_.most_added.empty()) {
      const std::vector<Cost> unknown(static_cast<std::size_t>(subset_->features()));
      const RootSearch stumps =
          search_depth_one(objective_, *subset_, summary, kUnreachable, unknown, stop_);
      depth_one_bound_ = std::min(std::ranges::min(stumps.by_root), summary.leaf_cost());
    }
    const Cost bound = std::max(
        known_bound_, objective_.split_cost + depth_one_bound_.value_or(0) - rest.front().weight);
    const auto cuts = rest.first(std::min<std::size_t>(rest.size(), kCutsPerPass));
    if (bound >= pass_.cutoff() || !pass_.solve(root_, cuts, children, rounds_[0].stump_bounds)) {
      return settle(bound);
    }
    settle_pass(cuts.size(), true);
    rest = rest.subspan(cuts.size());
  }
}

template <typename PassType>
void DepthTwoSearch<PassType>::search_gaps(std::span<const Gap> gaps,
                                           std::span<const Feature> children, std::size_t depth) {
  if (depth == rounds_.size()) rounds_.emplace_back();
  Round& round = rounds_[depth];
  for (auto next = gaps.begin(); next != gaps.end();) {
    // Takes as many open gaps as leave each of them two cuts of the pass.
    round.gaps.clear();
    for (Row claimed = 0; next != gaps.end() && claimed + 2 <= kCutsPerPass; ++next) {
      if (next->bound >= pass_.cutoff() || stop_.stopped()) {
        settle(next->bound);
        continue;
      }
      Gap& gap = round.gaps.emplace_back(*next);
      gap.open =
          Interval(*cuts_, gap.low, gap.high).open_cuts(pass_.cutoff() - objective_.split_cost);
      gap.cuts_to_solve = std::min(gap.open.size(), Row{2});
      claimed += gap.cuts_to_solve;
    }
    if (round.gaps.empty()) return;

    keep_promising_children(children, round);
    share_out_cuts(round.gaps);
    if (solve_cuts(round, depth == 0)) {
      search_gaps(round.narrower, round.children, depth + 1);
    } else {
      for (const Gap& gap : round.gaps) settle(gap.bound);
    }
  }
}

// Within a gap, a stump on the left loses at least what it did at the low cut, and the right side
// costs at least what it did at the high cut; likewise the other way round.
template <typename PassType>
void DepthTwoSearch<PassType>::keep_promising_children(std::span<const Feature> children,
                                                       Round& round) {
  round.children.clear();
  for (const Feature child : children) {
    Cost sides = kUnreachable;
    for (const Gap& gap : round.gaps) {
      if (const int lane = left_lane(gap.low.slot); pass_.may_split(lane)) {
        sides = std::min(sides, gap.low.stump_bound(child, lane) + gap.high.right);
      }
      if (const int lane = right_lane(gap.high.slot); pass_.may_split(lane)) {
        sides = std::min(sides, gap.low.left + gap.high.stump_bound(child, lane));
      }
    }
    const Cost bound = sides + 2 * objective_.split_cost;
    // One child always stays, because it is the scans that give the cost of leaves.
    if (bound < pass_.cutoff() || (round.children.empty() && child == children.back())) {
      round.children.push_back(child);
    } else {
      settle(bound);
    }
  }
}

// Each spare cut goes to the gap whose pieces are widest.
template <typename PassType>
void DepthTwoSearch<PassType>::share_out_cuts(std::span<Gap> gaps) const {
  Row claimed = 0;
  for (const Gap& gap : gaps) claimed += gap.cuts_to_solve;
  const auto piece_width = [&](const Gap& gap) {
    if (gap.cuts_to_solve == gap.open.size()) return 0.0;
    const Row width = cuts_->rows_left(gap.open.last) - cuts_->rows_left(gap.open.first);
    return double(width) / (gap.cuts_to_solve + 1);
  };
  for (; claimed < kCutsPerPass; ++claimed) {
    Gap& widest = *std::ranges::max_element(gaps, {}, piece_width);
    if (widest.cuts_to_solve == widest.open.size()) break;
    ++widest.cuts_to_solve;
  }
}

// Makes one pass and lists the narrower gaps that it leaves. False if it was stopped.
template <typename PassType>
bool DepthTwoSearch<PassType>::solve_cuts(Round& round, bool has_all_children) {
  Row indices[kCutsPerPass];
  LeftSide sides[kCutsPerPass];
  std::size_t count = 0;
  for (const Gap& gap : round.gaps) {
    const double spacing = double(gap.open.size() + 1) / (gap.cuts_to_solve + 1);
    const auto index_of = [&](Row i) {
      return i > gap.cuts_to_solve ? gap.high.end() : gap.open.first + Row(i * spacing) - 1;
    };
    Row before = gap.low.index, index = index_of(1);
    for (Row i = 1; i <= gap.cuts_to_solve; ++i, ++count) {
      const Row after = index_of(i + 1);
      indices[count] = index;
      sides[count] = {0, cuts_->rows_left(index), cuts_->weight_between(0, index),
                      cuts_->rows_left(before + 1), cuts_->rows_left(after - 1)};
      before = std::exchange(index, after);
    }
  }
  if (!pass_.solve(root_, {sides, count}, round.children, round.stump_bounds)) return false;
  settle_pass(count, has_all_children);

  round.narrower.clear();
  int slot = 0;
  for (const Gap& gap : round.gaps) {
    SolvedCut low = gap.low;
    for (Row i = 0; i < gap.cuts_to_solve; ++i, ++slot) {
      const SolvedCut cut{
          {indices[slot], pass_.side_bound(left_lane(slot)), pass_.side_bound(right_lane(slot))},
          round.stump_bounds.data(),
          slot};
      add_gap(low, cut, round.narrower);
      low = cut;
    }
    add_gap(low, gap.high, round.narrower);
  }
  return true;
}

template <typename PassType>
void DepthTwoSearch<PassType>::settle_pass(std::size_t cuts, bool has_all_children) {
  for (int slot = 0; slot < static_cast<int>(cuts); ++slot) {
    settle(pass_.cut_bound(slot));
    // A pass that skips some children does not bound all stumps.
    if (has_all_children) {
      dearest_sides_ = std::max(dearest_sides_, pass_.cut_bound(slot) - objective_.split_cost);
    }
  }
}

template class DepthTwoSearch<ClassPass>;
template class DepthTwoSearch<SquaredPass>;

}  // namespace certree
