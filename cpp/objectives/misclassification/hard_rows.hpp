#pragma once

#include <vector>

#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// Where trees make few mistakes, most rows decide nothing. A bound on some rows is a bound on all,
// and a tree that is right on every row left out costs the same with them. So a subset's jobs run
// on its hard rows only, and rows turn hard when a tree that would win gets them wrong.
class HardRows {
 public:
  explicit HardRows(const Misclassification& objective) : objective_(objective) {}

  // The rows on which to solve this cut, with some on both of its sides. They are the subset itself
  // where leaving rows out would not pay. Only trees that cost less than `cutoff` matter.
  const Subset& rows_for(const Subset& subset, RankCut cut, Cost cutoff);

  // For a tree made on the last rows given. False if it is right on every row that was left out.
  bool learn_from(const Node& tree);

 private:
  void start(const Subset& subset, Cost cutoff);
  void learn_from(const Node& node, std::span<Row> hard, std::span<Row> easy);
  void harden(Row row);

  const Misclassification& objective_;
  std::uint64_t serial_ = 0;  // of the subset
  Cost weight_ = 0;           // or 0 if it is too small to thin
  bool has_started_ = false;
  std::vector<std::uint8_t> is_hard_;  // by row of the table
  std::vector<Row> hard_, easy_;       // as of `thinned_`; no row is easy once all are searched
  bool has_grown_ = false;
  std::size_t most_per_leaf_ = 0;
  Subset thinned_;
};

}  // namespace certree
