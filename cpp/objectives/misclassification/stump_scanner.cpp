#include "objectives/misclassification/stump_scanner.hpp"

#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace certree {
namespace {

// Between two values whose rows all have one label, a stump's loss is concave in the cut's
// position in every lane, so the best cut is never strictly inside such a stretch.
inline bool is_useful_cut(Entry before, Entry after, bool label_changes) {
  const bool mixed = (before.rank_and_flag | after.rank_and_flag) & 1;
  return (before.rank_and_flag != after.rank_and_flag) & (label_changes | mixed);
}

Width width_for(const Misclassification& objective) {
  const auto weights = objective.losses.weights;
  // The two-class kernel adds two sums of weights.
  if (std::reduce(weights.begin(), weights.end()) > INT32_MAX / 2) return Width::kDouble;
  if (objective.heaviest <= 1) return Width::kByte;
  return objective.heaviest * kMostBlockRows <= INT16_MAX ? Width::kShort : Width::kInt;
}

// Integer lanes are twice as quick as doubles. Rounding the weights to fit them takes up to one
// unit from each row, which is too much of the whole on a large table.
Cost unit_for(const Misclassification& objective, Width width) {
  constexpr Row kMostRows = 1 << 16;
  if (width != Width::kDouble || objective.data.rows() > kMostRows) return 1;
  const auto weights = objective.losses.weights;
  return std::ldexp(1.0, std::ilogb(std::reduce(weights.begin(), weights.end())) - 28);
}

// In whole units, and such that each row's weight and each of its losses are rounded down.
std::vector<std::int32_t> rounded_gains(const Misclassification& objective, Cost unit) {
  const Losses& losses = objective.losses;
  const Label classes = objective.data.classes();
  std::vector<std::int32_t> gains(losses.gain_table.size());
  for (Row row = 0; !gains.empty() && row < objective.data.rows(); ++row) {
    for (Label label = 0; label < classes; ++label) {
      gains[std::size_t{losses.kinds[row]} * classes + label] =
          std::int32_t(losses.weights[row] / unit) -
          std::int32_t(objective.loss(row, label) / unit);
    }
  }
  return gains;
}

}  // namespace

StumpScanner::StumpScanner(const Misclassification& objective)
    : objective_(objective),
      width_(width_for(objective)),
      unit_(unit_for(objective, width_)),
      // A block's sums must stay in the nearest cache.
      block_rows_(width_ == Width::kDouble ? kMostBlockRows / 3 : kMostBlockRows),
      label_of_row_(objective.data.rows_and_ghosts()),
      offset_of_row_(label_of_row_.size()),
      runs_(static_cast<std::size_t>(objective.data.features())),
      mixed_ties_(runs_.size()),
      ties_(runs_.size()),
      step_of_row_(label_of_row_.size()),
      scratch_(3 * std::size_t{objective.data.classes()}) {
  if (width_ == Width::kDouble) wide_weights_.resize(label_of_row_.size());
  if (width_ != Width::kDouble || unit_ > 1) {
    narrow_weights_.resize(label_of_row_.size());
    narrow_gains_ = rounded_gains(objective, unit_);
  }
}

void StumpScanner::load(const Subset& subset, const ClassSummary& summary) {
  subset_ = &subset;
  total_weight_ = summary.weight;
  rounded_total_ = -1;
  is_listed_.assign(runs_.size(), false);
  // Two classes need no renumbering, so the whole table is loaded once.
  if (objective_.data.classes() == 2) {
    constexpr Label kAsTheyAre[] = {0, 1};
    if (std::exchange(classes_, 2) == 0)
      load_rows(kAsTheyAre, std::views::iota(Row{0}, Row(label_of_row_.size())));
    return;
  }
  std::vector<Label> renumbered;
  classes_ = 0;
  for (const Cost gain : summary.gains) {
    // Rows of a class that is not present have no weight, so any label will do for them.
    renumbered.push_back(gain > 0 || objective_.has_gain_table() ? classes_++ : 0);
  }
  classes_ = std::max(classes_, Label{1});
  load_rows(renumbered,
            subset.column(0) | std::views::transform([](Entry entry) { return entry.row; }));
}

void StumpScanner::load_rows(std::span<const Label> renumbered, auto rows) {
  if (!wide_weights_.empty()) load_rows(renumbered, rows, wide_weights_.data(), 1);
  if (!narrow_weights_.empty()) load_rows(renumbered, rows, narrow_weights_.data(), unit_);
}

template <typename Weight>
void StumpScanner::load_rows(std::span<const Label> renumbered, auto rows, Weight* weight_of_row,
                             Cost unit) {
  const auto labels = objective_.data.labels();
  const auto weights = objective_.losses.weights;
  // Plain pointers, since the compiler must assume that storing a byte changes any member.
  Label* const label_of_row = label_of_row_.data();
  std::uint8_t* const offset_of_row = offset_of_row_.data();
  const Cost per_unit = 1 / unit;
  const Label sign_mask = classes_ <= 2;
  const std::uint8_t offset_mask = width_ == Width::kByte ? 0xFF : 0;
  for (const Row row : rows) {
    const Label label = label_of_row[row] = renumbered[labels[row]];
    const int is_minus = static_cast<int>(label & sign_mask);
    const auto weight = static_cast<Weight>(weights[row] * per_unit);
    weight_of_row[row] = weight * (1 - 2 * is_minus);
    offset_of_row[row] = (weight == 0 ? kWeightless : is_minus * kMinus) * kStepScale & offset_mask;
  }
}

