#pragma once

#include <cmath>
#include <deque>

#include "core/invariants.hpp"
#include "exact/depth_two.hpp"
#include "exact/greedy.hpp"
#include "exact/solver.hpp"
#include "exact/soundness.hpp"
#include "exact/subproblem.hpp"

namespace certree {

// Branch and bound. Once the root's cut is fixed, its sides are independent problems one level
// shallower. Depths one and two have searches of their own. Deeper trees try the cuts of few-valued
// columns one by one, and the others through a frontier. Every solve goes through the store.
template <Objective O>
class RecursiveSolver final : public Solver {
 public:
  RecursiveSolver(const O& objective, StopSignal& stop, SubsetStore& store)
      : objective_(objective),
        stop_(stop),
        subproblems_(objective, store),
        splitter_(objective.data),
        counter_(objective, stop),
        depth_two_(objective, stop),
        given_(objective.data) {}

  Solution solve(const Subset& subset, Shape shape, Cost cutoff, Bounds known) override {
    CERTREE_ASSERT(subset.is_consistent() && std::ssize(known.by_root) == subset.features());
    // A caller rules a root out with an infinite bound, yet a greedy tree may still start with it.
    const bool has_all_roots = std::ranges::count(known.by_root, kUnreachable) == 0;
    given_.assign(subset);
    Problem problem = subproblems_.recall(given_, shape, cutoff);
    problem.has_any_depth &= has_all_roots;
    problem.stands_alone = has_all_roots;
    Solution solution = sketch(problem, cutoff, std::move(known));
    solution.tree = complete(given_, solution.tree);
    CERTREE_ASSERT(
        is_sound(objective_, subset, *solution.tree, has_all_roots ? solution.bounds.overall : 0));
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
    given_.assign(subset);
    return frontier_for(given_, shape, cutoff, known_by_root, kNoLightSide);
  }

  CutOutcome run(const Subset& subset, const CutJob& job) override {
    const Descent below(*this);
    // If the tree loses on rows that the filter left out, the filter takes some of them in and the
    // job runs again. Adding rows never lowers a cost, so the bounds found so far still hold.
    for (CutJob again = job;;) {
      const Subset& rows =
          below.level.filter.rows_for(subset, {job.feature, job.rank}, job.sides_cutoff);
      CutOutcome outcome = solve_sides(rows, &rows == &subset, again, below.level.sides);
      if (!outcome.tree || !below.level.filter.learn_from(*outcome.tree)) {
        CERTREE_ASSERT(!outcome.tree || is_sound(objective_, subset, *outcome.tree, outcome.bound));
        return outcome;
      }
      outcome.tree = nullptr;
      if (stop_.stopped()) return outcome;
      again.left.known = std::move(outcome.left);
      again.right.known = std::move(outcome.right);
    }
  }

  std::uint64_t cuts_solved() const override { return cuts_solved_; }
  std::uint64_t scans() const override { return depth_two_.scans() + counter_.scans(); }

 private:
  using Problem = Subproblem<O>;
  static constexpr Cost kNoLightSide = -1;

  // The memory that the cuts at one level of the recursion reuse.
  struct Level {
    Level(const O& objective, Splitter& splitter) : sides(objective, splitter), filter(objective) {}

    Sides sides;
    O::RowFilter filter;
  };

  // Holds the next level for as long as it lives.
  struct Descent {
    explicit Descent(RecursiveSolver& solver)
        : in_use(solver.levels_in_use_), level(next(solver)) {}
    Descent(const Descent&) = delete;
    ~Descent() { --in_use; }

    static Level& next(RecursiveSolver& solver) {
      if (solver.levels_in_use_ == solver.levels_.size()) {
        solver.levels_.emplace_back(solver.objective_, solver.splitter_);
      }
      return solver.levels_[solver.levels_in_use_++];
    }

    std::size_t& in_use;
    Level& level;
  };

