#pragma once

#include <deque>
#include <span>
#include <vector>

#include "objectives/stump_scanner.hpp"
#include "search/interval.hpp"
#include "search/solution.hpp"
#include "search/stop_signal.hpp"

namespace certree {

// Searches trees of depth two. One pass solves several cuts of the root feature; further passes
// go only into the intervals, and over the child features, that could still beat the cutoff.
class DepthTwoSearch {
 public:
  DepthTwoSearch(const Misclassification& objective, StopSignal& stop)
      : objective_(objective), stop_(stop), scanner_(objective) {}

  RootSearch run(const Subset& subset, const Summary& summary, Cost cutoff,
                 const std::vector<Cost>& known_by_root);

  std::uint64_t scans() const { return scans_; }

 private:
  // A solved cut. Its bounds cover the child features that were still in play when it was solved.
  struct SolvedCut : CutBounds {
    const LaneCounts* stump_errors = nullptr;  // by child feature; null at the column's ends
    int slot = 0;

    Cost errors(Feature child, int lane) const {
      return stump_errors ? stump_errors[child].lane[lane] : 0;
    }
  };

  struct Gap {
    SolvedCut low, high;
    Cost bound;
    CutRange open{};
    Row cuts_to_solve = 0;
  };

  // The state of one pass, kept while the passes below it refer to its cuts.
  struct Level {
    std::vector<Gap> gaps, narrower;
    std::vector<Feature> children;
    std::vector<LaneCounts> stump_errors;
  };

  struct Choice {
    Feature root = -1;
    Rank rank = 0;
    Feature left = 0, right = 0;
  };

  Gap gap_between(const SolvedCut& low, const SolvedCut& high) const;
  void search_gaps(std::span<const Gap> gaps, std::span<const Feature> children, std::size_t depth);
  void keep_promising_children(std::span<const Feature> children, Level& level);
  void share_out_cuts(std::span<Gap> gaps) const;
  bool solve_cuts(Level& level, bool is_first_pass);
  Feature best_child(const Level& level, int lane) const;
  Tree build_side(Feature child, bool is_left) const;

  // Sets aside trees that cost at least `bound`.
  void settle(Cost bound) { root_bound_ = std::min(root_bound_, bound); }

  const Misclassification& objective_;
  StopSignal& stop_;
  StumpScanner scanner_;
  std::deque<Level> levels_;
  std::uint64_t scans_ = 0;

  const Subset* subset_ = nullptr;
  Cost cutoff_ = 0, dearest_sides_ = 0;
  Choice best_;

  Feature root_ = 0;
  std::vector<Row> cuts_;
  Cost known_bound_ = 0, root_bound_ = 0;
};

}  // namespace certree
