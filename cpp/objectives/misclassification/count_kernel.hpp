#pragma once

#include <cstddef>
#include <cstdint>

#include "core/lane_layout.hpp"

namespace certree {

// Tables with an entry for each test are padded with zeros to a multiple of this many tests.
inline constexpr std::uint32_t kTestsPerBlock = 64;
// A step counts as one scan. It is the same in every kernel, so that work limits are too.
inline constexpr std::uint32_t kTestsPerStep = 16;

// Some of a subset's rows, each of which adds `multiplier` to one sum, such as a class's gain.
struct Stratum {
  const std::uint32_t* rows;
  std::uint32_t size;
  std::int32_t multiplier;
  std::uint32_t first_word = 0, end_word = 0;  // set by `load`
};

// A sum over the rows of some strata.
struct Channel {
  Stratum *first, *end;
  std::int32_t total;
};

// Every array is aligned to 64 bytes. A line has an entry for each of `stride` tests.
struct PairCount {
  const std::uint8_t* goes_left;  // a line for each of the table's rows: 1 or 0
  std::uint32_t stride;

  // The gain of each class. Then the weight, unless it is the sum of those gains, and the rows
  // that count towards the leaf minimum, if there is one.
  const Channel* gains;
  std::uint32_t classes;
  const Channel *weight, *size;
  std::int32_t min_leaf;

  // Set by `load`: the tests that have some of the strata's rows on each side.
  std::uint32_t kept;
  std::uint32_t* test_of_kept;

  // Entries of these lines are by kept test. Results have the left side's line, then the right's.
  std::uint32_t* words;       // a line for each word of rows
  std::int32_t* left_sums;    // a line for each channel
  std::int32_t* leaf_losses;  // `kForbidden` where a side has too few rows
  std::int32_t* stump_losses;
  std::int32_t* scratch;  // 32 lines
};
inline constexpr std::int32_t kForbidden = INT32_MAX;

struct CountKernel {
  std::uint32_t rows_per_word;
  // Packs the rows into words, and finds the losses of each test's sides as leaves.
  void (*load)(PairCount& count);
  // Pairs `kTestsPerStep` tests, from `first`, with themselves and with all later ones. After the
  // calls for all steps in rising order, each side has the least loss of a stump on any test.
  void (*pair_up)(const PairCount& count, std::uint32_t first);
};

using CountKernelFunction = CountKernel();
CERTREE_DECLARE_KERNEL(CountKernelFunction, count_kernel)

}  // namespace certree
