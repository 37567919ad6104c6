#pragma once

#include <cstdint>

// Kernels are compiled once per instruction set, so their headers hold no inline function: the
// linker could pick a copy that the processor cannot run.

namespace certree {

struct Entry;

// A pass solves this many root cuts of depth-two trees at once. Each side of each cut has one SIMD
// lane, left sides first. One scan of a column finds its best stump (one-split tree) in every lane.
inline constexpr int kCutsPerPass = 16;
inline constexpr int kLanes = 2 * kCutsPerPass;

template <typename T>
struct alignas(sizeof(T) == 1 ? kLanes : 64) PerLane {
  T lane[kLanes];
};
using LaneCosts = PerLane<double>;

// A row's zone is the first cut of the pass that has it on the left, or the last zone if none does.
inline constexpr int kZones = kCutsPerPass + 1;

// A screen bounds the stumps of this many passes in one scan, for cuts of any root features.
inline constexpr int kPassesPerScreen = 8;
inline constexpr std::uint32_t kScreenedCuts = kPassesPerScreen * kCutsPerPass;

// The screened cuts that send a row left: a byte for each cut of a pass, with a bit for each pass.
struct alignas(kCutsPerPass) CutMask {
  std::uint8_t passes[kCutsPerPass];
};

// A screened side's bound also serves the cuts between it and the next screened one, so under a
// leaf minimum it counts the rows of: itself, if there are none; the next place's side; or all
// rows.
enum CountedSide : std::int32_t { kOwnRows, kNextPlace, kAllRows };

// For left sides the next place is the one above, and for right sides the one below.
struct alignas(64) CountedRows {
  CountedSide of_side[2][kScreenedCuts];
};

// What a screen's scan of one column reads, and where it puts its bounds for each pass.
struct ScreenScan {
  const CutMask* mask_of_row;
  const CountedRows* counted;
  int passes;
  LaneCosts* stump_bounds[kPassesPerScreen];
  LaneCosts* leaf_bounds;  // null, except in the first scan with these masks
};

// Declares the copies of a kernel, one for each instruction set that CMakeLists.txt compiles it
// for.
// clang-format off
#define CERTREE_DECLARE_KERNEL(Type, name) \
  namespace portable { Type name; } namespace avx2 { Type name; } namespace avx512 { Type name; }
// clang-format on

}  // namespace certree
