#pragma once

#include "core/node_rows.hpp"
#include "exact/interval.hpp"

namespace certree {

// The last few sets of rows that one thread solved at one depth. They give the similarity bound: a
// set costs at least what another does, less the most that the rows which it lacks can add. That
// is `bound_between` applied to the rows that the two have in common.
class RecentSubsets {
 public:
  explicit RecentSubsets(const ObjectiveBase& objective) : objective_(objective) {}

  void add(const NodeRows& rows, Shape shape, Cost bound) {
    // Under a leaf minimum, more rows can cost less.
    if (objective_.min_leaf > 1 || bound <= 0) return;
    Solved& solved = solved_[added_++ % kKept];
    solved.rows = rows.set();
    solved.size = rows.size();
    solved.leaves = shape.leaves();
    solved.bound = bound;
  }

  // Raises a bound that is already known.
  Cost raise(Cost bound, const NodeRows& rows, Shape shape) const {
    for (const Solved& solved : solved_) {
      if (solved.bound <= bound || solved.leaves < shape.leaves()) continue;
      if (objective_.each_adds_one && solved.bound - solved.size + rows.size() <= bound) continue;
      const Cost lacking = objective_.most_added_by(solved.rows, rows.set(), RowSet::kFirstOnly);
      bound = bound_between(bound, solved.bound, lacking);
    }
    return bound;
  }

 private:
  static constexpr std::size_t kKept = 8;

  struct Solved {
    RowSet rows;
    Row size = 0;
    int leaves = 0;
    Cost bound = 0;
  };

  const ObjectiveBase& objective_;
  Solved solved_[kKept];
  std::size_t added_ = 0;
};

}  // namespace certree
