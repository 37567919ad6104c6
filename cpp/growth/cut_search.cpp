#include "growth/cut_search.hpp"

#include <stdexcept>
#include <utility>

namespace certree {
namespace {

// Rows come in an order that the processor cannot predict, so they are prefetched this far ahead.
constexpr Row kLookAhead = 16;
constexpr double kLeastShare = 1e-12;
constexpr int kTangentRounds = 4;
// Scanning this many rows again costs less than solving a side.
constexpr Row kFewRows = 1000;

}  // namespace

// One round of work on one node.
template <typename Side>
class CutSearch::Scanner {
 public:
  Scanner(CutSearch& search, std::size_t index)
      : search_(search),
        sample_(search.sample_),
        index_(index),
        node_(search.nodes_[index]),
        centre_(&search.centres_[index * sample_.width()],
                &search.centres_[index * sample_.width()] + sample_.width()),
        scratch_(sample_.width()),
        none_(sample_, node_.range, centre_.data(), search.records_),
        all_(none_) {
    for (const Row row : sample_.rows(0, node_.range)) all_.add(row, 1);
  }

  // Calls `visit` with each legal cut of a column whose left side ends from `first` to `last`, and
  // with its sides. The cuts of levels do not nest, so for those it may start earlier.
  void scan(Feature feature, Row first, Row last, auto visit) const {
    const Row* rows = sample_.column(feature);
    const Rank* ranks = sample_.ranks_of(feature);
    const auto [begin, end] = node_.range;
    if (ranks[rows[begin]] == ranks[rows[end - 1]]) return;
    Side left = none_, right = all_;
    Range range{begin, begin};
    for (; !sample_.by_level[feature] && range.end + 1 < first; ++range.end) {
      left.prefetch(rows[std::min(range.end + kLookAhead, end - 1)]);
      left.add(rows[range.end], 1);
    }
    right.remove(left);
    while (range.end < last) {
      for (const Rank rank = ranks[rows[range.end]];
           range.end < end && ranks[rows[range.end]] == rank; ++range.end) {
        const Row ahead = rows[std::min(range.end + kLookAhead, end - 1)];
        __builtin_prefetch(&ranks[ahead]);
        left.prefetch(ahead);
        left.add(rows[range.end], 1);
        right.add(rows[range.end], -1);
      }
      // Beside far heavier rows, a side's weight can be lost to rounding. The left sum decides
      // that, as it is the same wherever the scan starts.
      if (std::min(range.size(), end - begin - range.size()) >= search_.min_leaf_ &&
          left.weight() < (1 - kLeastShare) * all_.weight() &&
          std::min(left.weight(), right.weight()) > 0) {
        visit(Cut{feature, range}, left, right);
      }
      for (; sample_.by_level[feature] && range.begin < range.end; ++range.begin) {
        left.add(rows[range.begin], -1);
        right.add(rows[range.begin], 1);
      }
    }
  }

  // The first round asks about the node's most promising cut, which often settles it.
  void ask_first() {
    Candidate first;
    for (Feature feature = 0; feature < sample_.features(); ++feature) {
      ColumnState& column = node_.columns[feature];
      if (!node_.may_win(column.least)) continue;
      bound(feature, [&](const Candidate& most_promising) {
        column.most_promising = most_promising.cut.left;
        if (beats(most_promising, first, node_.margin)) first = most_promising;
      });
    }
    if (search_.excess_ == Excess::kZero) {
      node_.best = first;
    } else if (first.cut.feature >= 0) {
      ask_about(first.cut.feature, {first.cut.left});
    }
  }

  // Later rounds ask about each interval between a column's solved cuts, alternating between its
  // most promising cut and its middle one, which keeps the rounds few. Tangent bounds are so tight
  // that the first few rounds skip the middle, and in a small node try only the best interval.
  void ask_more() {
    const int round = search_.round_;
    const bool follows_tangents = search_.excess_ == Excess::kConvex && round <= kTangentRounds;
    const bool is_small = node_.range.size() <= kFewRows;
    for (Feature feature = 0; feature < sample_.features(); ++feature) {
      const ColumnState& column = node_.columns[feature];
      if (!node_.may_win(column.least)) continue;
      std::vector<Range> chosen;
      if (column.solved.empty()) {  // then nothing new is known of it
        chosen.push_back(column.most_promising);
      } else {
        Candidate first;
        bound(feature, [&](const Candidate& most_promising) {
          if (beats(most_promising, first, node_.margin)) first = most_promising;
          const bool halves = round % 2 && !follows_tangents;
          chosen.push_back(halves ? open_[open_.size() / 2] : most_promising.cut.left);
        });
        if (follows_tangents && is_small && !chosen.empty()) chosen = {first.cut.left};
      }
      ask_about(feature, chosen);
    }
  }

