#pragma once

#include <algorithm>

#include "exact/cuts.hpp"

namespace certree {

// A cut of the root feature, with lower bounds on its two subtrees. Under a leaf minimum, each side
// was solved with ghosts of the rows that the cuts in the neighbouring intervals would add to it.
struct CutBounds {
  Row index = 0;  // into the feature's list of cuts
  Cost left = 0, right = 0;
  bool is_open = false;  // it was only screened, so the interval below it must still solve it

  Cost sides_bound() const { return left + right; }
  Row end() const { return index + is_open; }
};

// Bounds the best cost of a set of rows by those of a subset and a superset of it. Adding rows
// never lowers a cost (the interval bound), and removing rows lowers it by at most their weight
// (the distance bound). If infinity - infinity gives NaN, std::max returns its first argument.
inline Cost bound_between(Cost of_subset, Cost of_superset, Cost extra_weight) {
  return std::max(of_subset, of_superset - extra_weight);
}

// The level bound, on the two subtrees of a cut that splits off one level. The other side is all
// the rows less that level, so it costs at least their best shallower tree less the level's weight.
inline Cost level_bound(Cost shallower, const LeftSide& level) {
  return bound_between(0, shallower, level.weight);
}

struct CutRange {
  Row first, last;

  Row size() const { return last - first + 1; }
};

// The cuts between two cuts of one feature. Each one's left side contains the low cut's left side
// and lies within the high cut's. The right sides mirror that.
class Interval {
 public:
  Interval(const Cuts& cuts, CutBounds low, CutBounds high) : cuts_(cuts), low_(low), high_(high) {}

  Cost left_bound(Row index) const {
    return bound_between(low_.left, high_.left, cuts_.weight_between(index, high_.index));
  }
  Cost right_bound(Row index) const {
    return bound_between(high_.right, low_.right, cuts_.weight_between(low_.index, index));
  }

  // A bound on the two subtrees of any cut inside: each side costs at least what it does where it
  // is smallest, and both together at least high.left + low.right less the weight between the ends.
  Cost sides_bound() const {
    const Row first = low_.index + 1, last = high_.end() - 1;
    if (first > last) return kUnreachable;
    const Cost width = cuts_.weight_between(low_.index, high_.index);
    return std::max(left_bound(first) + right_bound(last),
                    bound_between(0, high_.left + low_.right, width));
  }

  // The cuts whose subtrees might cost less than `cutoff`, which must exceed `sides_bound`. Moving
  // a cut saves at most the weight that it passes, which rules out the cuts near a costly end. If
  // heavy rows rule out every cut, the range still holds one.
  CutRange open_cuts(Cost cutoff) const {
    const Row first = first_failing(low_.index + 1, high_.end() - 1, [&](Row index) {
      return low_.left + low_.right - cuts_.weight_between(low_.index, index) >= cutoff;
    });
    const Row end = first_failing(first + 1, high_.end(), [&](Row index) {
      return !(high_.left + high_.right - cuts_.weight_between(index, high_.index) >= cutoff);
    });
    return {first, end - 1};
  }

 private:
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
  const CutBounds low_, high_;
};

}  // namespace certree
