#pragma once

#include <cmath>
#include <deque>

#include "core/invariants.hpp"
#include "exact/depth_two.hpp"
#include "exact/greedy.hpp"
#include "exact/recent_subsets.hpp"
#include "exact/solver.hpp"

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
        store_(store),
        splitter_(objective.data),
        counter_(objective, stop),
        row_floor_(objective),
        depth_two_(objective, stop),
        given_(objective.data) {}

  Solution solve(const Subset& subset, Shape shape, Cost cutoff, Bounds known) override {
    CERTREE_ASSERT(subset.is_consistent() && std::ssize(known.by_root) == subset.features());
    // A caller rules a root out with an infinite bound, yet a greedy tree may still start with it.
    const bool has_all_roots = std::ranges::count(known.by_root, kUnreachable) == 0;
    given_.assign(subset);
    Subproblem problem = recall(given_, shape, cutoff);
    Solution solution = sketch(problem, cutoff, std::move(known), has_all_roots);
    solution.tree = complete(given_, solution.tree);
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
    given_.assign(subset);
    return frontier_for(given_, shape, cutoff, known_by_root, -1);
  }

  CutOutcome run(const Subset& subset, const CutJob& job) override {
    const Descent below(*this);
    // If the tree loses on rows that the filter left out, the filter takes some of them in and the
    // job runs again. Adding rows never lowers a cost, so the bounds found so far still hold.
    for (CutJob again = job;;) {
      const Subset& rows =
          below.level.filter.rows_for(subset, {job.feature, job.rank}, job.sides_cutoff);
      CutOutcome outcome = solve_sides(rows, again, below.level.sides);
      if (!outcome.tree || !below.level.filter.learn_from(*outcome.tree)) {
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
  std::uint64_t scans() const override { return depth_two_.scans() + counter_.scans(); }

 private:
  // The memory that the cuts at one level of the recursion reuse.
  struct Level {
    Level(const O& objective, Splitter& splitter) : sides(objective, splitter), filter(objective) {}

    Sides sides;
    O::RowFilter filter;
  };

  // Holds the next level for as long as it lives.
  struct Descent {
    explicit Descent(RecursiveSolver& solver) : in_use(solver.levels_in_use_), level(next(solver)) {}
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

  // Some rows and a shape, with what is known of their best tree before any cut is tried.
  struct Subproblem {
    NodeRows& rows;
    Shape shape;
    O::Summary summary;
    bool has_any_depth;  // whether no tree that pays for its splits can reach the depth limit
    SubsetStore::Key key{};
    SubsetStore::Finding known{};
  };

  RecentSubsets& recent(Shape shape) {
    while (std::ssize(recent_) <= shape.depth()) recent_.emplace_back(objective_);
    return recent_[shape.depth()];
  }

  O::Summary summarize(NodeRows& rows) const {
    if constexpr (requires { objective_.summarize(rows); }) {
      return objective_.summarize(rows);
    } else {
      return objective_.summarize(rows.listed());
    }
  }

  // Collects the cheap bounds, cheapest first, until one of them reaches the cutoff.
  Subproblem recall(NodeRows& rows, Shape shape, Cost cutoff) {
    Subproblem problem{rows, shape, summarize(rows), false};
    const Cost leaf = problem.summary.leaf_cost();
    SubsetStore::Finding& known = problem.known;
    known.bound = objective_.floor(problem.summary, shape);
    if (known.bound >= leaf) return problem;

    problem.has_any_depth = least_cost(problem.summary, shape.depth() + 1) >= leaf;
    problem.key =
        store_.key(rows.set(), problem.has_any_depth ? INT_MAX : shape.depth(), shape.leaves());
    const SubsetStore::Finding stored = store_.find(problem.key);
    known = {std::max(known.bound, stored.bound), stored.best};
    cutoff = std::min(cutoff, leaf);
    if (known.best || known.bound >= cutoff) return problem;

    known.bound = recent(shape).raise(known.bound, rows, shape);
    if (known.bound < cutoff && stored.bound == 0 && shape.depth() > 2) {
      const Cost floor = row_floor_.bound(rows, problem.summary, shape, leaf);
      if (floor > known.bound) store_.add(problem.key, {known.bound = floor, nullptr});
    }
    return problem;
  }

  // Penalty bound: a tree of depth d has at least d splits, and loses what no tree can avoid.
  Cost least_cost(const O::Summary& summary, int depth) const {
    return summary.unavoidable + objective_.split_cost * depth;
  }

  SolveStart start_from(const O::Summary& summary, Shape shape, Cost cutoff, Bounds known) const {
    CERTREE_ASSERT(summary.leaf_cost() >= 0 && summary.unavoidable >= 0 && known.overall >= 0);
    known.overall = std::max(known.overall, objective_.floor(summary, shape));
    for (Cost& bound : known.by_root) bound = std::max(bound, known.overall);
    cutoff = std::min(cutoff, summary.leaf_cost());

    // Depths at which the penalty bound reaches the cutoff are skipped.
    Cost deeper_bound = kUnreachable;
    int depth = shape.depth();
    for (; depth > 1 && least_cost(summary, depth) >= cutoff; --depth) {
      deeper_bound = least_cost(summary, depth);
    }
    return {{depth, shape.leaves()}, cutoff, summary.leaf_cost(), deeper_bound, std::move(known)};
  }

  // Like `solve`, but the tree may be a sketch, because most trees are never needed in full. Bounds
  // by root may be left empty if none are known. A solve that lacks some roots is not remembered.
  Solution sketch(Subproblem& problem, Cost cutoff, Bounds known, bool has_all_roots = true) {
    known.overall = std::max(known.overall, problem.known.bound);
    known.by_root.resize(std::size_t(objective_.data.features()));
    SolveStart start = start_from(problem.summary, problem.shape, cutoff, std::move(known));
    if (problem.known.best) return {std::move(start.known), problem.known.best};
    if (start.is_closed() || stop_.stopped()) {
      return {std::move(start.known), make_leaf(start.leaf_cost)};
    }
    RootSearch found = start.shape.depth() <= 2 ? search_shallow(problem, start)
                                                : search_deep(problem, start);
    Solution solution = conclude(std::move(start), std::move(found));
    if (problem.has_any_depth) std::ranges::fill(solution.bounds.by_root, solution.bounds.overall);
    if (has_all_roots) {
      const bool is_optimal = !stop_.stopped() && solution.tree->cost < cutoff;
      store_.add(problem.key, {solution.bounds.overall, is_optimal ? solution.tree : nullptr});
      recent(problem.shape).add(problem.rows, problem.shape, solution.bounds.overall);
    }
    return solution;
  }

  Solution sketch(NodeRows& rows, Shape shape, Cost cutoff) {
    Subproblem problem = recall(rows, shape, cutoff);
    return sketch(problem, cutoff, {});
  }

  Tree complete(NodeRows& rows, const Tree& tree) {
    if (tree->is_leaf()) return tree;
    return counter_.is_complete() ? counter_.complete(rows, tree)
                                  : objective_.complete(rows.sorted(), tree);
  }

  RootSearch search_shallow(Subproblem& problem, const SolveStart& start) {
    RootSearch counted{make_leaf(start.leaf_cost), start.known.by_root};
    counter_.search(problem.rows, problem.summary, start.shape, start.cutoff, counted);
    if (counter_.is_complete() || std::ranges::min(counted.by_root) >= start.cutoff) return counted;

    const Subset& subset = problem.rows.sorted();
    if (start.shape.depth() == 1) {
      return objective_.search_depth_one(subset, problem.summary, start.cutoff, counted.by_root, stop_);
    }
    return depth_two_.run(subset, problem.summary, start.shape, start.cutoff, counted.by_root);
  }

  RootSearch search_deep(Subproblem& problem, const SolveStart& start) {
    NodeRows& rows = problem.rows;
    // Sides that keep a depth limit which cannot bind share one place in the store.
    const Shape shape = problem.has_any_depth ? problem.shape : start.shape;
    RootSearch found{problem.has_any_depth && KNOB(NOSH,0) ? make_leaf(start.leaf_cost) : counter_.is_complete() || (KNOB(NOGREEDY,1) && problem.has_any_depth)
                         ? complete(rows, sketch(rows, Shape(2, shape.leaves()), start.cutoff).tree)
                         : grow_greedy(objective_, splitter_, rows.sorted(), start.shape, stop_),
                     start.known.by_root};
    if (found.tree->cost <= start.known.overall) return found;
    search_tests(rows, shape, start.cutoff, found);
    if (objective_.tests.covers_all()) return found;

    // The tests have left no root of theirs below the cutoff, so the frontier passes over those.
    Cost cutoff = std::min(start.cutoff, found.tree->cost);
    Frontier frontier = frontier_for(rows, shape, cutoff, found.by_root, problem.has_any_depth ? objective_.split_cost * KNOB(LIGHT,1) : -1);
    while (!stop_.stopped()) {
      const std::optional<CutJob> job = frontier.take(cutoff);
      if (!job) break;
      CutOutcome outcome = run(rows.sorted(), *job);
      if (outcome.tree) found.tree = cheaper(found.tree, outcome.tree);
      cutoff = std::min(cutoff, found.tree->cost);
      frontier.report(job->id, std::move(outcome));
    }
    RootSearch all = frontier.result(std::move(found.tree));
    all.highest_sides_bound = std::max(all.highest_sides_bound, found.highest_sides_bound);
    return all;
  }

  Frontier frontier_for(NodeRows& rows, Shape shape, Cost cutoff, const std::vector<Cost>& known, Cost light_side) {
    // Only the level bound needs the best tree of one level less, so it is solved only for that.
    // Where the depth limit cannot bind, that would be this same problem again.
    Bounds below_root{0, std::vector<Cost>(known.size())};
    for (Feature root = 0; root < std::ssize(known) && !objective_.most_added.empty(); ++root) {
      if (!objective_.data.by_level(root) || known[root] >= cutoff) continue;
      Subproblem shallower = recall(rows, shape.below_root(), kUnreachable);
      if (!shallower.has_any_depth) below_root = sketch(shallower, kUnreachable, {}).bounds;
      break;
    }
    return {objective_, rows.sorted(), shape, cutoff, known, std::move(below_root), light_side};
  }

  // Tries each cut of the few-valued columns at the root, and raises those columns' bounds.
  void search_tests(NodeRows& rows, Shape shape, Cost cutoff, RootSearch& found) {
    const BinaryTests& tests = objective_.tests;
    const Descent below(*this);
    Sides& sides = below.level.sides;
    std::vector<Cost> bounds(tests.distinct().size(), kUnreachable);
    for (Feature feature = 0; feature < objective_.data.features(); ++feature) {
      for (const std::uint32_t test : tests.tests_of(feature)) {
        bounds[test] = std::min(bounds[test], found.by_root[feature]);
      }
    }
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      const RankCut cut = tests.distinct()[i].cut;
      const Cost known = std::exchange(bounds[i], kUnreachable);
      sides.divide(rows, tests.distinct()[i]);
      if (!objective_.allows_sides(sides.left.size(), rows.size())) continue;
      for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
        cutoff = std::min(cutoff, found.tree->cost);
        const bool is_open = known < cutoff && stop_.allows_scan();
        const Cost bound = is_open ? solve_test(sides, cut, shape.sides(allotment), cutoff, found) : 0;
        bounds[i] = std::min(bounds[i], std::max(known, bound));
      }
    }
    for (Feature feature = 0; feature < objective_.data.features(); ++feature) {
      if (!tests.covers(feature)) continue;
      Cost bound = kUnreachable;
      for (const std::uint32_t test : tests.tests_of(feature)) bound = std::min(bound, bounds[test]);
      found.by_root[feature] = std::max(found.by_root[feature], bound);
    }
  }

  bool solve_both(Subproblem& left, Subproblem& right, Cost sides_cutoff) {
    const bool sparse = left.shape.depth() > 30;
    const bool is_left_first = (left.summary.leaf_cost() >= right.summary.leaf_cost()) != (sparse && KNOB(SMALL,1));
    Subproblem &first = is_left_first ? left : right, &second = is_left_first ? right : left;
    const auto solves = [&](Subproblem& side, Cost own_cutoff) {
      if (side.known.bound >= own_cutoff) return false;
      Solution solution = sketch(side, own_cutoff, {});
      const bool is_solved = solution.tree->cost < own_cutoff;
      side.known = {solution.bounds.overall, is_solved ? std::move(solution.tree) : nullptr};
      return is_solved;
    };
    if (sparse && KNOB(SHARE,0)) {
      const Cost deficit = sides_cutoff - left.known.bound - right.known.bound;
      const Cost a = first.summary.leaf_cost() - first.known.bound, b = second.summary.leaf_cost() - second.known.bound;
      if (deficit > 0 && a > 0) {
        solves(first, first.known.bound + std::ceil(deficit * std::min(1.0, KNOB(SHARE,0) * a / (a + b))));
        solves(second, sides_cutoff - first.known.bound);
      }
    }
    return solves(first, sides_cutoff - second.known.bound) && solves(second, sides_cutoff - first.known.bound) &&
           left.known.best->cost + right.known.best->cost < sides_cutoff;
  }

  // Returns a bound on the trees that start with the cut, and keeps one that beats the cutoff.
  Cost solve_test(Sides& sides, RankCut cut, std::pair<Shape, Shape> shapes, Cost cutoff,
                  RootSearch& found) {
    ++cuts_solved_;
    const Cost sides_cutoff = cutoff - objective_.split_cost;
    Subproblem left = recall(sides.left, shapes.first, sides_cutoff);
    Subproblem right = recall(sides.right, shapes.second, sides_cutoff - left.known.bound);
    if (shapes.first.depth() > 30 && KNOB(LIGHT,1) && std::min(sides.left.size(), sides.right.size()) <= objective_.split_cost) return kUnreachable;
    if (solve_both(left, right, sides_cutoff)) {
      found.tree = make_split(cut.feature, cut.rank, complete(sides.left, left.known.best),
                              complete(sides.right, right.known.best), objective_.split_cost);
    }
    const Cost bound = left.known.bound + right.known.bound;
    found.highest_sides_bound = std::max(found.highest_sides_bound, bound);
    return objective_.split_cost + bound;
  }

  CutOutcome solve_sides(const Subset& subset, const CutJob& job, Sides& sides) {
    ++cuts_solved_;
    sides.divide(subset, {job.feature, job.rank}, job.lowest_rank, job.highest_rank);
    Subproblem on_left = recall(sides.left, job.left.shape, job.left.cutoff);
    Subproblem on_right = recall(sides.right, job.right.shape, job.right.cutoff);
    if (job.left.shape.depth() > 30) {
      on_left.known.bound = std::max(on_left.known.bound, job.left.known.overall);
      on_right.known.bound = std::max(on_right.known.bound, job.right.known.overall);
      solve_both(on_left, on_right, job.sides_cutoff + KNOB(EXTRA,0) * objective_.split_cost);
    }
    // With no neighbours to bound, a side matters only below what the other side leaves.
    const bool has_neighbours = job.lowest_rank != job.highest_rank;
    const auto cutoff_of = [&](const CutJob::Side& side, Cost other) {
      if (has_neighbours && side.shape.depth() > 30) return std::min(side.cutoff, job.sides_cutoff - other + std::floor(KNOB(OVER,0.5) * objective_.split_cost * objective_.tests.cuts_of(job.feature) / objective_.data.rows()));
      return has_neighbours ? side.cutoff : std::min(side.cutoff, job.sides_cutoff - other);
    };
    Solution left = sketch(on_left, cutoff_of(job.left, std::max(on_right.known.bound, job.right.known.overall)), job.left.known);
    Solution right = sketch(on_right, cutoff_of(job.right, left.bounds.overall), job.right.known);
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
  SubsetStore& store_;
  Splitter splitter_;
  O::Counter counter_;
  O::RowFloor row_floor_;
  DepthTwoSearch<O> depth_two_;
  NodeRows given_;  // the rows of a call from outside
  std::deque<Level> levels_;
  std::size_t levels_in_use_ = 0;
  std::deque<RecentSubsets> recent_;  // by depth
  std::uint64_t cuts_solved_ = 0;
};

}  // namespace certree
