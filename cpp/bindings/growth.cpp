#include <nanobind/stl/pair.h>

#include "bindings/arrays.hpp"
#include "growth/cut_search.hpp"

namespace certree {
namespace {

using Order = nb::ndarray<Row, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
// A line for each cut: its node's begin and end, its column, and its left side's begin and end.
using Lines = nb::ndarray<const std::int64_t, nb::shape<-1, 5>, nb::c_contig, nb::device::cpu>;

// The search, holding on to the arrays that it views.
struct Search : CutSearch {
  Search(Array<Rank, 2> ranks, Array<std::uint8_t, 1> by_level, Array<double, 2> targets,
         Array<double, 1> weights, Order order, Criterion criterion, Excess excess, Row min_leaf)
      : CutSearch({view(ranks), view(by_level), view(targets), view(weights), view(order)},
                  criterion, excess, min_leaf),
        arrays{AnyArray(ranks), AnyArray(by_level), AnyArray(targets), AnyArray(weights),
               AnyArray(order)} {
    if (ranks.shape(0) != by_level.size() || order.shape(0) != by_level.size() ||
        ranks.shape(1) != weights.size() || targets.shape(0) != weights.size() ||
        order.size() == 0 || std::ranges::max(view(order)) >= weights.size() || min_leaf == 0) {
      throw std::invalid_argument("the arrays of a sample disagree");
    }
  }

  Range checked(std::int64_t begin, std::int64_t end) const {
    if (begin < 0 || end <= begin || std::size_t(end) > sample().size()) {
      throw std::invalid_argument("a range is empty or out of bounds");
    }
    return {Row(begin), Row(end)};
  }

  void append(std::vector<std::int64_t>& lines, std::size_t node, Cut cut) const {
    const Range range = nodes.at(node);
    lines.insert(lines.end(), {range.begin, range.end, cut.feature, cut.left.begin, cut.left.end});
  }

  // Their lines and their losses.
  auto listed(const std::vector<Candidate>& candidates, auto node_of) const {
    std::vector<std::int64_t> lines;
    std::vector<double> losses;
    for (const Candidate& candidate : candidates) {
      append(lines, node_of(losses.size()), candidate.cut);
      losses.push_back(candidate.loss);
    }
    return std::pair(copied<std::int64_t>(lines, 5), copied<double>(losses, 1));
  }

  std::vector<AnyArray> arrays;
  std::vector<Range> nodes;
};

void start(Search& self, Array<std::int64_t, 1> begins, Array<std::int64_t, 1> ends,
           Array<double, 2> centres, Array<double, 1> margins, Array<std::uint8_t, 2> allowed) {
  self.nodes.clear();
  for (std::size_t node = 0; node < std::min(begins.size(), ends.size()); ++node) {
    self.nodes.push_back(self.checked(begins(node), ends(node)));
  }
  self.start(self.nodes, view(centres), view(margins), view(allowed));
}

auto ask(Search& self) {
  std::vector<std::int64_t> lines;
  {
    const nb::gil_scoped_release released;
    for (const auto& [node, cut] : self.ask()) self.append(lines, node, cut);
  }
  return std::pair(copied<std::int64_t>(lines, 5),
                   copied(self.centres_in_question(), self.sample().width()));
}

void divide(const Search& self, Lines lines) {
  const Sample& sample = self.sample();
  std::vector<std::uint8_t> goes_left(sample.weights.size());
  std::vector<Row> spare(sample.size() + 1);
  for (std::size_t i = 0; i < lines.shape(0); ++i) {
    if (std::uint64_t(lines(i, 2)) >= sample.by_level.size()) throw std::out_of_range("column");
    sample.divide(self.checked(lines(i, 0), lines(i, 1)),
                  {Feature(lines(i, 2)), self.checked(lines(i, 3), lines(i, 4))}, goes_left, spare);
  }
}

}  // namespace

void bind_growth(nb::module_& module) {
  nb::enum_<Criterion>(module, "Criterion")
      .value("squared_error", Criterion::kSquaredError)
      .value("absolute_error", Criterion::kAbsoluteError)
      .value("poisson", Criterion::kPoisson);
  nb::enum_<Excess>(module, "Excess")
      .value("zero", Excess::kZero)
      .value("convex", Excess::kConvex)
      .value("distance", Excess::kDistance)
      .value("unknown", Excess::kUnknown);

  nb::class_<Search>(module, "CutSearch")
      .def(nb::init<Array<Rank, 2>, Array<std::uint8_t, 1>, Array<double, 2>, Array<double, 1>,
                    Order, Criterion, Excess, Row>(),
           "ranks"_a, "by_level"_a, "targets"_a, "weights"_a, "order"_a.noconvert(), "criterion"_a,
           "excess"_a, "min_leaf"_a)
      .def("start", start, WithoutGil())
      .def("ask", ask)
      .def(
          "tell",
          [](Search& self, Array<double, 1> excess, Array<double, 2> slopes) {
            self.tell(view(excess), view(slopes));
          },
          WithoutGil())
      .def("best",
           [](const Search& self) {
             return self.listed(self.best(), [](std::size_t node) { return node; });
           })
      .def("candidates",
           [](Search& self, std::size_t node) {
             return self.listed(self.candidates(node), [=](std::size_t) { return node; });
           })
      .def("divide", divide, WithoutGil());
}

}  // namespace certree