void StumpScanner::set_cuts(Feature root, std::span<const LeftSide> cuts) {
  root_ = root;
  cuts_ = cuts;
  has_positions_ = knows_leads_ = false;
  const Column column = subset_->column(root);
  const std::uint8_t* const offset_of_row = offset_of_row_.data();
  std::uint8_t* const step_of_row = step_of_row_.data();
  const auto set_zone = [&](Row begin, Row end, int zone) {
#pragma GCC unroll 2  // zones are short
    for (const Entry entry : column.subspan(begin, end - begin)) {
      step_of_row[entry.row] =
          static_cast<std::uint8_t>(zone * kStepScale + offset_of_row[entry.row]);
    }
  };

  const bool by_level = objective_.data.by_level(root);
  set_zone(by_level ? 0 : cuts.back().end, subset_->size(), kZones - 1);
  Cost left_weight = 0;
  for (int cut = 0; cut < kCutsPerPass; ++cut) {
    if (cut < std::ssize(cuts)) {
      set_zone(by_level || cut == 0 ? cuts[cut].begin : cuts[cut - 1].end, cuts[cut].end, cut);
      left_weight = cuts[cut].weight;
    } else if (by_level) {
      left_weight = 0;
    }
    lane_weights_.lane[left_lane(cut)] = left_weight;
    lane_weights_.lane[right_lane(cut)] = total_weight_ - left_weight;
  }
  if (unit_ > 1) round_lane_weights();
}

void StumpScanner::round_lane_weights() {
  const Column column = subset_->column(root_);
  const auto weight_between = [&](Row begin, Row end) {
    std::int32_t sum = 0;
    for (const Entry entry : column.subspan(begin, end - begin))
      sum += std::abs(narrow_weights_[entry.row]);
    return sum;
  };
  if (rounded_total_ < 0) rounded_total_ = weight_between(0, subset_->size());
  const bool by_level = objective_.data.by_level(root_);
  std::int32_t left = 0;
  for (int cut = 0; cut < kCutsPerPass; ++cut) {
    if (by_level) left = 0;
    if (cut < std::ssize(cuts_)) {
      left += weight_between(by_level || cut == 0 ? cuts_[cut].begin : cuts_[cut - 1].end,
                             cuts_[cut].end);
    }
    rounded_lane_weights_.lane[left_lane(cut)] = left;
    rounded_lane_weights_.lane[right_lane(cut)] = rounded_total_ - left;
  }
}

StumpScan StumpScanner::scan_of(Feature feature) {
  const Losses& losses = objective_.losses;
  const bool is_wide = width_ == Width::kDouble, by_level = objective_.data.by_level(feature);
  const void* const gains = is_wide ? losses.gain_table.data() : (const void*)narrow_gains_.data();
  return {.column = subset_->column(feature).data(),
          .rows = subset_->size(),
          .classes = classes_,
          .root_by_level = objective_.data.by_level(root_),
          .step_of_row = step_of_row_.data(),
          .lane_weights = &lane_weights_,
          .total_weight = total_weight_,
          .lane_leads = &lane_leads_,
          .knows_leads = knows_leads_,
          .width = width_,
          .weight_of_row = is_wide ? wide_weights_.data() : (const void*)narrow_weights_.data(),
          .is_quick = false,
          .ties = nullptr,
          .runs = nullptr,
          .block_rows = block_rows_,
          .label_of_row = label_of_row_.data(),
          .by_level = by_level,
          .tries_every_cut = by_level || !losses.proportional,
          .gain_table = objective_.has_gain_table() ? gains : nullptr,
          .kind_of_row = losses.kinds.data(),
          .minimum = nullptr,
          .scratch = scratch_.data()};
}

void StumpScanner::scan_quickly(Feature feature, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  StumpScan scan = scan_of(feature);
  if (unit_ == 1) return scan_without_minimum(scan, feature, stump_losses, leaf_losses);
  scan.width = Width::kInt;
  scan.weight_of_row = narrow_weights_.data();
  if (scan.gain_table) scan.gain_table = narrow_gains_.data();
  scan.lane_weights = &rounded_lane_weights_;
  scan.total_weight = rounded_total_;
  scan_without_minimum(scan, feature, stump_losses, leaf_losses);
  for (int lane = 0; lane < kLanes; ++lane) {
    stump_losses.lane[lane] *= unit_;
    leaf_losses.lane[lane] *= unit_;
  }
}

void StumpScanner::scan_without_minimum(StumpScan scan, Feature feature, LaneCosts& stump_losses,
                                        LaneCosts& leaf_losses) {
  scan.is_quick = (!scan.by_level || classes_ <= 2) && !scan.gain_table;
  if (scan.is_quick && width_ == Width::kByte && classes_ <= 2 && !scan.by_level) {
    knows_leads_ = true;
    scan.ties = ties_of(feature);
  } else if (scan.is_quick) {
    scan.runs = runs_of(feature);
  }
  objective_.scan(scan, stump_losses, leaf_losses);
}

