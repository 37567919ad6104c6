#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.hpp"
#include "objectives/kernel_choice.hpp"
#include "search/greedy.hpp"
#include "search/solver.hpp"
#include "search/tidy.hpp"

using namespace certree;
using namespace nb::literals;

namespace {

ScanFunction* find_kernel(const std::string& name) {
  for (const Kernel& kernel : supported_kernels()) {
    if (kernel.name == name) return kernel.scan;
  }
  throw std::invalid_argument("this processor cannot run the kernel " + name);
}

void raise_pending_signal() {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

// The objective, holding on to the arrays that it views.
struct Objective : Misclassification {
  Objective(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level, Array<Label, 1> labels,
            Array<Cost, 1> weights, Array<Cost, 1> unavoidable, Array<Cost, 2> gain_table,
            Array<std::uint32_t, 1> kinds, bool proportional, Cost cost_of_split, Row fewest_rows,
            const std::string& kernel)
      : Misclassification(
            Dataset(view(ranks), view(by_level), view(labels), Label(gain_table.shape(1))),
            {view(weights), view(unavoidable), view(gain_table), view(kinds), proportional},
            cost_of_split, fewest_rows, find_kernel(kernel)),
        arrays{Held(ranks),       Held(by_level),   Held(labels), Held(weights),
               Held(unavoidable), Held(gain_table), Held(kinds)} {}

  std::vector<Held> arrays;
};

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

void bind_objective(nb::module_& module) {
  module.def("kernels", [] {
    std::vector<std::string> names;
    for (const Kernel& kernel : supported_kernels()) names.push_back(kernel.name);
    return names;
  });

  nb::class_<Family>(module, "Family")
      .def_ro("split_cost", &Family::split_cost)
      .def(
          "all_rows", [](const Family& self) { return Subset(self.data, raise_pending_signal); },
          WithoutGil())
      // Copied, so that no tree owns a Python object and threads may drop trees without the GIL.
      .def("join",
           [](const Family& self, std::pair<Feature, Rank> cut, const Node& left,
              const Node& right) {
             return make_split(cut.first, cut.second, std::make_shared<Node>(left),
                               std::make_shared<Node>(right), self.split_cost);
           })
      .def(
          "flatten", [](const Family& self, const Node& root) { return flatten(self.data, root); },
          WithoutGil());

  nb::class_<Misclassification, Family>(module, "Misclassification");
  nb::class_<Objective, Misclassification>(module, "Objective")
      .def(nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<Label, 1>, Array<Cost, 1>,
                    Array<Cost, 1>, Array<Cost, 2>, Array<std::uint32_t, 1>, bool, Cost, Row,
                    const std::string&>(),
           "ranks"_a, "by_level"_a, "labels"_a, "weights"_a, "unavoidable"_a, "gain_table"_a,
           "kinds"_a, "proportional"_a, "split_cost"_a, "min_leaf"_a, "kernel"_a)
      .def(
          "split",
          [](const Objective& self, const Subset& subset, const Node& node) {
            std::pair<Subset, Subset> sides;
            Splitter(self.data).split(subset, node.feature, node.rank, sides.first, sides.second);
            return sides;
          },
          WithoutGil())
      .def(
          "floor",
          [](const Objective& self, const Subset& subset, Shape shape) {
            return self.floor(self.summarize(subset.column(0)), shape);
          },
          WithoutGil())
      .def(
          "grow_greedy",
          [](const Objective& self, const Subset& subset, Shape shape, StopSignal& stop,
             std::int64_t tie_allowance) {
            Splitter splitter(self.data);
            return grow_greedy(self, splitter, subset, shape, stop, tie_allowance);
          },
          WithoutGil())
      .def(
          "tidy", [](const Objective& self, const Node& root) { return tidy(self, root); },
          WithoutGil());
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
      .def(nb::init<const Objective&, StopSignal&>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>())
      .def(
          "solve",
          [](Solver& self, const Subset& subset, Shape shape, Cost cutoff,
             std::vector<Cost> known_by_root) {
            Solution solution = self.solve(subset, shape, cutoff, {0, std::move(known_by_root)});
            solution.tree = complete(self.objective(), subset, solution.tree);
            return solution;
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
  bind_objective(module);
  bind_search(module);
  bind_dilemma(module);
  bind_growth(module);
  bind_routing(module);
}
