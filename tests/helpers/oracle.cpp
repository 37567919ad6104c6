// The loops of oracle.py: every tree is tried, with no bound.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

using Rows = std::string;  // a flag for each row
// Entry i is the least cost with at most i + 1 leaves. Without a limit there is one entry.
using Costs = std::vector<double>;

struct BruteForce {
  int n_rows, n_classes, n_splits, min_leaf, max_leaves;
  double penalty;
  const double* losses;       // by row and predicted class
  const std::uint8_t* lefts;  // by split and row
  // In a regression, predictions lie in one of these boxes: a low and a high for each target. A row
  // then has, in place of losses, its weight times 1, times each target, and times their squares.
  int n_boxes;
  const double* boxes;
  bool is_log_loss;  // a row then has, in place of losses, its weight under its own class
  // The rows whose side differs from the split before, one split after another.
  struct Move {
    int split, row, sign;
  };
  std::vector<Move> moves{};
  std::unordered_map<std::string, Costs> known{};

  bool goes_left(int split, int row) const { return lefts[std::size_t(split) * n_rows + row]; }

  double leaf(const std::vector<double>& sums, int size) const {
    if (size < min_leaf) return min_leaf > 1 ? kNever : 0;
    if (is_log_loss) {
      double weight = 0, loss = 0;
      for (const double sum : sums) weight += std::max(sum, 0.0);
      for (const double sum : sums) loss -= sum > 0 ? sum * std::log(sum / weight) : 0;
      return loss;
    }
    if (n_boxes == 0) return *std::min_element(sums.begin(), sums.end());
    double least = kNever;
    const double* ends = boxes;
    for (int box = 0; box < n_boxes; ++box) {
      double loss = sums.back();
      for (int k = 1; k < n_classes - 1; ++k, ends += 2) {
        const double predicted = std::clamp(sums[k] / sums[0], ends[0], ends[1]);
        loss += predicted * (predicted * sums[0] - 2 * sums[k]);
      }
      least = std::min(least, loss);
    }
    return least;
  }

  Costs best(const Rows& rows, int depth) {
    std::vector<double> all(n_classes);
    int size = 0;
    for (int row = 0; row < n_rows; ++row) {
      size += rows[row];
      for (int c = 0; c < n_classes; ++c) all[c] += rows[row] * losses[row * n_classes + c];
    }
    Costs costs(std::max(max_leaves, 1), leaf(all, size));
    if (depth == 0 || costs[0] == 0 || costs[0] == kNever) return costs;

    const std::string key = rows + char(depth);
    if (const auto found = known.find(key); found != known.end()) return found->second;
    if (depth == 1) {
      const double stump = best_stump(rows, all, size);
      for (std::size_t i = max_leaves > 0; i < costs.size(); ++i)
        costs[i] = std::min(costs[i], stump);
    } else {
      int tried = -1;
      for (const Move move : moves) {
        if (rows[move.row] && move.split != tried)
          try_split(rows, depth, tried = move.split, costs);
      }
    }
    return known[key] = costs;
  }

  double best_stump(const Rows& rows, const std::vector<double>& all, int size) const {
    std::vector<double> left(n_classes), right(n_classes);
    double least = kNever;
    int n_left = 0, split = -1;
    const auto try_stump = [&] {
      for (int c = 0; c < n_classes; ++c) right[c] = all[c] - left[c];
      least = std::min(least, penalty + leaf(left, n_left) + leaf(right, size - n_left));
    };
    for (const Move move : moves) {
      if (!rows[move.row]) continue;
      if (move.split != split) try_stump();
      split = move.split;
      n_left += move.sign;
      for (int c = 0; c < n_classes; ++c) left[c] += move.sign * losses[move.row * n_classes + c];
    }
    try_stump();
    return least;
  }

  void try_split(const Rows& rows, int depth, int split, Costs& costs) {
    Rows left = rows, right = rows;
    for (int row = 0; row < n_rows; ++row) {
      left[row] &= goes_left(split, row);
      right[row] &= !goes_left(split, row);
    }
    const Costs on_left = best(left, depth - 1), on_right = best(right, depth - 1);
    if (max_leaves == 0) costs[0] = std::min(costs[0], penalty + on_left[0] + on_right[0]);
    for (int leaves = 2; leaves <= max_leaves; ++leaves) {
      for (int n = 1; n < leaves; ++n) {
        const double cost = penalty + on_left[n - 1] + on_right[leaves - n - 1];
        costs[leaves - 1] = std::min(costs[leaves - 1], cost);
      }
    }
  }
};

}  // namespace

// For each split, the least cost of a tree that starts with it. No limit on leaves is 0.
extern "C" void optima_by_split(int n_rows, int n_classes, int n_splits, int min_leaf,
                                int max_leaves, int depth, double penalty, const double* losses,
                                const std::uint8_t* lefts, int n_boxes, const double* boxes,
                                int is_log_loss, double* optima) {
  BruteForce force{n_rows, n_classes, n_splits, min_leaf, max_leaves,      penalty,
                   losses, lefts,     n_boxes,  boxes,    is_log_loss != 0};
  for (int split = 0; split < n_splits; ++split) {
    for (int row = 0; row < n_rows; ++row) {
      const int sign = force.goes_left(split, row) - (split > 0 && force.goes_left(split - 1, row));
      if (sign != 0) force.moves.push_back({split, row, sign});
    }
  }
  for (int split = 0; split < n_splits; ++split) {
    Costs costs(std::max(max_leaves, 1), kNever);
    force.try_split(Rows(n_rows, 1), depth, split, costs);
    optima[split] = costs.back();
  }
}
