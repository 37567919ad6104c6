#pragma once

#include <algorithm>
#include <vector>

#include "core/cost.hpp"
#include "core/subset.hpp"
#include "objectives/classes/screening.hpp"

namespace certree {

// The last cut within `most_rows` of the beginning, or else the first after it.
Row end_of_block(Column column, Row begin, Row most_rows);

inline Label count_present(std::span<const Cost> class_weights) {
  return Label(std::ranges::count_if(class_weights, [](Cost weight) { return weight > 0; }));
}

// A subset's columns in blocks, with each block's rows by class, as the screens' kernels read them.
// Weights are whole numbers. They are rounded down to fit the kernels, which can only lower a loss.
class ClassBlocks {
 public:
  ClassBlocks(const Dataset& data, std::span<const Cost> weights, Cost heaviest, Row min_leaf = 1)
      : data_(data), weights_(weights), heaviest_(heaviest) {
    screening_.min_leaf = std::int32_t(min_leaf);
  }

  // At most `kMostScreenedClasses` may have weight. The subset must outlive the calls of `of`.
  void load(const Subset& subset, std::span<const Cost> class_weights, Row block_rows);
  const Screening& of(Feature feature);

 private:
  struct Blocks {
    bool is_listed = false;
    std::vector<Row> rows;
    std::vector<Segment> segments;
    std::vector<Block> blocks;
  };

  Label classes() const { return Label(class_starts_.size() - 1); }
  void load_classes(std::span<const Cost> class_weights);
  void load_weights(Cost total);
  void list(Feature feature, Blocks& listed) const;
  void sort_by_class(Column block, Row** next) const;

  const Dataset& data_;
  const std::span<const Cost> weights_;
  const Cost heaviest_;
  const Subset* subset_ = nullptr;
  Row block_rows_ = 0, segment_rows_ = 0;
  // Classes are renumbered to those present. Weightless rows get an extra class of their own.
  std::vector<std::uint8_t> label_of_row_;
  std::vector<Row> class_starts_;
  std::vector<std::int16_t> weight_of_row_;
  std::vector<std::int32_t> weight_of_class_;
  Screening screening_{};
  std::vector<Blocks> columns_;
};

}  // namespace certree
