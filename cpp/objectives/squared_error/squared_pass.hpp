#pragma once

#include "exact/pass.hpp"
#include "objectives/squared_error/squared_scanner.hpp"
#include "objectives/squared_error/squared_stumps.hpp"

namespace certree {

// The kernel's sums can cancel and it ignores the rules, so it gives lower bounds only. Each cut
// that they leave open is then solved exactly by `SquaredStumps`.
class SquaredPass : public Pass {
 public:
  SquaredPass(const SquaredError& objective, StopSignal& stop)
      : Pass(objective.split_cost, stop),
        objective_(objective),
        scanner_(objective),
        stumps_(objective, stop),
        position_of_row_(objective.data.rows_and_ghosts()) {}

  void start(const Subset& subset, const SquaredError::Summary& summary, Cost cutoff);
  bool solve(Feature root, std::span<const LeftSide> cuts, std::span<const Feature> children,
             std::vector<LaneCosts>& stump_bounds);

 private:
  void solve_cut(Feature root, int slot, const LeftSide& cut, std::vector<LaneCosts>& stump_bounds);
  Tree solve_side(int lane, const LeftSide& cut, bool with_ghosts,
                  std::vector<LaneCosts>& stump_bounds);
  Column side_of(Feature feature, int lane, const LeftSide& cut, bool with_ghosts);

  const SquaredError& objective_;
  SquaredScanner scanner_;
  SquaredStumps stumps_;
  std::vector<Row> position_of_row_;  // in the root's column
  std::vector<Entry> side_;
};

}  // namespace certree
