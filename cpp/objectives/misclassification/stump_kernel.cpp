#include "objectives/misclassification/stump_kernel.hpp"

#include "objectives/misclassification/general_scans.hpp"

namespace certree::CERTREE_KERNEL {
namespace {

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

template <typename Step, typename Sum>
void scan_with(const StumpScan& scan, LaneCosts& stump_losses, LaneCosts& leaf_losses) {
  if (scan.minimum) {
    auto* kernel = scan_many_classes_with_minimum<Sum>;
    if (scan.classes <= 2) kernel = scan_two_classes_with_minimum<Sum>;
    if (scan.by_level || scan.gain_table) kernel = scan_generally<Sum, LeafSizes<Sum>>;
    return kernel(scan, stump_losses, leaf_losses);
  }
  if (scan.gain_table && !scan.by_level) {
    if (scan.classes == 3) return scan_few_gains<Sum, 3>(scan, stump_losses, leaf_losses);
    if (scan.classes == 4) return scan_few_gains<Sum, 4>(scan, stump_losses, leaf_losses);
    if (scan.classes == 5) return scan_few_gains<Sum, 5>(scan, stump_losses, leaf_losses);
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
