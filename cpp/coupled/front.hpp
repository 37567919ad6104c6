#pragma once

#include <span>
#include <unordered_map>

#include "coupled/subtree.hpp"

namespace certree {

// The range in which one entry of a whole tree's usage must lie. Python fills these.
struct UsageLimit {
  static constexpr std::int64_t kOneSided = -1;

  std::int64_t low, high;
  // `high - low` if both ends can bind, or `kOneSided` if less is never worse. With 0, only equal
  // usages are compared.
  std::int64_t window;
  std::int64_t floor;  // a usage below this is worth no more than this one, and is raised to it
};

// The ratios usage[first] / usage[first + 1], usage[first + 2] / usage[first + 3] and so on to the
// last entry may differ by `most` at most. 0 / 0 counts as 0.
struct RatioGap {
  std::size_t first;
  double most;

  bool allows(const Usage& usage) const;
};

// What all the fronts of one search share.
struct FrontRules {
  std::span<const UsageLimit> limits;
  RatioGap ratio_gap;
  bool counts_leaves;
  // A tree that meets the requirements costs at least its relaxed cost plus this.
  Cost offset;
  Cost least_saving;  // by which a subtree must beat the best one, to be worth finding
  std::size_t most_subtrees;
};

// The subtrees of one node that can still be a part of a better tree.
class Front {
 public:
  enum Keeps {
    kBestTree,     // at the root
    kUndominated,  // where the rest of the tree sees only a subtree's cost, usage and size
    kAll,          // below a split that orders its two sides, where the subtree's form counts too
  };

  // `ranges` are the limits, widened by all that the rows outside this node could add or take.
  Front(const FrontRules& rules, Keeps keeps, Cost budget, std::vector<UsageLimit> ranges)
      : rules_(rules), keeps_(keeps), budget_(budget), ranges_(std::move(ranges)) {}

  // A subtree is of use only if its relaxed cost is below this. It falls as better ones come.
  Cost budget() const { return budget_; }
  bool keeps_all() const { return keeps_ == kAll; }
  // If so, it takes no more subtrees, and some that were of use may be lacking.
  bool is_full() const { return size_ > rules_.most_subtrees; }

  // Reads only the subtree's figures, so that its sides need not be copied before it is admitted.
  bool admits(const Subtree& subtree);
  void add(SubtreePointer subtree);
  std::vector<SubtreePointer> by_relaxed_cost() const;

 private:
  // Subtrees of rising usage and falling cost, so that none is worse than another in both.
  class Staircase {
   public:
    bool dominates(std::int64_t usage, Cost cost) const;
    // Returns by how many entries it has grown.
    std::ptrdiff_t add(std::int64_t usage, const SubtreePointer& subtree);
    void append_to(std::vector<SubtreePointer>& subtrees) const;

   private:
    struct Stair {
      std::int64_t usage;
      Cost cost;
      SubtreePointer subtree;
    };
    std::vector<Stair> stairs_;
  };
  // The subtrees that agree in size and in all but the last usage, with that one in one window.
  // Every range of the window's width that holds a usage also holds all the cell's lower or all its
  // higher ones. So a subtree is dominated if one of each is no costlier.
  struct Cell {
    Staircase by_lowest, by_highest;
  };
  struct KeyHash {
    std::size_t operator()(const Usage& key) const;
  };

  bool keeps_one() const;
  bool is_two_sided() const;
  const Usage& key_of(const Subtree& subtree);

  const FrontRules& rules_;
  const Keeps keeps_;
  Cost budget_;
  const std::vector<UsageLimit> ranges_;
  std::vector<SubtreePointer> listed_;
  std::unordered_map<Usage, Cell, KeyHash> cells_;
  std::size_t size_ = 0;
  Usage key_;
};

}  // namespace certree
