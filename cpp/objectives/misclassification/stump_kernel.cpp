#include "objectives/misclassification/stump_kernel.hpp"

#include "core/lanes.hpp"
#include "core/subset.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

template <typename T>
constexpr bool kIsByte = sizeof(T) == 1;

template <typename T>
using Stored = std::conditional_t<std::is_integral_v<T>, std::int32_t, double>;

// What a row adds to each lane, by its step: 1, -1 or 0 in bytes, and otherwise a mask.
template <typename T>
struct StepTable {
  constexpr explicit StepTable(bool root_by_level) {
    constexpr T kUnits[] = {1, T(-1), 0};
    for (int step = 0; step < 3 * kZones; ++step) {
      const T value = kIsByte<T> ? kUnits[step / kZones] : Lanes<T>::kKeep;
      for (int cut = 0; cut < kCutsPerPass; ++cut) {
        const bool is_left = root_by_level ? step % kZones == cut : step % kZones <= cut;
        steps[step].lane[is_left ? cut : kCutsPerPass + cut] = value;
      }
    }
  }

  PerLane<T> steps[3 * kZones]{};
};

template <typename T>
constexpr StepTable<T> kStepTables[] = {StepTable<T>(false), StepTable<T>(true)};

template <typename T>
inline Lanes<T> load_step(const PerLane<T>* steps, std::size_t scaled_step) {
  return Lanes<T>::load(reinterpret_cast<const char*>(steps) +
                        scaled_step * (sizeof *steps / kStepScale));
}

// Running sums over the block of rows from `begin`: `sums[i]` covers its first i + 1 rows.
// Returns the block's end.
template <typename Step>
inline Row sum_block(const StumpScan& scan, Row begin, PerLane<Step>* sums) {
  const Row size = scan.rows - begin < scan.block_rows ? scan.rows - begin : scan.block_rows;
  const Entry* const entries = scan.column + begin;
  const std::uint8_t* const step_of_row = scan.step_of_row;
  const auto* const weights = static_cast<const Stored<Step>*>(scan.weight_of_row);
  const PerLane<Step>* const steps = kStepTables<Step>[scan.root_by_level].steps;
  auto sum = Lanes<Step>::all(0);
#pragma GCC unroll 4
  for (Row i = 0; i < size; ++i) {
    const Row row = entries[i].row;
    const auto step = load_step(steps, step_of_row[row]);
    sum = sum + (kIsByte<Step> ? step : masked(step, static_cast<Step>(weights[row])));
    sum.store(&sums[i]);
  }
  return begin + size;
}

// A lead is the first class's weight minus the second's. With lead s left of a cut and t overall, a
// stump whose leaves differ gains (weight + |2s - t|) / 2. So only the extremes of s matter.
template <typename Sums>
struct Leads {
  Sums last = Sums::all(0), highest = last, lowest = last;

  void include(const Sums& lead) {
    highest = max(highest, lead);
    lowest = min(lowest, lead);
  }

  // The extremes must cover the empty prefix and the whole column, and so both single leaves.
  void to_losses(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) const {
    const Sums weight = Sums::of_costs(*scan.lane_weights);
    // This is (weight + last) / 2, without a sum that could exceed the lanes' type.
    const Sums surplus = max(last, Sums::all(0)), rest = weight - surplus - (surplus - last);
    const Sums first = surplus + Sums::from([&](int i) { return rest.part[i] / 2; });
    const Sums second = weight - first;
    min(first - highest, second + lowest).to_costs(stump_losses);
    min(first, second).to_costs(leaf_losses);
  }
};

// Bytes are biased, as only unsigned ones have a maximum in every instruction set.
constexpr std::uint8_t kByteZero = 128;

inline Lanes<std::int32_t> unbiased(const Lanes<std::uint8_t>& biased) {
  PerLane<std::uint8_t> bytes;
  biased.store(&bytes);
  return Lanes<std::int32_t>::widen(bytes) - Lanes<std::int32_t>::all(kByteZero);
}

