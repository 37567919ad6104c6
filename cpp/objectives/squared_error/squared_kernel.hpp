#pragma once

#include <cstdint>

#include "core/lane_layout.hpp"

namespace certree {

// Where a row has its weight, and where it counts towards the leaf minimum on each side.
struct RowZones {
  std::uint8_t own, counted_left, counted_right;
};

struct SquaredScan {
  const Entry* column;
  std::uint32_t rows, width;
  bool by_level;

  const double* records;  // for each row its weight, a whole number, and then its targets
  const RowZones* zones;
  const LaneCosts* masks;  // by zone: 1 in the lanes that hold its rows, and 0 in the others

  const LaneCosts* weights;
  const LaneCosts* means;  // by target
  const LaneCosts* sizes;  // counted rows; null without a leaf minimum
  double min_leaf;

  LaneCosts* scratch;  // one per target
};

// Sets each lane's gain: the largest fall in squared error from one cut, per unit of weight.
using SquaredScanFunction = void(const SquaredScan& scan, LaneCosts& gains);
CERTREE_DECLARE_KERNEL(SquaredScanFunction, scan_squares)

}  // namespace certree
