#include "coupled/front.hpp"

namespace certree {
namespace {

std::int64_t last_usage(const Subtree& subtree) {
  return subtree.usage.empty() ? 0 : subtree.usage.back();
}

}  // namespace

bool RatioGap::allows(const Usage& usage) const {
  double lowest = 1, highest = 0;
  for (std::size_t part = first; part < usage.size(); part += 2) {
    const double ratio = usage[part + 1] > 0 ? double(usage[part]) / double(usage[part + 1]) : 0;
    lowest = std::min(lowest, ratio);
    highest = std::max(highest, ratio);
  }
  return highest - lowest <= most;
}

bool Front::Staircase::dominates(std::int64_t usage, Cost cost) const {
  const auto higher = std::ranges::upper_bound(stairs_, usage, {}, &Stair::usage);
  return higher != stairs_.begin() && higher[-1].cost <= cost;
}

std::ptrdiff_t Front::Staircase::add(std::int64_t usage, const SubtreePointer& subtree) {
  if (dominates(usage, subtree->cost)) return 0;
  const auto first = std::ranges::lower_bound(stairs_, usage, {}, &Stair::usage);
  const auto end = std::find_if(first, stairs_.end(),
                                [&](const Stair& stair) { return stair.cost < subtree->cost; });
  const std::ptrdiff_t n_dominated = end - first;
  stairs_.insert(stairs_.erase(first, end), {usage, subtree->cost, subtree});
  return 1 - n_dominated;
}

void Front::Staircase::append_to(std::vector<SubtreePointer>& subtrees) const {
  for (const Stair& stair : stairs_) subtrees.push_back(stair.subtree);
}

std::size_t Front::KeyHash::operator()(const Usage& key) const {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  std::uint64_t hash = 0;
  for (const std::int64_t entry : key) hash = (hash ^ hash >> 29 ^ entry) * kGoldenRatio;
  return hash;
}

bool Front::keeps_one() const {
  return keeps_ == kBestTree ||
         (keeps_ == kUndominated && rules_.limits.empty() && !rules_.counts_leaves);
}

bool Front::is_two_sided() const {
  return !rules_.limits.empty() && rules_.limits.back().window > 0;
}

const Usage& Front::key_of(const Subtree& subtree) {
  key_ = subtree.usage;
  if (!key_.empty()) {
    const UsageLimit& limit = rules_.limits.back();
    // Counting from the lowest possible usage makes every cell as wide, also that around 0.
    const std::uint64_t height = std::uint64_t(key_.back()) - std::uint64_t(INT64_MIN);
    key_.back() = limit.window == UsageLimit::kOneSided ? 0 : height / (limit.window + 1);
  }
  if (rules_.counts_leaves) key_.push_back(subtree.leaves);
  return key_;
}

bool Front::admits(const Subtree& subtree) {
  if (subtree.relaxed >= budget_) return false;
  for (std::size_t at = 0; at < ranges_.size(); ++at) {
    if (subtree.usage[at] < ranges_[at].low || subtree.usage[at] > ranges_[at].high) return false;
  }
  if (keeps_ == kBestTree) {
    return subtree.cost < budget_ + rules_.offset && rules_.ratio_gap.allows(subtree.usage);
  }
  if (keeps_ == kAll || keeps_one()) return true;
  const auto cell = cells_.find(key_of(subtree));
  if (cell == cells_.end()) return true;
  const auto& [by_lowest, by_highest] = cell->second;
  return !by_lowest.dominates(last_usage(subtree), subtree.cost) ||
         (is_two_sided() && !by_highest.dominates(-last_usage(subtree), subtree.cost));
}

void Front::add(SubtreePointer subtree) {
  if (keeps_one()) {
    const Cost relaxed = keeps_ == kBestTree ? subtree->cost - rules_.offset : subtree->relaxed;
    budget_ = relaxed - rules_.least_saving;
    listed_ = {std::move(subtree)};
  } else if (keeps_ == kAll) {
    listed_.push_back(std::move(subtree));
    ++size_;
  } else {
    Cell& cell = cells_[key_of(*subtree)];
    size_ += cell.by_lowest.add(last_usage(*subtree), subtree);
    if (is_two_sided()) size_ += cell.by_highest.add(-last_usage(*subtree), subtree);
  }
  if (is_full()) budget_ = -kUnreachable;
}

std::vector<SubtreePointer> Front::by_relaxed_cost() const {
  std::vector<SubtreePointer> subtrees = listed_;
  for (const auto& [key, cell] : cells_) {
    cell.by_lowest.append_to(subtrees);
    cell.by_highest.append_to(subtrees);
  }
  // The further keys put the two entries of a subtree that is on both staircases side by side.
  std::ranges::stable_sort(subtrees, {}, [](const SubtreePointer& subtree) {
    return std::tie(subtree->relaxed, subtree->leaves, subtree->usage);
  });
  subtrees.erase(std::unique(subtrees.begin(), subtrees.end()), subtrees.end());
  return subtrees;
}

}  // namespace certree
