#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

#include "core/node_rows.hpp"
#include "objectives/misclassification/count_table.hpp"
#include "objectives/misclassification/near_pairs.hpp"
#include "objectives/misclassification/screen_kernel.hpp"
#include "objectives/misclassification/stump_kernel.hpp"

namespace certree {

// A row's loss is its weight minus its gain for its leaf's class. All are whole numbers.
struct Losses {
  std::span<const Cost> weights;  // by row or ghost
  // Each row's loss if identical rows have their own leaf, and whether that leaf has any loss.
  std::span<const Cost> unavoidable;
  std::span<const bool> contested;

  // Without a table, a row gains its weight for its own label and nothing for any other. Rows of
  // one kind have the same weight.
  std::span<const Cost> gain_table;  // by kind of row, then class
  std::span<const std::uint32_t> kinds;
  // Whether the gains of rows with one label are exact multiples of one another.
  bool proportional;
};

// When to use the screen, the hard rows, counts and pairs. These change the speed, never the
// optimal cost.
struct Shortcuts {
  Row rows_to_screen;     // the fewest in a subset of several classes
  Row rows_to_thin;       // the fewest in a subset that is searched on its hard rows
  double loss_to_thin;    // the highest share of that subset's weight that a good tree may lose
  double loss_to_screen;  // the lowest such share in a subset that is screened
  Row cuts_to_count;      // a table is counted if its columns have fewer cuts than this on average
  int depth_to_pair;      // the least depth of the trees that get the pair bound
};

// The totals of a set of rows, from which its best leaf and its floor follow.
struct ClassSummary {
  std::vector<Cost> gains;  // by predicted class
  Cost weight = 0, best_gain = 0;
  Cost unavoidable = 0;  // the loss of a tree with no limit on its size

  Cost leaf_cost() const { return weight - best_gain; }
};

struct Stump {
  Cost left_loss = kUnreachable, right_loss = kUnreachable;
  Rank rank = 0;

  Tree tree(Feature feature, Cost split_cost) const {
    return make_split(feature, rank, make_leaf(left_loss), make_leaf(right_loss), split_cost);
  }
};

// The objective: the rows' losses, plus `split_cost` for each split, over the trees that have at
// least `min_leaf` rows and ghosts in each leaf.
class Misclassification : public ObjectiveBase {
 public:
  using Summary = ClassSummary;
  using Pass = class ClassPass;
  using Impurity = class Gini;
  using RowFilter = class HardRows;
  using Screen = class StumpScreen;
  using Counter = class PairCounter;
  using RowFloor = class PairFloor;

  static constexpr double kMargin = 0;          // sums are exact
  static constexpr bool kGrowsWithRows = true;  // a row's loss is never negative

  Misclassification(const Dataset& data, const Losses& losses, Cost split_cost, Row min_leaf,
                    Shortcuts shortcuts, ScanFunction* scan, ScreenFunction* screen,
                    CountKernel counts);

  std::span<const Cost> weights() const { return losses.weights; }
  bool has_gain_table() const { return !losses.gain_table.empty(); }
  Cost loss(Row row, Label predicted) const {
    if (!has_gain_table()) return data.labels()[row] == predicted ? 0 : losses.weights[row];
    return losses.weights[row] - gains_of(row)[predicted];
  }

  ClassSummary no_rows() const { return {std::vector<Cost>(data.classes())}; }
  // Adds one row to a summary, but does not update `unavoidable`.
  void add(Row row, ClassSummary& summary) const {
    summary.weight += losses.weights[row];
    const auto add_gain = [&](Label label, Cost gain) {
      summary.best_gain = std::max(summary.best_gain, summary.gains[label] += gain);
    };
    if (!has_gain_table()) return add_gain(data.labels()[row], losses.weights[row]);
    for (Label label = 0; label < data.classes(); ++label) add_gain(label, gains_of(row)[label]);
  }
  ClassSummary summarize(Column rows) const;
  ClassSummary summarize(NodeRows& rows) const;

  // A bound on every tree of this shape, from class sizes alone.
  Cost floor(const ClassSummary& summary, Shape shape) const;

  // `summary` is that of the column's rows. The losses are unreachable if no cut is allowed.
  Stump best_stump(Feature feature, Column column, const ClassSummary& summary) const;
  RootSearch search_depth_one(const Subset& subset, const Summary& summary, Cost cutoff,
                              std::vector<Cost> by_root, StopSignal& stop) const;

  // The kernel gives costs but no cuts, so a pass yields a sketch, in which a leaf that names a
  // feature stands for the best stump on that feature. This finds those stumps, at one scan each.
  Tree complete(const Subset& subset, const Tree& sketch) const;
  Tree simplify(const Node& root, bool keeps_root) const;
  FlatTree simplify_and_flatten(const Node& root, bool keeps_root) const;

  // They are found on first use, since only deep searches under a penalty need them.
  const NearPairs& near_pairs() const {
    std::call_once(finds_near_pairs_, [&] { near_pairs_.emplace(*this); });
    return *near_pairs_;
  }

  const Losses losses;
  const Shortcuts shortcuts;
  ScanFunction* const scan;
  ScreenFunction* const screen;
  const CountKernel counts;
  const Cost heaviest;
  const bool has_contested_rows;
  const std::unique_ptr<const CountTable> count_table;  // null unless the table is counted

 private:
  const Cost* gains_of(Row row) const {
    return &losses.gain_table[std::size_t{losses.kinds[row]} * data.classes()];
  }

  mutable std::once_flag finds_near_pairs_;
  mutable std::optional<NearPairs> near_pairs_;
};

}  // namespace certree
