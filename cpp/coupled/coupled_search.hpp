#pragma once

#include "coupled/front.hpp"
#include "coupled/monotone_join.hpp"
#include "coupled/relaxation.hpp"

namespace certree {

// Finds the best tree whose leaves are coupled, by requirements on its usage or by monotonicity.
//
// Such a tree costs at least its relaxed cost plus an offset. So each node lists only the subtrees
// whose relaxed cost, with bounds on the rest of the tree, stays below the cutoff. A node's list is
// made by joining the lists of its two sides, as in STreeD (van der Linden and others, 2023).
class CoupledSearch {
 public:
  struct Outcome {
    SubtreePointer tree;  // the best one found below the cutoff, if any
    bool is_complete;     // whether no better one exists, among the cuts that it may try
  };

  // `usage` has a line for each row, and an entry for each of the rules' limits.
  CoupledSearch(const Relaxation::Problem& problem, std::span<const ColumnOrder> columns,
                std::span<const std::int64_t> usage, const FrontRules& rules,
                const Shortlist& shortlist, StopSignal& stop)
      : problem_(problem),
        usage_(usage),
        rules_(rules),
        stop_(stop),
        space_(problem.objective.data, columns),
        relaxation_(problem, space_, shortlist, stop),
        monotone_(space_, problem.kind) {}

  Outcome run(const Subset& all_rows, Shape shape, Cost cutoff);

 private:
  using Subtrees = std::vector<SubtreePointer>;
  // A node whose front is being filled.
  struct Parent {
    Front& front;
    Shape shape;
  };

  Subtrees list(BoundedRows& node, Shape shape, Front::Keeps keeps, Cost budget);
  void add_stumps(Parent parent, const BoundedRows& node, const LeafSums& total,
                  const Usage& usage);
  void add_trees(Parent parent, GapCut cut, BoundedRows& left, BoundedRows& right);
  std::pair<Cost, Cost> add_pairs(Parent parent, GapCut cut, BoundedRows& left, BoundedRows& right,
                                  Cost right_bound, Front::Keeps keeps);
  void add_join(Parent parent, GapCut cut, const Subtree& left, const Subtree& right);

  // Calls `visit` with each form of the cut that the search must tell apart.
  template <typename Visit>
  void for_each_form(const Front& front, GapCut gap, Visit visit) const;
  void set_leaf(Subtree& leaf, const LeafSums& sums, int label) const;
  std::span<const std::int64_t> usage_of(Row row) const {
    return usage_.subspan(row * rules_.limits.size(), rules_.limits.size());
  }

  const Relaxation::Problem& problem_;
  const std::span<const std::int64_t> usage_;
  const FrontRules& rules_;
  StopSignal& stop_;
  const InputSpace space_;
  Relaxation relaxation_;
  MonotoneJoin monotone_;

  Usage least_usage_, most_usage_;  // of the whole table
  std::vector<Step> path_;          // to the current node
  Subtree joined_;
  std::uint64_t joins_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace certree
