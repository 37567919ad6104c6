#include "objectives/squared_error/squared_screen_kernel.hpp"

#include "core/lanes.hpp"
#include "core/subset.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

using Floats = Lanes<float>::Part;
using Ints = Lanes<std::int32_t>::Part;
constexpr int kWidth = Lanes<float>::kPartLanes;
constexpr int kParts = kScreenedCuts / kWidth, kPartsPerPass = kCutsPerPass / kWidth;

inline Floats& at(PerScreenedCut& values, int part) {
  return reinterpret_cast<Floats*>(&values)[part];
}
inline Floats at(const PerScreenedCut& values, int part) {
  return reinterpret_cast<const Floats*>(&values)[part];
}
inline Floats max(Floats a, Floats b) { return a > b ? a : b; }

// Off by at most 1.5 * 2^-12 of itself.
inline Floats reciprocal(Floats x) {
#if defined(__AVX512F__)
  return _mm512_maskz_rcp14_ps(0xFFFF, x);
#elif defined(__AVX2__)
  return _mm256_rcp_ps(x);
#else
  return 1 / x;
#endif
}

// Calls `visit` with each part of the cuts, and lanes that are 0 unless the cut sends the row left.
inline void for_each_part(const CutMask& mask, auto visit) {
  for (int i = 0; i < kPartsPerPass; ++i) {
    const Ints bits = Lanes<std::int32_t>::widen_part(mask.passes + i * kWidth);
#pragma GCC unroll 8
    for (int pass = 0; pass < kPassesPerScreen; ++pass)
      visit(pass * kPartsPerPass + i, bits & 1 << pass);
  }
}

void sum_left(const SquaredScreening& screening, std::uint32_t figure, PerScreenedCut& sums) {
  Floats left[kParts]{};
  for (const Entry* entry = screening.column; entry != screening.column + screening.rows; ++entry) {
    const Floats value =
        Floats{} + screening.records[entry->row * (screening.width + std::size_t{2}) + figure];
    for_each_part(screening.mask_of_row[entry->row], [&](int part, Ints is_left) {
      left[part] = add_where(is_left, left[part], value);
    });
  }
  for (int part = 0; part < kParts; ++part) at(sums, part) = left[part];
}

// The weight and the weighted targets of some rows: in all, and on the left of each root cut.
template <std::uint32_t kMostFigures>
struct Sums {
  Floats left[kMostFigures][kParts];
  float all[kMostFigures];
};

// With d the sum of some rows' weighted steps from their side's mean, l their weight and r the
// weight of the side's other rows, splitting them off lowers the error by (l + r) * d * d / (l *
// r).
template <std::uint32_t kMostTargets>
void find_gains_with(const SquaredScreening screening, PerScreenedCut (&gains)[2]) {
  const std::uint32_t figures =
      1 + (kMostTargets == 1 || screening.width > kMostTargets ? kMostTargets : screening.width);
  // This floor on l * r matters only where l or r is 0, and d is mere rounding error.
  PerScreenedCut least_products[2];
  for (int side = 0; side < 2; ++side) {
    for (int part = 0; part < kParts; ++part) {
      const Floats rest = at(screening.sides[side][0], part) - screening.lightest;
      at(least_products[side], part) = max(rest * screening.lightest, Floats{} + 1);
      at(gains[side], part) = Floats{};
    }
  }
  const auto clear = [&](Sums<1 + kMostTargets>& sums) {
    for (std::uint32_t k = 0; k < figures; ++k) {
      sums.all[k] = 0;
      for (Floats& part : sums.left[k]) part = Floats{};
    }
  };
  const auto try_cut = [&](const Sums<1 + kMostTargets>& sums) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (int part = 0; part < kParts; ++part) {
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side) {
        const auto sum_of = [&](std::uint32_t k) {
          return side == 0 ? sums.left[k][part] : sums.all[k] - sums.left[k][part];
        };
        const Floats weight = sum_of(0), rest = at(screening.sides[side][0], part) - weight;
        Floats squares{};
        for (std::uint32_t k = 1; k < figures; ++k) {
          const Floats steps = sum_of(k) - weight * at(screening.sides[side][k], part);
          squares = k == 1 ? steps * steps : squares + steps * steps;
        }
        const Floats product = max(weight * rest, at(least_products[side], part));
        at(gains[side], part) = max(at(gains[side], part), squares * reciprocal(product));
      }
    }
  };

  // From each end of the column to the skipped rows. Among levels, the cut that splits those off
  // is the one that splits off all the others.
  Sums<1 + kMostTargets> sums, earlier_levels;
  clear(earlier_levels);
  for (const int step : {1, -1}) {
    const Entry* entry = screening.column + (step > 0 ? 0 : screening.rows - 1);
    clear(sums);
    for (Row rest = step > 0 ? screening.skipped_begin : screening.rows - screening.skipped_end;
         rest > 0; --rest, entry += step) {
      const float* const record = screening.records + entry->row * std::size_t{figures + 1};
      for (std::uint32_t k = 0; k < figures; ++k) sums.all[k] += record[k];
      for_each_part(screening.mask_of_row[entry->row], [&](int part, Ints is_left) {
        for (std::uint32_t k = 0; k < figures; ++k) {
          sums.left[k][part] = add_where(is_left, sums.left[k][part], record[k] - Floats{});
        }
      });
      if (entry->rank_and_flag == entry[step].rank_and_flag) continue;
      try_cut(sums);
      if (!screening.by_level) continue;
      for (std::uint32_t k = 0; k < figures; ++k) {
        earlier_levels.all[k] += sums.all[k];
#pragma GCC unroll 8
        for (int part = 0; part < kParts; ++part)
          earlier_levels.left[k][part] += sums.left[k][part];
      }
      clear(sums);
    }
  }
  if (screening.by_level) try_cut(earlier_levels);
}

void find_gains(const SquaredScreening& screening, PerScreenedCut (&gains)[2]) {
  (screening.width == 1 ? find_gains_with<1> : find_gains_with<kMostScreenedTargets>)(screening,
                                                                                      gains);
}

}  // namespace

SquaredScreenKernel squared_screen_kernel() { return {sum_left, find_gains}; }

}  // namespace certree::CERTREE_KERNEL
