#include "bindings/objective.hpp"
#include "objectives/classes/impurities.hpp"
#include "objectives/misclassification/class_pass.hpp"
#include "objectives/misclassification/hard_rows.hpp"
#include "objectives/misclassification/pair_counter.hpp"
#include "objectives/misclassification/pair_floor.hpp"
#include "objectives/misclassification/stump_screen.hpp"

namespace certree {
namespace {

// Keeps the arrays that the objective views alive. nanobind needs its name to be unique.
struct OwningMisclassification : Misclassification {
  OwningMisclassification(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level,
                          Array<Label, 1> labels, Array<Cost, 1> weights,
                          Array<Cost, 1> unavoidable, Array<bool, 1> contested,
                          Array<Cost, 2> gain_table, Array<std::uint32_t, 1> kinds,
                          bool proportional, Cost cost_of_split, Row fewest_rows,
                          std::tuple<Row, Row, double, double, Row, int> limits,
                          const std::string& kernel)
      : Misclassification(
            Dataset(view(ranks), view(by_level), view(labels), Label(gain_table.shape(1))),
            {view(weights), view(unavoidable), view(contested), view(gain_table), view(kinds),
             proportional},
            cost_of_split, fewest_rows, std::make_from_tuple<Shortcuts>(limits),
            choose_kernel(kernel, CERTREE_COPIES_OF(scan_stumps)),
            choose_kernel(kernel, CERTREE_COPIES_OF(screen_stumps)),
            choose_kernel(kernel, CERTREE_COPIES_OF(count_kernel))()),
        arrays{AnyArray(ranks),       AnyArray(by_level),  AnyArray(labels),     AnyArray(weights),
               AnyArray(unavoidable), AnyArray(contested), AnyArray(gain_table), AnyArray(kinds)} {}

  std::vector<AnyArray> arrays;
};

}  // namespace

void bind_misclassification(nb::module_& module) {
  bind_objective<OwningMisclassification>(module, "Misclassification")
      .def(
          nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<Label, 1>, Array<Cost, 1>,
                   Array<Cost, 1>, Array<bool, 1>, Array<Cost, 2>, Array<std::uint32_t, 1>, bool,
                   Cost, Row, std::tuple<Row, Row, double, double, Row, int>, const std::string&>(),
          "ranks"_a, "by_level"_a, "labels"_a, "weights"_a, "unavoidable"_a, "contested"_a,
          "gain_table"_a, "kinds"_a, "proportional"_a, "split_cost"_a, "min_leaf"_a, "shortcuts"_a,
          "kernel"_a);
  bind_brancher<OwningMisclassification, Entropy>(module, "by_entropy");
  bind_brancher<OwningMisclassification, Gini>(module, "by_gini");
}

}  // namespace certree
