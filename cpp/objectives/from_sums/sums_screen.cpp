#include "objectives/from_sums/sums_screen.hpp"

#include <cmath>

namespace certree {
namespace {

constexpr double kLittleSaved = 0.9;  // as the share of a single leaf's loss that is left

}  // namespace

Row SumsScreen::load(const Subset& subset, const FromSums::Summary& summary, Cost cutoff) {
  const std::size_t classes = count_present(summary.sums);
  if (subset.size() < objective_.rows_to_screen || classes > kMostScreenedClasses) return 0;
  // Larger blocks take less time but give looser bounds; about sqrt(rows) balances the two.
  blocks_.load(subset, summary.sums, Row((classes > 2 ? 0.7 : 0.3) * std::sqrt(subset.size())) + 1);
  scratch_.resize(std::max(scratch_.size(), kSumsScreenScratch * (classes + 1)));
  // Where splits save little, all trees cost about the same, and only narrow intervals close.
  return cutoff > kLittleSaved * summary.leaf_cost() ? kScreenedCuts : 2 * kCutsPerPass;
}

}  // namespace certree
