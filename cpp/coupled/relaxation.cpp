#include "coupled/relaxation.hpp"

#include <queue>

namespace certree {
namespace {

// The cuts from `first` to `last` of a list, with bounds on their left and their right subtrees.
struct OpenCuts {
  Cost least;  // of both together
  std::shared_ptr<const Bounds> left, right;
  std::size_t first, last;
  bool is_solved;  // whether it is one cut, and the bounds are its own

  bool operator>(const OpenCuts& other) const {
    return std::pair(least, first) > std::pair(other.least, other.first);
  }
};

// The solver's rounding can leave its bound just below the cutoff that it was given.
constexpr double kPastCutoff = 1 + 1e-9;

}  // namespace

LeafSums Relaxation::total_of(const Subset& subset) const {
  LeafSums total;
  for (const Entry entry : subset.column(0)) total.add(problem_.sums[entry.row]);
  return total;
}

// A stump against its column's direction is never better than a leaf, so it is left out.
// Each column's bound covers the leaf too, since a stump may be one on fewer rows.
void Relaxation::raise_by_stumps(BoundedRows& node, Cost cutoff) const {
  const LeafKind kind = problem_.kind;
  const LeafSums total = total_of(node.rows);
  const Cost leaf = least_cost(kind, total);
  for (Feature feature = 0; feature < node.rows.features(); ++feature) {
    if (!may_start_with(node, feature, std::min(cutoff, leaf))) continue;
    if (!stop_.allows_scan()) return;
    const ColumnOrder& column = space_[feature];
    Cost best = kUnreachable;
    const auto visit = [&](GapCut cut, const LeafSums& left) {
      if (!allows_sides(left, total)) return;
      const LeafSums right = total.without(left);
      best = std::min(best, !column.couples(cut) ? least_cost(kind, left) + least_cost(kind, right)
                            : column.direction > 0 ? least_cost_in_order(kind, left, right)
                                                   : least_cost_in_order(kind, right, left));
    };
    if (leaf > problem_.split_cost) for_each_cut(node.rows, feature, [](Row) {}, visit, [] {});
    node.known.by_root[feature] = std::min(leaf, best + problem_.split_cost) * problem_.units;
  }
  node.known.overall = std::ranges::min(node.known.by_root);
}

// The search for classes adds costs exactly, for which its cutoff must be a whole number too.
Cost Relaxation::solver_cutoff(Cost cutoff) const {
  cutoff *= problem_.units * kPastCutoff;
  return problem_.kind == LeafKind::kClass ? std::ceil(cutoff) : cutoff;
}

void Relaxation::raise_bounds(BoundedRows& node, Shape shape, Cost cutoff) {
  if (bound_on(node) >= cutoff) return;
  if (shape.depth() == 1) return raise_by_stumps(node, cutoff);
  node.known = problem_.solver.solve(node.rows, shape, solver_cutoff(cutoff), node.known).bounds;
}

// A solve shows of the other roots only that they are no better than the best. One that is held to
// a single root shows whether that root reaches the cutoff.
void Relaxation::raise_root(BoundedRows& node, Shape shape, Feature root, Cost cutoff) {
  Cost& bound = node.known.by_root[root];
  Bounds alone{node.known.overall, std::vector(node.known.by_root.size(), kUnreachable)};
  alone.by_root[root] = bound;
  bound =
      problem_.solver.solve(node.rows, shape, solver_cutoff(cutoff), alone).bounds.by_root[root];
}

std::vector<GapCut> Relaxation::cuts_of(const Subset& subset, Feature feature, Shape shape,
                                        const LeafSums& total) const {
  std::vector<GapCut> cuts;
  const auto visit = [&](GapCut cut, const LeafSums& left) {
    const bool is_tried = shape.depth() <= shortlist_.free_depth || shortlist_.has(cut);
    if (is_tried && allows_sides(left, total)) cuts.push_back(cut);
  };
  for_each_cut(subset, feature, [](Row) {}, visit, [] {});
  return cuts;
}

// Every cut between a and b costs at least the bound on a's left side plus that on b's right side.
void Relaxation::for_each_promising_cut(BoundedRows& node, Shape shape,
                                        const std::function<Cost()>& budget,
                                        const CutVisitor& visit) {
  const Subset& subset = node.rows;
  std::vector<GapCut> cuts;
  std::priority_queue<OpenCuts, std::vector<OpenCuts>, std::greater<>> open;
  const LeafSums total = total_of(subset);
  const auto none = std::make_shared<const Bounds>(Bounds{0, std::vector<Cost>(subset.features())});
  for (Feature feature = 0; feature < subset.features() && stop_.allows_scan(); ++feature) {
    if (!may_start_with(node, feature, budget())) continue;
    const std::vector<GapCut> own = cuts_of(subset, feature, shape, total);
    if (shape.depth() == 2 && own.size() > 1) raise_root(node, shape, feature, budget());
    if (!may_start_with(node, feature, budget())) continue;
    // Cuts by level do not nest, so each stands alone.
    const std::size_t width = problem_.objective.data.by_level(feature) ? 1 : own.size();
    for (std::size_t at = cuts.size(); at < cuts.size() + own.size(); at += width) {
      open.push({0, none, none, at, at + width - 1, false});
    }
    cuts.insert(cuts.end(), own.begin(), own.end());
  }

  Subset left_rows, right_rows;
  while (!open.empty() && !stop_.stopped()) {
    const OpenCuts next = open.top();
    open.pop();
    const Cost for_sides = budget() - problem_.split_cost;
    if (next.least >= for_sides) return;
    const std::size_t middle = (next.first + next.last) / 2;
    const RankCut cut{cuts[middle].feature, cuts[middle].low};
    if (!may_start_with(node, cut.feature, budget())) continue;
    const Rank lowest = cuts[next.first].low, highest = cuts[next.last].low;
    const bool has_ghosts = problem_.objective.needs_ghosts(lowest, highest);
    if (has_ghosts) {
      splitter_.split_with_ghosts(subset, cut, lowest, highest, left_rows, right_rows);
    } else {
      splitter_.split(subset, cut, left_rows, right_rows);
    }
    BoundedRows left{left_rows, *next.left}, right{right_rows, *next.right};
    if (next.is_solved) {
      visit(cuts[middle], left, right);
      continue;
    }
    const Cost left_of_first = bound_on(left);
    raise_bounds(left, shape.below_root(), for_sides - bound_on(right));
    // The right side must be solved further if it is to bound the cuts below this one too.
    raise_bounds(right, shape.below_root(),
                 for_sides - (middle > next.first ? left_of_first : bound_on(left)));
    const auto push = [&](auto on_left, auto on_right, std::size_t first, std::size_t last) {
      const Cost least = (on_left->overall + on_right->overall) / problem_.units;
      const bool is_solved = first == middle && !has_ghosts;
      if (least < for_sides) open.push({least, on_left, on_right, first, last, is_solved});
    };
    const auto on_left = std::make_shared<const Bounds>(std::move(left.known));
    const auto on_right = std::make_shared<const Bounds>(std::move(right.known));
    push(on_left, on_right, middle, middle);
    if (middle > next.first) push(next.left, on_right, next.first, middle - 1);
    if (middle < next.last) push(on_left, next.right, middle + 1, next.last);
  }
}

}  // namespace certree