 private:
  // Calls `choose` for each interval with cuts that could still win, which `open_` then lists.
  void bound(Feature feature, auto choose) {
    ColumnState& column = node_.columns[feature];
    std::uint8_t* const is_closed = &search_.is_closed_[feature * sample_.size()];
    if (search_.round_ == 0) std::fill_n(is_closed + node_.range.begin, node_.range.size(), false);
    Candidate least{{feature, {}}}, most_promising;
    const auto end_interval = [&] {
      if (!open_.empty()) choose(most_promising);
      open_.clear();
      most_promising = {};
    };

    const Solved* before = nullptr;
    const Solved* const end = column.solved.data() + column.solved.size();
    const Solved* after = column.solved.empty() ? nullptr : column.solved.data();
    const Row first = std::exchange(column.first_open, node_.range.end);
    const Row last = std::exchange(column.last_open, node_.range.begin);
    scan(feature, first, last, [&](Cut cut, const Side& left, const Side& right) {
      while (after && after->cut.left.end <= cut.left.end) {
        before = std::exchange(after, after + 1 == end ? nullptr : after + 1);
        end_interval();
      }
      if (before && before->cut.left.end == cut.left.end) return;
      if (std::exchange(is_closed[cut.left.end - 1], true)) return;
      const double floors[] = {left.floor(), right.floor()};
      Candidate candidate{cut, floors[0] + floors[1], floors[0] + floors[1]};
      if (!node_.may_win(candidate)) return;
      if (search_.excess_ == Excess::kConvex && column.solved.empty()) {
        // Jensen's inequality, as the node's centre is the mean of its sides'.
        candidate.loss += all_.weight() * search_.excesses_[index_];
      } else if (search_.excess_ != Excess::kZero) {
        const bool nests = !sample_.by_level[feature];
        candidate.loss = least_loss(left, floors[0], before, after, 0, nests) +
                         least_loss(right, floors[1], after, before, 1, nests);
      }
      if (!node_.may_win(candidate)) return;
      is_closed[cut.left.end - 1] = false;
      open_.push_back(cut.left);
      column.first_open = std::min(column.first_open, column.last_open = cut.left.end);
      if (beats(candidate, most_promising, node_.margin)) most_promising = candidate;
      least.loss = std::min(least.loss, candidate.loss);
      least.floor = std::min(least.floor, candidate.floor);
    });
    end_interval();
    column.least = least;
  }

  // Bounds a side's loss by the same side of the nearest solved cuts, one smaller and one larger.
  // Where no larger side is solved, the whole node serves as one.
  double least_loss(const Side& side, double floor, const Solved* smaller, const Solved* larger,
                    std::size_t is_right, bool nests) {
    const std::size_t above = larger ? larger->side + is_right : index_;
    const std::size_t below = smaller ? smaller->side + is_right : above;
    const std::vector<double>& excesses = search_.excesses_;
    double least = floor;
    if (search_.excess_ != Excess::kUnknown && (excesses[above] > 0 || excesses[below] > 0)) {
      side.centre(scratch_.data());
      double excess = search_.least_excess(scratch_.data(), above);
      if (smaller) excess = std::max(excess, search_.least_excess(scratch_.data(), below));
      least += side.weight() * excess;
    }
    if (!smaller || !nests) return least;
    // Adding rows never lowers a leaf's least loss.
    return std::max(least, search_.floors_[below] + search_.weights_[below] * excesses[below]);
  }

  // Adds a question for each of these left sides, which must be in order.
  void ask_about(Feature feature, const std::vector<Range>& lefts) {
    if (lefts.empty()) return;
    auto next = lefts.begin();
    scan(feature, lefts.front().end, lefts.back().end,
         [&](Cut cut, const Side& left, const Side& right) {
           if (next->end != cut.left.end) return;
           ++next;
           search_.questions_.push_back({static_cast<std::uint32_t>(index_), cut});
           for (const Side* side : {&left, &right}) {
             side->centre(scratch_.data());
             search_.centres_.insert(search_.centres_.end(), scratch_.begin(), scratch_.end());
             search_.weights_.push_back(side->weight());
             search_.floors_.push_back(side->floor());
           }
         });
  }

