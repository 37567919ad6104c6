#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.hpp"
#include "search/tidy.hpp"

using namespace certree;
using namespace nb::literals;

namespace {

void bind_data(nb::module_& module) {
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
