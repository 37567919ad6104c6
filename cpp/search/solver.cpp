#include "search/solver.hpp"

#include <cmath>
#include <deque>

#include "search/depth_one.hpp"
#include "search/depth_two.hpp"
#include "search/greedy.hpp"
#include "search/hard_rows.hpp"

namespace certree {
namespace {

template <typename PassType>
class SolverWith final : public Solver {
  using Objective = PassType::Objective;
  using Summary = Objective::Summary;
  static_assert(Objective::kGrowsWithRows, "interval bounds would be false");

 public:
  SolverWith(const Objective& objective, StopSignal& stop)
      : objective_(objective),
        stop_(stop),
        splitter_(objective.data),
        depth_two_(objective, stop) {}

  Solution solve(const Subset& subset, Shape shape, Cost cutoff, Bounds known) override {
    Solution solution = sketch(subset, shape, cutoff, std::move(known));
    solution.tree = complete(objective_, subset, solution.tree);
    return solution;
  }
  SolveStart premises(const Subset& subset, Shape shape, Cost cutoff, Bounds known) const override {
    return premises_of(objective_.summarize(subset.column(0)), shape, cutoff, std::move(known));
  }
  Solution conclude(SolveStart premises, RootSearch found) const override;
  Frontier open_frontier(const Subset& subset, Shape shape, Cost cutoff,
                         const std::vector<Cost>& known_by_root) override;
  CutOutcome run(const Subset& subset, const CutJob& job) override;

  std::uint64_t cuts_solved() const override { return cuts_solved_; }
  std::uint64_t scans() const override { return depth_two_.scans(); }

 private:
  // What the jobs of one depth reuse.
  struct Bench {
    explicit Bench(const Objective& objective) : hard(objective) {}

    Subset left, right;
    std::conditional_t<std::is_same_v<Objective, Misclassification>, HardRows, AllRows> hard;
  };

  SolveStart premises_of(const Summary& summary, Shape shape, Cost cutoff, Bounds known) const;
  // Its tree may be a sketch, as most trees are never needed in full.
  Solution sketch(const Subset& subset, Shape shape, Cost cutoff, Bounds known);
  RootSearch search_roots(const Subset& subset, const Summary& summary, Shape shape, Cost cutoff,
                          const Bounds& known);
  RootSearch search_frontier(const Subset& subset, Shape shape, Cost cutoff, const Bounds& known);
  CutOutcome solve_sides(const Subset& subset, const CutJob& job, Bench& bench);

