#include "exact/frontier.hpp"

#include <bit>
#include <stdexcept>

#include "core/invariants.hpp"

namespace certree {
namespace {

// A cut in the middle half of the range's rows. Of those it takes the one at the roundest rank of
// the whole table, so that different subsets choose alike and their sides meet again in the store.
Row middle_cut(const Cuts& cuts, CutRange range, Column column) {
  const Row &first = cuts.rows_left(range.first), &last = cuts.rows_left(range.last);
  const Row leeway = (last - first) / 4;
  Row rows_left = first + (last - first) / 2;
  const Rank low = column[rows_left - leeway - 1].rank(), high = column[rows_left + leeway].rank();
  if (low < high) {
    // Of the numbers above `low` and up to `high`, this one ends in the most binary zeros.
    const Rank roundest = high & -std::bit_floor(low ^ high);
    rows_left = Row(std::ranges::lower_bound(column, roundest, {}, rank_of) - column.begin());
  }
  return range.first + Row(std::lower_bound(&first, &last, rows_left) - &first);
}

}  // namespace

Frontier::Frontier(const ObjectiveBase& objective, const Subset& subset, Shape shape, Cost cutoff,
                   const std::vector<Cost>& known_by_root, Bounds below_root, Cost light_side)
    : subset_(subset),
      shape_(shape),
      split_cost_(objective.split_cost),
      has_ghosts_(objective.min_leaf > 1),
      below_root_(std::move(below_root)),
      cuts_(known_by_root.size()),
      levels_(known_by_root.size()),
      settled_by_root_(known_by_root) {
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    if (known_by_root[feature] >= cutoff) continue;
    settled_by_root_[feature] = kUnreachable;
    PendingCuts pending{
        .bound = known_by_root[feature], .feature = feature, .covers_later_allotments = true};
    if (objective.data.by_level(feature)) {
      levels_[feature] = list_levels(objective, subset.column(feature));
      for (; pending.cut < levels_[feature].size(); ++pending.cut) {
        if (levels_[feature][pending.cut].weight > light_side) add(pending);
      }
    } else {
      Cuts& cuts = cuts_[feature];
      cuts.list(objective, subset.column(feature));
      cuts.shrink();
      Row low = 0, high = cuts.last();
      while (low + 1 < high && cuts.weight_between(0, low + 1) <= light_side) ++low;
      while (low + 1 < high && cuts.weight_between(high - 1, cuts.last()) <= light_side) --high;
      pending.low = std::make_shared<SolvedCut>(SolvedCut{low, {}, {}});
      pending.high = std::make_shared<SolvedCut>(SolvedCut{high, {}, {}});
      add(std::move(pending));
    }
  }
}

// Inheritance: `bound_between` also holds among the trees that start with one given feature.
Bounds Frontier::bounds_between(const Bounds& of_subset, const Bounds& of_superset,
                                Cost extra) const {
  const auto at = [](const Bounds& bounds, std::size_t root) {
    return bounds.by_root.empty() ? bounds.overall : bounds.by_root[root];
  };
  Bounds bounds{bound_between(of_subset.overall, of_superset.overall, extra),
                std::vector<Cost>(cuts_.size())};
  for (std::size_t root = 0; root < cuts_.size(); ++root) {
    bounds.by_root[root] = bound_between(at(of_subset, root), at(of_superset, root), extra);
  }
  return bounds;
}

// `pending.bound` arrives as the bound of the interval that it came from, and can only rise.
void Frontier::update_bound(PendingCuts& pending) const {
  const Cost sides =
      pending.low
          ? Interval(cuts_[pending.feature], pending.low->overall(), pending.high->overall())
                .sides_bound()
          : level_bound(below_root_.overall, levels_[pending.feature][pending.cut]);
  pending.own_bound = split_cost_ + sides;
  pending.bound = std::max(pending.bound, pending.own_bound);
}

void Frontier::add(PendingCuts pending) {
  update_bound(pending);
  if (pending.own_bound == kUnreachable) return;
  pending.id = next_id_++;
  waiting_.push_back(std::move(pending));
  std::ranges::push_heap(waiting_, HasHigherBound{});
}

