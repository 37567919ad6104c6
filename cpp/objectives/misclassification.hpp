#pragma once

#include <algorithm>
#include <vector>

#include "data/subset.hpp"
#include "objectives/cost.hpp"
#include "objectives/stump_kernel.hpp"

namespace certree {

// What a subset's labels say before any split is tried.
struct Summary {
  std::vector<Row> class_rows;
  Cost leaf_cost;
  Cost unavoidable;  // the loss of a tree with no limit on its size
};

struct Stump {
  Cost unsplit_loss;  // the rest means something only if it comes to less than this
  Cost left_loss, right_loss;
  Rank rank;
};

// The objective: misclassified rows, plus `split_cost` for each split.
class Misclassification {
 public:
  // The search's bounds rest on two facts that an objective must declare. Adding rows never lowers
  // the best cost; and removing one lowers it by at most this much.
  static constexpr bool kGrowsWithRows = true;
  static constexpr Cost kLargestRowLoss = 1;

  Misclassification(const Dataset& data, Cost split_cost, ScanFunction* scan)
      : data(data), split_cost(split_cost), scan(scan) {}

  Summary summarize(const Subset& subset) const;

  // A bound on every tree of this depth, from class sizes alone.
  Cost floor(const Summary& summary, int depth) const;

  // The best stump on a column, over the rows that `includes` accepts.
  template <typename Filter>
  Stump best_stump(Column column, Filter includes) const;
  Stump best_stump(Column column) const {
    return best_stump(column, [](Row) { return true; });
  }

  const Dataset data;
  const Cost split_cost;
  ScanFunction* const scan;
};

// The kernel's recurrence for one lane, which also remembers where the cut is.
template <typename Filter>
Stump Misclassification::best_stump(Column column, Filter includes) const {
  struct Cut {
    Row rows = 0, correct = 0;  // on its left
    Rank rank = 0;
  };
  struct Tally {
    Row count = 0, score = 0;
    Cut cut;
  };
  std::vector<Tally> tallies(data.classes());
  const auto labels = data.labels();
  Row rows = 0, majority = 0;
  Rank rank = 0;
  Cut last_cut;
  for (const Entry entry : column) {
    if (!includes(entry.row)) continue;
    if (entry.rank() != rank) {
      last_cut = {rows, majority, rank};
      rank = entry.rank();
    }
    Tally& tally = tallies[labels[entry.row]];
    if (last_cut.correct > tally.score) {
      tally.score = last_cut.correct;
      tally.cut = last_cut;
    }
    ++tally.score;
    ++rows;
    majority = std::max(majority, ++tally.count);
  }
  const Tally best = std::ranges::max(tallies, {}, &Tally::score);
  const Cost left_loss = best.cut.rows - best.cut.correct;
  return {Cost(rows - majority), left_loss, rows - best.score - left_loss, best.cut.rank};
}

}  // namespace certree
