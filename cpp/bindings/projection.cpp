#include <limits>

#include "bindings/regions.hpp"
#include "projection/dual_simplex.hpp"

namespace certree {
namespace {

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

// These two may have any layout in memory.
using Points = nb::ndarray<const double, nb::ndim<2>, nb::device::cpu>;
using Answers = nb::ndarray<double, nb::ndim<2>, nb::device::cpu>;
using Places = Array<std::int64_t, 1>;

void require_shape(const auto& table, std::size_t lines, std::size_t width) {
  if (table.shape(0) != lines || table.shape(1) != width) {
    throw std::invalid_argument("an array has the wrong shape");
  }
}

void project_directly(const RegionArrays& regions, Points means, Answers points) {
  const std::size_t width = means.shape(1);
  check_regions(regions, means.shape(0), width);
  require_shape(points, means.shape(0), width);
  DirectProjector projector;
  std::vector<double> mean(width), point(width);
  const auto from = means.view();
  const auto to = points.view();
  for (std::size_t leaf = 0; leaf < from.shape(0); ++leaf) {
    for (std::size_t i = 0; i < width; ++i) mean[i] = from(leaf, i);
    const bool exists = projector.project(region_of(regions, leaf), mean.data(), point.data());
    for (std::size_t i = 0; i < width; ++i) to(leaf, i) = exists ? point[i] : kNone;
  }
}

// The points take the leaves in turn, as often as they need.
void write_excess(const AbsoluteCosts& self, Places leaves, Places targets, Points points,
                  Answers excess) {
  require_shape(points, excess.shape(0), targets.size());
  require_shape(excess, points.shape(0), targets.size());
  for (std::size_t at = 0; leaves.size() > 0 && at < points.shape(0); ++at) {
    for (std::size_t i = 0; i < targets.size(); ++i) {
      excess(at, i) = self.of(leaves(at % leaves.size()), targets(i)).excess_at(points(at, i));
    }
  }
}

void write_faces(const AbsoluteCosts& self, Places leaves, Places targets, Array<double, 2> matrix,
                 Array<double, 1> lower, Array<double, 1> upper, Answers lowers, Answers uppers) {
  const std::size_t size = targets.size() + matrix.shape(0);
  require_shape(matrix, lower.size() - targets.size(), targets.size());
  require_shape(lowers, leaves.size(), upper.size());
  require_shape(uppers, leaves.size(), size);
  require_shape(lowers, leaves.size(), size);
  const Polytope polytope{view(matrix), view(lower), view(upper)};
  DualSimplex simplex;
  std::vector<AbsoluteCost> costs(targets.size());
  std::vector<double> low(size), high(size);
  for (std::size_t at = 0; at < leaves.size(); ++at) {
    for (std::size_t i = 0; i < costs.size(); ++i) costs[i] = self.of(leaves(at), targets(i));
    const bool is_found = simplex.find_face(costs, polytope, low.data(), high.data());
    for (std::size_t i = 0; i < size; ++i) {
      lowers(at, i) = is_found ? low[i] : kNone, uppers(at, i) = is_found ? high[i] : kNone;
    }
  }
}

}  // namespace

void bind_projection(nb::module_& module) {
  module.def("project_directly", project_directly, "regions"_a, "means"_a, "points"_a.noconvert(),
             WithoutGil());

  nb::class_<AbsoluteCosts>(module, "AbsoluteCosts")
      .def(
          "__init__",
          [](AbsoluteCosts* self, Array<double, 2> targets, Array<double, 1> weights,
             Array<std::uint32_t, 1> rows, Places sizes) {
            require_shape(targets, std::max<std::size_t>(weights.size(), 1), targets.shape(1));
            if (weights.size() == 0) throw std::invalid_argument("there are no weights");
            new (self) AbsoluteCosts(view(targets), view(weights), view(rows), view(sizes));
          },
          WithoutGil())
      .def("centres",
           [](const AbsoluteCosts& self) { return copied(self.centres(), self.width()); })
      .def("pieces",
           [](const AbsoluteCosts& self, std::size_t leaf, std::size_t target) {
             const AbsoluteCost cost = self.of(leaf, target);
             return std::tuple(copied(cost.kinks, 1), copied(cost.slopes, 1),
                               copied(cost.intercepts, 1));
           })
      .def("write_excess", write_excess)
      .def("write_faces", write_faces, WithoutGil());
}

}  // namespace certree
