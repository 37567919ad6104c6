#include "projection/direct.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace certree {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Up to this many places, counting those that beat each one is quicker than partitioning them.
constexpr std::size_t kFewPlaces = 64;

double clip(const DirectRegion& region, std::size_t i, double value) {
  return std::min(std::max(value, region.lower[i]), region.upper[i]);
}

// Rounds to 36 bits, by Veltkamp's splitting, so that costs which differ only by rounding tie.
double coarse(double value) {
  const double large = value * (0x1p17 + 1);
  return large - (large - value);
}

// A sum, and how far rounding may have moved it.
struct Total {
  double value = 0, size = 0;

  void add(double term) { value += term, size += std::abs(term); }
  bool reaches(double low) const { return value + kRounding * size >= low; }
  bool is_within(double low, double high) const {
    return reaches(low) && value - kRounding * size <= high;
  }
};

Total total_of(const DirectRegion& region, const double* point) {
  Total total;
  for (std::size_t i = 0; i < region.row.size(); ++i) total.add(region.row[i] * point[i]);
  return total;
}

bool is_empty(const DirectRegion& region) {
  Total highest, minus_lowest;
  for (std::size_t i = 0; i < region.lower.size(); ++i) {
    if (region.lower[i] > region.upper[i]) return true;
    if (region.row[i] == 0) continue;
    const double one = region.row[i] * region.lower[i], other = region.row[i] * region.upper[i];
    highest.add(std::max(one, other));
    minus_lowest.add(-std::min(one, other));
  }
  return region.low > region.high || !highest.reaches(region.low) ||
         !minus_lowest.reaches(-region.high);
}

}  // namespace

bool DirectProjector::project(const DirectRegion& region, const double* mean, double* point) {
  const std::size_t width = region.lower.size();
  scores_.resize(width);
  if (region.row.empty()) return onto_box(region, mean, point);

  DirectRegion narrowed = region;
  if (region.whole[0])
    narrowed.low = std::ceil(region.low), narrowed.high = std::floor(region.high);
  if (!region.capped.empty()) {
    // The targets are alike and not negative, so a larger mean never gets the smaller prediction.
    if (region.upper[0] < 0) return false;
    places_.resize(width);
    for (std::size_t i = 0; i < width; ++i) places_[i] = i, scores_[i] = mean[i];
    select_largest(region.most);
    upper_.assign(width, 0);
    for (std::size_t at = 0; at < region.most; ++at) upper_[places_[at]] = region.upper[0];
    narrowed.upper = upper_;
  }
  return onto_row(narrowed, mean, point);
}

// Each target moves by itself. A cap then keeps those that save most by not being zero.
bool DirectProjector::onto_box(const DirectRegion& region, const double* mean, double* point) {
  const std::size_t width = region.lower.size();
  for (std::size_t i = 0; i < width; ++i) {
    if (region.lower[i] > region.upper[i]) return false;
    point[i] = clip(region, i, mean[i]);
    if (region.whole[i]) {
      const double down = std::floor(point[i]);
      point[i] = down + (point[i] - down > 0.5);
    }
  }
  if (region.capped.empty()) return true;
  places_.clear();
  std::size_t forced = 0;
  for (std::size_t i = 0; i < width; ++i) {
    if (!region.capped[i]) continue;
    const bool is_forced = region.lower[i] > 0 || region.upper[i] < 0;
    forced += is_forced;
    // mean^2 - (mean - point)^2, in a form that does not cancel.
    scores_[i] = is_forced ? kInfinity : coarse(point[i] * (2 * mean[i] - point[i]));
    places_.push_back(i);
  }
  select_largest(region.most);
  for (std::size_t at = region.most; at < places_.size(); ++at) point[places_[at]] = 0;
  return forced <= region.most;
}

