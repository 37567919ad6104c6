#include "objectives/misclassification/pair_counter.hpp"

#include <utility>

namespace certree {

PairCounter::PairCounter(const Misclassification& objective, StopSignal& stop)
    : objective_(objective), table_(objective.count_table.get()), stop_(stop) {
  if (!table_) return;
  std::size_t planes = 0;
  for (const BitPlanes& channel : table_->channels) planes += channel.planes().size();
  strata_.resize(planes);
  channels_.resize(table_->channels.size());
  cost_of_test_.resize(table_->tests.size());
  side_ = RowSet(objective.data);

  const std::size_t stride = count_.stride = table_->stride;
  count_.goes_left = reinterpret_cast<const std::uint8_t*>(table_->goes_left.data());
  count_.min_leaf = std::int32_t(objective.min_leaf);
  lines_.resize((37 + channels_.size()) * stride / kLanes);
  auto* const lines = reinterpret_cast<std::int32_t*>(lines_.data());
  count_.scratch = lines;
  count_.leaf_losses = lines + 32 * stride;
  count_.stump_losses = lines + 34 * stride;
  count_.test_of_kept = reinterpret_cast<std::uint32_t*>(lines + 36 * stride);
  count_.left_sums = lines + 37 * stride;
}

void PairCounter::load(const RowSet& rows) {
  const Dataset& data = objective_.data;
  Stratum* stratum = strata_.data();
  Channel* channel = channels_.data();
  std::size_t listed = 0, words = 0;
  for (std::size_t i = 0; i < table_->channels.size(); ++i) {
    *channel = {stratum, stratum, 0};
    for (const BitPlanes::Plane& plane : table_->channels[i].planes()) {
      if (rows_.size() < listed + data.rows_and_ghosts()) {
        rows_.resize(listed + data.rows_and_ghosts());
      }
      Row *const first = &rows_[listed], *out = first;
      for_each_row(rows, plane.rows, RowSet::kBoth, [&](Row row) { *out++ = data.real(row); });
      if (out == first) continue;
      *stratum = {nullptr, Row(out - first), plane.multiplier};
      channel->total += std::int32_t(stratum->size) * plane.multiplier;
      listed += stratum->size;
      words += stratum++->size / objective_.counts.rows_per_word + 1;
    }
    channel->end = stratum;
    // A class without a gain here is left out, but the kernel needs one class at least.
    const bool is_only_class = i + 1 == data.classes() && channel == channels_.data();
    channel += i >= data.classes() || channel->total > 0 || is_only_class;
  }
  const Row* next = rows_.data();
  for (Stratum& one : std::span(strata_.data(), stratum))
    one.rows = std::exchange(next, next + one.size);

  count_.size = table_->counts_rows ? --channel : nullptr;
  count_.weight = objective_.has_gain_table() ? --channel : nullptr;
  count_.gains = channels_.data();
  count_.classes = Label(channel - channels_.data());
  if (const std::size_t needed = words * count_.stride / kLanes; words_.size() < needed) {
    words_.clear();
    words_.resize(needed);
  }
  count_.words = reinterpret_cast<std::uint32_t*>(words_.data());
  objective_.counts.load(count_);
}

// False if the search was stopped.
bool PairCounter::pair_up() {
  for (std::uint32_t first = 0; first < count_.kept; first += kTestsPerStep) {
    if (!stop_.allows_scan()) return false;
    objective_.counts.pair_up(count_, first);
    ++scans_;
  }
  return true;
}

inline Cost PairCounter::side_cost(std::uint32_t kept, int side, bool may_split) const {
  const std::size_t at = side * count_.stride + kept;
  if (count_.leaf_losses[at] == kForbidden) return kUnreachable;
  const Cost leaf = count_.leaf_losses[at] * table_->unit;
  if (!may_split) return leaf;
  return std::min(leaf, objective_.split_cost + count_.stump_losses[at] * table_->unit);
}

void PairCounter::price_roots(bool left_splits, bool right_splits, Cheapest& cheapest) {
  for (std::uint32_t kept = 0; kept < count_.kept; ++kept) {
    const Cost cost =
        objective_.split_cost + side_cost(kept, 0, left_splits) + side_cost(kept, 1, right_splits);
    Cost& of_test = cost_of_test_[count_.test_of_kept[kept]];
    of_test = std::min(of_test, cost);
    if (cost < cheapest.cost) cheapest = {cost, kept, {left_splits, right_splits}};
  }
}

Tree PairCounter::sketch_of(const Cheapest& cheapest) const {
  const auto side_of = [&](int side) {
    const Cost cost = side_cost(cheapest.kept, side, cheapest.splits[side]);
    const bool is_stump = cost < side_cost(cheapest.kept, side, false);
    return std::make_shared<Node>(Node{cost, is_stump ? kAnyStump : -1});
  };
  const RankCut cut = table_->tests[count_.test_of_kept[cheapest.kept]];
  return make_split(cut.feature, cut.rank, side_of(0), side_of(1), objective_.split_cost);
}

void PairCounter::search(NodeRows& rows, const ClassSummary& summary, Shape shape, Cost cutoff,
                         RootSearch& found) {
  if (!table_ || !stop_.allows_scan()) return;
  load(rows.set());
  if (shape.depth() == 2 && !pair_up()) return;
  cost_of_test_.assign(table_->tests.size(), kUnreachable);
  Cheapest cheapest;
  for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
    const auto [left, right] = shape.sides(allotment);
    price_roots(left.depth() > 0, right.depth() > 0, cheapest);
  }

  if (is_complete()) {
    if (cheapest.cost < cutoff) found.tree = sketch_of(cheapest);
    // The kernel cannot skip a root, so one bound serves for all. It holds for a dropped test too:
    // that has no weight on one side, so the tree is no worse without it.
    const Cost least = std::min(cheapest.cost, summary.leaf_cost());
    for (Cost& bound : found.by_root) bound = std::max(bound, least);
    return;
  }
  for (std::size_t root = 0; root < found.by_root.size(); ++root) {
    Cost least = kUnreachable;
    for (const std::uint32_t test : table_->tests_of[root])
      least = std::min(least, cost_of_test_[test]);
    found.by_root[root] = std::max(found.by_root[root], least);
  }
}

Tree PairCounter::complete(NodeRows& rows, const Tree& sketch) {
  const auto complete_side = [&](const Tree& side, bool is_left) {
    if (!side->is_leaf() || side->feature != kAnyStump) return side;
    side_.clear();
    for (const Entry entry : rows.listed()) {
      if (objective_.data.goes_left(sketch->feature, sketch->rank, entry.row) == is_left) {
        side_.insert(entry.row);
      }
    }
    load(side_);
    Cheapest stump;
    price_roots(false, false, stump);
    return sketch_of(stump);
  };
  return make_split(sketch->feature, sketch->rank, complete_side(sketch->left, true),
                    complete_side(sketch->right, false), objective_.split_cost);
}

}  // namespace certree
