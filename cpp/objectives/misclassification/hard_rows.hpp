#pragma once

#include <vector>

#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// The row filter for classes. Where trees make few mistakes, most rows decide nothing. A bound on
// some rows is a bound on all, and a tree that is right on every row left out costs the same with
// them. So jobs run on a sample, the hard rows, which grows by rows that a winning tree gets wrong.
class HardRows {
 public:
  explicit HardRows(const Misclassification& objective) : objective_(objective) {}

  // Returns the subset itself where leaving rows out (thinning) would not save time.
  const Subset& rows_for(const Subset& subset, RankCut cut, Cost cutoff);

  // Takes a tree made on the last rows given. False if it is right on every row that was left out.
  bool learn_from(const Node& tree);

 private:
  void start(const Subset& subset, Cost cutoff);
  void learn_from(const Node& node, std::span<Row> hard, std::span<Row> easy);
  void harden(Row row);

  const Misclassification& objective_;
  std::uint64_t serial_ = 0;  // of the subset
  Cost weight_ = 0;           // of the subset, or 0 if it is too small to thin
  bool has_started_ = false;
  std::vector<std::uint8_t> is_hard_;  // by row of the table
  std::vector<Row> hard_, easy_;  // in and out of `thinned_`; no row is easy once thinning ends
  bool has_grown_ = false;
  std::size_t most_per_leaf_ = 0;
  Subset thinned_;
};

}  // namespace certree
