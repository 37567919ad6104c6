#include "projection/absolute_costs.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace certree {
namespace {

// A slope below this is the rounding of a flat piece.
constexpr double kFlat = 5e-13;

}  // namespace

std::size_t AbsoluteCost::piece_at(double point) const {
  return std::size_t(std::ranges::lower_bound(kinks, point) - kinks.begin());
}

double AbsoluteCost::excess_at(double point) const {
  const std::size_t piece = piece_at(point);
  const double rise = intercepts[piece] - intercepts[piece_at(centre)];
  return std::max((point - centre) * slopes[piece] + rise, 0.0);  // which keeps a NaN
}

AbsoluteCosts::AbsoluteCosts(std::span<const double> targets, std::span<const double> weights,
                             std::span<const std::uint32_t> rows,
                             std::span<const std::int64_t> sizes)
    : width_(targets.size() / weights.size()) {
  const std::size_t cells = (rows.size() + sizes.size()) * width_;
  for (auto* part : {&kinks_, &slopes_, &intercepts_}) part->resize(cells);
  std::vector<std::pair<double, double>> sorted;  // values, with their shares of the weight
  std::size_t at = 0;
  for (const std::int64_t size : sizes) {
    if (size < 1 || std::size_t(size) > rows.size()) throw std::invalid_argument("a leaf's size");
    const auto own = rows.first(std::size_t(size));
    rows = rows.subspan(own.size());
    starts_.push_back(starts_.back() + own.size() + 1);
    double weight = 0;
    for (const std::uint32_t row : own) {
      if (row >= weights.size()) throw std::out_of_range("a leaf's row");
      weight += weights[row];
    }
    for (std::size_t target = 0; target < width_; ++target, at += own.size() + 1) {
      sorted.clear();
      for (const std::uint32_t row : own) {
        sorted.emplace_back(targets[row * width_ + target], weights[row] / weight);
      }
      std::ranges::sort(sorted, {}, [](const auto& pair) { return pair.first; });
      double *const kinks = &kinks_[at], *const slopes = &slopes_[at];
      // slope = share below - share above
      double below = 0;
      std::size_t falling = 0, not_rising = 0;
      slopes[0] = -1;
      for (std::size_t i = 0; i < own.size(); ++i) {
        kinks[i] = sorted[i].first;
        below += sorted[i].second;
        const double slope = i + 1 < own.size() ? std::min(2 * below - 1, 1.0) : 1;
        slopes[i + 1] = std::abs(slope) < kFlat ? 0 : slope;
        falling += slopes[i + 1] < 0, not_rising += slopes[i + 1] <= 0;
      }
      const double centre = centres_.emplace_back((kinks[falling] + kinks[not_rising]) / 2);
      for (std::size_t i = 0; i < own.size(); ++i) {
        intercepts_[at + i + 1] = intercepts_[at + i] - 2 * sorted[i].second * (kinks[i] - centre);
      }
    }
  }
}

AbsoluteCost AbsoluteCosts::of(std::size_t leaf, std::size_t target) const {
  if (leaf >= leaves() || target >= width_) throw std::out_of_range("a leaf or a target");
  const std::size_t pieces = starts_[leaf + 1] - starts_[leaf];
  const std::size_t at = starts_[leaf] * width_ + target * pieces;
  return {{&kinks_[at], pieces - 1},
          {&slopes_[at], pieces},
          {&intercepts_[at], pieces},
          centres_[leaf * width_ + target]};
}

}  // namespace certree
