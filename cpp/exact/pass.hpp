#pragma once

#include <span>
#include <vector>

#include "core/left_side.hpp"
#include "exact/interval.hpp"

namespace certree {

// A root cut whose bounds cover only the child features that could still win when it was solved.
struct SolvedCut : CutBounds {
  const LaneCosts* stump_bounds = nullptr;  // by child feature; null at the column's ends
  int slot = 0;

  Cost stump_bound(Feature child, int lane) const {
    return stump_bounds ? stump_bounds[child].lane[lane] : 0;
  }
};

// A pass solves up to `kCutsPerPass` root cuts of depth-two trees at once. Each objective derives
// its own, which is built from the objective and the stop signal, and adds two methods.
// `start(subset, summary, cutoff)` begins a subset. `solve(root, cuts, children, stump_bounds)`
// scans the child features, and returns false if it was stopped. It fills `stump_bounds`, by child,
// with bounds that also hold for neighbouring cuts, and sets `side_bounds_` and `own_bounds_`. It
// keeps any tree that beats `cutoff_` in `best_`, and lowers `cutoff_` to that tree's cost.
class Pass {
 public:
  void set_sides(std::pair<Shape, Shape> sides) {
    left_splits_ = sides.first.depth() > 0;
    right_splits_ = sides.second.depth() > 0;
  }
  bool may_split(int lane) const { return lane < kCutsPerPass ? left_splits_ : right_splits_; }

  // For the last pass and its children: a bound on a side that also serves the neighbouring cuts,
  // and a bound on the trees of one cut, which is never below the cutoff.
  Cost side_bound(int lane) const { return side_bounds_.lane[lane]; }
  Cost cut_bound(int slot) const {
    return split_cost_ + own_bounds_.lane[left_lane(slot)] + own_bounds_.lane[right_lane(slot)];
  }

  // In each lane: min(leaf loss, split_cost + the least stump loss of any child).
  LaneCosts side_costs(const std::vector<LaneCosts>& stump_losses, const LaneCosts& leaf_losses,
                       std::span<const Feature> children) const {
    LaneCosts costs = stump_losses[children.front()];
    for (const Feature child : children.subspan(1)) {
      for (int lane = 0; lane < kLanes; ++lane) {
        costs.lane[lane] = std::min(costs.lane[lane], stump_losses[child].lane[lane]);
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      const Cost stump = may_split(lane) ? split_cost_ + costs.lane[lane] : kUnreachable;
      costs.lane[lane] = std::min(leaf_losses.lane[lane], stump);
    }
    return costs;
  }

  Cost cutoff() const { return cutoff_; }
  const Tree& best_sketch() const { return best_; }
  std::uint64_t scans() const { return scans_; }

 protected:
  Pass(Cost split_cost, StopSignal& stop) : split_cost_(split_cost), stop_(stop) {}

  void start(const Subset& subset, Cost leaf_cost, Cost cutoff) {
    subset_ = &subset;
    cutoff_ = cutoff;
    best_ = make_leaf(leaf_cost);
  }

  LaneCosts side_costs(const std::vector<LaneCosts>& stump_losses) const {
    return side_costs(stump_losses, leaf_losses_, children_);
  }

  const Cost split_cost_;
  StopSignal& stop_;
  std::uint64_t scans_ = 0;

  const Subset* subset_ = nullptr;
  Cost cutoff_ = 0;
  Tree best_;
  bool left_splits_ = true, right_splits_ = true;

  std::span<const Feature> children_;
  LaneCosts leaf_losses_{}, side_bounds_{}, own_bounds_{};
};

}  // namespace certree
