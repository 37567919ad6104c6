#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings/arrays.hpp"
#include "exact/solver.hpp"

// Python sees jobs, outcomes and intervals as plain tuples, which it can send and save.

namespace certree {
namespace {

using std::tuple;

using PlainBounds = std::pair<Cost, std::vector<Cost>>;
using PlainSide = tuple<int, int, Cost, PlainBounds>;
using PlainJob = tuple<std::uint64_t, Feature, Rank, Rank, Rank, Cost, PlainSide, PlainSide>;
// The overall bound, the bound of every root that is not listed, and some roots with their own.
using SparseBounds = tuple<Cost, Cost, std::vector<std::pair<std::size_t, Cost>>>;
using PlainCut = std::optional<tuple<Row, SparseBounds, SparseBounds>>;
using PlainPendingCuts =
    tuple<std::uint64_t, Feature, int, bool, Row, Cost, Cost, PlainCut, PlainCut>;

PlainBounds plain(const Bounds& bounds) { return {bounds.overall, bounds.by_root}; }
Bounds native(const PlainBounds& bounds) { return {bounds.first, bounds.second}; }

PlainSide plain(const CutJob::Side& side) {
  return {side.shape.depth(), side.shape.leaves(), side.cutoff, plain(side.known)};
}
CutJob::Side native(const PlainSide& side) {
  const auto& [depth, leaves, cutoff, known] = side;
  return {{depth, leaves}, cutoff, native(known)};
}

PlainJob plain(const CutJob& job) {
  return {job.id,           job.feature,      job.lowest_rank, job.rank,
          job.highest_rank, job.sides_cutoff, plain(job.left), plain(job.right)};
}
std::optional<PlainJob> plain(const std::optional<CutJob>& job) {
  return job ? std::optional(plain(*job)) : std::nullopt;
}
CutJob native(const PlainJob& job) {
  const auto& [id, feature, lowest, rank, highest, cutoff, left, right] = job;
  return {id, feature, rank, lowest, highest, cutoff, native(left), native(right)};
}

auto plain(const CutOutcome& outcome) {
  return tuple(plain(outcome.left), plain(outcome.right), outcome.bound, outcome.tree);
}

// Saving a bound for every root in every interval would be quadratic in the features. So only the
// lowest bounds are listed, and the other roots share the least of their bounds.
SparseBounds sparse(const Bounds& bounds, std::size_t most_roots) {
  if (bounds.by_root.empty()) return {bounds.overall, bounds.overall, {}};
  std::vector<Cost> ordered = bounds.by_root;
  const auto shared = ordered.begin() + std::min(most_roots, ordered.size() - 1);
  std::ranges::nth_element(ordered, shared);
  std::vector<std::pair<std::size_t, Cost>> listed;
  for (std::size_t root = 0; root < bounds.by_root.size(); ++root) {
    if (bounds.by_root[root] < *shared) listed.emplace_back(root, bounds.by_root[root]);
  }
  return {bounds.overall, *shared, std::move(listed)};
}
Bounds native(const SparseBounds& bounds, std::size_t n_roots) {
  const auto& [overall, shared, listed] = bounds;
  if (listed.empty() && shared == overall) return {overall, {}};
  std::vector<Cost> by_root(n_roots, shared);
  for (const auto& [root, bound] : listed) by_root.at(root) = bound;
  return {overall, std::move(by_root)};
}

PlainCut plain(const Frontier::CutPointer& cut, std::size_t most_roots) {
  if (!cut) return std::nullopt;
  return tuple(cut->index, sparse(cut->left, most_roots), sparse(cut->right, most_roots));
}
Frontier::CutPointer native(const PlainCut& cut, std::size_t n_roots) {
  if (!cut) return nullptr;
  const auto& [index, left, right] = *cut;
  return std::make_shared<Frontier::SolvedCut>(
      Frontier::SolvedCut{index, native(left, n_roots), native(right, n_roots)});
}

PlainPendingCuts plain(const Frontier::PendingCuts& pending, std::size_t most_roots) {
  const auto& [bound, own_bound, id, feature, allotment, covers_later, low, high, cut] = pending;
  const PlainCut below = plain(low, most_roots), above = plain(high, most_roots);
  return {id, feature, allotment, covers_later, cut, bound, own_bound, below, above};
}
Frontier::PendingCuts native(const PlainPendingCuts& pending, std::size_t n_roots) {
  const auto& [id, feature, allotment, covers_later, cut, bound, own_bound, low, high] = pending;
  const Frontier::CutPointer below = native(low, n_roots), above = native(high, n_roots);
  return {bound, own_bound, id, feature, allotment, covers_later, below, above, cut};
}

void bind_frontier(nb::module_& module) {
  nb::class_<Frontier::History>(module, "History");
  nb::class_<Frontier>(module, "Frontier")
      .def("keep_history", &Frontier::keep_history)
      .def("history", &Frontier::history)
      .def("inherit", &Frontier::inherit)
      .def("take", [](Frontier& self, Cost cutoff) { return plain(self.take(cutoff)); })
      .def("probe", [](Frontier& self, Cost cutoff) { return plain(self.probe(cutoff)); })
      .def("count_open", &Frontier::count_open)
      .def("report",
           [](Frontier& self, std::uint64_t id, const PlainBounds& left, const PlainBounds& right,
              Cost bound) { self.report(id, {native(left), native(right), bound, nullptr}); })
      .def("lower_bound", &Frontier::lower_bound)
      .def_prop_ro("highest_sides_bound", &Frontier::highest_sides_bound)
      .def("pending_cuts",
           [](const Frontier& self, Cost cutoff, std::size_t most_roots) {
             const auto [intervals, settled] = self.pending_cuts(cutoff);
             std::vector<PlainPendingCuts> saved;
             for (const Frontier::PendingCuts& pending : intervals)
               saved.push_back(plain(pending, most_roots));
             return std::pair(saved, settled);
           })
      .def("resume", [](Frontier& self, const std::vector<PlainPendingCuts>& saved,
                        const std::vector<Cost>& settled, Cost highest_sides_bound,
                        const std::vector<std::uint64_t>& in_flight) {
        std::vector<Frontier::PendingCuts> intervals;
        for (const PlainPendingCuts& pending : saved)
          intervals.push_back(native(pending, settled.size()));
        self.resume(intervals, settled, highest_sides_bound, in_flight);
      });
}

}  // namespace

void bind_exact(nb::module_& module) {
  nb::class_<StopSignal>(module, "StopSignal")
      .def(nb::init<std::optional<std::int64_t>, StopSignal*>(), "work_limit"_a = nb::none(),
           "whole"_a = nb::none(), nb::keep_alive<1, 3>())
      .def("stop", &StopSignal::stop)
      .def_prop_ro("stopped", &StopSignal::stopped);

  nb::class_<SubsetStore>(module, "SubsetStore")
      .def(nb::init<std::size_t, int>(), "most_bytes"_a, "hash_bits"_a = 64)
      .def_prop_ro("bytes", &SubsetStore::bytes)
      .def_prop_ro("evictions", &SubsetStore::evictions);

  nb::class_<Solution>(module, "Solution")
      .def_ro("tree", &Solution::tree)
      .def_prop_ro("lower_bound", [](const Solution& self) { return self.bounds.overall; })
      .def_prop_ro("bounds_by_root", [](const Solution& self) { return self.bounds.by_root; });

  nb::class_<SolveStart>(module, "SolveStart")
      .def_ro("shape", &SolveStart::shape)
      .def_ro("cutoff", &SolveStart::cutoff)
      .def_prop_ro("is_closed", &SolveStart::is_closed)
      .def_prop_ro("by_root", [](const SolveStart& self) { return self.known.by_root; });

  bind_frontier(module);

  module.def("join_sides", [](const ObjectiveBase& objective, const PlainJob& job,
                              const Solution& left, const Solution& right) {
    const CutOutcome outcome = native(job).join_sides(objective, left, right);
    return std::pair(plain(outcome), outcome.needs_solve_without_ghosts);
  });
  module.def("without_ghosts",
             [](const PlainJob& job, const PlainBounds& left, const PlainBounds& right) {
               return plain(native(job).without_ghosts(native(left), native(right)));
             });

  nb::class_<Solver>(module, "Solver")
      .def(
          "solve",
          [](Solver& self, const Subset& subset, Shape shape, Cost cutoff,
             std::vector<Cost> known_by_root, Cost overall) {
            return self.solve(subset, shape, cutoff, {overall, std::move(known_by_root)});
          },
          "subset"_a, "shape"_a, "cutoff"_a, "known_by_root"_a, "overall"_a = 0.0, WithoutGil())
      .def(
          "start",
          [](const Solver& self, const Subset& subset, Shape shape, Cost cutoff,
             const PlainBounds& known) { return self.start(subset, shape, cutoff, native(known)); },
          WithoutGil())
      .def("conclude",
           [](const Solver& self, const SolveStart& start, const Frontier& frontier,
              const Node& best) {
             return self.conclude(start, frontier.result(std::make_shared<Node>(best)));
           })
      .def("open_frontier", &Solver::open_frontier, nb::keep_alive<0, 2>(), WithoutGil())
      .def(
          "run",
          [](Solver& self, const Subset& subset, const PlainJob& job) {
            return plain(self.run(subset, native(job)));
          },
          WithoutGil())
      .def_prop_ro("cuts_solved", &Solver::cuts_solved)
      .def_prop_ro("scans", &Solver::scans);
}

}  // namespace certree
