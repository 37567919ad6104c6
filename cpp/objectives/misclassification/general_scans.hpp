#pragma once

// The scans that take a row at a time: under a leaf minimum, and for levels or a table of costs.
// Only the kernel includes this.

#include "objectives/misclassification/stump_tallies.hpp"

namespace certree {
namespace {

// Counts each lane's rows on the left of a cut, to tell where the leaf minimum allows one.
template <typename Sum>
class LeafSizes {
  using Sums = Lanes<Sum>;

 public:
  explicit LeafSizes(const StumpScan& scan)
      : position_of_row_(scan.minimum->position_of_row),
        fewest_(static_cast<Sum>(scan.minimum->rows)),
        begin_(Sums::of_costs(scan.minimum->begin)),
        end_(Sums::of_costs(scan.minimum->end)) {
    LaneCosts is_left, most;
    for (int lane = 0; lane < kLanes; ++lane) {
      const double within = scan.minimum->end.lane[lane] - scan.minimum->begin.lane[lane];
      is_left.lane[lane] = lane < kCutsPerPass;
      most.lane[lane] = (lane < kCutsPerPass ? within : scan.rows - within) - fewest_;
    }
    if_within_ = Sums::of_costs(is_left);
    if_beyond_ = Sums::all(1) - if_within_;
    most_ = Sums::of_costs(most);
  }

  void add(Row row) {
    const auto position = static_cast<Sum>(position_of_row_[row]);
    rows_ = rows_ + Sums::from([&](int i) {
              const auto unless_early =
                  begin_.part[i] <= position ? if_within_.part[i] : if_beyond_.part[i];
              return end_.part[i] > position ? unless_early : if_beyond_.part[i];
            });
  }
  void clear() { rows_ = Sums::all(0); }

  Sums where_allowed(const Sums& values) const {
    return Sums::from([&](int i) {
      const typename Sums::Part none{},
          unless_few = rows_.part[i] >= fewest_ ? values.part[i] : none;
      return rows_.part[i] <= most_.part[i] ? unless_few : none;
    });
  }

