#pragma once

#include "data/subset.hpp"
#include "objectives/cost.hpp"

namespace certree {

// Rows go left if their rank is at most this one or, in a column of levels, is this one.
struct RankCut {
  Feature feature;
  Rank rank;
};

// The cost of some rows as one leaf, and a bound on every tree of some shape for them.
struct Outlook {
  Cost leaf, floor;
};

// What every objective has: a table, the price of a split, and the fewest rows and ghosts in a
// leaf.
struct ObjectiveBase {
  // Feeds rows to `add`, and calls `visit` with a cut whenever those since the last `clear` are the
  // left side of one that the leaf minimum allows.
  template <typename Add, typename Visit, typename Clear>
  void for_each_cut(Feature feature, Column column, Add add, Visit visit, Clear clear) const {
    const bool by_level = data.by_level(feature);
    // A sweep's branches keep the processor from running ahead to rows that are not in its cache.
    constexpr std::size_t kAhead = 24, kCachedRows = 1 << 16;
    const bool fetches_ahead = most_added.size() > kCachedRows;
    for (std::size_t begin = 0, end = 1; end <= column.size(); ++end) {
      if (fetches_ahead && end + kAhead < column.size()) {
        __builtin_prefetch(&data.labels()[column[end + kAhead].row]);
        __builtin_prefetch(&most_added[column[end + kAhead].row]);
      }
      const Entry entry = column[end - 1];
      add(entry.row);
      if (end < column.size() && column[end].rank() == entry.rank()) continue;
      if (allows_sides(end - begin, column.size())) visit(entry.rank());
      if (by_level) {
        begin = end;
        clear();
      }
    }
  }

  bool allows_sides(std::size_t left_rows, std::size_t all_rows) const {
    return left_rows >= min_leaf && all_rows - left_rows >= min_leaf;
  }

  const Dataset data;
  const Cost split_cost;
  const Row min_leaf;
  // By row or ghost, the most that adding it can raise a best cost. The distance and level bounds
  // are off unless an objective declares this.
  const std::span<const Cost> most_added{};
  const bool each_adds_one = false;
};

}  // namespace certree
