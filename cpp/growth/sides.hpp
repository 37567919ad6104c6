#pragma once

#include <bit>
#include <cmath>

#include "growth/sample.hpp"

// A side of a cut, as rows come and go: its weight, the best prediction for it were there no rules
// (its centre), and its loss there (its floor). `prepare` lays out what a node's sides need of each
// row, measured from the node's centre so that large targets do not cancel.

namespace certree {

// Sums the terms in any order, which lets the compiler vectorise the loop.
inline double sum_over(std::size_t count, auto term) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

struct RowRecords {
  std::vector<double> values;
  std::vector<Row> places;
};

// Squared error, or half the Poisson deviance. A side's floor is its rows' loss at the node's
// centre, less the loss of its own mean there.
template <bool IsPoisson>
class MeanSide {
 public:
  static void prepare(const Sample& sample, Range node, const double* centre, RowRecords& records) {
    const std::size_t width = sample.width(), length = record_length(width);
    records.values.resize(sample.weights.size() * length);
    for (const Row row : sample.rows(0, node)) {
      double* record = &records.values[row * length];
      const double weight = record[0] = sample.weights[row];
      record[1] = 0;
      for (std::size_t target = 0; target < width; ++target) {
        const double value = sample.targets[row * width + target];
        record[1] += weight * loss(value, centre[target]);
        record[2 + target] = weight * (IsPoisson ? value : value - centre[target]);
        // Positive values are counted, so that a mean that should be zero is not left at 1e-17.
        if constexpr (IsPoisson) record[2 + width + target] = value > 0;
      }
    }
  }

  MeanSide(const Sample& sample, Range, const double* centre, const RowRecords& records)
      : records_(records.values.data()),
        centre_(centre),
        width_(sample.width()),
        sums_(record_length(width_)) {}

  void prefetch(Row row) const {
    __builtin_prefetch(records_ + row * sums_.size());
    __builtin_prefetch(records_ + (row + std::size_t{1}) * sums_.size() - 1);
  }

  void add(Row row, double sign) {
    const double* __restrict record = records_ + row * sums_.size();
    double* __restrict sums = sums_.data();
    for (std::size_t i = 0, length = sums_.size(); i < length; ++i) sums[i] += sign * record[i];
  }

  void remove(const MeanSide& part) {
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] -= part.sums_[i];
  }

  double weight() const { return sums_[0]; }

  void centre(double* out) const {
    const double share = 1 / weight();
    for (std::size_t target = 0; target < width_; ++target) out[target] = mean(target, share);
  }

  double floor() const {
    const double share = 1 / weight();
    const double* sums = &sums_[2];
    const double saved = sum_over(width_, [&](std::size_t target) {
      return IsPoisson ? loss(mean(target, share), centre_[target]) : sums[target] * sums[target];
    });
    return sums_[1] - saved * (IsPoisson ? weight() : share);
  }

 private:
  static std::size_t record_length(std::size_t width) { return 2 + width * (1 + IsPoisson); }

  static double loss(double value, double predicted) {
    if (!IsPoisson) return (value - predicted) * (value - predicted);
    return (value > 0 ? value * std::log(value / predicted) : 0) + (predicted - value);
  }

  double mean(std::size_t target, double share) const {
    if (!IsPoisson) return centre_[target] + sums_[2 + target] * share;
    return sums_[2 + width_ + target] > 0 ? std::max(sums_[2 + target], 0.0) * share : 0;
  }

  const double* records_;
  const double* centre_;
  std::size_t width_;
  std::vector<double> sums_;  // weight, loss at the node's centre, and each target
};

// Absolute error. For each target, a Fenwick tree over the node's sorted values finds the median.
class MedianSide {
 public:
  static void prepare(const Sample& sample, Range node, const double*, RowRecords& records) {
    const std::size_t width = sample.width();
    records.values.resize(sample.size() * width);
    records.places.resize(sample.targets.size());
    std::vector<std::pair<double, Row>> sorted;
    for (std::size_t target = 0; target < width; ++target) {
      sorted.clear();
      for (const Row row : sample.rows(0, node)) {
        sorted.emplace_back(sample.targets[row * width + target], row);
      }
      std::ranges::sort(sorted);
      for (Row place = 0; place < node.size(); ++place) {
        records.values[target * sample.size() + node.begin + place] = sorted[place].first;
        records.places[sorted[place].second * width + target] = place;
      }
    }
  }

  MedianSide(const Sample& sample, Range node, const double* centre, const RowRecords& records)
      : sample_(&sample),
        records_(&records),
        node_(node),
        centre_(centre),
        totals_(sample.width()),
        trees_(sample.width() * node.size()) {}

  void prefetch(Row row) const { __builtin_prefetch(&records_->places[row * totals_.size()]); }

  void add(Row row, double sign) {
    const double weight = sign * sample_->weights[row];
    weight_ += weight;
    for (std::size_t target = 0, width = totals_.size(); target < width; ++target) {
      const double moment = weight * (sample_->targets[row * width + target] - centre_[target]);
      totals_[target] += moment;
      Sums* tree = &trees_[target * node_.size()];
      for (Row i = records_->places[row * width + target]; i < node_.size(); i |= i + 1) {
        tree[i].weight += weight;
        tree[i].moment += moment;
      }
    }
  }

  void remove(const MedianSide& part) {
    weight_ -= part.weight_;
    for (std::size_t i = 0; i < totals_.size(); ++i) totals_[i] -= part.totals_[i];
    for (std::size_t i = 0; i < trees_.size(); ++i) {
      trees_[i].weight -= part.trees_[i].weight;
      trees_[i].moment -= part.trees_[i].moment;
    }
  }

  double weight() const { return weight_; }

  void centre(double* out) const {
    Sums below;
    for (std::size_t target = 0; target < totals_.size(); ++target) {
      out[target] = median(target, below);
    }
  }

  double floor() const {
    double loss = 0;
    Sums below;
    for (std::size_t target = 0; target < totals_.size(); ++target) {
      const double middle = median(target, below) - centre_[target];
      loss += middle * (2 * below.weight - weight_) + totals_[target] - 2 * below.moment;
    }
    return loss;
  }

 private:
  struct Sums {
    double weight = 0, moment = 0;
  };

  double median(std::size_t target, Sums& below) const {
    const Sums* tree = &trees_[target * node_.size()];
    below = {};
    Row place = 0;
    for (Row step = std::bit_floor(node_.size()); step > 0; step /= 2) {
      if (place + step >= node_.size()) continue;
      const Sums& next = tree[place + step - 1];
      if (2 * (below.weight + next.weight) >= weight_) continue;
      below = {below.weight + next.weight, below.moment + next.moment};
      place += step;
    }
    return records_->values[target * sample_->size() + node_.begin + place];
  }

  const Sample* sample_;
  const RowRecords* records_;
  Range node_;
  const double* centre_;
  double weight_ = 0;
  std::vector<double> totals_;
  std::vector<Sums> trees_;
};

}  // namespace certree
