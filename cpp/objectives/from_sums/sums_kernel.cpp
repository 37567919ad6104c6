#include "objectives/from_sums/sums_kernel.hpp"

#include "core/subset.hpp"
#include "objectives/classes/segment_sums.hpp"
#include "objectives/from_sums/block_bounds.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

constexpr int kWidth = Lanes<float>::kPartLanes;
constexpr int kPartsPerPass = kCutsPerPass / kWidth, kPartsPerScreen = kScreenedCuts / kWidth;

inline Floats less_slack(Floats loss, float slack) { return max(loss - slack, Floats{}); }
// For cuts with from `first` to `last` rows below them, of which the leaf minimum may allow none.
inline Floats if_allowed(Floats loss, Ints first, Ints last, std::int32_t fewest, Ints most) {
  const Floats never = Floats{} + __builtin_inff(), if_enough = last >= fewest ? loss : never;
  return first <= most ? if_enough : never;
}
inline Floats& at(PerLane<float>& values, int part) {
  return reinterpret_cast<Floats*>(&values)[part];
}
// The parts of a pass are those of its left sides, and then those of its right sides.
inline Ints at(const CutSums& sums, int part) {
  const Ints left = reinterpret_cast<const Ints*>(sums.left)[part % kPartsPerPass];
  return part < kPartsPerPass ? left : sums.all - left;
}

// Readies the lines for the first block of a column, and returns the loss of one leaf.
inline Floats begin(const auto& formula, Line* lines, std::uint32_t classes, auto total_of) {
  lines[classes].total = lines[classes].below = Ints{};
  for (std::uint32_t k = 0; k < classes; ++k) {
    lines[k].total = total_of(k);
    lines[k].below = Ints{};
    lines[classes].total += lines[k].total;
  }
  return formula.begin(lines, classes);
}

inline BlockLosses advance(const auto& formula, Line* lines, std::uint32_t classes, auto sum_of,
                           bool has_cuts) {
  Ints below{};
  for (std::uint32_t k = 0; k < classes; ++k) below += sum_of(k);
  return formula.advance(lines, classes, sum_of, below, has_cuts);
}

std::int32_t weight_of(const BlockScan& scan) {
  std::int32_t weight = 0;
  for (std::uint32_t k = 0; k < scan.classes; ++k) weight += scan.totals[k].all;
  return weight;
}

template <typename Formula>
void bound_leaves(const BlockScan& scan) {
  const Formula formula(scan.classes, weight_of(scan));
  for (int part = 0; part < 2 * kPartsPerPass; ++part) {
    const Floats leaf = begin(formula, reinterpret_cast<Line*>(scan.scratch), scan.classes,
                              [&](std::uint32_t k) { return at(scan.totals[k], part); });
    at(*scan.bounds, part) = less_slack(leaf, formula.slack);
  }
}

// Sums one part of the root cuts.
template <bool kHasTwoClasses, bool kHasMinimum>
void sum_blocks(const BlockScan& scan, int part) {
  using Positions = Lanes<std::uint32_t>::Part;
  const auto of_part = [&](const std::uint32_t* by_cut) {
    return reinterpret_cast<const Positions*>(by_cut)[part];
  };
  const Positions begin = of_part(scan.cuts->begin), size = of_part(scan.cuts->rows),
                  most = of_part(scan.cuts->most), fewest = of_part(scan.cuts->fewest);
  const PlacedRow* const rows = scan.rows;
  const std::uint32_t* const class_of_row = scan.class_of_row;
  for (std::uint32_t block = 0; block < scan.blocks; ++block) {
    const CutSums* const before = scan.below + (scan.by_level ? 0 : block * scan.lines);
    CutSums* const sums = scan.below + (block + 1) * scan.lines;
    const auto left_of = [&](std::uint32_t line) -> Ints& {
      return reinterpret_cast<Ints*>(sums[line].left)[part];
    };
    const auto set = [&](std::uint32_t line, Ints left, std::int32_t all) {
      left_of(line) = at(before[line], part) + left;
      sums[line].all = before[line].all + all;
    };
    for (std::uint32_t k = 0; !kHasTwoClasses && k < scan.classes; ++k) set(k, Ints{}, 0);

    // With two classes, the sums stay in registers: the first's, and that of both.
    Ints left_first{}, left_both{}, on_left{}, off_right{};
    std::int32_t first = 0, both = 0;
    const Entry* const last = scan.column + scan.starts[block + 1];
#pragma GCC unroll 4
    for (const Entry* entry = scan.column + scan.starts[block]; entry != last; ++entry) {
      const PlacedRow& row = rows[entry->row];
      const Positions position = row.position - begin;
      if constexpr (kHasTwoClasses) {
        left_first = position < size ? left_first + row.weight_if_first : left_first;
        left_both = position < size ? left_both + row.weight : left_both;
        first += row.weight_if_first;
        both += row.weight;
      } else {
        const std::uint32_t k = class_of_row[entry->row];
        const std::int32_t weight = row.weight;
        sums[k].all += weight;
        left_of(k) += position < size ? Ints{} + weight : Ints{};
      }
      if constexpr (kHasMinimum) {
        on_left = position < most ? on_left + 1 : on_left;
        off_right = position < fewest ? off_right + 1 : off_right;
      }
    }
    if constexpr (kHasTwoClasses) {
      set(0, left_first, first);
      set(1, left_both - left_first, both - first);
    }
    if constexpr (kHasMinimum) {
      const auto n_rows = std::int32_t(scan.starts[block + 1] - scan.starts[block]);
      set(scan.classes, on_left, n_rows);
      set(scan.classes + 1, off_right, n_rows);
    }
  }
}

