#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <vector>

#include "exact/bounded_pass.hpp"
#include "exact/simplify.hpp"
#include "objectives/from_sums/sums_kernel.hpp"

namespace certree {

// A leaf's loss as a function of its sums. It must be concave, never negative, and never fall when
// a sum rises. `kernel` bounds the same function.
struct LeafFormula {
  Cost (*loss)(std::span<const Cost> sums);
  bool adds_at_most_weight;  // whether a row raises the loss by no more than its weight
  SumsKernel kernel;
};

// The objective: a formula of each leaf's sums, plus the cost of splits. Each row adds its weight
// to the sum of its label. Weights are whole numbers, so sums and their differences are exact.
class FromSums : public ObjectiveBase {
 public:
  using Pass = BoundedPass<FromSums, class SumsScanner, class SumsStumps>;
  using Screen = class SumsScreen;

  // Costs that are closer than this share of them may differ by rounding alone.
  static constexpr double kMargin = 1e-12;
  static constexpr bool kGrowsWithRows = true;

  struct Summary {
    std::vector<Cost> sums;
    Cost leaf = 0, unavoidable = 0;
    Row rows = 0;

    Cost leaf_cost() const { return leaf; }
  };

  // `unavoidable` is what each row or ghost loses where identical rows have their own leaf.
  FromSums(const Dataset& data, const LeafFormula& formula, std::span<const Cost> weights,
           std::span<const Cost> unavoidable, Cost split_cost, Row min_leaf, Row rows_to_screen)
      : ObjectiveBase{data, split_cost, min_leaf,
                      formula.adds_at_most_weight ? weights : weights.first(0),
                      formula.adds_at_most_weight &&
                          std::ranges::all_of(weights, [](Cost weight) { return weight == 1; })},
        formula(formula),
        heaviest(weights.empty() ? 0 : std::ranges::max(weights)),
        rows_to_screen(rows_to_screen),
        weights_(weights),
        unavoidable_(unavoidable) {
    const std::size_t size = data.rows_and_ghosts();
    if (min_leaf < 1 || (min_leaf > 1 && size == data.rows()) || weights.size() != size ||
        unavoidable.size() != size) {
      throw std::invalid_argument("the weights do not fit the table");
    }
  }

  std::span<const Cost> weights() const { return weights_; }
  void add(Column rows, std::span<Cost> sums) const {
    for (const Entry entry : rows) sums[data.labels()[entry.row]] += weights_[entry.row];
  }

  Summary summarize(Column rows) const {
    Summary summary{std::vector<Cost>(data.classes()), 0, 0, static_cast<Row>(rows.size())};
    add(rows, summary.sums);
    summary.leaf = formula.loss(summary.sums);
    for (const Entry entry : rows) summary.unavoidable += unavoidable_[entry.row];
    return summary;
  }

  Cost floor(const Summary& summary, Shape shape) const {
    const bool may_split = shape.depth() > 0 && allows_sides(summary.rows / 2, summary.rows);
    return may_split ? std::min(summary.leaf, summary.unavoidable + split_cost) : summary.leaf;
  }
  RootSearch search_depth_one(const Subset& subset, const Summary& summary, Cost cutoff,
                              std::vector<Cost> by_root, StopSignal& stop) const;

  Tree simplify(const Node& root, bool keeps_root) const {
    return Simplifier<FromSums>{*this}.simplify(root, keeps_root);
  }
  FlatTree simplify_and_flatten(const Node& root, bool keeps_root) const {
    return {data, *simplify(root, keeps_root)};
  }

  const LeafFormula formula;
  const Cost heaviest;
  const Row rows_to_screen;  // the fewest in a subset that is screened

 private:
  std::span<const Cost> weights_, unavoidable_;
};

}  // namespace certree
