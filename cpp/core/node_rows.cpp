#include "core/node_rows.hpp"

#include "core/invariants.hpp"

namespace certree {

void NodeRows::restart(Row size, Sides* origin, const Subset* sorted) {
  size_ = size;
  origin_ = origin;
  sorted_ = sorted;
  listed_.clear();
}

void NodeRows::assign(const Subset& subset) {
  set_.clear();
  for (const Entry entry : subset.column(0)) set_.insert(entry.row);
  restart(subset.size(), nullptr, &subset);
}

const Subset& NodeRows::sorted() {
  if (origin_) origin_->sort();
  CERTREE_ASSERT(sorted_->size() == size_ &&
                 std::ranges::all_of(sorted_->column(0),
                                     [&](Entry entry) { return set_.contains(entry.row); }));
  return *sorted_;
}

Column NodeRows::listed() {
  if (listed_.empty()) {
    listed_.resize(size_);
    Entry* out = listed_.data();
    for_each_row(set_, set_, RowSet::kBoth, [&](Row row) { out++->row = row; });
  }
  return listed_;
}

void Sides::divide(NodeRows& rows, const BinaryTests::Test& test) {
  parent_ = &rows;
  cut_ = test.cut;
  lowest_ = highest_ = test.cut.rank;
  left.set_.assign(rows.set(), test.left, RowSet::kBoth);
  right.set_.assign(rows.set(), test.left, RowSet::kFirstOnly);
  left.restart(count(rows.set(), test.left, RowSet::kBoth), this, &sorted_left_);
  right.restart(rows.size() - left.size(), this, &sorted_right_);
}

void Sides::divide(const Subset& rows, RankCut cut, Rank lowest, Rank highest) {
  parent_ = nullptr;
  sorted_parent_ = &rows;
  cut_ = cut;
  lowest_ = lowest;
  highest_ = highest;
  const Dataset& data = objective_.data;
  const Column column = rows.column(cut.feature);
  const auto end_of = [&](Rank rank) {
    return std::ranges::upper_bound(column, rank, {}, rank_of);
  };
  const auto begin = data.by_level(cut.feature)
                         ? std::ranges::lower_bound(column, cut.rank, {}, rank_of)
                         : column.begin();
  const auto end = end_of(cut.rank);
  const bool has_ghosts = objective_.needs_ghosts(lowest, highest);
  const Column left_ghosts{end, has_ghosts ? end_of(highest) : end};
  const Column right_ghosts{has_ghosts ? end_of(lowest) : end, end};

  const auto refill = [&](NodeRows& side, Column some, Column more, Column ghosts, Subset& sorted) {
    side.set_.clear();
    for (const Entry entry : some) side.set_.insert(entry.row);
    for (const Entry entry : more) side.set_.insert(entry.row);
    for (const Entry entry : ghosts) side.set_.insert(data.real(entry.row) + data.rows());
    side.restart(Row(some.size() + more.size() + ghosts.size()), this, &sorted);
  };
  refill(left, {begin, end}, {}, left_ghosts, sorted_left_);
  refill(right, {column.begin(), begin}, {end, column.end()}, right_ghosts, sorted_right_);
}

void Sides::sort() {
  const Subset& rows = parent_ ? parent_->sorted() : *sorted_parent_;
  objective_.split(splitter_, rows, cut_, lowest_, highest_, sorted_left_, sorted_right_);
  left.origin_ = right.origin_ = nullptr;
}

}  // namespace certree
