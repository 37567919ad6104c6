#include "search/frontier.hpp"

#include <stdexcept>

namespace certree {

Frontier::Frontier(const ObjectiveBase& objective, const Subset& subset, Shape shape, Cost cutoff,
                   const std::vector<Cost>& known_by_root, Bounds below_root)
    : subset_(subset),
      shape_(shape),
      split_cost_(objective.split_cost),
      below_root_(std::move(below_root)),
      cuts_(known_by_root.size()),
      levels_(known_by_root.size()),
      settled_by_root_(known_by_root) {
  const auto start = std::make_shared<SolvedCut>(SolvedCut{0, {}, {}});
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    if (known_by_root[feature] >= cutoff) continue;
    settled_by_root_[feature] = kUnreachable;
    Gap gap{.bound = known_by_root[feature], .feature = feature, .covers_later_allotments = true};
    if (objective.data.by_level(feature)) {
      levels_[feature] = list_levels(objective, subset.column(feature));
      for (; gap.cut < levels_[feature].size(); ++gap.cut) add(gap);
    } else {
      cuts_[feature].list(objective, subset.column(feature));
      cuts_[feature].shrink();
      gap.low = start;
      gap.high = std::make_shared<SolvedCut>(SolvedCut{cuts_[feature].last(), {}, {}});
      add(std::move(gap));
    }
  }
}

// The result has a bound for every root, though either argument may have only an overall one.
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

// The gap comes with the bound that it inherits.
void Frontier::add(Gap gap) {
  const Cost sides =
      gap.low ? Interval(cuts_[gap.feature], gap.low->overall(), gap.high->overall()).sides_bound()
              : bound_between(0, below_root_.overall, levels_[gap.feature][gap.cut].weight);
  if (sides == kUnreachable) return;
  gap.own_bound = split_cost_ + sides;
  gap.bound = std::max(gap.bound, gap.own_bound);
  gap.id = gaps_made_++;
  waiting_.push_back(std::move(gap));
  std::ranges::push_heap(waiting_, Stronger{});
}

std::optional<CutJob> Frontier::take(Cost cutoff) {
  if (waiting_.empty() || waiting_.front().bound >= cutoff) return std::nullopt;
  std::ranges::pop_heap(waiting_, Stronger{});
  Gap& gap = in_flight_[waiting_.back().id] = std::move(waiting_.back());
  waiting_.pop_back();
  if (gap.covers_later_allotments && gap.allotment + 1 < shape_.allotments()) {
    Gap later = gap;
    ++later.allotment;
    add(std::move(later));
  }
  gap.covers_later_allotments = false;
  return gap.low ? threshold_job(gap, cutoff - split_cost_) : level_job(gap, cutoff - split_cost_);
}

CutJob Frontier::level_job(const Gap& gap, Cost sides_cutoff) const {
  const LeftSide& level = levels_[gap.feature][gap.cut];
  const Rank rank = subset_.column(gap.feature)[level.begin].rank();
  const auto [left, right] = shape_.sides(gap.allotment);
  const Bounds rest = bounds_between({}, below_root_, level.weight);
  return {gap.id,
          gap.feature,
          rank,
          rank,
          rank,
          sides_cutoff,
          {left, sides_cutoff - rest.overall, {0, std::vector<Cost>(cuts_.size())}},
          {right, sides_cutoff, rest}};
}

CutJob Frontier::threshold_job(Gap& gap, Cost sides_cutoff) const {
  const Cuts& cuts = cuts_[gap.feature];
  const SolvedCut &low = *gap.low, &high = *gap.high;
  const Interval interval(cuts, low.overall(), high.overall());
  const CutRange open = interval.open_cuts(sides_cutoff);
  const Row &first = cuts.rows_left(open.first), &last = cuts.rows_left(open.last);
  gap.cut = open.first + Row(std::lower_bound(&first, &last, first + (last - first) / 2) - &first);
  const auto rank_at = [&](Row cut) {
    return subset_.column(gap.feature)[cuts.rows_left(cut) - 1].rank();
  };

  // A left side that reaches its cutoff closes every open cut from here up; the right, from here
  // down. So neither needs solving any further than that.
  const auto [left, right] = shape_.sides(gap.allotment);
  return {gap.id,
          gap.feature,
          rank_at(gap.cut),
          rank_at(low.index + 1),
          rank_at(high.index - 1),
          sides_cutoff,
          {left, sides_cutoff - interval.right_bound(open.last),
           bounds_between(low.left, high.left, cuts.weight_between(gap.cut, high.index))},
          {right, sides_cutoff - interval.left_bound(open.first),
           bounds_between(high.right, low.right, cuts.weight_between(low.index, gap.cut))}};
}