void StumpScanner::scan_exactly(Feature feature, Counted counted, LaneCosts& stump_losses,
                                LaneCosts& leaf_losses) {
  if (objective_.min_leaf == 1)
    return scan_without_minimum(scan_of(feature), feature, stump_losses, leaf_losses);
  if (!std::exchange(has_positions_, true)) {
    position_of_row_.resize(label_of_row_.size());
    Row position = 0;
    for (const Entry entry : subset_->column(root_)) position_of_row_[entry.row] = position++;
  }
  LeafMinimum minimum{{}, {}, position_of_row_.data(), objective_.min_leaf};
  for (int cut = 0; cut < std::ssize(cuts_); ++cut) {
    const LeftSide& side = cuts_[cut];
    const bool own = counted == Counted::kOwnRows;
    minimum.begin.lane[left_lane(cut)] = minimum.begin.lane[right_lane(cut)] = side.begin;
    minimum.end.lane[left_lane(cut)] = own ? side.end : side.highest_end;
    minimum.end.lane[right_lane(cut)] = own ? side.end : side.lowest_end;
  }
  StumpScan scan = scan_of(feature);
  scan.minimum = &minimum;
  scan.tries_every_cut = true;  // the minimum can force the best cut inside a run of one label
  objective_.scan(scan, stump_losses, leaf_losses);
}

const Ties* StumpScanner::ties_of(Feature feature) {
  Ties& ties = ties_[feature];
  if (is_listed_[feature]) return &ties;
  is_listed_[feature] = true;
  const Column column = subset_->column(feature);
  std::vector<std::uint8_t>& mixed = mixed_ties_[feature];
  mixed.clear();
  ties = {};
  Row tie_begin = 0;
  for (std::size_t begin = 0; begin < column.size(); begin += kMostBlockRows) {
    const std::size_t end = std::min(begin + kMostBlockRows, column.size());
    std::size_t at = std::max<std::size_t>(begin, 1);
    const bool has_cut = column[at - 1].rank() != column[end - 1].rank();
    while (has_cut && at < end &&
           (column[at].rank_and_flag & ~1U) + 1 != column[at - 1].rank_and_flag)
      ++at;
    mixed.push_back(at < end);
    const Row blocks = Row(mixed.size());
    if (has_cut) tie_begin = blocks;
    if (blocks - tie_begin > ties.longest_end - ties.longest_begin)
      ties = {nullptr, tie_begin, blocks};
  }
  ties.has_mixed_tie = mixed.data();
  return &ties;
}

const Run* StumpScanner::runs_of(Feature feature) {
  UnfilledVector<Run>& runs = runs_[feature];
  if (!is_listed_[feature]) {
    is_listed_[feature] = true;
    const Column column = subset_->column(feature);
    runs.clear();
    runs.resize(column.size() + 1);
    Run* const last = objective_.data.by_level(feature) ? list_level_runs(column, runs.data())
                      : classes_ <= 2                   ? list_two_class_runs(column, runs.data())
                                                        : list_many_class_runs(column, runs.data());
    const Label last_label = label_of_row_[column.back().row];
    last[0] = {subset_->size(), last_label << 1};
    last[1] = {subset_->size() + 1, 0};  // stops the two-class kernel's search for a block's runs
  }
  return runs.data();
}

Run* StumpScanner::list_level_runs(Column column, Run* out) const {
  for (auto end = column.begin(); (end = std::ranges::upper_bound(end, column.end(), end->rank(),
                                                                  {}, rank_of)) != column.end();) {
    out++->end = Row(end - column.begin());
  }
  return out;
}

// These two listings write every candidate and advance only past those to keep, as a branch would
// be unpredictable. They return the place for the run that ends the column.
Run* StumpScanner::list_two_class_runs(Column column, Run* out) const {
  const Label* const labels = label_of_row_.data();
  Entry before = column[0];
  Label label = labels[before.row];
  for (Row end = 1; end < column.size(); ++end) {
    const Entry after = column[end];
    const Label next_label = labels[after.row];
    out->end = end;
    out += is_useful_cut(before, after, label != next_label);
    before = after;
    label = next_label;
  }
  return out;
}

Run* StumpScanner::list_many_class_runs(Column column, Run* out) const {
  const Label* const labels = label_of_row_.data();
  Entry before = column[0];
  Label label = labels[before.row];
  const Row block_rows = block_rows_;
  for (Row end = 1, block_end = block_rows; end < column.size(); ++end) {
    const Entry after = column[end];
    const Label next_label = labels[after.row];
    const bool is_cut = is_useful_cut(before, after, label != next_label);
    *out = {end, label << 1 | Label{is_cut}};
    if (end == block_end) [[unlikely]] {
      block_end += block_rows;
      ++out;
    } else {
      out += is_cut | (label != next_label);
    }
    before = after;
    label = next_label;
  }
  return out;
}

}  // namespace certree
