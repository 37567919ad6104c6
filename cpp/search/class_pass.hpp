#pragma once

#include "objectives/stump_scanner.hpp"
#include "search/pass.hpp"

namespace certree {

// The kernel gives costs only, so passes yield a sketch of a tree: a leaf with a feature stands for
// the best stump on that feature. This finds those stumps' cuts, at a scan each. Any other tree
// comes back as it is.
Tree complete(const Misclassification& objective, const Subset& subset, const Tree& sketch);

class ClassPass : public Pass {
 public:
  using Objective = Misclassification;

  ClassPass(const Objective& objective, StopSignal& stop)
      : Pass(objective.split_cost, stop), objective_(objective), scanner_(objective) {}

  void start(const Subset& subset, const Summary& summary, Cost cutoff);
  bool solve(Feature root, std::span<const LeftSide> cuts, std::span<const Feature> children,
             std::vector<LaneCosts>& stump_bounds);

 private:
  static constexpr Feature kNone = -1;

  int cheapest_cut(std::size_t cuts) const;
  Feature best_child(const std::vector<LaneCosts>& stump_losses, int lane) const;
  bool enforce_minimum(std::span<const LeftSide> cuts, std::vector<LaneCosts>& stump_bounds);
  Tree sketch_side(const std::vector<LaneCosts>& stump_losses, int lane) const;

  const Objective& objective_;
  StumpScanner scanner_;
  std::vector<LaneCosts> own_stumps_;
};

}  // namespace certree
