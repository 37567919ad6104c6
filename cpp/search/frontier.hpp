#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "search/interval.hpp"
#include "search/solution.hpp"

namespace certree {

// "Solve both sides of this root cut under these cutoffs." It refers to nothing in the frontier.
struct CutJob {
  struct Side {
    Cost cutoff;
    Bounds known;
  };

  std::uint64_t id;
  Feature feature;
  Rank rank;
  Side left, right;
};

struct CutOutcome {
  Bounds left, right;
  Tree tree;
};

// The unsolved root cuts of a subset, as intervals, weakest bound first. Whoever runs the jobs
// holds the best tree and supplies the cutoff, which must never rise.
class Frontier {
 public:
  Frontier(const Subset& subset, Cost split_cost, Cost cutoff,
           const std::vector<Cost>& known_by_root);

  // Empty when nothing is left below the cutoff, apart from what jobs in flight may give back.
  std::optional<CutJob> take(Cost cutoff);
  void report(const CutJob& job, CutOutcome outcome);

  // Bounds over all cuts, whether solved, waiting or in flight.
  Cost lower_bound() const;
  std::vector<Cost> bounds_by_root() const;

 private:
  struct SolvedCut {
    Row index;
    Bounds left, right;

    CutBounds overall() const { return {index, left.overall, right.overall}; }
  };
  using CutPointer = std::shared_ptr<const SolvedCut>;

  struct Gap {
    Cost bound;
    Cost own_bound;  // without what it inherits; it orders gaps that inherit the same
    std::uint64_t id;
    Feature feature;
    CutPointer low, high;
    Row cut_in_flight = 0;
  };

  struct Stronger {
    bool operator()(const Gap& a, const Gap& b) const {
      return std::tie(a.bound, a.own_bound, a.id) > std::tie(b.bound, b.own_bound, b.id);
    }
  };

  void add_gap(Feature feature, CutPointer low, CutPointer high, Cost inherited);

  const Subset& subset_;
  const Cost split_cost_;
  std::vector<std::vector<Row>> cuts_;
  std::vector<Gap> waiting_;  // a heap
  std::map<std::uint64_t, Gap> in_flight_;
  std::vector<Cost> settled_by_root_;
  std::uint64_t gaps_made_ = 0;
};

}  // namespace certree
