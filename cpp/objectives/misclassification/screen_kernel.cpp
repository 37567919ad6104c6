#include "objectives/misclassification/screen_kernel.hpp"

#include "objectives/classes/segment_sums.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

template <typename Sum>
class Screen {
  using Sums = Lanes<Sum>;
  using Sides = PerCut<Sum>[2];

 public:
  Screen(const Screening& screening, const ScreenScan& scan, PerLane<std::int32_t>* scratch)
      : screening_(screening), scan_(scan), scratch_(scratch) {}

  void run() {
    Sides stumps, leaves;
    if (screening_.classes <= 2) {
      screen_two_classes(stumps, leaves);
    } else {
      screen_many_classes(stumps, leaves);
    }
    for (int pass = 0; pass < scan_.passes; ++pass) {
      copy(stumps, pass, *scan_.stump_bounds[pass]);
      if (scan_.leaf_bounds) copy(leaves, pass, scan_.leaf_bounds[pass]);
    }
  }

 private:
  void copy(const Sides& losses, int pass, LaneCosts& costs) const {
    for (int side = 0; side < 2; ++side) {
      const Sum* const first = losses[side].group[pass / 2].lane + pass % 2 * kCutsPerPass;
      for (int cut = 0; cut < kCutsPerPass; ++cut) {
        costs.lane[side * kCutsPerPass + cut] = first[cut] * screening_.unit;
      }
    }
  }

  // A lead is the first class's weight minus the second's. A stump whose left leaf predicts the
  // first class loses that class's weight less the lead at its cut, and the opposite stump loses
  // the second's weight plus that lead. In a block, the lead is highest if the first class comes
  // first.
  void screen_two_classes(Sides& stumps, Sides& leaves) const {
    Sums sums[2][kGroups]{}, highest[2][kGroups]{}, lowest[2][kGroups]{}, before[kGroups]{};
    Sum totals[2]{}, total_before = 0;
    const Segment* segment = screening_.segments;
    for (const Block* block = screening_.blocks; block != screening_.blocks_end; ++block) {
      const Segment* const end = segment + block->segments;
      const auto add_class = [&](std::uint32_t label) {
        for (; segment != end && segment->label == label; ++segment) {
          totals[label] += sum_left<Sum>(
              screening_, scan_.mask_of_row, *segment,
              [&](int group, const Sums& left) { sums[label][group] = sums[label][group] + left; });
        }
      };
      // The lead of the rows since the start or, among levels, since the last cut.
      const auto for_each_lead = [&](auto visit) {
        const Sums all = Sums::all(Sum(totals[0] - totals[1] - total_before));
        for (int group = 0; group < kGroups; ++group) {
          const Sums left = sums[0][group] - sums[1][group] - before[group];
          visit(group, 0, left);
          visit(group, 1, all - left);
        }
      };
      if (block->has_cuts) {
        Sums first_before[kGroups];
        for (int group = 0; group < kGroups; ++group) first_before[group] = sums[0][group];
        const Sum first_total_before = totals[0];
        add_class(0);
        for_each_lead([&](int group, int side, const Sums& lead) {
          highest[side][group] = max(highest[side][group], lead);
        });
        add_class(1);
        const Sums all = Sums::all(Sum(first_total_before - totals[1]));
        for (int group = 0; group < kGroups; ++group) {
          const Sums left = first_before[group] - sums[1][group];
          lowest[0][group] = min(lowest[0][group], left);
          lowest[1][group] = min(lowest[1][group], all - left);
        }
        continue;
      }
      add_class(0);
      add_class(1);
      for_each_lead([&](int group, int side, const Sums& lead) {
        highest[side][group] = max(highest[side][group], lead);
        lowest[side][group] = min(lowest[side][group], lead);
      });
      if (!screening_.by_level) continue;
      for (int group = 0; group < kGroups; ++group) before[group] = sums[0][group] - sums[1][group];
      total_before = Sum(totals[0] - totals[1]);
    }
    for (int group = 0; group < kGroups; ++group) {
      for (int side = 0; side < 2; ++side) {
        const auto weight_of = [&](int label) {
          return side == 0 ? sums[label][group] : Sums::all(totals[label]) - sums[label][group];
        };
        const Sums first = weight_of(0), second = weight_of(1);
        min(first - highest[side][group], second + lowest[side][group])
            .store(&stumps[side].group[group]);
        min(first, second).store(&leaves[side].group[group]);
      }
    }
  }

