#pragma once

#include "objectives/classes/class_blocks.hpp"
#include "objectives/from_sums/from_sums.hpp"

namespace certree {

// The screen for a formula of sums; `NoScreen` describes the methods.
class SumsScreen {
 public:
  explicit SumsScreen(const FromSums& objective)
      : objective_(objective),
        blocks_(objective.data, objective.weights(), objective.heaviest, objective.min_leaf) {}

  Row load(const Subset& subset, const FromSums::Summary& summary, Cost cutoff);
  void scan(Feature child, const ScreenScan& scan) {
    objective_.formula.kernel.screen(blocks_.of(child), scan, scratch_.data());
  }

 private:
  const FromSums& objective_;
  ClassBlocks blocks_;
  std::vector<PerLane<std::int32_t>> scratch_;
};

}  // namespace certree
