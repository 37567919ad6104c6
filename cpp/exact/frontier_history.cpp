// How one search's bounds on the root's cuts serve a later search with fewer features.
//
// The later search does not go on from the earlier one's intervals. Where it has a far higher
// cutoff, each of those many short intervals would need a job. It halves intervals of its own, and
// looks up the inherited bounds whenever it takes one.

#include <stdexcept>

#include "exact/frontier.hpp"

namespace certree {

// A solved threshold becomes an interval of that one cut, whose two ends have the cut's own bounds.
void Frontier::remember(PendingCuts solved, const CutOutcome& outcome) {
  solved.bound = std::max(solved.bound, outcome.bound);
  if (solved.low) {
    const auto end_at = [&](Row index) {
      return std::make_shared<SolvedCut>(SolvedCut{index, outcome.left, outcome.right});
    };
    solved.low = end_at(solved.cut - 1);
    solved.high = end_at(solved.cut + 1);
  }
  solved_.push_back(std::move(solved));
}

Frontier::History Frontier::history() const {
  std::vector<PendingCuts> cuts = solved_;
  cuts.insert(cuts.end(), waiting_.begin(), waiting_.end());
  for (const auto& [id, pending] : in_flight_) cuts.push_back(pending);
  for (PendingCuts& pending : cuts) {
    if (!pending.low) pending.cut = rank_of_level(pending.feature, pending.cut);
  }
  for (const auto& [key, entries] : inherited_)
    cuts.insert(cuts.end(), entries.begin(), entries.end());
  return {std::move(cuts)};
}

void Frontier::inherit(const History& history, const std::vector<Feature>& earlier) {
  if (earlier.size() != cuts_.size()) throw std::invalid_argument("the features do not fit");
  const auto kept = [&](const Bounds& all) {
    if (all.by_root.empty()) return all;
    Bounds bounds{all.overall, {}};
    for (const Feature root : earlier) bounds.by_root.push_back(all.by_root.at(root));
    return bounds;
  };
  std::map<CutPointer, CutPointer> narrowed{{nullptr, nullptr}};
  const auto narrow = [&](CutPointer& cut) {
    const auto [entry, is_new] = narrowed.try_emplace(cut);
    if (is_new) {
      entry->second =
          std::make_shared<SolvedCut>(SolvedCut{cut->index, kept(cut->left), kept(cut->right)});
    }
    cut = entry->second;
  };
  std::map<Feature, Feature> now;
  for (Feature feature = 0; feature < std::ssize(earlier); ++feature)
    now[earlier[feature]] = feature;

  for (PendingCuts entry : history.cuts) {
    if (!now.contains(entry.feature)) continue;
    entry.feature = now[entry.feature];
    narrow(entry.low);
    narrow(entry.high);
    if (entry.low && !fits(entry)) throw std::invalid_argument("the cuts do not fit");
    inherited_[{entry.feature, entry.low ? 0 : entry.cut}].push_back(entry);
  }
}

// The entries that are about any of these cuts.
std::vector<const Frontier::PendingCuts*> Frontier::inherited_about(
    const PendingCuts& pending) const {
  const Rank level = pending.low ? 0 : rank_of_level(pending.feature, pending.cut);
  const auto entries = inherited_.find({pending.feature, level});
  if (entries == inherited_.end()) return {};
  std::vector<const PendingCuts*> found;
  for (const PendingCuts& entry : entries->second) {
    const bool has_allotment = entry.covers_later_allotments ? entry.allotment <= pending.allotment
                                                             : entry.allotment == pending.allotment;
    const bool overlaps = !pending.low || (entry.low->index + 1 < pending.high->index &&
                                           pending.low->index + 1 < entry.high->index);
    if (has_allotment && overlaps) found.push_back(&entry);
  }
  return found;
}

// Raises the bound to that of the cheapest cut. For thresholds, returns the range from the first
// to the last that may cost less than the cutoff.
std::optional<CutRange> Frontier::apply_inherited(PendingCuts& pending, Cost cutoff) const {
  std::vector<const PendingCuts*> entries = inherited_about(pending);
  if (!pending.low) {
    for (const PendingCuts* entry : entries) pending.bound = std::max(pending.bound, entry->bound);
    return std::nullopt;
  }
  struct OnCut {
    Cost left = 0, right = 0, whole = 0;
  };
  const Row first = pending.low->index + 1, end = pending.high->index;
  std::vector<OnCut> bounds(end - first);
  entries.push_back(&pending);
  for (const PendingCuts* entry : entries) {
    const Interval interval(cuts_[pending.feature], entry->low->overall(), entry->high->overall());
    const Row own_end = std::min(end, entry->high->index);
    for (Row cut = std::max(first, entry->low->index + 1); cut < own_end; ++cut) {
      OnCut& on = bounds[cut - first];
      on = {std::max(on.left, interval.left_bound(cut)),
            std::max(on.right, interval.right_bound(cut)), std::max(on.whole, entry->bound)};
    }
  }
  std::optional<CutRange> open;
  pending.bound = kUnreachable;
  for (Row cut = first; cut < end; ++cut) {
    const OnCut& on = bounds[cut - first];
    const Cost bound = std::max(on.whole, split_cost_ + on.left + on.right);
    pending.bound = std::min(pending.bound, bound);
    if (bound < cutoff) open = CutRange{open ? open->first : cut, cut};
  }
  return open;
}

// Ghosts can lower a side's cost, and the job may have more of them than the earlier solves had.
void Frontier::add_inherited_sides(const PendingCuts& pending, CutJob& job) const {
  if (has_ghosts_) return;
  const Cuts& cuts = cuts_[pending.feature];
  for (const PendingCuts* entry : inherited_about(pending)) {
    const SolvedCut &low = *entry->low, &high = *entry->high;
    if (pending.cut <= low.index || high.index <= pending.cut) continue;
    raise_to(job.left.known,
             bounds_between(low.left, high.left, cuts.weight_between(pending.cut, high.index)));
    raise_to(job.right.known,
             bounds_between(high.right, low.right, cuts.weight_between(low.index, pending.cut)));
  }
}

}  // namespace certree
