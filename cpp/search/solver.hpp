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
  Solution solve(const Subset& subset, int depth, Cost cutoff, Bounds known);

  // `depth` is that of the whole tree, the job's cut included.
  CutOutcome run(const Subset& subset, int depth, const CutJob& job);

  std::uint64_t cuts_solved() const { return cuts_solved_; }
  std::uint64_t scans() const { return depth_two_.scans(); }

 private:
  struct Sides {
    Subset left, right;
  };

  RootSearch search_roots(const Subset& subset, const Summary& summary, int depth, Cost cutoff,
                          const Bounds& known);
  RootSearch search_frontier(const Subset& subset, int depth, Cost cutoff, const Bounds& known);

  const Misclassification& objective_;
  StopSignal& stop_;
  Splitter splitter_;
  DepthTwoSearch depth_two_;
  std::deque<Sides> sides_by_depth_;
  std::uint64_t cuts_solved_ = 0;
};

}  // namespace certree
