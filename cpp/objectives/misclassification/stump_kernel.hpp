#pragma once

#include <cstdint>

#include "core/lane_layout.hpp"

namespace certree {

// A row's step indexes a table of what it adds to each lane. It is the row's zone, plus one of
// these offsets if the row is summed in bytes and adds -1 or 0.
inline constexpr int kMinus = kZones, kWeightless = 2 * kZones;
// Steps are stored times this, which lets one instruction look up a step's bytes.
inline constexpr int kStepScale = 4;

// The narrowest type in which a block of rows can be summed.
enum class Width { kByte, kShort, kInt, kDouble };
inline constexpr std::uint32_t kMostBlockRows = 127;

// A stretch of a sorted column that has no useful cut inside. With two classes, every run but the
// last ends at a cut. With more, a run has one label and lies within one block.
struct Run {
  std::uint32_t end;
  std::uint32_t label_and_cut;  // twice the label, plus 1 if the run ends at a cut
};

// The ties in a sorted column, by block.
struct Ties {
  const std::uint8_t* has_mixed_tie;         // whether rows of one value differ in label
  std::uint32_t longest_begin, longest_end;  // the longest stretch of blocks without a cut
};

// The rows that count towards a leaf's size in each lane: for a left side those whose position in
// the root column is from `begin` to before `end`, and for a right side all the others.
struct LeafMinimum {
  LaneCosts begin, end;
  const std::uint32_t* position_of_row;
  std::uint32_t rows;
};

struct StumpScan {
  const Entry* column;
  std::uint32_t rows, classes;
  bool root_by_level;
  const std::uint8_t* step_of_row;
  const LaneCosts* lane_weights;
  double total_weight;
  // The kernel for two classes in bytes leaves these for later scans of the same cuts.
  PerLane<std::int32_t>* lane_leads;
  bool knows_leads;

  // Weights and gains are doubles at the greatest width, and 32-bit integers otherwise. With two
  // classes and no gain table, the second class's weights are negative.
  Width width;
  const void* weight_of_row;

  // The quick kernels serve when there is no gain table or leaf minimum, and on levels only for two
  // classes. The one for thresholds and two classes in bytes reads ties, and the others runs.
  bool is_quick;
  const Ties* ties;
  const Run* runs;
  std::uint32_t block_rows;

  const std::uint32_t* label_of_row;
  bool by_level, tries_every_cut;
  const void* gain_table;
  const std::uint32_t* kind_of_row;
  const LeafMinimum* minimum;

  LaneCosts* scratch;  // three per class
};

// A stump's loss is never above the leaf's, also where no cut is allowed.
using ScanFunction = void(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses);
CERTREE_DECLARE_KERNEL(ScanFunction, scan_stumps)

}  // namespace certree
