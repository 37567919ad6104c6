#pragma once

// Arithmetic on all lanes at once, in as many registers as the instruction set needs. Only the
// kernel includes this; the unnamed namespace keeps each instruction set's copy to itself.

#include <cstdint>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#include "objectives/stump_kernel.hpp"

namespace certree {
namespace {

#if defined(__AVX512BW__)
constexpr int kRegisterBytes = 64;
#elif defined(__AVX2__)
constexpr int kRegisterBytes = 32;
#else
constexpr int kRegisterBytes = 16;
#endif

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
  static Lanes widen(const LaneSteps& bytes) {
    return from([&](int i) { return widen_part(bytes.lane + i * kPartLanes); });
  }

  friend Lanes operator+(const Lanes& a, const Lanes& b) {
    return from([&](int i) { return a.part[i] + b.part[i]; });
  }
  friend Lanes operator-(const Lanes& a, const Lanes& b) {
    return from([&](int i) { return a.part[i] - b.part[i]; });
  }
  friend Lanes operator&(const Lanes& a, T mask) {
    return from([&](int i) { return a.part[i] & mask; });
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

 private:
  // GCC turns the generic conversion into several shuffles where one instruction does.
  static Part widen_part(const std::uint8_t* bytes) {
#if defined(__AVX512BW__)
    if constexpr (sizeof(T) == 2) {
      return Part(_mm512_cvtepu8_epi16(_mm256_loadu_epi8(bytes)));
    } else {
      return Part(_mm512_maskz_cvtepu8_epi32(0xFFFF, _mm_loadu_epi8(bytes)));
    }
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == 2) {
      return Part(_mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes))));
    } else {
      return Part(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(bytes))));
    }
#else
    typedef std::uint8_t Narrow __attribute__((vector_size(kPartLanes), may_alias));
    return __builtin_convertvector(*reinterpret_cast<const Narrow*>(bytes), Part);
#endif
  }
};

}  // namespace
}  // namespace certree
