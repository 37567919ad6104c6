#include "exact/screened_roots.hpp"

#include <utility>

namespace certree {
namespace {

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

std::span<const ScreenedRoot> ScreenedRoots::add_run(const Subset& subset,
                                                     std::span<const Feature> roots,
                                                     Row cuts_per_root) {
  mask_of_row_.resize(objective_.data.rows_and_ghosts());
  for (const Entry entry : subset.column(0)) mask_of_row_[entry.row] = {};
  // With few roots left, they share out the places that would be idle.
  cuts_per_root =
      std::clamp<Row>(kScreenedCuts / Row(roots.size()), cuts_per_root, 2 * cuts_per_root);
  first_pass_ = end_pass_;
  const std::size_t first_root = roots_in_use_;
  Row places = 0;
  for (const Feature feature : roots) {
    const bool by_level = objective_.data.by_level(feature);
    const Row most = std::min({objective_.tests.cuts_of(feature),
                               by_level ? kScreenedCuts : cuts_per_root, kScreenedCuts});
    if (places + most > kScreenedCuts) break;
    if (roots_in_use_ == roots_.size()) roots_.emplace_back();
    ScreenedRoot& root = roots_[roots_in_use_++];
    const Column column = subset.column(root.feature = feature);
    if (by_level) {
      root.levels = list_levels(objective_, column);
      root.places = Row(std::min<std::size_t>(root.levels.size(), most));
    } else {
      root.cuts.list(objective_, column);
      spread(root.cuts, most, root.chosen);
      root.places = Row(root.chosen.size());
    }
    root.first_place =
        Row(first_pass_ * kCutsPerPass) + std::exchange(places, places + root.places);
    mark_rows(root, column);
    mark_counted(root);
  }
  end_pass_ += (places + kCutsPerPass - 1) / kCutsPerPass;
  while (stump_bounds_.size() < end_pass_) stump_bounds_.emplace_back(subset.features());
  leaf_bounds_.resize(stump_bounds_.size());
  return all().subspan(first_root);
}

void ScreenedRoots::mark_rows(const ScreenedRoot& root, Column column) {
  typedef std::uint8_t Bytes __attribute__((vector_size(sizeof(CutMask)), may_alias));
  auto* const masks = reinterpret_cast<Bytes*>(mask_of_row_.data());
  const bool by_level = objective_.data.by_level(root.feature);
  const auto end_of = [&](int i) { return i < 0 ? 0 : root.cuts.rows_left(root.chosen[i]); };
  // A row on the left of a threshold is on the left of all higher ones too.
  Bytes mask{};
  for (int i = int(root.places) - 1; i >= 0; --i) {
    if (by_level) mask = Bytes{};
    const std::size_t place = root.first_place + i - first_pass_ * kCutsPerPass;
    mask[place % kCutsPerPass] |= std::uint8_t(1 << place / kCutsPerPass);
    const Row begin = by_level ? root.levels[i].begin : end_of(i - 1);
    const Row end = by_level ? root.levels[i].end : end_of(i);
    const Bytes added = mask;
    for (const Entry entry : column.subspan(begin, end - begin)) masks[entry.row] |= added;
  }
}

void ScreenedRoots::mark_counted(const ScreenedRoot& root) {
  const bool by_level = objective_.data.by_level(root.feature);
  for (Row i = 0; i < root.places; ++i) {
    const std::size_t place = root.first_place + i - first_pass_ * kCutsPerPass;
    CountedSide &left = counted_.of_side[0][place], &right = counted_.of_side[1][place];
    left = right = kOwnRows;
    if (by_level) continue;
    const bool is_first = i == 0, is_last = i + 1 == root.places;
    const Row below = is_first ? 0 : root.chosen[i - 1];
    const Row above = is_last ? root.cuts.last() : root.chosen[i + 1];
    if (root.chosen[i] + 1 < above) left = is_last ? kAllRows : kNextPlace;
    if (below + 1 < root.chosen[i]) right = is_first ? kAllRows : kNextPlace;
  }
}

ScreenScan ScreenedRoots::scan_of(Feature child, bool is_first) {
  ScreenScan scan{mask_of_row_.data(), &counted_, int(end_pass_ - first_pass_), {}, nullptr};
  if (is_first) scan.leaf_bounds = &leaf_bounds_[first_pass_];
  for (int pass = 0; pass < scan.passes; ++pass) {
    scan.stump_bounds[pass] = &stump_bounds_[first_pass_ + pass][child];
  }
  return scan;
}

void ScreenedRoots::bound_cuts(std::size_t roots, const Pass& pass,
                               std::span<const Feature> children) {
  LaneCosts sides;
  std::size_t pass_of_sides = end_pass_;
  for (ScreenedRoot& root : std::span(roots_).first(roots_in_use_).last(roots)) {
    root.screened.clear();
    root.least = kUnreachable;
    for (Row i = 0; i < root.places; ++i) {
      const std::size_t at = (root.first_place + i) / kCutsPerPass;
      const int slot = (root.first_place + i) % kCutsPerPass;
      if (std::exchange(pass_of_sides, at) != at) {
        sides = pass.side_costs(stump_bounds_[at], leaf_bounds_[at], children);
      }
      const Row index = objective_.data.by_level(root.feature) ? 0 : root.chosen[i];
      const CutBounds bounds{index, sides.lane[left_lane(slot)], sides.lane[right_lane(slot)],
                             true};
      root.screened.push_back({bounds, stump_bounds_[at].data(), slot});
      root.least = std::min(root.least, bounds.sides_bound());
    }
  }
}

}  // namespace certree
