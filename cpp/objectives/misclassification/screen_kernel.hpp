#pragma once

#include <cstdint>

#include "core/lane_layout.hpp"

namespace certree {

// A screen bounds the stumps of this many passes in one scan. It counts each class in blocks of a
// column, and takes the rows within a block to lie in whichever order suits a stump best.
inline constexpr int kPassesPerScreen = 8;
inline constexpr std::uint32_t kMostSegmentRows = 255;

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
  std::uint32_t rows, classes;
  const std::uint64_t* zones_of_row;  // a byte for each pass
  int passes;

  PerLane<std::int32_t>* scratch;  // `2 * kPassesPerScreen` per class
  PerLane<std::uint8_t>* counts;   // `kPassesPerScreen / 2` per segment of a block
};

// Fills an entry for each pass. Leaf losses are exact, and may be null.
using ScreenFunction = void(const Screening& screening, LaneCosts* const* stump_bounds,
                            LaneCosts* leaf_losses);
CERTREE_DECLARE_KERNEL(ScreenFunction, screen_stumps)

}  // namespace certree
