#include "objectives/squared_error/squared_kernel.hpp"

#include "core/lanes.hpp"
#include "core/subset.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

using Reals = Lanes<double>;

// With d the weighted sum of the left rows' steps from the lane's mean, and l and r the weights of
// the two sides, a cut lowers the squared error by (l + r) * d * d / (l * r).
template <bool kHasOneTarget, bool kHasMinimum>
void scan_with(const SquaredScan scan, LaneCosts& gains) {
  const std::size_t width = kHasOneTarget ? 1 : scan.width;
  LaneCosts only_sums;
  LaneCosts* const sums = kHasOneTarget ? &only_sums : scan.scratch;
  const Reals zero = Reals::all(0), total = Reals::load(scan.weights);
  // This floor on l * r matters only where a side has no weight, and d is mere rounding error.
  const Reals least_product = max(total - Reals::all(1), Reals::all(1));
  Reals best = zero, left = zero, size = zero;
  for (std::size_t k = 0; k < width; ++k) zero.store(&sums[k]);

  for (Row position = 0; position < scan.rows; ++position) {
    const bool is_last = position + 1 == scan.rows;
    const Entry entry = scan.column[position], next = scan.column[position + !is_last];
    const double* const record = scan.records + entry.row * (width + 1);
    const RowZones zones = scan.zones[entry.row];
    const Reals weight = masked(Reals::load(&scan.masks[zones.own]), record[0]);
    left = left + weight;
    for (std::size_t k = 0; k < width; ++k) {
      const Reals step = Reals::all(record[k + 1]) - Reals::load(&scan.means[k]);
      (Reals::load(&sums[k]) + weight * step).store(&sums[k]);
    }
    if constexpr (kHasMinimum) {
      size = size + Reals::from([&](int i) {
               const auto zone = i < Reals::kParts / 2 ? zones.counted_left : zones.counted_right;
               return reinterpret_cast<const Reals::Part*>(&scan.masks[zone])[i];
             });
    }
    if (entry.rank_and_flag == next.rank_and_flag && !is_last) continue;

    Reals squares = Reals::load(&sums[0]) * Reals::load(&sums[0]);
    for (std::size_t k = 1; k < width; ++k) {
      squares = squares + Reals::load(&sums[k]) * Reals::load(&sums[k]);
    }
    Reals gain = squares / max(left * (total - left), least_product);
    if constexpr (kHasMinimum) {
      const Reals fewest = min(size, Reals::load(scan.sizes) - size);
      gain = Reals::from(
          [&](int i) { return fewest.part[i] >= scan.min_leaf ? gain.part[i] : Reals::Part{}; });
    }
    best = max(best, gain);
    if (scan.by_level) {
      left = size = zero;
      for (std::size_t k = 0; k < width; ++k) zero.store(&sums[k]);
    }
  }
  best.store(&gains);
}

}  // namespace

void scan_squares(const SquaredScan& scan, LaneCosts& gains) {
  if (scan.width == 1) {
    (scan.sizes ? scan_with<true, true> : scan_with<true, false>)(scan, gains);
  } else {
    (scan.sizes ? scan_with<false, true> : scan_with<false, false>)(scan, gains);
  }
}

}  // namespace certree::CERTREE_KERNEL
