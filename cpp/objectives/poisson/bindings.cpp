#include "bindings/objective.hpp"
#include "objectives/poisson/poisson_scanner.hpp"
#include "objectives/poisson/poisson_stumps.hpp"

namespace certree {
namespace {

// Keeps the arrays that the objective views alive. nanobind needs its name to be unique.
struct OwningPoisson : Poisson {
  OwningPoisson(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level, Array<Label, 1> labels,
                Array<double, 1> rates, Array<double, 1> exposures, Array<Cost, 1> unavoidable,
                Cost cost_of_split, Row fewest_rows, const std::string& kernel)
      : Poisson({Dataset(view(ranks), view(by_level), view(labels), 2), cost_of_split, fewest_rows},
                {view(rates), view(exposures), view(unavoidable)},
                choose_kernel(kernel, CERTREE_COPIES_OF(scan_rates))),
        arrays{AnyArray(ranks), AnyArray(by_level),  AnyArray(labels),
               AnyArray(rates), AnyArray(exposures), AnyArray(unavoidable)} {}

  std::vector<AnyArray> arrays;
};

}  // namespace

void bind_poisson(nb::module_& module) {
  bind_objective<OwningPoisson>(module, "Poisson")
      .def(nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<Label, 1>, Array<double, 1>,
                    Array<double, 1>, Array<Cost, 1>, Cost, Row, const std::string&>(),
           "ranks"_a, "by_level"_a, "labels"_a, "rates"_a, "exposures"_a, "unavoidable"_a,
           "split_cost"_a, "min_leaf"_a, "kernel"_a);
  bind_brancher<OwningPoisson, Deviance>(module, "by_deviance");
}

}  // namespace certree