  const Objective& objective_;
  StopSignal& stop_;
  Splitter splitter_;
  DepthTwoSearch<PassType> depth_two_;
  std::deque<Bench> benches_;  // of the deeper side
  std::uint64_t cuts_solved_ = 0;
};

template <typename PassType>
SolveStart SolverWith<PassType>::premises_of(const Summary& summary, Shape shape, Cost cutoff,
                                             Bounds known) const {
  known.overall = std::max(known.overall, objective_.floor(summary, shape));
  for (Cost& bound : known.by_root) bound = std::max(bound, known.overall);
  cutoff = std::min(cutoff, summary.leaf_cost());

  // A tree of depth d has at least d splits, so depths that the cutoff cannot pay for are skipped.
  Cost deeper_bound = kUnreachable;
  int depth = shape.depth();
  for (; depth > 1 && summary.unavoidable + objective_.split_cost * depth >= cutoff; --depth) {
    deeper_bound = summary.unavoidable + objective_.split_cost * depth;
  }
  return {{depth, shape.leaves()}, cutoff, summary.leaf_cost(), deeper_bound, std::move(known)};
}

template <typename PassType>
Solution SolverWith<PassType>::sketch(const Subset& subset, Shape shape, Cost cutoff,
                                      Bounds known) {
  const Summary summary = objective_.summarize(subset.column(0));
  SolveStart start = premises_of(summary, shape, cutoff, std::move(known));
  if (start.known.overall >= start.cutoff || stop_.stopped()) {
    return {std::move(start.known), make_leaf(start.leaf_cost)};
  }
  RootSearch found = search_roots(subset, summary, start.shape, start.cutoff, start.known);
  return conclude(std::move(start), std::move(found));
}

template <typename PassType>
Solution SolverWith<PassType>::conclude(SolveStart premises, RootSearch found) const {
  auto& [shape, cutoff, leaf_cost, deeper_bound, known] = premises;
  const Cost split_cost = objective_.split_cost;
  const Cost overall = std::min({std::ranges::min(found.by_root), leaf_cost, deeper_bound});
  known.overall = std::max(known.overall, overall);

  // A split with an empty side costs a split plus the best tree one level shallower. That tree,
  // used on both sides of any cut, would pay for its own splits just once more, if the leaf limit
  // allows it there. Under a leaf minimum, the ghosts already give every split its two sides.
  const Cost splits_again = split_cost * (std::ldexp(1.0, shape.depth() - 1) - 1);
  const Cost shallower = shape.limits_leaves() ? 0 : found.dearest_sides - splits_again;
  const Cost one_sided =
      objective_.min_leaf > 1 ? kUnreachable : split_cost + std::max(known.overall, shallower);
  for (std::size_t root = 0; root < known.by_root.size(); ++root) {
    const Cost bound = std::min({found.by_root[root], one_sided, deeper_bound});
    known.by_root[root] = std::max(known.by_root[root], bound);
  }
  return {std::move(known), std::move(found.tree)};
}

template <typename PassType>
RootSearch SolverWith<PassType>::search_roots(const Subset& subset, const Summary& summary,
                                              Shape shape, Cost cutoff, const Bounds& known) {
  if (shape.depth() == 1) {
    return search_depth_one(objective_, subset, summary, cutoff, known.by_root, stop_);
  }
  if (shape.depth() == 2) return depth_two_.run(subset, summary, shape, cutoff, known.by_root);
  return search_frontier(subset, shape, cutoff, known);
}

template <typename PassType>
Frontier SolverWith<PassType>::open_frontier(const Subset& subset, Shape shape, Cost cutoff,
                                             const std::vector<Cost>& known_by_root) {
  Bounds below_root{0, std::vector<Cost>(known_by_root.size())};
  // Only cuts by level have a use for that bound.
  for (Feature root = 0; root < subset.features() && !objective_.most_added.empty(); ++root) {
    if (!objective_.data.by_level(root) || known_by_root[root] >= cutoff) continue;
    below_root = sketch(subset, shape.below_root(), kUnreachable, below_root).bounds;
    break;
  }
  return {objective_, subset, shape, cutoff, known_by_root, std::move(below_root)};
}

template <typename PassType>
RootSearch SolverWith<PassType>::search_frontier(const Subset& subset, Shape shape, Cost cutoff,
                                                 const Bounds& known) {
  Tree best = grow_greedy(objective_, splitter_, subset, shape, stop_);
  cutoff = std::min(cutoff, best->cost);
  Frontier frontier = open_frontier(subset, shape, cutoff, known.by_root);
  Cost dearest_sides = 0;
  while (!stop_.stopped()) {
    const std::optional<CutJob> job = frontier.take(cutoff);
    if (!job) break;
    CutOutcome outcome = run(subset, *job);
    if (outcome.tree) best = cheaper(best, outcome.tree);
    cutoff = std::min(cutoff, best->cost);
    dearest_sides = std::max(dearest_sides, outcome.left.overall + outcome.right.overall);
    frontier.report(job->id, std::move(outcome));
  }
  return {std::move(best), frontier.bounds_by_root(), dearest_sides};
}

template <typename PassType>
CutOutcome SolverWith<PassType>::run(const Subset& subset, const CutJob& job) {
  const int depth = std::max(job.left.shape.depth(), job.right.shape.depth());
  while (std::ssize(benches_) <= depth) benches_.emplace_back(objective_);
  Bench& bench = benches_[depth];
  // Each round that finds a tree which the other rows refute makes more rows hard.
  for (CutJob again = job;;) {
    const Subset& rows = bench.hard.rows_for(subset, {job.feature, job.rank}, job.sides_cutoff);
    CutOutcome outcome = solve_sides(rows, again, bench);
    if (!outcome.tree || !bench.hard.learn_from(*outcome.tree)) return outcome;
    outcome.tree = nullptr;
    if (stop_.stopped()) return outcome;
    again.left.known = std::move(outcome.left);
    again.right.known = std::move(outcome.right);
  }
}

template <typename PassType>
CutOutcome SolverWith<PassType>::solve_sides(const Subset& subset, const CutJob& job,
                                             Bench& bench) {
  ++cuts_solved_;
  const bool has_neighbours = job.lowest_rank != job.highest_rank;
  const bool has_ghosts = has_neighbours && objective_.min_leaf > 1;
  if (has_ghosts) {
    splitter_.split_with_ghosts(subset, job.feature, job.lowest_rank, job.rank, job.highest_rank,
                                bench.left, bench.right);
  } else {
    splitter_.split(subset, job.feature, job.rank, bench.left, bench.right);
  }

  const Solution left = sketch(bench.left, job.left.shape, job.left.cutoff, job.left.known);
  const Cost enough = has_neighbours ? job.right.cutoff : job.sides_cutoff - left.bounds.overall;
  const Solution right = sketch(bench.right, job.right.shape, enough, job.right.known);
  const Cost sides_bound = left.bounds.overall + right.bounds.overall;
  CutOutcome outcome{left.bounds, right.bounds, objective_.split_cost + sides_bound, nullptr};
  if (!has_ghosts && left.tree->cost + right.tree->cost < job.sides_cutoff) {
    outcome.tree = make_split(job.feature, job.rank, complete(objective_, bench.left, left.tree),
                              complete(objective_, bench.right, right.tree), objective_.split_cost);
  } else if (has_ghosts && sides_bound < job.sides_cutoff) {
    // Those trees may owe their leaf sizes to ghosts, so the cut is solved again by itself.
    const CutOutcome own =
        run(subset, {job.id,
                     job.feature,
                     job.rank,
                     job.rank,
                     job.rank,
                     job.sides_cutoff,
                     {job.left.shape, job.sides_cutoff - right.bounds.overall, left.bounds},
                     {job.right.shape, job.sides_cutoff, right.bounds}});
    outcome.bound = own.bound;
    outcome.tree = own.tree;
  }
  return outcome;
}

}  // namespace

std::unique_ptr<Solver> solver_for(const Misclassification& objective, StopSignal& stop) {
  return std::make_unique<SolverWith<ClassPass>>(objective, stop);
}

std::unique_ptr<Solver> solver_for(const SquaredError& objective, StopSignal& stop) {
  return std::make_unique<SolverWith<SquaredPass>>(objective, stop);
}

}  // namespace certree
