#pragma once

#include <deque>
#include <numeric>
#include <optional>

#include "exact/objective.hpp"
#include "exact/screened_roots.hpp"

namespace certree {

// Searches trees of depth two. One pass solves several cuts of the root feature; further passes
// go only into the intervals, and over the child features, that could still beat the cutoff.
template <Objective O>
class DepthTwoSearch {
 public:
  using Summary = O::Summary;
  using Features = std::span<const Feature>;

  DepthTwoSearch(const O& objective, StopSignal& stop)
      : objective_(objective),
        stop_(stop),
        pass_(objective, stop),
        screen_(objective),
        screened_(objective) {}

  RootSearch run(const Subset& subset, const Summary& summary, Shape shape, Cost cutoff,
                 const std::vector<Cost>& known_by_root) {
    subset_ = &subset;
    highest_sides_bound_ = 0;
    depth_one_bound_.reset();
    pass_.start(subset, summary, cutoff);

    std::vector<Feature> roots(known_by_root.size()), children;
    std::iota(roots.begin(), roots.end(), 0);
    for (const Feature feature : roots) {
      const Column column = subset.column(feature);
      if (column.front().rank() != column.back().rank()) children.push_back(feature);
    }
    // The weakest known bound most likely belongs to the best root, whose tree prunes the others.
    std::ranges::stable_sort(roots, {}, [&](Feature root) { return known_by_root[root]; });

    std::vector<Cost> by_root = known_by_root;
    if (screen_roots(summary, shape, roots, children, known_by_root, by_root)) roots.clear();
    for (const Feature root : roots) {
      if (known_by_root[root] >= pass_.cutoff() || stop_.stopped()) break;
      begin_root(root, unscreened_cuts_, known_by_root[root]);
      for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
        pass_.set_sides(shape.sides(allotment));
        if (objective_.data.by_level(root)) {
          search_levels(list_levels(objective_, subset.column(root)), summary, children);
        } else {
          if (allotment == 0) unscreened_cuts_.list(objective_, subset.column(root));
          first_intervals_.clear();
          add_interval({}, {{cuts_->last()}}, first_intervals_);
          search_intervals(first_intervals_, children, 0);
        }
      }
      by_root[root] = std::max(root_bound_, known_bound_);
    }

    return {pass_.best_sketch(), std::move(by_root), highest_sides_bound_};
  }

  std::uint64_t scans() const { return pass_.scans() + screen_scans_; }

 private:
  // The unsolved cuts between two solved ones. Those in `open` could still beat the cutoff.
  struct PendingCuts {
    SolvedCut low, high;
    Cost bound;
    CutRange open{};
    Row cuts_to_solve = 0;
  };

  // The state of one pass, kept while the passes below it refer to its cuts.
  struct Round {
    std::vector<PendingCuts> intervals, narrower;
    std::vector<Feature> children;
    std::vector<LaneCosts> stump_bounds;
  };

  void begin_root(Feature root, const Cuts& cuts, Cost known_bound) {
    root_ = root;
    cuts_ = &cuts;
    known_bound_ = known_bound;
    root_bound_ = kUnreachable;
  }

  // Ends the search of some of the current root's trees, which cost at least `bound`.
  void set_aside(Cost bound) { root_bound_ = std::min(root_bound_, bound); }

  // Queues the cuts between two solved ones, or sets them aside if they cannot beat the cutoff.
  void add_interval(const SolvedCut& low, const SolvedCut& high,
                    std::vector<PendingCuts>& intervals) {
    const Cost bound =
        std::max(known_bound_, objective_.split_cost + Interval(*cuts_, low, high).sides_bound());
    if (bound >= pass_.cutoff()) return set_aside(bound);
    intervals.push_back({low, high, bound});
  }

