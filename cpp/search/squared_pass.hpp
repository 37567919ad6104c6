#pragma once

#include "objectives/squared_scanner.hpp"
#include "search/pass.hpp"
#include "search/squared_stumps.hpp"

namespace certree {

// Its passes yield whole trees.
inline Tree complete(const SquaredError&, const Subset&, const Tree& sketch) { return sketch; }

// The kernel gives bounds only. Each cut that they leave open is then solved by itself.
class SquaredPass : public Pass {
 public:
  using Objective = SquaredError;

  SquaredPass(const Objective& objective, StopSignal& stop)
      : Pass(objective.split_cost, stop),
        objective_(objective),
        scanner_(objective),
        stumps_(objective, stop),
        position_of_row_(objective.data.rows_and_ghosts()) {}

  void start(const Subset& subset, const Objective::Summary& summary, Cost cutoff);
  bool solve(Feature root, std::span<const LeftSide> cuts, std::span<const Feature> children,
             std::vector<LaneCosts>& stump_bounds);

 private:
  void solve_cut(Feature root, int slot, const LeftSide& cut, std::vector<LaneCosts>& stump_bounds);
  Tree solve_side(int lane, const LeftSide& cut, bool with_ghosts,
                  std::vector<LaneCosts>& stump_bounds);
  Column side_of(Feature feature, int lane, const LeftSide& cut, bool with_ghosts);

  const Objective& objective_;
  SquaredScanner scanner_;
  SquaredStumps stumps_;
  std::vector<Row> position_of_row_;  // in the root's column
  std::vector<Entry> side_;
};

}  // namespace certree
