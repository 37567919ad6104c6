#include "objectives/squared_error/squared_screen.hpp"

#include <cmath>

namespace certree {
namespace {

constexpr double kExactSum = 0x1p24;  // whole numbers up to this are exact as floats
constexpr Row kMostRows = 1 << 18;    // beyond this, the grid is too coarse to be of use
// A row lighter than this share of the mean is left out, as it would make rounding errors large.
constexpr double kLeastWeight = 1.0 / 64;
// The most that the slack may be, as a share of the cutoff, for the bounds to be worth having.
constexpr double kMostSlack = 0.02;

}  // namespace

Row SquaredScreen::load(const Subset& subset, const SquaredError::Summary&, Cost cutoff) {
  const std::size_t width = objective_.width(), stride = width + 2;
  const Column rows = subset.column(0);
  // The screen ignores rules, so under those it would leave more leaves to project, not fewer.
  if (rows.size() < objective_.rows_to_screen || rows.size() > kMostRows ||
      width > kMostScreenedTargets || objective_.distances) {
    return 0;
  }
  const std::vector<double> mean = objective_.mean_of(rows);
  double weight = 0, spread = 0;
  for (const Entry entry : rows) {
    weight += objective_.weight(entry.row);
    for (std::size_t k = 0; k < width; ++k) {
      spread += objective_.weight(entry.row) * std::abs(objective_.targets(entry.row)[k] - mean[k]);
    }
  }
  // Powers of two scale without rounding. Rounding to the grid adds under half of `kExactSum`.
  const double weight_unit = std::ldexp(1.0, std::ilogb(weight)) * 2 / kExactSum;
  const double sum_unit = std::ldexp(1.0, std::ilogb(spread)) * 4 / kExactSum;
  loss_unit_ = sum_unit / weight_unit * sum_unit;
  if (!std::isnormal(weight_unit) || !std::isnormal(sum_unit) || !std::isnormal(loss_unit_))
    return 0;

  records_.resize(objective_.data.rows_and_ghosts() * stride);
  totals_.assign(stride, 0);
  lightest_ = kExactSum;
  const double least_weight =
      std::max(1.0, kLeastWeight * weight / weight_unit / double(rows.size()));
  double squares = 0, moved = 0;
  for (const Entry entry : rows) {
    float* const record = &records_[entry.row * stride];
    std::fill_n(record, stride, 0);
    const double own = double(std::int32_t(objective_.weight(entry.row) / weight_unit));
    if (own < least_weight) continue;
    record[0] = float(own);
    lightest_ = std::min(lightest_, own);
    for (std::size_t k = 0; k < width; ++k) {
      const double exact =
          own * weight_unit * (objective_.targets(entry.row)[k] - mean[k]) / sum_unit;
      const double sum = record[1 + k] = float(std::int32_t(exact + std::copysign(0.5, exact)));
      squares += sum * sum / own;
      moved += (sum - exact) * (sum - exact) / own;
    }
  }
  if (squares == 0) return 0;
  square_unit_ = squares * 2 / kExactSum;
  for (const Entry entry : rows) {
    float* const record = &records_[entry.row * stride];
    double own = 0;
    for (std::size_t k = 1; k <= width; ++k) own += double(record[k]) * record[k];
    if (own > 0) record[width + 1] = float(std::int32_t(own / record[0] / square_unit_));
    for (std::size_t k = 0; k < stride; ++k) totals_[k] += record[k];
  }

  // With Q the squares, W the weight and w the lightest row's, the kernel's d is off by at most
  // 2^-22 * sqrt(Q * W). That moves the root of a gain, which is at most sqrt(Q), by up to
  // `error` * sqrt(Q). The few roundings in doubles are far smaller still.
  const double error = 0x1p-22 * std::sqrt(2 * totals_[0] / lightest_);
  // With m the distance moved, (sqrt(loss) - m)^2 >= loss * (1 - s) - m * m / s for any share s.
  // This one suits losses near the cutoff.
  slack_share_ = std::clamp(std::sqrt(moved * loss_unit_ / cutoff), 1e-9, 1.0);
  fixed_slack_ = moved / slack_share_ + 3 * error * squares;
  subset_ = &subset;
  const bool is_tight = fixed_slack_ * loss_unit_ <= kMostSlack * cutoff;
  return is_tight ? kCutsPerPass : 0;
}

inline Cost SquaredScreen::bound_of(double loss) const {
  return std::max(0.0, loss * (1 - slack_share_) - fixed_slack_) * loss_unit_;
}

// A side's loss as a leaf is its squares less, for each target, its sum times its mean.
void SquaredScreen::sum_sides(const SquaredScreening& screening) {
  const std::uint32_t last = screening.width + 1;
  for (std::uint32_t figure = 0; figure <= last; ++figure) {
    PerScreenedCut left;
    objective_.screen.sum_left(screening, figure, left);
    for (int side = 0; side < 2; ++side) {
      for (Row cut = 0; cut < kScreenedCuts; ++cut) {
        const double sum = side == 0 ? left.lane[cut] : totals_[figure] - left.lane[cut];
        double& loss = leaf_losses_[side][cut];
        if (figure == 0) {
          sides_[side][0].lane[cut] = float(sum);
          loss = 0;
        } else if (figure < last) {
          const double mean = sum / std::max<double>(sides_[side][0].lane[cut], 1);
          sides_[side][figure].lane[cut] = float(mean);
          loss -= sum * mean;
        } else {
          loss += sum * square_unit_;
        }
      }
    }
  }
}

void SquaredScreen::scan(Feature child, const ScreenScan& scan) {
  const Column column = subset_->column(child);
  // A value that most rows have is the middle row's.
  const Column skipped =
      std::ranges::equal_range(column, column[column.size() / 2].rank(), {}, rank_of);
  const auto skipped_begin = Row(skipped.data() - column.data());
  const SquaredScreening screening{.column = column.data(),
                                   .rows = subset_->size(),
                                   .width = std::uint32_t(objective_.width()),
                                   .skipped_begin = skipped_begin,
                                   .skipped_end = skipped_begin + Row(skipped.size()),
                                   .by_level = objective_.data.by_level(child),
                                   .records = records_.data(),
                                   .mask_of_row = scan.mask_of_row,
                                   .lightest = float(lightest_),
                                   .sides = {sides_[0], sides_[1]}};
  if (scan.leaf_bounds) sum_sides(screening);
  PerScreenedCut gains[2];
  objective_.screen.find_gains(screening, gains);
  for (int pass = 0; pass < scan.passes; ++pass) {
    for (int side = 0; side < 2; ++side) {
      for (int slot = 0; slot < kCutsPerPass; ++slot) {
        const int cut = pass * kCutsPerPass + slot, lane = side * kCutsPerPass + slot;
        const double gain = gains[side].lane[cut] * (1 + kGainRounding) * sides_[side][0].lane[cut];
        scan.stump_bounds[pass]->lane[lane] = bound_of(leaf_losses_[side][cut] - gain);
        if (scan.leaf_bounds) scan.leaf_bounds[pass].lane[lane] = bound_of(leaf_losses_[side][cut]);
      }
    }
  }
}

}  // namespace certree