  SolveStart start_from(const O::Summary& summary, Shape shape, Cost cutoff, Bounds known) const {
    CERTREE_ASSERT(summary.leaf_cost() >= 0 && summary.unavoidable >= 0 && known.overall >= 0);
    known.overall = std::max(known.overall, objective_.floor(summary, shape));
    for (Cost& bound : known.by_root) bound = std::max(bound, known.overall);
    cutoff = std::min(cutoff, summary.leaf_cost());

    // Depths at which the penalty bound reaches the cutoff are skipped.
    Cost deeper_bound = kUnreachable;
    int depth = shape.depth();
    const auto least_cost = [&] {
      return least_cost_at(depth, summary.unavoidable, objective_.split_cost);
    };
    for (; depth > 1 && least_cost() >= cutoff; --depth) deeper_bound = least_cost();
    return {{depth, shape.leaves()}, cutoff, summary.leaf_cost(), deeper_bound, std::move(known)};
  }

  // Like `solve`, but the tree may be a sketch, because most trees are never needed in full. Bounds
  // by root may be left empty if none are known.
  Solution sketch(Problem& problem, Cost cutoff, Bounds known = {}) {
    known.overall = std::max(known.overall, problem.known.bound);
    known.by_root.resize(std::size_t(objective_.data.features()));
    SolveStart start = start_from(problem.summary, problem.shape, cutoff, std::move(known));
    if (problem.known.best) return {std::move(start.known), problem.known.best};
    if (start.is_closed() || stop_.stopped()) {
      return {std::move(start.known), make_leaf(start.leaf_cost)};
    }
    RootSearch found =
        start.shape.depth() <= 2 ? search_shallow(problem, start) : search_deep(problem, start);
    Solution solution = conclude(std::move(start), std::move(found));
    const bool is_optimal = !stop_.stopped() && solution.tree->cost < cutoff;
    problem.known = {solution.bounds.overall, is_optimal ? solution.tree : nullptr};
    subproblems_.remember(problem);
    return solution;
  }

  Tree complete(NodeRows& rows, const Tree& tree) {
    if (tree->is_leaf()) return tree;
    return counter_.is_complete() ? counter_.complete(rows, tree)
                                  : objective_.complete(rows.sorted(), tree);
  }

  RootSearch search_shallow(Problem& problem, const SolveStart& start) {
    RootSearch counted{make_leaf(start.leaf_cost), start.known.by_root};
    counter_.search(problem.rows, problem.summary, start.shape, start.cutoff, counted);
    if (counter_.is_complete() || std::ranges::min(counted.by_root) >= start.cutoff) return counted;

    const Subset& subset = problem.rows.sorted();
    if (start.shape.depth() == 1) {
      return objective_.search_depth_one(subset, problem.summary, start.cutoff, counted.by_root,
                                         stop_);
    }
    return depth_two_.run(subset, problem.summary, start.shape, start.cutoff, counted.by_root);
  }

  // A tree to beat: the best of depth two where that is the quicker to find, or else a greedy one.
  Tree first_tree(Problem& problem, const SolveStart& start) {
    if (!counter_.is_complete() && !problem.has_any_depth) {
      return grow_greedy(objective_, splitter_, problem.rows.sorted(), start.shape, stop_);
    }
    Problem shallow = subproblems_.recall(problem.rows, {2, start.shape.leaves()}, start.cutoff);
    return complete(problem.rows, sketch(shallow, start.cutoff).tree);
  }

  RootSearch search_deep(Problem& problem, const SolveStart& start) {
    RootSearch found{first_tree(problem, start), start.known.by_root};
    if (found.tree->cost <= start.known.overall) return found;
    // A depth limit that cannot bind is handed down as it is, so that it binds nowhere below.
    const Shape shape = problem.has_any_depth ? problem.shape : start.shape;
    // Light-side bound: if one side's rows can add no more than a split costs, a tree is no worse
    // with the other side's subtree in its place. Skipping such cuts voids the bounds by root, so
    // it is done only in sparse trees, where those are of little use.
    const Cost light_side = problem.has_any_depth ? objective_.split_cost : kNoLightSide;
    search_tests(problem.rows, shape, start.cutoff, light_side, found);
    if (!objective_.tests.covers_all())
      search_cuts(problem.rows, shape, start.cutoff, light_side, found);
    if (problem.has_any_depth) {
      std::ranges::fill(found.by_root, std::min(std::ranges::min(found.by_root), start.leaf_cost));
    }
    return found;
  }

