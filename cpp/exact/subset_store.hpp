#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <vector>

#include "core/row_set.hpp"
#include "core/solution.hpp"

namespace certree {

// What searches have found out about sets of rows, shared by the threads of one fit. Different
// orders of the same splits lead to the same rows, which then need solving only once.
//
// Keys are compared in full, so a collision of hashes costs only time. So does eviction: a part of
// the store keeps two generations, and drops the older one when the newer has half of its memory.
class SubsetStore {
 public:
  struct Key {
    const RowSet* rows;
    int depth, leaves;
    std::uint64_t hash;
  };
  struct Finding {
    Cost bound = 0;
    Tree best;  // null unless it is proven optimal
  };

  // Tests use few `hash_bits`, so that hashes collide.
  SubsetStore(std::size_t most_bytes, int hash_bits);

  Key key(const RowSet& rows, int depth, int leaves) const;
  Finding find(const Key& key);
  void add(const Key& key, const Finding& finding);

  std::size_t bytes();
  std::uint64_t evictions();

 private:
  // A hash table with open addressing. Nothing is removed from it.
  class Generation {
   public:
    Finding* find(const Key& key);
    void insert(const Key& key, const Finding& finding);
    std::size_t size() const { return entries_.size(); }

    std::size_t bytes = 0;

   private:
    struct Slot {
      std::uint32_t hash = 0, entry = 0;  // entries count from 1, so that 0 marks a free slot
    };
    struct Entry {
      int depth, leaves;
      Finding finding;
    };

    void place(Slot slot);

    std::vector<Slot> slots_;
    std::deque<Entry> entries_;
    std::deque<RowSet::Word> words_;  // the entries' rows, one set after another
  };

  // Each part has its own lock, so that threads seldom wait.
  struct Part {
    std::mutex lock;
    Generation newer, older;
    std::uint64_t evictions = 0;
  };
  static constexpr std::size_t kParts = 16;

  Part& part_of(const Key& key) { return parts_[(key.hash >> 32) % kParts]; }

  const std::size_t generation_bytes_;
  const std::uint64_t hash_mask_;
  std::array<Part, kParts> parts_;
};

}  // namespace certree
