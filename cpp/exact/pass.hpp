#pragma once

#include <span>
#include <vector>

#include "core/left_side.hpp"
#include "exact/interval.hpp"

namespace certree {

// A root cut with bounds that cover the child features which were still in play when it was solved.
struct SolvedCut : CutBounds {
  const LaneCosts* stump_bounds = nullptr;  // by child feature; null at the column's ends
  int slot = 0;

  Cost stump_bound(Feature child, int lane) const {
    return stump_bounds ? stump_bounds[child].lane[lane] : 0;
  }
};

// A pass solves several root cuts of depth-two trees at once, and keeps the best tree of all
// passes. Each objective's own kind adds `start` and `solve`. That fills `stump_bounds`, by child
// feature, with bounds that also serve the neighbouring cuts, and is false if it was stopped.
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
    return split_cost_ + own_.lane[left_lane(slot)] + own_.lane[right_lane(slot)];
  }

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
  LaneCosts leaf_losses_{}, side_bounds_{}, own_{};
};

}  // namespace certree
