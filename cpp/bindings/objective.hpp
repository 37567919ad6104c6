#pragma once

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include "bindings/arrays.hpp"
#include "bindings/kernel_choice.hpp"
#include "dilemma/brancher.hpp"
#include "exact/recursive_solver.hpp"

namespace certree {

// Instantiates the exact search for an objective and shows it to Python. The caller adds
// `__init__`.
template <Objective O>
nb::class_<O, ObjectiveBase> bind_objective(nb::module_& module, const char* name) {
  // The pointer is shared, as nanobind would free a unique one with its base class's alignment.
  const auto solver = [](const O& self, StopSignal& stop,
                         SubsetStore& store) -> std::shared_ptr<Solver> {
    return std::make_shared<RecursiveSolver<O>>(self, stop, store);
  };
  const auto floor = [](const O& self, const Subset& subset, Shape shape) {
    const auto summary = self.summarize(subset.column(0));
    const Cost quick = self.floor(summary, shape);
    if (shape.depth() < 3 || quick >= summary.leaf_cost()) return quick;
    NodeRows rows(self.data);
    rows.assign(subset);
    return std::max(quick,
                    typename O::RowFloor(self).bound(rows, summary, shape, summary.leaf_cost()));
  };
  const auto greedy = [](const O& self, const Subset& subset, Shape shape, StopSignal& stop,
                         std::int64_t tie_allowance) {
    Splitter splitter(self.data);
    return grow_greedy(self, splitter, subset, shape, stop, tie_allowance);
  };
  const auto only_counts = [](const O& self) {
    StopSignal stop;
    return typename O::Counter(self, stop).is_complete();
  };
  return nb::class_<O, ObjectiveBase>(module, name)
      .def_prop_ro("only_counts", only_counts)
      .def("solver", solver, nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>(), nb::keep_alive<0, 3>())
      .def("floor", floor, WithoutGil())
      .def("grow_greedy", greedy, WithoutGil())
      .def("simplify", &O::simplify, nb::arg("root"), nb::arg("keeps_root") = false, WithoutGil())
      .def("simplify_and_flatten", &O::simplify_and_flatten, nb::arg("root"),
           nb::arg("keeps_root") = false, WithoutGil());
}

// Adds a function that makes the dilemma-first search's brancher for one impurity.
template <Objective O, ImpurityMeasure Impurity>
void bind_brancher(nb::module_& module, const char* name) {
  const auto make = [](const O& objective, StopSignal& stop) -> std::shared_ptr<Brancher> {
    return std::make_shared<BrancherBy<O, Impurity>>(objective, stop);
  };
  module.def(name, make, nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>());
}

}  // namespace certree
