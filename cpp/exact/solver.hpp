#pragma once

#include "exact/frontier.hpp"
#include "exact/subset_store.hpp"

namespace certree {

// What a solve knows before it tries a cut.
struct SolveStart {
  Shape shape;  // without the levels that the cutoff cannot pay for
  Cost cutoff, leaf_cost;
  Cost deeper_bound;  // on the trees that have those levels
  Bounds known;

  bool is_closed() const { return known.overall >= cutoff; }
};

// One thread's search, whatever its objective. It reuses its memory from job to job.
class Solver {
 public:
  virtual ~Solver() = default;

  // Looks for the best tree that costs less than `cutoff`, given bounds that are already known.
  virtual Solution solve(const Subset& subset, Shape shape, Cost cutoff, Bounds known) = 0;

  // The first and the last step of a solve, for a caller that runs its frontier's jobs elsewhere.
  virtual SolveStart start(const Subset& subset, Shape shape, Cost cutoff, Bounds known) const = 0;
  virtual Solution conclude(SolveStart start, RootSearch found) const = 0;

  // The subset must outlive the frontier.
  virtual Frontier open_frontier(const Subset& subset, Shape shape, Cost cutoff,
                                 const std::vector<Cost>& known_by_root) = 0;
  virtual CutOutcome run(const Subset& subset, const CutJob& job) = 0;

  virtual std::uint64_t cuts_solved() const = 0;
  virtual std::uint64_t scans() const = 0;
};

}  // namespace certree
