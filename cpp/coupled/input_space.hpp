#pragma once

#include <span>
#include <vector>

#include "coupled/subtree.hpp"

namespace certree {

// How a feature, which is a column of ranks, relates to the user's column. Python fills these.
struct ColumnOrder {
  static constexpr std::int64_t kNoRank = -1;

  std::int64_t source;        // the user's column, of which several features may be made
  std::int64_t direction;     // 1 if outputs may never fall as it rises, -1 if never rise, or 0
  std::int64_t missing_rank;  // the lowest or the highest, if missing values are outside its order
  std::int64_t n_present;     // its distinct values, but for those missing ones
  std::int64_t is_category;
  std::int64_t unseen_rank;  // the rank with which a level goes that no training row has

  // What to take from a rank to count only present values.
  std::int64_t shift() const { return missing_rank == 0; }

  bool splits_off_missing(GapCut cut) const {
    return missing_rank == 0 ? cut.low == 0 : missing_rank == std::int64_t{cut.high} + 1;
  }
  // Whether outputs on one side of the cut limit those on the other.
  bool couples(GapCut cut) const { return direction != 0 && !splits_off_missing(cut); }

  // The middle of the gap generalises best. Missing values that can stand alone do so, because that
  // leaves the two sides independent.
  GapCut preferred(GapCut cut) const {
    if (splits_off_missing(cut)) return cut.at(missing_rank == 0 ? cut.low : cut.high);
    return cut.at(cut.low + (cut.high - cut.low) / 2);
  }
};

// One side of a cut. If the cut is still anywhere in its gap, neither side is given that gap.
struct Step {
  GapCut cut;
  bool is_left;
};

// Tells which inputs, among all that could ever be given, follow some steps.
class InputSpace {
 public:
  InputSpace(const Dataset& data, std::span<const ColumnOrder> columns);

  const ColumnOrder& operator[](Feature feature) const { return columns_[feature]; }
  bool has_directions() const { return has_directions_; }

  // Whether some value of the feature's source column follows every step of both paths.
  bool has_common_value(Feature feature, std::span<const Step> one,
                        std::span<const Step> other) const;
  bool has_present_value(Feature feature, std::span<const Step> path) const;

 private:
  struct Range {
    std::int64_t lowest, highest;
    bool has_missing;
  };
  Range narrowed(Range range, Feature feature, std::span<const Step> path) const;
  Range all_values(Feature feature) const;

  const Dataset& data_;
  std::span<const ColumnOrder> columns_;
  bool has_directions_;
  std::vector<std::vector<Row>> row_of_each_level_;  // by source
};

}  // namespace certree
