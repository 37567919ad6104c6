#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace certree {

using Row = std::uint32_t;
using Rank = std::uint32_t;
using Label = std::uint32_t;
using Feature = std::int32_t;

// A view of the training table. The search sees only ranks: 0 for a column's lowest value, 1 for
// the next distinct one, and so on.
class Dataset {
 public:
  // `ranks` holds one column after another. `outvoted` flags the rows that every tree gets wrong
  // at best, because identical rows mostly have another label.
  Dataset(std::span<const Rank> ranks, std::span<const Label> labels,
          std::span<const std::uint8_t> outvoted);

  Row rows() const { return static_cast<Row>(labels_.size()); }
  Feature features() const { return features_; }
  Label classes() const { return classes_; }

  std::span<const Rank> ranks(Feature feature) const {
    return ranks_.subspan(static_cast<std::size_t>(feature) * rows(), rows());
  }
  std::span<const Label> labels() const { return labels_; }
  std::span<const std::uint8_t> outvoted() const { return outvoted_; }

 private:
  std::span<const Rank> ranks_;
  std::span<const Label> labels_;
  std::span<const std::uint8_t> outvoted_;
  Feature features_;
  Label classes_;
};

}  // namespace certree