  // Levels come heaviest first, so the first one that the level bound rules out ends the search.
  void search_levels(std::span<const LeftSide> levels, const Summary& summary, Features children) {
    for (std::span<const LeftSide> rest = levels; !rest.empty();) {
      if (rest.size() < levels.size() && !depth_one_bound_ && !objective_.most_added.empty()) {
        const std::vector<Cost> unknown(static_cast<std::size_t>(subset_->features()));
        const RootSearch stumps =
            objective_.search_depth_one(*subset_, summary, kUnreachable, unknown, stop_);
        depth_one_bound_ = std::min(std::ranges::min(stumps.by_root), summary.leaf_cost());
      }
      const Cost sides = level_bound(depth_one_bound_.value_or(0), rest.front());
      const Cost bound = std::max(known_bound_, objective_.split_cost + sides);
      const auto cuts = rest.first(std::min<std::size_t>(rest.size(), kCutsPerPass));
      if (bound >= pass_.cutoff() || !pass_.solve(root_, cuts, children, rounds_[0].stump_bounds)) {
        return set_aside(bound);
      }
      set_aside_solved(cuts.size(), true);
      rest = rest.subspan(cuts.size());
    }
  }

  void search_intervals(std::span<const PendingCuts> intervals, Features children,
                        std::size_t depth) {
    if (depth == rounds_.size()) rounds_.emplace_back();
    Round& round = rounds_[depth];
    for (auto next = intervals.begin(); next != intervals.end();) {
      // Takes intervals for as long as each can have two of the pass's cuts.
      round.intervals.clear();
      for (Row claimed = 0; next != intervals.end() && claimed + 2 <= kCutsPerPass; ++next) {
        if (next->bound >= pass_.cutoff() || stop_.stopped()) {
          set_aside(next->bound);
          continue;
        }
        PendingCuts& interval = round.intervals.emplace_back(*next);
        interval.open = Interval(*cuts_, interval.low, interval.high)
                            .open_cuts(pass_.cutoff() - objective_.split_cost);
        interval.cuts_to_solve = std::min(interval.open.size(), Row{2});
        claimed += interval.cuts_to_solve;
      }
      if (round.intervals.empty()) return;

      keep_promising_children(children, round);
      share_out_cuts(round.intervals);
      // Even the first pass drops children, where the cutoff cannot pay for a second split.
      if (solve_cuts(round, depth == 0 && round.children.size() == children.size())) {
        search_intervals(round.narrower, round.children, depth + 1);
      } else {
        for (const PendingCuts& interval : round.intervals) set_aside(interval.bound);
      }
    }
  }

  // Within an interval, a child's stump on the left loses at least what it did at the low cut, and
  // the right side costs at least what it did at the high cut. A stump on the right mirrors that.
  void keep_promising_children(Features children, Round& round) {
    round.children.clear();
    for (const Feature child : children) {
      Cost sides = kUnreachable;
      for (const PendingCuts& interval : round.intervals) {
        if (const int lane = left_lane(interval.low.slot); pass_.may_split(lane)) {
          sides = std::min(sides, interval.low.stump_bound(child, lane) + interval.high.right);
        }
        if (const int lane = right_lane(interval.high.slot); pass_.may_split(lane)) {
          sides = std::min(sides, interval.low.left + interval.high.stump_bound(child, lane));
        }
      }
      const Cost bound = sides + 2 * objective_.split_cost;
      // One child always stays, because it is the scans that give the cost of leaves.
      if (bound < pass_.cutoff() || (round.children.empty() && child == children.back())) {
        round.children.push_back(child);
      } else {
        set_aside(bound);
      }
    }
  }

  // Each cut that the pass has to spare goes to the interval whose pieces would be widest.
  void share_out_cuts(std::span<PendingCuts> intervals) const {
    Row claimed = 0;
    for (const PendingCuts& interval : intervals) claimed += interval.cuts_to_solve;
    const auto piece_width = [&](const PendingCuts& interval) {
      if (interval.cuts_to_solve == interval.open.size()) return 0.0;
      const Row width =
          cuts_->rows_left(interval.open.last) - cuts_->rows_left(interval.open.first);
      return double(width) / (interval.cuts_to_solve + 1);
    };
    for (; claimed < kCutsPerPass; ++claimed) {
      PendingCuts& widest = *std::ranges::max_element(intervals, {}, piece_width);
      if (widest.cuts_to_solve == widest.open.size()) break;
      ++widest.cuts_to_solve;
    }
  }

