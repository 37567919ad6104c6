#pragma once

#include "objectives/misclassification.hpp"
#include "objectives/squared_error.hpp"
#include "search/frontier.hpp"
#include "search/stop_signal.hpp"

namespace certree {

// What a solve knows before it tries a cut.
struct SolveStart {
  Shape shape;  // without the levels that the cutoff cannot pay for
  Cost cutoff, leaf_cost;
  Cost deeper_bound;  // on the trees that have those levels
  Bounds known;
};

// One thread's recursive search, with the memory that it reuses from job to job.
class Solver {
 public:
  virtual ~Solver() = default;

  // Looks for the best tree that costs less than `cutoff`, given bounds that are already known.
  virtual Solution solve(const Subset& subset, Shape shape, Cost cutoff, Bounds known) = 0;

  // The first and the last step of a solve, for a caller that runs its frontier's jobs elsewhere.
  virtual SolveStart premises(const Subset& subset, Shape shape, Cost cutoff,
                              Bounds known) const = 0;
  virtual Solution conclude(SolveStart premises, RootSearch found) const = 0;

  // The subset must outlive the frontier.
  virtual Frontier open_frontier(const Subset& subset, Shape shape, Cost cutoff,
                                 const std::vector<Cost>& known_by_root) = 0;
  virtual CutOutcome run(const Subset& subset, const CutJob& job) = 0;

  virtual std::uint64_t cuts_solved() const = 0;
  virtual std::uint64_t scans() const = 0;
};

std::unique_ptr<Solver> solver_for(const Misclassification& objective, StopSignal& stop);
std::unique_ptr<Solver> solver_for(const SquaredError& objective, StopSignal& stop);

}  // namespace certree