  // `gain` is a class's weight so far, and `added` its weight in the last block. `score` is the
  // highest gain so far of a stump whose right leaf predicts that class.
  struct Tally {
    Sums gain[2][kGroups], score[2][kGroups], added[2][kGroups];
  };

  void screen_many_classes(Sides& stumps, Sides& leaves) const {
    Tally* const tallies = reinterpret_cast<Tally*>(scratch_);
    __builtin_memset(tallies, 0, screening_.classes * sizeof *tallies);
    Sums majority[2][kGroups]{};
    const Segment* segment = screening_.segments;
    for (const Block* block = screening_.blocks; block != screening_.blocks_end; ++block) {
      Tally* present[kMostScreenedClasses];
      int size = 0;
      for (const Segment* const end = segment + block->segments; segment != end; ++segment) {
        Tally& tally = tallies[segment->label];
        const bool is_new = size == 0 || present[size - 1] != &tally;
        if (is_new) present[size++] = &tally;
        Sums left[kGroups];
        const Sums all =
            Sums::all(sum_left<Sum>(screening_, scan_.mask_of_row, *segment,
                                    [&](int group, const Sums& sum) { left[group] = sum; }));
        for (int group = 0; group < kGroups; ++group) {
          tally.added[0][group] = is_new ? left[group] : tally.added[0][group] + left[group];
          tally.added[1][group] =
              is_new ? all - left[group] : tally.added[1][group] + all - left[group];
        }
      }
      for (int side = 0; side < 2; ++side) {
        for (int group = 0; group < kGroups; ++group) {
          if (screening_.by_level) {
            add_level(tallies, side, group);
          } else {
            add_block(present, size, block->has_cuts, side, group, majority[side][group]);
          }
        }
      }
    }

    for (int side = 0; side < 2; ++side) {
      for (int group = 0; group < kGroups; ++group) {
        Sums weight{}, leaf{}, stump{};
        for (const Tally* tally = tallies; tally != tallies + screening_.classes; ++tally) {
          weight = weight + tally->gain[side][group];
          leaf = max(leaf, tally->gain[side][group]);
          stump = max(stump, tally->score[side][group]);
        }
        (weight - max(leaf, stump)).store(&stumps[side].group[group]);
        (weight - leaf).store(&leaves[side].group[group]);
      }
    }
  }

  // At best, a cut inside a block has the block's rows of the right leaf's class on its right and
  // all others on its left: score = max(score, best left leaf of another class) + those rows.
  static void add_block(Tally* const* present, int size, bool has_cuts, int side, int group,
                        Sums& majority) {
    const Sums before = majority;
    Sums first = before, second = before;  // the two highest gains of a left leaf
    for (int i = 0; i < size; ++i) {
      Sums& gain = present[i]->gain[side][group];
      gain = gain + present[i]->added[side][group];
      second = max(second, min(first, gain));
      first = max(first, gain);
    }
    majority = first;
    if (!has_cuts) first = second = before;
    for (int i = 0; i < size; ++i) {
      const Sums gain = present[i]->gain[side][group];
      const Sums left_leaf = Sums::from(
          [&](int k) { return gain.part[k] == first.part[k] ? second.part[k] : first.part[k]; });
      Sums& score = present[i]->score[side][group];
      score = max(score, left_leaf) + present[i]->added[side][group];
    }
  }

  // A stump splits off either an earlier level or this one.
  void add_level(Tally* tallies, int side, int group) const {
    Sums alone{};
    for (const Tally* tally = tallies; tally != tallies + screening_.classes; ++tally) {
      alone = max(alone, tally->added[side][group]);
    }
    for (Tally* tally = tallies; tally != tallies + screening_.classes; ++tally) {
      Sums &gain = tally->gain[side][group], &score = tally->score[side][group];
      const Sums added = tally->added[side][group];
      score = max(score + added, gain + alone);
      gain = gain + added;
      tally->added[side][group] = Sums{};
    }
  }

  const Screening screening_;
  const ScreenScan& scan_;
  PerLane<std::int32_t>* const scratch_;
};

}  // namespace

void screen_stumps(const Screening& screening, const ScreenScan& scan,
                   PerLane<std::int32_t>* scratch) {
  if (screening.has_short_sums) {
    Screen<std::int16_t>(screening, scan, scratch).run();
  } else {
    Screen<std::int32_t>(screening, scan, scratch).run();
  }
}

}  // namespace certree::CERTREE_KERNEL
