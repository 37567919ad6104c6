#pragma once

#include <span>
#include <vector>

#include "objectives/stump_scanner.hpp"
#include "search/solution.hpp"
#include "search/stop_signal.hpp"

namespace certree {

// The kernel gives costs only, so passes yield a sketch of a tree: a leaf with a feature stands for
// the best stump on that feature. This finds those stumps' cuts, at a scan each. Any other tree
// comes back as it is.
Tree complete(const Misclassification& objective, const Subset& subset, const Tree& sketch);

// Solves several root cuts of depth-two trees in one pass, and keeps the best tree of all passes.
class Pass {
 public:
  Pass(const Misclassification& objective, StopSignal& stop)
      : objective_(objective), stop_(stop), scanner_(objective) {}

  void start(const Subset& subset, const Summary& summary, Cost cutoff);
  void set_sides(std::pair<Shape, Shape> sides) {
    left_splits_ = sides.first.depth() > 0;
    right_splits_ = sides.second.depth() > 0;
  }
  bool may_split(int lane) const { return lane < kCutsPerPass ? left_splits_ : right_splits_; }

  // Fills `stump_bounds`, by child feature, with bounds that also serve the neighbouring cuts.
  // False if it was stopped.
  bool solve(Feature root, std::span<const LeftSide> cuts, std::span<const Feature> children,
             std::vector<LaneCosts>& stump_bounds);

  // For the last pass and its children: a bound on a side that also serves the neighbouring cuts,
  // and a bound on the trees of one cut, which is never below the cutoff.
  Cost side_bound(int lane) const { return side_bounds_.lane[lane]; }
  Cost cut_bound(int slot) const {
    return objective_.split_cost + own_.lane[left_lane(slot)] + own_.lane[right_lane(slot)];
  }

  Cost cutoff() const { return cutoff_; }
  const Tree& best_sketch() const { return best_; }
  std::uint64_t scans() const { return scans_; }

 private:
  static constexpr Feature kNone = -1;

  LaneCosts side_costs(const std::vector<LaneCosts>& stump_losses) const;
  int cheapest_cut(std::size_t cuts) const;
  Feature best_child(const std::vector<LaneCosts>& stump_losses, int lane) const;
  bool enforce_minimum(std::span<const LeftSide> cuts, std::vector<LaneCosts>& stump_bounds);
  Tree sketch_side(const std::vector<LaneCosts>& stump_losses, int lane) const;

  const Misclassification& objective_;
  StopSignal& stop_;
  StumpScanner scanner_;
  std::uint64_t scans_ = 0;

  const Subset* subset_ = nullptr;
  Cost cutoff_ = 0;
  Tree best_;
  bool left_splits_ = true, right_splits_ = true;

  std::span<const Feature> children_;
  LaneCosts leaf_losses_{}, side_bounds_{}, own_{};
  std::vector<LaneCosts> own_stumps_;
};

}  // namespace certree
