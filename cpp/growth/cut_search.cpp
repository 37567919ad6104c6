#include "growth/cut_search.hpp"

#include <stdexcept>
#include <tuple>

namespace certree {
namespace {

bool beats(const Candidate& one, const Candidate& other, double margin) {
  if (one.loss == Candidate::kNever) return false;
  if (!(std::abs(one.loss - other.loss) <= margin)) return one.loss < other.loss;
  if (std::abs(one.floor - other.floor) > margin) return one.floor < other.floor;
  return std::tie(one.cut.feature, one.cut.left.end) <
         std::tie(other.cut.feature, other.cut.left.end);
}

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

  // Calls `visit` with each legal cut of a column and its sides.
  void scan(Feature feature, auto visit) const {
    const Row* rows = sample_.column(feature);
    const Rank* ranks = sample_.ranks_of(feature);
    const auto [begin, end] = node_.range;
    if (ranks[rows[begin]] == ranks[rows[end - 1]]) return;
    Side left = none_, right = all_;
    for (Range range{begin, begin}; range.end < end;) {
      for (const Rank rank = ranks[rows[range.end]];
           range.end < end && ranks[rows[range.end]] == rank; ++range.end) {
        left.add(rows[range.end], 1);
        right.add(rows[range.end], -1);
      }
      // Beside far heavier rows, a side's weight can be lost to rounding.
      if (std::min(range.size(), end - begin - range.size()) >= search_.min_leaf_ &&
          std::min(left.weight(), right.weight()) > 0) {
        visit(Cut{feature, range}, left, right);
      }
      for (; sample_.by_level[feature] && range.begin < range.end; ++range.begin) {
        left.add(rows[range.begin], -1);
        right.add(rows[range.begin], 1);
      }
    }
  }

  // First the node's most promising cut; then, in each gap between the solved cuts of a column,
  // the most promising and the middle one by turns, which keeps the rounds few.
  void ask() {
    Candidate first;
    for (Feature feature = 0; feature < sample_.features(); ++feature) {
      if (!beats(node_.columns[feature].least, node_.best, node_.margin)) continue;
      chosen_.clear();
      bound(feature, [&](const Candidate& most_promising, const Cut& middle) {
        if (search_.round_ > 0) {
          chosen_.push_back(search_.round_ % 2 ? most_promising.cut : middle);
        } else if (beats(most_promising, first, node_.margin)) {
          first = most_promising;
        }
      });
      pose_chosen();
    }
    if (first.cut.feature < 0) return;
    if (search_.excess_ == Excess::kZero) {
      node_.best = first;
    } else {
      chosen_ = {first.cut};
      pose_chosen();
    }
  }

 private:
  // Calls `choose` for each gap that has a cut which could still win.
  void bound(Feature feature, auto choose) {
    ColumnState& column = node_.columns[feature];
    column.least = {{feature, {}}};
    Candidate most_promising;
    open_.clear();
    const auto end_gap = [&] {
      if (!open_.empty()) choose(most_promising, Cut{feature, open_[open_.size() / 2]});
      open_.clear();
      most_promising = {};
    };

    const Solved* before = nullptr;
    auto next = column.solved.begin();
    scan(feature, [&](Cut cut, const Side& left, const Side& right) {
      const Solved* after = next == column.solved.end() ? nullptr : &*next;
      if (after && after->cut.left.end == cut.left.end) {
        before = &*next++;
        return end_gap();
      }
      const double floors[] = {left.floor(), right.floor()};
      Candidate candidate{cut, floors[0] + floors[1], floors[0] + floors[1]};
      if (!beats(candidate, node_.best, node_.margin)) return;
      if (search_.excess_ != Excess::kZero) {
        const bool nests = !sample_.by_level[feature];
        candidate.loss = least_loss(left, floors[0], before, after, 0, nests) +
                         least_loss(right, floors[1], after, before, 1, nests);
        if (!beats(candidate, node_.best, node_.margin)) return;
      }
      open_.push_back(cut.left);
      if (beats(candidate, most_promising, node_.margin)) most_promising = candidate;
      column.least.loss = std::min(column.least.loss, candidate.loss);
      column.least.floor = std::min(column.least.floor, candidate.floor);
    });
    end_gap();
  }

  // From the node and from the same side of the solved cuts on either hand.
  double least_loss(const Side& side, double floor, const Solved* smaller, const Solved* larger,
                    std::size_t is_right, bool nests) {
    double excess = 0;
    if (search_.excess_ != Excess::kUnknown) {
      side.centre(scratch_.data());
      excess = search_.least_excess(scratch_.data(), index_);
      for (const Solved* other : {smaller, larger}) {
        if (!other) continue;
        excess = std::max(excess, search_.least_excess(scratch_.data(), other->side + is_right));
      }
    }
    const double least = floor + side.weight() * excess;
    if (!smaller || !nests) return least;
    // Adding rows never lowers a leaf's least loss.
    const std::size_t known = smaller->side + is_right;
    return std::max(least,
                    search_.floors_[known] + search_.weights_[known] * search_.excesses_[known]);
  }

  // The chosen cuts are of one column, in order.
  void pose_chosen() {
    if (chosen_.empty()) return;
    auto next = chosen_.begin();
    scan(next->feature, [&](Cut cut, const Side& left, const Side& right) {
      if (next == chosen_.end() || next->left.end != cut.left.end) return;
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
  std::vector<Cut> chosen_;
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

double CutSearch::least_excess(const double* centre, std::size_t solved_side) const {
  const double excess = excesses_[solved_side];
  if (!(excess > 0)) return 0;
  const std::size_t width = sample_.width(), start = solved_side * width;
  double sum = 0;
  for (std::size_t target = 0; target < width; ++target) {
    const double move = centre[target] - centres_[start + target];
    // A Poisson slope is minus infinity at a mean of zero.
    if (move != 0) sum += move * (excess_ == Excess::kConvex ? slopes_[start + target] : move);
  }
  if (excess_ == Excess::kConvex) return std::max(0.0, excess + sum);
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
    node.columns.resize(features);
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
    if (const Candidate solved{cut, floor + more, floor}; beats(solved, node.best, node.margin)) {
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
    const auto is_open = [&](const ColumnState& one) {
      return beats(one.least, node.best, node.margin);
    };
    if (std::ranges::none_of(node.columns, is_open)) continue;
    with_side([&]<typename Side> { Scanner<Side>(*this, index).ask(); });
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
      scanner.scan(feature, [&](Cut cut, const Side& left, const Side& right) {
        const double floor = left.floor() + right.floor();
        all.push_back({cut, floor, floor});
      });
    }
  });
  return all;
}

}  // namespace certree
