#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace certree {

// The mean absolute error of one target in one leaf, as a function of the prediction. It is linear
// between the sorted values: piece i ends at `kinks[i]`, and the last piece has no end.
struct AbsoluteCost {
  std::span<const double> kinks;
  std::span<const double> slopes, intercepts;  // by piece; each line's height at the centre
  double centre;                               // the middle of the medians

  // The first piece that holds the point.
  std::size_t piece_at(double point) const;
  // The cost there, less that at the centre.
  double excess_at(double point) const;
};

// Those functions for some leaves.
class AbsoluteCosts {
 public:
  // `rows` lists the leaves' rows end to end, and `sizes` counts them. No leaf is empty.
  AbsoluteCosts(std::span<const double> targets, std::span<const double> weights,
                std::span<const std::uint32_t> rows, std::span<const std::int64_t> sizes);

  std::size_t leaves() const { return starts_.size() - 1; }
  std::size_t width() const { return width_; }
  std::span<const double> centres() const { return centres_; }
  AbsoluteCost of(std::size_t leaf, std::size_t target) const;

 private:
  std::size_t width_;
  std::vector<std::size_t> starts_{0};  // by leaf, the pieces of each target in the earlier ones
  std::vector<double> kinks_, slopes_, intercepts_, centres_;
};

}  // namespace certree
