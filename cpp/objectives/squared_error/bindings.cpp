#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings/objective.hpp"
#include "bindings/regions.hpp"
#include "objectives/squared_error/cluster_floor.hpp"
#include "objectives/squared_error/squared_scanner.hpp"
#include "objectives/squared_error/squared_screen.hpp"
#include "objectives/squared_error/squared_stumps.hpp"
#include "objectives/squared_error/variance.hpp"

namespace certree {
namespace {

// By block, its targets and its pieces.
using BlockArrays = std::vector<std::pair<std::vector<std::size_t>, std::vector<RegionArrays>>>;

// The result borrows the blocks' arrays, or else the Python function. The objective keeps both.
Distances distances_by(const BlockArrays& arrays, nb::handle function, std::size_t width) {
  std::vector<DirectBlock> blocks;
  for (const auto& [targets, pieces] : arrays) {
    if (targets.empty() || targets.size() > width || std::ranges::max(targets) >= width) {
      throw std::invalid_argument("a block of the rules does not fit the targets");
    }
    blocks.push_back({targets, {}});
    for (const RegionArrays& piece : pieces) {
      check_regions(piece, 1, targets.size());
      blocks.back().pieces.push_back(region_of(piece, 0));
    }
  }
  if (!blocks.empty()) {
    return [=](std::span<const double> means) { return direct_distances(blocks, width, means); };
  }
  if (function.is_none()) return nullptr;
  return [function](std::span<const double> means) {
    const nb::gil_scoped_acquire gil;
    const auto found =
        nb::cast<Array<double, 1>>(function(nb::bytes(means.data(), means.size_bytes())));
    return std::vector<double>(found.data(), found.data() + found.size());
  };
}

// Keeps the arrays that the objective views alive. nanobind needs its name to be unique.
struct OwningSquaredError : SquaredError {
  OwningSquaredError(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level, Array<Label, 1> labels,
                     Array<double, 2> targets, Array<double, 1> weights, Array<Cost, 1> unavoidable,
                     BlockArrays direct_rules, nb::object distances, std::size_t batch,
                     Cost cost_of_split, Row fewest_rows, Row fewest_to_screen,
                     const std::string& kernel)
      : SquaredError(
            {Dataset(view(ranks), view(by_level), view(labels), 1), cost_of_split, fewest_rows},
            {view(targets), view(weights), view(unavoidable)},
            distances_by(direct_rules, distances, targets.shape(1)), batch, fewest_to_screen,
            choose_kernel(kernel, CERTREE_COPIES_OF(scan_squares)),
            choose_kernel(kernel, CERTREE_COPIES_OF(squared_screen_kernel))()),
        arrays{AnyArray(ranks),   AnyArray(by_level), AnyArray(labels),
               AnyArray(targets), AnyArray(weights),  AnyArray(unavoidable)},
        blocks(std::move(direct_rules)),
        function(std::move(distances)) {}

  std::vector<AnyArray> arrays;
  BlockArrays blocks;
  nb::object function;
};

}  // namespace

void bind_squared_error(nb::module_& module) {
  bind_objective<OwningSquaredError>(module, "SquaredError")
      .def(nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<Label, 1>, Array<double, 2>,
                    Array<double, 1>, Array<Cost, 1>, BlockArrays, nb::object, std::size_t, Cost,
                    Row, Row, const std::string&>(),
           "ranks"_a, "by_level"_a, "labels"_a, "targets"_a, "weights"_a, "unavoidable"_a,
           "direct_rules"_a, "distances"_a.none(), "cuts_per_question"_a, "split_cost"_a,
           "min_leaf"_a, "rows_to_screen"_a, "kernel"_a);
  bind_brancher<OwningSquaredError, Variance>(module, "by_variance");
}

}  // namespace certree
