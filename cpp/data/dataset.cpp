#include "data/dataset.hpp"

#include <algorithm>
#include <stdexcept>

namespace certree {

// Ranks and labels share a word with a flag, and counts are signed.
constexpr std::size_t kMostRows = std::size_t{1} << 30;

Dataset::Dataset(std::span<const Rank> ranks, std::span<const std::uint8_t> by_level,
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

}  // namespace certree
