#pragma once

#include <cmath>
#include <deque>

#include "core/invariants.hpp"
#include "exact/depth_two.hpp"
#include "exact/greedy.hpp"
#include "exact/solver.hpp"

namespace certree {

// Branch and bound. Once the root's cut is fixed, its sides are independent problems one level
// shallower. Depths one and two have searches of their own, and deeper trees go through a frontier.
template <Objective O>
class RecursiveSolver final : public Solver {
 public:
  RecursiveSolver(const O& objective, StopSignal& stop)
      : objective_(objective),
        stop_(stop),
        splitter_(objective.data),
        depth_two_(objective, stop) {}

  Solution solve(const Subset& subset, Shape shape, Cost cutoff, Bounds known) override {
    CERTREE_ASSERT(subset.is_consistent() && std::ssize(known.by_root) == subset.features());
    // A caller rules a root out with an infinite bound, yet a greedy tree may still start with it.
    const bool has_all_roots = std::ranges::count(known.by_root, kUnreachable) == 0;
    Solution solution = sketch(subset, shape, cutoff, std::move(known));
    solution.tree = objective_.complete(subset, solution.tree);
    CERTREE_ASSERT(is_sound(subset, *solution.tree, has_all_roots ? solution.bounds.overall : 0));
    return solution;
  }

  SolveStart start(const Subset& subset, Shape shape, Cost cutoff, Bounds known) const override {
    return start_from(objective_.summarize(subset.column(0)), shape, cutoff, std::move(known));
  }

  Solution conclude(SolveStart start, RootSearch found) const override {
    auto& [shape, cutoff, leaf_cost, deeper_bound, known] = start;
    const Cost split_cost = objective_.split_cost;
    const Cost overall = std::min({std::ranges::min(found.by_root), leaf_cost, deeper_bound});
    known.overall = std::max(known.overall, overall);

    // The bounds by root must also cover a split with an empty side, which costs one split plus the
    // best tree T of one level less. Put on both sides of any cut, T loses no more and pays for its
    // splits once more, so cost(T) >= (bound on that cut's sides) - (cost of T's splits). A leaf
    // limit may forbid two copies of T. Under a leaf minimum, ghosts give every split two sides.
    const Cost splits_again = split_cost * (std::ldexp(1.0, shape.depth() - 1) - 1);
    const Cost shallower = shape.limits_leaves() ? 0 : found.highest_sides_bound - splits_again;
    const Cost one_sided =
        objective_.min_leaf > 1 ? kUnreachable : split_cost + std::max(known.overall, shallower);
    for (std::size_t root = 0; root < known.by_root.size(); ++root) {
      const Cost bound = std::min({found.by_root[root], one_sided, deeper_bound});
      known.by_root[root] = std::max(known.by_root[root], bound);
    }
    return {std::move(known), std::move(found.tree)};
  }

  Frontier open_frontier(const Subset& subset, Shape shape, Cost cutoff,
                         const std::vector<Cost>& known_by_root) override {
    // Only the level bound needs the best tree of one level less, so it is solved only for that.
    Bounds below_root{0, std::vector<Cost>(known_by_root.size())};
    for (Feature root = 0; root < subset.features() && !objective_.most_added.empty(); ++root) {
      if (!objective_.data.by_level(root) || known_by_root[root] >= cutoff) continue;
      below_root = sketch(subset, shape.below_root(), kUnreachable, below_root).bounds;
      break;
    }
    return {objective_, subset, shape, cutoff, known_by_root, std::move(below_root)};
  }

  CutOutcome run(const Subset& subset, const CutJob& job) override {
    const int depth = std::max(job.left.shape.depth(), job.right.shape.depth());
    while (std::ssize(buffers_) <= depth) buffers_.emplace_back(objective_);
    DepthBuffers& buffers = buffers_[depth];
    // If the tree loses on rows that the filter left out, the filter takes some of them in and the
    // job runs again. Adding rows never lowers a cost, so the bounds found so far still hold.
    for (CutJob again = job;;) {
      const Subset& rows =
          buffers.filter.rows_for(subset, {job.feature, job.rank}, job.sides_cutoff);
      CutOutcome outcome = solve_sides(rows, again, buffers);
      if (!outcome.tree || !buffers.filter.learn_from(*outcome.tree)) {
        CERTREE_ASSERT(!outcome.tree || is_sound(subset, *outcome.tree, outcome.bound));
        return outcome;
      }
      outcome.tree = nullptr;
      if (stop_.stopped()) return outcome;
      again.left.known = std::move(outcome.left);
      again.right.known = std::move(outcome.right);
    }
  }

  std::uint64_t cuts_solved() const override { return cuts_solved_; }
  std::uint64_t scans() const override { return depth_two_.scans(); }

 private:
  // The memory that the jobs of one depth reuse.
  struct DepthBuffers {
    explicit DepthBuffers(const O& objective) : filter(objective) {}

    Subset left, right;
    O::RowFilter filter;
  };

