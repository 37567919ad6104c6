#pragma once

#include <span>
#include <vector>

#include "objectives/misclassification.hpp"

namespace certree {

inline constexpr int kCutsPerPass = kLanes / 2;

constexpr int left_lane(int cut) { return cut; }
constexpr int right_lane(int cut) { return kCutsPerPass + cut; }

// Finds the best stump on both sides of several cuts of a subset at once, by feeding the kernel.
class StumpScanner {
 public:
  explicit StumpScanner(const Misclassification& objective);

  // The subset must outlive the scans.
  void load(const Subset& subset, const Summary& summary);

  // Gives each side of each cut a lane. A cut is the number of rows on its left; they rise.
  void set_cuts(Feature root, std::span<const Row> cuts);

  void scan(Feature feature, LaneCounts& stump_errors, LaneCounts& leaf_errors);

 private:
  const Run* runs_of(Feature feature);
  Run* list_two_class_runs(Column column, Run* out) const;
  Run* list_many_class_runs(Column column, Run* out) const;

  const Misclassification& objective_;
  const Subset* subset_ = nullptr;

  // Classes are renumbered to those present, so that two of many get the two-class kernel.
  Label classes_ = 0;
  std::vector<Label> label_of_row_;

  std::vector<std::vector<Run>> runs_;
  std::vector<bool> has_runs_;

  // A row's step is chosen by how many cuts it is to the right of, and by its sign.
  LaneSteps steps_[2 * (kCutsPerPass + 1)];
  std::vector<std::uint8_t> step_of_row_;
  LaneCounts lane_rows_{};
  std::vector<LaneCounts> scratch_;
};

}  // namespace certree
