#pragma once

#include <vector>

#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// The screen for classes, which feeds the screen kernel; `NoScreen` describes the methods. Weights
// are rounded down to fit the kernel, which can only lower a loss.
class StumpScreen {
 public:
  explicit StumpScreen(const Misclassification& objective) : objective_(objective) {}

  Row load(const Subset& subset, const ClassSummary& summary, Cost cutoff);
  void scan(Feature child, const ScreenScan& scan);

 private:
  // A column in blocks, with its rows by class.
  struct Blocks {
    bool is_listed = false;
    std::vector<Row> rows;
    std::vector<Segment> segments;
    std::vector<Block> blocks;
  };

  Label classes() const { return Label(class_starts_.size() - 1); }
  bool is_large(const Subset& subset) const;
  bool pays(const Subset& subset, const ClassSummary& summary, Cost cutoff) const;
  void load_classes(const ClassSummary& summary);
  void load_weights(const ClassSummary& summary);
  void list(Feature feature, Blocks& listed) const;
  void sort_by_class(Column block, Row** next) const;

  const Misclassification& objective_;
  const Subset* subset_ = nullptr;
  Row block_rows_ = 0, segment_rows_ = 0;
  // Classes are renumbered to those present. Weightless rows get an extra class of their own.
  std::vector<std::uint8_t> label_of_row_;
  std::vector<Row> class_starts_;
  std::vector<std::int16_t> weight_of_row_;
  std::vector<std::int32_t> weight_of_class_;
  Screening screening_{};
  std::vector<Blocks> columns_;
  std::vector<PerLane<std::int32_t>> scratch_;
};

}  // namespace certree