// The leads within one block of rows of weight 1, counted from its start. Byte sums are so cheap
// that checking every row beats listing the runs. Tied rows come in order of class, so among them
// the lead is lowest at an end, which is a cut; only the highest needs a mask.
template <bool kRootByLevel>
inline Leads<Lanes<std::int32_t>> leads_in_block(const StumpScan& scan, Row block) {
  using Steps = Lanes<std::uint8_t>;
  using Sums = Lanes<std::int32_t>;
  typedef std::uint32_t Ranks __attribute__((vector_size(Steps::kPartBytes)));
  const std::uint8_t* const step_of_row = scan.step_of_row;
  const PerLane<std::uint8_t>* const steps = kStepTables<std::uint8_t>[kRootByLevel].steps;
  const Entry *entry = scan.column + block * kMostBlockRows, *const last = scan.column + scan.rows;
  const Entry* const end = last - entry < kMostBlockRows ? last : entry + kMostBlockRows;
  const std::uint32_t before = entry[block == 0 ? 0 : -1].rank_and_flag;
  Steps sum = Steps::all(kByteZero), high = Steps::all(0), low = sum;
  const auto add = [&](Row row) {
    sum = sum + load_step(steps, step_of_row[row]);
    low = min(low, sum);
  };
  const bool has_cut = before != end[-1].rank_and_flag;
  if (!has_cut) {
#pragma GCC unroll 4
    for (; entry != end; ++entry) add(entry->row);
  } else if (scan.ties->has_mixed_tie[block]) {
    Ranks previous = Ranks{} + before;
#pragma GCC unroll 4
    for (; entry != end; ++entry) {
      const Ranks rank = Ranks{} + entry->rank_and_flag;
      const auto is_tie = Steps::Part(rank == previous);
      previous = rank;
      high = max(high, Steps::from([&](int i) { return sum.part[i] & ~is_tie; }));
      add(entry->row);
    }
  } else {
#pragma GCC unroll 4
    for (; entry != end; ++entry) {
      high = max(high, sum);
      add(entry->row);
    }
  }
  return {unbiased(sum), has_cut ? unbiased(high) : Sums::all(INT32_MIN / 2), unbiased(low)};
}

// Where one class is rare, the lead drifts the other's way and has its extremes near the ends of
// the column. Between two places it can move against that drift by the rare class's weight at most.
// So once the whole column's lead is known, blocks are taken from each end until no new extreme is
// within that reach in any lane. The blocks of the longest tie hold no cut, and are never taken.
template <bool kRootByLevel>
void scan_two_classes_by_row(const StumpScan& scan, LaneCosts& stump_losses,
                             LaneCosts& leaf_losses) {
  using Sums = Lanes<std::int32_t>;
  Leads<Sums> leads;
  Sums at_front = Sums::all(0);
  Row front = 0, back = (scan.rows - 1) / kMostBlockRows + 1;
  const auto take = [&](const Leads<Sums>& block, const Sums& at_start) {
    leads.highest = max(leads.highest, at_start + block.highest);
    leads.lowest = min(leads.lowest, at_start + block.lowest);
  };
  const auto take_front = [&] {
    const Leads<Sums> block = leads_in_block<kRootByLevel>(scan, front++);
    take(block, at_front);
    at_front = at_front + block.last;
  };
  if (!scan.knows_leads) {
    while (front < back) take_front();
    at_front.store(scan.lane_leads);
  }
  Sums at_back = leads.last = Sums::load(scan.lane_leads);
  leads.include(leads.last);
  if (front < back) {
    const Sums zero = Sums::all(0), weight = Sums::of_costs(*scan.lane_weights);
    const Sums rare =
        Sums::from([&](int i) { return (weight - max(at_back, zero - at_back)).part[i] / 2; });
    // Whether an extreme could lie beyond a place. `falls` is whether the lead drifts down from
    // there.
    const auto is_within_reach = [&](const Sums& lead, bool is_front) {
      const Sums to_highest = leads.highest - lead, to_lowest = lead - leads.lowest;
      return any_above(rare, Sums::from([&](int i) {
                         const auto falls =
                             is_front ? leads.last.part[i] < 0 : leads.last.part[i] >= 0;
                         return falls ? to_highest.part[i] : to_lowest.part[i];
                       }));
    };
    const auto take_back = [&] {
      const Leads<Sums> block = leads_in_block<kRootByLevel>(scan, --back);
      take(block, at_back = at_back - block.last);
    };
    const Row tie_begin = scan.ties->longest_begin, tie_end = scan.ties->longest_end;
    const auto may_take_front = [&] {
      return front < back && (front != tie_begin || tie_begin == tie_end);
    };
    const auto may_take_back = [&] {
      return front < back && (back != tie_end || tie_begin == tie_end);
    };
    while (may_take_front() && is_within_reach(at_front, true)) take_front();
    while (may_take_back() && is_within_reach(at_back, false)) take_back();
    // An end that waits at the tie with an extreme within reach needs the other end to come there.
    if (is_within_reach(at_front, true) || is_within_reach(at_back, false)) {
      while (may_take_front()) take_front();
      while (may_take_back()) take_back();
    }
  }
  leads.to_losses(scan, stump_losses, leaf_losses);
}

