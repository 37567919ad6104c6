#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/dataset.hpp"

namespace certree {

// One row's place in one sorted column.
struct Entry {
  Row row;
  std::uint32_t rank_and_flag;

  Rank rank() const { return rank_and_flag >> 1; }
  // Whether rows of the whole table that have this value differ in label.
  bool mixed() const { return rank_and_flag & 1; }
};

inline constexpr auto rank_of = [](Entry entry) { return entry.rank(); };

using Column = std::span<const Entry>;

// Some rows of the table, listed once per feature in order of rank, then label.
class Subset {
 public:
  Subset() = default;

  Row size() const { return size_; }
  Feature features() const { return features_; }
  Column column(Feature feature) const {
    return {entries_.get() + static_cast<std::size_t>(feature) * size_, size_};
  }
  // Changes whenever the subset is refilled, so it can key a cache where an address could not.
  std::uint64_t serial() const { return serial_; }

  // Whether every column is sorted and lists the same rows, as far as a checksum can tell.
  bool is_consistent() const;

  // Refills this subset with the `size` rows of `other` whose mark is 1.
  void keep(const Subset& other, std::span<const std::uint8_t> marks, Row size);

 private:
  friend class Sorter;
  friend class Splitter;

  // Keeps the memory it has where that is enough; the entries are left unset.
  void reshape(Row size, Feature features);

  std::unique_ptr<Entry[]> entries_;
  std::size_t capacity_ = 0;
  std::uint64_t serial_ = 0;
  Row size_ = 0;
  Feature features_ = 0;
};

// Makes the subset of the whole table. Threads may sort different columns at once.
class Sorter {
 public:
  explicit Sorter(const Dataset& data);

  void sort(Feature feature);
  // To be called once every column is sorted.
  Subset finish() { return std::move(all_); }

 private:
  const Dataset& data_;
  std::vector<Row> by_label_;
  Subset all_;
};

// Divides subsets without sorting again.
class Splitter {
 public:
  explicit Splitter(const Dataset& data) : data_(data), sides_(data.rows_and_ghosts()) {}

  void split(const Subset& subset, RankCut cut, Subset& left, Subset& right);

  // Each side also gets ghosts of the rows that a cut from `lowest` to `highest` would give it.
  void split_with_ghosts(const Subset& subset, RankCut cut, Rank lowest, Rank highest, Subset& left,
                         Subset& right);

 private:
  const Dataset& data_;
  std::vector<std::uint8_t> sides_;
};

}  // namespace certree
