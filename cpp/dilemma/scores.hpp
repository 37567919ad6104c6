#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/impurity.hpp"

namespace certree {

struct ScoredCut {
  RankCut cut;
  double score;
  Row place;  // the rows at or before it in its column
};

// A column's second-best cut is usually next to its best, and so is no real alternative. The k-th
// cut chosen scores gain * kKept^k * min(1, rows to the nearest earlier choice / (kReach * rows)).
inline void discount_repeats(std::span<ScoredCut> cuts, Row rows) {
  constexpr double kKept = 0.7;   // of the score, for each cut before it
  constexpr double kReach = 0.2;  // the share of the rows within which a cut is near
  std::vector<double> gains;
  for (const ScoredCut& cut : cuts) gains.push_back(cut.score);
  double kept = 1;
  for (std::size_t next = 0; next < cuts.size(); ++next, kept *= kKept) {
    const auto best = std::ranges::max_element(cuts.subspan(next), {}, &ScoredCut::score);
    std::swap(gains[next], gains[&*best - cuts.data()]);
    std::swap(cuts[next], *best);
    cuts[next].score *= kept;
    for (std::size_t i = next + 1; i < cuts.size(); ++i) {
      const double apart = std::abs(double(cuts[i].place) - cuts[next].place) / (kReach * rows);
      cuts[i].score = std::min(cuts[i].score, gains[i] * apart);
    }
  }
}

// The best cut in each of `parts` equal stretches of each column, scored by the fall in impurity,
// best first. Ties go to the earlier column and the lower rank. None if it was stopped.
template <ImpurityMeasure Impurity>
std::vector<ScoredCut> score_cuts(const ObjectiveBase& objective, Impurity& impurity,
                                  const Subset& subset, Row parts, StopSignal& stop) {
  impurity.load(subset.column(0));
  const double base = impurity.base(), weight = impurity.weight();
  const Row stretch = (subset.size() + parts - 1) / parts;
  std::vector<ScoredCut> cuts;
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    if (!stop.allows_scan()) return {};
    const std::size_t first = cuts.size();
    Row stretch_end = 0;
    double highest = 0;
    const auto visit = [&](Rank rank, double purity, Row place) {
      if (place > stretch_end) {
        stretch_end = (place + stretch - 1) / stretch * stretch;
        cuts.emplace_back();
      } else if (purity <= highest) {
        return;
      }
      cuts.back() = {{feature, rank}, highest = purity, place};
    };
    sweep_cuts(objective, impurity, feature, subset.column(feature), visit);
    const std::span<ScoredCut> own = std::span(cuts).subspan(first);
    for (ScoredCut& cut : own) cut.score = cut.score > base ? (cut.score - base) / weight : 0;
    if (own.size() > 1 && !objective.data.by_level(feature)) discount_repeats(own, subset.size());
  }
  std::ranges::stable_sort(cuts, std::greater{}, &ScoredCut::score);
  return cuts;
}

}  // namespace certree
