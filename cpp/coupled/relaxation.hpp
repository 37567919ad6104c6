#pragma once

#include <functional>
#include <set>

#include "coupled/input_space.hpp"
#include "exact/solver.hpp"

namespace certree {

// The cuts that a search tries at the nodes that have more than `free_depth` levels below them.
// That makes it a quick way to good trees, and no proof.
struct Shortlist {
  std::set<std::pair<Feature, Rank>> cuts;
  int free_depth;

  bool has(GapCut gap) const {
    const auto next = cuts.lower_bound({gap.feature, gap.low});
    return next != cuts.end() && *next <= std::pair(gap.feature, gap.high);
  }
};

// A node's rows, with lower bounds on the relaxed cost of its subtrees.
struct BoundedRows {
  const Subset& rows;
  Bounds known;  // in the solver's units
};

// Lower bounds from the problem in which leaves are independent, and requirements are only priced.
// Adding rows never lowers such a bound, if ghosts have stood for them under a leaf minimum.
class Relaxation {
 public:
  // `solver` searches that problem, at `units` of its cost to one of ours.
  struct Problem {
    const ObjectiveBase& objective;
    Solver& solver;
    double units;
    LeafKind kind;
    std::span<const LeafSums> sums;  // by row and ghost
    Cost split_cost;
  };

  Relaxation(const Problem& problem, const InputSpace& space, const Shortlist& shortlist,
             StopSignal& stop)
      : problem_(problem),
        space_(space),
        shortlist_(shortlist),
        stop_(stop),
        splitter_(problem.objective.data) {}

  LeafSums total_of(const Subset& subset) const;

  // Passes each row of a column to `add`, and calls `visit` with each cut and the sums on its left.
  // `clear` is called when the rows so far are no longer on the left.
  template <typename Add, typename Visit, typename Clear>
  void for_each_cut(const Subset& subset, Feature feature, Add add, Visit visit,
                    Clear clear) const {
    const Column column = subset.column(feature);
    const bool by_level = problem_.objective.data.by_level(feature);
    if (column.front().rank() == column.back().rank()) return;
    LeafSums left;
    for (std::size_t at = 0; at + !by_level < column.size(); ++at) {
      const Rank rank = column[at].rank();
      left.add(problem_.sums[column[at].row]);
      add(column[at].row);
      if (at + 1 < column.size() && column[at + 1].rank() == rank) continue;
      visit(GapCut{feature, rank, by_level ? rank : column[at + 1].rank() - 1}, left);
      if (by_level) {
        left = {};
        clear();
      }
    }
  }

  bool allows_sides(const LeafSums& left, const LeafSums& total) const {
    return std::min(left.rows, total.rows - left.rows) >= problem_.objective.min_leaf;
  }

  Cost bound_on(const BoundedRows& node) const { return node.known.overall / problem_.units; }
  bool may_start_with(const BoundedRows& node, Feature feature, Cost budget) const {
    return node.known.by_root[feature] / problem_.units < budget;
  }

  // Visits every cut whose trees could have a relaxed cost below the budget, the most promising
  // first. The budget may fall meanwhile.
  using CutVisitor = std::function<void(GapCut, BoundedRows&, BoundedRows&)>;
  void for_each_promising_cut(BoundedRows& node, Shape shape, const std::function<Cost()>& budget,
                              const CutVisitor& visit);

 private:
  // The bounds need not be exact where they are at least the cutoff.
  void raise_bounds(BoundedRows& node, Shape shape, Cost cutoff);
  void raise_by_stumps(BoundedRows& node, Cost cutoff) const;
  void raise_root(BoundedRows& node, Shape shape, Feature root, Cost cutoff);
  Cost solver_cutoff(Cost cutoff) const;
  std::vector<GapCut> cuts_of(const Subset& subset, Feature feature, Shape shape,
                              const LeafSums& total) const;

  const Problem& problem_;
  const InputSpace& space_;
  const Shortlist& shortlist_;
  StopSignal& stop_;
  Splitter splitter_;
};

}  // namespace certree
