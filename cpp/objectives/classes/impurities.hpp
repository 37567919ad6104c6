#pragma once

#include <cmath>
#include <vector>

#include "core/objective_base.hpp"

namespace certree {

// These serve any objective whose `weights()`, by row or ghost, are whole numbers.

// Purity is the sum over both sides of (the sum of squared class weights) / (the side's weight).
class Gini {
 public:
  explicit Gini(const auto& objective)
      : labels_(objective.data.labels().data()),
        weights_(objective.weights().data()),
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

// Purity is the sum over both sides of (the sum over classes of w log2 w) - W log2 W, for class
// weights w and the side's weight W. Terms are in fixed point, so the order of rows cannot matter.
class Entropy {
 public:
  using Whole = std::int64_t;

  explicit Entropy(const auto& objective)
      : labels_(objective.data.labels().data()),
        weights_(objective.weights().data()),
        classes_(objective.data.classes()) {
    double total = 2;
    for (const Cost weight : objective.weights()) total += weight;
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

}  // namespace certree