  CutSearch& search_;
  const Sample& sample_;
  std::size_t index_;
  NodeState& node_;
  std::vector<double> centre_, scratch_;
  Side none_, all_;
  std::vector<Range> open_;
};

void CutSearch::with_side(auto work) {
  switch (criterion_) {
    case Criterion::kSquaredError:
      return work.template operator()<MeanSide<false>>();
    case Criterion::kPoisson:
      return work.template operator()<MeanSide<true>>();
    case Criterion::kAbsoluteError:
      return work.template operator()<MedianSide>();
  }
}

// A convex excess lies above its tangent: e(c) >= e(s) + slope . (c - s), for a solved centre s. A
// squared distance obeys the triangle inequality: sqrt(e(c)) >= sqrt(e(s)) - |c - s|.
inline double CutSearch::least_excess(const double* centre, std::size_t solved_side) const {
  const double excess = excesses_[solved_side];
  const std::size_t width = sample_.width(), start = solved_side * width;
  const double *solved = &centres_[start], *slopes = &slopes_[start];
  if (excess_ == Excess::kConvex) {
    const auto rise = [&](std::size_t i) { return slopes[i] * (centre[i] - solved[i]); };
    return std::max(0.0, excess + sum_over(width, rise));
  }
  const double sum = sum_over(
      width, [&](std::size_t i) { return (centre[i] - solved[i]) * (centre[i] - solved[i]); });
  const double distance = std::max(0.0, std::sqrt(excess) - std::sqrt(sum));
  return distance * distance;
}

void CutSearch::start(std::span<const Range> nodes, std::span<const double> centres,
                      std::span<const double> margins, std::span<const std::uint8_t> allowed) {
  const std::size_t count = nodes.size(), features = sample_.features();
  if (centres.size() != count * sample_.width() || margins.size() != count ||
      allowed.size() != count * features) {
    throw std::invalid_argument("every node needs a centre, a margin and its allowed columns");
  }
  round_ = 0;
  nodes_.clear();
  questions_.clear();
  centres_.assign(centres.begin(), centres.end());
  weights_.assign(count, 0);
  floors_.assign(count, 0);
  excesses_.clear();
  slopes_.clear();
  for (std::size_t index = 0; index < count; ++index) {
    NodeState& node = nodes_.emplace_back(NodeState{nodes[index], margins[index], {}, {}});
    node.columns.assign(features, {{}, node.range.begin, node.range.end, {}, {}});
    for (std::size_t feature = 0; feature < features; ++feature) {
      if (allowed[index * features + feature]) node.columns[feature].least.loss = 0;
    }
    with_side([&]<typename Side> {
      Side::prepare(sample_, node.range, &centres[index * sample_.width()], records_);
    });
  }
}

void CutSearch::tell(std::span<const double> excess, std::span<const double> slopes) {
  std::size_t side = excesses_.size();
  if (side + excess.size() != weights_.size() || slopes.size() != excess.size() * sample_.width()) {
    throw std::invalid_argument("every side in question needs an excess and its slopes");
  }
  excesses_.insert(excesses_.end(), excess.begin(), excess.end());
  slopes_.insert(slopes_.end(), slopes.begin(), slopes.end());
  for (const auto& [index, cut] : questions_) {
    NodeState& node = nodes_[index];
    const double floor = floors_[side] + floors_[side + 1];
    const double more = weights_[side] * excesses_[side] + weights_[side + 1] * excesses_[side + 1];
    if (const Candidate solved{cut, floor + more, floor}; node.may_win(solved)) {
      node.best = solved;
    }
    std::vector<Solved>& solved = node.columns[cut.feature].solved;
    const auto end_of = [](const Solved& one) { return one.cut.left.end; };
    solved.insert(std::ranges::upper_bound(solved, cut.left.end, {}, end_of), {cut, side});
    side += 2;
  }
  questions_.clear();
}

std::vector<CutSearch::Question> CutSearch::ask() {
  if (excesses_.size() != weights_.size()) throw std::logic_error("a question is still open");
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const NodeState& node = nodes_[index];
    const auto is_open = [&](const ColumnState& one) { return node.may_win(one.least); };
    if (std::ranges::none_of(node.columns, is_open)) continue;
    with_side([&]<typename Side> {
      Scanner<Side> scanner(*this, index);
      round_ == 0 ? scanner.ask_first() : scanner.ask_more();
    });
  }
  ++round_;
  return questions_;
}

std::span<const double> CutSearch::centres_in_question() const {
  return std::span(centres_).subspan(excesses_.size() * sample_.width());
}

std::vector<Candidate> CutSearch::best() const {
  std::vector<Candidate> best;
  for (const NodeState& node : nodes_) best.push_back(node.best);
  return best;
}

std::vector<Candidate> CutSearch::candidates(std::size_t node) {
  std::vector<Candidate> all;
  const std::vector<ColumnState>& columns = nodes_.at(node).columns;
  with_side([&]<typename Side> {
    const Scanner<Side> scanner(*this, node);
    for (Feature feature = 0; feature < sample_.features(); ++feature) {
      if (columns[feature].least.loss == Candidate::kNever) continue;
      scanner.scan(feature, nodes_[node].range.begin, nodes_[node].range.end,
                   [&](Cut cut, const Side& left, const Side& right) {
                     const double floor = left.floor() + right.floor();
                     all.push_back({cut, floor, floor});
                   });
    }
  });
  return all;
}

}  // namespace certree
