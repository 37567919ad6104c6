#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "objectives/family.hpp"
#include "objectives/shape.hpp"

namespace certree {

// The objective: the rows' weighted squared errors, plus the cost of splits. Its sums are rounded,
// so it declares no bound for the exact search.
class SquaredError : public Family {
 public:
  // Costs that are closer than this share of them may differ by rounding alone.
  static constexpr double kMargin = 1e-12;

  // `targets` holds one row after another.
  SquaredError(const Family& family, std::span<const double> targets,
               std::span<const double> weights)
      : Family(family), targets_(targets), weights_(weights), width_(targets.size() / data.rows()) {
    if (min_leaf < 1 || width_ == 0 || width_ * data.rows() != targets.size() ||
        weights.size() != data.rows()) {
      throw std::invalid_argument("the targets do not fit the table");
    }
  }

  std::size_t width() const { return width_; }
  double weight(Row row) const { return weights_[row]; }
  const double* targets(Row row) const { return &targets_[row * width_]; }

  std::vector<double> mean_of(Column rows) const {
    // Measured from one of the rows, so that the mean of equal values is that value.
    const double* first = targets(rows.front().row);
    std::vector<double> mean(width_);
    double total = 0;
    for (const Entry entry : rows) {
      total += weight(entry.row);
      for (std::size_t i = 0; i < width_; ++i) {
        mean[i] += weight(entry.row) * (targets(entry.row)[i] - first[i]);
      }
    }
    for (std::size_t i = 0; i < width_; ++i) mean[i] = first[i] + mean[i] / total;
    return mean;
  }

  Outlook outlook(Column rows, Shape shape) const {
    const std::vector<double> mean = mean_of(rows);
    Cost leaf = 0;
    for (const Entry entry : rows) {
      for (std::size_t i = 0; i < width_; ++i) {
        const double error = targets(entry.row)[i] - mean[i];
        leaf += weight(entry.row) * error * error;
      }
    }
    const bool may_split = shape.depth() > 0 && allows_sides(rows.size() / 2, rows.size());
    return {leaf, may_split ? std::min(leaf, split_cost) : leaf};
  }

 private:
  std::span<const double> targets_, weights_;
  std::size_t width_;
};

}  // namespace certree
