#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "search/class_pass.hpp"
#include "search/interval.hpp"
#include "search/squared_pass.hpp"

namespace certree {

// Searches trees of depth two. One pass solves several cuts of the root feature; further passes
// go only into the intervals, and over the child features, that could still beat the cutoff.
template <typename PassType>
class DepthTwoSearch {
 public:
  using Objective = PassType::Objective;
  using Summary = Objective::Summary;

  DepthTwoSearch(const Objective& objective, StopSignal& stop)
      : objective_(objective), stop_(stop), pass_(objective, stop) {}

  RootSearch run(const Subset& subset, const Summary& summary, Shape shape, Cost cutoff,
                 const std::vector<Cost>& known_by_root);

  std::uint64_t scans() const { return pass_.scans(); }

 private:
  // A solved cut. Its bounds cover the child features that were still in play when it was solved.
  struct SolvedCut : CutBounds {
    const LaneCosts* stump_bounds = nullptr;  // by child feature; null at the column's ends
    int slot = 0;

    Cost stump_bound(Feature child, int lane) const {
      return stump_bounds ? stump_bounds[child].lane[lane] : 0;
    }
  };

  struct Gap {
    SolvedCut low, high;
    Cost bound;
    CutRange open{};
    Row cuts_to_solve = 0;
  };

  // The state of one pass, kept while the passes below it refer to its cuts.
  struct Round {
    std::vector<Gap> gaps, narrower;
    std::vector<Feature> children;
    std::vector<LaneCosts> stump_bounds;
  };

  void search_levels(const Summary& summary, std::span<const Feature> children);
  Gap gap_between(const SolvedCut& low, const SolvedCut& high) const;
  void search_gaps(std::span<const Gap> gaps, std::span<const Feature> children, std::size_t depth);
  void keep_promising_children(std::span<const Feature> children, Round& round);
  void share_out_cuts(std::span<Gap> gaps) const;
  bool solve_cuts(Round& round, bool has_all_children);
  void settle_pass(std::size_t cuts, bool has_all_children);

  // Sets aside trees that cost at least `bound`.
  void settle(Cost bound) { root_bound_ = std::min(root_bound_, bound); }

  const Objective& objective_;
  StopSignal& stop_;
  PassType pass_;
  std::deque<Round> rounds_{1};

  const Subset* subset_ = nullptr;
  Cost dearest_sides_ = 0;
  std::optional<Cost> depth_one_bound_;

  Feature root_ = 0;
  Cuts cuts_;
  Cost known_bound_ = 0, root_bound_ = 0;
};

}  // namespace certree
