// Several jobs in one interval at once.
//
// Halving an interval takes one round of jobs for each level, however many workers wait. A probe
// runs a cut of a later level now. It costs work if the first cut would have ruled it out, but
// never correctness: a solved cut's bounds are true whichever interval it then divides.

#include "exact/frontier.hpp"

namespace certree {

std::vector<const Frontier::PendingCuts*> Frontier::jobs_by_interval() const {
  std::vector<const PendingCuts*> jobs;
  for (const auto& [id, pending] : in_flight_) jobs.push_back(&pending);
  std::ranges::stable_sort(jobs, {}, [](const PendingCuts* one) { return interval_of(*one); });
  return jobs;
}

std::vector<const Frontier::PendingCuts*> Frontier::intervals_in_flight() const {
  std::vector<const PendingCuts*> jobs = jobs_by_interval();
  const auto later = std::ranges::unique(jobs, {}, [](auto* one) { return interval_of(*one); });
  jobs.erase(later.begin(), later.end());
  return jobs;
}

std::size_t Frontier::count_open(Cost cutoff) const {
  const auto is_open = [&](const PendingCuts& pending) { return pending.bound < cutoff; };
  return std::size_t(
      std::ranges::count_if(waiting_, is_open) +
      std::ranges::count_if(intervals_in_flight(), [&](auto* one) { return is_open(*one); }));
}

// An interval's bound falls short of the cost at its ends by the loss of the rows between them. A
// stretch with a share f of those rows would fall short by about f times that. So it will need a
// job if that exceeds the ends' lead over the cutoff, and the difference is its promise.
void Frontier::add_stretch(const PendingCuts& pending, CutRange stretch, Cost cutoff) {
  if (stretch.first > stretch.last) return;
  const Cuts& cuts = cuts_[pending.feature];
  const SolvedCut &low = *pending.low, &high = *pending.high;
  const auto rows_between = [&](Row first, Row last) {
    return double(cuts.rows_left(last) - cuts.rows_left(first));
  };
  const double share =
      rows_between(stretch.first - 1, stretch.last + 1) / rows_between(low.index, high.index);
  const Cost cheaper_end = std::min(low.overall().sides_bound(), high.overall().sides_bound());
  const Cost at_ends = std::max(split_cost_ + cheaper_end, cutoff);
  const double promise = share * (at_ends - pending.own_bound) - (at_ends - cutoff);
  if (!(promise > 0)) return;
  stretches_.push_back({promise, pending.id, stretch});
  std::push_heap(stretches_.begin(), stretches_.end());
}

void Frontier::list_stretches(Cost cutoff) {
  stretches_.clear();
  stretches_cutoff_ = cutoff;
  const std::vector<const PendingCuts*> jobs = jobs_by_interval();
  std::vector<Row> taken;
  for (std::size_t at = 0; at < jobs.size();) {
    const PendingCuts& pending = *jobs[at];
    for (taken.clear(); at < jobs.size() && interval_of(*jobs[at]) == interval_of(pending); ++at) {
      taken.push_back(jobs[at]->cut);
    }
    if (!pending.low || pending.bound >= cutoff) continue;
    const Interval interval(cuts_[pending.feature], pending.low->overall(),
                            pending.high->overall());
    auto [first, last] = interval.open_cuts(cutoff - split_cost_);
    std::ranges::sort(taken);
    for (const Row cut : taken) {
      add_stretch(pending, {first, std::min(cut - 1, last)}, cutoff);
      first = std::max(first, cut + 1);
    }
    add_stretch(pending, {first, last}, cutoff);
  }
}

std::optional<CutJob> Frontier::probe(Cost cutoff) {
  if (stretches_cutoff_ != cutoff) list_stretches(cutoff);
  if (stretches_.empty()) return std::nullopt;
  std::pop_heap(stretches_.begin(), stretches_.end());
  const auto [promise, beside, stretch] = stretches_.back();
  stretches_.pop_back();
  PendingCuts& pending = in_flight_[next_id_] = in_flight_.at(beside);
  pending.id = next_id_++;
  CutJob job = threshold_job(pending, stretch, cutoff - split_cost_);
  add_stretch(pending, {stretch.first, pending.cut - 1}, cutoff);
  add_stretch(pending, {pending.cut + 1, stretch.last}, cutoff);
  return job;
}

}  // namespace certree
