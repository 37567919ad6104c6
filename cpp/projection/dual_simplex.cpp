#include "projection/dual_simplex.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "projection/direct.hpp"

namespace certree {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Slopes run from -1 to 1, so a point of the face loses at most this much more than the best, for
// each unit that it lies from it.
constexpr double kPriceTolerance = 1e-11;
constexpr double kLeastPivot = 1e-9;
constexpr std::size_t kMostPivotsPerVariable = 50;
constexpr double kNoCost[] = {0};

}  // namespace

double DualSimplex::Variable::slope(std::ptrdiff_t piece) const {
  return piece < 0 ? -kInfinity : piece >= pieces() ? kInfinity : slopes[piece];
}

// With no price on any row, each target rests at its median, or at the bound that is nearest to it.
void DualSimplex::start(std::span<const AbsoluteCost> costs, const Polytope& polytope) {
  variables_.clear(), basic_.clear(), resting_.clear(), scales_.clear();
  for (const AbsoluteCost& cost : costs) {
    const std::size_t i = resting_.emplace_back(variables_.size());
    const std::size_t first = cost.piece_at(polytope.lower[i]);
    const std::size_t count = std::max(cost.piece_at(polytope.upper[i]), first) - first;
    Variable& one = variables_.emplace_back(Variable{cost.kinks.subspan(first, count),
                                                     cost.slopes.subspan(first, count + 1),
                                                     polytope.lower[i], polytope.upper[i]});
    one.at = std::ranges::lower_bound(one.slopes, 0.0) - one.slopes.begin();
  }
  tableau_.assign(polytope.matrix.begin(), polytope.matrix.end());
  for (std::size_t i = costs.size(); i < polytope.lower.size(); ++i) {
    const auto row = std::span(tableau_).subspan(basic_.size() * costs.size(), costs.size());
    double& scale = scales_.emplace_back(std::numeric_limits<double>::min());
    for (const double one : row) scale = std::max(scale, std::abs(one));
    for (double& one : row) one /= scale;
    basic_.push_back(i);
    variables_.push_back({{}, kNoCost, polytope.lower[i] / scale, polytope.upper[i] / scale});
  }
}

bool DualSimplex::find_face(std::span<const AbsoluteCost> costs, const Polytope& polytope,
                            double* lower, double* upper) {
  start(costs, polytope);
  const std::size_t width = costs.size();
  for (std::size_t pivots = 0;; ++pivots) {
    // The basic variable that is farthest outside its piece is mended first.
    std::size_t worst = 0;
    double widest = 0;
    for (std::size_t line = 0; line < basic_.size(); ++line) {
      double value = 0, size = 0;
      for (std::size_t column = 0; column < width; ++column) {
        const Variable& resting = variables_[resting_[column]];
        const double term = tableau_[line * width + column] * resting.end(resting.at);
        value += term, size += std::abs(term);
      }
      const Variable& own = variables_[basic_[line]];
      const double gap = value - std::min(std::max(value, own.end(own.at)), own.end(own.at + 1));
      if (std::abs(gap) > std::max(std::abs(widest), kRounding / 4 * size))
        worst = line, widest = gap;
    }
    if (widest == 0) break;
    if (pivots > kMostPivotsPerVariable * variables_.size() || !mend(worst, widest)) return false;
  }

  // The targets' prices are worked out anew from the rows', so no error of the tableau enters them.
  for (std::size_t i = 0; i < width; ++i) variables_[i].price = 0;
  for (std::size_t row = 0; row < basic_.size(); ++row) {
    const double price = variables_[width + row].price;
    for (std::size_t i = 0; i < width; ++i) {
      variables_[i].price -= price * (polytope.matrix[row * width + i] / scales_[row]);
    }
  }
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    Variable& one = variables_[i];
    one.lower = polytope.lower[i], one.upper = polytope.upper[i];
    const auto first = std::ranges::lower_bound(one.slopes, one.price - kPriceTolerance);
    const auto last = std::ranges::upper_bound(one.slopes, one.price + kPriceTolerance);
    lower[i] = one.end(first - one.slopes.begin()), upper[i] = one.end(last - one.slopes.begin());
    if (!(lower[i] <= upper[i] && lower[i] < kInfinity && upper[i] > -kInfinity)) return false;
  }
  return true;
}

// Moves the price of a basic variable that lies `gap` past its piece. The resting variables' prices
// follow, and each variable crosses a piece whenever its price reaches that piece's slope. Every
// crossing narrows the gap. The variable whose crossing closes it stays on its piece, as the basic.
bool DualSimplex::mend(std::size_t line, double gap) {
  const std::size_t width = resting_.size();
  const double direction = gap > 0 ? 1 : -1;
  variables_[basic_[line]].at += gap > 0;
  const auto variable = [&](std::size_t column) -> Variable& {
    return variables_[column < width ? resting_[column] : basic_[line]];
  };
  const auto rate = [&](std::size_t column) {
    return column < width ? -direction * tableau_[line * width + column] : direction;
  };
  for (gap = std::abs(gap);;) {
    std::size_t next = 0;
    double step = kInfinity;
    for (std::size_t column = 0; column <= width; ++column) {
      if (std::abs(rate(column)) < kLeastPivot) continue;
      const Variable& one = variable(column);
      const double needed = (one.slope(one.at - (rate(column) < 0)) - one.price) / rate(column);
      if (needed < step) next = column, step = needed;
    }
    if (step == kInfinity) return false;
    Variable& crossing = variable(next);
    const std::ptrdiff_t piece = crossing.at - (rate(next) < 0);
    const double closed = std::abs(rate(next)) * (crossing.end(piece + 1) - crossing.end(piece));
    // What is left of the gap may be only rounding, with no further piece to take it up.
    const double size = std::abs(rate(next) * crossing.end(crossing.at));
    if (closed + kRounding / 4 * (closed + size) < gap) {
      gap -= closed;
      crossing.at += rate(next) < 0 ? -1 : 1;
      continue;
    }
    for (std::size_t column = 0; column <= width; ++column) {
      variable(column).price += step * rate(column);
    }
    crossing.at = piece, crossing.price = crossing.slope(piece);
    if (next < width) pivot(line, next);
    return true;
  }
}

void DualSimplex::pivot(std::size_t line, std::size_t column) {
  const std::size_t width = resting_.size();
  double* const own = &tableau_[line * width];
  const double divisor = -std::exchange(own[column], -1);
  for (std::size_t i = 0; i < width; ++i) own[i] /= divisor;
  for (std::size_t other = 0; other < basic_.size(); ++other) {
    if (other == line) continue;
    double* const entries = &tableau_[other * width];
    const double multiple = std::exchange(entries[column], 0);
    for (std::size_t i = 0; multiple != 0 && i < width; ++i) entries[i] += multiple * own[i];
  }
  std::swap(basic_[line], resting_[column]);
}

}  // namespace certree
