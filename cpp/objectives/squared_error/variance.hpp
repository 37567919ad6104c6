#pragma once

#include "objectives/squared_error/squared_error.hpp"

namespace certree {

// A cut lowers the squared error by |d|^2 * W / (l * r), where l and r are the sides' weights, W is
// their sum, and d is the weighted sum of the left rows' differences from the node's mean.
class Variance {
 public:
  explicit Variance(const SquaredError& objective)
      : objective_(objective), sums_(objective.width()) {}

  void load(Column rows) {
    mean_ = objective_.mean_of(rows);
    weight_ = 0;
    for (const Entry entry : rows) weight_ += objective_.weight(entry.row);
  }
  double weight() const { return weight_; }
  double base() const { return 0; }

  // Sums are measured from the mean, so the right side's are minus the left side's.
  struct Sweep {
    double weight, squares;
  };
  Sweep clear() {
    std::ranges::fill(sums_, 0);
    return {};
  }
  void add(Row row, Sweep& sweep) {
    const double weight = objective_.weight(row), *targets = objective_.targets(row);
    sweep = {sweep.weight + weight, 0};
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const double sum = sums_[i] += weight * (targets[i] - mean_[i]);
      sweep.squares += sum * sum;
    }
  }
  double purity(const Sweep& sweep) const {
    if (sweep.weight == 0) return 0;  // only ghosts
    // A right side lighter than the total's rounding error must not inflate the score.
    const double right = std::max(weight_ - sweep.weight, weight_ * SquaredError::kMargin);
    return sweep.squares / sweep.weight * (weight_ / right);
  }

 private:
  const SquaredError& objective_;
  std::vector<double> mean_, sums_;
  double weight_ = 0;
};

}  // namespace certree
