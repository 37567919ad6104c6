#pragma once

#include <vector>

#include "core/cost.hpp"
#include "core/row_set.hpp"

namespace certree {

// The cuts of the few-valued columns, each as the set of the rows and ghosts that it sends left.
// Such a column has no stretch of thresholds to skip, so a search tries its cuts one by one, and
// divides a set of rows by one of them without sorted columns.
class BinaryTests {
 public:
  static constexpr Rank kMostCuts = 4;  // of a few-valued column

  struct Test {
    RankCut cut;
    RowSet left;
  };

  explicit BinaryTests(const Dataset& data);

  // No two of these divide the table's rows in the same way, even with their sides swapped.
  const std::vector<Test>& distinct() const { return distinct_; }

  Rank cuts_of(Feature feature) const { return cuts_[feature]; }
  // Of all columns. No path of a tree needs one cut twice, so none needs to be longer than this.
  std::int64_t all_cuts() const { return all_cuts_; }
  bool covers(Feature feature) const { return cuts_[feature] <= kMostCuts; }
  bool covers_all() const { return covers_all_; }
  // For each cut of a covered column, the place in `distinct` of the test that stands for it.
  std::span<const std::uint32_t> tests_of(Feature feature) const {
    return std::span(tests_).subspan(starts_[feature], starts_[feature + 1] - starts_[feature]);
  }

  // For each distinct test, the least bound of the columns that it serves; and the way back.
  std::vector<Cost> least_by_test(std::span<const Cost> by_feature) const;
  void raise_by_feature(std::span<const Cost> by_test, std::span<Cost> by_feature) const;

 private:
  std::vector<Test> distinct_;
  std::vector<Rank> cuts_;
  std::vector<std::uint32_t> tests_, starts_{0};
  std::int64_t all_cuts_ = 0;
  bool covers_all_ = true;
};

}  // namespace certree
