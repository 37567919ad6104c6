#include "bindings/objective.hpp"
#include "objectives/from_sums/formulas.hpp"
#include "objectives/from_sums/sums_scanner.hpp"
#include "objectives/from_sums/sums_screen.hpp"
#include "objectives/from_sums/sums_stumps.hpp"

namespace certree {
namespace {

// Keeps the arrays that the objective views alive.
template <typename Formula>
struct OwningSums : FromSums {
  using Impurity = Formula::Impurity;

  OwningSums(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level, Array<Label, 1> labels,
             Label classes, Array<Cost, 1> weights, Array<Cost, 1> unavoidable, Cost cost_of_split,
             Row fewest_rows, Row fewest_to_screen, const std::string& kernel)
      : FromSums(Dataset(view(ranks), view(by_level), view(labels), classes), Formula::on(kernel),
                 view(weights), view(unavoidable), cost_of_split, fewest_rows, fewest_to_screen),
        arrays{AnyArray(ranks), AnyArray(by_level), AnyArray(labels), AnyArray(weights),
               AnyArray(unavoidable)} {}

  std::vector<AnyArray> arrays;
};

template <typename Formula>
void bind_formula(nb::module_& module, const char* name) {
  bind_objective<OwningSums<Formula>>(module, name)
      .def(nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<Label, 1>, Label, Array<Cost, 1>,
                    Array<Cost, 1>, Cost, Row, Row, const std::string&>(),
           "ranks"_a, "by_level"_a, "labels"_a, "classes"_a, "weights"_a, "unavoidable"_a,
           "split_cost"_a, "min_leaf"_a, "rows_to_screen"_a, "kernel"_a);
  bind_brancher<OwningSums<Formula>, Entropy>(module, "by_entropy");
  bind_brancher<OwningSums<Formula>, Gini>(module, "by_gini");
}

}  // namespace

void bind_from_sums(nb::module_& module) {
  bind_formula<BrierFormula>(module, "Brier");
  bind_formula<LogLossFormula>(module, "LogLoss");
}

}  // namespace certree
