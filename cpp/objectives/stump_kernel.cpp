#include "objectives/stump_kernel.hpp"

#include "data/subset.hpp"
#include "objectives/lanes.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

using Bytes = Lanes<std::uint8_t>;
using Words = Lanes<std::int32_t>;

// Running sums over the block of rows from `begin`: `sums[i]` covers its first i + 1 rows.
// Returns the block's end.
inline Row sum_block(const StumpScan& scan, Row begin, std::uint8_t start, LaneSteps* sums) {
  const Row size = scan.rows - begin < kBlockRows ? scan.rows - begin : kBlockRows;
  const Entry* const entries = scan.column + begin;
  const std::uint8_t* const step_of_row = scan.step_of_row;
  const LaneSteps* const steps = scan.steps;
  Bytes sum = Bytes::all(start);
#pragma GCC unroll 4
  for (Row i = 0; i < size; ++i) {
    sum = sum + Bytes::load(&steps[step_of_row[entries[i].row]]);
    sum.store(&sums[i]);
  }
  return begin + size;
}

// With s the first class's lead on the left of a cut and t its lead overall, a stump gets
// (rows + |2s - t|) / 2 rows right if its leaves differ. So only the extremes of s matter.
void scan_two_classes(const StumpScan& scan, LaneCounts& stump_errors, LaneCounts& leaf_errors) {
  constexpr std::uint8_t kZero = 128;  // biased, as only unsigned bytes have a maximum everywhere
  LaneSteps sums[kBlockRows];
  Words lead = Words::all(0), highest = lead, lowest = lead;
  const Run* run = scan.runs;
  for (Row begin = 0, end; begin < scan.rows; begin = end) {
    end = sum_block(scan, begin, kZero, sums);
    const Words base = lead - Words::all(kZero);
    lead = base + Words::widen(sums[end - begin - 1]);
    if (run->end > end) continue;

    Bytes high = Bytes::all(0), low = Bytes::all(255);
    do {
      const Bytes sum = Bytes::load(&sums[run->end - begin - 1]);
      high = max(high, sum);
      low = min(low, sum);
    } while ((++run)->end <= end);
    high.store(&sums[0]);
    low.store(&sums[1]);
    highest = max(highest, base + Words::widen(sums[0]));
    lowest = min(lowest, base + Words::widen(sums[1]));
  }

  // The extremes cover the empty prefix and the whole column, and so both single leaves.
  const Words rows = Words::load(scan.lane_rows);
  const Words first = Words::from([&](int i) { return (rows.part[i] + lead.part[i]) >> 1; });
  const Words second = rows - first;
  min(first - highest, second + lowest).store(&stump_errors);
  min(first, second).store(&leaf_errors);
}

// `score[k]` is the most rows so far that a stump whose right leaf says k gets right. Such a stump
// may begin its right leaf at any cut, having got `left_leaf` rows right by then.
template <typename Count>
void scan_many_classes(const StumpScan& scan, LaneCounts& stump_errors, LaneCounts& leaf_errors) {
  using Counts = Lanes<Count>;
  struct Tally {
    Count count[kLanes], score[kLanes];
  };
  Tally* const tallies = reinterpret_cast<Tally*>(scan.scratch);
  __builtin_memset(tallies, 0, scan.classes * sizeof(Tally));

  LaneSteps sums[kBlockRows];
  Counts majority = Counts::all(0), left_leaf = majority;
  const Run* next_run = scan.runs;
  for (Row begin = 0, end; begin < scan.rows; begin = end) {
    end = sum_block(scan, begin, 0, sums);
    Counts before = Counts::all(0);
    Run run;
    do {
      run = *next_run++;
      Tally& tally = tallies[run.label_and_cut >> 1];
      const Counts after = Counts::widen(sums[run.end - begin - 1]);
      const Counts added = after - before;
      const Counts count = Counts::load(tally.count) + added;
      (max(Counts::load(tally.score), left_leaf) + added).store(tally.score);
      count.store(tally.count);
      majority = max(majority, count);
      left_leaf = max(left_leaf, majority & static_cast<Count>(-(run.label_and_cut & 1)));
      before = after;
    } while (run.end != end);
  }

  Counts best = majority;
  for (Label label = 0; label < scan.classes; ++label) {
    best = max(best, Counts::load(tallies[label].score));
  }
  best.store(tallies->score);
  majority.store(tallies->count);
  for (int lane = 0; lane < kLanes; ++lane) {
    stump_errors.lane[lane] = scan.lane_rows->lane[lane] - tallies->score[lane];
    leaf_errors.lane[lane] = scan.lane_rows->lane[lane] - tallies->count[lane];
  }
}

}  // namespace

void scan_stumps(const StumpScan& scan, LaneCounts& stump_errors, LaneCounts& leaf_errors) {
  if (scan.classes <= 2) {
    scan_two_classes(scan, stump_errors, leaf_errors);
  } else if (scan.rows <= INT16_MAX) {
    scan_many_classes<std::int16_t>(scan, stump_errors, leaf_errors);
  } else {
    scan_many_classes<std::int32_t>(scan, stump_errors, leaf_errors);
  }
}

}  // namespace certree::CERTREE_KERNEL
