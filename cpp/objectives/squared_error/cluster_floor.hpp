#pragma once

#include <vector>

#include "core/node_rows.hpp"
#include "objectives/squared_error/squared_error.hpp"

namespace certree {

// The row floor for squared error: the k-means bound (Zhang, Xin, Seltzer and Rudin, 2023). A tree
// with k leaves predicts at most k values of a target, so it loses at least what the best k values
// do, whatever the features. Those divide the target's range into k stretches. Here the range is
// cut into bins, and the rows of each bin in which a stretch ends are taken to lose nothing.
class ClusterFloor {
 public:
  explicit ClusterFloor(const SquaredError& objective) : objective_(objective) {}

  Cost bound(NodeRows& rows, const SquaredError::Summary& summary, Shape shape, Cost cutoff);

 private:
  // The targets of some rows, as steps from a common origin.
  struct Bin {
    double weight, sum, squares;
  };

  void fill_bins(Column rows, std::size_t target);
  void add_least_losses(std::span<Cost> by_leaves);

  const SquaredError& objective_;
  std::vector<Bin> bins_;
  std::vector<Cost> stretch_losses_;  // by the bin after a stretch, then its first bin
};

}  // namespace certree
