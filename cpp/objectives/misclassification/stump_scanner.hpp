#pragma once

#include <span>
#include <vector>

#include "core/left_side.hpp"
#include "core/unfilled.hpp"
#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// Which rows count towards the leaf minimum in a lane.
enum class Counted { kOwnRows, kRowsOfBoundedCuts };

// Finds the best stump on both sides of several cuts of a subset at once, by feeding the kernel.
class StumpScanner {
 public:
  explicit StumpScanner(const Misclassification& objective);

  // The subset must outlive the scans.
  void load(const Subset& subset, const ClassSummary& summary);

  // Gives each side of each cut a lane. Thresholds must rise, and the cuts outlive the scans.
  void set_cuts(Feature root, std::span<const LeftSide> cuts);

  // A quick scan ignores the leaf minimum, and may round the weights down. So it can give bounds.
  bool is_quick_scan_exact() const { return objective_.min_leaf == 1 && unit_ == 1; }
  void scan_quickly(Feature feature, LaneCosts& stump_losses, LaneCosts& leaf_losses);
  void scan_exactly(Feature feature, Counted counted, LaneCosts& stump_losses,
                    LaneCosts& leaf_losses);

 private:
  void load_rows(std::span<const Label> renumbered, auto rows);
  template <typename Weight>
  void load_rows(std::span<const Label> renumbered, auto rows, Weight* weight_of_row, Cost unit);
  void round_lane_weights();
  StumpScan scan_of(Feature feature);
  void scan_without_minimum(StumpScan scan, Feature feature, LaneCosts& stump_losses,
                            LaneCosts& leaf_losses);
  const Ties* ties_of(Feature feature);
  const Run* runs_of(Feature feature);
  Run* list_level_runs(Column column, Run* out) const;
  Run* list_two_class_runs(Column column, Run* out) const;
  Run* list_many_class_runs(Column column, Run* out) const;

  const Misclassification& objective_;
  const Width width_;
  const Cost unit_;  // of the narrow weights
  const Row block_rows_;
  std::vector<std::int32_t> narrow_gains_;

  const Subset* subset_ = nullptr;
  Cost total_weight_ = 0;
  std::int32_t rounded_total_ = -1;  // until it is needed
  // Classes are renumbered to those present, so that two of many get the two-class kernel.
  Label classes_ = 0;
  std::vector<Label> label_of_row_;
  std::vector<std::int32_t> narrow_weights_;
  std::vector<double> wide_weights_;
  std::vector<std::uint8_t> offset_of_row_;
  std::vector<UnfilledVector<Run>> runs_;
  std::vector<std::vector<std::uint8_t>> mixed_ties_;
  std::vector<Ties> ties_;
  std::vector<bool> is_listed_;  // by feature: its runs or its ties

  Feature root_ = 0;
  std::span<const LeftSide> cuts_;
  std::vector<std::uint8_t> step_of_row_;
  LaneCosts lane_weights_{}, rounded_lane_weights_{};
  PerLane<std::int32_t> lane_leads_{};
  bool knows_leads_ = false;
  std::vector<Row> position_of_row_;
  bool has_positions_ = false;
  std::vector<LaneCosts> scratch_;
};

}  // namespace certree
