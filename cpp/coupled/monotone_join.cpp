#include "coupled/monotone_join.hpp"

namespace certree {

void MonotoneJoin::assign(std::span<const Step> path, GapCut cut, const Subtree& left,
                          const Subtree& right) {
  above_ = path;
  splits_.clear();
  gaps_.clear();
  sums_.clear();
  labels_.clear();
  turns_.clear();
  turns_ends_.clear();
  add_split(cut, left, right);
  cuts_ = gaps_;
}

void MonotoneJoin::add_split(GapCut cut, const Subtree& left, const Subtree& right) {
  const std::size_t split = splits_.size(), first = sums_.size();
  splits_.push_back({walk_.size(), first, first + left.leaves, first + left.leaves + right.leaves});
  gaps_.push_back(cut);
  for (const bool is_left : {true, false}) {
    walk_.push_back({split, is_left});
    add(is_left ? left : right);
    walk_.pop_back();
  }
}

void MonotoneJoin::add(const Subtree& subtree) {
  if (!subtree.is_leaf()) return add_split(subtree.cut, *subtree.left, *subtree.right);
  sums_.push_back(subtree.sums);
  labels_.push_back(subtree.label);
  turns_.insert(turns_.end(), walk_.begin(), walk_.end());
  turns_ends_.push_back(turns_.size());
}

std::span<const Step> MonotoneJoin::path_of(std::size_t leaf) const {
  const std::size_t begin = leaf * above_.size() + (leaf ? turns_ends_[leaf - 1] : 0);
  return {steps_.data() + begin, (leaf + 1) * above_.size() + turns_ends_[leaf] - begin};
}

bool MonotoneJoin::are_ordered(std::size_t split, std::size_t on_left, std::size_t on_right) const {
  const Feature own = cuts_[split].feature;
  const auto one = path_of(on_left), other = path_of(on_right);
  if (!space_.has_present_value(own, one) || !space_.has_present_value(own, other)) return false;
  // Each leaf has rows, so only a column that both split on below this node can keep them apart.
  const auto below = one.subspan(above_.size() + splits_[split].depth + 1);
  return std::ranges::all_of(below, [&](const Step& step) {
    return space_[step.cut.feature].source == space_[own].source ||
           space_.has_common_value(step.cut.feature, one, other);
  });
}

template <typename IsWanted>
void MonotoneJoin::find_orderings(IsWanted is_wanted, std::size_t most) {
  orderings_.clear();
  for (std::size_t split = 0; split < splits_.size(); ++split) {
    const std::int64_t direction = space_[cuts_[split].feature].direction;
    if (direction == 0) continue;
    const auto [depth, first, middle, end] = splits_[split];
    for (std::size_t left = first; left < middle; ++left) {
      for (std::size_t right = middle; right < end; ++right) {
        const Ordering pair = direction > 0 ? Ordering{left, right} : Ordering{right, left};
        if (is_wanted(pair) && are_ordered(split, left, right)) orderings_.push_back(pair);
        if (orderings_.size() == most) return;
      }
    }
  }
}

Cost MonotoneJoin::pooling(Cost cutoff) {
  steps_.clear();
  for (std::size_t turn = 0; const std::size_t end : turns_ends_) {
    steps_.insert(steps_.end(), above_.begin(), above_.end());
    for (; turn < end; ++turn) steps_.push_back({cuts_[turns_[turn].split], turns_[turn].is_left});
  }
  // Most subtrees fail on a single pair of leaves, which is far quicker to find than the whole
  // cost.
  const auto is_too_costly = [&](Ordering pair) {
    if (kind_ == LeafKind::kClass) return labels_[pair.lower] > labels_[pair.upper];
    const LeafSums &lower = sums_[pair.lower], &upper = sums_[pair.upper];
    if (lower.targets * upper.weight <= upper.targets * lower.weight) return false;
    const Cost apart = least_cost(kind_, lower) + least_cost(kind_, upper);
    return least_cost(kind_, LeafSums(lower).add(upper)) - apart >= cutoff;
  };
  find_orderings(is_too_costly, 1);
  if (!orderings_.empty()) return kUnreachable;
  if (kind_ == LeafKind::kClass) return 0;
  find_orderings([](Ordering) { return true; }, SIZE_MAX);
  return pooling_cost(kind_, sums_, orderings_);
}

// Sliding a threshold until it meets another of its column only takes inputs away from the region
// between the two, and so can only remove orderings. The ends of the gaps are therefore enough.
std::vector<GapCut> MonotoneJoin::places_for(std::size_t split) const {
  const GapCut gap = gaps_[split];
  const ColumnOrder& column = space_[gap.feature];
  std::vector<GapCut> places{column.preferred(gap)};
  for (const GapCut other : gaps_) {
    if (space_[other.feature].source != column.source) continue;
    for (const Rank end : {other.low, other.high}) {
      const std::int64_t rank = end - space_[other.feature].shift() + column.shift();
      const bool is_new = std::ranges::find(places, rank, &GapCut::low) == places.end();
      if (gap.low <= rank && rank <= gap.high && is_new) places.push_back(gap.at(Rank(rank)));
    }
  }
  return places;
}

void MonotoneJoin::place_from(std::size_t split, Cost pooled, Cost least, Cost& best) {
  if (pooled >= best) return;
  if (split == splits_.size()) {
    best = pooled;
    best_cuts_ = cuts_;
    return;
  }
  if (gaps_[split].low == gaps_[split].high) return place_from(split + 1, pooled, least, best);
  for (const GapCut place : places_for(split)) {
    cuts_[split] = place;
    place_from(split + 1, pooling(best), least, best);
    if (best <= least) break;
  }
  cuts_[split] = gaps_[split];
}

Cost MonotoneJoin::place_cuts(Cost least, Cost cutoff) {
  Cost best = cutoff;
  place_from(0, least, least, best);
  return best < cutoff ? best : kUnreachable;
}

SubtreePointer MonotoneJoin::placed(const Subtree& subtree, std::size_t& split) const {
  const auto copy = std::make_shared<Subtree>(subtree);
  if (subtree.is_leaf()) return copy;
  copy->cut = best_cuts_[split++];
  copy->left = placed(*subtree.left, split);
  copy->right = placed(*subtree.right, split);
  return copy;
}

std::pair<SubtreePointer, SubtreePointer> MonotoneJoin::placed_sides(const Subtree& left,
                                                                     const Subtree& right) const {
  std::size_t split = 1;
  SubtreePointer on_left = placed(left, split);
  return {std::move(on_left), placed(right, split)};
}

}  // namespace certree
