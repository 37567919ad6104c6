#include "data/dataset.hpp"

#include <algorithm>
#include <stdexcept>

namespace certree {

// Ranks and labels share a word with a flag, and counts are signed.
constexpr std::size_t kMostRows = std::size_t{1} << 30;

Dataset::Dataset(std::span<const Rank> ranks, std::span<const Label> labels,
                 std::span<const std::uint8_t> outvoted)
    : ranks_(ranks), labels_(labels), outvoted_(outvoted) {
  if (labels.empty() || labels.size() > kMostRows) {
    throw std::invalid_argument("a table must have between 1 and 2**30 rows");
  }
  if (ranks.empty() || ranks.size() % labels.size() != 0 || outvoted.size() != labels.size()) {
    throw std::invalid_argument("every column must have one entry per label");
  }
  features_ = static_cast<Feature>(ranks.size() / labels.size());
  const Label last_label = std::ranges::max(labels);
  if (std::ranges::max(ranks) >= rows() || last_label >= rows()) {
    throw std::invalid_argument("ranks and labels must be below the number of rows");
  }
  classes_ = last_label + 1;
}

}  // namespace certree
