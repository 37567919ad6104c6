#pragma once

// Arithmetic on all lanes at once, in as many registers as the instruction set needs. Only the
// kernels include this; the unnamed namespace keeps each instruction set's copy to itself.

#include <cstdint>
#include <type_traits>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#include "core/lane_layout.hpp"

namespace certree {
namespace {

#if defined(__AVX512BW__)
constexpr int kRegisterBytes = 64;
#elif defined(__AVX2__)
constexpr int kRegisterBytes = 32;
#else
constexpr int kRegisterBytes = 16;
#endif

// Adds `value` to the lanes of `sum` in which `bits` is not 0.
template <typename Vector, typename Bits>
inline Vector add_where(Bits bits, Vector sum, Vector value) {
#if defined(__AVX512BW__)
  return bits != 0 ? sum + value : sum;
#else
  return sum + Vector(Bits(value) & ~(bits == 0));
#endif
}

template <typename T>
struct Lanes {
  static constexpr int kAllBytes = kLanes * sizeof(T);
  static constexpr int kPartBytes = kAllBytes < kRegisterBytes ? kAllBytes : kRegisterBytes;
  static constexpr int kParts = kAllBytes / kPartBytes;
  static constexpr int kPartLanes = kLanes / kParts;
  typedef T Part __attribute__((vector_size(kPartBytes), may_alias));

  Part part[kParts];

  template <typename Function>
  static Lanes from(Function make_part) {
    Lanes result;
    for (int i = 0; i < kParts; ++i) result.part[i] = make_part(i);
    return result;
  }
  static Lanes all(T value) {
    return from([=](int) { return Part{} + value; });
  }
  static Lanes load(const void* aligned) {
    return from([=](int i) { return static_cast<const Part*>(aligned)[i]; });
  }
  void store(void* aligned) const {
    for (int i = 0; i < kParts; ++i) static_cast<Part*>(aligned)[i] = part[i];
  }
  template <typename Narrow>
  static Lanes widen(const PerLane<Narrow>& values) {
    if constexpr (std::is_same_v<Narrow, T>) {
      return load(&values);
    } else {
      return from([&](int i) { return widen_part(values.lane + i * kPartLanes); });
    }
  }
  static Lanes of_costs(const LaneCosts& costs) {
    PerLane<T> values;
    for (int lane = 0; lane < kLanes; ++lane) values.lane[lane] = static_cast<T>(costs.lane[lane]);
    return load(&values);
  }
  void to_costs(LaneCosts& costs) const {
    PerLane<T> values;
    store(&values);
    for (int lane = 0; lane < kLanes; ++lane) costs.lane[lane] = values.lane[lane];
  }

  // A mask is 0 where it drops a value, and `kKeep` where it keeps it.
  static constexpr T kKeep = std::is_integral_v<T> ? T(-1) : T(1);
  friend Lanes masked(const Lanes& a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return from([&](int i) { return a.part[i] & b; });
    } else {
      return from([&](int i) { return a.part[i] * b; });
    }
  }

  friend Lanes operator+(const Lanes& a, const Lanes& b) {
    return from([&](int i) { return a.part[i] + b.part[i]; });
  }
  friend Lanes operator-(const Lanes& a, const Lanes& b) {
    return from([&](int i) { return a.part[i] - b.part[i]; });
  }
  friend Lanes operator*(const Lanes& a, const Lanes& b) {
    return from([&](int i) { return a.part[i] * b.part[i]; });
  }
  friend Lanes operator/(const Lanes& a, const Lanes& b) {
    return from([&](int i) { return a.part[i] / b.part[i]; });
  }
  friend bool any_above(const Lanes& a, const Lanes& b) {
    auto is_above = a.part[0] > b.part[0];
    for (int i = 1; i < kParts; ++i) is_above |= a.part[i] > b.part[i];
    std::uint64_t words[kPartBytes / 8], any = 0;
    __builtin_memcpy(words, &is_above, sizeof words);
    for (const std::uint64_t word : words) any |= word;
    return any;
  }
  friend Lanes max(const Lanes& a, const Lanes& b) {
    return from([&](int i) {
      const Part x = a.part[i], y = b.part[i];
      return x > y ? x : y;
    });
  }
  friend Lanes min(const Lanes& a, const Lanes& b) {
    return from([&](int i) {
      const Part x = a.part[i], y = b.part[i];
      return x < y ? x : y;
    });
  }

  // GCC turns the generic conversion into several shuffles where one instruction does.
  template <typename Narrow>
  static Part widen_part(const Narrow* values) {
#if defined(__AVX512BW__)
    if constexpr (sizeof(Narrow) == 2) {
      return Part(_mm512_maskz_cvtepi16_epi32(0xFFFF, _mm256_loadu_epi16(values)));
    } else if constexpr (sizeof(T) == 2) {
      return Part(_mm512_cvtepu8_epi16(_mm256_loadu_epi8(values)));
    } else {
      return Part(_mm512_maskz_cvtepu8_epi32(0xFFFF, _mm_loadu_epi8(values)));
    }
#elif defined(__AVX2__)
    const auto* const source = reinterpret_cast<const __m128i*>(values);
    if constexpr (sizeof(Narrow) == 2) {
      return Part(_mm256_cvtepi16_epi32(_mm_loadu_si128(source)));
    } else if constexpr (sizeof(T) == 2) {
      return Part(_mm256_cvtepu8_epi16(_mm_loadu_si128(source)));
    } else {
      return Part(_mm256_cvtepu8_epi32(_mm_loadl_epi64(source)));
    }
#else
    typedef Narrow Source __attribute__((vector_size(kPartLanes * sizeof(Narrow)), may_alias));
    return __builtin_convertvector(*reinterpret_cast<const Source*>(values), Part);
#endif
  }
};

}  // namespace
}  // namespace certree
