#pragma once

#include "exact/pass.hpp"
#include "objectives/misclassification/stump_scanner.hpp"

namespace certree {

// The pass for classes. Its kernel gives exact costs, so no cut needs a solve of its own.
class ClassPass : public Pass {
 public:
  ClassPass(const Misclassification& objective, StopSignal& stop)
      : Pass(objective.split_cost, stop), objective_(objective), scanner_(objective) {}

  void start(const Subset& subset, const ClassSummary& summary, Cost cutoff);
  bool solve(Feature root, std::span<const LeftSide> cuts, std::span<const Feature> children,
             std::vector<LaneCosts>& stump_bounds);

 private:
  static constexpr Feature kNone = -1;

  int cheapest_cut(std::size_t cuts) const;
  Feature best_child(const std::vector<LaneCosts>& stump_losses, int lane) const;
  bool make_exact(std::span<const LeftSide> cuts, std::vector<LaneCosts>& stump_bounds);
  Tree sketch_side(const std::vector<LaneCosts>& stump_losses, int lane) const;

  const Misclassification& objective_;
  StumpScanner scanner_;
  std::vector<LaneCosts> own_stumps_;
};

}  // namespace certree
