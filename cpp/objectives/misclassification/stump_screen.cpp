#include "objectives/misclassification/stump_screen.hpp"

#include <cmath>

namespace certree {
namespace {

// A subset counts as large from this many times `rows_to_screen`.
constexpr Row kLarge = 10;
constexpr double kLittleSaved = 0.8;  // as the share of a single leaf's loss that is left

}  // namespace

bool StumpScreen::is_large(const Subset& subset) const {
  return subset.size() / kLarge >= objective_.shortcuts.rows_to_screen;
}

bool StumpScreen::pays(const Subset& subset, const ClassSummary& summary, Cost cutoff) const {
  const Shortcuts& from = objective_.shortcuts;
  if (objective_.has_gain_table() || count_present(summary.gains) > kMostScreenedClasses ||
      subset.size() < from.rows_to_screen) {
    return false;
  }
  // An exact pass leaves most of its lanes idle on a few-valued root, and is slow with weights.
  Feature few_valued = 0;
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    few_valued +=
        objective_.tests.cuts_of(feature) < kCutsPerPass || objective_.data.by_level(feature);
  }
  // The screen is exact on those columns. On the others, its error can exceed all that splits save.
  const bool saves_little = cutoff > kLittleSaved * summary.leaf_cost();
  if (4 * few_valued >= (saves_little ? 3 : 1) * subset.features()) return true;
  // With two classes the exact kernel is quicker and the screen looser, so more rows are needed.
  // Where mistakes are few, the screen's error exceeds the differences between cuts.
  const bool is_quick = count_present(summary.gains) <= 2 && objective_.heaviest <= 1;
  return (!is_quick || is_large(subset)) && cutoff >= from.loss_to_screen * summary.weight;
}

Row StumpScreen::load(const Subset& subset, const ClassSummary& summary, Cost cutoff) {
  if (!pays(subset, summary, cutoff)) return 0;
  // Larger blocks take less time but give looser bounds; about sqrt(rows) balances the two.
  const std::size_t classes = count_present(summary.gains);
  blocks_.load(subset, summary.gains, Row((classes > 2 ? 2 : 0.6) * std::sqrt(subset.size())) + 1);
  scratch_.resize(std::max(scratch_.size(), kScreenScratchPerClass * classes));
  return (is_large(subset) ? 2 : 1) * kCutsPerPass;
}

}  // namespace certree
