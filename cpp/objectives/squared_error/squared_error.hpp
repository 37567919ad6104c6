#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <vector>

#include "core/objective_base.hpp"
#include "exact/bounded_pass.hpp"
#include "exact/simplify.hpp"
#include "objectives/squared_error/moments.hpp"
#include "objectives/squared_error/squared_kernel.hpp"
#include "objectives/squared_error/squared_screen_kernel.hpp"

namespace certree {

// Maps means, one after another, to their distances from the nearest predictions that the rules
// allow. Where that is slow it answers only for the first few, so that the caller can stop.
using Distances = std::function<std::vector<double>(std::span<const double> means)>;

struct Targets {
  std::span<const double> values;     // one row after another
  std::span<const double> weights;    // by row or ghost
  std::span<const Cost> unavoidable;  // what each loses where identical rows have their own leaf
};

// The objective: weighted squared errors at the best allowed predictions, plus the cost of splits.
// A leaf loses its error about its mean + weight * (distance from its mean to the allowed set)^2.
class SquaredError : public ObjectiveBase {
 public:
  using Pass = BoundedPass<SquaredError, class SquaredScanner, class SquaredStumps>;
  using Impurity = class Variance;
  using Screen = class SquaredScreen;
  using RowFloor = class ClusterFloor;

  // Costs that are closer than this share of them may differ by rounding alone.
  static constexpr double kMargin = 1e-12;
  // A row's loss is never negative, under any rules. It is unbounded, so `most_added` is empty.
  static constexpr bool kGrowsWithRows = true;

  struct Summary {
    Cost leaf = 0, unavoidable = 0;
    Row rows = 0;

    Cost leaf_cost() const { return leaf; }
  };

  // Without `distances`, every prediction is allowed.
  SquaredError(const ObjectiveBase& objective, const Targets& targets, Distances distances,
               std::size_t cuts_per_question, Row rows_to_screen, SquaredScanFunction* scan,
               SquaredScreenKernel screen)
      : ObjectiveBase(objective),
        distances(std::move(distances)),
        cuts_per_question(std::max<std::size_t>(cuts_per_question, 1)),
        rows_to_screen(rows_to_screen),
        scan(scan),
        screen(screen),
        targets_(targets),
        width_(targets.values.size() / data.rows()) {
    const std::size_t size = data.rows_and_ghosts();
    if (min_leaf < 1 || (min_leaf > 1 && size == data.rows()) || width_ == 0 ||
        width_ * data.rows() != targets.values.size() || targets.weights.size() != size ||
        targets.unavoidable.size() != size) {
      throw std::invalid_argument("the targets do not fit the table");
    }
  }

  std::size_t width() const { return width_; }
  double weight(Row row) const { return targets_.weights[row]; }
  const double* targets(Row row) const { return &targets_.values[data.real(row) * width_]; }

  // The weighted mean of each target, or zeros if the rows have no weight.
  std::vector<double> mean_of(Column rows) const {
    std::vector<double> mean;
    if (const Moments all = moments_of(rows); all.weight(0) > 0) all.append_mean(0, mean);
    mean.resize(width_);
    return mean;
  }

  Summary summarize(Column rows) const {
    const Moments all = moments_of(rows);
    Summary summary{all.loss(0), 0, static_cast<Row>(rows.size())};
    for (const Entry entry : rows) summary.unavoidable += targets_.unavoidable[entry.row];
    if (distances && all.weight(0) > 0) {
      std::vector<double> mean;
      all.append_mean(0, mean);
      const double distance = distances(mean).at(0);
      summary.leaf += all.weight(0) * distance * distance;
    }
    // Rows that all have the same targets gain nothing from a split.
    if (all.loss(0) == 0) summary.unavoidable = summary.leaf;
    return summary;
  }

  Cost floor(const Summary& summary, Shape shape) const {
    const bool may_split = shape.depth() > 0 && allows_sides(summary.rows / 2, summary.rows);
    return may_split ? std::min(summary.leaf, summary.unavoidable + split_cost) : summary.leaf;
  }
  RootSearch search_depth_one(const Subset& subset, const Summary& summary, Cost cutoff,
                              std::vector<Cost> by_root, StopSignal& stop) const;

  Tree simplify(const Node& root, bool keeps_root) const {
    return Simplifier<SquaredError>{*this}.simplify(root, keeps_root);
  }
  FlatTree simplify_and_flatten(const Node& root, bool keeps_root) const {
    return {data, *simplify(root, keeps_root)};
  }

  const Distances distances;
  const std::size_t cuts_per_question;  // how many cuts share one call of `distances`
  const Row rows_to_screen;             // the fewest in a subset that is screened
  SquaredScanFunction* const scan;
  const SquaredScreenKernel screen;

 private:
  Moments moments_of(Column rows) const {
    Moments all(width_);
    for (const Entry entry : rows) all.add_row(0, weight(entry.row), targets(entry.row));
    return all;
  }

  Targets targets_;
  std::size_t width_;
};

}  // namespace certree
