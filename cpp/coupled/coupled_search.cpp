#include "coupled/coupled_search.hpp"

namespace certree {
namespace {

// This many joins take about as long as a scan, and so count as one against a limit on work.
constexpr std::uint64_t kJoinsPerScan = 256;

}  // namespace

CoupledSearch::Outcome CoupledSearch::run(const Subset& all_rows, Shape shape, Cost cutoff) {
  BoundedRows root{all_rows, {0, std::vector<Cost>(all_rows.features())}};
  const Subtrees best = list(root, shape, Front::kBestTree, cutoff - rules_.offset);
  return {best.empty() ? nullptr : best.front(), !stop_.stopped() && !has_overflowed_};
}

// The caller sets the usage.
void CoupledSearch::set_leaf(Subtree& leaf, const LeafSums& sums, int label) const {
  const bool has_class = problem_.kind == LeafKind::kClass;
  leaf.relaxed =
      has_class ? sums.relaxed[label] - sums.saving(label) : least_cost(problem_.kind, sums);
  leaf.cost = has_class ? sums.cost[label] - sums.saving(label) : leaf.relaxed;
  leaf.sums = sums;
  leaf.label = label;
}

CoupledSearch::Subtrees CoupledSearch::list(BoundedRows& node, Shape shape, Front::Keeps keeps,
                                            Cost budget) {
  const std::size_t n_limits = rules_.limits.size();
  Usage least(n_limits), most(n_limits), usage(n_limits);
  for (const Entry entry : node.rows.column(0)) {
    for (std::size_t at = 0; const std::int64_t amount : usage_of(entry.row)) {
      (amount < 0 ? least : most)[at++] += amount;
    }
  }
  if (path_.empty()) std::tie(least_usage_, most_usage_) = std::pair(least, most);
  std::vector<UsageLimit> ranges(rules_.limits.begin(), rules_.limits.end());
  for (std::size_t at = 0; at < n_limits; ++at) {
    ranges[at].low -= most_usage_[at] - most[at];
    ranges[at].high -= least_usage_[at] - least[at];
    usage[at] = least[at] + most[at];
  }

  Front front(rules_, keeps, budget, std::move(ranges));
  const LeafSums total = relaxation_.total_of(node.rows);
  Subtree leaf;
  for (int label = 0; label <= (problem_.kind == LeafKind::kClass); ++label) {
    set_leaf(leaf, total, label);
    leaf.usage = label ? usage : Usage(n_limits);
    if (front.admits(leaf)) front.add(std::make_shared<Subtree>(leaf));
  }
  const Parent parent{front, shape};
  if (shape.depth() == 1 && problem_.split_cost < front.budget()) {
    add_stumps(parent, node, total, usage);
  } else if (shape.depth() > 1 && problem_.split_cost < front.budget()) {
    relaxation_.for_each_promising_cut(
        node, shape, [&] { return front.budget(); },
        [&](GapCut gap, BoundedRows& left, BoundedRows& right) {
          for_each_form(front, gap, [&](GapCut cut) { add_trees(parent, cut, left, right); });
        });
  }
  has_overflowed_ |= front.is_full();
  return front.by_relaxed_cost();
}

// Where a threshold lies in its gap matters only below a split that orders its sides, and is
// settled when the sides of that split are joined. The levels that a node lacks matter further
// down too, so each way to divide them is a cut of its own.
template <typename Visit>
void CoupledSearch::for_each_form(const Front& front, GapCut gap, Visit visit) const {
  const ColumnOrder& column = space_[gap.feature];
  if (!column.is_category || !space_.has_directions()) {
    return visit(front.keeps_all() ? gap : column.preferred(gap));
  }
  for (Rank rank = gap.low; rank <= gap.high; ++rank) visit(gap.at(rank));
}

void CoupledSearch::add_stumps(Parent parent, const BoundedRows& node, const LeafSums& total,
                               const Usage& usage) {
  const LeafKind kind = problem_.kind;
  const int last_label = kind == LeafKind::kClass;
  Subtree left, right;
  left.usage = right.usage = usage;
  Usage on_left(usage.size());
  const auto clear = [&] { std::ranges::fill(on_left, 0); };
  const auto add = [&](Row row) {
    std::ranges::transform(on_left, usage_of(row), on_left.begin(), std::plus());
  };
  const auto visit = [&](GapCut gap, const LeafSums& left_sums) {
    const LeafSums right_sums = total.without(left_sums);
    const Cost least = least_cost(kind, left_sums) + least_cost(kind, right_sums);
    if (problem_.split_cost + least >= parent.front.budget()) return;
    if (!relaxation_.allows_sides(left_sums, total)) return;
    // The sides take each class in turn, and then both the first if it stands for two choices.
    const int last_turn = last_label + (left_sums.choice() != right_sums.choice());
    for (int turn = 0; turn <= last_turn; ++turn) {
      set_leaf(left, left_sums, turn == 1);
      set_leaf(right, right_sums, turn == 0 ? last_label : 0);
      for (std::size_t at = 0; at < usage.size(); ++at) {
        left.usage[at] = left.label * on_left[at];
        right.usage[at] = right.label * (usage[at] - on_left[at]);
      }
      for_each_form(parent.front, gap, [&](GapCut cut) { add_join(parent, cut, left, right); });
    }
  };
  for (Feature feature = 0; feature < node.rows.features(); ++feature) {
    if (!relaxation_.may_start_with(node, feature, parent.front.budget())) continue;
    if (!stop_.allows_scan()) return;
    clear();
    relaxation_.for_each_cut(node.rows, feature, add, visit, clear);
  }
}

// Listing all the subtrees of both sides is slow. So a cut that orders its sides first tries those
// that are best by themselves, which often fit together.
void CoupledSearch::add_trees(Parent parent, GapCut cut, BoundedRows& left, BoundedRows& right) {
  std::pair<Cost, Cost> bounds{relaxation_.bound_on(left), relaxation_.bound_on(right)};
  if (!parent.front.keeps_all()) {
    const auto found = add_pairs(parent, cut, left, right, bounds.second, Front::kUndominated);
    if (!space_[cut.feature].couples(cut) || found.second == kUnreachable) return;
    // Under requirements, a dominated subtree may have the least relaxed cost.
    if (rules_.limits.empty()) bounds = found;
  }
  if (problem_.split_cost + bounds.first + bounds.second < parent.front.budget()) {
    add_pairs(parent, cut, left, right, bounds.second, Front::kAll);
  }
}

// Returns the least relaxed cost that was listed on each side.
std::pair<Cost, Cost> CoupledSearch::add_pairs(Parent parent, GapCut cut, BoundedRows& left,
                                               BoundedRows& right, Cost right_bound,
                                               Front::Keeps keeps) {
  const auto for_sides = [&] { return parent.front.budget() - problem_.split_cost; };
  const auto list_side = [&](bool is_left, Cost other_side) {
    path_.push_back({cut, is_left});
    const Subtrees subtrees =
        list(is_left ? left : right, parent.shape.below_root(), keeps, for_sides() - other_side);
    path_.pop_back();
    return subtrees;
  };
  const Subtrees lefts = list_side(true, right_bound);
  const Subtrees rights = lefts.empty() ? Subtrees() : list_side(false, lefts.front()->relaxed);
  if (rights.empty()) return {kUnreachable, kUnreachable};

  for (const SubtreePointer& one : lefts) {
    for (const SubtreePointer& other : rights) {
      if (one->relaxed + other->relaxed >= for_sides()) break;
      if (++joins_ % kJoinsPerScan == 0 && !stop_.allows_scan()) break;
      add_join(parent, cut, *one, *other);
    }
    if (stop_.stopped()) break;
  }
  return {lefts.front()->relaxed, rights.front()->relaxed};
}

void CoupledSearch::add_join(Parent parent, GapCut cut, const Subtree& left, const Subtree& right) {
  Front& front = parent.front;
  Subtree& joined = joined_;
  joined.leaves = left.leaves + right.leaves;
  if (joined.leaves > parent.shape.leaves()) return;
  // Two leaves of one class are that leaf.
  if (problem_.kind == LeafKind::kClass && joined.leaves == 2 && left.label == right.label &&
      (left.label || left.sums.choice() == right.sums.choice())) {
    return;
  }
  joined.cost = problem_.split_cost + left.cost + right.cost;
  joined.relaxed = problem_.split_cost + left.relaxed + right.relaxed;
  joined.pooling = left.pooling + right.pooling;
  joined.usage.resize(left.usage.size());
  for (std::size_t at = 0; at < joined.usage.size(); ++at) {
    joined.usage[at] = std::max(left.usage[at] + right.usage[at], rules_.limits[at].floor);
  }
  if (!front.admits(joined)) return;

  const ColumnOrder& column = space_[cut.feature];
  const bool places_cuts = !front.keeps_all() && column.couples(cut);
  if (places_cuts || (front.keeps_all() && column.direction != 0)) {
    monotone_.assign(path_, cut, left, right);
    const Cost cutoff = front.budget() - joined.relaxed + joined.pooling;
    Cost pooling = monotone_.pooling(cutoff);
    if (places_cuts) pooling = monotone_.place_cuts(pooling, cutoff);
    if (pooling >= cutoff) return;
    joined.cost += pooling - joined.pooling;
    joined.relaxed += pooling - joined.pooling;
    joined.pooling = pooling;
    if (!front.admits(joined)) return;
  }
  const auto kept = std::make_shared<Subtree>(joined);
  kept->cut = cut;
  if (places_cuts) {
    std::tie(kept->left, kept->right) = monotone_.placed_sides(left, right);
  } else {
    kept->left = std::make_shared<Subtree>(left);
    kept->right = std::make_shared<Subtree>(right);
  }
  front.add(kept);
}

}  // namespace certree
