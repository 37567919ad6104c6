#pragma once

#include <functional>
#include <stdexcept>
#include <vector>

#include "exact/bounded_pass.hpp"
#include "exact/simplify.hpp"
#include "objectives/poisson/poisson_kernel.hpp"
#include "objectives/poisson/rates.hpp"

namespace certree {

// Each is by row or ghost. A row's count is its rate times its exposure, and its label must be
// whether that is above 0.
struct Counts {
  std::span<const double> rates, exposures;
  std::span<const Cost> unavoidable;  // what it loses where identical rows have their own leaf
};

// The objective: half the Poisson deviance of the rows' counts, where each leaf predicts its mean
// rate times the row's exposure, plus the cost of splits.
class Poisson : public ObjectiveBase {
 public:
  using Pass = BoundedPass<Poisson, class PoissonScanner, class PoissonStumps>;
  using Impurity = class Deviance;

  // Costs that are closer than this share of them may differ by rounding alone.
  static constexpr double kMargin = 1e-11;
  // A row's loss is never negative. It is unbounded, so `most_added` is empty.
  static constexpr bool kGrowsWithRows = true;

  struct Summary {
    Cost leaf = 0, unavoidable = 0;
    Row rows = 0;

    Cost leaf_cost() const { return leaf; }
  };

  Poisson(const ObjectiveBase& objective, const Counts& counts, RateScanFunction* scan)
      : ObjectiveBase(objective), scan(scan), counts_(counts) {
    const std::size_t size = data.rows_and_ghosts();
    if (min_leaf < 1 || (min_leaf > 1 && size == data.rows()) || counts.rates.size() != size ||
        counts.exposures.size() != size || counts.unavoidable.size() != size) {
      throw std::invalid_argument("the counts do not fit the table");
    }
    for (Row row = 0; row < size; ++row) {
      terms_.push_back(count(row) > 0 ? count(row) * std::log(counts.rates[row]) : 0);
    }
  }

  double exposure(Row row) const { return counts_.exposures[row]; }
  double count(Row row) const { return exposure(row) * counts_.rates[row]; }
  // A leaf loses the sum of these, less count * log(count / exposure) of its totals.
  double term(Row row) const { return terms_[row]; }
  Rates rates_of(Column rows) const {
    // Rows without a count are often most, and together they take only one logarithm.
    Rates none, others;
    for (const auto [row, _] : rows) {
      if (counts_.rates[row] == 0) {
        none.exposure += exposure(row);
      } else {
        others = others + Rates{exposure(row), counts_.rates[row]};
      }
    }
    return others + none;
  }

  Summary summarize(Column rows) const {
    Summary summary{rates_of(rows).loss, 0, static_cast<Row>(rows.size())};
    for (const Entry entry : rows) summary.unavoidable += counts_.unavoidable[entry.row];
    return summary;
  }

  Cost floor(const Summary& summary, Shape shape) const {
    const bool may_split = shape.depth() > 0 && allows_sides(summary.rows / 2, summary.rows);
    return may_split ? std::min(summary.leaf, summary.unavoidable + split_cost) : summary.leaf;
  }
  RootSearch search_depth_one(const Subset& subset, const Summary& summary, Cost cutoff,
                              std::vector<Cost> by_root, StopSignal& stop) const;

  Tree simplify(const Node& root, bool keeps_root) const {
    return Simplifier<Poisson>{*this}.simplify(root, keeps_root);
  }
  FlatTree simplify_and_flatten(const Node& root, bool keeps_root) const {
    return {data, *simplify(root, keeps_root)};
  }

  RateScanFunction* const scan;

 private:
  Counts counts_;
  std::vector<double> terms_;
};

// The fall in loss from a cut is that of its sides' counts against what the node's rate predicts.
class Deviance {
 public:
  explicit Deviance(const Poisson& objective) : objective_(objective) {}

  struct Sweep {
    double count, exposure;
  };
  void load(Column rows) {
    all_ = {};
    for (const Entry entry : rows) add(entry.row, all_);
  }
  double weight() const { return all_.exposure; }
  double base() const { return 0; }

  Sweep clear() const { return {}; }
  void add(Row row, Sweep& sweep) const {
    sweep = {sweep.count + objective_.count(row), sweep.exposure + objective_.exposure(row)};
  }
  double purity(const Sweep& left) const {
    if (all_.count == 0) return 0;
    // A right side lighter than the total's rounding error must not inflate the score.
    const double right = std::max(all_.exposure - left.exposure, all_.exposure * Poisson::kMargin);
    const double rate = all_.count / all_.exposure;
    return half_deviance(left.count, left.exposure * rate) +
           half_deviance(std::max(all_.count - left.count, 0.0), right * rate);
  }

 private:
  const Poisson& objective_;
  Sweep all_{};
};

}  // namespace certree