void Frontier::report(std::uint64_t job, CutOutcome outcome) {
  auto held = in_flight_.extract(job);
  if (!held) throw std::invalid_argument("this job is not in flight");
  Gap& below = held.mapped();
  Cost& settled = settled_by_root_[below.feature];
  settled = std::min(settled, std::max(outcome.bound, below.bound));
  if (!below.low) return;

  Gap above = below;
  below.high = above.low = std::make_shared<SolvedCut>(
      SolvedCut{below.cut, std::move(outcome.left), std::move(outcome.right)});
  add(std::move(below));
  add(std::move(above));
}

Cost Frontier::lower_bound() const {
  Cost bound = std::ranges::min(settled_by_root_);
  if (!waiting_.empty()) bound = std::min(bound, waiting_.front().bound);
  for (const auto& [id, gap] : in_flight_) bound = std::min(bound, gap.bound);
  return bound;
}

std::vector<Cost> Frontier::bounds_by_root() const {
  std::vector<Cost> bounds = settled_by_root_;
  const auto cover = [&](const Gap& gap) {
    bounds[gap.feature] = std::min(bounds[gap.feature], gap.bound);
  };
  for (const Gap& gap : waiting_) cover(gap);
  for (const auto& [id, gap] : in_flight_) cover(gap);
  return bounds;
}

std::pair<std::vector<Frontier::Gap>, std::vector<Cost>> Frontier::open_gaps(Cost cutoff) const {
  std::vector<Gap> open;
  std::vector<Cost> settled = settled_by_root_;
  for (const auto& [id, gap] : in_flight_) open.push_back(gap);
  for (const Gap& gap : waiting_) {
    if (gap.bound < cutoff) {
      open.push_back(gap);
    } else {
      settled[gap.feature] = std::min(settled[gap.feature], gap.bound);
    }
  }
  return {std::move(open), std::move(settled)};
}

void Frontier::resume(const std::vector<Gap>& gaps, std::vector<Cost> settled_by_root,
                      const std::vector<std::uint64_t>& in_flight) {
  if (settled_by_root.size() != cuts_.size() ||
      !std::ranges::all_of(gaps, [&](const Gap& gap) { return fits(gap); })) {
    throw std::invalid_argument("its intervals do not fit the table");
  }
  settled_by_root_ = std::move(settled_by_root);
  waiting_.clear();
  for (const Gap& gap : gaps) {
    gaps_made_ = std::max(gaps_made_, gap.id + 1);
    if (std::ranges::count(in_flight, gap.id)) {
      in_flight_[gap.id] = gap;
    } else {
      waiting_.push_back(gap);
    }
  }
  std::ranges::make_heap(waiting_, Stronger{});
}

bool Frontier::fits(const Gap& gap) const {
  if (std::size_t(gap.feature) >= cuts_.size() || gap.allotment < 0 ||
      gap.allotment >= shape_.allotments() || !gap.low != !gap.high) {
    return false;
  }
  if (!gap.low) return gap.cut < levels_[gap.feature].size();
  for (const Bounds* bounds :
       {&gap.low->left, &gap.low->right, &gap.high->left, &gap.high->right}) {
    if (!bounds->by_root.empty() && bounds->by_root.size() != cuts_.size()) return false;
  }
  const Cuts& cuts = cuts_[gap.feature];
  return cuts.is_listed() && gap.high->index <= cuts.last() &&
         std::size_t{gap.low->index} + 1 < gap.high->index;
}

}  // namespace certree
