#pragma once

#include <vector>

#include "core/cost.hpp"
#include "core/dataset.hpp"

namespace certree {

class Misclassification;

// Pairs of points that lie close together but call for different classes. A point is a group of
// identical rows, and goes by the number of the first. Its surplus is the least that it loses,
// beyond what is unavoidable, in a leaf that does not predict its best class.
struct NearPairs {
  struct Pair {
    std::uint32_t points[2];
  };
  struct Link {
    std::uint32_t pair, other_point;
  };

  // There are no pairs if the table is too large to search for them quickly.
  explicit NearPairs(const Misclassification& objective);

  // By row or ghost. The shares of any rows that the search keeps of a point sum to their surplus.
  std::vector<std::uint32_t> point_of;
  std::vector<Cost> share_of;

  std::vector<Pair> pairs;  // nearest first
  // Each column's cuts are divided into a few stretches. A pair has `words_per_pair` words, with a
  // bit set for each stretch in which some cut separates its points.
  std::vector<std::uint64_t> stretches;
  std::size_t words_per_pair = 0;
  std::vector<std::vector<Link>> links;  // by point; each pair is listed at one of its two
};

}  // namespace certree
