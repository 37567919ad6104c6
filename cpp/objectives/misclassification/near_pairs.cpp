#include "objectives/misclassification/near_pairs.hpp"

#include <cmath>
#include <numeric>
#include <tuple>

#include "objectives/misclassification/misclassification.hpp"

namespace certree {
namespace {

// These limits keep the search for pairs to a few tenths of a second.
constexpr std::size_t kMostCells = 1 << 21, kMostComparedCells = 1 << 29;
constexpr std::size_t kNeighbours = 20;
constexpr Rank kMostStretches = 64;  // of one column

struct Point {
  Row row;
  Label label;
  Row place;  // among the rows in the order of their ranks
};

// By class and then in the order of their ranks, so that neighbours tend to be near in the table.
std::vector<Point> list_points(const Misclassification& objective, NearPairs& near) {
  const Dataset& data = objective.data;
  const auto comes_before = [&](Row a, Row b) {
    for (Feature feature = 0; feature < data.features(); ++feature) {
      const auto ranks = data.ranks(feature);
      if (ranks[a] != ranks[b]) return ranks[a] < ranks[b];
    }
    return false;
  };
  std::vector<Row> rows(data.rows());
  std::iota(rows.begin(), rows.end(), Row{0});
  std::ranges::stable_sort(rows, comes_before);

  std::vector<Point> points;
  for (auto first = rows.begin(), end = first; first != rows.end(); first = end) {
    ClassSummary summary = objective.no_rows();
    for (; end != rows.end() && !comes_before(*first, *end); ++end) objective.add(*end, summary);
    const auto best = std::ranges::max_element(summary.gains);
    const Label label = Label(best - summary.gains.begin());
    // `HardRows` keeps all rows of a contested point, but may drop some of any other. Where a gain
    // table leaves such a row indifferent between classes, its own surplus is 0.
    if (objective.losses.contested[*first]) {
      *best = 0;
      near.share_of[*first] = summary.best_gain - std::ranges::max(summary.gains);
    }
    for (const Row row : std::span(first, end)) {
      near.point_of[row] = *first;
      if (objective.losses.contested[row]) continue;
      Cost least = objective.losses.weights[row];
      for (Label other = 0; objective.has_gain_table() && other < data.classes(); ++other) {
        if (other != label) least = std::min(least, objective.loss(row, other));
      }
      near.share_of[row] = least;
    }
    const auto has_share = [&](Row row) { return near.share_of[row] > 0; };
    if (std::any_of(first, end, has_share))
      points.push_back({*first, label, Row(first - rows.begin())});
  }
  std::ranges::stable_sort(points, {}, &Point::label);
  return points;
}

// By feature, then point: the share of the points that lie below it, with half of those that tie.
// The more points lie between two, the more other pairs compete for the cuts between them.
std::vector<float> positions_of(const Dataset& data, std::span<const Point> points) {
  std::vector<float> positions;
  for (Feature feature = 0; feature < data.features(); ++feature) {
    const auto ranks = data.ranks(feature);
    std::vector<Row> below(std::ranges::max(ranks) + 2);
    for (const Point point : points) ++below[ranks[point.row] + 1];
    std::partial_sum(below.begin(), below.end(), below.begin());
    for (const Point point : points) {
      const Rank rank = ranks[point.row];
      const float share = float(below[rank] + below[rank + 1]) / float(2 * points.size());
      positions.push_back(data.by_level(feature) ? float(rank) : share);
    }
  }
  return positions;
}

using Neighbours = std::tuple<float, std::uint32_t, std::uint32_t>;  // a distance and two points

// Keeps the `kNeighbours` nearest in a heap, with the farthest of them on top.
void offer(std::vector<Neighbours>& nearest, float distance, std::uint32_t a, std::uint32_t b) {
  if (nearest.size() == kNeighbours) {
    if (distance >= std::get<0>(nearest.front())) return;
    std::ranges::pop_heap(nearest);
    nearest.pop_back();
  }
  nearest.emplace_back(distance, std::min(a, b), std::max(a, b));
  std::ranges::push_heap(nearest);
}

// Each point's nearest ones of the other classes, among those within some reach in their order.
std::vector<Neighbours> nearest(const Dataset& data, std::span<const Point> points) {
  const std::vector<float> positions = positions_of(data, points);
  const std::ptrdiff_t reach = kMostComparedCells / positions.size() / data.classes();
  std::vector<Neighbours> all, own;
  std::vector<float> distances(points.size());
  for (std::uint32_t point = 0; point < points.size(); ++point) {
    own.clear();
    for (Label label = 0; label < data.classes(); ++label) {
      if (label == points[point].label) continue;
      const auto others = std::ranges::equal_range(points, label, {}, &Point::label);
      const auto middle = std::ranges::lower_bound(others, points[point].place, {}, &Point::place);
      const std::size_t begin = middle - points.begin() - std::min(reach, middle - others.begin());
      const std::size_t end = middle - points.begin() + std::min(reach, others.end() - middle);
      std::fill(distances.data() + begin, distances.data() + end, 0.0f);
      for (Feature feature = 0; feature < data.features(); ++feature) {
        const float *const line = &positions[feature * points.size()], position = line[point];
        const float farthest = data.by_level(feature) ? 0.5f : 1.0f;  // any two levels are as far
        for (std::size_t other = begin; other < end; ++other) {
          distances[other] += std::min(std::abs(line[other] - position), farthest);
        }
      }
      for (auto other = std::uint32_t(begin); other < end; ++other)
        offer(own, distances[other], point, other);
    }
    all.insert(all.end(), own.begin(), own.end());
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace

NearPairs::NearPairs(const Misclassification& objective) {
  const Dataset& data = objective.data;
  const std::size_t width =
      std::max<std::size_t>({std::size_t(data.features()), data.classes(), kNeighbours});
  if (data.rows() * width > kMostCells) return;
  point_of.resize(data.rows_and_ghosts());
  share_of.resize(data.rows_and_ghosts());
  const std::vector<Point> points = list_points(objective, *this);
  if (points.empty()) return;

  // A column gets a stretch for each cut if it has few. Cuts that divide the rows alike share one.
  const BinaryTests& tests = objective.tests;
  std::vector<std::uint32_t> first_of;
  auto stretch_count = std::uint32_t(tests.distinct().size());
  for (Feature feature = 0; feature < data.features(); ++feature) {
    first_of.push_back(stretch_count);
    if (!tests.covers(feature)) stretch_count += std::min(tests.cuts_of(feature), kMostStretches);
  }
  words_per_pair = stretch_count / 64 + 1;
  links.resize(data.rows());
  for (const auto& [distance, a, b] : nearest(data, points)) {
    stretches.resize(stretches.size() + words_per_pair);
    const auto mark = [words = &stretches.back() + 1 - words_per_pair](std::uint32_t stretch) {
      words[stretch / 64] |= std::uint64_t{1} << stretch % 64;
    };
    const Row row = points[a].row, other_row = points[b].row;
    for (std::uint32_t test = 0; test < tests.distinct().size(); ++test) {
      const RowSet& left = tests.distinct()[test].left;
      if (left.contains(row) != left.contains(other_row)) mark(test);
    }
    for (Feature feature = 0; feature < data.features(); ++feature) {
      const auto [low, high] =
          std::minmax(data.ranks(feature)[row], data.ranks(feature)[other_row]);
      if (low == high || tests.covers(feature)) continue;
      const std::uint64_t cuts = tests.cuts_of(feature);
      const auto stretch_of = [&](Rank cut) {
        return first_of[feature] + Rank(cut * std::min<std::uint64_t>(cuts, kMostStretches) / cuts);
      };
      // Two levels are separated by their own two cuts, and two values by every cut between them.
      const bool by_level = data.by_level(feature);
      const std::uint32_t lowest = stretch_of(low),
                          highest = stretch_of(by_level ? high : high - 1);
      for (std::uint32_t stretch = lowest; stretch <= highest; ++stretch) {
        if (!by_level || stretch == lowest || stretch == highest) mark(stretch);
      }
    }
    links[row].push_back({std::uint32_t(pairs.size()), other_row});
    pairs.push_back({row, other_row});
  }
}

}  // namespace certree
