#pragma once

#include <vector>

#include "objectives/squared_error/squared_error.hpp"

namespace certree {

// The screen for squared error; `NoScreen` describes the methods. It rounds the weights down and
// the targets to a grid, so that its kernel can work in floats. Lower weights only lower a loss.
// The root of a tree's loss is the targets' distance from the nearest predictions that the tree can
// make, so moving the targets changes it by no more than the distance that they were moved.
class SquaredScreen {
 public:
  explicit SquaredScreen(const SquaredError& objective) : objective_(objective) {}

  Row load(const Subset& subset, const SquaredError::Summary& summary, Cost cutoff);
  void scan(Feature child, const ScreenScan& scan);

 private:
  void sum_sides(const SquaredScreening& screening);
  Cost bound_of(double loss) const;

  const SquaredError& objective_;
  const Subset* subset_ = nullptr;
  std::vector<float> records_;
  std::vector<double> totals_;  // of each figure of the records
  double lightest_ = 1;
  // In the kernel's units: one unit of the records' squares, and what rounding can take from a
  // loss.
  double square_unit_ = 1, fixed_slack_ = 0, slack_share_ = 0;
  Cost loss_unit_ = 1;

  PerScreenedCut sides_[2][1 + kMostScreenedTargets];
  double leaf_losses_[2][kScreenedCuts];
};

}  // namespace certree
