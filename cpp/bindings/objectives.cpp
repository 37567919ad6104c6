#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.hpp"
#include "objectives/kernel_choice.hpp"
#include "search/greedy.hpp"
#include "search/solver.hpp"
#include "search/tidy.hpp"

namespace certree {
namespace {

using namespace nb::literals;

// The objective, holding on to the arrays that it views.
struct Objective : Misclassification {
  Objective(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level, Array<Label, 1> labels,
            Array<Cost, 1> weights, Array<Cost, 1> unavoidable, Array<bool, 1> contested,
            Array<Cost, 2> gain_table, Array<std::uint32_t, 1> kinds, bool proportional,
            Cost cost_of_split, Row fewest_rows, std::tuple<Row, Row, double, double> limits,
            const std::string& kernel)
      : Misclassification(
            Dataset(view(ranks), view(by_level), view(labels), Label(gain_table.shape(1))),
            {view(weights), view(unavoidable), view(contested), view(gain_table), view(kinds),
             proportional},
            cost_of_split, fewest_rows, std::make_from_tuple<Shortcuts>(limits),
            find_kernel(kernel).scan, find_kernel(kernel).screen),
        arrays{Held(ranks),       Held(by_level),  Held(labels),     Held(weights),
               Held(unavoidable), Held(contested), Held(gain_table), Held(kinds)} {}

  std::vector<Held> arrays;
};

// It borrows the function, which the objective keeps alive.
Distances distances_by(nb::handle function) {
  if (function.is_none()) return nullptr;
  return [function](std::span<const double> means) {
    const nb::gil_scoped_acquire gil;
    const auto found =
        nb::cast<Array<double, 1>>(function(nb::bytes(means.data(), means.size_bytes())));
    return std::vector<double>(found.data(), found.data() + found.size());
  };
}

struct Regression : SquaredError {
  Regression(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level, Array<Label, 1> labels,
             Array<double, 2> targets, Array<double, 1> weights, Array<Cost, 1> unavoidable,
             nb::object distances, std::size_t batch, Cost cost_of_split, Row fewest_rows,
             const std::string& kernel)
      : SquaredError(
            {Dataset(view(ranks), view(by_level), view(labels), 1), cost_of_split, fewest_rows},
            {view(targets), view(weights), view(unavoidable)}, distances_by(distances), batch,
            find_kernel(kernel).scan_squares),
        arrays{Held(ranks),   Held(by_level), Held(labels),
               Held(targets), Held(weights),  Held(unavoidable)},
        function(std::move(distances)) {}

  std::vector<Held> arrays;
  nb::object function;
};

template <typename Bound, typename Base>
nb::class_<Bound, Base> searchable(nb::module_& module, const char* name) {
  return nb::class_<Bound, Base>(module, name)
      // Shared, as nanobind would free a unique one with the alignment of its base class.
      .def(
          "solver",
          [](const Bound& self, StopSignal& stop) {
            return std::shared_ptr<Solver>(solver_for(self, stop));
          },
          nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>())
      .def(
          "floor",
          [](const Bound& self, const Subset& subset, Shape shape) {
            return self.floor(self.summarize(subset.column(0)), shape);
          },
          WithoutGil())
      .def(
          "grow_greedy",
          [](const Bound& self, const Subset& subset, Shape shape, StopSignal& stop,
             std::int64_t tie_allowance) {
            Splitter splitter(self.data);
            return grow_greedy(self, splitter, subset, shape, stop, tie_allowance);
          },
          WithoutGil())
      .def(
          "simplify", [](const Bound& self, const Node& root) { return tidied(self, root); },
          WithoutGil())
      .def(
          "simplify_and_flatten",
          [](const Bound& self, const Node& root) { return tidy(self, root); }, WithoutGil());
}

}  // namespace

void bind_objectives(nb::module_& module) {
  module.def("kernels", [] {
    std::vector<std::string> names;
    for (const Kernel& kernel : supported_kernels()) names.push_back(kernel.name);
    return names;
  });

  nb::class_<ObjectiveBase>(module, "ObjectiveBase")
      .def_ro("split_cost", &ObjectiveBase::split_cost)
      .def_ro("min_leaf", &ObjectiveBase::min_leaf)
      .def(
          "sorter", [](const ObjectiveBase& self) { return Sorter(self.data); },
          nb::keep_alive<0, 1>(), WithoutGil())
      // Copied, so that no tree owns a Python object and threads may drop trees without the GIL.
      .def("join",
           [](const ObjectiveBase& self, std::pair<Feature, Rank> cut, const Node& left,
              const Node& right) {
             return make_split(cut.first, cut.second, std::make_shared<Node>(left),
                               std::make_shared<Node>(right), self.split_cost);
           })
      .def(
          "split",
          [](const ObjectiveBase& self, const Subset& subset, Feature feature, Rank lowest,
             Rank cut, Rank highest) {
            std::pair<Subset, Subset> sides;
            Splitter splitter(self.data);
            if (lowest == highest || self.min_leaf == 1) {
              splitter.split(subset, feature, cut, sides.first, sides.second);
            } else {
              splitter.split_with_ghosts(subset, feature, lowest, cut, highest, sides.first,
                                         sides.second);
            }
            return sides;
          },
          WithoutGil())
      .def(
          "flatten",
          [](const ObjectiveBase& self, const Node& root) { return flatten(self.data, root); },
          WithoutGil());

  nb::class_<Misclassification, ObjectiveBase>(module, "Misclassification");
  searchable<Objective, Misclassification>(module, "Objective")
      .def(nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<Label, 1>, Array<Cost, 1>,
                    Array<Cost, 1>, Array<bool, 1>, Array<Cost, 2>, Array<std::uint32_t, 1>, bool,
                    Cost, Row, std::tuple<Row, Row, double, double>, const std::string&>(),
           "ranks"_a, "by_level"_a, "labels"_a, "weights"_a, "unavoidable"_a, "contested"_a,
           "gain_table"_a, "kinds"_a, "proportional"_a, "split_cost"_a, "min_leaf"_a, "shortcuts"_a,
           "kernel"_a);

  nb::class_<SquaredError, ObjectiveBase>(module, "SquaredError");
  searchable<Regression, SquaredError>(module, "Regression")
      .def(nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<Label, 1>, Array<double, 2>,
                    Array<double, 1>, Array<Cost, 1>, nb::object, std::size_t, Cost, Row,
                    const std::string&>(),
           "ranks"_a, "by_level"_a, "labels"_a, "targets"_a, "weights"_a, "unavoidable"_a,
           "distances"_a.none(), "cuts_per_question"_a, "split_cost"_a, "min_leaf"_a, "kernel"_a);
}

}  // namespace certree
