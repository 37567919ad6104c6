#pragma once

#include "objectives/classes/class_blocks.hpp"
#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// The screen for misclassification; `NoScreen` describes the methods.
class StumpScreen {
 public:
  explicit StumpScreen(const Misclassification& objective)
      : objective_(objective), blocks_(objective.data, objective.weights(), objective.heaviest) {}

  Row load(const Subset& subset, const ClassSummary& summary, Cost cutoff);
  void scan(Feature child, const ScreenScan& scan) {
    objective_.screen(blocks_.of(child), scan, scratch_.data());
  }

 private:
  bool is_large(const Subset& subset) const;
  bool pays(const Subset& subset, const ClassSummary& summary, Cost cutoff) const;

  const Misclassification& objective_;
  ClassBlocks blocks_;
  std::vector<PerLane<std::int32_t>> scratch_;
};

}  // namespace certree
