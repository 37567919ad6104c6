#include "objectives/from_sums/sums_scanner.hpp"

#include <cmath>
#include <numeric>

#include "objectives/classes/class_blocks.hpp"

namespace certree {
namespace {

constexpr Feature kNoRoot = -1;
constexpr Row kPartsOfBlock = 4;
// The bound on the cuts next to a solved one leaves out the loss of the rows between them, so a
// side's bound may fall short by this share of that loss, and make little difference.
constexpr float kTolerance = 0.1f;
constexpr float kRounding = 1e-6f;  // as a share of the loss

}  // namespace

void SumsScanner::load(const Subset& subset) {
  subset_ = &subset;
  root_ = kNoRoot;
  const Column rows = subset.column(0);
  std::vector<Cost> sums(objective_.data.classes());
  objective_.add(rows, sums);
  std::vector<std::uint32_t> class_of_label;
  std::uint32_t classes = 0;
  for (const Cost sum : sums) class_of_label.push_back(sum > 0 ? classes++ : 0);
  classes = std::max(classes, 1u);
  unit_ =
      std::max(1.0, std::ldexp(1.0, std::ilogb(std::reduce(sums.begin(), sums.end()) + 1) - 29));
  const double per_unit = 1 / unit_;
  for (const Entry entry : rows) {
    const std::uint32_t k = class_of_row_[entry.row] =
        class_of_label[objective_.data.labels()[entry.row]];
    const auto weight = std::int32_t(objective_.weights()[entry.row] * per_unit);
    rows_[entry.row] = {0, weight, k == 0 ? weight : 0};
  }
  const std::uint32_t lines = classes + (objective_.min_leaf > 1 ? 2 : 0);
  stride_ = 8 * classes;
  none_.assign(lines, {});
  totals_.resize(lines);
  scratch_.resize(kBlockScratch * (classes + std::size_t{1}));
  scan_.classes = classes;
  scan_.lines = lines;
  scan_.min_leaf = std::int32_t(objective_.min_leaf);
  scan_.cuts = &cuts_;
  scan_.rows = rows_.data();
  scan_.class_of_row = class_of_row_.data();
  scan_.totals = totals_.data();
  scan_.least = &least_;
  scan_.scratch = scratch_.data();
}

void SumsScanner::load_root(Feature root) {
  const Column column = subset_->column(root_ = root);
  const std::size_t classes = scan_.classes;
  milestones_.assign((column.size() / stride_ + 2) * classes, 0);
  std::int32_t* sums = milestones_.data();
  for (Row position = 0; position < column.size();) {
    sums = std::copy_n(sums, classes, sums + classes) - classes;
    for (const Row end = std::min(position + stride_, subset_->size()); position < end;
         ++position) {
      const Row row = column[position].row;
      rows_[row].position = position;
      sums[class_of_row_[row]] += rows_[row].weight;
    }
  }
}

std::span<const std::int32_t> SumsScanner::sums_before(Row position) {
  const auto milestone = milestones_.begin() + std::size_t{position / stride_} * scan_.classes;
  sums_.assign(milestone, milestone + scan_.classes);
  for (const Entry entry : subset_->column(root_).first(position).last(position % stride_)) {
    sums_[class_of_row_[entry.row]] += rows_[entry.row].weight;
  }
  return sums_;
}

void SumsScanner::set_cuts(Feature root, std::span<const LeftSide> cuts, LaneCosts& leaf_bounds) {
  if (root != root_) load_root(root);
  cuts_ = {};
  totals_ = none_;
  const std::uint32_t classes = scan_.classes;
  const auto all = sums_before(subset_->size());
  for (std::uint32_t line = 0; line < scan_.lines; ++line) {
    totals_[line].all = line < classes ? all[line] : std::int32_t(subset_->size());
  }
  for (std::size_t slot = 0; slot < cuts.size(); ++slot) {
    const LeftSide& cut = cuts[slot];
    cuts_.begin[slot] = cut.begin;
    cuts_.rows[slot] = cut.end - cut.begin;
    cuts_.most[slot] = cut.highest_end - cut.begin;
    cuts_.fewest[slot] = cut.lowest_end - cut.begin;
    for (const auto& [position, sign] : {std::pair(cut.end, 1), std::pair(cut.begin, -1)}) {
      const auto sums = sums_before(position);
      for (std::uint32_t k = 0; k < classes; ++k) totals_[k].left[slot] += sign * sums[k];
    }
    if (scan_.lines == classes) continue;
    totals_[classes].left[slot] = std::int32_t(cuts_.most[slot]);
    totals_[classes + 1].left[slot] = std::int32_t(cuts_.fewest[slot]);
  }
  scan_.bounds = &leaves_;
  objective_.formula.kernel.bound_leaves(scan_);
  least_ = leaves_;
  for (int lane = 0; lane < kLanes; ++lane) leaf_bounds.lane[lane] = leaves_.lane[lane] * unit_;

  std::ranges::fill(tolerances_.lane, kUnreachable);
  for (int cut = 0; cut < std::ssize(cuts); ++cut) {
    const float loss = leaves_.lane[left_lane(cut)] + leaves_.lane[right_lane(cut)];
    const float share =
        float(cuts[cut].highest_end - cuts[cut].lowest_end) / float(subset_->size());
    tolerances_.lane[left_lane(cut)] = tolerances_.lane[right_lane(cut)] =
        loss * (kRounding + kTolerance * share);
  }
}

void SumsScanner::scan(Feature feature, LaneCosts& stump_bounds) {
  scan_.column = subset_->column(feature).data();
  scan_.by_level = objective_.data.by_level(feature);
  bounds_ = leaves_;
  const Row balanced = Row(std::sqrt(double(scan_.classes) * subset_->size())) + 1;
  bound_stumps(0, subset_->size(), scan_.by_level ? 1 : balanced, none_.data(), 0);
  for (int lane = 0; lane < kLanes; ++lane) stump_bounds.lane[lane] = bounds_.lane[lane] * unit_;
}

// Lowers `bounds_` to cover the cuts after `begin` and up to `end`. `below` has the sums at
// `begin`.
void SumsScanner::bound_stumps(Row begin, Row end, Row block_rows, const CutSums* below,
                               std::size_t depth) {
  if (depth == blocks_.size()) blocks_.emplace_back();
  Blocks& blocks = blocks_[depth];
  const Column column(scan_.column, end);
  while (begin < end) {
    std::uint32_t size = 0;
    for (blocks.starts[0] = begin; begin < end && size < kMostBlocksAtOnce; ++size) {
      begin = blocks.starts[size + 1] = end_of_block(column, begin, block_rows);
      blocks.has_cuts[size] = column[blocks.starts[size]].rank() != column[begin - 1].rank();
    }
    blocks.below.resize(std::max(blocks.below.size(), (size + std::size_t{1}) * scan_.lines));
    const auto sums_below = [&](std::size_t block) { return &blocks.below[block * scan_.lines]; };
    std::copy_n(below, scan_.lines, sums_below(0));
    scan_.starts = blocks.starts;
    scan_.has_cuts = blocks.has_cuts;
    scan_.blocks = size;
    scan_.below = sums_below(0);
    scan_.bounds = blocks.bounds;
    objective_.formula.kernel.bound_blocks(scan_);
    if (!scan_.by_level) below = sums_below(size);

    for (std::uint32_t block = 0; block < size; ++block) {
      if (objective_.formula.kernel.settle(blocks.bounds[block], least_, tolerances_,
                                           blocks.has_cuts[block], bounds_))
        continue;
      const Row first = blocks.starts[block], last = blocks.starts[block + 1];
      bound_stumps(first, last, (last - first + kPartsOfBlock - 1) / kPartsOfBlock,
                   sums_below(block), depth + 1);
    }
  }
}

}  // namespace certree
