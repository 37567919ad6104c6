#pragma once

// The weight of a segment's rows on the left of every screened cut. Only kernels include this.

#include <utility>

#include "core/lanes.hpp"
#include "objectives/classes/screening.hpp"

namespace certree {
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

// Passes each group's weight on the left to `visit`, and returns the segment's whole weight.
template <typename Sum>
inline Sum sum_left(const Screening& screening, const CutMask* masks, const Segment& segment,
                    auto visit) {
  using Sums = Lanes<Sum>;
  const auto visit_all = [&](const auto& narrow, int all) {
    if (sizeof(Sum) == 2 || !screening.weight_of_class) {
      for (int group = 0; group < kGroups; ++group) visit(group, Sums::widen(narrow.group[group]));
      return Sum(all);
    }
    const Sum factor = Sum(screening.weight_of_class[segment.label]);
    for (int group = 0; group < kGroups; ++group) {
      visit(group, Sums::widen(narrow.group[group]) * Sums::all(factor));
    }
    return Sum(all * factor);
  };
  if (screening.weight_of_row) {
    PerCut<std::int16_t> sums;
    return visit_all(sums, weigh_left(segment, masks, screening.weight_of_row, sums));
  }
  alignas(64) PerCut<std::uint8_t> counts;
  count_left(segment, masks, counts);
  return visit_all(counts, int(segment.size));
}

}  // namespace
}  // namespace certree
