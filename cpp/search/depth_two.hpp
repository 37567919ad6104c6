#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "search/class_pass.hpp"
#include "search/root_screen.hpp"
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
      : objective_(objective), stop_(stop), pass_(objective, stop), screen_(objective, stop) {}

  RootSearch run(const Subset& subset, const Summary& summary, Shape shape, Cost cutoff,
                 const std::vector<Cost>& known_by_root);

  std::uint64_t scans() const { return pass_.scans() + screen_.scans(); }

 private:
  static constexpr bool kHasScreen = std::is_same_v<PassType, ClassPass>;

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

  // The roots come in order of their known bounds. False if they were left to exact passes.
  bool screen_roots(const Summary& summary, Shape shape, std::span<const Feature> roots,
                    std::span<const Feature> children, std::span<const Cost> known_by_root,
                    std::span<Cost> by_root);
  void search_screened(std::span<const RootScreen::Root> roots, std::span<const Feature> children,
                       std::span<const Cost> known_by_root, std::span<Cost> by_root);
  void probe(std::span<const SolvedCut> cuts, std::span<const Feature> children);

  void begin_root(Feature root, const Cuts& cuts, Cost known_bound) {
    root_ = root;
    cuts_ = &cuts;
    known_bound_ = known_bound;
    root_bound_ = kUnreachable;
  }
  void search_levels(const Summary& summary, std::span<const Feature> children);
  // Or settles it, if it cannot beat the cutoff.
  void add_gap(const SolvedCut& low, const SolvedCut& high, std::vector<Gap>& gaps) {
    const Cost bound =
        std::max(known_bound_, objective_.split_cost + Interval(*cuts_, low, high).sides_bound());
    if (bound >= pass_.cutoff()) return settle(bound);
    gaps.push_back({low, high, bound});
  }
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
  std::conditional_t<kHasScreen, RootScreen, NoScreen> screen_;
  std::deque<Round> rounds_{1};
  std::vector<SolvedCut> screened_cuts_[kPassesPerScreen];
  std::vector<Gap> first_gaps_;
  Cuts unscreened_cuts_;

  const Subset* subset_ = nullptr;
  Cost dearest_sides_ = 0;
  std::optional<Cost> depth_one_bound_;

  Feature root_ = 0;
  const Cuts* cuts_ = nullptr;
  Cost known_bound_ = 0, root_bound_ = 0;
};

template <>
bool DepthTwoSearch<ClassPass>::screen_roots(const Summary&, Shape, std::span<const Feature>,
                                             std::span<const Feature>, std::span<const Cost>,
                                             std::span<Cost>);

}  // namespace certree
