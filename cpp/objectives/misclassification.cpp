#include "objectives/misclassification.hpp"

#include <cmath>
#include <functional>

namespace certree {

Summary Misclassification::summarize(const Subset& subset) const {
  std::vector<Row> class_rows(data.classes());
  Row outvoted = 0;
  for (const Entry entry : subset.column(0)) {
    ++class_rows[data.labels()[entry.row]];
    // No split parts identical rows, so a subset holds all of a group or none of it.
    outvoted += data.outvoted()[entry.row];
  }
  const Row errors = subset.size() - std::ranges::max(class_rows);
  return {std::move(class_rows), Cost(errors), Cost(outvoted)};
}

// A tree with s splits names at most s + 1 classes, and gets every row of the others wrong.
Cost Misclassification::floor(const Summary& summary, int depth) const {
  std::vector<Row> sizes = summary.class_rows;
  std::erase(sizes, Row{0});
  std::ranges::sort(sizes, std::greater{});
  Cost unnamed = summary.leaf_cost, lowest = summary.leaf_cost;
  for (Row splits = 1; splits < std::ldexp(1.0, depth); ++splits) {
    if (splits < sizes.size()) unnamed -= sizes[splits];
    lowest = std::min(lowest, std::max(unnamed, summary.unavoidable) + split_cost * splits);
    if (unnamed <= summary.unavoidable) break;
  }
  return lowest;
}

}  // namespace certree
