#include "coupled/isotonic.hpp"

#include <cstdint>
#include <numeric>

namespace certree {
namespace {

using Block = std::vector<std::size_t>;
constexpr std::size_t kNone = SIZE_MAX;

// Of the sets that hold every leaf above each of their leaves, finds the one with the largest sum
// of `excess`. That is a minimum cut: positive excess flows up along the orderings until it meets
// negative excess, and the set is all that what remains of it can still reach.
std::vector<bool> best_upper_set(std::vector<double> excess, std::span<const Ordering> orderings) {
  std::vector<double> flows(orderings.size());
  std::vector<bool> is_reached(excess.size());
  std::vector<std::size_t> reached_by(excess.size()), queue;
  for (;;) {
    queue.clear();
    std::ranges::fill(reached_by, kNone);
    for (std::size_t leaf = 0; leaf < excess.size(); ++leaf) {
      is_reached[leaf] = excess[leaf] > 0;
      if (is_reached[leaf]) queue.push_back(leaf);
    }
    std::size_t next = 0;
    for (; next < queue.size() && excess[queue[next]] >= 0; ++next) {
      for (std::size_t edge = 0; edge < orderings.size(); ++edge) {
        const auto [lower, upper] = orderings[edge];
        const bool is_open = lower == queue[next] || (upper == queue[next] && flows[edge] > 0);
        const std::size_t other = lower + upper - queue[next];
        if (!is_open || is_reached[other]) continue;
        is_reached[other] = true;
        reached_by[other] = edge;
        queue.push_back(other);
      }
    }
    if (next == queue.size()) return is_reached;

    const auto walk_back = [&](auto visit) {
      std::size_t leaf = queue[next];
      while (reached_by[leaf] != kNone) {
        const auto [lower, upper] = orderings[reached_by[leaf]];
        visit(flows[reached_by[leaf]], leaf == upper);
        leaf = lower + upper - leaf;
      }
      return leaf;
    };
    double amount = -excess[queue[next]];
    const std::size_t start = walk_back([&](double flow, bool goes_up) {
      if (!goes_up) amount = std::min(amount, flow);
    });
    amount = std::min(amount, excess[start]);
    walk_back([&](double& flow, bool goes_up) { flow += goes_up ? amount : -amount; });
    excess[start] -= amount;
    excess[queue[next]] += amount;
  }
}

// The leaves whose value ends above the block's mean are its best upper set, so that set and the
// rest are independent problems (Maxwell and Muckstadt, 1985). A block that has none is pooled.
Cost cost_of_block(LeafKind kind, std::span<const LeafSums> leaves,
                   std::span<const Ordering> orderings, const Block& block) {
  if (block.size() == 1) return 0;
  LeafSums pooled;
  std::vector<std::size_t> place(leaves.size(), kNone);
  for (std::size_t at = 0; at < block.size(); ++at) {
    pooled.add(leaves[block[at]]);
    place[block[at]] = at;
  }
  std::vector<double> excess;
  for (const std::size_t leaf : block) {
    excess.push_back(leaves[leaf].targets - pooled.mean() * leaves[leaf].weight);
  }
  std::vector<Ordering> within;
  for (const auto [lower, upper] : orderings) {
    if (place[lower] != kNone && place[upper] != kNone) {
      within.push_back({place[lower], place[upper]});
    }
  }
  const std::vector<bool> is_above = best_upper_set(std::move(excess), within);
  Block above, below;
  for (std::size_t at = 0; at < block.size(); ++at) {
    (is_above[at] ? above : below).push_back(block[at]);
  }
  if (!above.empty() && !below.empty()) {
    return cost_of_block(kind, leaves, orderings, above) +
           cost_of_block(kind, leaves, orderings, below);
  }
  Cost cost = least_cost(kind, pooled);
  for (const std::size_t leaf : block) cost -= least_cost(kind, leaves[leaf]);
  return std::max(0.0, cost);
}

}  // namespace

Cost pooling_cost(LeafKind kind, std::span<const LeafSums> leaves,
                  std::span<const Ordering> orderings) {
  const auto is_obeyed = [&](Ordering ordering) {
    return leaves[ordering.lower].mean() <= leaves[ordering.upper].mean();
  };
  if (std::ranges::all_of(orderings, is_obeyed)) return 0;
  Block all(leaves.size());
  std::iota(all.begin(), all.end(), std::size_t{0});
  return cost_of_block(kind, leaves, orderings, all);
}

}  // namespace certree
