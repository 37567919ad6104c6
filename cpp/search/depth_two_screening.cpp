// The depth-two search for classes, where a screen takes the place of each root's first pass.

#include "search/depth_two.hpp"

namespace certree {
namespace {

Cost both_sides(const SolvedCut& cut) { return cut.left + cut.right; }

}  // namespace

// An exact pass around the best screened cut, over its best children alone. It only looks for a
// good tree, without which every interval would be open.
template <>
void DepthTwoSearch<ClassPass>::probe(std::span<const SolvedCut> cuts,
                                      std::span<const Feature> children) {
  const auto best = std::ranges::min_element(cuts, {}, both_sides);
  if (best == cuts.end() || objective_.split_cost + both_sides(*best) >= pass_.cutoff()) return;
  const SolvedCut low{{best == cuts.begin() ? 0 : best[-1].index}},
      high{{best + 1 == cuts.end() ? cuts_->last() : best[1].index}};
  const CutRange between{low.index + 1, high.index - 1};
  Round& round = rounds_[0];
  round.gaps = {{low, high, 0, between, std::min<Row>(between.size(), kCutsPerPass)}};
  round.children.clear();
  for (const int lane : {left_lane(best->slot), right_lane(best->slot)}) {
    const Feature child =
        std::ranges::min(children, {}, [&](Feature one) { return best->stump_bound(one, lane); });
    if (round.children.empty() || round.children[0] != child) round.children.push_back(child);
  }
  solve_cuts(round, false);
}

template <>
void DepthTwoSearch<ClassPass>::search_screened(std::span<const RootScreen::Root> roots,
                                                std::span<const Feature> children,
                                                std::span<const Cost> known_by_root,
                                                std::span<Cost> by_root) {
  std::pair<Cost, std::size_t> order[kPassesPerScreen];
  for (std::size_t place = 0; place < roots.size(); ++place) {
    screen_.bound_cuts(roots[place], pass_, screened_cuts_[place]);
    order[place] = {kUnreachable, place};
    for (const SolvedCut& cut : screened_cuts_[place]) {
      order[place].first = std::min(order[place].first, both_sides(cut));
      dearest_sides_ = std::max(dearest_sides_, both_sides(cut));
    }
  }
  std::stable_sort(order, order + roots.size());

  for (const auto& [least, place] : std::span(order, roots.size())) {
    const Feature root = roots[place].feature;
    begin_root(root, roots[place].cuts, known_by_root[root]);
    if (place == order[0].second) probe(screened_cuts_[place], children);
    root_bound_ = by_root[root];  // the probe's bounds leave out most children

    std::vector<Gap>& gaps = first_gaps_;
    gaps.clear();
    const SolvedCut start, *low = &start;
    for (const SolvedCut& cut : screened_cuts_[place])
      add_gap(*std::exchange(low, &cut), cut, gaps);
    add_gap(*low, {{cuts_->last()}}, gaps);
    search_gaps(gaps, children, 1);
    by_root[root] = root_bound_;
  }
}

template <>
bool DepthTwoSearch<ClassPass>::screen_roots(const Summary& summary, Shape shape,
                                             std::span<const Feature> roots,
                                             std::span<const Feature> children,
                                             std::span<const Cost> known_by_root,
                                             std::span<Cost> by_root) {
  if (!screen_.load(*subset_, summary, pass_.cutoff())) return false;
  while (!stop_.stopped()) {
    const auto is_open = [&](Feature root) { return known_by_root[root] < pass_.cutoff(); };
    roots = {roots.begin(), std::ranges::partition_point(roots, is_open)};
    const auto screened = screen_.run(roots, children);
    if (screened.empty()) break;
    for (const RootScreen::Root& root : screened) by_root[root.feature] = kUnreachable;
    for (int allotment = 0; allotment < shape.allotments(); ++allotment) {
      pass_.set_sides(shape.sides(allotment));
      search_screened(screened, children, known_by_root, by_root);
    }
    for (const Feature root : roots.first(screened.size())) {
      by_root[root] = std::max(by_root[root], known_by_root[root]);
    }
    roots = roots.subspan(screened.size());
  }
  return true;
}

}  // namespace certree
