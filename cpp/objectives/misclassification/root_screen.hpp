#pragma once

#include "exact/objective.hpp"
#include "objectives/misclassification/stump_screen.hpp"

namespace certree {

// The screen for classes. It chooses the cuts to screen; `NoScreen` describes the methods.
class RootScreen {
 public:
  RootScreen(const Misclassification& objective, StopSignal& stop)
      : objective_(objective), stop_(stop), screen_(objective) {}

  bool load(const Subset& subset, const ClassSummary& summary, Cost cutoff);
  std::span<const ScreenedRoot> run(std::span<const Feature> roots,
                                    std::span<const Feature> children);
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