std::optional<CutJob> Frontier::take(Cost cutoff) {
  while (!waiting_.empty() && waiting_.front().bound < cutoff) {
    std::ranges::pop_heap(waiting_, HasHigherBound{});
    PendingCuts next = std::move(waiting_.back());
    waiting_.pop_back();
    if (next.covers_later_allotments && next.allotment + 1 < shape_.allotments()) {
      PendingCuts later = next;
      ++later.allotment;
      add(std::move(later));
    }
    next.covers_later_allotments = false;
    std::optional<CutRange> open;
    if (!inherited_.empty()) {
      const Cost queued_at = next.bound;
      open = apply_inherited(next, cutoff);
      if (next.bound > queued_at) {
        add(std::move(next));
        continue;
      }
    }
    stretches_cutoff_.reset();
    PendingCuts& pending = in_flight_[next.id] = std::move(next);
    if (!pending.low) return level_job(pending, cutoff - split_cost_);
    CutJob job = threshold_job(pending, open, cutoff - split_cost_);
    if (open) add_inherited_sides(pending, job);
    return job;
  }
  return std::nullopt;
}

Rank Frontier::rank_of_level(Feature feature, Row level) const {
  return subset_.column(feature)[levels_[feature][level].begin].rank();
}

CutJob Frontier::level_job(const PendingCuts& pending, Cost sides_cutoff) const {
  const LeftSide& level = levels_[pending.feature][pending.cut];
  const Rank rank = rank_of_level(pending.feature, pending.cut);
  const auto [left, right] = shape_.sides(pending.allotment);
  const Bounds rest = bounds_between({}, below_root_, level.weight);
  const CutJob::Side on_left{
      left, sides_cutoff - rest.overall, {0, std::vector<Cost>(cuts_.size())}};
  return {pending.id, pending.feature, rank,    rank,
          rank,       sides_cutoff,    on_left, {right, sides_cutoff, rest}};
}

CutJob Frontier::threshold_job(PendingCuts& pending, std::optional<CutRange> still_open,
                               Cost sides_cutoff) const {
  const Cuts& cuts = cuts_[pending.feature];
  const SolvedCut &low = *pending.low, &high = *pending.high;
  const Interval interval(cuts, low.overall(), high.overall());
  const CutRange open = still_open ? *still_open : interval.open_cuts(sides_cutoff);
  CERTREE_ASSERT(low.index < open.first && open.first <= open.last && open.last < high.index);
  pending.cut = middle_cut(cuts, open, subset_.column(pending.feature));
  const auto rank_at = [&](Row cut) {
    return subset_.column(pending.feature)[cuts.rows_left(cut) - 1].rank();
  };

  // A left side that reaches its cutoff closes every open cut from here up; the right, from here
  // down. So neither needs solving any further than that.
  const auto [left, right] = shape_.sides(pending.allotment);
  return {pending.id,
          pending.feature,
          rank_at(pending.cut),
          rank_at(low.index + 1),
          rank_at(high.index - 1),
          sides_cutoff,
          {left, sides_cutoff - interval.right_bound(open.last),
           bounds_between(low.left, high.left, cuts.weight_between(pending.cut, high.index))},
          {right, sides_cutoff - interval.left_bound(open.first),
           bounds_between(high.right, low.right, cuts.weight_between(low.index, pending.cut))}};
}

