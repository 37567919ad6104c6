#pragma once

#include <deque>

#include "search/depth_two.hpp"
#include "search/frontier.hpp"

namespace certree {

// One thread's recursive search, with the memory that it reuses from job to job.
class Solver {
 public:
  Solver(const Misclassification& objective, StopSignal& stop)
      : objective_(objective),
        stop_(stop),
        splitter_(objective.data),
        depth_two_(objective, stop) {}
  Solver(const Solver&) = delete;

  // Looks for the best tree that costs less than `cutoff`, given bounds that are already known.
  // It may be a sketch, as most trees are never needed in full.
  Solution solve(const Subset& subset, Shape shape, Cost cutoff, Bounds known);

  // The subset must outlive the frontier.
  Frontier open_frontier(const Subset& subset, Shape shape, Cost cutoff,
                         const std::vector<Cost>& known_by_root);
  CutOutcome run(const Subset& subset, const CutJob& job);

  const Misclassification& objective() const { return objective_; }
  std::uint64_t cuts_solved() const { return cuts_solved_; }
  std::uint64_t scans() const { return depth_two_.scans(); }

 private:
  struct Sides {
    Subset left, right;
  };

  RootSearch search_roots(const Subset& subset, const Summary& summary, Shape shape, Cost cutoff,
                          const Bounds& known);
  RootSearch search_frontier(const Subset& subset, Shape shape, Cost cutoff, const Bounds& known);

  const Misclassification& objective_;
  StopSignal& stop_;
  Splitter splitter_;
  DepthTwoSearch depth_two_;
  std::deque<Sides> sides_by_depth_;  // of the deeper side
  std::uint64_t cuts_solved_ = 0;
};

}  // namespace certree
