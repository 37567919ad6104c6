#include "objectives/misclassification/class_pass.hpp"

namespace certree {

void ClassPass::start(const Subset& subset, const ClassSummary& summary, Cost cutoff) {
  Pass::start(subset, summary.leaf_cost(), cutoff);
  scanner_.load(subset, summary);
}

bool ClassPass::solve(Feature root, std::span<const LeftSide> cuts,
                      std::span<const Feature> children, std::vector<LaneCosts>& stump_bounds) {
  children_ = children;
  stump_bounds.resize(static_cast<std::size_t>(subset_->features()));
  scanner_.set_cuts(root, cuts);
  for (const Feature child : children) {
    if (!stop_.allows_scan()) return false;
    scanner_.scan_quickly(child, stump_bounds[child], leaf_losses_);
    ++scans_;
  }
  own_bounds_ = side_bounds_ = side_costs(stump_bounds);
  if (cut_bound(cheapest_cut(cuts.size())) >= cutoff_) return true;

  const bool has_bounds = !scanner_.is_quick_scan_exact();
  if (has_bounds && !make_exact(cuts, stump_bounds)) return false;
  if (const int slot = cheapest_cut(cuts.size()); cut_bound(slot) < cutoff_) {
    const std::vector<LaneCosts>& stumps = has_bounds ? own_stumps_ : stump_bounds;
    cutoff_ = cut_bound(slot);
    best_ = make_split(root, subset_->column(root)[cuts[slot].end - 1].rank(),
                       sketch_side(stumps, left_lane(slot)), sketch_side(stumps, right_lane(slot)),
                       objective_.split_cost);
  }
  return true;
}

// Where the quick scans gave only bounds, this scans the best children of the cheapest cut again,
// exactly, until that cut reaches the cutoff or its cost is exact.
bool ClassPass::make_exact(std::span<const LeftSide> cuts, std::vector<LaneCosts>& stump_bounds) {
  const bool has_ghosts =
      objective_.min_leaf > 1 && std::ranges::any_of(cuts, &LeftSide::has_neighbours);
  own_stumps_ = stump_bounds;
  std::vector<bool> is_exact(stump_bounds.size());
  const auto is_known = [&](Feature child) { return child == kNone || is_exact[child]; };
  bool has_exact_leaves = false;
  for (int slot; cut_bound(slot = cheapest_cut(cuts.size())) < cutoff_;) {
    Feature child = best_child(own_stumps_, left_lane(slot));
    if (is_known(child)) child = best_child(own_stumps_, right_lane(slot));
    if (is_known(child) && has_exact_leaves) break;
    if (is_known(child)) child = children_.front();

    if (!stop_.allows_scan()) return false;
    is_exact[child] = has_exact_leaves = true;
    scanner_.scan_exactly(child, Counted::kOwnRows, own_stumps_[child], leaf_losses_);
    ++scans_;
    // The neighbours' bounds lie between the quick losses and these, so equal losses settle them.
    if (has_ghosts && !std::ranges::equal(own_stumps_[child].lane, stump_bounds[child].lane)) {
      scanner_.scan_exactly(child, Counted::kRowsOfBoundedCuts, stump_bounds[child], leaf_losses_);
      ++scans_;
    } else if (objective_.min_leaf == 1) {
      stump_bounds[child] = own_stumps_[child];
    }
    own_bounds_ = side_costs(own_stumps_);
  }
  side_bounds_ = side_costs(stump_bounds);
  return true;
}

int ClassPass::cheapest_cut(std::size_t cuts) const {
  int cheapest = 0;
  for (int slot = 1; slot < static_cast<int>(cuts); ++slot) {
    if (cut_bound(slot) < cut_bound(cheapest)) cheapest = slot;
  }
  return cheapest;
}

Feature ClassPass::best_child(const std::vector<LaneCosts>& stump_losses, int lane) const {
  if (own_bounds_.lane[lane] == leaf_losses_.lane[lane]) return kNone;
  return std::ranges::min(children_, {},
                          [&](Feature child) { return stump_losses[child].lane[lane]; });
}

Tree ClassPass::sketch_side(const std::vector<LaneCosts>& stump_losses, int lane) const {
  return std::make_shared<Node>(Node{own_bounds_.lane[lane], best_child(stump_losses, lane)});
}

Tree Misclassification::complete(const Subset& subset, const Tree& sketch) const {
  if (sketch->is_leaf()) return sketch;
  const auto complete_side = [&](const Tree& side, bool is_left) {
    if (!side->is_leaf() || side->feature < 0) return side;
    std::vector<Entry> rows(subset.size() + 1);
    std::size_t size = 0;
    for (const Entry entry : subset.column(side->feature)) {
      rows[size] = entry;
      size += data.goes_left(sketch->feature, sketch->rank, entry.row) == is_left;
    }
    rows.resize(size);
    return best_stump(side->feature, rows, summarize(rows)).tree(side->feature, split_cost);
  };
  return make_split(sketch->feature, sketch->rank, complete_side(sketch->left, true),
                    complete_side(sketch->right, false), split_cost);
}

}  // namespace certree
