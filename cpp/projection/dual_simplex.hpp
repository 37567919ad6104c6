#pragma once

#include "projection/absolute_costs.hpp"

namespace certree {

// The points with `lower <= (point, matrix point) <= upper`: first the targets, then the rows.
struct Polytope {
  std::span<const double> matrix;  // one row after another
  std::span<const double> lower, upper;
};

// Makes a leaf's absolute error least within a polytope, by the dual simplex method with long steps
// over the costs' kinks (Fourer, 1985). Each target and each row's total is a variable with a
// price.
//
// The answer is a narrower polytope, the optimal face: each variable is held to where the slope of
// its cost equals its price. By weak duality, any point of that face is optimal, whatever the
// prices are. So a wrong step here can only leave the face empty, which the caller will see.
class DualSimplex {
 public:
  // Writes the face's limits. Returns false if it found no prices, as when the polytope is empty.
  bool find_face(std::span<const AbsoluteCost> costs, const Polytope& polytope, double* lower,
                 double* upper);

 private:
  // A convex cost, cut to the variable's limits. Piece i runs from `end(i)` to `end(i + 1)`.
  struct Variable {
    std::span<const double> kinks, slopes;
    double lower, upper;
    double price = 0;
    std::ptrdiff_t at = 0;  // the piece of a basic variable, or the end at which another rests

    std::ptrdiff_t pieces() const { return std::ssize(slopes); }
    double end(std::ptrdiff_t i) const {
      return i == 0 ? lower : i == pieces() ? upper : kinks[i - 1];
    }
    // Infinite outside the limits.
    double slope(std::ptrdiff_t piece) const;
  };

  void start(std::span<const AbsoluteCost> costs, const Polytope& polytope);
  bool mend(std::size_t line, double gap);
  void pivot(std::size_t line, std::size_t column);

  std::vector<Variable> variables_;
  std::vector<std::size_t> basic_, resting_;
  std::vector<double> tableau_;  // each basic variable as a sum of multiples of the resting ones
  std::vector<double> scales_;   // by row, its largest coefficient
};

}  // namespace certree
