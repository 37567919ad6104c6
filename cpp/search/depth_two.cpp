#include "search/depth_two.hpp"

#include <numeric>

#include "search/depth_one.hpp"

namespace certree {

RootSearch DepthTwoSearch::run(const Subset& subset, const Summary& summary, Cost cutoff,
                               const std::vector<Cost>& known_by_root) {
  subset_ = &subset;
  cutoff_ = cutoff;
  dearest_sides_ = 0;
  best_ = {};
  scanner_.load(subset, summary);

  std::vector<Feature> roots(known_by_root.size()), children;
  std::iota(roots.begin(), roots.end(), 0);
  for (const Feature feature : roots) {
    const Column column = subset.column(feature);
    if (column.front().rank() != column.back().rank()) children.push_back(feature);
  }
  // The weakest known bound most likely belongs to the best root, whose tree prunes the others.
  std::ranges::stable_sort(roots, {}, [&](Feature root) { return known_by_root[root]; });

  std::vector<Cost> by_root = known_by_root;
  for (const Feature root : roots) {
    if (known_by_root[root] >= cutoff_ || stop_.stopped()) break;
    root_ = root;
    known_bound_ = known_by_root[root];
    root_bound_ = kUnreachable;
    list_cuts(subset.column(root), cuts_);
    const Gap whole = gap_between({}, {{static_cast<Row>(cuts_.size() - 1)}});
    search_gaps({&whole, 1}, children, 0);
    by_root[root] = std::max(root_bound_, known_bound_);
  }

  Tree tree = best_.root < 0 ? make_leaf(summary.leaf_cost)
                             : make_split(best_.root, best_.rank, build_side(best_.left, true),
                                          build_side(best_.right, false), objective_.split_cost);
  return {std::move(tree), std::move(by_root), dearest_sides_};
}

DepthTwoSearch::Gap DepthTwoSearch::gap_between(const SolvedCut& low, const SolvedCut& high) const {
  const Cost bound = objective_.split_cost + Interval(cuts_, low, high).sides_bound();
  return {low, high, std::max(bound, known_bound_)};
}

void DepthTwoSearch::search_gaps(std::span<const Gap> gaps, std::span<const Feature> children,
                                 std::size_t depth) {
  if (depth == levels_.size()) {
    levels_.emplace_back().stump_errors.resize(static_cast<std::size_t>(subset_->features()));
  }
  Level& level = levels_[depth];
  for (auto next = gaps.begin(); next != gaps.end();) {
    // Takes as many open gaps as leave each of them two cuts of the pass.
    level.gaps.clear();
    for (Row claimed = 0; next != gaps.end() && claimed + 2 <= kCutsPerPass; ++next) {
      if (next->bound >= cutoff_ || stop_.stopped()) {
        settle(next->bound);
        continue;
      }
      Gap& gap = level.gaps.emplace_back(*next);
      gap.open = Interval(cuts_, gap.low, gap.high).open_cuts(cutoff_ - objective_.split_cost);
      gap.cuts_to_solve = std::min(gap.open.size(), Row{2});
      claimed += gap.cuts_to_solve;
    }
    if (level.gaps.empty()) return;

    keep_promising_children(children, level);
    share_out_cuts(level.gaps);
    if (solve_cuts(level, depth == 0)) {
      search_gaps(level.narrower, level.children, depth + 1);
    } else {
      for (const Gap& gap : level.gaps) settle(gap.bound);
    }
  }
}

// Within a gap, a stump on the left makes at least the errors that it made at the low cut, and the
// right side costs at least what it did at the high cut; likewise the other way round.
void DepthTwoSearch::keep_promising_children(std::span<const Feature> children, Level& level) {
  level.children.clear();
  for (const Feature child : children) {
    Cost sides = kUnreachable;
    for (const Gap& gap : level.gaps) {
      sides = std::min({sides, gap.low.errors(child, left_lane(gap.low.slot)) + gap.high.right,
                        gap.low.left + gap.high.errors(child, right_lane(gap.high.slot))});
    }
    const Cost bound = sides + 2 * objective_.split_cost;
    // One child always stays, because it is the scans that give the cost of leaves.
    if (bound < cutoff_ || (level.children.empty() && child == children.back())) {
      level.children.push_back(child);
    } else {
      settle(bound);
    }
  }
}

// Each spare cut goes to the gap whose pieces are widest.
void DepthTwoSearch::share_out_cuts(std::span<Gap> gaps) const {
  Row claimed = 0;
  for (const Gap& gap : gaps) claimed += gap.cuts_to_solve;
  const auto piece_width = [&](const Gap& gap) {
    if (gap.cuts_to_solve == gap.open.size()) return 0.0;
    return double(cuts_[gap.open.last] - cuts_[gap.open.first]) / (gap.cuts_to_solve + 1);
  };
  for (; claimed < kCutsPerPass; ++claimed) {
    Gap& widest = *std::ranges::max_element(gaps, {}, piece_width);
    if (widest.cuts_to_solve == widest.open.size()) break;
    ++widest.cuts_to_solve;
  }
}

// Makes one pass and lists the narrower gaps that it leaves. False if it was stopped.
bool DepthTwoSearch::solve_cuts(Level& level, bool is_first_pass) {
  Row indices[kCutsPerPass], positions[kCutsPerPass];
  std::size_t count = 0;
  for (const Gap& gap : level.gaps) {
    for (std::uint64_t i = 1; i <= gap.cuts_to_solve; ++i, ++count) {
      const auto offset = static_cast<Row>(i * (gap.open.size() + 1) / (gap.cuts_to_solve + 1));
      indices[count] = gap.open.first + offset - 1;
      positions[count] = cuts_[indices[count]];
    }
  }
  scanner_.set_cuts(root_, {positions, count});

  LaneCounts leaf_errors, fewest;
  std::ranges::fill(fewest.lane, INT32_MAX);
  for (const Feature child : level.children) {
    if (!stop_.allows_scan()) return false;
    LaneCounts& errors = level.stump_errors[child];
    scanner_.scan(child, errors, leaf_errors);
    ++scans_;
    for (int lane = 0; lane < kLanes; ++lane) {
      fewest.lane[lane] = std::min(fewest.lane[lane], errors.lane[lane]);
    }
  }
  const auto side_cost = [&](int lane) {
    return std::min(Cost(leaf_errors.lane[lane]), objective_.split_cost + fewest.lane[lane]);
  };

  level.narrower.clear();
  int slot = 0;
  for (const Gap& gap : level.gaps) {
    SolvedCut low = gap.low;
    for (Row i = 0; i < gap.cuts_to_solve; ++i, ++slot) {
      const SolvedCut cut{{indices[slot], side_cost(left_lane(slot)), side_cost(right_lane(slot))},
                          level.stump_errors.data(),
                          slot};
      const Cost cost = objective_.split_cost + cut.left + cut.right;
      settle(cost);
      // Later passes skip some children, so their costs do not bound all stumps.
      if (is_first_pass) dearest_sides_ = std::max(dearest_sides_, cut.left + cut.right);
      if (cost < cutoff_) {
        cutoff_ = cost;
        best_ = {root_, subset_->column(root_)[positions[slot] - 1].rank(),
                 best_child(level, left_lane(slot)), best_child(level, right_lane(slot))};
      }
      level.narrower.push_back(gap_between(low, cut));
      low = cut;
    }
    level.narrower.push_back(gap_between(low, gap.high));
  }
  return true;
}

Feature DepthTwoSearch::best_child(const Level& level, int lane) const {
  return std::ranges::min(level.children, {},
                          [&](Feature child) { return level.stump_errors[child].lane[lane]; });
}

// The kernel gives costs only, so the winning stumps' thresholds take one more scan each.
Tree DepthTwoSearch::build_side(Feature child, bool is_left) const {
  const auto root_ranks = objective_.data.ranks(best_.root);
  const auto is_on_side = [&](Row row) { return (root_ranks[row] <= best_.rank) == is_left; };
  const Stump stump = objective_.best_stump(subset_->column(child), is_on_side);
  return stump_or_leaf(child, stump, objective_.split_cost);
}

}  // namespace certree
