#pragma once

#include <cstddef>
#include <vector>

#include "core/cost.hpp"

namespace certree {

// The weight, mean and squared error of numbered sets of rows. Each mean is held as an offset from
// one of the set's heavier rows, and errors are only ever added, so they stay accurate to their
// last few bits however large the targets are.
class Moments {
 public:
  explicit Moments(std::size_t width, std::size_t sets = 1) : width_(width) { reserve(sets); }

  // Makes room for more sets, and keeps those that exist.
  void reserve(std::size_t sets) {
    if (sets <= heads_.size()) return;
    heads_.resize(sets);
    offsets_.resize(sets * width_);
  }
  void clear(std::size_t set) { heads_[set] = {}; }

  double weight(std::size_t set) const { return heads_[set].weight; }
  Cost loss(std::size_t set) const { return heads_[set].loss; }
  // The set must have weight.
  void append_mean(std::size_t set, std::vector<double>& means) const {
    for (std::size_t i = 0; i < width_; ++i) {
      means.push_back(heads_[set].origin[i] + offsets_[set * width_ + i]);
    }
  }

  void add_row(std::size_t set, double weight, const double* targets) {
    merge(set, {weight, 0, targets}, [](std::size_t) { return 0.0; });
  }
  void add_set(std::size_t set, std::size_t other) {
    const double* const offsets = &offsets_[other * width_];
    merge(set, heads_[other], [=](std::size_t i) { return offsets[i]; });
  }
  void copy(std::size_t set, std::size_t other) {
    clear(set);
    add_set(set, other);
  }

 private:
  struct Head {
    double weight = 0;
    Cost loss = 0;
    const double* origin = nullptr;
  };

  // loss(A + B) = loss(A) + loss(B) + |mean(A) - mean(B)|^2 * weight(A) * weight(B) / total weight.
  void merge(std::size_t set, const Head other, auto offset_of_other) {
    Head& own = heads_[set];
    double* const offsets = &offsets_[set * width_];
    if (other.weight == 0) return;
    if (own.weight == 0) {
      own = other;
      for (std::size_t i = 0; i < width_; ++i) offsets[i] = offset_of_other(i);
      return;
    }
    const bool is_lighter = own.weight < other.weight;
    const double total = own.weight + other.weight;
    const double lesser_share = (is_lighter ? own.weight : other.weight) / total;
    double squares = 0;
    for (std::size_t i = 0; i < width_; ++i) {
      const double step = (other.origin[i] - own.origin[i]) + (offset_of_other(i) - offsets[i]);
      offsets[i] =
          is_lighter ? offset_of_other(i) - step * lesser_share : offsets[i] + step * lesser_share;
      squares += step * step;
    }
    const Head& heavier = is_lighter ? other : own;
    own = {total, own.loss + other.loss + squares * lesser_share * heavier.weight, heavier.origin};
  }

  std::size_t width_;
  std::vector<Head> heads_;
  std::vector<double> offsets_;
};

}  // namespace certree
