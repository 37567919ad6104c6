#include "objectives/stump_scanner.hpp"

namespace certree {
namespace {

// Between two values whose rows all have one label, a stump's errors are concave in the cut's
// position in every lane, so the best cut is never strictly inside such a stretch.
inline bool is_useful_cut(Entry before, Entry after, bool label_changes) {
  const bool mixed = (before.rank_and_flag | after.rank_and_flag) & 1;
  return (before.rank_and_flag != after.rank_and_flag) & (label_changes | mixed);
}

}  // namespace

StumpScanner::StumpScanner(const Misclassification& objective)
    : objective_(objective),
      label_of_row_(objective.data.rows()),
      runs_(static_cast<std::size_t>(objective.data.features())),
      step_of_row_(objective.data.rows()),
      scratch_(2 * std::size_t{objective.data.classes()}) {
  for (int step = 0; step < 2 * (kCutsPerPass + 1); ++step) {
    const std::uint8_t sign = step % 2 ? 0xFF : 1;
    for (int cut = 0; cut < kCutsPerPass; ++cut) {
      const bool is_left = step / 2 <= cut;
      steps_[step].lane[left_lane(cut)] = is_left ? sign : 0;
      steps_[step].lane[right_lane(cut)] = is_left ? 0 : sign;
    }
  }
}

void StumpScanner::load(const Subset& subset, const Summary& summary) {
  subset_ = &subset;
  has_runs_.assign(runs_.size(), false);
  std::vector<Label> renumbered;
  classes_ = 0;
  for (const Row rows : summary.class_rows) {
    renumbered.push_back(classes_);
    classes_ += rows > 0;
  }
  const auto labels = objective_.data.labels();
  for (const Entry entry : subset.column(0)) {
    label_of_row_[entry.row] = renumbered[labels[entry.row]];
  }
}

void StumpScanner::set_cuts(Feature root, std::span<const Row> cuts) {
  const Column column = subset_->column(root);
  const Row size = subset_->size();
  const Label* const labels = label_of_row_.data();
  std::uint8_t* const step_of_row = step_of_row_.data();
  const Label sign_mask = classes_ <= 2;
  Row position = 0;
  for (int cut = 0; cut <= kCutsPerPass; ++cut) {
    const Row end = cut < std::ssize(cuts) ? cuts[cut] : size;
    for (; position < end; ++position) {
      const Row row = column[position].row;
      step_of_row[row] = static_cast<std::uint8_t>(2 * cut + (labels[row] & sign_mask));
    }
    if (cut == kCutsPerPass) break;
    lane_rows_.lane[left_lane(cut)] = static_cast<std::int32_t>(end);
    lane_rows_.lane[right_lane(cut)] = static_cast<std::int32_t>(size - end);
  }
}

void StumpScanner::scan(Feature feature, LaneCounts& stump_errors, LaneCounts& leaf_errors) {
  objective_.scan({.column = subset_->column(feature).data(),
                   .rows = subset_->size(),
                   .runs = runs_of(feature),
                   .step_of_row = step_of_row_.data(),
                   .steps = steps_,
                   .lane_rows = &lane_rows_,
                   .classes = classes_,
                   .scratch = scratch_.data()},
                  stump_errors, leaf_errors);
}

const Run* StumpScanner::runs_of(Feature feature) {
  std::vector<Run>& runs = runs_[feature];
  if (!has_runs_[feature]) {
    has_runs_[feature] = true;
    const Column column = subset_->column(feature);
    if (runs.size() <= column.size()) runs.resize(column.size() + 1);
    Run* const last = classes_ <= 2 ? list_two_class_runs(column, runs.data())
                                    : list_many_class_runs(column, runs.data());
    const Label last_label = label_of_row_[column.back().row];
    last[0] = {subset_->size(), last_label << 1};
    last[1] = {subset_->size() + 1, 0};  // stops the two-class kernel's search for a block's runs
  }
  return runs.data();
}

// Both listings write every candidate and keep some, as a branch here would be unpredictable.
// They return the place for the run that ends the column.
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
  for (Row end = 1, block_end = kBlockRows; end < column.size(); ++end) {
    const Entry after = column[end];
    const Label next_label = labels[after.row];
    const bool is_cut = is_useful_cut(before, after, label != next_label);
    *out = {end, label << 1 | Label{is_cut}};
    if (end == block_end) [[unlikely]] {
      block_end += kBlockRows;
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
