"""The shared C++ code knows no objective, and a new one compiles against it unchanged."""

import re
import subprocess
from pathlib import Path

import pytest

CPP = Path(__file__).parents[2] / "cpp"

# Declares only what the concept demands, and leaves every optional bound at its default.
NEW_OBJECTIVE = """
#include "dilemma/brancher.hpp"
#include "exact/recursive_solver.hpp"
using namespace certree;
struct Minimal : ObjectiveBase {
  static constexpr double kMargin = 0;
  static constexpr bool kGrowsWithRows = true;
  struct Summary { Cost unavoidable; Cost leaf_cost() const; };
  struct Pass : certree::Pass {
    Pass(const Minimal&, StopSignal&);
    void start(const Subset&, const Summary&, Cost);
    bool solve(Feature, std::span<const LeftSide>, std::span<const Feature>,
               std::vector<LaneCosts>&);
  };
  struct Impurity {
    using Sweep = double;
    explicit Impurity(const Minimal&);
    void load(Column), add(Row, Sweep&);
    double clear(), purity(Sweep), base(), weight();
  };
  Summary summarize(Column) const;
  Cost floor(const Summary&, Shape) const;
  RootSearch search_depth_one(const Subset&, const Summary&, Cost, std::vector<Cost>,
                              StopSignal&) const;
  Tree simplify(const Node&, bool) const;
  FlatTree simplify_and_flatten(const Node&, bool) const;
};
template class certree::RecursiveSolver<Minimal>;
template class certree::BrancherBy<Minimal, Minimal::Impurity>;
struct Shrinking : Minimal { static constexpr bool kGrowsWithRows = false; };
static_assert(!Objective<Shrinking>);
"""


@pytest.mark.parametrize("folder", ["core", "exact", "dilemma", "bindings"])
def test_shared_code_includes_no_objective(folder):
    files = list((CPP / folder).iterdir())
    assert files
    assert not [file for file in files if re.search('#include "objectives/', file.read_text())]


def test_the_concept_lists_all_that_the_search_needs():
    command = ["c++", "-std=c++20", "-fsyntax-only", f"-I{CPP}", "-xc++", "-"]
    compiled = subprocess.run(command, input=NEW_OBJECTIVE, text=True, capture_output=True)
    assert compiled.returncode == 0, compiled.stderr