// The runs are the levels, and a cut's lead is that of its level alone.
template <typename Step>
void scan_two_classes_by_level(const StumpScan& scan, LaneCosts& stump_losses,
                               LaneCosts& leaf_losses) {
  using Steps = Lanes<Step>;
  using Sums = Lanes<Stored<Step>>;
  const auto* const weights = static_cast<const Stored<Step>*>(scan.weight_of_row);
  const PerLane<Step>* const steps = kStepTables<Step>[scan.root_by_level].steps;
  Leads<Sums> leads;
  Row begin = 0;
  for (const Run* run = scan.runs; begin < scan.rows; ++run) {
    Sums lead = Sums::all(0);
    while (begin < run->end) {
      const Row end = run->end - begin < scan.block_rows ? run->end : begin + scan.block_rows;
      Steps sum = Steps::all(kIsByte<Step> ? Step(kByteZero) : 0);
#pragma GCC unroll 4
      for (const Entry* entry = scan.column + begin; entry != scan.column + end; ++entry) {
        const auto step = load_step(steps, scan.step_of_row[entry->row]);
        sum = sum + (kIsByte<Step> ? step : masked(step, static_cast<Step>(weights[entry->row])));
      }
      PerLane<Step> narrow;
      sum.store(&narrow);
      lead = lead + Sums::widen(narrow) - Sums::all(kIsByte<Step> ? kByteZero : 0);
      begin = end;
    }
    leads.last = leads.last + lead;
    leads.include(lead);
  }
  leads.include(leads.last);
  leads.to_losses(scan, stump_losses, leaf_losses);
}

template <typename Step>
void scan_two_classes(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  using Steps = Lanes<Step>;
  using Sums = Lanes<Stored<Step>>;
  PerLane<Step> sums[kMostBlockRows];
  Leads<Sums> leads;
  const Run* run = scan.runs;
  for (Row begin = 0, end; begin < scan.rows; begin = end) {
    end = sum_block(scan, begin, sums);
    const Sums base = leads.last;
    leads.last = base + Sums::widen(sums[end - begin - 1]);
    if (run->end > end) continue;

    Steps high = Steps::load(&sums[run->end - begin - 1]), low = high;
    while ((++run)->end <= end) {
      const Steps sum = Steps::load(&sums[run->end - begin - 1]);
      high = max(high, sum);
      low = min(low, sum);
    }
    high.store(&sums[0]);
    low.store(&sums[1]);
    leads.highest = max(leads.highest, base + Sums::widen(sums[0]));
    leads.lowest = min(leads.lowest, base + Sums::widen(sums[1]));
  }
  leads.to_losses(scan, stump_losses, leaf_losses);
}

// For class k, `gain` is its weight so far and `score` the highest gain so far of a stump whose
// right leaf predicts k. That leaf may begin at any cut, so for each run of class k: score =
// max(score, gain of the best left leaf at any earlier cut) + the run's weight.
template <typename Sum>
struct ClassTallies {
  using Sums = Lanes<Sum>;
  struct Tally {
    PerLane<Sum> gain, score;
  };

