#include "objectives/misclassification/root_screen.hpp"

#include <cmath>

namespace certree {
namespace {

// A subset counts as large from this many times `rows_to_screen`.
constexpr Row kLarge = 10;

// Chooses at most `most` cuts, with about equal numbers of rows between them.
void spread(const Cuts& cuts, Row most, std::vector<Row>& chosen) {
  const Row *const first = &cuts.rows_left(0), *const last = first + cuts.last();
  const Row* cut = first;
  chosen.clear();
  for (Row to_come = std::min(most, cuts.last() - 1); to_come > 0; --to_come) {
    const Row step = std::max<Row>(1, (*last - *cut) / (to_come + 1)), aim = *cut + step;
    // In a column without ties every row ends a cut, so this is the wanted cut and no search runs.
    const Row* const highest = cut + std::min<Row>(step, Row(last - cut) - to_come);
    cut = *highest <= aim ? highest : std::lower_bound(cut + 1, highest, aim);
    chosen.push_back(Row(cut - first));
  }
}

}  // namespace

bool RootScreen::load(const Subset& subset, const ClassSummary& summary, Cost cutoff) {
  const auto classes = std::ranges::count_if(summary.gains, [](Cost gain) { return gain > 0; });
  const Row fewest = objective_.shortcuts.rows_to_screen;
  const bool is_large = subset.size() / kLarge >= fewest;
  // With two classes the exact kernel is quicker and the screen looser, so more rows are needed.
  if (!(classes > 2 ? subset.size() >= fewest : is_large) || classes > StumpScreen::kMostClasses ||
      objective_.heaviest > 1 || objective_.has_gain_table()) {
    return false;
  }
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    if (objective_.data.by_level(feature)) return false;
  }
  // Where mistakes are few, the screen's error exceeds the differences between cuts.
  if (cutoff < objective_.shortcuts.loss_to_screen * summary.weight) return false;
  subset_ = &subset;
  passes_per_root_ = is_large ? 2 : 1;
  // Larger blocks take less time but give looser bounds; about sqrt(rows) balances the two.
  screen_.load(subset, summary, Row((classes > 2 ? 2 : 0.6) * std::sqrt(subset.size())) + 1);
  return true;
}

auto RootScreen::run(std::span<const Feature> roots, std::span<const Feature> children)
    -> std::span<const ScreenedRoot> {
  // With few roots left, each gets two passes, and so twice as many screened cuts.
  const int passes = roots.size() * 2 <= kPassesPerScreen ? 2 : int(passes_per_root_);
  screen_.clear_roots();
  std::size_t taken = 0;
  for (; taken < std::min(roots.size(), std::size(roots_)) &&
         screen_.passes() + passes <= kPassesPerScreen;
       ++taken) {
    ScreenedRoot& root = roots_[taken];
    root.feature = roots[taken];
    root.first_pass = screen_.passes();
    root.cuts.list(objective_, subset_->column(root.feature));
    spread(root.cuts, passes * kCutsPerPass, root.chosen);
    Row rows_left[2 * kCutsPerPass];
    std::ranges::transform(root.chosen, rows_left,
                           [&](Row cut) { return root.cuts.rows_left(cut); });
    screen_.add_root(root.feature, {rows_left, root.chosen.size()});
  }

  children_ = children;
  for (const Feature child : screen_.passes() > 0 ? children : children.first(0)) {
    if (!stop_.allows_scan()) return {};
    screen_.scan(child, stump_bounds_, child == children.front() ? leaf_losses_ : nullptr);
    ++scans_;
  }
  return {roots_, taken};
}

void RootScreen::bound_cuts(const ScreenedRoot& root, const Pass& pass,
                            std::vector<SolvedCut>& cuts) const {
  cuts.resize(root.chosen.size());
  LaneCosts sides;
  for (int i = 0; i < std::ssize(cuts); ++i) {
    const int place = root.first_pass + i / kCutsPerPass, slot = i % kCutsPerPass;
    if (slot == 0) sides = pass.side_costs(stump_bounds_[place], leaf_losses_[place], children_);
    cuts[i] = {{root.chosen[i], sides.lane[left_lane(slot)], sides.lane[right_lane(slot)], true},
               stump_bounds_[place].data(),
               slot};
  }
}

}  // namespace certree
