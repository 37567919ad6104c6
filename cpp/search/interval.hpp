#pragma once

#include <algorithm>

#include "search/cuts.hpp"

namespace certree {

// A cut of the root feature, with lower bounds on its two subtrees. Under a leaf minimum, each side
// has as ghosts the rows that the cuts in the neighbouring intervals would add to it.
struct CutBounds {
  Row index = 0;  // into the feature's list of cuts
  Cost left = 0, right = 0;
};

// A bound for a set of rows, from one for a subset of it and one for a superset that is heavier.
// Infinity less infinity loses the comparison, as it must.
inline Cost bound_between(Cost of_subset, Cost of_superset, Cost extra_weight) {
  return std::max(of_subset, of_superset - extra_weight);
}

struct CutRange {
  Row first, last;

  Row size() const { return last - first + 1; }
};

// The cuts strictly between two cuts of one feature. Each one's left side holds all of the low
// cut's left side and lies within the high cut's; the right sides mirror that.
class Interval {
 public:
  Interval(const Cuts& cuts, CutBounds low, CutBounds high) : cuts_(cuts), low_(low), high_(high) {}

  Cost left_bound(Row index) const {
    return bound_between(low_.left, high_.left, cuts_.weight_between(index, high_.index));
  }
  Cost right_bound(Row index) const {
    return bound_between(high_.right, low_.right, cuts_.weight_between(low_.index, index));
  }

  // The least that the two subtrees of any cut inside can cost together.
  Cost sides_bound() const {
    return low_.index + 1 == high_.index ? kUnreachable : sides_bound(weakest());
  }

  // The cuts whose subtrees might cost less than `cutoff`. The weakest is always among them.
  CutRange open_cuts(Cost cutoff) const {
    const Row open = weakest();
    const auto is_open = [&](Row index) { return sides_bound(index) < cutoff; };
    return {first_failing(low_.index + 1, open, [&](Row index) { return !is_open(index); }),
            first_failing(open + 1, high_.index, is_open) - 1};
  }

 private:
  Cost sides_bound(Row index) const { return left_bound(index) + right_bound(index); }

  // The bound is convex in the weight on the left, and least where the left bound starts to rise.
  Row weakest() const {
    const Row first = low_.index + 1;
    const Row risen = first_failing(first, high_.index - 1,
                                    [&](Row index) { return left_bound(index) <= low_.left; });
    return risen > first && sides_bound(risen - 1) < sides_bound(risen) ? risen - 1 : risen;
  }

  template <typename Predicate>
  static Row first_failing(Row begin, Row end, Predicate holds) {
    while (begin < end) {
      const Row middle = begin + (end - begin) / 2;
      if (holds(middle)) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }

  const Cuts& cuts_;
  CutBounds low_, high_;
};

}  // namespace certree
