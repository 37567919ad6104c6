#pragma once

#include "objectives/misclassification.hpp"
#include "search/solution.hpp"

namespace certree {

// A tree's nodes, each parent before its children. Leaves have -1 in all but `class_rows`.
struct FlatTree {
  std::vector<std::int32_t> feature, left, right;
  // The node's two rows that lie nearest to its cut, one on each side.
  std::vector<std::int32_t> row_below, row_above;
  std::vector<Row> class_rows;  // by node, then class
};

// Runs the whole table through a tree, and drops each split that can be replaced by a leaf or by
// one of its own subtrees at no cost. The counts owe nothing to the search's own figures.
FlatTree tidy(const Misclassification& objective, const Node& root);

}  // namespace certree
