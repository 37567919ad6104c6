#include "coupled/relaxation.hpp"

#include <queue>

namespace certree {
namespace {

// The cuts from `first` to `last` of a list, with bounds on their left and their right subtrees.
struct OpenCuts {
  Cost left, right;
  std::size_t first, last;
  bool is_solved;  // whether it is one cut, and the bounds are its own

  bool operator>(const OpenCuts& other) const {
    return std::pair(left + right, first) > std::pair(other.left + other.right, other.first);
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
Cost Relaxation::best_stump(const Subset& subset) const {
  const LeafKind kind = problem_.kind;
  const LeafSums total = total_of(subset);
  const Cost leaf = least_cost(kind, total);
  if (leaf <= problem_.split_cost) return leaf;
  Cost best = kUnreachable;
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    if (!stop_.allows_scan()) return 0;
    const ColumnOrder& column = space_[feature];
    const auto visit = [&](GapCut cut, const LeafSums& left) {
      const LeafSums right = total.without(left);
      best = std::min(best, !column.couples(cut) ? least_cost(kind, left) + least_cost(kind, right)
                            : column.direction > 0 ? least_cost_in_order(kind, left, right)
                                                   : least_cost_in_order(kind, right, left));
    };
    for_each_cut(subset, feature, [](Row) {}, visit, [] {});
  }
  return std::min(leaf, best + problem_.split_cost);
}

Cost Relaxation::bound(const Subset& subset, Shape shape, Cost cutoff) {
  if (cutoff <= 0) return 0;
  if (shape.depth() == 1) return best_stump(subset);
  Cost own_cutoff = cutoff * problem_.units * kPastCutoff;
  // The search for classes adds costs exactly, for which its cutoff must be a whole number too.
  if (problem_.kind == LeafKind::kClass) own_cutoff = std::ceil(own_cutoff);
  const Bounds none{0, std::vector<Cost>(subset.features())};
  return problem_.solver.solve(subset, shape, own_cutoff, none).bounds.overall / problem_.units;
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
void Relaxation::for_each_promising_cut(const Subset& subset, Shape shape,
                                        const std::function<Cost()>& budget,
                                        const CutVisitor& visit) {
  std::vector<GapCut> cuts;
  std::priority_queue<OpenCuts, std::vector<OpenCuts>, std::greater<>> open;
  const LeafSums total = total_of(subset);
  for (Feature feature = 0; feature < subset.features() && stop_.allows_scan(); ++feature) {
    const std::size_t first = cuts.size();
    std::ranges::copy(cuts_of(subset, feature, shape, total), std::back_inserter(cuts));
    // Cuts by level do not nest, so each stands alone.
    const std::size_t width = problem_.objective.data.by_level(feature) ? 1 : cuts.size() - first;
    for (std::size_t at = first; at < cuts.size(); at += width) {
      open.push({0, 0, at, at + width - 1, false});
    }
  }

  BoundedRows left, right;
  while (!open.empty() && !stop_.stopped()) {
    const OpenCuts next = open.top();
    open.pop();
    const Cost for_sides = budget() - problem_.split_cost;
    if (next.left + next.right >= for_sides) return;
    const std::size_t middle = (next.first + next.last) / 2;
    splitter_.split(subset, {cuts[middle].feature, cuts[middle].low}, left.rows, right.rows);
    left.bound = next.left;
    right.bound = next.right;
    if (next.is_solved) {
      visit(cuts[middle], left, right);
      continue;
    }
    const Shape below = shape.below_root();
    left.bound = std::max(left.bound, bound(left.rows, below, for_sides - next.right));
    // The right side must be solved further if it is to bound the cuts below this one too.
    const Cost for_right = for_sides - (middle > next.first ? next.left : left.bound);
    right.bound = std::max(right.bound, bound(right.rows, below, for_right));
    open.push({left.bound, right.bound, middle, middle, true});
    if (middle > next.first) open.push({next.left, right.bound, next.first, middle - 1, false});
    if (middle < next.last) open.push({left.bound, next.right, middle + 1, next.last, false});
  }
}

}  // namespace certree
