#pragma once

#include <array>
#include <span>
#include <vector>

#include "objectives/misclassification/misclassification.hpp"

namespace certree {

// Bounds the best stump on both sides of many cuts of several roots, by feeding the screen kernel.
// It counts rows, so it serves only where each weighs 1 or nothing.
class StumpScreen {
 public:
  static constexpr int kMostClasses = 40;

  explicit StumpScreen(const Misclassification& objective);

  // The subset must outlive the scans.
  void load(const Subset& subset, const ClassSummary& summary, Row block_rows);

  void clear_roots() { passes_ = 0; }
  // Gives the next passes to the cuts with these rising numbers of rows on their left.
  void add_root(Feature root, std::span<const Row> rows_left);
  int passes() const { return passes_; }

  // `scan` sets the child's entry in `stump_bounds` for each pass.
  using StumpBounds = std::array<std::vector<LaneCosts>, kPassesPerScreen>;
  void scan(Feature child, StumpBounds& stump_bounds, LaneCosts* leaf_losses);

 private:
  // A column in blocks, with its rows by class.
  struct Blocks {
    bool is_listed = false;
    std::vector<Row> rows;
    std::vector<Segment> segments;
    std::vector<Block> blocks;
  };

  Label classes() const { return Label(class_starts_.size() - 1); }
  void list(Column column, Blocks& listed) const;
  void sort_by_class(Column block, Row** next) const;

  const Misclassification& objective_;
  const Subset* subset_ = nullptr;
  int passes_ = 0;
  Row block_rows_ = 0;
  // Classes are renumbered to those present. Weightless rows get an extra class of their own.
  std::vector<std::uint8_t> label_of_row_;
  std::vector<Row> class_starts_;
  std::vector<Blocks> columns_;
  std::vector<std::uint64_t> zones_of_row_;
  std::vector<PerLane<std::int32_t>> scratch_;
  std::vector<PerLane<std::uint8_t>> counts_;
};

}  // namespace certree
