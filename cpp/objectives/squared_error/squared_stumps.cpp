#include "objectives/squared_error/squared_stumps.hpp"

#include <cmath>
#include <numeric>

namespace certree {
namespace {

// The cuts of several features share their calls of `distances`, until this many are waiting.
constexpr std::size_t kMostWaiting = 8192;

}  // namespace

Tree SquaredStumps::search(const std::function<Column(Feature)>& column_of, Cost cutoff,
                           std::vector<Cost>& bounds) {
  cutoff_ = cutoff;
  least_ = bounds;
  std::vector<Feature> features(bounds.size());
  std::iota(features.begin(), features.end(), 0);
  std::ranges::stable_sort(features, {}, [&](Feature feature) { return bounds[feature]; });
  for (const Feature feature : features) {
    if (bounds[feature] >= cutoff_ || !stop_.allows_scan()) break;
    least_[feature] = kUnreachable;
    sweep(feature, column_of(feature));
    if (candidates_.size() >= kMostWaiting) settle_candidates();
  }
  settle_candidates();
  for (const Feature feature : features)
    bounds[feature] = std::max(bounds[feature], least_[feature]);

  if (cutoff_ >= cutoff) return nullptr;
  return make_split(best_.cut.feature, best_.cut.rank, make_leaf(best_.sides[0].loss()),
                    make_leaf(best_.sides[1].loss()), objective_.split_cost);
}

// Both sides are built by adding rows, since subtracting one from the whole could cancel badly.
void SquaredStumps::sweep(Feature feature, Column column) {
  enum : std::size_t { kLeft, kEarlierLevels, kRest, kFirstTail };
  const auto add_row = [&](std::size_t set, Row row) {
    moments_.add_row(set, objective_.weight(row), objective_.targets(row));
  };
  // The tails are the rows above each rank, from the highest rank down.
  std::size_t tail = kFirstTail;
  moments_.reserve(kFirstTail + column.size() + 1);
  moments_.clear(tail);
  for (std::size_t at = column.size(); at-- > 0;) {
    if (at + 1 == column.size() || column[at].rank() != column[at + 1].rank()) {
      moments_.copy(tail + 1, tail);
      ++tail;
    }
    add_row(tail, column[at].row);
  }

  const bool by_level = objective_.data.by_level(feature);
  moments_.clear(kLeft);
  moments_.clear(kEarlierLevels);
  for (std::size_t begin = 0, end = 1; end <= column.size(); ++end) {
    const Entry entry = column[end - 1];
    add_row(kLeft, entry.row);
    if (end < column.size() && column[end].rank() == entry.rank()) continue;
    --tail;
    if (by_level) moments_.copy(kRest, tail), moments_.add_set(kRest, kEarlierLevels);
    if (objective_.allows_sides(end - begin, column.size())) {
      offer({feature, entry.rank()}, kLeft, by_level ? kRest : tail);
    }
    if (by_level) {
      moments_.add_set(kEarlierLevels, kLeft);
      moments_.clear(kLeft);
      begin = end;
    }
  }
}

inline void SquaredStumps::offer(RankCut cut, std::size_t left, std::size_t right) {
  const Candidate candidate{cut,
                            {{moments_.weight(left), moments_.loss(left)},
                             {moments_.weight(right), moments_.loss(right)}}};
  if (!objective_.distances || cost_of(candidate) >= cutoff_) return accept(candidate);
  candidates_.push_back(candidate);
  // A side of ghosts loses nothing at any distance, so it may borrow the other's mean.
  moments_.append_mean(moments_.weight(left) > 0 ? left : right, means_);
  moments_.append_mean(moments_.weight(right) > 0 ? right : left, means_);
}

// Records a candidate whose cost is exact, or whose bound already reaches the cutoff.
inline void SquaredStumps::accept(const Candidate& solved) {
  const Cost cost = cost_of(solved);
  least_[solved.cut.feature] = std::min(least_[solved.cut.feature], cost);
  if (cost >= cutoff_) return;
  cutoff_ = cost;
  best_ = solved;
}

// Each round solves the most promising cut and a spread of others, which bound those between them.
void SquaredStumps::settle_candidates() {
  std::vector<std::size_t> open(candidates_.size()), chosen;
  std::iota(open.begin(), open.end(), std::size_t{0});
  const auto cost_at = [&](std::size_t place) { return cost_of(candidates_[place]); };
  while (true) {
    std::erase_if(open, [&](std::size_t place) { return cost_at(place) >= cutoff_; });
    if (open.empty() || stop_.stopped()) break;
    const std::size_t step = 1 + (open.size() - 1) / objective_.cuts_per_question;
    chosen = {std::ranges::min(open, {}, cost_at)};
    for (std::size_t i = step / 2; i < open.size(); i += step) {
      if (open[i] != chosen[0]) chosen.push_back(open[i]);
    }
    solve(chosen);

    const auto spread = [&](auto first, auto last) {
      for (auto solved = last; first != last; ++first) {
        if (candidates_[*first].is_solved) {
          solved = first;
        } else if (solved != last) {
          bound_by(*solved, *first);
        }
      }
    };
    spread(open.begin(), open.end());
    spread(open.rbegin(), open.rend());
  }
  for (const Candidate& one : candidates_) {
    least_[one.cut.feature] = std::min(least_[one.cut.feature], cost_of(one));
  }
  candidates_.clear();
  means_.clear();
}

// Asks for the distances of the chosen candidates. A stop leaves some of them unsolved.
void SquaredStumps::solve(std::span<const std::size_t> chosen) {
  const std::size_t width = objective_.width();
  std::vector<double> means, distances;
  for (const std::size_t place : chosen) {
    const auto both = std::span(means_).subspan(2 * place * width, 2 * width);
    means.insert(means.end(), both.begin(), both.end());
  }
  while (distances.size() < 2 * chosen.size() && !stop_.stopped()) {
    const auto more = objective_.distances(std::span(means).subspan(distances.size() * width));
    distances.insert(distances.end(), more.begin(), more.end());
  }
  for (std::size_t i = 0; i < std::min(chosen.size(), distances.size() / 2); ++i) {
    Candidate& one = candidates_[chosen[i]];
    one.sides[0].distance = distances[2 * i];
    one.sides[1].distance = distances[2 * i + 1];
    one.is_solved = true;
    accept(one);
  }
}

void SquaredStumps::bound_by(std::size_t solved, std::size_t other) {
  const std::size_t width = objective_.width();
  for (std::size_t side = 0; side < 2; ++side) {
    const double *from = &means_[(2 * solved + side) * width],
                 *to = &means_[(2 * other + side) * width];
    double squares = 0;
    for (std::size_t i = 0; i < width; ++i) squares += (to[i] - from[i]) * (to[i] - from[i]);
    double& distance = candidates_[other].sides[side].distance;
    distance = std::max(distance, candidates_[solved].sides[side].distance - std::sqrt(squares));
  }
}

RootSearch SquaredError::search_depth_one(const Subset& subset, const Summary& summary, Cost cutoff,
                                          std::vector<Cost> by_root, StopSignal& stop) const {
  const auto column_of = [&](Feature feature) { return subset.column(feature); };
  const Tree stump = SquaredStumps(*this, stop).search(column_of, cutoff, by_root);
  return {stump ? stump : make_leaf(summary.leaf), std::move(by_root), summary.leaf};
}

}  // namespace certree
