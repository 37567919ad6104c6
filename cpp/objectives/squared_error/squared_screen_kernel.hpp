#pragma once

#include <cstdint>

#include "core/lane_layout.hpp"

namespace certree {

inline constexpr std::uint32_t kMostScreenedTargets = 8;

struct alignas(64) PerScreenedCut {
  float lane[kScreenedCuts];
};

// All figures of a row are whole numbers, small enough for their sums to be exact as floats.
struct SquaredScreening {
  const Entry* column;
  std::uint32_t rows, width;
  // The rows of one value, which are never read, since the totals tell what they hold.
  std::uint32_t skipped_begin, skipped_end;
  bool by_level;

  // For each row: its weight, the weight times each target, and the weight times their squares.
  const float* records;
  const CutMask* mask_of_row;
  float lightest;  // of the weights other than 0

  // By side of the root cuts: the total weight, then each target's mean.
  const PerScreenedCut* sides[2];
};

struct SquaredScreenKernel {
  // Sums one figure of the records over the rows on the left of each cut.
  void (*sum_left)(const SquaredScreening& screening, std::uint32_t figure, PerScreenedCut& sums);
  // Sets each side's gain: the largest fall in squared error from one cut, per unit of weight. It
  // is rounded, and may be too low by `kGainRounding` of itself.
  void (*find_gains)(const SquaredScreening& screening, PerScreenedCut (&gains)[2]);
};
inline constexpr double kGainRounding = 0x1p-11;

using SquaredScreenFunction = SquaredScreenKernel();
CERTREE_DECLARE_KERNEL(SquaredScreenFunction, squared_screen_kernel)

}  // namespace certree
