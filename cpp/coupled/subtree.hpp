#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/dataset.hpp"
#include "coupled/leaves.hpp"

namespace certree {

// What the rows that are predicted positive add to each requirement's sum. Whole numbers make equal
// sets of rows give equal sums, in whatever order they are added.
using Usage = std::vector<std::int64_t>;

// The cuts from `low` to `high` divide a node's rows alike, as the node has no rank between them.
// They differ on other inputs, so under monotonicity the choice among them matters.
struct GapCut {
  Feature feature = -1;
  Rank low = 0, high = 0;

  GapCut at(Rank rank) const { return {feature, rank, rank}; }
};

struct Subtree {
  Cost cost = 0, relaxed = 0;
  Cost pooling = 0;  // the part of both that making its own leaves monotone adds
  int leaves = 1;
  Usage usage;

  GapCut cut;
  std::shared_ptr<const Subtree> left, right;

  LeafSums sums;  // of a leaf
  int label = 0;

  bool is_leaf() const { return !left; }
};

using SubtreePointer = std::shared_ptr<const Subtree>;

}  // namespace certree