  SolveStart start_from(const O::Summary& summary, Shape shape, Cost cutoff, Bounds known) const {
    CERTREE_ASSERT(summary.leaf_cost() >= 0 && summary.unavoidable >= 0 && known.overall >= 0);
    known.overall = std::max(known.overall, objective_.floor(summary, shape));
    for (Cost& bound : known.by_root) bound = std::max(bound, known.overall);
    cutoff = std::min(cutoff, summary.leaf_cost());

    // Penalty bound: a tree of depth d has at least d splits, so it costs at least
    // unavoidable + d * split_cost. Depths at which that reaches the cutoff are skipped.
    Cost deeper_bound = kUnreachable;
    int depth = shape.depth();
    for (; depth > 1 && summary.unavoidable + objective_.split_cost * depth >= cutoff; --depth) {
      deeper_bound = summary.unavoidable + objective_.split_cost * depth;
    }
    return {{depth, shape.leaves()}, cutoff, summary.leaf_cost(), deeper_bound, std::move(known)};
  }

  // Like `solve`, but the tree may be a sketch, because most trees are never needed in full.
  Solution sketch(const Subset& subset, Shape shape, Cost cutoff, Bounds known) {
    const auto summary = objective_.summarize(subset.column(0));
    SolveStart start = start_from(summary, shape, cutoff, std::move(known));
    if (start.is_closed() || stop_.stopped()) {
      return {std::move(start.known), make_leaf(start.leaf_cost)};
    }
    RootSearch found =
        search_roots(subset, summary, start.shape, start.cutoff, start.known.by_root);
    return conclude(std::move(start), std::move(found));
  }

  RootSearch search_roots(const Subset& subset, const O::Summary& summary, Shape shape, Cost cutoff,
                          const std::vector<Cost>& known) {
    if (shape.depth() == 1)
      return objective_.search_depth_one(subset, summary, cutoff, known, stop_);
    if (shape.depth() == 2) return depth_two_.run(subset, summary, shape, cutoff, known);
    Tree best = grow_greedy(objective_, splitter_, subset, shape, stop_);
    cutoff = std::min(cutoff, best->cost);
    Frontier frontier = open_frontier(subset, shape, cutoff, known);
    while (!stop_.stopped()) {
      const std::optional<CutJob> job = frontier.take(cutoff);
      if (!job) break;
      CutOutcome outcome = run(subset, *job);
      if (outcome.tree) best = cheaper(best, outcome.tree);
      cutoff = std::min(cutoff, best->cost);
      frontier.report(job->id, std::move(outcome));
    }
    return frontier.result(std::move(best));
  }

  CutOutcome solve_sides(const Subset& subset, const CutJob& job, DepthBuffers& rows) {
    ++cuts_solved_;
    objective_.split(splitter_, subset, {job.feature, job.rank}, job.lowest_rank, job.highest_rank,
                     rows.left, rows.right);
    const Solution left = sketch(rows.left, job.left.shape, job.left.cutoff, job.left.known);
    // With no neighbours to bound, the right side matters only below what the left side leaves.
    const bool has_neighbours = job.lowest_rank != job.highest_rank;
    const Cost cutoff = has_neighbours ? job.right.cutoff : job.sides_cutoff - left.bounds.overall;
    const Solution right = sketch(rows.right, job.right.shape, cutoff, job.right.known);
    CERTREE_ASSERT(left.bounds.overall >= job.left.known.overall);
    CERTREE_ASSERT(right.bounds.overall >= job.right.known.overall);

    CutOutcome outcome = job.join_sides(objective_, left, right);
    if (outcome.needs_solve_without_ghosts) {
      const CutOutcome own = run(subset, job.without_ghosts(left.bounds, right.bounds));
      return {left.bounds, right.bounds, own.bound, own.tree};
    }
    if (outcome.tree) {
      outcome.tree = make_split(job.feature, job.rank, objective_.complete(rows.left, left.tree),
                                objective_.complete(rows.right, right.tree), objective_.split_cost);
    }
    return outcome;
  }

  // For assertions: whether a tree keeps the leaf minimum, costs what it claims, and costs at least
  // `bound`. The allowance is wider than the margin, since a leaf's loss may come from a solver.
  bool is_sound(const Subset& subset, const Node& tree, Cost bound) const {
    std::vector<Entry> rows(subset.column(0).begin(), subset.column(0).end());
    const Cost allowance = std::sqrt(O::kMargin) * objective_.summarize(rows).leaf_cost();
    return std::abs(recount(tree, rows) - tree.cost) <= allowance && bound <= tree.cost + allowance;
  }
  Cost recount(const Node& node, std::span<Entry> rows) const {
    if (node.is_leaf()) return objective_.summarize(rows).leaf_cost();
    const std::span<Entry> right = std::ranges::partition(rows, [&](Entry entry) {
      return objective_.data.goes_left(node.feature, node.rank, entry.row);
    });
    const std::span<Entry> left = rows.first(rows.size() - right.size());
    if (!objective_.allows_sides(left.size(), rows.size())) return kUnreachable;
    return objective_.split_cost + recount(*node.left, left) + recount(*node.right, right);
  }

  const O& objective_;
  StopSignal& stop_;
  Splitter splitter_;
  DepthTwoSearch<O> depth_two_;
  std::deque<DepthBuffers> buffers_;  // by the depth of a job's deeper side
  std::uint64_t cuts_solved_ = 0;
};

}  // namespace certree