bool DirectProjector::onto_row(const DirectRegion& region, const double* mean, double* point) {
  if (is_empty(region)) return false;
  const std::size_t width = region.lower.size();
  const bool is_whole = region.whole[0];
  for (std::size_t i = 0; i < width; ++i) {
    point[i] = clip(region, i, is_whole ? std::nearbyint(mean[i]) : mean[i]);
  }
  const Total unmoved = total_of(region, point);
  if (!is_whole && unmoved.is_within(region.low, region.high)) return true;
  // The loss is convex in the row's total, so the best total is the free one, clipped.
  const double total = std::min(std::max(unmoved.value, region.low), region.high);
  reach_total(region, mean, total, point);
  if (!total_of(region, point).is_within(total, total)) {
    // The error grows with the length of the step, so a second, short one leaves only rounding.
    start_.assign(point, point + width);
    reach_total(region, start_.data(), total, point);
  }
  if (!is_whole) return true;

  // Largest remainder: round the continuous optimum down, then raise the targets with the largest
  // remainders, whose unit steps are the cheapest, until the total is met.
  double lacking = total;
  places_.resize(width);
  for (std::size_t i = 0; i < width; ++i) {
    const double term = region.row[i] * point[i], down = std::floor(term);
    places_[i] = i, scores_[i] = term - down, point[i] = region.row[i] * down;
    lacking -= down;
  }
  const auto count = std::size_t(std::clamp(lacking, 0.0, double(width)));
  select_largest(count);
  for (std::size_t at = 0; at < count; ++at) point[places_[at]] += region.row[places_[at]];
  return true;
}

// Bitran and Hax's pegging: shift the free targets along the row, then fix at their bounds those
// that overshoot on the side that overshoots more. `scores_` has how far each was pushed back.
void DirectProjector::reach_total(const DirectRegion& region, const double* from, double total,
                                  double* point) {
  double fixed = 0;
  places_.clear();
  for (std::size_t i = 0; i < region.row.size(); ++i) {
    if (region.row[i] != 0 && region.lower[i] < region.upper[i]) {
      places_.push_back(i);
    } else {
      point[i] = clip(region, i, from[i]);
      fixed += region.row[i] * point[i];
    }
  }
  while (!places_.empty()) {
    double sum = fixed, squares = 0, pushed = 0;
    for (const std::size_t i : places_) {
      sum += region.row[i] * from[i];
      squares += region.row[i] * region.row[i];
    }
    const double shift = (total - sum) / squares;
    for (const std::size_t i : places_) {
      const double wanted = from[i] + shift * region.row[i];
      point[i] = clip(region, i, wanted);
      pushed += scores_[i] = (point[i] - wanted) * region.row[i];
    }
    const std::size_t pegged = std::erase_if(places_, [&](std::size_t i) {
      const bool is_pegged = pushed > 0 ? scores_[i] > 0 : pushed < 0 && scores_[i] < 0;
      if (is_pegged) fixed += region.row[i] * point[i];
      return is_pegged;
    });
    if (pegged == 0) return;
  }
}

void DirectProjector::select_largest(std::size_t count) {
  const std::size_t size = places_.size();
  if (count == 0 || count >= size) return;
  if (size > kFewPlaces) {
    const auto beats = [&](std::size_t one, std::size_t other) {
      return scores_[one] != scores_[other] ? scores_[one] > scores_[other] : one < other;
    };
    std::ranges::nth_element(places_, places_.begin() + std::ptrdiff_t(count), beats);
    return;
  }
  std::size_t places[kFewPlaces];
  double scores[kFewPlaces];
  std::uint8_t taken[kFewPlaces] = {};
  for (std::size_t at = 0; at < size; ++at) scores[at] = scores_[places[at] = places_[at]];
  for (std::size_t at = 0; at < size; ++at) {
    double rank = 0;
#pragma omp simd reduction(+ : rank)
    for (std::size_t other = 0; other < size; ++other) rank += scores[other] > scores[at] ? 1 : 0;
    // The places are in order, and those that tie take the slots from their shared rank on.
    places_[std::size_t(rank) + taken[std::size_t(rank)]++] = places[at];
  }
}

std::vector<double> direct_distances(std::span<const DirectBlock> blocks, std::size_t width,
                                     std::span<const double> means) {
  DirectProjector projector;
  std::vector<double> distances(means.size() / width), mean(width), point(width);
  for (std::size_t leaf = 0; leaf < distances.size(); ++leaf) {
    double total = 0;
    for (const auto& [targets, pieces] : blocks) {
      for (std::size_t i = 0; i < targets.size(); ++i) mean[i] = means[leaf * width + targets[i]];
      double least = kInfinity;
      for (const DirectRegion& piece : pieces) {
        if (!projector.project(piece, mean.data(), point.data())) continue;
        double squares = 0;
        for (std::size_t i = 0; i < targets.size(); ++i) {
          squares += (point[i] - mean[i]) * (point[i] - mean[i]);
        }
        least = std::min(least, squares);
      }
      total += least;
    }
    distances[leaf] = std::sqrt(total);
  }
  return distances;
}

}  // namespace certree
