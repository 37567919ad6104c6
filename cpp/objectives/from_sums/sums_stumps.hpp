#pragma once

#include <deque>

#include "objectives/from_sums/from_sums.hpp"

namespace certree {

// Finds the best stump for one set of rows to full accuracy. It halves each column, and skips a
// stretch where the leaves outside it already lose too much, as added rows never lower a loss.
class SumsStumps {
 public:
  SumsStumps(const FromSums& objective, StopSignal& stop)
      : objective_(objective), stop_(stop), rest_(objective.data.classes()) {}

  // Returns null if no stump costs less than `cutoff`. It raises `bounds`, those known for each
  // feature's stumps, which hold even after a stop. Each column is read before the next is fetched.
  Tree search(const std::function<Column(Feature)>& column_of, Cost cutoff,
              std::vector<Cost>& bounds);

 private:
  // A cut after this many rows of the column, with the sums on its left and the loss of each side.
  struct Cut {
    Row position;
    std::span<const Cost> sums;
    Cost left, right;
  };

  void search_levels();
  void search_between(const Cut& low, const Cut& high, std::size_t depth);
  Cut try_cut(Row begin, Row end, std::span<const Cost> sums);

  const FromSums& objective_;
  StopSignal& stop_;
  std::vector<Cost> all_, rest_;
  std::deque<std::vector<Cost>> sums_by_depth_;

  Feature feature_ = 0;
  Column column_;
  Cost cutoff_ = 0, least_ = 0;  // the latter bounds this feature's cuts that are done with
  Tree best_;
};

}  // namespace certree
