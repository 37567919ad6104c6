#include "objectives/misclassification/screen_kernel.hpp"

#include <utility>

#include "core/lanes.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

// Here each cut has one lane, in the order of its place, and the cuts fill several `PerLane`s.
constexpr int kGroups = kScreenedCuts / kLanes;

template <typename T>
struct PerCut {
  PerLane<T> group[kGroups];
};

// The vector whose lane i is `value(first + i)`.
template <typename Vector, std::size_t... kLane>
constexpr Vector vector_of(int first, auto value, std::index_sequence<kLane...>) {
  return Vector{value(first + int(kLane))...};
}
template <typename Vector>
constexpr Vector vector_of(int first, auto value) {
  return vector_of<Vector>(first, value,
                           std::make_index_sequence<sizeof(Vector) / sizeof(Vector{}[0])>{});
}

typedef std::uint32_t Words __attribute__((vector_size(kRegisterBytes), may_alias));

inline Words repeated(const CutMask& mask) {
#if defined(__AVX512F__)
  return Words(_mm512_maskz_broadcast_i32x4(0xFFFF, *reinterpret_cast<const __m128i*>(&mask)));
#elif defined(__AVX2__)
  return Words(_mm256_broadcastsi128_si256(*reinterpret_cast<const __m128i*>(&mask)));
#else
  typedef std::uint32_t Aligned __attribute__((vector_size(16), may_alias));
  return *reinterpret_cast<const Aligned*>(&mask);
#endif
}

// The mask twice over, with a lane for each byte.
inline Lanes<std::int16_t> widened(const CutMask& mask) {
  using Shorts = Lanes<std::int16_t>;
  return Shorts::from([&](int i) {
#if defined(__AVX512BW__)
    const auto twice = _mm256_broadcastsi128_si256(reinterpret_cast<const __m128i*>(&mask)[i]);
    return Shorts::Part(_mm512_cvtepu8_epi16(twice));
#else
    return Shorts::widen_part(mask.passes + i * Shorts::kPartLanes % kCutsPerPass);
#endif
  });
}

// How many of the segment's rows are on the left of each cut. Each byte holds two counts of up to
// 15 rows, for passes p and p + 4, so one addition serves twice as many cuts as it has bytes.
inline void count_left(const Segment& segment, const CutMask* masks, PerCut<std::uint8_t>& counts) {
  constexpr int kParts = kScreenedCuts / 2 / kRegisterBytes;
  Words low[kParts]{}, high[kParts]{};
  for (const std::uint32_t *row = segment.rows, *last = row + segment.size; row != last;) {
    Words pairs[kParts]{};
    const auto add = [&](std::uint32_t row) {
      const Words mask = repeated(masks[row]);
      for (int i = 0; i < kParts; ++i) {
        const auto pass_of = [](int word) { return std::uint32_t(word * 4 / kCutsPerPass); };
        pairs[i] += mask >> vector_of<Words>(i * kRegisterBytes / 4, pass_of) & 0x11111111;
      }
    };
    if (last - row >= 15) {
#pragma GCC unroll 15
      for (int i = 0; i < 15; ++i) add(*row++);
    } else {
#pragma GCC unroll 1
      while (row != last) add(*row++);
    }
    for (int i = 0; i < kParts; ++i) {
      low[i] += pairs[i] & 0x0F0F0F0F;
      high[i] += pairs[i] >> 4 & 0x0F0F0F0F;
    }
  }
  for (int i = 0; i < kParts; ++i) {
    reinterpret_cast<Words*>(&counts)[i] = low[i];
    reinterpret_cast<Words*>(&counts)[kParts + i] = high[i];
  }
}

// The same for rows with weights. Returns the weight of them all.
inline int weigh_left(const Segment& segment, const CutMask* masks, const std::int16_t* weights,
                      PerCut<std::int16_t>& sums) {
  using Shorts = Lanes<std::int16_t>;
  Shorts left[kGroups]{};
  int all = 0;
#pragma GCC unroll 1
  for (const std::uint32_t *row = segment.rows, *last = row + segment.size; row != last; ++row) {
    const Shorts mask = widened(masks[*row]), weight = Shorts::all(weights[*row]);
    all += weights[*row];
#pragma GCC unroll 4
    for (int group = 0; group < kGroups; ++group) {
      left[group] = Shorts::from([&](int i) {
        const auto bit_of = [](int cut) { return std::int16_t(1 << cut / kCutsPerPass); };
        const auto bits = vector_of<Shorts::Part>(group * kLanes + i * Shorts::kPartLanes, bit_of);
        return add_where(mask.part[i] & bits, left[group].part[i], weight.part[i]);
      });
    }
  }
  for (int group = 0; group < kGroups; ++group) left[group].store(&sums.group[group]);
  return all;
}

template <typename Sum>
class Screen {
  using Sums = Lanes<Sum>;
  using Sides = PerCut<Sum>[2];

 public:
  Screen(const Screening& screening, const ScreenScan& scan) : screening_(screening), scan_(scan) {}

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

  // Passes each group's weight on the left to `visit`, and returns the segment's whole weight.
  Sum sum_left(const Segment& segment, auto visit) const {
    const auto visit_all = [&](const auto& narrow, int all) {
      if (sizeof(Sum) == 2 || !screening_.weight_of_class) {
        for (int group = 0; group < kGroups; ++group)
          visit(group, Sums::widen(narrow.group[group]));
        return Sum(all);
      }
      const Sum factor = Sum(screening_.weight_of_class[segment.label]);
      for (int group = 0; group < kGroups; ++group) {
        visit(group, Sums::widen(narrow.group[group]) * Sums::all(factor));
      }
      return Sum(all * factor);
    };
    if (screening_.weight_of_row) {
      PerCut<std::int16_t> sums;
      return visit_all(sums,
                       weigh_left(segment, scan_.mask_of_row, screening_.weight_of_row, sums));
    }
    alignas(64) PerCut<std::uint8_t> counts;
    count_left(segment, scan_.mask_of_row, counts);
    return visit_all(counts, int(segment.size));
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
          totals[label] += sum_left(*segment, [&](int group, const Sums& left) {
            sums[label][group] = sums[label][group] + left;
          });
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
    Tally* const tallies = reinterpret_cast<Tally*>(screening_.scratch);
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
            Sums::all(sum_left(*segment, [&](int group, const Sums& sum) { left[group] = sum; }));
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
};

}  // namespace

void screen_stumps(const Screening& screening, const ScreenScan& scan) {
  if (screening.has_short_sums) {
    Screen<std::int16_t>(screening, scan).run();
  } else {
    Screen<std::int32_t>(screening, scan).run();
  }
}

}  // namespace certree::CERTREE_KERNEL
