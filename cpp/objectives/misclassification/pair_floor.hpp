#pragma once

#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// The row floor for classes under a penalty: the pair bound. Give each of some `NearPairs` an
// amount, so that no point's amounts exceed its surplus, and the amounts of the pairs that any one
// cut separates do not exceed the cost of a split. A pair that ends in one leaf loses its amount,
// and a pair that is separated has it paid by the split that does so. So every tree, of any size,
// costs at least the unavoidable loss plus all the amounts.
class PairFloor {
 public:
  explicit PairFloor(const Misclassification& objective) : objective_(objective) {}

  Cost bound(NodeRows& rows, const ClassSummary& summary, Shape shape, Cost cutoff);

 private:
  Cost take_room(std::span<const std::uint64_t> stretches, Cost amount);

  const Misclassification& objective_;
  std::vector<Cost> surplus_;  // by point, and all 0 between calls
  std::vector<Cost> room_;     // by stretch
  std::vector<std::uint32_t> points_;
  std::vector<std::uint64_t> is_present_;  // a bit for each pair
  std::vector<std::uint64_t> is_full_;     // a bit for each stretch
};

}  // namespace certree
