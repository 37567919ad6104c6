#pragma once

#include "core/objective_base.hpp"

namespace certree {

struct CutOutcome {
  Bounds left, right;  // these also hold for the neighbouring cuts
  Cost bound;          // on the trees that start with the job's own cut
  Tree tree;           // null unless it beats the job's cutoff
  bool needs_solve_without_ghosts = false;

  Cost sides_bound() const { return left.overall + right.overall; }
};

// A request to solve both sides of one root cut. It is plain data, so any worker can run it. The
// solver and the divided jobs of frontiers.py both draw their conclusions through its methods.
struct CutJob {
  struct Side {
    Shape shape;
    Cost cutoff;
    Bounds known;
  };

  std::uint64_t id;
  Feature feature;
  // The cut, and the lowest and highest neighbouring cut that its sides' bounds must also serve.
  Rank rank, lowest_rank, highest_rank;
  Cost sides_cutoff;  // what the two subtrees together must cost less than
  Side left, right;

  // The sides are independent, so the cut costs at least one split plus both of their bounds. Trees
  // found with ghosts may owe their leaf sizes to them, so only the bounds of such a solve count.
  CutOutcome join_sides(const ObjectiveBase& objective, const Solution& on_left,
                        const Solution& on_right) const {
    CutOutcome outcome{on_left.bounds, on_right.bounds, 0, nullptr};
    outcome.bound = objective.split_cost + outcome.sides_bound();
    if (objective.needs_ghosts(lowest_rank, highest_rank)) {
      outcome.needs_solve_without_ghosts = outcome.sides_bound() < sides_cutoff;
    } else if (on_left.tree->cost + on_right.tree->cost < sides_cutoff) {
      outcome.tree = make_split(feature, rank, on_left.tree, on_right.tree, objective.split_cost);
    }
    return outcome;
  }

  // The job for this cut alone. Removing ghosts never lowers a cost, so the bounds that were found
  // with them still hold, and the left side matters only below what the right side's bound leaves.
  CutJob without_ghosts(const Bounds& on_left, const Bounds& on_right) const {
    const Side own_left{left.shape, sides_cutoff - on_right.overall, on_left};
    const Side own_right{right.shape, sides_cutoff, on_right};
    return {id, feature, rank, rank, rank, sides_cutoff, own_left, own_right};
  }
};

}  // namespace certree
