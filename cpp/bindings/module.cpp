#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.hpp"
#include "bindings/kernel_choice.hpp"
#include "core/objective_base.hpp"

namespace certree {

void bind_coupled(nb::module_& module);
void bind_dilemma(nb::module_& module);
void bind_exact(nb::module_& module);
void bind_growth(nb::module_& module);
void bind_projection(nb::module_& module);
void bind_routing(nb::module_& module);
// Each objective defines one of these in its own folder.
void bind_from_sums(nb::module_& module);
void bind_misclassification(nb::module_& module);
void bind_poisson(nb::module_& module);
void bind_squared_error(nb::module_& module);

static void bind_core(nb::module_& module) {
  nb::class_<Subset>(module, "Subset")
      .def_prop_ro("features", &Subset::features)
      .def_prop_ro("size", &Subset::size);

  nb::class_<Sorter>(module, "Sorter")
      .def("sort", &Sorter::sort, WithoutGil())
      .def("finish", &Sorter::finish);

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

  const auto split = [](const ObjectiveBase& self, const Subset& subset, Feature feature,
                        Rank lowest, Rank rank, Rank highest) {
    std::pair<Subset, Subset> sides;
    Splitter splitter(self.data);
    self.split(splitter, subset, {feature, rank}, lowest, highest, sides.first, sides.second);
    return sides;
  };
  const auto flatten = [](const ObjectiveBase& self, const Node& root) {
    return FlatTree(self.data, root);
  };
  nb::class_<ObjectiveBase>(module, "ObjectiveBase")
      .def_ro("split_cost", &ObjectiveBase::split_cost)
      .def_ro("min_leaf", &ObjectiveBase::min_leaf)
      .def(
          "sorter", [](const ObjectiveBase& self) { return Sorter(self.data); },
          nb::keep_alive<0, 1>(), WithoutGil())
      // The sides are copied so that no tree owns a Python object, which needs the GIL to free.
      .def("join",
           [](const ObjectiveBase& self, std::pair<Feature, Rank> cut, const Node& left,
              const Node& right) {
             return make_split(cut.first, cut.second, std::make_shared<Node>(left),
                               std::make_shared<Node>(right), self.split_cost);
           })
      .def("split", split, WithoutGil())
      .def("flatten", flatten, WithoutGil());
}

NB_MODULE(_core, module) {
  module.def("kernels", supported_kernels);
  bind_core(module);
  bind_exact(module);
  bind_coupled(module);
  bind_dilemma(module);
  bind_growth(module);
  bind_projection(module);
  bind_routing(module);
  bind_misclassification(module);
  bind_squared_error(module);
  bind_from_sums(module);
  bind_poisson(module);
}

}  // namespace certree
