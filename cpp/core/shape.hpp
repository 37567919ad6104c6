#pragma once

#include <algorithm>
#include <climits>
#include <utility>

namespace certree {

// Limits on a tree's depth and leaves, normalised so that equal sets of trees have equal shapes.
class Shape {
 public:
  static constexpr int kAnyLeaves = INT_MAX;

  Shape(int depth, int leaves = kAnyLeaves)
      : depth_(std::min(depth, leaves - 1)),
        leaves_(leaves >= most_leaves(depth_) ? kAnyLeaves : leaves) {}

  int depth() const { return depth_; }
  int leaves() const { return leaves_; }
  bool limits_leaves() const { return leaves_ != kAnyLeaves; }

  // A shape that every subtree of the root fits.
  Shape below_root() const { return {depth_ - 1, leaves_ - limits_leaves()}; }

  // An allotment is one way to share the leaves between the root's two sides. They count from 0.
  int fewest_on_a_side() const { return std::max(1, leaves_ - most_leaves(depth_ - 1)); }
  int allotments() const { return limits_leaves() ? leaves_ - 2 * fewest_on_a_side() + 1 : 1; }
  std::pair<Shape, Shape> sides(int allotment) const {
    if (!limits_leaves()) return {below_root(), below_root()};
    const int left = fewest_on_a_side() + allotment;
    return {{depth_ - 1, left}, {depth_ - 1, leaves_ - left}};
  }

 private:
  static int most_leaves(int depth) { return depth < 31 ? 1 << depth : kAnyLeaves; }

  int depth_, leaves_;
};

}  // namespace certree
