#include "objectives/poisson/poisson_kernel.hpp"

#include "core/lanes.hpp"
#include "core/subset.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

using Reals = Lanes<double>::Part;
using Bits = Lanes<std::int64_t>::Part;
constexpr int kPartsPerSide = Lanes<double>::kParts / 2;

inline Reals part_of(const LaneCosts& values, int part) {
  return reinterpret_cast<const Reals*>(&values)[part];
}
inline Reals min(Reals a, Reals b) { return a < b ? a : b; }
inline bool any(Bits is_true) {
#if defined(__AVX512BW__)
  return _mm512_test_epi64_mask(__m512i(is_true), __m512i(is_true));
#elif defined(__AVX2__)
  return _mm256_movemask_pd(__m256d(is_true));
#else
  return is_true[0] | is_true[1];
#endif
}

// Writes x as 2^e f, with f between the roots of a half and two, and takes log f as 2 atanh(s) with
// s = (f - 1) / (f + 1). The series' first missing term is under 2e-14. It is finite at 0.
inline Reals log(Reals x) {
  constexpr std::int64_t kRootOfHalf = 0x3FE6A09E667F3BCD, kFraction = (1LL << 52) - 1;
  constexpr std::int64_t kBias = 1024LL << 52, kTwoTo52 = 0x433LL << 52;
  using Unsigned = Lanes<std::uint64_t>::Part;
  const Bits bits = Bits(x) + (kBias - kRootOfHalf);
  const Reals exponent = Reals(Bits(Unsigned(bits) >> 52) | kTwoTo52) - (0x1p52 + 1024);
  const Reals f = Reals((bits & kFraction) + kRootOfHalf), s = (f - 1) / (f + 1);
  Reals sum{};
  for (int power = 15; power > 0; power -= 2) sum = sum * (s * s) + 2.0 / power;
  return exponent * 0.6931471805599453 + s * sum;
}

// The best cut so far for the rows of some lanes.
struct Gains {
  Gains(const RateScan& scan, int part)
      : count(part_of(scan.counts, part)),
        exposure(part_of(scan.exposures, part)),
        rate(count / (exposure > 1 ? exposure : 1)) {}

  // A side with the count c, of which the lane's rate predicts m, gains c log(c / m) - c + m. That
  // is at most (c - m)^2 / (m + min(c, m)), so most cuts need no logarithm.
  void offer(Reals own_count, Reals own_exposure, Bits is_allowed) {
    const Reals counts[] = {own_count, count - own_count};
    const Reals means[] = {rate * own_exposure, rate * (exposure - own_exposure)};
    const Reals left = means[0] + min(counts[0], means[0]);
    const Reals right = means[1] + min(counts[1], means[1]), excess = counts[0] - means[0];
    const Bits may_gain = is_allowed & (excess * excess * (left + right) > best * left * right);
    if (!any(may_gain)) return;
    Reals gain{};
    for (int side = 0; side < 2; ++side) {
      gain += counts[side] * log(counts[side] / (means[side] > 0 ? means[side] : 1));
    }
    best = may_gain & (gain > best) ? gain : best;
  }

  const Reals count, exposure, rate;
  Reals best{};
};

// Takes the left sides in one part of the lanes together with their right sides.
template <bool kHasMinimum>
void scan_part(const RateScan& scan, int part, LaneCosts& gains) {
  const int other = part + kPartsPerSide;
  const Reals begin = part_of(scan.begin, part), end = part_of(scan.end, part);
  Gains left(scan, part), right(scan, other);
  // Since the start of the column or the level: the sums in the left lanes, and in all.
  Reals count{}, exposure{}, counted_left{}, counted_right{};
  double all_count = 0, all_exposure = 0;
  for (Row at = 0; at < scan.size; ++at) {
    const bool is_last = at + 1 == scan.size;
    const Entry entry = scan.column[at], next = scan.column[at + !is_last];
    const RateRow row = scan.rows[entry.row];
    const Bits has_begun = begin <= row.position, is_left = has_begun & (row.position < end);
    count = is_left ? count + row.count : count;
    exposure = is_left ? exposure + row.exposure : exposure;
    all_count += row.count, all_exposure += row.exposure;
    Bits allows_left = ~Bits{}, allows_right = ~Bits{};
    if constexpr (kHasMinimum) {
      const auto is_within = [&](int own) {
        return has_begun & (row.position < part_of(scan.counted_end, own));
      };
      const auto allows = [&](Reals counted, int own) {
        return min(counted, part_of(scan.counted, own) - counted) >= scan.min_leaf;
      };
      allows_left = allows(counted_left = is_within(part) ? counted_left + 1 : counted_left, part);
      allows_right =
          allows(counted_right = is_within(other) ? counted_right : counted_right + 1, other);
    }
    if (entry.rank_and_flag == next.rank_and_flag && !is_last) continue;
    // The gain is convex along a stretch of values without a count, so it is highest at an end.
    const bool is_in_stretch = row.count + scan.rows[next.row].count == 0 &&
                               !((entry.rank_and_flag | next.rank_and_flag) & 1);
    if (!kHasMinimum && !scan.by_level && is_in_stretch) continue;
    left.offer(count, exposure, allows_left);
    right.offer(all_count - count, all_exposure - exposure, allows_right);
    if (scan.by_level) {
      count = exposure = counted_left = counted_right = Reals{};
      all_count = all_exposure = 0;
    }
  }
  reinterpret_cast<Reals*>(&gains)[part] = left.best;
  reinterpret_cast<Reals*>(&gains)[other] = right.best;
}

}  // namespace

void scan_rates(const RateScan& scan, LaneCosts& gains) {
  for (int part = 0; part < kPartsPerSide; ++part) {
    (scan.min_leaf > 1 ? scan_part<true> : scan_part<false>)(scan, part, gains);
  }
}

}  // namespace certree::CERTREE_KERNEL
