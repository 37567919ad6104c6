#pragma once

#include <numeric>

#include "exact/pass.hpp"

namespace certree {

// A pass for an objective whose kernel rounds, and so gives lower bounds only. A `Scanner` finds
// those: `load` takes a subset, `set_cuts` bounds the sides of the root cuts as leaves, and `scan`
// bounds their stumps on one feature. Each cut that they leave open is then solved by `Stumps`,
// whose `search` finds the best stump for one set of rows to full accuracy.
template <typename O, typename Scanner, typename Stumps>
class BoundedPass : public Pass {
 public:
  BoundedPass(const O& objective, StopSignal& stop)
      : Pass(objective.split_cost, stop),
        objective_(objective),
        scanner_(objective),
        stumps_(objective, stop),
        position_of_row_(objective.data.rows_and_ghosts()) {}

  void start(const Subset& subset, const O::Summary& summary, Cost cutoff) {
    Pass::start(subset, summary.leaf_cost(), cutoff);
    scanner_.load(subset);
  }

  bool solve(Feature root, std::span<const LeftSide> cuts, std::span<const Feature> children,
             std::vector<LaneCosts>& stump_bounds) {
    children_ = children;
    stump_bounds.resize(static_cast<std::size_t>(subset_->features()));
    scanner_.set_cuts(root, cuts, leaf_losses_);
    for (const Feature child : children) {
      if (!stop_.allows_scan()) return false;
      scanner_.scan(child, stump_bounds[child]);
      ++scans_;
    }
    own_bounds_ = side_bounds_ = side_costs(stump_bounds);

    std::vector<int> slots(cuts.size());
    std::iota(slots.begin(), slots.end(), 0);
    std::erase_if(slots, [&](int slot) { return cut_bound(slot) >= cutoff_; });
    if (slots.empty()) return true;
    std::ranges::stable_sort(slots, {}, [&](int slot) { return cut_bound(slot); });
    Row position = 0;
    for (const Entry entry : subset_->column(root)) position_of_row_[entry.row] = position++;
    for (const int slot : slots) {
      if (cut_bound(slot) < cutoff_) solve_cut(root, slot, cuts[slot], stump_bounds);
      if (stop_.stopped()) return false;
    }
    return true;
  }

 private:
  void solve_cut(Feature root, int slot, const LeftSide& cut,
                 std::vector<LaneCosts>& stump_bounds) {
    // Where the scanner's bounds are weak, a solve with ghosts raises the neighbours' bounds.
    if (scanner_.has_weak_bounds() && objective_.min_leaf > 1 && cut.has_neighbours()) {
      solve_side(left_lane(slot), cut, true, stump_bounds);
      solve_side(right_lane(slot), cut, true, stump_bounds);
      if (cut_bound(slot) >= cutoff_) return;
    }
    const Tree left = solve_side(left_lane(slot), cut, false, stump_bounds);
    if (cut_bound(slot) >= cutoff_ && !cut.has_neighbours()) return;
    const Tree right = solve_side(right_lane(slot), cut, false, stump_bounds);
    Tree tree =
        make_split(root, subset_->column(root)[cut.end - 1].rank(), left, right, split_cost_);
    if (tree->cost >= cutoff_) return;
    cutoff_ = tree->cost;
    best_ = std::move(tree);
  }

  // Raises the lane's bounds. The tree is the side's best, unless none can beat the cutoff.
  Tree solve_side(int lane, const LeftSide& cut, bool with_ghosts,
                  std::vector<LaneCosts>& stump_bounds) {
    const auto column_of = [&](Feature feature) {
      ++scans_;
      return side_of(feature, lane, cut, with_ghosts);
    };
    const Cost leaf = objective_.summarize(column_of(0)).leaf_cost();
    std::vector<Cost> bounds(stump_bounds.size(), kUnreachable);
    Tree stump;
    if (may_split(lane)) {
      for (const Feature child : children_)
        bounds[child] = split_cost_ + stump_bounds[child].lane[lane];
      const Cost other_side = cut.has_neighbours() ? 0 : own_bounds_.lane[lane ^ kCutsPerPass];
      stump = stumps_.search(column_of, std::min(leaf, cutoff_ - split_cost_ - other_side), bounds);
    }
    const Cost bound = std::min(leaf, std::ranges::min(bounds));
    own_bounds_.lane[lane] = std::max(own_bounds_.lane[lane], bound);

    if (with_ghosts || objective_.min_leaf == 1) {
      side_bounds_.lane[lane] = own_bounds_.lane[lane];
      for (const Feature child : may_split(lane) ? children_ : children_.first(0)) {
        Cost& known = stump_bounds[child].lane[lane];
        known = std::max(known, std::min(leaf, bounds[child] - split_cost_));
      }
    }
    return stump ? stump : make_leaf(leaf);
  }

  Column side_of(Feature feature, int lane, const LeftSide& cut, bool with_ghosts) {
    const bool is_left = lane < kCutsPerPass;
    const Row counted_end = !with_ghosts ? cut.end : is_left ? cut.highest_end : cut.lowest_end;
    const auto is_within = [&](Row row, Row end) {
      return (position_of_row_[row] - cut.begin < end - cut.begin) == is_left;
    };
    side_.resize(subset_->size() + 1);
    std::size_t size = 0;
    for (const Entry entry : subset_->column(feature)) {
      const Row ghost = objective_.data.real(entry.row) + objective_.data.rows();
      side_[size] = {is_within(entry.row, cut.end) ? entry.row : ghost, entry.rank_and_flag};
      size += is_within(entry.row, counted_end);
    }
    return {side_.data(), size};
  }

  const O& objective_;
  Scanner scanner_;
  Stumps stumps_;
  std::vector<Row> position_of_row_;  // in the root's column
  std::vector<Entry> side_;
};

}  // namespace certree
