#include "objectives/misclassification/screen_kernel.hpp"

#include "core/lanes.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

// Here a side of cut c of pass p has the lane `c * kPassesPerScreen + p`, so that a row's zones
// need only be repeated to line up with them. The lanes of one side fill several `PerLane`s.
constexpr int kSideLanes = kCutsPerPass * kPassesPerScreen;
constexpr int kGroups = kSideLanes / kLanes;

struct alignas(64) CutNumbers {
  constexpr CutNumbers() {
    for (int lane = 0; lane < kSideLanes; ++lane) next[lane] = lane / kPassesPerScreen + 1;
  }
  std::int8_t next[kSideLanes]{};
};
constexpr CutNumbers kCutNumbers;

// How many of the segment's rows are on the left of each cut.
inline void count_left(const Segment& segment, const std::uint64_t* zones_of_row, void* counts) {
  typedef std::int8_t Signed __attribute__((vector_size(kRegisterBytes), may_alias));
  typedef std::uint8_t Bytes __attribute__((vector_size(kRegisterBytes), may_alias, aligned(16)));
  typedef std::uint64_t Words __attribute__((vector_size(kRegisterBytes)));
  constexpr int kParts = kSideLanes / kRegisterBytes;
  const Signed* const next_cuts = reinterpret_cast<const Signed*>(kCutNumbers.next);
  Bytes sums[kParts]{};
#pragma GCC unroll 2
  for (const std::uint32_t *row = segment.rows, *end = row + segment.size; row != end; ++row) {
    const Signed zones = Signed(Words{} + zones_of_row[*row]);
    for (int i = 0; i < kParts; ++i) {
#if defined(__AVX512BW__)
      sums[i] = next_cuts[i] > zones ? sums[i] + 1 : sums[i];
#else
      sums[i] -= Bytes(next_cuts[i] > zones);
#endif
    }
  }
  for (int i = 0; i < kParts; ++i) static_cast<Bytes*>(counts)[i] = sums[i];
}

// `gain` counts a class's rows so far, and `score` is the highest gain so far of a stump whose
// right leaf predicts that class. At best, a cut inside a block has the block's rows of that class
// on its right and all others on its left: score = max(score, best left leaf) + those rows.
template <typename Sum>
struct Tally {
  PerLane<Sum> gain[2][kGroups], score[2][kGroups];
};

template <typename Sum>
void screen_with(const Screening screening, LaneCosts* const* stump_bounds,
                 LaneCosts* leaf_losses) {
  using Sums = Lanes<Sum>;
  Tally<Sum>* const tallies = reinterpret_cast<Tally<Sum>*>(screening.scratch);
  __builtin_memset(tallies, 0, screening.classes * sizeof *tallies);
  PerLane<Sum> majority[2][kGroups]{};

  const Segment* segments = screening.segments;
  for (const Block* block = screening.blocks; block != screening.blocks_end; ++block) {
    const std::uint32_t size = block->segments;
    const bool has_cuts = block->has_cuts;
    for (std::uint32_t i = 0; i < size; ++i) {
      count_left(segments[i], screening.zones_of_row, screening.counts + i * kGroups);
    }
    for (int group = 0; group < kGroups; ++group) {
      const auto for_each_side = [&](auto visit) {
        for (std::uint32_t i = 0; i < size; ++i) {
          const Sums left = Sums::widen(screening.counts[i * kGroups + group]);
          const Sums right = Sums::all(Sum(segments[i].size)) - left;
          Tally<Sum>& tally = tallies[segments[i].label];
          visit(tally, 0, left);
          visit(tally, 1, right);
        }
      };
      // The two highest gains of a left leaf, of which a stump takes the one of another class.
      Sums first[2], second[2];
      for (int side = 0; side < 2; ++side)
        first[side] = second[side] = Sums::load(&majority[side][group]);
      for_each_side([&](Tally<Sum>& tally, int side, const Sums& added) {
        const Sums gain = Sums::load(&tally.gain[side][group]) + added;
        gain.store(&tally.gain[side][group]);
        second[side] = max(second[side], min(first[side], gain));
        first[side] = max(first[side], gain);
      });
      for (int side = 0; side < 2; ++side) {
        const Sums before = Sums::load(&majority[side][group]);
        first[side].store(&majority[side][group]);
        if (!has_cuts) first[side] = second[side] = before;
      }
      for_each_side([&](Tally<Sum>& tally, int side, const Sums& added) {
        const Sums gain = Sums::load(&tally.gain[side][group]);
        const Sums left_leaf = Sums::from([&](int i) {
          return gain.part[i] == first[side].part[i] ? second[side].part[i] : first[side].part[i];
        });
        PerLane<Sum>& score = tally.score[side][group];
        (max(Sums::load(&score), left_leaf) + added).store(&score);
      });
    }
    segments += size;
  }

  for (int side = 0; side < 2; ++side) {
    PerLane<Sum> stump[kGroups], leaf[kGroups];
    for (int group = 0; group < kGroups; ++group) {
      const Sums most = Sums::load(&majority[side][group]);
      Sums weight = Sums::all(0), best = most;
      for (const Tally<Sum>* tally = tallies; tally != tallies + screening.classes; ++tally) {
        weight = weight + Sums::load(&tally->gain[side][group]);
        best = max(best, Sums::load(&tally->score[side][group]));
      }
      (weight - best).store(&stump[group]);
      (weight - most).store(&leaf[group]);
    }
    const auto copy = [&](const PerLane<Sum>* losses, int pass, LaneCosts& costs) {
      for (int cut = 0; cut < kCutsPerPass; ++cut) {
        const int lane = cut * kPassesPerScreen + pass;
        costs.lane[side * kCutsPerPass + cut] = losses[lane / kLanes].lane[lane % kLanes];
      }
    };
    for (int pass = 0; pass < screening.passes; ++pass) {
      copy(stump, pass, *stump_bounds[pass]);
      if (leaf_losses) copy(leaf, pass, leaf_losses[pass]);
    }
  }
}

}  // namespace

void screen_stumps(const Screening& screening, LaneCosts* const* stump_bounds,
                   LaneCosts* leaf_losses) {
  if (screening.rows <= INT16_MAX) {
    screen_with<std::int16_t>(screening, stump_bounds, leaf_losses);
  } else {
    screen_with<std::int32_t>(screening, stump_bounds, leaf_losses);
  }
}

}  // namespace certree::CERTREE_KERNEL
