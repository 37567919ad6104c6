#pragma once

#include "core/binary_tests.hpp"
#include "core/flat_tree.hpp"
#include "core/shape.hpp"
#include "core/stop_signal.hpp"
#include "core/subset.hpp"

namespace certree {

struct AllRows;
struct NoScreen;
struct NoCounter;
struct NoRowFloor;

// The data and the defaults that all objectives share. exact/objective.hpp says what each must add.
struct ObjectiveBase {
  using RowFilter = AllRows;
  using Screen = NoScreen;
  using Counter = NoCounter;
  using RowFloor = NoRowFloor;
  Tree complete(const Subset&, const Tree& sketch) const { return sketch; }

  // Passes each row of a sorted column to `add`, and calls `visit` with a cut's rank whenever the
  // rows added since the last `clear` are the left side of a cut that the leaf minimum allows.
  template <typename Add, typename Visit, typename Clear>
  void for_each_cut(Feature feature, Column column, Add add, Visit visit, Clear clear) const {
    const bool by_level = data.by_level(feature);
    // The sweep's branches defeat the processor's own prefetching, which matters on large tables.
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

  // The most that a set of rows, given as in `count`, can add to a cost.
  Cost most_added_by(const RowSet& a, const RowSet& b, auto combine) const {
    const Row size = count(a, b, combine);
    if (size == 0 || each_adds_one) return size;
    if (most_added.empty()) return kUnreachable;
    Cost sum = 0;
    for_each_row(a, b, combine, [&](Row row) { sum += most_added[row]; });
    return sum;
  }

  // Splits for a solve whose bounds must also hold for the cuts from `lowest` to `highest`.
  bool needs_ghosts(Rank lowest, Rank highest) const { return min_leaf > 1 && lowest != highest; }
  void split(Splitter& splitter, const Subset& subset, RankCut cut, Rank lowest, Rank highest,
             Subset& left, Subset& right) const {
    if (!needs_ghosts(lowest, highest)) return splitter.split(subset, cut, left, right);
    splitter.split_with_ghosts(subset, cut, lowest, highest, left, right);
  }

  const Dataset data;
  const Cost split_cost;
  const Row min_leaf;  // the fewest rows and ghosts in a leaf
  // By row or ghost, the most that adding it can raise a best cost. The distance and level bounds
  // are off unless an objective declares this.
  const std::span<const Cost> most_added{};
  const bool each_adds_one = false;  // whether every entry of `most_added` is 1
  const BinaryTests tests{data};
};

}  // namespace certree
