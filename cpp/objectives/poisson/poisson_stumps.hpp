#pragma once

#include "objectives/poisson/poisson.hpp"

namespace certree {

// Finds the best stump for one set of rows to full accuracy.
class PoissonStumps {
 public:
  PoissonStumps(const Poisson& objective, StopSignal& stop) : objective_(objective), stop_(stop) {}

  // Returns null if no stump costs less than `cutoff`. It raises `bounds`, those known for each
  // feature's stumps, which hold even after a stop. Each column is read before the next is fetched.
  Tree search(const std::function<Column(Feature)>& column_of, Cost cutoff,
              std::vector<Cost>& bounds);

 private:
  // The rows of one value, and all those after them in the column.
  struct Tie {
    Row begin, end;
    Rates own, later;
  };

  Tree best_stump(Feature feature, Column column);

  const Poisson& objective_;
  StopSignal& stop_;
  std::vector<Tie> ties_;
};

}  // namespace certree
