#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>

namespace certree {

// Under a leaf minimum, row r has a ghost numbered r + rows(): a weightless copy that counts
// towards a leaf's size. Ghosts stand for the rows that neighbouring cuts would add to a side.
using Row = std::uint32_t;
using Rank = std::uint32_t;
using Label = std::uint32_t;
using Feature = std::int32_t;

// Rows go left if their rank is at most this one or, in a column of levels, is this one.
struct RankCut {
  Feature feature;
  Rank rank;
};

// A view of the training table. The search sees only ranks: 0 for a column's lowest value, 1 for
// the next distinct one, and so on.
class Dataset {
 public:
  // `ranks` holds one column after another. `labels` covers rows and ghosts, and orders tied rows.
  Dataset(std::span<const Rank> ranks, std::span<const std::uint8_t> by_level,
          std::span<const Label> labels, Label classes)
      : ranks_(ranks), by_level_(by_level), labels_(labels), classes_(classes) {
    const std::size_t rows = by_level.empty() ? 0 : ranks.size() / by_level.size();
    if (rows == 0 || rows > kMostRows) {
      throw std::invalid_argument("a table must have between 1 and 2**30 rows");
    }
    rows_ = static_cast<Row>(rows);
    if (labels.size() != rows && labels.size() != 2 * rows) {
      throw std::invalid_argument("every column must have one entry per label");
    }
    if (std::ranges::max(ranks) >= rows || std::ranges::max(labels) >= classes) {
      throw std::invalid_argument("a rank or a label is out of range");
    }
  }

  Row rows() const { return rows_; }
  Row rows_and_ghosts() const { return static_cast<Row>(labels_.size()); }
  Row real(Row row) const { return row < rows_ ? row : row - rows_; }
  Feature features() const { return static_cast<Feature>(by_level_.size()); }
  Label classes() const { return classes_; }

  std::span<const Rank> ranks(Feature feature) const {
    return ranks_.subspan(static_cast<std::size_t>(feature) * rows(), rows());
  }
  std::span<const Label> labels() const { return labels_; }

  // Whether a cut sends just one rank left, as opposed to every rank up to it.
  bool by_level(Feature feature) const { return by_level_[feature]; }

  bool goes_left(Feature feature, Rank cut, Row row) const {
    const Rank rank = ranks(feature)[real(row)];
    return by_level(feature) ? rank == cut : rank <= cut;
  }

 private:
  // Ranks and labels share a 32-bit word with a flag, and counts of rows are signed.
  static constexpr std::size_t kMostRows = std::size_t{1} << 30;

  std::span<const Rank> ranks_;
  std::span<const std::uint8_t> by_level_;
  std::span<const Label> labels_;
  Row rows_;
  Label classes_;
};

}  // namespace certree
