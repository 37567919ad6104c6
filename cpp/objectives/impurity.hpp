#pragma once

#include <cmath>
#include <vector>

#include "objectives/misclassification.hpp"
#include "objectives/squared_error.hpp"

// What greedy trees choose their cuts by. After `load`, a sweep starts with `clear` and moves rows
// to the left side with `add`. The best cut has the highest `purity`. Its excess over `base` is the
// fall in impurity, times `weight`.

namespace certree {

class Gini {
 public:
  using Objective = Misclassification;

  explicit Gini(const Objective& objective)
      : labels_(objective.data.labels().data()),
        weights_(objective.losses.weights.data()),
        all_(objective.data.classes()),
        left_(all_.size()) {}

  void load(Column rows) {
    std::ranges::fill(all_, 0);
    for (const Entry entry : rows) all_[labels_[entry.row]] += weights_[entry.row];
    weight_ = squares_ = 0;
    for (const double weight : all_) {
      weight_ += weight;
      squares_ += weight * weight;
    }
  }
  double weight() const { return weight_; }
  double base() const { return purity_of(squares_, weight_); }

  struct Sweep {
    double weight, left_squares, right_squares;
  };
  Sweep clear() {
    std::ranges::fill(left_, 0);
    return {0, 0, squares_};
  }
  void add(Row row, Sweep& sweep) {
    const double weight = weights_[row], moved = left_[labels_[row]];
    left_[labels_[row]] = moved + weight;
    sweep.weight += weight;
    sweep.left_squares += weight * (2 * moved + weight);
    sweep.right_squares -= weight * (2 * (all_[labels_[row]] - moved) - weight);
  }
  double purity(const Sweep& sweep) const {
    return purity_of(sweep.left_squares, sweep.weight) +
           purity_of(sweep.right_squares, weight_ - sweep.weight);
  }

 private:
  static double purity_of(double squares, double weight) {
    // With uneven weights, a light side's squares are mostly rounding error.
    return weight > 0 ? std::min(squares / weight, weight) : 0;
  }

  const Label* labels_;
  const Cost* weights_;
  std::vector<double> all_, left_;
  double weight_ = 0, squares_ = 0;
};

// In bits. Its terms are fixed-point numbers, so a score does not depend on the order of the rows.
class Entropy {
 public:
  using Objective = Misclassification;
  using Whole = std::int64_t;

  explicit Entropy(const Objective& objective)
      : labels_(objective.data.labels().data()),
        weights_(objective.losses.weights.data()),
        classes_(objective.data.classes()) {
    double total = 2;
    for (const Cost weight : objective.losses.weights) total += weight;
    scale_ = 0x1p60 / (total * std::log2(total));
    table_.resize(static_cast<std::size_t>(std::min(total, 4.0 * objective.data.rows())));
    for (std::size_t i = 1; i < table_.size(); ++i) table_[i] = computed(Whole(i));
  }

  void load(Column rows) {
    for (Class& one : classes_) one.all = 0;
    for (const Entry entry : rows) classes_[labels_[entry.row]].all += Whole(weights_[entry.row]);
    weight_ = terms_ = 0;
    for (Class& one : classes_) {
      weight_ += one.all;
      terms_ += one.whole_term = term(one.all);
    }
  }
  double weight() const { return double(weight_); }
  double base() const { return double(terms_ - term(weight_)) / scale_; }

  struct Sweep {
    Whole weight, terms;
  };
  Sweep clear() {
    for (Class& one : classes_) one = {one.all, one.whole_term, 0, one.whole_term};
    return {0, terms_};
  }
  void add(Row row, Sweep& sweep) {
    Class& one = classes_[labels_[row]];
    const Whole weight = Whole(weights_[row]), left = one.left + weight;
    const Whole terms = term(left) + term(one.all - left);
    sweep = {sweep.weight + weight, sweep.terms + terms - one.terms};
    one.left = left;
    one.terms = terms;
  }
  double purity(const Sweep& sweep) const {
    return double(sweep.terms - term(sweep.weight) - term(weight_ - sweep.weight)) * (1 / scale_);
  }

 private:
  struct Class {
    Whole all, whole_term, left, terms;
  };

  Whole computed(Whole weight) const { return Whole(weight * std::log2(weight) * scale_); }
  Whole term(Whole weight) const {
    return std::size_t(weight) < table_.size() ? table_[weight] : computed(weight);
  }

  const Label* labels_;
  const Cost* weights_;
  std::vector<Class> classes_;
  std::vector<Whole> table_;
  double scale_;
  Whole weight_ = 0, terms_ = 0;
};

class Variance {
 public:
  using Objective = SquaredError;

  explicit Variance(const Objective& objective) : objective_(objective), sums_(objective.width()) {}

  void load(Column rows) {
    mean_ = objective_.mean_of(rows);
    weight_ = 0;
    for (const Entry entry : rows) weight_ += objective_.weight(entry.row);
  }
  double weight() const { return weight_; }
  double base() const { return 0; }

  // Sums are measured from the mean, so the right side's are minus the left side's.
  struct Sweep {
    double weight, squares;
  };
  Sweep clear() {
    std::ranges::fill(sums_, 0);
    return {};
  }
  void add(Row row, Sweep& sweep) {
    const double weight = objective_.weight(row), *targets = objective_.targets(row);
    sweep = {sweep.weight + weight, 0};
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const double sum = sums_[i] += weight * (targets[i] - mean_[i]);
      sweep.squares += sum * sum;
    }
  }
  double purity(const Sweep& sweep) const {
    if (sweep.weight == 0) return 0;  // only ghosts
    // A side that is lost in the rounding of the whole gets no credit for being light.
    const double right = std::max(weight_ - sweep.weight, weight_ * SquaredError::kMargin);
    return sweep.squares / sweep.weight * (weight_ / right);
  }

 private:
  const Objective& objective_;
  std::vector<double> mean_, sums_;
  double weight_ = 0;
};

// Calls `visit` with each allowed cut of a loaded column: its rank, its purity, and how many rows
// lie at or before it.
template <typename Impurity>
void sweep_cuts(const ObjectiveBase& family, Impurity& impurity, Feature feature, Column column,
                auto visit) {
  if (column.front().rank() == column.back().rank()) return;
  auto sweep = impurity.clear();
  Row place = 0;
  const auto add = [&](Row row) {
    impurity.add(row, sweep);
    ++place;
  };
  family.for_each_cut(
      feature, column, add, [&](Rank rank) { visit(rank, impurity.purity(sweep), place); },
      [&] { sweep = impurity.clear(); });
}

}  // namespace certree