template <typename Formula, bool kHasTwoClasses>
[[gnu::flatten]] void bound_blocks_with(const BlockScan scan) {
  const std::uint32_t classes = kHasTwoClasses ? 2 : scan.classes;
  const Formula formula(classes, weight_of(scan));
  for (int part = 0; part < kPartsPerPass; ++part) {
    scan.min_leaf > 1 ? sum_blocks<kHasTwoClasses, true>(scan, part)
                      : sum_blocks<kHasTwoClasses, false>(scan, part);
  }
  for (int part = 0; part < 2 * kPartsPerPass; ++part) {
    Line few[3], *const lines = kHasTwoClasses ? few : reinterpret_cast<Line*>(scan.scratch);
    const CutSums* end = scan.below;
    const auto sum_of = [&](std::uint32_t k) { return at(end[k], part); };
    begin(formula, lines, classes, [&](std::uint32_t k) { return at(scan.totals[k], part); });
    advance(formula, lines, classes, sum_of, false);

    Floats least = at(*scan.least, part);
    for (std::uint32_t block = 0; block < scan.blocks; ++block) {
      const CutSums* const start = std::exchange(end, end + scan.lines);
      auto [bound, at_end] = advance(formula, lines, classes, sum_of, scan.has_cuts[block]);
      if (scan.min_leaf > 1) {
        const std::uint32_t sizes = classes + (part >= kPartsPerPass);
        const Ints most_below = at(scan.totals[sizes], part) - scan.min_leaf;
        const Ints last = sum_of(sizes),
                   first = scan.has_cuts[block] ? at(start[sizes], part) : last;
        bound = if_allowed(bound, first, last, scan.min_leaf, most_below);
        at_end = if_allowed(at_end, last, last, scan.min_leaf, most_below);
      }
      at(scan.bounds[block], part) = less_slack(bound, formula.slack);
      least = min(least, less_slack(at_end, formula.slack));
    }
    at(*scan.least, part) = least;
  }
}

template <typename Formula>
void bound_blocks(const BlockScan& scan) {
  (scan.classes == 2 ? bound_blocks_with<Formula, true> : bound_blocks_with<Formula, false>)(scan);
}

bool settle(const PerLane<float>& bounds, const PerLane<float>& least,
            const PerLane<float>& tolerances, bool has_cuts, PerLane<float>& lowest) {
  using All = Lanes<float>;
  const All own = All::load(&bounds);
  if (has_cuts && any_above(All::load(&least), own + All::load(&tolerances))) return false;
  min(own, All::load(&lowest)).store(&lowest);
  return true;
}

// One class's weight among some rows, or their number: on the left of each screened cut, and in
// all.
struct ScreenedSums {
  Ints before, left[kPartsPerScreen], after;  // the outer two are there to be read and ignored
  std::int32_t all;

  Ints at(int side, int part) const { return side == 0 ? left[part] : all - left[part]; }
  Ints counted(const CountedRows& rows, int side, int part) const {
    Ints next;
    __builtin_memcpy(&next, reinterpret_cast<const char*>(&left[part]) + (side == 0 ? 4 : -4),
                     sizeof next);
    const Ints which = reinterpret_cast<const Ints*>(rows.of_side[side])[part];
    const Ints size = which == int{kNextPlace} ? next : left[part];
    return which == int{kAllRows} ? Ints{} + all : side == 0 ? size : all - size;
  }
  void add(int group, const Lanes<std::int32_t>& sums) {
    for (int i = 0; i < sums.kParts; ++i) left[group * sums.kParts + i] += sums.part[i];
  }
};

// After the classes' sums comes the number of rows, which is kept only under a leaf minimum.
inline void add_segment(const Screening& screening, const ScreenScan& scan, const Segment& segment,
                        ScreenedSums* sums) {
  ScreenedSums &own = sums[segment.label], &sizes = sums[screening.classes];
  const bool is_weighed = &own != &sizes, is_sized = screening.min_leaf > 1;
  if (is_weighed && screening.weight_of_class) {
    own.all += sum_left<std::int32_t>(screening, scan.mask_of_row, segment,
                                      [&](int group, const auto& left) { own.add(group, left); });
    if (!is_sized) return;
  }
  const bool weighs_one = is_weighed && !screening.weight_of_class;
  alignas(64) PerCut<std::uint8_t> counts;
  count_left(segment, scan.mask_of_row, counts);
  for (int group = 0; group < kGroups; ++group) {
    const auto left = Lanes<std::int32_t>::widen(counts.group[group]);
    if (weighs_one) own.add(group, left);
    if (is_sized) sizes.add(group, left);
  }
  own.all += weighs_one ? std::int32_t(segment.size) : 0;
  sizes.all += std::int32_t(segment.size);
}

