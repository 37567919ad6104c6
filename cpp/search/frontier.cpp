#include "search/frontier.hpp"

#include <stdexcept>

namespace certree {
namespace {

Bounds bounds_between(const Bounds& of_subset, const Bounds& of_superset, Row extra) {
  Bounds bounds = of_subset;
  bounds.overall = bound_between(bounds.overall, of_superset.overall, extra);
  for (std::size_t root = 0; root < bounds.by_root.size(); ++root) {
    bounds.by_root[root] = bound_between(bounds.by_root[root], of_superset.by_root[root], extra);
  }
  return bounds;
}

}  // namespace

Frontier::Frontier(const Subset& subset, Cost split_cost, Cost cutoff,
                   const std::vector<Cost>& known_by_root)
    : subset_(subset),
      split_cost_(split_cost),
      cuts_(known_by_root.size()),
      settled_by_root_(known_by_root) {
  const Bounds none{0, std::vector<Cost>(known_by_root.size())};
  const auto start = std::make_shared<SolvedCut>(SolvedCut{0, none, none});
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    if (known_by_root[feature] >= cutoff) continue;
    settled_by_root_[feature] = kUnreachable;
    list_cuts(subset.column(feature), cuts_[feature]);
    cuts_[feature].shrink_to_fit();
    const auto last = static_cast<Row>(cuts_[feature].size() - 1);
    add_gap(feature, start, std::make_shared<SolvedCut>(SolvedCut{last, none, none}),
            known_by_root[feature]);
  }
}

void Frontier::add_gap(Feature feature, CutPointer low, CutPointer high, Cost inherited) {
  const Cost bound =
      split_cost_ + Interval(cuts_[feature], low->overall(), high->overall()).sides_bound();
  if (bound == kUnreachable) return;
  waiting_.push_back(
      {std::max(bound, inherited), bound, gaps_made_++, feature, std::move(low), std::move(high)});
  std::ranges::push_heap(waiting_, Stronger{});
}

std::optional<CutJob> Frontier::take(Cost cutoff) {
  if (waiting_.empty() || waiting_.front().bound >= cutoff) return std::nullopt;
  std::ranges::pop_heap(waiting_, Stronger{});
  Gap& gap = in_flight_[waiting_.back().id] = std::move(waiting_.back());
  waiting_.pop_back();

  const std::vector<Row>& cuts = cuts_[gap.feature];
  const SolvedCut &low = *gap.low, &high = *gap.high;
  const Interval interval(cuts, low.overall(), high.overall());
  const Cost sides_cutoff = cutoff - split_cost_;
  const CutRange open = interval.open_cuts(sides_cutoff);
  const auto middle = std::lower_bound(&cuts[open.first], &cuts[open.last],
                                       (cuts[open.first] + cuts[open.last]) / 2);
  gap.cut_in_flight = static_cast<Row>(middle - cuts.data());

  // A left side that reaches its cutoff closes every open cut from here up; the right, from here
  // down. So neither needs solving any further than that.
  return CutJob{gap.id,
                gap.feature,
                subset_.column(gap.feature)[*middle - 1].rank(),
                {sides_cutoff - interval.right_bound(open.last),
                 bounds_between(low.left, high.left, cuts[high.index] - *middle)},
                {sides_cutoff - interval.left_bound(open.first),
                 bounds_between(high.right, low.right, *middle - cuts[low.index])}};
}

void Frontier::report(const CutJob& job, CutOutcome outcome) {
  auto held = in_flight_.extract(job.id);
  if (!held) throw std::invalid_argument("this job is not in flight");
  const Gap& gap = held.mapped();
  const Cost bound = split_cost_ + outcome.left.overall + outcome.right.overall;
  Cost& settled = settled_by_root_[gap.feature];
  settled = std::min(settled, std::max(bound, gap.bound));

  const auto cut = std::make_shared<SolvedCut>(
      SolvedCut{gap.cut_in_flight, std::move(outcome.left), std::move(outcome.right)});
  add_gap(gap.feature, gap.low, cut, gap.bound);
  add_gap(gap.feature, cut, gap.high, gap.bound);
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

}  // namespace certree
