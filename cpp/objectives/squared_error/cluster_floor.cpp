#include "objectives/squared_error/cluster_floor.hpp"

#include <cmath>

namespace certree {
namespace {

constexpr std::size_t kMostBins = 256, kFewestBins = 32, kMostLeaves = 32;
// Sums of squares cancel, so a bound allows for this share of them for each row.
constexpr double kRounding = 0x1p-48;

}  // namespace

// Leaves the bins that have weight, in rising order.
void ClusterFloor::fill_bins(Column rows, std::size_t target) {
  const auto value_of = [&](Entry entry) { return objective_.targets(entry.row)[target]; };
  const auto [lowest, highest] = std::ranges::minmax(rows, {}, value_of);
  const double low = value_of(lowest), range = value_of(highest) - low;
  // The work is quadratic in the bins, which keeps it near that of reading the rows.
  const auto size = std::clamp(std::size_t(4 * std::sqrt(rows.size())), kFewestBins, kMostBins);
  bins_.assign(size + 1, {});
  for (const Entry entry : range > 0 ? rows : Column()) {
    const double weight = objective_.weight(entry.row), step = value_of(entry) - low;
    Bin& bin = bins_[std::size_t(step / range * double(size))];
    bin = {bin.weight + weight, bin.sum + weight * step, bin.squares + weight * step * step};
  }
  std::erase_if(bins_, [](const Bin& bin) { return bin.weight == 0; });
}

// Adds to entry i the least loss of the bins in i + 1 stretches, with one bin left out between each
// two. Entry b of `least` is that loss for the first b bins.
void ClusterFloor::add_least_losses(std::span<Cost> by_leaves) {
  const std::size_t size = bins_.size(), stride = size + 1;
  stretch_losses_.assign(stride * stride, 0);
  for (std::size_t end = 1; end <= size; ++end) {
    Bin all{};
    for (std::size_t first = end; first-- > 0;) {
      const Bin& bin = bins_[first];
      all = {all.weight + bin.weight, all.sum + bin.sum, all.squares + bin.squares};
      const Cost rounding = all.squares * kRounding * double(objective_.data.rows() + kMostBins);
      const Cost loss = all.squares - all.sum * (all.sum / all.weight) - rounding;
      stretch_losses_[end * stride + first] = std::max(0.0, loss);
    }
  }
  std::vector<Cost> least(stride);
  for (std::size_t end = 0; end <= size; ++end) least[end] = stretch_losses_[end * stride];
  for (Cost& loss : by_leaves) {
    loss += least[size];
    for (std::size_t end = size; end > 0; --end) {
      const Cost* const from = &stretch_losses_[end * stride];
      Cost lowest = least[end];
#pragma omp simd reduction(min : lowest)
      for (std::size_t left_out = 0; left_out < end; ++left_out) {
        lowest = std::min(lowest, least[left_out] + from[left_out + 1]);
      }
      least[end] = lowest;
    }
  }
}

Cost ClusterFloor::bound(NodeRows& rows, const SquaredError::Summary& summary, Shape shape,
                         Cost cutoff) {
  const Cost split_cost = objective_.split_cost;
  const double most_leaves = std::min<double>(shape.leaves(), std::ldexp(1.0, shape.depth()));
  const double affordable =
      split_cost > 0 ? 1 + (cutoff - summary.unavoidable) / split_cost : kMostLeaves;
  const auto counted =
      std::size_t(std::max(1.0, std::min({most_leaves, affordable, double(kMostLeaves)})));
  // Trees with more leaves than those counted are bounded by their splits alone.
  Cost bound =
      counted < most_leaves ? summary.unavoidable + split_cost * double(counted) : summary.leaf;
  if (bound <= summary.unavoidable) return 0;

  std::vector<Cost> by_leaves(counted);
  for (std::size_t target = 0; target < objective_.width(); ++target) {
    fill_bins(rows.listed(), target);
    add_least_losses(by_leaves);
  }
  for (std::size_t splits = 1; splits < counted; ++splits) {
    const Cost loss = std::max(by_leaves[splits], summary.unavoidable);
    bound = std::min(bound, loss + split_cost * double(splits));
  }
  return std::min(bound, summary.leaf);
}

}  // namespace certree
