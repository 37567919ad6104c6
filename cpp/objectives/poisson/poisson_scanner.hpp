#pragma once

#include <optional>
#include <utility>

#include "objectives/poisson/poisson.hpp"

namespace certree {

// Bounds the best stump on both sides of several cuts of a subset at once, by feeding the kernel.
// The bounds allow for the worst that rounding can do.
class PoissonScanner {
 public:
  explicit PoissonScanner(const Poisson& objective)
      : objective_(objective), rows_(objective.data.rows_and_ghosts()) {}

  // The subset must outlive the scans.
  void load(const Subset& subset);
  void set_cuts(Feature root, std::span<const LeftSide> cuts, LaneCosts& leaf_bounds);
  void scan(Feature feature, LaneCosts& stump_bounds);
  bool has_weak_bounds() const { return false; }

 private:
  struct Sums {
    double count = 0, exposure = 0, terms = 0;

    Sums operator-(const Sums& other) const {
      return {count - other.count, exposure - other.exposure, terms - other.terms};
    }
  };

  Cost bound_of(double loss) const { return std::max(0.0, loss - slack_); }

  const Poisson& objective_;
  const Subset* subset_ = nullptr;
  std::vector<RateRow> rows_;
  double count_unit_ = 1, exposure_unit_ = 1, slack_ = 0;

  std::optional<Feature> root_;
  std::vector<Sums> before_;  // each position in the root's column
  RateScan scan_{};
  LaneCosts leaf_losses_{};
};

}  // namespace certree
