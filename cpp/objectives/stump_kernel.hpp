#pragma once

// The kernel source is compiled once per instruction set, so this header holds no inline function:
// the linker could pick a copy that the processor cannot run.

#include <cstdint>

namespace certree {

struct Entry;

// A lane is a set of rows. One scan of a sorted column finds its best stump in every lane.
inline constexpr int kLanes = 32;
// Rows are summed in blocks short enough for a signed count to fit in a byte.
inline constexpr std::uint32_t kBlockRows = 127;

// What one row adds to each lane: 0 if it is not in the lane, else 1, or -1 for the second of two
// classes.
struct alignas(kLanes) LaneSteps {
  std::uint8_t lane[kLanes];
};

struct alignas(64) LaneCounts {
  std::int32_t lane[kLanes];
};

// A stretch of a sorted column that has no useful cut inside. With two classes, every run but the
// last ends at a cut. With more, a run has one label and lies within one block.
struct Run {
  std::uint32_t end;
  std::uint32_t label_and_cut;  // twice the label, plus 1 if the run ends at a cut
};

struct StumpScan {
  const Entry* column;
  std::uint32_t rows;
  const Run* runs;
  const std::uint8_t* step_of_row;
  const LaneSteps* steps;
  const LaneCounts* lane_rows;
  std::uint32_t classes;
  LaneCounts* scratch;  // two per class
};

using ScanFunction = void(const StumpScan& scan, LaneCounts& stump_errors, LaneCounts& leaf_errors);

namespace portable {
ScanFunction scan_stumps;
}
namespace avx2 {
ScanFunction scan_stumps;
}
namespace avx512 {
ScanFunction scan_stumps;
}

}  // namespace certree
