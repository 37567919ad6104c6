#pragma once

#include "objectives/classes/screening.hpp"

namespace certree {

// One sum over some rows: on the left of each root cut of a pass, and in all.
struct alignas(64) CutSums {
  std::int32_t left[kCutsPerPass], all;
};

// The root cuts of a pass, as positions in the root's column. From `begin`, the left side of a cut
// has `rows`. With its neighbours' rows it has `most`, and without the right side's ghosts
// `fewest`.
struct alignas(64) RootCuts {
  std::uint32_t begin[kCutsPerPass], rows[kCutsPerPass], most[kCutsPerPass], fewest[kCutsPerPass];
};

struct PlacedRow {
  std::uint32_t position;                // in the root's column
  std::int32_t weight, weight_if_first;  // the latter is 0 unless it is of the first class
};

// Consecutive blocks of a child's column. Each set of rows has `lines` sums: one for each class
// and, under a leaf minimum, the rows that count towards left sides and towards right sides.
struct BlockScan {
  const Entry* column;
  const std::uint32_t* starts;   // of each block in the column, and then the last one's end
  const std::uint8_t* has_cuts;  // by block: whether it has cuts inside, and not only at its end
  std::uint32_t blocks, classes, lines;
  std::int32_t min_leaf;
  bool by_level;  // then a cut has only its own block below it

  const RootCuts* cuts;
  const PlacedRow* rows;
  const std::uint32_t* class_of_row;
  const CutSums* totals;
  CutSums* below;  // has the sums before the first block, and gets those up to each block's end

  PerLane<float>* bounds;  // by block: gets the least that a stump with one of its cuts can lose
  PerLane<float>* least;   // is lowered to about what the stumps at the blocks' ends lose
  PerLane<std::int32_t>* scratch;
};

// The scratch that each kernel needs for each class, and once more.
inline constexpr int kBlockScratch = 2, kSumsScreenScratch = 44;

struct SumsKernel {
  void (*bound_blocks)(const BlockScan& scan);
  void (*bound_leaves)(const BlockScan& scan);  // puts the loss of `totals` in the first bound
  // Lowers `lowest` to a block's bounds and returns true, unless the block has cuts inside and some
  // lane's bound is further below `least` than its tolerance.
  bool (*settle)(const PerLane<float>& bounds, const PerLane<float>& least,
                 const PerLane<float>& tolerances, bool has_cuts, PerLane<float>& lowest);
  ScreenFunction* screen;  // its scratch must last from one scan to the next
};

using SumsKernelFunction = SumsKernel();
CERTREE_DECLARE_KERNEL(SumsKernelFunction, brier_kernel)
CERTREE_DECLARE_KERNEL(SumsKernelFunction, log_loss_kernel)

}  // namespace certree
