#pragma once

#include "exact/objective.hpp"
#include "objectives/misclassification/stump_screen.hpp"

namespace certree {

// Rough bounds on evenly spread cuts of several roots of depth-two trees at once. They cost a
// fraction of those roots' first passes, and leave only a few intervals to exact ones.
class RootScreen {
 public:
  RootScreen(const Misclassification& objective, StopSignal& stop)
      : objective_(objective), stop_(stop), screen_(objective) {}

  // False if the screen cannot serve this subset, or would not pay.
  bool load(const Subset& subset, const ClassSummary& summary, Cost cutoff);

  // Screens as many of the first roots as fit. Empty if it was stopped.
  std::span<const ScreenedRoot> run(std::span<const Feature> roots,
                                    std::span<const Feature> children);

  // The chosen cuts of a root of the last run, for the sides that the pass is set to.
  void bound_cuts(const ScreenedRoot& root, const Pass& pass, std::vector<SolvedCut>& cuts) const;

  std::uint64_t scans() const { return scans_; }

 private:
  const Misclassification& objective_;
  StopSignal& stop_;
  StumpScreen screen_;
  std::uint64_t scans_ = 0;

  const Subset* subset_ = nullptr;
  std::size_t passes_per_root_ = 1;
  ScreenedRoot roots_[kMostScreenedRoots];
  std::span<const Feature> children_;
  StumpScreen::StumpBounds stump_bounds_;
  LaneCosts leaf_losses_[kPassesPerScreen];
};

}  // namespace certree