void Frontier::report(std::uint64_t job, CutOutcome outcome) {
  const Cost bound_before = kChecksInvariants ? lower_bound() : 0;
  auto held = in_flight_.extract(job);
  if (!held) throw std::invalid_argument("this job is not in flight");
  PendingCuts& below = held.mapped();
  Cost& settled = settled_by_root_[below.feature];
  settled = std::min(settled, std::max(outcome.bound, below.bound));
  highest_sides_bound_ = std::max(highest_sides_bound_, outcome.sides_bound());
  if (keeps_history_) remember(below, outcome);
  if (!below.low) return;

  // Other jobs may have narrowed the interval since this one began, and so know more of its sides.
  const Cuts& cuts = cuts_[below.feature];
  const SolvedCut &low = *below.low, &high = *below.high;
  raise_to(outcome.left,
           bounds_between(low.left, high.left, cuts.weight_between(below.cut, high.index)));
  raise_to(outcome.right,
           bounds_between(high.right, low.right, cuts.weight_between(low.index, below.cut)));
  const CutPointer solved = std::make_shared<SolvedCut>(
      SolvedCut{below.cut, std::move(outcome.left), std::move(outcome.right)});

  stretches_cutoff_.reset();
  bool has_job_below = false, has_job_above = false;
  for (auto& [id, other] : in_flight_) {
    if (interval_of(other) != interval_of(below)) continue;
    const bool is_below = other.cut < below.cut;
    (is_below ? other.high : other.low) = solved;
    (is_below ? has_job_below : has_job_above) = true;
    update_bound(other);
  }
  PendingCuts above = below;
  below.high = above.low = solved;
  if (!has_job_below) add(std::move(below));
  if (!has_job_above) add(std::move(above));
  CERTREE_ASSERT(lower_bound() >= bound_before);
}

Cost Frontier::lower_bound() const {
  Cost bound = std::ranges::min(settled_by_root_);
  if (!waiting_.empty()) bound = std::min(bound, waiting_.front().bound);
  for (const auto& [id, pending] : in_flight_) bound = std::min(bound, pending.bound);
  return bound;
}

RootSearch Frontier::result(Tree best) const {
  std::vector<Cost> bounds = settled_by_root_;
  const auto cover = [&](const PendingCuts& pending) {
    bounds[pending.feature] = std::min(bounds[pending.feature], pending.bound);
  };
  for (const PendingCuts& pending : waiting_) cover(pending);
  for (const auto& [id, pending] : in_flight_) cover(pending);
  return {std::move(best), std::move(bounds), highest_sides_bound_};
}

std::pair<std::vector<Frontier::PendingCuts>, std::vector<Cost>> Frontier::pending_cuts(
    Cost cutoff) const {
  std::vector<PendingCuts> open;
  std::vector<Cost> settled = settled_by_root_;
  for (const PendingCuts* pending : intervals_in_flight()) open.push_back(*pending);
  for (const PendingCuts& pending : waiting_) {
    if (pending.bound < cutoff) {
      open.push_back(pending);
    } else {
      settled[pending.feature] = std::min(settled[pending.feature], pending.bound);
    }
  }
  return {std::move(open), std::move(settled)};
}

void Frontier::resume(const std::vector<PendingCuts>& intervals, std::vector<Cost> settled_by_root,
                      Cost highest_sides_bound, const std::vector<std::uint64_t>& in_flight) {
  if (settled_by_root.size() != cuts_.size() ||
      !std::ranges::all_of(intervals, [&](const PendingCuts& pending) { return fits(pending); })) {
    throw std::invalid_argument("its intervals do not fit the table");
  }
  settled_by_root_ = std::move(settled_by_root);
  highest_sides_bound_ = highest_sides_bound;
  waiting_.clear();
  for (const PendingCuts& pending : intervals) {
    next_id_ = std::max(next_id_, pending.id + 1);
    if (std::ranges::count(in_flight, pending.id)) {
      in_flight_[pending.id] = pending;
    } else {
      waiting_.push_back(pending);
    }
  }
  std::ranges::make_heap(waiting_, HasHigherBound{});
}

bool Frontier::fits(const PendingCuts& pending) const {
  if (std::size_t(pending.feature) >= cuts_.size() || pending.allotment < 0 ||
      pending.allotment >= shape_.allotments() || !pending.low != !pending.high) {
    return false;
  }
  if (!pending.low) return pending.cut < levels_[pending.feature].size();
  for (const Bounds* bounds :
       {&pending.low->left, &pending.low->right, &pending.high->left, &pending.high->right}) {
    if (!bounds->by_root.empty() && bounds->by_root.size() != cuts_.size()) return false;
  }
  const Cuts& cuts = cuts_[pending.feature];
  return cuts.is_listed() && pending.high->index <= cuts.last() &&
         std::size_t{pending.low->index} + 1 < pending.high->index;
}

}  // namespace certree
