#pragma once

#include "objectives/misclassification.hpp"
#include "objectives/squared_error.hpp"
#include "search/solution.hpp"

namespace certree {

// A tree's nodes, each parent before its children, and the table's rows in the order of its leaves.
struct FlatTree {
  struct Node {
    std::int32_t feature, left, right;  // -1 in a leaf
    // Rows of the node with the highest rank on the left and the lowest on the right.
    std::int32_t row_below, row_above;
    std::int32_t first_row, rows;  // its part of `rows`
  };

  std::vector<Node> nodes;
  std::vector<Row> rows;
  Cost cost;
};

// Runs the whole table through a tree, and drops each split that can be replaced by a leaf or by
// one of its own subtrees at no cost. The cost owes nothing to the search's own figures.
Tree tidied(const Misclassification& objective, const Node& root);
FlatTree tidy(const Misclassification& objective, const Node& root);

// The same for squared errors, where a large subtree is not tried in its parent's place.
Tree tidied(const SquaredError& objective, const Node& root);
FlatTree tidy(const SquaredError& objective, const Node& root);

// The tree as it is, with its own figure for its cost. Every node must get a row.
FlatTree flatten(const Dataset& data, const Node& root);

}  // namespace certree
