#pragma once

#include "core/node_rows.hpp"
#include "core/unfilled.hpp"
#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// The counter for classes: it solves depths one and two on a `CountTable`, by feeding the count
// kernel. `NoCounter` describes the methods.
class PairCounter {
 public:
  PairCounter(const Misclassification& objective, StopSignal& stop);

  bool is_complete() const { return table_ && table_->is_exact(); }
  void search(NodeRows& rows, const ClassSummary& summary, Shape shape, Cost cutoff,
              RootSearch& found);
  Tree complete(NodeRows& rows, const Tree& sketch);
  std::uint64_t scans() const { return scans_; }

 private:
  // In a sketch, a leaf with this feature stands for the best stump on its rows.
  static constexpr Feature kAnyStump = 0;

  // The cheapest of the trees that start with one of the kept tests.
  struct Cheapest {
    Cost cost = kUnreachable;
    std::uint32_t kept = 0;
    bool splits[2]{};
  };

  void load(const RowSet& rows);
  bool pair_up();
  Cost side_cost(std::uint32_t kept, int side, bool may_split) const;
  void price_roots(bool left_splits, bool right_splits, Cheapest& cheapest);
  Tree sketch_of(const Cheapest& cheapest) const;

  const Misclassification& objective_;
  const CountTable* const table_;
  StopSignal& stop_;
  std::uint64_t scans_ = 0;

  PairCount count_{};
  std::vector<Row> rows_;
  std::vector<Stratum> strata_;
  std::vector<Channel> channels_;
  UnfilledVector<PerLane<std::uint32_t>> words_;
  std::vector<PerLane<std::int32_t>> lines_;
  std::vector<Cost> cost_of_test_;
  RowSet side_;
};

}  // namespace certree
