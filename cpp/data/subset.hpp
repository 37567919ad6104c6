#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/dataset.hpp"

namespace certree {

// One row's place in one sorted column.
struct Entry {
  Row row;
  std::uint32_t rank_and_flag;

  Rank rank() const { return rank_and_flag >> 1; }
  // Whether rows of the whole table that have this value differ in label.
  bool mixed() const { return rank_and_flag & 1; }
};

using Column = std::span<const Entry>;

// Some rows of the table, listed once per feature in order of rank, then label.
class Subset {
 public:
  Subset() = default;
  // Sorts the whole table. `after_column` may throw to abandon that.
  Subset(const Dataset& data, void (*after_column)());

  Row size() const { return size_; }
  Feature features() const { return features_; }
  Column column(Feature feature) const {
    return {entries_.get() + static_cast<std::size_t>(feature) * size_, size_};
  }

 private:
  friend class Splitter;

  // Keeps the memory it has where that is enough; the entries are left unset.
  void reshape(Row size, Feature features);

  std::unique_ptr<Entry[]> entries_;
  std::size_t capacity_ = 0;
  Row size_ = 0;
  Feature features_ = 0;
};

// Divides subsets without sorting again.
class Splitter {
 public:
  explicit Splitter(const Dataset& data) : goes_left_(data.rows()) {}

  // Rows whose rank in `feature` is at most `rank` go left.
  void split(const Subset& subset, Feature feature, Rank rank, Subset& left, Subset& right);

 private:
  std::vector<std::uint8_t> goes_left_;
};

// Lists the rows on the left of each cut between distinct values, in rising order. The first and
// last entries, 0 and the column's size, stand for the two cuts that leave one side empty.
void list_cuts(Column column, std::vector<Row>& cuts);

}  // namespace certree
