#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "objectives/kernel_choice.hpp"
#include "search/greedy.hpp"
#include "search/solver.hpp"
#include "search/tidy.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace certree;

namespace {

template <typename T, std::size_t Dimensions>
using Array = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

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
  Objective(Array<Rank, 2> rank_array, Array<Label, 1> label_array,
            Array<std::uint8_t, 1> outvoted_array, Cost cost_of_split, const std::string& kernel)
      : Misclassification(Dataset({rank_array.data(), rank_array.size()},
                                  {label_array.data(), label_array.size()},
                                  {outvoted_array.data(), outvoted_array.size()}),
                          cost_of_split, find_kernel(kernel)),
        ranks(rank_array),
        labels(label_array),
        outvoted(outvoted_array) {}

  Array<Rank, 2> ranks;
  Array<Label, 1> labels;
  Array<std::uint8_t, 1> outvoted;
};

// As a NumPy array that keeps the tree alive, since a list of a large tree's nodes is slow to make.
template <typename T>
auto view_of(std::vector<T> FlatTree::* member) {
  return [member](const FlatTree& tree) {
    return nb::ndarray<nb::numpy, const T>((tree.*member).data(), {(tree.*member).size()});
  };
}

void bind_data(nb::module_& module) {
  nb::class_<Subset>(module, "Subset").def_prop_ro("features", &Subset::features);

  nb::class_<Node>(module, "Node")
      .def_ro("cost", &Node::cost)
      .def_ro("left", &Node::left)
      .def_ro("right", &Node::right)
      .def_prop_ro("is_leaf", &Node::is_leaf);

  nb::class_<FlatTree>(module, "FlatTree")
      .def_prop_ro("feature", view_of(&FlatTree::feature))
      .def_prop_ro("left", view_of(&FlatTree::left))
      .def_prop_ro("right", view_of(&FlatTree::right))
      .def_prop_ro("row_below", view_of(&FlatTree::row_below))
      .def_prop_ro("row_above", view_of(&FlatTree::row_above))
      .def_prop_ro("class_rows", view_of(&FlatTree::class_rows));
}

void bind_objective(nb::module_& module) {
  module.def("kernels", [] {
    std::vector<std::string> names;
    for (const Kernel& kernel : supported_kernels()) names.push_back(kernel.name);
    return names;
  });

  nb::class_<Objective>(module, "Objective")
      .def(nb::init<Array<Rank, 2>, Array<Label, 1>, Array<std::uint8_t, 1>, Cost,
                    const std::string&>(),
           "ranks"_a, "labels"_a, "outvoted"_a, "split_cost"_a, "kernel"_a)
      .def_prop_ro("split_cost", [](const Objective& self) { return self.split_cost; })
      .def(
          "all_rows", [](const Objective& self) { return Subset(self.data, raise_pending_signal); },
          WithoutGil())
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
          [](const Objective& self, const Subset& subset, int depth) {
            return self.floor(self.summarize(subset), depth);
          },
          WithoutGil())
      // Copied, so that no tree owns a Python object and threads may drop trees without the GIL.
      .def("with_subtrees",
           [](const Objective& self, const Node& node, const Node& left, const Node& right) {
             return make_split(node.feature, node.rank, std::make_shared<Node>(left),
                               std::make_shared<Node>(right), self.split_cost);
           })
      .def(
          "grow_greedy",
          [](const Objective& self, const Subset& subset, int depth, StopSignal& stop,
             std::int64_t tie_allowance) {
            Splitter splitter(self.data);
            return grow_greedy(self, splitter, subset, depth, stop, tie_allowance);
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
      .def(nb::init<const Subset&, Cost, Cost, const std::vector<Cost>&>(), nb::keep_alive<1, 2>())
      .def("take", &Frontier::take)
      .def("report", &Frontier::report)
      .def("lower_bound", &Frontier::lower_bound);

  nb::class_<Solver>(module, "Solver")
      .def(nb::init<const Objective&, StopSignal&>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>())
      .def(
          "solve",
          [](Solver& self, const Subset& subset, int depth, Cost cutoff,
             std::vector<Cost> known_by_root) {
            return self.solve(subset, depth, cutoff, {0, std::move(known_by_root)});
          },
          WithoutGil())
      .def("run", &Solver::run, WithoutGil())
      .def_prop_ro("cuts_solved", &Solver::cuts_solved)
      .def_prop_ro("scans", &Solver::scans);
}

}  // namespace

NB_MODULE(_core, module) {
  bind_data(module);
  bind_objective(module);
  bind_search(module);
}
