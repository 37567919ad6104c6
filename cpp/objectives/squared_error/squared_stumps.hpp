#pragma once

#include "objectives/squared_error/squared_error.hpp"

namespace certree {

// Finds the best stump for one set of rows to full accuracy, within the leaf minimum and the rules.
// It asks for the distances of few means, because rules never lower a loss, and by the triangle
// inequality distance(b) >= distance(a) - |a - b| for any two means.
class SquaredStumps {
 public:
  SquaredStumps(const SquaredError& objective, StopSignal& stop)
      : objective_(objective), stop_(stop), moments_(objective.width()) {}

  // Returns null if no stump costs less than `cutoff`. It raises `bounds`, those known for each
  // feature's stumps, which hold even after a stop. Each column is read before the next is fetched.
  Tree search(const std::function<Column(Feature)>& column_of, Cost cutoff,
              std::vector<Cost>& bounds);

 private:
  struct Side {
    double weight;
    Cost at_mean;
    double distance = 0;  // or a bound on it

    Cost loss() const { return at_mean + weight * distance * distance; }
  };
  struct Candidate {
    RankCut cut;
    Side sides[2];
    bool is_solved = false;
  };

  void sweep(Feature feature, Column column);
  void offer(RankCut cut, std::size_t left, std::size_t right);
  void accept(const Candidate& solved);
  void settle_candidates();
  void solve(std::span<const std::size_t> chosen);
  void bound_by(std::size_t solved, std::size_t other);
  Cost cost_of(const Candidate& one) const {
    return objective_.split_cost + one.sides[0].loss() + one.sides[1].loss();
  }

  const SquaredError& objective_;
  StopSignal& stop_;
  Moments moments_;

  Cost cutoff_ = 0;
  Candidate best_{};
  std::vector<Cost> least_;  // by feature, of the cuts that are done with
  std::vector<Candidate> candidates_;
  std::vector<double> means_;  // by candidate, side and target
};

}  // namespace certree
