#pragma once

#include <vector>

#include "core/left_side.hpp"
#include "core/objective_base.hpp"
#include "core/unfilled.hpp"

namespace certree {

// The thresholds of a sorted column that the leaf minimum allows, in rising order. The first and
// the last entry stand for the two cuts that leave one side empty.
class Cuts {
 public:
  void list(const ObjectiveBase& objective, Column column);
  void shrink() {
    rows_.shrink_to_fit();
    weights_.shrink_to_fit();
  }

  bool is_listed() const { return !rows_.empty(); }
  Row last() const { return static_cast<Row>(rows_.size() - 1); }
  const Row& rows_left(Row index) const { return rows_[index]; }
  // The most that the rows between two different cuts can add to a cost.
  Cost weight_between(Row low, Row high) const {
    return weights_.empty() ? (rows_[high] - rows_[low]) * per_row_
                            : weights_[high] - weights_[low];
  }

 private:
  UnfilledVector<Row> rows_;
  std::vector<Cost> weights_;  // empty where every row can add the same
  Cost per_row_ = 1;
};

// The levels of a column that the leaf minimum allows to be split off, heaviest first.
std::vector<LeftSide> list_levels(const ObjectiveBase& objective, Column column);

}  // namespace certree
