#include "objectives/misclassification/count_kernel.hpp"

#include <utility>

#include "core/lanes.hpp"

// A subset's rows are packed into 32-bit words, with a bit for each row that a test sends left. The
// rows that two tests both send left are then counted by AND and population count, with one of the
// tests across the lanes of a register. The other three cells of the pair follow by subtraction.

namespace certree::CERTREE_KERNEL {
namespace {

typedef std::int32_t Ints __attribute__((vector_size(kRegisterBytes), may_alias));
typedef std::uint32_t Words __attribute__((vector_size(kRegisterBytes), may_alias));
typedef std::uint16_t Shorts __attribute__((vector_size(kRegisterBytes), may_alias));
typedef std::uint8_t Bytes __attribute__((vector_size(kRegisterBytes), may_alias));
constexpr std::uint32_t kWidth = kRegisterBytes / 4;

// Without an instruction for population counts, each byte holds four rows, which a small table or a
// few shifts can count. Such counts add up in bytes for `kMostWords` words.
#if defined(__AVX512VPOPCNTDQ__)
constexpr std::uint32_t kRowsPerByte = 8, kMostWords = 1 << 30;
inline Words tally(Words bits) { return Words(_mm512_popcnt_epi32(__m512i(bits))); }
inline Ints total_of(Words tallies) { return Ints(tallies); }
#else
constexpr std::uint32_t kRowsPerByte = 4, kMostWords = 63;
#if defined(__AVX2__)
inline Words tally(Words bits) {
  const __m128i counts = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
  return Words(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(counts), __m256i(bits)));
}
inline Ints total_of(Words tallies) {
  const __m256i pairs = _mm256_maddubs_epi16(__m256i(tallies), _mm256_set1_epi8(1));
  return Ints(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}
#else
inline Words tally(Words bits) {
  const Words pairs = bits - (bits >> 1 & 0x05050505);
  return (pairs & 0x03030303) + (pairs >> 2 & 0x03030303);
}
inline Ints total_of(Words tallies) {
  const Words pairs = (tallies & 0x00FF00FF) + (tallies >> 8 & 0x00FF00FF);
  return Ints((pairs & 0xFFFF) + (pairs >> 16));
}
#endif
#endif
constexpr std::uint32_t kRowsPerWord = 4 * kRowsPerByte;
constexpr std::uint32_t kTestsAtOnce = 4;  // which share the loads of the test in the lanes

inline Ints max(Ints a, Ints b) { return a > b ? a : b; }
inline Ints& at(std::int32_t* line, std::size_t test) {
  return *reinterpret_cast<Ints*>(line + test);
}
inline Words& at(std::uint32_t* line, std::size_t test) {
  return *reinterpret_cast<Words*>(line + test);
}

// The lanes of the lower or the upper halves of two vectors, taken in turn.
template <bool kUpper, typename Vector, std::size_t... kLane>
inline Vector interleave(Vector a, Vector b, std::index_sequence<kLane...>) {
  constexpr std::size_t kAll = sizeof...(kLane);
  return __builtin_shufflevector(a, b, (kLane / 2 + kUpper * kAll / 2 + kLane % 2 * kAll)...);
}
template <bool kUpper, typename Vector>
inline Vector interleave(Vector a, Vector b) {
  return interleave<kUpper>(a, b, std::make_index_sequence<sizeof a / sizeof a[0]>{});
}

// Lane i of the result is the highest lane of vectors[i]. The vectors are overwritten.
inline Ints highest_of_each(Ints* vectors) {
  for (std::uint32_t half = kWidth / 2; half > 0; half /= 2) {
    for (std::uint32_t i = 0; i < half; ++i) {
      const Ints a = vectors[i], b = vectors[i + half];
      vectors[i] = max(interleave<false>(a, b), interleave<true>(a, b));
    }
  }
  return vectors[0];
}

// Fills a line with the word of these rows, for every test.
void pack(const PairCount& count, const std::uint32_t* rows, std::uint32_t size,
          std::uint32_t* line) {
  const std::size_t stride = count.stride;
  for (std::size_t first = 0; first < stride; first += kRegisterBytes) {
    const auto bits_of = [&](std::uint32_t row) {
      return *reinterpret_cast<const Bytes*>(count.goes_left + row * stride + first);
    };
    Bytes bytes[4]{};
    std::uint32_t i = 0;
    for (; i + 4 <= size; i += 4) {
      for (int k = 0; k < 4; ++k) bytes[k] += bytes[k] + bits_of(rows[i + k]);
    }
    for (int k = 0; k < 3; ++k) {
      if (i + k < size) bytes[k] += bytes[k] + bits_of(rows[i + k]);
    }
    const Shorts low[] = {Shorts(interleave<false>(bytes[0], bytes[1])),
                          Shorts(interleave<true>(bytes[0], bytes[1]))};
    const Shorts high[] = {Shorts(interleave<false>(bytes[2], bytes[3])),
                           Shorts(interleave<true>(bytes[2], bytes[3]))};
    for (int half = 0; half < 2; ++half) {
      at(line, first + 2 * half * kWidth) = Words(interleave<false>(low[half], high[half]));
      at(line, first + (2 * half + 1) * kWidth) = Words(interleave<true>(low[half], high[half]));
    }
  }
}

// Adds up a channel over the rows that `rows_of(line, i)` picks from each line of words.
template <int kCount>
inline void sum_up(const PairCount& count, const Channel& channel, Ints (&sums)[kCount],
                   auto rows_of) {
  const std::size_t stride = count.stride;
  for (Ints& sum : sums) sum = Ints{};
  for (const Stratum* stratum = channel.first; stratum != channel.end; ++stratum) {
    for (std::uint32_t word = stratum->first_word; word < stratum->end_word;) {
      const std::uint32_t end =
          stratum->end_word - word < kMostWords ? stratum->end_word : word + kMostWords;
      Words tallies[kCount]{};
      for (std::uint32_t* line = count.words + word * stride; word < end; ++word, line += stride) {
        for (int i = 0; i < kCount; ++i) tallies[i] += tally(rows_of(line, i));
      }
      if (stratum->multiplier == 1) {
        for (int i = 0; i < kCount; ++i) sums[i] += total_of(tallies[i]);
      } else {
        for (int i = 0; i < kCount; ++i) sums[i] += total_of(tallies[i]) * stratum->multiplier;
      }
    }
  }
}

inline const Channel* end_of_channels(const PairCount& count) {
  return count.gains + count.classes + !!count.weight + !!count.size;
}
inline std::int32_t* left_sums_of(const PairCount& count, const Channel* channel) {
  return count.left_sums + (channel - count.gains) * std::size_t{count.stride};
}

// Drops the tests that send all rows the same way. `rows` is the number of bits in use.
void keep_dividing_tests(PairCount& count, std::uint32_t words, std::int32_t rows) {
  const std::size_t stride = count.stride;
  Stratum all{nullptr, 0, 1, 0, words};
  for (std::size_t first = 0; first < stride; first += kWidth) {
    Ints left[1];
    sum_up(count, {&all, &all + 1, 0}, left,
           [&](std::uint32_t* line, int) { return at(line, first); });
    at(count.scratch, first) = (left[0] > 0) & (left[0] < rows);
  }
  std::uint32_t* const tests = count.test_of_kept;
  std::uint32_t kept = 0;
#if defined(__AVX512F__)
  for (std::uint32_t first = 0; first < stride; first += kWidth) {
    const __m512i divides = __m512i(at(count.scratch, first));
    const __mmask16 mask = _mm512_test_epi32_mask(divides, divides);
    const auto keep = [&](std::uint32_t* line, Words values) {
      _mm512_storeu_si512(line + kept, _mm512_maskz_compress_epi32(mask, __m512i(values)));
    };
    keep(tests, Words{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first);
    for (std::size_t word = 0; word < words; ++word) {
      keep(count.words + word * stride, at(count.words + word * stride, first));
    }
    kept += __builtin_popcount(mask);
  }
#else
  for (std::uint32_t test = 0; test < stride; ++test) {
    tests[kept] = test;
    kept -= count.scratch[test];
  }
  for (std::uint32_t* line = count.words; line != count.words + words * stride; line += stride) {
    for (std::uint32_t i = 0; i < kept; ++i) line[i] = line[tests[i]];
  }
#endif
  // The lanes after the last kept test still hold real tests or zeros, and so give real stumps.
  count.kept = kept;
}

// Turns the highest gains on the two sides of some tests into losses.
inline void store_losses(const PairCount& count, std::size_t first, Ints left_gain, Ints right_gain,
                         std::int32_t* losses) {
  const Channel* const begin = count.weight ? count.weight : count.gains;
  Ints left{}, all{};
  for (const Channel* one = begin; one != begin + (count.weight ? 1 : count.classes); ++one) {
    left += at(left_sums_of(count, one), first);
    all += one->total;
  }
  Ints left_loss = left - left_gain, right_loss = all - left - right_gain;
  if (count.size) {
    const Ints rows = at(left_sums_of(count, count.size), first);
    left_loss = rows < count.min_leaf ? kForbidden : left_loss;
    right_loss = count.size->total - rows < count.min_leaf ? kForbidden : right_loss;
  }
  at(losses, first) = left_loss;
  at(losses, count.stride + first) = right_loss;
}

void load(PairCount& count) {
  std::uint32_t words = 0, rows = 0;
  for (Stratum* one = count.gains->first; one != end_of_channels(count)[-1].end; ++one) {
    one->first_word = words;
    for (std::uint32_t i = 0; i < one->size; i += kRowsPerWord, ++words) {
      const std::uint32_t size = one->size - i < kRowsPerWord ? one->size - i : kRowsPerWord;
      pack(count, one->rows + i, size, count.words + words * std::size_t{count.stride});
    }
    one->end_word = words;
    rows += one->size;
  }
  keep_dividing_tests(count, words, std::int32_t(rows));

  for (std::size_t first = 0; first < count.kept; first += kWidth) {
    Ints left_gain{}, right_gain{};
    for (const Channel* channel = count.gains; channel != end_of_channels(count); ++channel) {
      Ints left[1];
      sum_up(count, *channel, left, [&](std::uint32_t* line, int) { return at(line, first); });
      at(left_sums_of(count, channel), first) = left[0];
      if (channel >= count.gains + count.classes) continue;
      left_gain = max(left_gain, left[0]);
      right_gain = max(right_gain, channel->total - left[0]);
    }
    store_losses(count, first, left_gain, right_gain, count.leaf_losses);
  }
}

// The four cells of a pair of tests. The first letter is the side of the test in the lanes.
struct Cells {
  Ints ll, lr, rl, rr;
};

// Every pair is counted once, and serves with either of its tests at the root. For the test that is
// not in the lanes, the highest gains stay apart by lane in `scratch` until its own step comes.
template <bool kHasMinimum>
void pair_up_with(const PairCount count, std::uint32_t first) {
  Ints* const by_lane[] = {&at(count.scratch, 0), &at(count.scratch, kWidth * count.stride)};
  Ints best_left{}, best_right{};
  for (std::uint32_t other = first; other < count.kept; other += kTestsAtOnce) {
    const auto for_each_pair = [&](const Channel* channel, auto visit) {
      Ints both[kTestsAtOnce];
      sum_up(count, *channel, both,
             [&](std::uint32_t* line, int i) { return at(line, first) & line[other + i]; });
      std::int32_t* const left_sums = left_sums_of(count, channel);
      const Ints left = at(left_sums, first), right = channel->total - left;
      for (std::uint32_t i = 0; i < kTestsAtOnce; ++i) {
        const Ints right_left = left_sums[other + i] - both[i];
        visit(i, Cells{both[i], left - both[i], right_left, right - right_left});
      }
    };
    Cells most[kTestsAtOnce];
    for_each_pair(count.gains, [&](int i, Cells gains) { most[i] = gains; });
    for (const Channel* one = count.gains + 1; one != count.gains + count.classes; ++one) {
      for_each_pair(one, [&](int i, Cells gains) {
        most[i] = {max(most[i].ll, gains.ll), max(most[i].lr, gains.lr), max(most[i].rl, gains.rl),
                   max(most[i].rr, gains.rr)};
      });
    }
    if constexpr (kHasMinimum) {
      // No gain is as large as this loss, so a stump with a cell that is too small never wins.
      const Ints ruled_out = Ints{} + INT32_MIN / 2;
      for_each_pair(count.size, [&](int i, Cells rows) {
        const auto checked = [&](Ints size, Ints gain) {
          return size < count.min_leaf ? ruled_out : gain;
        };
        most[i] = {checked(rows.ll, most[i].ll), checked(rows.lr, most[i].lr),
                   checked(rows.rl, most[i].rl), checked(rows.rr, most[i].rr)};
      });
    }
    for (std::uint32_t i = 0; i < kTestsAtOnce; ++i) {
      best_left = max(best_left, most[i].ll + most[i].lr);
      best_right = max(best_right, most[i].rl + most[i].rr);
      Ints &on_left = by_lane[0][other + i], &on_right = by_lane[1][other + i];
      on_left = max(first ? on_left : Ints{}, most[i].ll + most[i].rl);
      on_right = max(first ? on_right : Ints{}, most[i].lr + most[i].rr);
    }
  }
  if (first > 0) {
    best_left = max(best_left, highest_of_each(by_lane[0] + first));
    best_right = max(best_right, highest_of_each(by_lane[1] + first));
  }
  store_losses(count, first, best_left, best_right, count.stump_losses);
}

void pair_up(const PairCount& count, std::uint32_t first) {
  for (std::uint32_t next = first; next < first + kTestsPerStep && next < count.kept;
       next += kWidth) {
    (count.size ? pair_up_with<true> : pair_up_with<false>)(count, next);
  }
}

}  // namespace

CountKernel count_kernel() { return {kRowsPerWord, load, pair_up}; }

}  // namespace certree::CERTREE_KERNEL
