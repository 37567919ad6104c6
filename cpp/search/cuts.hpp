#pragma once

#include <vector>

#include "objectives/stump_scanner.hpp"

namespace certree {

// The thresholds of a sorted column that the leaf minimum allows, in rising order. The first and
// the last entry stand for the two cuts that leave one side empty.
class Cuts {
 public:
  void list(const Misclassification& objective, Column column);
  void shrink() {
    rows_.shrink_to_fit();
    weights_.shrink_to_fit();
  }

  Row last() const { return static_cast<Row>(rows_.size() - 1); }
  const Row& rows_left(Row index) const { return rows_[index]; }
  Cost weight_between(Row low, Row high) const {
    return weights_.empty() ? rows_[high] - rows_[low] : weights_[high] - weights_[low];
  }

 private:
  std::vector<Row> rows_;
  std::vector<Cost> weights_;  // empty where every row weighs 1
};

// The levels of a column that the leaf minimum allows to be split off, heaviest first.
std::vector<LeftSide> list_levels(const Misclassification& objective, Column column);

}  // namespace certree
