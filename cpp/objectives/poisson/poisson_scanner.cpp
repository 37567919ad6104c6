#include "objectives/poisson/poisson_scanner.hpp"

namespace certree {
namespace {

constexpr int kSumBits = 50;

double unit_for(double total) {
  return total > 0 ? std::ldexp(1, std::ilogb(total) - kSumBits) : 1;
}

}  // namespace

// Exposures are rounded down, which can only lower a bound. Counts are rounded up, so that none
// becomes 0.
void PoissonScanner::load(const Subset& subset) {
  subset_ = &subset;
  root_.reset();
  const Column rows = subset.column(0);
  double count = 0, exposure = 0, terms = 0;
  for (const Entry entry : rows) {
    count += objective_.count(entry.row);
    exposure += objective_.exposure(entry.row);
    terms += std::abs(objective_.term(entry.row));
  }
  count_unit_ = unit_for(count), exposure_unit_ = unit_for(exposure);
  // No rate in these units has a larger logarithm. Each row's rounding, and each addition's, moves
  // a loss by a few times that many units at most.
  const double most_log = kSumBits + std::abs(std::log(count_unit_) - std::log(exposure_unit_));
  slack_ = 0x1p-50 * double(rows.size() + 64) * (terms + 2 * count * most_log) + 0x1p-40 * count;
  for (const Entry entry : rows) {
    RateRow& row = rows_[entry.row];
    row.count = std::ceil(objective_.count(entry.row) / count_unit_);
    row.exposure = std::floor(objective_.exposure(entry.row) / exposure_unit_);
    if (row.count > 0 && row.exposure == 0) slack_ = kUnreachable;  // its rate would be infinite
  }
}

void PoissonScanner::set_cuts(Feature root, std::span<const LeftSide> cuts,
                              LaneCosts& leaf_bounds) {
  if (std::exchange(root_, root) != root) {
    before_.assign(1, {});
    for (const auto [row, _] : subset_->column(root)) {
      const Sums sums = before_.back();
      rows_[row].position = double(before_.size() - 1);
      before_.push_back({sums.count + rows_[row].count, sums.exposure + rows_[row].exposure,
                         sums.terms + objective_.term(row)});
    }
  }
  const double log_of_units = std::log(count_unit_) - std::log(exposure_unit_);
  for (int lane = 0; lane < kLanes; ++lane) {
    const bool is_left = lane < kCutsPerPass;
    const std::size_t slot = lane % kCutsPerPass;
    const LeftSide cut = slot < cuts.size() ? cuts[slot] : LeftSide{};
    const Row counted_end = is_left ? cut.highest_end : cut.lowest_end;
    const Sums left = before_[cut.end] - before_[cut.begin];
    const Sums own = is_left ? left : before_.back() - left;
    scan_.begin.lane[lane] = cut.begin;
    scan_.end.lane[lane] = cut.end;
    scan_.counted_end.lane[lane] = counted_end;
    scan_.counts.lane[lane] = own.count;
    scan_.exposures.lane[lane] = own.exposure;
    scan_.counted.lane[lane] =
        is_left ? counted_end - cut.begin : subset_->size() - (counted_end - cut.begin);
    const double log_rate = std::log(std::max(own.count, 1.0) / std::max(own.exposure, 1.0));
    leaf_losses_.lane[lane] = own.terms - own.count * count_unit_ * (log_rate + log_of_units);
    leaf_bounds.lane[lane] = bound_of(leaf_losses_.lane[lane]);
  }
}

void PoissonScanner::scan(Feature feature, LaneCosts& stump_bounds) {
  scan_.column = subset_->column(feature).data();
  scan_.size = subset_->size();
  scan_.by_level = objective_.data.by_level(feature);
  scan_.rows = rows_.data();
  scan_.min_leaf = objective_.min_leaf;
  LaneCosts gains;
  objective_.scan(scan_, gains);
  for (int lane = 0; lane < kLanes; ++lane) {
    stump_bounds.lane[lane] = bound_of(leaf_losses_.lane[lane] - gains.lane[lane] * count_unit_);
  }
}

}  // namespace certree
