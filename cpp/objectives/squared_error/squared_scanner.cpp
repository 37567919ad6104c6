#include "objectives/squared_error/squared_scanner.hpp"

#include <cmath>

namespace certree {
namespace {

// Weights are rounded down to whole numbers with a sum of about this many bits. That keeps their
// sums exact, and can only lower a loss.
constexpr int kWeightBits = 40;

}  // namespace

SquaredScanner::SquaredScanner(const SquaredError& objective)
    : objective_(objective),
      width_(objective.width()),
      records_(objective.data.rows_and_ghosts() * (width_ + 1)),
      zones_(objective.data.rows_and_ghosts()),
      sums_(kZones * (width_ + 2)),
      means_(width_),
      scratch_(width_) {}

void SquaredScanner::load(const Subset& subset) {
  subset_ = &subset;
  const Column rows = subset.column(0);
  const std::vector<double> mean = objective_.mean_of(rows);
  double total = 0;
  for (const Entry entry : rows) total += objective_.weight(entry.row);
  unit_ = total > 0 ? std::ldexp(1.0, std::ilogb(total) - kWeightBits) : 1;
  total /= unit_;

  double squares = 0, lightest = total;
  for (const Entry entry : rows) {
    double* const record = &records_[entry.row * (width_ + 1)];
    const double weight = record[0] = double(std::int64_t(objective_.weight(entry.row) / unit_));
    if (weight > 0) lightest = std::min(lightest, weight);
    for (std::size_t i = 0; i < width_; ++i) {
      const double step = record[i + 1] = objective_.targets(entry.row)[i] - mean[i];
      squares += weight * step * step;
    }
  }
  // A sum over n rows is off by at most n roundings of sqrt(total * squares). In a gain, that is
  // multiplied by a few times the mean of the lighter side, at most sqrt(squares / lightest).
  const double roundings = 32.0 * double(rows.size() + width_) * 0x1p-53;
  slack_ = total > 0 ? roundings * squares * std::sqrt(total / lightest) : 0;
}

void SquaredScanner::set_cuts(Feature root, std::span<const LeftSide> cuts,
                              LaneCosts& leaf_bounds) {
  set_zones(root, cuts);
  set_lanes(objective_.data.by_level(root));
  for (int lane = 0; lane < kLanes; ++lane)
    leaf_bounds.lane[lane] = bound_of(leaf_losses_.lane[lane]);
}

void SquaredScanner::set_zones(Feature root, std::span<const LeftSide> cuts) {
  const Column column = subset_->column(root);
  const bool by_level = objective_.data.by_level(root);
  const auto assign = [&](std::uint8_t RowZones::* zone, Row LeftSide::* end) {
    const auto fill = [&](Row first, Row last, std::size_t value) {
      for (Row at = first; at < last; ++at) zones_[column[at].row].*zone = std::uint8_t(value);
    };
    fill(by_level ? 0 : cuts.back().*end, subset_->size(), kZones - 1);
    for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
      fill(by_level || cut == 0 ? cuts[cut].begin : cuts[cut - 1].*end, cuts[cut].*end, cut);
    }
  };
  assign(&RowZones::own, &LeftSide::end);
  if (objective_.min_leaf == 1) return;
  assign(&RowZones::counted_left, &LeftSide::highest_end);
  assign(&RowZones::counted_right, &LeftSide::lowest_end);
  for (int cut = 0; cut < std::ssize(cuts); ++cut) {
    sizes_.lane[left_lane(cut)] = cuts[cut].highest_end - cuts[cut].begin;
    sizes_.lane[right_lane(cut)] = subset_->size() - (cuts[cut].lowest_end - cuts[cut].begin);
  }
}

void SquaredScanner::set_lanes(bool by_level) {
  const std::size_t stride = width_ + 2;
  std::ranges::fill(sums_, 0);
  for (const Entry entry : subset_->column(0)) {
    const double* const record = &records_[entry.row * (width_ + 1)];
    double* const sums = &sums_[zones_[entry.row].own * stride];
    double squares = 0;
    for (std::size_t i = 1; i <= width_; ++i) {
      sums[i] += record[0] * record[i];
      squares += record[i] * record[i];
    }
    sums[0] += record[0];
    sums[width_ + 1] += record[0] * squares;
  }

  for (int zone = 0; zone < kZones; ++zone) {
    for (int cut = 0; cut < kCutsPerPass; ++cut) {
      const bool is_left = by_level ? zone == cut : zone <= cut;
      masks_[zone].lane[left_lane(cut)] = is_left;
      masks_[zone].lane[right_lane(cut)] = !is_left;
    }
  }
  const auto by_lane = [&](std::size_t figure) {
    LaneCosts totals{};
    for (int zone = 0; zone < kZones; ++zone) {
      const double sum = sums_[zone * stride + figure];
      for (int lane = 0; lane < kLanes; ++lane) totals.lane[lane] += masks_[zone].lane[lane] * sum;
    }
    return totals;
  };
  weights_ = by_lane(0);
  leaf_losses_ = by_lane(width_ + 1);
  for (std::size_t i = 0; i < width_; ++i) {
    const LaneCosts sums = by_lane(i + 1);
    for (int lane = 0; lane < kLanes; ++lane) {
      means_[i].lane[lane] = sums.lane[lane] / std::max(weights_.lane[lane], 1.0);
      leaf_losses_.lane[lane] -= means_[i].lane[lane] * sums.lane[lane];
    }
  }
}

void SquaredScanner::scan(Feature feature, LaneCosts& stump_bounds) {
  LaneCosts gains;
  objective_.scan({.column = subset_->column(feature).data(),
                   .rows = subset_->size(),
                   .width = static_cast<std::uint32_t>(width_),
                   .by_level = objective_.data.by_level(feature),
                   .records = records_.data(),
                   .zones = zones_.data(),
                   .masks = masks_,
                   .weights = &weights_,
                   .means = means_.data(),
                   .sizes = objective_.min_leaf > 1 ? &sizes_ : nullptr,
                   .min_leaf = double(objective_.min_leaf),
                   .scratch = scratch_.data()},
                  gains);
  for (int lane = 0; lane < kLanes; ++lane) {
    const double gain = gains.lane[lane] * weights_.lane[lane];
    stump_bounds.lane[lane] = bound_of(leaf_losses_.lane[lane] - gain);
  }
}

}  // namespace certree
