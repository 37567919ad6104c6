#pragma once

#include <deque>

#include "objectives/from_sums/from_sums.hpp"

namespace certree {

// Bounds the best stump on both sides of several cuts of a subset at once. It sums a column in
// blocks, has the kernel bound each block, and divides only those that could hold a side's best
// stump. Weights are rounded down to fit 30 bits, which can only lower a loss.
class SumsScanner {
 public:
  explicit SumsScanner(const FromSums& objective)
      : objective_(objective),
        rows_(objective.data.rows_and_ghosts()),
        class_of_row_(rows_.size()) {}

  // The subset must outlive the scans.
  void load(const Subset& subset);
  void set_cuts(Feature root, std::span<const LeftSide> cuts, LaneCosts& leaf_bounds);
  void scan(Feature feature, LaneCosts& stump_bounds);
  bool has_weak_bounds() const { return false; }

 private:
  static constexpr std::uint32_t kMostBlocksAtOnce = 256;

  // The blocks at one depth of division, as in `BlockScan`.
  struct Blocks {
    Row starts[kMostBlocksAtOnce + 1];
    std::uint8_t has_cuts[kMostBlocksAtOnce];
    PerLane<float> bounds[kMostBlocksAtOnce];
    std::vector<CutSums> below;
  };

  void load_root(Feature root);
  std::span<const std::int32_t> sums_before(Row position);
  void bound_stumps(Row begin, Row end, Row block_rows, const CutSums* below, std::size_t depth);

  const FromSums& objective_;
  const Subset* subset_ = nullptr;
  std::vector<PlacedRow> rows_;
  std::vector<std::uint32_t> class_of_row_;  // among the classes that are present
  double unit_ = 1;
  BlockScan scan_{};

  Feature root_ = 0;
  // Each class's sum before every `stride_`th position of the root's column, and before another.
  Row stride_ = 1;
  std::vector<std::int32_t> milestones_, sums_;
  RootCuts cuts_{};
  std::vector<CutSums> totals_, none_;

  // By lane: its loss as a leaf; the least that a stump on any feature has lost so far; by how much
  // less a block's bound may be without being divided; and the bound on this feature's stumps.
  PerLane<float> leaves_{}, least_{}, tolerances_{}, bounds_{};
  std::deque<Blocks> blocks_;
  std::vector<PerLane<std::int32_t>> scratch_;
};

}  // namespace certree
