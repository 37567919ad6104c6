#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.hpp"
#include "search/solver.hpp"
#include "search/tidy.hpp"

using namespace certree;
using namespace nb::literals;

namespace {

void bind_data(nb::module_& module) {
  nb::class_<Subset>(module, "Subset")
      .def_prop_ro("features", &Subset::features)
      .def_prop_ro("size", &Subset::size);

  nb::class_<Shape>(module, "Shape")
      .def(nb::init<int, int>(), "depth"_a, "leaves"_a = Shape::kAnyLeaves)
      .def_prop_ro("depth", &Shape::depth)
      .def_prop_ro("leaves", &Shape::leaves)
      .def_prop_ro("fewest_on_a_side", &Shape::fewest_on_a_side)
      .def_prop_ro("limits_leaves", &Shape::limits_leaves);

  nb::class_<Node>(module, "Node")
      .def_static("leaf", &make_leaf)
      .def_ro("cost", &Node::cost)
      .def_ro("leaves", &Node::leaves)
      .def_prop_ro("cut", [](const Node& self) { return std::pair(self.feature, self.rank); })
      .def_ro("left", &Node::left)
      .def_ro("right", &Node::right)
      .def_prop_ro("is_leaf", &Node::is_leaf);

  // As NumPy arrays that keep the tree alive, since a list of a large tree's nodes is slow to make.
  nb::class_<FlatTree>(module, "FlatTree")
      .def_ro("cost", &FlatTree::cost)
      .def_prop_ro("nodes",
                   [](const FlatTree& tree) {
                     return nb::ndarray<nb::numpy, const std::int32_t>(
                         &tree.nodes[0].feature,
                         {tree.nodes.size(), sizeof(FlatTree::Node) / sizeof(std::int32_t)});
                   })
      .def_prop_ro("rows", [](const FlatTree& tree) {
        return nb::ndarray<nb::numpy, const Row>(tree.rows.data(), {tree.rows.size()});
      });
}

void bind_search(nb::module_& module) {
  nb::class_<StopSignal>(module, "StopSignal")
      .def(nb::init<std::optional<std::int64_t>>(), "work_limit"_a = nb::none())
      .def("stop", &StopSignal::stop)
      .def_prop_ro("stopped", &StopSignal::stopped);

  nb::class_<CutJob>(module, "CutJob");
  nb::class_<CutOutcome>(module, "CutOutcome").def_ro("tree", &CutOutcome::tree);

  nb::class_<Solution>(module, "Solution")
      .def_ro("tree", &Solution::tree)
      .def_prop_ro("lower_bound", [](const Solution& self) { return self.bounds.overall; })
      .def_prop_ro("bounds_by_root", [](const Solution& self) { return self.bounds.by_root; });

  nb::class_<Frontier>(module, "Frontier")
      .def("take", &Frontier::take)
      .def("report", &Frontier::report)
      .def("lower_bound", &Frontier::lower_bound);

  nb::class_<Solver>(module, "Solver")
      .def(
          "solve",
          [](Solver& self, const Subset& subset, Shape shape, Cost cutoff,
             std::vector<Cost> known_by_root) {
            return self.solve(subset, shape, cutoff, {0, std::move(known_by_root)});
          },
          WithoutGil())
      .def("open_frontier", &Solver::open_frontier, nb::keep_alive<0, 2>(), WithoutGil())
      .def("run", &Solver::run, WithoutGil())
      .def_prop_ro("cuts_solved", &Solver::cuts_solved)
      .def_prop_ro("scans", &Solver::scans);
}

}  // namespace

NB_MODULE(_core, module) {
  bind_data(module);
  bind_search(module);
  bind_objectives(module);
  bind_dilemma(module);
  bind_growth(module);
  bind_routing(module);
}