 private:
  const std::uint32_t* const position_of_row_;
  const Sum fewest_;
  Sums begin_, end_, if_within_, if_beyond_, most_, rows_ = Sums::all(0);
};

struct AnyLeafSizes {
  explicit AnyLeafSizes(const StumpScan&) {}
  void add(Row) {}
  void clear() {}
  auto where_allowed(const auto& values) const { return values; }
};

// A leaf minimum can force the best cut inside a run, so these two look at every row. They follow
// `Leads` and `scan_many_classes`, but only at the cuts that the minimum allows in each lane.
template <typename Sum>
void for_each_row_with_minimum(const StumpScan& scan, auto visit) {
  const PerLane<Sum>* const masks = kStepTables<Sum>[scan.root_by_level].steps;
  const auto* const weights = static_cast<const Stored<Sum>*>(scan.weight_of_row);
  LeafSizes<Sum> sizes(scan);
  std::uint32_t before = scan.column->rank_and_flag;
#pragma GCC unroll 1
  for (const Entry* entry = scan.column; entry != scan.column + scan.rows; ++entry) {
    const auto at_cut = Sum(Lanes<Sum>::kKeep * (entry->rank_and_flag != before));
    before = entry->rank_and_flag;
    visit(entry->row,
          masked(load_step(masks, scan.step_of_row[entry->row]), Sum(weights[entry->row])),
          [&](const Lanes<Sum>& values) { return sizes.where_allowed(masked(values, at_cut)); });
    sizes.add(entry->row);
  }
}

template <typename Sum>
void scan_two_classes_with_minimum(const StumpScan scan, LaneCosts& stump_losses,
                                   LaneCosts& leaf_losses) {
  Leads<Lanes<Sum>> leads;
  for_each_row_with_minimum<Sum>(scan, [&](Row, const Lanes<Sum>& step, auto if_cut_before) {
    leads.include(if_cut_before(leads.last));
    leads.last = leads.last + step;
  });
  leads.include(leads.last);
  leads.to_losses(scan, stump_losses, leaf_losses);
}

template <typename Sum>
void scan_many_classes_with_minimum(const StumpScan scan, LaneCosts& stump_losses,
                                    LaneCosts& leaf_losses) {
  ClassTallies<Sum> tallies(scan);
  for_each_row_with_minimum<Sum>(scan, [&](Row row, const Lanes<Sum>& step, auto if_cut_before) {
    tallies.left_leaf = max(tallies.left_leaf, if_cut_before(tallies.majority));
    tallies.add(scan.label_of_row[row], step);
  });
  tallies.to_losses(scan, stump_losses, leaf_losses);
}

// Checks every class at each cut, which allows for gain tables and for levels with any options. The
// best stump gains max over k of (k's total gain + lead[k]), where lead[k] is the maximum over cuts
// of (the best left leaf's gain - k's gain on the left).
template <typename Sum, typename Sizes>
void scan_generally(const StumpScan scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  using Sums = Lanes<Sum>;
  struct Tally {
    PerLane<Sum> left, earlier_levels, lead;
  };
  Tally* const tallies = reinterpret_cast<Tally*>(scan.scratch);
  __builtin_memset(tallies, 0, scan.classes * sizeof(Tally));
  const auto add_to = [](PerLane<Sum>& sum, const Sums& added) {
    const Sums total = Sums::load(&sum) + added;
    total.store(&sum);
    return total;
  };

  const PerLane<Sum>* const masks = kStepTables<Sum>[scan.root_by_level].steps;
  const auto* const weights = static_cast<const Stored<Sum>*>(scan.weight_of_row);
  const auto* const gain_table = static_cast<const Stored<Sum>*>(scan.gain_table);
  const Sums zero = Sums::all(0);
  Sums run_weight = zero, left_leaf = zero;
  Sizes sizes(scan);
  for (Row position = 0; position < scan.rows; ++position) {
    const bool is_last = position + 1 == scan.rows;
    const Entry entry = scan.column[position], next = scan.column[position + !is_last];
    const Sums mask = load_step(masks, scan.step_of_row[entry.row]);
    sizes.add(entry.row);
    if (gain_table) {
      const auto* const gains =
          gain_table + std::size_t{scan.kind_of_row[entry.row]} * scan.classes;
      for (Label k = 0; k < scan.classes; ++k) {
        left_leaf = max(left_leaf, add_to(tallies[k].left, masked(mask, Sum(gains[k]))));
      }
    } else {
      const auto weight = weights[entry.row];
      run_weight = run_weight + masked(mask, Sum(weight < 0 ? -weight : weight));
    }

    const Label label = scan.label_of_row[entry.row];
    const bool label_changes = label != scan.label_of_row[next.row];
    const bool may_be_useful =
        scan.tries_every_cut | label_changes | ((entry.rank_and_flag | next.rank_and_flag) & 1);
    const bool is_cut = is_last | ((entry.rank_and_flag != next.rank_and_flag) & may_be_useful);
    if (!gain_table && (is_cut | label_changes)) {
      left_leaf = max(left_leaf, add_to(tallies[label].left, run_weight));
      run_weight = zero;
    }
    if (!is_cut) continue;

    const Sums allowed = sizes.where_allowed(left_leaf);
    for (Tally* tally = tallies; tally != tallies + scan.classes; ++tally) {
      const Sums left = Sums::load(&tally->left);
      max(Sums::load(&tally->lead), allowed - left).store(&tally->lead);
      if (!scan.by_level) continue;
      add_to(tally->earlier_levels, left);
      zero.store(&tally->left);
    }
    if (scan.by_level) {
      left_leaf = zero;
      sizes.clear();
    }
  }

  Sums leaf = zero, stump = zero;
  for (const Tally* tally = tallies; tally != tallies + scan.classes; ++tally) {
    const Sums gain = Sums::load(&tally->left) + Sums::load(&tally->earlier_levels);
    leaf = max(leaf, gain);
    stump = max(stump, gain + Sums::load(&tally->lead));
  }
  const Sums weight = Sums::of_costs(*scan.lane_weights);
  (weight - stump).to_costs(stump_losses);
  (weight - leaf).to_costs(leaf_losses);
}

// The same for thresholds and a gain table of a few classes, whose sums then stay in registers. It
// counts each class's gain from the first's, which leaves the leads as they are.
template <typename Sum, Label kClasses>
void scan_few_gains(const StumpScan scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  using Sums = Lanes<Sum>;
  const PerLane<Sum>* const masks = kStepTables<Sum>[scan.root_by_level].steps;
  const auto* const gain_table = static_cast<const Stored<Sum>*>(scan.gain_table);
  Sums first = Sums::all(0), over_first[kClasses]{}, leads[kClasses]{};
  const auto cut = [&] {
    Sums left_leaf = over_first[0];
    for (Label k = 1; k < kClasses; ++k) left_leaf = max(left_leaf, over_first[k]);
    for (Label k = 0; k < kClasses; ++k) leads[k] = max(leads[k], left_leaf - over_first[k]);
  };
  std::uint32_t before = scan.column->rank_and_flag;
  for (const Entry* entry = scan.column; entry != scan.column + scan.rows; ++entry) {
    if (entry->rank_and_flag != before) cut();
    before = entry->rank_and_flag;
    const Sums mask = load_step(masks, scan.step_of_row[entry->row]);
    const auto* const gains = gain_table + std::size_t{scan.kind_of_row[entry->row]} * kClasses;
    first = first + masked(mask, Sum(gains[0]));
    for (Label k = 1; k < kClasses; ++k) {
      over_first[k] = over_first[k] + masked(mask, Sum(gains[k] - gains[0]));
    }
  }

  Sums leaf = Sums::all(0), stump = leaf;
  for (Label k = 0; k < kClasses; ++k) {
    leaf = max(leaf, over_first[k]);
    stump = max(stump, over_first[k] + leads[k]);
  }
  const Sums first_loss = Sums::of_costs(*scan.lane_weights) - first;
  (first_loss - stump).to_costs(stump_losses);
  (first_loss - leaf).to_costs(leaf_losses);
}

}  // namespace
}  // namespace certree
