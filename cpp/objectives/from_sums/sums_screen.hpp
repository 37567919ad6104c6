#pragma once

#include <cmath>

#include "objectives/classes/class_blocks.hpp"
#include "objectives/from_sums/from_sums.hpp"

namespace certree {

// The screen for a formula of sums; `NoScreen` describes the methods.
class SumsScreen {
 public:
  explicit SumsScreen(const FromSums& objective)
      : objective_(objective), blocks_(objective.data, objective.weights(), objective.heaviest) {}

  Row load(const Subset& subset, const FromSums::Summary& summary, Cost) {
    const std::size_t classes = count_present(summary.sums);
    if (subset.size() < objective_.rows_to_screen || classes > kMostScreenedClasses) return 0;
    // Larger blocks take less time but give looser bounds; about sqrt(rows) balances the two.
    blocks_.load(subset, summary.sums,
                 Row((classes > 2 ? 0.7 : 0.3) * std::sqrt(subset.size())) + 1);
    scratch_.resize(std::max(scratch_.size(), kSumsScreenScratch * (classes + 1)));
    return (subset.size() >= kManyRows ? 2 : 1) * kCutsPerPass;
  }
  void scan(Feature child, const ScreenScan& scan) {
    objective_.formula.kernel.screen(blocks_.of(child), scan, scratch_.data());
  }

 private:
  static constexpr Row kManyRows = 2000;

  const FromSums& objective_;
  ClassBlocks blocks_;
  std::vector<PerLane<std::int32_t>> scratch_;
};

}  // namespace certree
