#pragma once

#include <memory>
#include <vector>

#include "core/cost.hpp"
#include "core/dataset.hpp"

namespace certree {

struct Node;
using Tree = std::shared_ptr<Node>;

// A node is never changed once made, so trees share subtrees freely, across threads too.
struct Node {
  Cost cost;  // of the subtree, on the rows that it was made for
  Feature feature = -1;
  Rank rank = 0;  // the cut
  int leaves = 1;
  Tree left = nullptr, right = nullptr;

  bool is_leaf() const { return !left; }
};

inline Tree make_leaf(Cost cost) { return std::make_shared<Node>(Node{cost}); }

inline Tree make_split(Feature feature, Rank rank, Tree left, Tree right, Cost split_cost) {
  const Cost cost = split_cost + left->cost + right->cost;
  const int leaves = left->leaves + right->leaves;
  return std::make_shared<Node>(
      Node{cost, feature, rank, leaves, std::move(left), std::move(right)});
}

inline Tree cheaper(const Tree& held, const Tree& challenger) {
  return challenger->cost < held->cost ? challenger : held;
}

// Lower bounds on the trees of one shape over one subset.
struct Bounds {
  Cost overall = 0;
  // Bounds on the trees whose root splits on each feature. Without a leaf minimum they also cover
  // splits with an empty side, because added rows can turn such a split into a real one.
  std::vector<Cost> by_root;
};

inline void raise_to(Bounds& bounds, const Bounds& other) {
  bounds.overall = std::max(bounds.overall, other.overall);
  for (std::size_t root = 0; root < bounds.by_root.size(); ++root) {
    bounds.by_root[root] = std::max(bounds.by_root[root], other.by_root[root]);
  }
}

// The bounds hold even if the solve was stopped. If it ran to its end, either the tree is optimal
// and `bounds.overall` is its cost, or `bounds.overall` is at least the cutoff.
struct Solution {
  Bounds bounds;
  Tree tree;
};

// What a search over a subset's root cuts has found. Cuts with an empty side are not covered.
struct RootSearch {
  Tree tree;
  std::vector<Cost> by_root;
  Cost highest_sides_bound = 0;  // the highest bound seen on the two subtrees of one cut together
};

}  // namespace certree
