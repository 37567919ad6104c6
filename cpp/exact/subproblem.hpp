#pragma once

#include <deque>

#include "exact/objective.hpp"
#include "exact/recent_subsets.hpp"
#include "exact/subset_store.hpp"

namespace certree {

// Some rows and a shape, with what is known of their best tree.
template <Objective O>
struct Subproblem {
  NodeRows& rows;
  Shape shape;
  O::Summary summary;
  bool has_any_depth = false;  // whether no tree that pays for its splits can reach the depth limit
  // False if its solve lacks some roots, or is given bounds that hold only for more rows than
  // these. What such a solve finds is not true of these rows and this shape, so it is not
  // remembered.
  bool stands_alone = true;
  SubsetStore::Key key{};
  SubsetStore::Finding known{};
};

// Penalty bound: a tree of depth d has at least d splits, and loses what no tree can avoid.
inline Cost least_cost_at(int depth, Cost unavoidable, Cost split_cost) {
  return unavoidable + split_cost * depth;
}

// What one thread can tell of a subproblem without trying a cut.
template <Objective O>
class Subproblems {
 public:
  Subproblems(const O& objective, SubsetStore& store)
      : objective_(objective), store_(store), row_floor_(objective) {}

  // Collects bounds, the cheapest first, until one of them reaches the cutoff.
  Subproblem<O> recall(NodeRows& rows, Shape shape, Cost cutoff) {
    Subproblem<O> problem{rows, shape, summarize(rows)};
    const auto& summary = problem.summary;
    const Cost leaf = summary.leaf_cost();
    problem.has_any_depth =
        least_cost_at(shape.depth() + 1, summary.unavoidable, objective_.split_cost) >= leaf ||
        (objective_.split_cost > 0 && shape.depth() >= objective_.tests.all_cuts());
    SubsetStore::Finding& known = problem.known;
    known.bound = objective_.floor(summary, shape);
    if (known.bound >= leaf) return problem;

    // All depth limits that cannot bind share one place in the store.
    const int depth = problem.has_any_depth ? INT_MAX : shape.depth();
    problem.key = store_.key(rows.set(), depth, shape.leaves());
    const SubsetStore::Finding stored = store_.find(problem.key);
    known = {std::max(known.bound, stored.bound), stored.best};
    cutoff = std::min(cutoff, leaf);
    if (known.best || known.bound >= cutoff) return problem;

    known.bound = recent(shape).raise(known.bound, rows, shape);
    // A stored bound already includes the row floor.
    if (known.bound < cutoff && stored.bound == 0 && shape.depth() > 2) {
      const Cost floor = row_floor_.bound(rows, summary, shape, leaf);
      known.bound = std::max(known.bound, floor);
      if (floor > 0) store_.add(problem.key, known);
    }
    return problem;
  }

  void remember(const Subproblem<O>& problem) {
    if (!problem.stands_alone) return;
    store_.add(problem.key, problem.known);
    recent(problem.shape).add(problem.rows, problem.shape, problem.known.bound);
  }

 private:
  O::Summary summarize(NodeRows& rows) const {
    if constexpr (requires { objective_.summarize(rows); }) {
      return objective_.summarize(rows);
    } else {
      return objective_.summarize(rows.listed());
    }
  }

  RecentSubsets& recent(Shape shape) {
    while (std::ssize(recent_) <= shape.depth()) recent_.emplace_back(objective_);
    return recent_[shape.depth()];
  }

  const O& objective_;
  SubsetStore& store_;
  O::RowFloor row_floor_;
  std::deque<RecentSubsets> recent_;  // by depth
};

}  // namespace certree
