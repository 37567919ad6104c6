#pragma once

#include <vector>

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
    Solved& solved = solved_[added_++ % solved_.size()];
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
      bound = bound_between(bound, solved.bound, weight_lacking(solved.rows, rows.set()));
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

  Cost weight_lacking(const RowSet& solved, const RowSet& rows) const {
    const Row lacking = count(solved, rows, RowSet::kFirstOnly);
    if (lacking == 0 || objective_.each_adds_one) return lacking;
    if (objective_.most_added.empty()) return kUnreachable;
    Cost weight = 0;
    for_each_row(solved, rows, RowSet::kFirstOnly,
                 [&](Row row) { weight += objective_.most_added[row]; });
    return weight;
  }

  const ObjectiveBase& objective_;
  std::vector<Solved> solved_ = std::vector<Solved>(KNOB(RING,8));
  std::size_t added_ = 0;
};

}  // namespace certree
