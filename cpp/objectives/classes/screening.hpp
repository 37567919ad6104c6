#pragma once

#include <cstdint>

#include "core/lane_layout.hpp"

namespace certree {

// A screen for classes sums each class in blocks of a column, and takes the rows within a block to
// lie in whichever order suits a stump best. Sums of rows fit in a byte, and of weights in 15 bits.
inline constexpr std::uint32_t kMostSegmentRows = 255, kMostSegmentWeight = INT16_MAX;
inline constexpr int kMostScreenedClasses = 40;

// Rows of one class in one block.
struct Segment {
  const std::uint32_t* rows;
  std::uint32_t size, label;
};

// A stretch of a column that ends at a cut. With cuts inside, it has at most one segment a class.
struct Block {
  std::uint32_t segments;
  bool has_cuts;
};

struct Screening {
  const Block* blocks;
  const Block* blocks_end;
  const Segment* segments;
  std::uint32_t classes;
  bool by_level;  // then each block is one level
  // Above 1, weightless rows have segments too, whose label is the number of classes.
  std::int32_t min_leaf;

  // A row weighs its own weight times its class's, in this unit. Either table may be null, for
  // ones.
  const std::int16_t* weight_of_row;
  const std::int32_t* weight_of_class;
  double unit;
  bool has_short_sums;  // whether the total weight fits in 15 bits
};

using ScreenFunction = void(const Screening& screening, const ScreenScan& scan,
                            PerLane<std::int32_t>* scratch);

}  // namespace certree
