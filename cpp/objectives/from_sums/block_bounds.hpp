#pragma once

// For each formula, the least that a stump can lose if its cut lies in a block of a column, from
// the sums at the block's two ends alone. Only the kernel includes this.
//
// Each vector lane is one set of rows. Of its weight N, a cut has L below it and R above. Of a
// class's weight n, it has c below. Within a block, each c lies between its values at the ends.

#include "core/lanes.hpp"

namespace certree {
namespace {

using Floats = Lanes<float>::Part;
using Ints = Lanes<std::int32_t>::Part;

inline Floats as_floats(Ints values) { return __builtin_convertvector(values, Floats); }
inline Floats max(Floats a, Floats b) { return a > b ? a : b; }
inline Floats min(Floats a, Floats b) { return a < b ? a : b; }

// What is known of one class, or of all together: its weight, its weight below the last cut, and
// two figures for a formula's own use.
struct Line {
  Ints total, below;
  Floats first, second;
};

// Of the stumps whose cut is in a block or at its end, and of the one at its end.
struct BlockLosses {
  Floats bound, at_end;
};

// With p = n / N and d = c - p L, a cut saves N sum(d^2) / (2 L R). Each d is linear in c and in
// L - c, so it is extreme where the block's rows of that class come first or last. L R is concave,
// so it is least at an end of the block, and it is at least |d| (N - |d|), as |d| <= min(L, R).
template <bool kIsFine>
struct BrierBounds {
  // Each d is off by a few roundings of n, and a saving by less than three times that.
  BrierBounds(std::uint32_t classes, std::int32_t weight)
      : slack(float(weight) * float(classes + 32) * 0x1p-24f) {}

  // `lines` has the classes, and then their total. Returns the loss of one leaf.
  Floats begin(Line* lines, std::uint32_t classes) const {
    Line& all = lines[classes];
    const Floats weight = max(as_floats(all.total), Floats{} + 1);
    Floats leaf{};
    for (Line* line = lines; line != &all; ++line) {
      line->first = as_floats(line->total) / weight;
      line->second = as_floats(all.total - line->total) / weight;
      leaf += line->first * line->second;
    }
    all.second = classes == 2 ? weight : weight / 2;  // two classes have the same |d|
    return all.first = leaf * weight / 2;
  }

  // `sum_of` gives each class's weight below the block's end, and `below` their total.
  BlockLosses advance(Line* lines, std::uint32_t classes, auto sum_of, Ints below,
                      bool has_cuts) const {
    Line& all = lines[classes];
    const auto product_at = [&](Ints cut) {
      return max(as_floats(cut) * as_floats(all.total - cut), Floats{} + 1);
    };
    const Floats product = product_at(below), least_product = min(product, product_at(all.below));
    // This floor also keeps a d that is mere rounding error from saving much.
    const auto product_for = [&](Floats d) { return d * (as_floats(all.total) - d); };
    Floats squares{}, largest{}, most_saved{};
    for (std::uint32_t k = 0; k < (classes == 2 ? 1 : classes); ++k) {
      Line& line = lines[k];
      const Ints sum = sum_of(k);
      const Floats own = line.second * as_floats(sum), others = line.first * as_floats(below - sum);
      squares += (own - others) * (own - others);
      largest = max(largest, max(own - others, others - own));
      if (has_cuts) {
        const Floats d = max(own - line.first * as_floats(all.below - line.below),
                             others - line.second * as_floats(line.below));
        most_saved += d * d / max(least_product, product_for(d));
      }
      line.below = sum;
    }
    all.below = below;
    const Floats saved =
        kIsFine || !has_cuts ? squares / max(product, product_for(largest)) : most_saved;
    return {all.first - all.second * (has_cuts ? most_saved : saved),
            all.first - all.second * saved};
  }

  const float slack;
};

// With t(x) = x log x, a stump loses t(L) + t(R) - sum(t(c) + t(n - c)). By Gibbs' inequality,
// t(L) + t(R) >= L log M + R log(N - M) for any M, here the middle of the block. That leaves a sum
// of concave terms, each of one class's c, and so least at one end of the block.
template <bool kIsFine>
struct LogLossBounds {
  // Logarithms are taken of shares of the whole weight, or a little more, which cancels out. Then
  // the terms of each sign add up to at most the weight times log2(classes) + 3.
  LogLossBounds(std::uint32_t classes, std::int32_t weight)
      : slack(float(weight) *
              (2 * kLogError + float(classes + 8) * 0x1p-23f * float(35 - __builtin_clz(classes)))),
        origin_(kRootOfHalf + ((32 - __builtin_clz(std::uint32_t(weight) | 1)) << 23)) {}

  Floats begin(Line* lines, std::uint32_t classes) const {
    Floats leaf = term(lines[classes].total);
    for (std::uint32_t k = 0; k < classes; ++k) leaf -= lines[k].first = term(lines[k].total);
    return leaf * kLogOfTwo;
  }

  BlockLosses advance(Line* lines, std::uint32_t classes, auto sum_of, Ints below,
                      bool has_cuts) const {
    Line& all = lines[classes];
    const Ints above = all.total - below, start = has_cuts ? all.below : below;
    const Floats log_below = log2((as_floats(start) + as_floats(below)) / 2);
    const Floats log_above = log2((as_floats(all.total - start) + as_floats(above)) / 2);
    Floats bound{}, terms{};
    for (std::uint32_t k = 0; k < classes; ++k) {
      Line& line = lines[k];
      const auto part_at = [&](Ints sum, Floats own_terms) {
        return as_floats(sum) * log_below + as_floats(line.total - sum) * log_above - own_terms;
      };
      const Ints sum = sum_of(k);
      const Floats own_terms = term(sum) + term(line.total - sum), part = part_at(sum, own_terms);
      bound += has_cuts ? min(part, part_at(line.below, line.first)) : part;
      terms += line.first = own_terms;
      line.below = sum;
    }
    all.below = below;
    const Floats at_end = kIsFine && has_cuts ? term(below) + term(above) - terms : bound;
    return {bound * kLogOfTwo, at_end * kLogOfTwo};
  }

  const float slack;

 private:
  static constexpr float kLogOfTwo = 0.693147181f, kLogError = kIsFine ? 5e-7f : 1.03e-4f;
  static constexpr std::int32_t kRootOfHalf = 0x3F3504F3;  // as the bits of a float

  Floats term(Ints sum) const { return as_floats(sum) * log2(as_floats(sum)); }

  // Writes x as 2^e (1 + f), with 1 + f between the roots of a half and two, and takes log2(1 + f)
  // from a minimax polynomial. It is finite at 0, so that 0 log 0 is 0.
  Floats log2(Floats x) const {
    const Ints bits = Ints(x) - origin_;
    const Floats f = Floats((bits & 0x7FFFFF) + kRootOfHalf) - 1;
    const Floats slope =
        kIsFine ? 1.44269967f +
                      f * (-0.721375883f +
                           f * (0.480465025f +
                                f * (-0.35896185f +
                                     f * (0.297262579f + f * (-0.272697955f + f * 0.170634583f)))))
                : 1.44176066f + f * (-0.72490418f + f * (0.517509401f - f * 0.329629809f));
    return as_floats(bits >> 23) + f * slope;
  }

  const std::int32_t origin_;
};

}  // namespace
}  // namespace certree
