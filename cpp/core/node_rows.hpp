#pragma once

#include "core/objective_base.hpp"
#include "core/row_set.hpp"

namespace certree {

class Sides;

// The rows and ghosts at a node of the search. They are always there as a bit set. Their sorted
// columns take far longer to make, so that is put off until a scan asks for them.
class NodeRows {
 public:
  explicit NodeRows(const Dataset& data) : set_(data) {}

  // The subset must outlive its use.
  void assign(const Subset& subset);

  const RowSet& set() const { return set_; }
  Row size() const { return size_; }
  const Subset& sorted();
  // The rows in order of number, and without ranks.
  Column listed();

 private:
  friend class Sides;

  void restart(Row size, Sides* origin, const Subset* sorted);

  RowSet set_;
  Row size_ = 0;
  Sides* origin_ = nullptr;  // which has yet to fill `sorted_`
  const Subset* sorted_ = nullptr;
  std::vector<Entry> listed_;
};

// The two sides of a cut. The rows that were divided must stay as they are while these are in use.
class Sides {
 public:
  Sides(const ObjectiveBase& objective, Splitter& splitter)
      : left(objective.data), right(objective.data), objective_(objective), splitter_(splitter) {}
  Sides(const Sides&) = delete;

  void divide(NodeRows& rows, const BinaryTests::Test& test);
  // Under a leaf minimum, the sides get ghosts for the cuts from `lowest` to `highest`.
  void divide(const Subset& rows, RankCut cut, Rank lowest, Rank highest);

  NodeRows left, right;

 private:
  friend class NodeRows;

  void sort();

  const ObjectiveBase& objective_;
  Splitter& splitter_;
  NodeRows* parent_ = nullptr;
  const Subset* sorted_parent_ = nullptr;
  RankCut cut_{};
  Rank lowest_ = 0, highest_ = 0;
  Subset sorted_left_, sorted_right_;
};

}  // namespace certree