  // Tries each cut of the few-valued columns at the root, and raises those columns' bounds.
  void search_tests(NodeRows& rows, Shape shape, Cost cutoff, Cost light_side, RootSearch& found) {
    const BinaryTests& tests = objective_.tests;
    const Descent below(*this);
    Sides& sides = below.level.sides;
    std::vector<Cost> bounds = tests.least_by_test(found.by_root);
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      const BinaryTests::Test& test = tests.distinct()[i];
      const Cost known = std::exchange(bounds[i], kUnreachable);
      sides.divide(rows, test);
      if (!objective_.allows_sides(sides.left.size(), rows.size())) continue;
      const RowSet& smaller =
          (sides.left.size() < sides.right.size() ? sides.left : sides.right).set();
      if (light_side > 0 && objective_.most_added_by(smaller, smaller, RowSet::kBoth) <= light_side)
        continue;
      for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
        cutoff = std::min(cutoff, found.tree->cost);
        const bool is_open = known < cutoff && stop_.allows_scan();
        const Cost bound =
            is_open ? solve_test(sides, test.cut, shape.sides(allotment), cutoff, found) : 0;
        bounds[i] = std::min(bounds[i], std::max(known, bound));
      }
    }
    tests.raise_by_feature(bounds, found.by_root);
  }

  // Returns a bound on the trees that start with the cut, and keeps one that beats the cutoff.
  Cost solve_test(Sides& sides, RankCut cut, std::pair<Shape, Shape> shapes, Cost cutoff,
                  RootSearch& found) {
    ++cuts_solved_;
    const Cost sides_cutoff = cutoff - objective_.split_cost;
    Problem left = subproblems_.recall(sides.left, shapes.first, sides_cutoff);
    Problem right =
        subproblems_.recall(sides.right, shapes.second, sides_cutoff - left.known.bound);
    if (solve_in_turn(left, right, sides_cutoff)) {
      found.tree = make_split(cut.feature, cut.rank, complete(sides.left, left.known.best),
                              complete(sides.right, right.known.best), objective_.split_cost);
    }
    const Cost bound = left.known.bound + right.known.bound;
    found.highest_sides_bound = std::max(found.highest_sides_bound, bound);
    return objective_.split_cost + bound;
  }

  // In a sparse tree the time of a solve grows steeply with its cutoff, not with its rows.
  static bool are_sparse(const Problem& left, const Problem& right) {
    return left.has_any_depth && right.has_any_depth &&
           std::max(left.shape.depth(), right.shape.depth()) > 2;
  }

  // Solves each side only below what the other's bound leaves. True if their trees beat the cutoff.
  // The costlier side is the likelier to rule the cut out alone, so it goes first. Among sparse
  // trees the cheaper one does, as that lowers the costlier one's cutoff.
  bool solve_in_turn(Problem& left, Problem& right, Cost sides_cutoff) {
    const auto solves = [&](Problem& side, const Problem& other) {
      const Cost cutoff = sides_cutoff - other.known.bound;
      if (side.known.bound >= cutoff) return false;
      Solution solution = sketch(side, cutoff);
      if (solution.tree->cost >= cutoff) return false;
      side.known.best = std::move(solution.tree);
      return true;
    };
    const bool is_left_costlier = left.summary.leaf_cost() >= right.summary.leaf_cost();
    const bool solved = is_left_costlier != are_sparse(left, right)
                            ? solves(left, right) && solves(right, left)
                            : solves(right, left) && solves(left, right);
    return solved && left.known.best->cost + right.known.best->cost < sides_cutoff;
  }

  // The tests have left no root of theirs below the cutoff, so the frontier passes over those.
  void search_cuts(NodeRows& rows, Shape shape, Cost cutoff, Cost light_side, RootSearch& found) {
    cutoff = std::min(cutoff, found.tree->cost);
    Frontier frontier = frontier_for(rows, shape, cutoff, found.by_root, light_side);
    while (!stop_.stopped()) {
      const std::optional<CutJob> job = frontier.take(cutoff);
      if (!job) break;
      CutOutcome outcome = run(rows.sorted(), *job);
      if (outcome.tree) found.tree = cheaper(found.tree, outcome.tree);
      cutoff = std::min(cutoff, found.tree->cost);
      frontier.report(job->id, std::move(outcome));
    }
    const Cost highest_of_tests = found.highest_sides_bound;
    found = frontier.result(std::move(found.tree));
    found.highest_sides_bound = std::max(found.highest_sides_bound, highest_of_tests);
  }

  Frontier frontier_for(NodeRows& rows, Shape shape, Cost cutoff, const std::vector<Cost>& known,
                        Cost light_side) {
    // Only the level bound needs the best tree of one level less, so it is solved only for that.
    // Where the depth limit cannot bind, that would be this same problem again.
    Bounds below_root{0, std::vector<Cost>(known.size())};
    for (Feature root = 0; root < std::ssize(known) && !objective_.most_added.empty(); ++root) {
      if (!objective_.data.by_level(root) || known[root] >= cutoff) continue;
      Problem shallower = subproblems_.recall(rows, shape.below_root(), kUnreachable);
      if (!shallower.has_any_depth) below_root = sketch(shallower, kUnreachable).bounds;
      break;
    }
    return {objective_, rows.sorted(), shape, cutoff, known, std::move(below_root), light_side};
  }

  // How far above its own cut's need a side is worth solving, to rule out the neighbouring cuts. In
  // a sparse tree that is half a split, and less where a column's cuts lie many rows apart.
  Cost reach_for_neighbours(const CutJob& job, bool is_sparse) const {
    if (job.lowest_rank == job.highest_rank) return 0;
    if (!is_sparse) return kUnreachable;
    const double cuts_per_row =
        double(objective_.tests.cuts_of(job.feature)) / objective_.data.rows();
    return objective_.split_cost / 2 * cuts_per_row;
  }

  // The job's known bounds are about all its rows, of which a filter may have left only some.
  CutOutcome solve_sides(const Subset& subset, bool has_all_rows, const CutJob& job, Sides& sides) {
    ++cuts_solved_;
    sides.divide(subset, {job.feature, job.rank}, job.lowest_rank, job.highest_rank);
    Problem on_left = subproblems_.recall(sides.left, job.left.shape, job.left.cutoff);
    Problem on_right = subproblems_.recall(sides.right, job.right.shape, job.right.cutoff);
    on_left.stands_alone = on_right.stands_alone = has_all_rows;
    on_left.known.bound = std::max(on_left.known.bound, job.left.known.overall);
    on_right.known.bound = std::max(on_right.known.bound, job.right.known.overall);
    const bool is_sparse = are_sparse(on_left, on_right);
    if (is_sparse) solve_in_turn(on_left, on_right, job.sides_cutoff);
    const Cost reach = job.sides_cutoff + reach_for_neighbours(job, is_sparse);
    const Solution left =
        sketch(on_left, std::min(job.left.cutoff, reach - on_right.known.bound), job.left.known);
    const Solution right =
        sketch(on_right, std::min(job.right.cutoff, reach - left.bounds.overall), job.right.known);
    CERTREE_ASSERT(left.bounds.overall >= job.left.known.overall);
    CERTREE_ASSERT(right.bounds.overall >= job.right.known.overall);

    CutOutcome outcome = job.join_sides(objective_, left, right);
    if (outcome.needs_solve_without_ghosts) {
      const CutOutcome own = run(subset, job.without_ghosts(left.bounds, right.bounds));
      return {left.bounds, right.bounds, own.bound, own.tree};
    }
    if (outcome.tree) {
      outcome.tree = make_split(job.feature, job.rank, complete(sides.left, left.tree),
                                complete(sides.right, right.tree), objective_.split_cost);
    }
    return outcome;
  }

  const O& objective_;
  StopSignal& stop_;
  Subproblems<O> subproblems_;
  Splitter splitter_;
  O::Counter counter_;
  DepthTwoSearch<O> depth_two_;
  NodeRows given_;  // the rows of a call from outside
  std::deque<Level> levels_;
  std::size_t levels_in_use_ = 0;
  std::uint64_t cuts_solved_ = 0;
};

}  // namespace certree
