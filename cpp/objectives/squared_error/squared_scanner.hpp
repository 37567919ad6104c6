#pragma once

#include <span>
#include <vector>

#include "core/left_side.hpp"
#include "objectives/squared_error/squared_error.hpp"

namespace certree {

// Bounds the best stump on both sides of several cuts of a subset at once, by feeding the kernel.
// The bounds ignore the rules, and allow for the worst that rounding can do.
class SquaredScanner {
 public:
  explicit SquaredScanner(const SquaredError& objective);

  // The subset must outlive the scans.
  void load(const Subset& subset);

  // Gives each side of each cut a lane, and bounds it as a leaf. Thresholds must rise. The rows
  // that neighbouring cuts would add count towards the leaf minimum.
  void set_cuts(Feature root, std::span<const LeftSide> cuts, LaneCosts& leaf_bounds);

  void scan(Feature feature, LaneCosts& stump_bounds);
  bool has_weak_bounds() const { return bool(objective_.distances); }

 private:
  void set_zones(Feature root, std::span<const LeftSide> cuts);
  void set_lanes(bool by_level);
  Cost bound_of(double loss) const { return std::max(0.0, loss - slack_) * unit_; }

  const SquaredError& objective_;
  const std::size_t width_;
  const Subset* subset_ = nullptr;
  std::vector<double> records_;
  double unit_ = 1, slack_ = 0;

  std::vector<RowZones> zones_;
  std::vector<double> sums_;  // by zone: the weight, each target's sum, and the sum of squares
  LaneCosts masks_[kZones]{}, weights_{}, sizes_{}, leaf_losses_{};
  std::vector<LaneCosts> means_, scratch_;
};

}  // namespace certree
