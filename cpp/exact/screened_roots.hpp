#pragma once

#include <vector>

#include "exact/pass.hpp"

namespace certree {

// A root feature and the cuts of it that a screen bounds, which have consecutive places in it.
struct ScreenedRoot {
  Feature feature;
  Row first_place, places;
  Cuts cuts;                     // of a column of thresholds
  std::vector<Row> chosen;       // as indices into `cuts`
  std::vector<LeftSide> levels;  // of a column of levels; the heaviest come first, and are chosen
  std::vector<SolvedCut> screened;
  Cost least;  // of the screened cuts' bounds on their sides
};

// The root cuts that a screen bounds, and the bounds that it finds for them. In each run of the
// screen, a few-valued column brings all its cuts and any other some evenly spread ones.
class ScreenedRoots {
 public:
  explicit ScreenedRoots(const ObjectiveBase& objective) : objective_(objective) {}

  void clear() { roots_in_use_ = first_pass_ = end_pass_ = 0; }
  // The bounds take memory quadratic in the features, so a wide table keeps only a few runs.
  bool is_full() const { return end_pass_ * std::size_t(objective_.data.features()) >= kMostKept; }
  std::span<const ScreenedRoot> all() const { return {roots_.data(), roots_in_use_}; }

  // Begins a run with as many of the first roots as fit, and returns those. Each gets at least
  // `cuts_per_root` cuts if it has so many.
  std::span<const ScreenedRoot> add_run(const Subset& subset, std::span<const Feature> roots,
                                        Row cuts_per_root);
  bool run_has_cuts() const { return end_pass_ > first_pass_; }
  // What the run's scan of this child reads and fills. Its first scan also fills the leaves.
  ScreenScan scan_of(Feature child, bool is_first);

  // Sets the `screened` cuts of the last few roots, for the shapes that the pass is set to.
  void bound_cuts(std::size_t roots, const Pass& pass, std::span<const Feature> children);

 private:
  static constexpr std::size_t kMostKept = 1 << 14;  // passes times features

  void mark_rows(const ScreenedRoot& root, Column column);
  void mark_counted(const ScreenedRoot& root);

  const ObjectiveBase& objective_;
  std::vector<ScreenedRoot> roots_;
  std::size_t roots_in_use_ = 0, first_pass_ = 0, end_pass_ = 0;  // the passes are the last run's
  std::vector<CutMask> mask_of_row_;
  CountedRows counted_{};
  std::vector<std::vector<LaneCosts>> stump_bounds_;  // by pass, then child
  std::vector<LaneCosts> leaf_bounds_;
};

}  // namespace certree
