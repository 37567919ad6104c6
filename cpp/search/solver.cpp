#include "search/solver.hpp"

#include <cmath>

#include "search/depth_one.hpp"
#include "search/greedy.hpp"

namespace certree {

Solution Solver::solve(const Subset& subset, int depth, Cost cutoff, Bounds known) {
  const Cost split_cost = objective_.split_cost;
  const Summary summary = objective_.summarize(subset);
  known.overall = std::max(known.overall, objective_.floor(summary, depth));
  for (Cost& bound : known.by_root) bound = std::max(bound, known.overall);
  cutoff = std::min(cutoff, summary.leaf_cost);
  if (known.overall >= cutoff || stop_.stopped()) {
    return {std::move(known), make_leaf(summary.leaf_cost)};
  }

  // A tree of depth d has at least d splits, so depths that the cutoff cannot pay for are skipped.
  Cost deeper_bound = kUnreachable;
  for (; depth > 1 && summary.unavoidable + split_cost * depth >= cutoff; --depth) {
    deeper_bound = summary.unavoidable + split_cost * depth;
  }

  RootSearch found = search_roots(subset, summary, depth, cutoff, known);
  const Cost overall = std::min({std::ranges::min(found.by_root), summary.leaf_cost, deeper_bound});
  known.overall = std::max(known.overall, overall);

  // A split with an empty side costs a split plus the best tree one level shallower. That tree,
  // used on both sides of any cut, would pay for its own splits just once more.
  const Cost splits_again = split_cost * (std::ldexp(1.0, depth - 1) - 1);
  const Cost one_sided = split_cost + std::max(known.overall, found.dearest_sides - splits_again);
  for (std::size_t root = 0; root < known.by_root.size(); ++root) {
    const Cost bound = std::min({found.by_root[root], one_sided, deeper_bound});
    known.by_root[root] = std::max(known.by_root[root], bound);
  }
  return {std::move(known), std::move(found.tree)};
}

RootSearch Solver::search_roots(const Subset& subset, const Summary& summary, int depth,
                                Cost cutoff, const Bounds& known) {
  if (depth == 1)
    return search_depth_one(objective_, subset, summary, cutoff, known.by_root, stop_);
  if (depth == 2) return depth_two_.run(subset, summary, cutoff, known.by_root);
  return search_frontier(subset, depth, cutoff, known);
}

RootSearch Solver::search_frontier(const Subset& subset, int depth, Cost cutoff,
                                   const Bounds& known) {
  Tree best = grow_greedy(objective_, splitter_, subset, depth, stop_);
  cutoff = std::min(cutoff, best->cost);
  Frontier frontier(subset, objective_.split_cost, cutoff, known.by_root);
  Cost dearest_sides = 0;
  while (!stop_.stopped()) {
    const std::optional<CutJob> job = frontier.take(cutoff);
    if (!job) break;
    CutOutcome outcome = run(subset, depth, *job);
    best = cheaper(best, outcome.tree);
    cutoff = std::min(cutoff, best->cost);
    dearest_sides = std::max(dearest_sides, outcome.left.overall + outcome.right.overall);
    frontier.report(*job, std::move(outcome));
  }
  return {std::move(best), frontier.bounds_by_root(), dearest_sides};
}

CutOutcome Solver::run(const Subset& subset, int depth, const CutJob& job) {
  ++cuts_solved_;
  while (std::ssize(sides_by_depth_) <= depth) sides_by_depth_.emplace_back();
  Sides& sides = sides_by_depth_[depth];
  splitter_.split(subset, job.feature, job.rank, sides.left, sides.right);
  Solution left = solve(sides.left, depth - 1, job.left.cutoff, job.left.known);
  Solution right = solve(sides.right, depth - 1, job.right.cutoff, job.right.known);
  return {std::move(left.bounds), std::move(right.bounds),
          make_split(job.feature, job.rank, left.tree, right.tree, objective_.split_cost)};
}

}  // namespace certree
