#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.hpp"
#include "coupled/coupled_search.hpp"

namespace certree {
namespace {

// A feature and a rank for each split, and -1 and the class for each leaf. Left sides come first.
using PlainNodes = std::vector<std::pair<Feature, Rank>>;

void append(const Subtree& subtree, PlainNodes& nodes) {
  nodes.emplace_back(subtree.cut.feature, subtree.is_leaf() ? subtree.label : subtree.cut.low);
  if (subtree.is_leaf()) return;
  append(*subtree.left, nodes);
  append(*subtree.right, nodes);
}

// Views a table whose lines hold the fields of a struct.
template <typename Record, typename Field>
std::span<const Record> records(const Array<Field, 2>& table) {
  if (table.shape(1) * sizeof(Field) != sizeof(Record)) {
    throw std::invalid_argument("a table has the wrong number of fields");
  }
  return {reinterpret_cast<const Record*>(table.data()), table.shape(0)};
}

}  // namespace

void bind_coupled(nb::module_& module) {
  nb::enum_<LeafKind>(module, "LeafKind")
      .value("CLASS", LeafKind::kClass)
      .value("MEAN", LeafKind::kMean)
      .value("SHARE", LeafKind::kShare);

  const auto search = [](const ObjectiveBase& objective, Solver& solver, const Subset& all_rows,
                         double units, LeafKind kind, const Array<double, 2>& sums,
                         const Array<std::int64_t, 2>& columns, const Array<std::int64_t, 2>& usage,
                         const Array<std::int64_t, 2>& limits,
                         std::pair<std::size_t, double> ratio_gap, Shape shape, Cost split_cost,
                         Cost offset, Cost cutoff, Cost least_saving,
                         std::set<std::pair<Feature, Rank>> shortlist, int free_depth,
                         std::size_t most_subtrees, StopSignal& stop) {
    const Dataset& data = objective.data;
    if (sums.shape(0) != data.rows_and_ghosts() || usage.shape(0) != data.rows() ||
        usage.shape(1) != limits.shape(0) || columns.shape(0) != std::size_t(data.features())) {
      throw std::invalid_argument("the tables do not fit the objective");
    }
    const Relaxation::Problem problem{objective, solver, units, kind, records<LeafSums>(sums),
                                      split_cost};
    const FrontRules rules{records<UsageLimit>(limits),
                           {ratio_gap.first, ratio_gap.second},
                           shape.limits_leaves(),
                           offset,
                           least_saving,
                           most_subtrees};
    const Shortlist cuts{std::move(shortlist), free_depth};
    CoupledSearch search(problem, records<ColumnOrder>(columns), view(usage), rules, cuts, stop);
    const auto [tree, is_complete] = search.run(all_rows, shape, cutoff);
    PlainNodes nodes;
    if (tree) append(*tree, nodes);
    return std::tuple(nodes, tree ? tree->cost : cutoff, is_complete);
  };
  module.def("search_coupled", search, "objective"_a, "solver"_a, "all_rows"_a, "units"_a, "kind"_a,
             "sums"_a, "columns"_a, "usage"_a, "limits"_a, "ratio_gap"_a, "shape"_a, "split_cost"_a,
             "offset"_a, "cutoff"_a, "least_saving"_a, "shortlist"_a, "free_depth"_a,
             "most_subtrees"_a, "stop"_a, WithoutGil());
}

}  // namespace certree