  // Makes one pass and lists the narrower intervals that it leaves. False if it was stopped.
  bool solve_cuts(Round& round, bool has_all_children) {
    Row indices[kCutsPerPass];
    LeftSide sides[kCutsPerPass];
    std::size_t count = 0;
    for (const PendingCuts& interval : round.intervals) {
      const double spacing = double(interval.open.size() + 1) / (interval.cuts_to_solve + 1);
      const auto index_of = [&](Row i) {
        return i > interval.cuts_to_solve ? interval.high.end()
                                          : interval.open.first + Row(i * spacing) - 1;
      };
      Row before = interval.low.index, index = index_of(1);
      for (Row i = 1; i <= interval.cuts_to_solve; ++i, ++count) {
        const Row after = index_of(i + 1);
        indices[count] = index;
        sides[count] = {0, cuts_->rows_left(index), cuts_->weight_between(0, index),
                        cuts_->rows_left(before + 1), cuts_->rows_left(after - 1)};
        before = std::exchange(index, after);
      }
    }
    if (!pass_.solve(root_, {sides, count}, round.children, round.stump_bounds)) return false;
    set_aside_solved(count, has_all_children);

    round.narrower.clear();
    int slot = 0;
    for (const PendingCuts& interval : round.intervals) {
      SolvedCut low = interval.low;
      for (Row i = 0; i < interval.cuts_to_solve; ++i, ++slot) {
        const SolvedCut cut{
            {indices[slot], pass_.side_bound(left_lane(slot)), pass_.side_bound(right_lane(slot))},
            round.stump_bounds.data(),
            slot};
        add_interval(low, cut, round.narrower);
        low = cut;
      }
      add_interval(low, interval.high, round.narrower);
    }
    return true;
  }

  void set_aside_solved(std::size_t cuts, bool has_all_children) {
    for (int slot = 0; slot < static_cast<int>(cuts); ++slot) {
      set_aside(pass_.cut_bound(slot));
      // A pass that skips some children does not bound all stumps.
      if (has_all_children) {
        highest_sides_bound_ =
            std::max(highest_sides_bound_, pass_.cut_bound(slot) - objective_.split_cost);
      }
    }
  }

