#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.hpp"
#include "dilemma/brancher.hpp"

namespace certree {

void bind_dilemma(nb::module_& module) {
  using CutPair = std::pair<Feature, Rank>;
  nb::class_<Brancher>(module, "Brancher")
      .def_prop_ro("margin", &Brancher::margin)
      .def("outlook",
           [](const Brancher& self, const Subset& subset, Shape shape) {
             const auto [leaf, floor] = self.leaf_and_floor(subset.column(0), shape);
             return std::pair(make_leaf(leaf), floor);
           })
      .def(
          "cuts",
          [](Brancher& self, const Subset& subset, Row parts, std::size_t begin, std::size_t end) {
            const std::vector<ScoredCut> cuts = self.cuts(subset, std::max(parts, Row{1}));
            std::vector<std::pair<CutPair, double>> chosen;
            for (std::size_t i = begin; i < std::min(end, cuts.size()); ++i) {
              chosen.push_back({{cuts[i].cut.feature, cuts[i].cut.rank}, cuts[i].score});
            }
            return chosen;
          },
          WithoutGil())
      .def(
          "split",
          [](Brancher& self, const Subset& subset, CutPair cut) {
            std::pair<Subset, Subset> sides;
            self.splitter.split(subset, {cut.first, cut.second}, sides.first, sides.second);
            return sides;
          },
          WithoutGil())
      .def("greedy", &Brancher::greedy, WithoutGil())
      .def("leaves_on_left", &Brancher::leaves_on_left, WithoutGil());
}

}  // namespace certree
