#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "exact/cut_job.hpp"
#include "exact/interval.hpp"

namespace certree {

// The unsolved root cuts of a subset, as a queue of intervals with the lowest bound first. A job
// solves an interval's middle cut and leaves two halves. Whoever runs the jobs holds the best tree
// and supplies the cutoff, which must never rise.
class Frontier {
 public:
  // A side's `by_root` is empty where only its overall bound is known, as at the two ends of a
  // column. Otherwise those ends would take memory quadratic in the features.
  struct SolvedCut {
    Row index;
    Bounds left, right;

    CutBounds overall() const { return {index, left.overall, right.overall}; }
  };
  using CutPointer = std::shared_ptr<const SolvedCut>;

  // The thresholds between two solved ones, or else one level.
  struct PendingCuts {
    Cost bound;
    Cost own_bound = 0;  // without the inherited bound; it breaks ties in the queue
    std::uint64_t id = 0;
    Feature feature;
    int allotment = 0;
    bool covers_later_allotments = false;  // the next one is queued when this one is taken
    CutPointer low = nullptr, high = nullptr;
    Row cut = 0;  // the level, or the threshold in flight
  };

  // Bounds on cuts, from this search and those that it inherited from. Each entry holds by itself,
  // and they may overlap. A level is named by its rank here.
  struct History {
    std::vector<PendingCuts> cuts;
  };

  // `below_root` bounds the trees that are one level shallower, on the whole subset. Cuts are left
  // out if the rows on one side can add no more than `light_side` to a cost.
  Frontier(const ObjectiveBase& objective, const Subset& subset, Shape shape, Cost cutoff,
           const std::vector<Cost>& known_by_root, Bounds below_root, Cost light_side);

  // Empty when nothing is left below the cutoff, apart from what jobs in flight may give back.
  std::optional<CutJob> take(Cost cutoff);
  // A further cut of an interval that is already in flight, for a worker that would otherwise wait.
  // It is one that halving would probably come to; empty if there is no such cut.
  std::optional<CutJob> probe(Cost cutoff);
  // The cut divides its interval, and the other jobs in that interval each keep to their half.
  void report(std::uint64_t job, CutOutcome outcome);
  // The intervals and levels below the cutoff, whether they are waiting or in flight.
  std::size_t count_open(Cost cutoff) const;

  // Bounds over all cuts, whether solved, waiting or in flight.
  Cost lower_bound() const;
  RootSearch result(Tree best) const;
  // The highest bound reported for the two sides of one cut together, which a checkpoint keeps.
  Cost highest_sides_bound() const { return highest_sides_bound_; }

  // For a checkpoint: the cuts below the cutoff or in flight, and by root a bound on all others.
  // An interval with several jobs is listed under the first.
  std::pair<std::vector<PendingCuts>, std::vector<Cost>> pending_cuts(Cost cutoff) const;
  // Restores the state of a frontier over the same subset, whose cutoff was no higher than this
  // one's. Intervals keep their ids, and only the listed ones are still in flight.
  void resume(const std::vector<PendingCuts>& intervals, std::vector<Cost> settled_by_root,
              Cost highest_sides_bound, const std::vector<std::uint64_t>& in_flight);

  // A history needs every solved cut, which is otherwise not kept. To be called before any job.
  void keep_history() { keeps_history_ = true; }
  History history() const;
  // Takes up the history of a search of the same rows and shape, with these features and maybe
  // more. Fewer features never lower a cost, so all its bounds hold, under any cutoff. `earlier`
  // has the number that each feature had there.
  void inherit(const History& history, const std::vector<Feature>& earlier);

 private:
  struct HasHigherBound {
    bool operator()(const PendingCuts& a, const PendingCuts& b) const {
      return std::tie(a.bound, a.own_bound, a.id) > std::tie(b.bound, b.own_bound, b.id);
    }
  };

  // Open cuts of an interval in flight, among which no job has its cut.
  struct Stretch {
    double promise;
    std::uint64_t job;  // one in that interval
    CutRange cuts;

    bool operator<(const Stretch& other) const { return promise < other.promise; }
  };

  static auto interval_of(const PendingCuts& pending) {
    return std::tuple(pending.feature, pending.allotment,
                      pending.low ? pending.low->index : pending.cut);
  }

  Bounds bounds_between(const Bounds& of_subset, const Bounds& of_superset, Cost extra) const;
  void update_bound(PendingCuts& pending) const;
  void add(PendingCuts pending);
  Rank rank_of_level(Feature feature, Row level) const;
  bool fits(const PendingCuts& pending) const;
  CutJob level_job(const PendingCuts& pending, Cost sides_cutoff) const;
  CutJob threshold_job(PendingCuts& pending, std::optional<CutRange> still_open,
                       Cost sides_cutoff) const;

  // These are in frontier_probes.cpp.
  // Sorted by interval, and within one by their age.
  std::vector<const PendingCuts*> jobs_by_interval() const;
  std::vector<const PendingCuts*> intervals_in_flight() const;
  void list_stretches(Cost cutoff);
  void add_stretch(const PendingCuts& pending, CutRange stretch, Cost cutoff);

  // These are in frontier_history.cpp.
  void remember(PendingCuts solved, const CutOutcome& outcome);
  std::vector<const PendingCuts*> inherited_about(const PendingCuts& pending) const;
  std::optional<CutRange> apply_inherited(PendingCuts& pending, Cost cutoff) const;
  void add_inherited_sides(const PendingCuts& pending, CutJob& job) const;

  const Subset& subset_;
  const Shape shape_;
  const Cost split_cost_;
  const bool has_ghosts_;
  const Bounds below_root_;
  std::vector<Cuts> cuts_;
  std::vector<std::vector<LeftSide>> levels_;
  std::vector<PendingCuts> waiting_;                // a heap
  std::map<std::uint64_t, PendingCuts> in_flight_;  // by job
  std::vector<Stretch> stretches_;                  // a heap
  std::optional<Cost> stretches_cutoff_;            // empty while they are out of date
  std::vector<PendingCuts> solved_;
  bool keeps_history_ = false;
  // By feature and, where it is cut by level, by the level's rank.
  std::map<std::pair<Feature, Rank>, std::vector<PendingCuts>> inherited_;
  std::vector<Cost> settled_by_root_;
  Cost highest_sides_bound_ = 0;
  std::uint64_t next_id_ = 0;
};

}  // namespace certree
