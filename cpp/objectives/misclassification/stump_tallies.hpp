#pragma once

// What the scans for stumps keep as they pass over a column. Only the kernel includes this.

#include "core/lanes.hpp"
#include "core/subset.hpp"
#include "objectives/misclassification/stump_kernel.hpp"

namespace certree {
namespace {

template <typename T>
constexpr bool kIsByte = sizeof(T) == 1;

template <typename T>
using Stored = std::conditional_t<std::is_integral_v<T>, std::int32_t, double>;

// What a row adds to each lane, by its step: 1, -1 or 0 in bytes, and otherwise a mask.
template <typename T>
struct StepTable {
  constexpr explicit StepTable(bool root_by_level) {
    constexpr T kUnits[] = {1, T(-1), 0};
    for (int step = 0; step < 3 * kZones; ++step) {
      const T value = kIsByte<T> ? kUnits[step / kZones] : Lanes<T>::kKeep;
      for (int cut = 0; cut < kCutsPerPass; ++cut) {
        const bool is_left = root_by_level ? step % kZones == cut : step % kZones <= cut;
        steps[step].lane[is_left ? cut : kCutsPerPass + cut] = value;
      }
    }
  }

  PerLane<T> steps[3 * kZones]{};
};

template <typename T>
constexpr StepTable<T> kStepTables[] = {StepTable<T>(false), StepTable<T>(true)};

template <typename T>
inline Lanes<T> load_step(const PerLane<T>* steps, std::size_t scaled_step) {
  return Lanes<T>::load(reinterpret_cast<const char*>(steps) +
                        scaled_step * (sizeof *steps / kStepScale));
}

// A lead is the first class's weight minus the second's. With lead s left of a cut and t overall, a
// stump whose leaves differ gains (weight + |2s - t|) / 2. So only the extremes of s matter.
template <typename Sums>
struct Leads {
  Sums last = Sums::all(0), highest = last, lowest = last;

  void include(const Sums& lead) {
    highest = max(highest, lead);
    lowest = min(lowest, lead);
  }

  // The extremes must cover the empty prefix and the whole column, and so both single leaves.
  void to_losses(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) const {
    const Sums weight = Sums::of_costs(*scan.lane_weights);
    // This is (weight + last) / 2, without a sum that could exceed the lanes' type.
    const Sums surplus = max(last, Sums::all(0)), rest = weight - surplus - (surplus - last);
    const Sums first = surplus + Sums::from([&](int i) { return rest.part[i] / 2; });
    const Sums second = weight - first;
    min(first - highest, second + lowest).to_costs(stump_losses);
    min(first, second).to_costs(leaf_losses);
  }
};

// For class k, `gain` is its weight so far and `score` the highest gain so far of a stump whose
// right leaf predicts k. That leaf may begin at any cut, so for each run of class k: score =
// max(score, gain of the best left leaf at any earlier cut) + the run's weight.
template <typename Sum>
struct ClassTallies {
  using Sums = Lanes<Sum>;
  struct Tally {
    PerLane<Sum> gain, score;
  };

  explicit ClassTallies(const StumpScan& scan) : of_class(reinterpret_cast<Tally*>(scan.scratch)) {
    __builtin_memset(of_class, 0, scan.classes * sizeof(Tally));
  }

  void add(Label label, const Sums& added) {
    Tally& tally = of_class[label];
    const Sums gain = Sums::load(&tally.gain) + added;
    (max(Sums::load(&tally.score), left_leaf) + added).store(&tally.score);
    gain.store(&tally.gain);
    majority = max(majority, gain);
  }

  void to_losses(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) const {
    Sums best = majority;
    for (Label label = 0; label < scan.classes; ++label) {
      best = max(best, Sums::load(&of_class[label].score));
    }
    const Sums weight = Sums::of_costs(*scan.lane_weights);
    (weight - best).to_costs(stump_losses);
    (weight - majority).to_costs(leaf_losses);
  }

  Tally* const of_class;
  Sums majority = Sums::all(0), left_leaf = majority;
};

}  // namespace
}  // namespace certree