  // The roots come in order of their known bounds. False if the screen left them to exact passes.
  bool screen_roots(const Summary& summary, Shape shape, Features roots, Features children,
                    std::span<const Cost> known_by_root, std::span<Cost> by_root) {
    const Row cuts_per_root = screen_.load(*subset_, summary, pass_.cutoff());
    if (cuts_per_root == 0) return false;
    const auto has_open_roots = [&] {
      const auto is_open = [&](Feature root) { return known_by_root[root] < pass_.cutoff(); };
      roots = {roots.begin(), std::ranges::partition_point(roots, is_open)};
      return !roots.empty();
    };
    while (has_open_roots()) {
      // Exact passes wait until the probes of several runs have lowered the cutoff.
      for (screened_.clear(); has_open_roots() && !screened_.is_full();) {
        const auto run = screened_.add_run(*subset_, roots, cuts_per_root);
        for (const Feature child : screened_.run_has_cuts() ? children : Features()) {
          if (!stop_.allows_scan()) return true;
          screen_.scan(child, screened_.scan_of(child, child == children.front()));
          ++screen_scans_;
        }
        for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
          pass_.set_sides(shape.sides(allotment));
          screened_.bound_cuts(run.size(), pass_, children);
          probe(*std::ranges::min_element(run, {}, &ScreenedRoot::least), children);
        }
        roots = roots.subspan(run.size());
      }
      for (const ScreenedRoot& root : screened_.all()) by_root[root.feature] = kUnreachable;
      for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
        pass_.set_sides(shape.sides(allotment));
        if (shape.allotments() > 1) screened_.bound_cuts(screened_.all().size(), pass_, children);
        search_screened(summary, children, known_by_root, by_root);
      }
    }
    return true;
  }

  // Lowers `by_root` to cover the screened roots' trees of the shapes that the pass is set to.
  void search_screened(const Summary& summary, Features children,
                       std::span<const Cost> known_by_root, std::span<Cost> by_root) {
    std::vector<const ScreenedRoot*> order;
    for (const ScreenedRoot& root : screened_.all()) order.push_back(&root);
    std::ranges::stable_sort(order, {}, &ScreenedRoot::least);
    for (const ScreenedRoot* root : order) {
      begin_root(root->feature, root->cuts, known_by_root[root->feature]);
      for (const SolvedCut& cut : root->screened) {
        highest_sides_bound_ = std::max(highest_sides_bound_, cut.sides_bound());
      }
      if (objective_.data.by_level(root_)) {
        search_levels(open_levels(*root), summary, children);
      } else {
        first_intervals_.clear();
        const SolvedCut start, *low = &start;
        for (const SolvedCut& cut : root->screened) {
          // A cut that is alone in its interval is bounded by its own sides, not by its
          // neighbour's.
          SolvedCut below = low->index + 1 == cut.index ? cut : *low;
          below.index = std::exchange(low, &cut)->index;
          add_interval(below, cut, first_intervals_);
        }
        add_interval(*low, {{cuts_->last()}}, first_intervals_);
        search_intervals(first_intervals_, children, 1);
      }
      by_root[root_] = std::min(by_root[root_], std::max(root_bound_, known_bound_));
    }
  }

  // Sets aside the levels that their screened cuts rule out, and returns the others.
  std::vector<LeftSide> open_levels(const ScreenedRoot& root) {
    std::vector<LeftSide> open;
    for (std::size_t i = 0; i < root.levels.size(); ++i) {
      const Cost bound =
          objective_.split_cost + (i < root.places ? root.screened[i].sides_bound() : 0);
      if (bound < pass_.cutoff()) {
        open.push_back(root.levels[i]);
      } else {
        set_aside(bound);
      }
    }
    return open;
  }

  // An exact pass around a root's best screened cut, over that cut's best children alone. It only
  // looks for a good tree, without which every interval would be open, so its bounds are not used.
  void probe(const ScreenedRoot& root, Features children) {
    if (objective_.split_cost + root.least >= pass_.cutoff()) return;
    const std::span<const SolvedCut> cuts = root.screened;
    const auto best = std::ranges::min_element(cuts, {}, &SolvedCut::sides_bound);
    Round& round = rounds_[0];
    round.children.clear();
    for (const int lane : {left_lane(best->slot), right_lane(best->slot)}) {
      const Feature child =
          std::ranges::min(children, {}, [&](Feature one) { return best->stump_bound(one, lane); });
      if (round.children.empty() || round.children[0] != child) round.children.push_back(child);
    }
    begin_root(root.feature, root.cuts, 0);
    if (objective_.data.by_level(root_)) {
      pass_.solve(root_, {&root.levels[best - cuts.begin()], 1}, round.children,
                  round.stump_bounds);
      return;
    }
    const SolvedCut low{{best == cuts.begin() ? 0 : best[-1].index}},
        high{{best + 1 == cuts.end() ? cuts_->last() : best[1].index}};
    const CutRange between{low.index + 1, high.index - 1};
    round.intervals = {{low, high, 0, between, std::min<Row>(between.size(), kCutsPerPass)}};
    solve_cuts(round, false);
  }

  const O& objective_;
  StopSignal& stop_;
  O::Pass pass_;
  O::Screen screen_;
  ScreenedRoots screened_;
  std::uint64_t screen_scans_ = 0;
  std::deque<Round> rounds_{1};
  std::vector<PendingCuts> first_intervals_;
  Cuts unscreened_cuts_;

  const Subset* subset_ = nullptr;
  Cost highest_sides_bound_ = 0;
  std::optional<Cost> depth_one_bound_;

  Feature root_ = 0;
  const Cuts* cuts_ = nullptr;
  Cost known_bound_ = 0, root_bound_ = 0;
};

}  // namespace certree
