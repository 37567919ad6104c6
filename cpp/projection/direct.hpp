#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace certree {

// The largest rounding error of a sum, as a fraction of the sum of its terms' magnitudes.
inline constexpr double kRounding = 1e-14;

// The points within the bounds that are whole where marked, have `low <= row . point <= high`, and
// have at most `most` of the capped targets not zero. `row` and `capped` may be empty.
//
// Beside a row, either no target is whole, or all are and its coefficients are 1 or -1. Beside a
// row and a cap, all targets are capped, have the coefficient 1, and lie from 0 to one upper bound.
struct DirectRegion {
  std::span<const double> lower, upper;
  std::span<const bool> whole;
  std::span<const double> row;
  double low, high;
  std::span<const bool> capped;
  std::size_t most;
};

// Finds nearest points, by Euclidean distance. Among equally near ones, earlier targets get more.
class DirectProjector {
 public:
  // Returns false, and leaves `point` undefined, if the region is empty.
  bool project(const DirectRegion& region, const double* mean, double* point);

 private:
  bool onto_box(const DirectRegion& region, const double* mean, double* point);
  bool onto_row(const DirectRegion& region, const double* mean, double* point);
  void reach_total(const DirectRegion& region, const double* from, double total, double* point);
  // Of the places in `places_`, moves the `count` with the largest `scores_` to the front.
  void select_largest(std::size_t count);

  std::vector<double> scores_, upper_, start_;
  std::vector<std::size_t> places_;
};

// Some targets that no rule links to the others, and the regions of which they must lie in one.
struct DirectBlock {
  std::vector<std::size_t> targets;
  std::vector<DirectRegion> pieces;
};

// For each mean of `width` targets, its distance from the nearest point that all the blocks allow.
std::vector<double> direct_distances(std::span<const DirectBlock> blocks, std::size_t width,
                                     std::span<const double> means);

}  // namespace certree