  explicit ClassTallies(const StumpScan& scan) : of_class(reinterpret_cast<Tally*>(scan.scratch)) {
    __builtin_memset(of_class, 0, scan.classes * sizeof(Tally));
  }

  void add(Label label, const Sums& added) {
    Tally& tally = of_class[label];
    const Sums gain = Sums::load(&tally.gain) + added;
    (max(Sums::load(&tally.score), left_leaf) + added).store(&tally.score);
    gain.store(&tally.gain);
    majority = max(majority, gain);
  }

  void to_losses(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) const {
    Sums best = majority;
    for (Label label = 0; label < scan.classes; ++label) {
      best = max(best, Sums::load(&of_class[label].score));
    }
    const Sums weight = Sums::of_costs(*scan.lane_weights);
    (weight - best).to_costs(stump_losses);
    (weight - majority).to_costs(leaf_losses);
  }

  Tally* const of_class;
  Sums majority = Sums::all(0), left_leaf = majority;
};

template <typename Step, typename Sum>
void scan_many_classes(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  using Sums = Lanes<Sum>;
  ClassTallies<Sum> tallies(scan);
  PerLane<Step> sums[kMostBlockRows];
  const Run* next_run = scan.runs;
  for (Row begin = 0, end; begin < scan.rows; begin = end) {
    end = sum_block(scan, begin, sums);
    Sums before = Sums::all(0);
    Run run;
    do {
      run = *next_run++;
      const Sums after = Sums::widen(sums[run.end - begin - 1]);
      tallies.add(run.label_and_cut >> 1, after - before);
      const auto at_cut = static_cast<Sum>(Sums::kKeep * static_cast<int>(run.label_and_cut & 1));
      tallies.left_leaf = max(tallies.left_leaf, masked(tallies.majority, at_cut));
      before = after;
    } while (run.end != end);
  }
  tallies.to_losses(scan, stump_losses, leaf_losses);
}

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

template <typename Step, typename Sum>
void scan_with(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  if (scan.minimum) {
    auto* kernel = scan_many_classes_with_minimum<Sum>;
    if (scan.classes <= 2) kernel = scan_two_classes_with_minimum<Sum>;
    if (scan.by_level || scan.gain_table) kernel = scan_generally<Sum, LeafSizes<Sum>>;
    return kernel(scan, stump_losses, leaf_losses);
  }
  if (!scan.is_quick) return scan_generally<Sum, AnyLeafSizes>(scan, stump_losses, leaf_losses);
  if (scan.by_level) return scan_two_classes_by_level<Step>(scan, stump_losses, leaf_losses);
  if (scan.classes > 2) return scan_many_classes<Step, Sum>(scan, stump_losses, leaf_losses);
  if constexpr (kIsByte<Step>) {
    (scan.root_by_level ? scan_two_classes_by_row<true>
                        : scan_two_classes_by_row<false>)(scan, stump_losses, leaf_losses);
  } else {
    scan_two_classes<Step>(scan, stump_losses, leaf_losses);
  }
}

}  // namespace

void scan_stumps(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  using std::int16_t, std::int32_t, std::uint8_t;
  const bool is_small = scan.total_weight <= INT16_MAX && scan.rows <= INT16_MAX;
  ScanFunction* kernel = scan_with<int32_t, int32_t>;
  if (scan.width == Width::kDouble) {
    kernel = scan_with<double, double>;
  } else if (scan.width == Width::kByte) {
    kernel = is_small ? scan_with<uint8_t, int16_t> : scan_with<uint8_t, int32_t>;
  } else if (is_small) {
    kernel = scan_with<int16_t, int16_t>;
  } else if (scan.width == Width::kShort) {
    kernel = scan_with<int16_t, int32_t>;
  }
  kernel(scan, stump_losses, leaf_losses);
}

}  // namespace certree::CERTREE_KERNEL