template <typename Formula, bool kHasTwoClasses>
[[gnu::flatten]] void screen_with(const Screening screening, const ScreenScan& scan,
                                  PerLane<std::int32_t>* scratch) {
  const std::uint32_t classes = kHasTwoClasses ? 2 : screening.classes;
  ScreenedSums* const totals = reinterpret_cast<ScreenedSums*>(scratch);
  ScreenedSums* const below = totals + classes + 1;
  const auto lines_of = [&](int side, int part) {
    return reinterpret_cast<Line*>(below + classes + 1) + (2 * part + side) * (classes + 1);
  };
  static_assert(2 * sizeof(ScreenedSums) + 2 * kPartsPerScreen * sizeof(Line) <=
                kSumsScreenScratch * sizeof *scratch);
  const auto clear = [&](ScreenedSums* sums) {
    __builtin_memset(sums, 0, (classes + 1) * sizeof *sums);
  };
  const auto for_each_part = [&, parts = scan.passes * kPartsPerPass](auto visit) {
    for (int part = 0; part < parts; ++part) visit(0, part), visit(1, part);
  };
  const auto for_each_block = [&](ScreenedSums* sums, auto visit) {
    clear(sums);
    const Segment* segment = screening.segments;
    for (const Block* block = screening.blocks; block != screening.blocks_end; ++block) {
      for (const Segment* const end = segment + block->segments; segment != end; ++segment) {
        add_segment(screening, scan, *segment, sums);
      }
      visit(block);
    }
  };

  if (scan.leaf_bounds) for_each_block(totals, [](const Block*) {});
  std::int32_t weight = 0;
  for (std::uint32_t k = 0; k < classes; ++k) weight += totals[k].all;
  const Formula formula(classes, weight);
  // By side and part: the bound so far, the rows before this block, and the most that leave a leaf.
  Floats least[2][kPartsPerScreen];
  Ints passed[2][kPartsPerScreen]{}, most_below[2][kPartsPerScreen];
  const auto copy_least = [&](auto costs_of_pass) {
    for_each_part([&](int side, int part) {
      const Floats bound = less_slack(least[side][part], formula.slack);
      double* const costs = costs_of_pass(part / kPartsPerPass)->lane + side * kCutsPerPass;
      for (int i = 0; i < kWidth; ++i) {
        costs[part % kPartsPerPass * kWidth + i] = bound[i] * screening.unit;
      }
    });
  };
  for_each_part([&](int side, int part) {
    least[side][part] = begin(formula, lines_of(side, part), classes,
                              [&](std::uint32_t k) { return totals[k].at(side, part); });
    most_below[side][part] =
        totals[classes].counted(*scan.counted, side, part) - screening.min_leaf;
  });
  if (scan.leaf_bounds) copy_least([&](int pass) { return &scan.leaf_bounds[pass]; });

  for_each_block(below, [&](const Block* block) {
    // The cut at the column's end leaves the leaf.
    if (!screening.by_level && !block->has_cuts && block + 1 == screening.blocks_end) return;
    for_each_part([&](int side, int part) {
      const auto sum_of = [&](std::uint32_t k) { return below[k].at(side, part); };
      Floats bound = advance(formula, lines_of(side, part), classes, sum_of, block->has_cuts).bound;
      if (screening.min_leaf > 1) {
        const Ints last = below[classes].counted(*scan.counted, side, part);
        const Ints first = block->has_cuts ? passed[side][part] : last;
        bound = if_allowed(bound, first, last, screening.min_leaf, most_below[side][part]);
        passed[side][part] = last;
      }
      least[side][part] = min(least[side][part], bound);
    });
    if (screening.by_level) clear(below);
  });
  copy_least([&](int pass) { return scan.stump_bounds[pass]; });
}

template <typename Formula>
void screen(const Screening& screening, const ScreenScan& scan, PerLane<std::int32_t>* scratch) {
  (screening.classes == 2 ? screen_with<Formula, true>
                          : screen_with<Formula, false>)(screening, scan, scratch);
}

template <template <bool kIsFine> typename Bounds>
SumsKernel kernel_of() {
  return {bound_blocks<Bounds<true>>, bound_leaves<Bounds<true>>, settle, screen<Bounds<false>>};
}

}  // namespace

SumsKernel brier_kernel() { return kernel_of<BrierBounds>(); }
SumsKernel log_loss_kernel() { return kernel_of<LogLossBounds>(); }

}  // namespace certree::CERTREE_KERNEL
