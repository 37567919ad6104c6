#include "exact/subset_store.hpp"

#include <utility>

namespace certree {
namespace {

// An entry, its share of a table that is at least a quarter full and is copied as it grows, and the
// allocator's own records. Each word of its rows takes a tenth more than its size.
constexpr std::size_t kEntryBytes = 88, kWordBytes = 9;
constexpr std::size_t kNodeBytes = sizeof(Node) + 32;

// Trees share subtrees, so this counts some nodes more than once.
std::size_t bytes_of(const Tree& tree) { return tree ? (2 * tree->leaves - 1) * kNodeBytes : 0; }

}  // namespace

SubsetStore::SubsetStore(std::size_t most_bytes, int hash_bits)
    : generation_bytes_(most_bytes / kParts / 2),
      hash_mask_(hash_bits < 64 ? (std::uint64_t{1} << hash_bits) - 1 : UINT64_MAX) {}

SubsetStore::Key SubsetStore::key(const RowSet& rows, int depth, int leaves) const {
  const std::uint64_t shape = std::uint64_t(depth) * 0xC2B2AE3D27D4EB4F + std::uint64_t(leaves);
  return {&rows, depth, leaves, (rows.hash() + shape * 0x9E3779B97F4A7C15) & hash_mask_};
}

SubsetStore::Finding SubsetStore::find(const Key& key) {
  Part& part = part_of(key);
  const std::lock_guard guard(part.lock);
  const Finding* found = part.newer.find(key);
  if (!found) found = part.older.find(key);
  return found ? *found : Finding{};
}

void SubsetStore::add(const Key& key, const Finding& finding) {
  const std::size_t bytes =
      kEntryBytes + kWordBytes * key.rows->words().size() + bytes_of(finding.best);
  if (bytes > generation_bytes_) return;
  Part& part = part_of(key);
  const std::lock_guard guard(part.lock);
  if (part.newer.bytes + bytes > generation_bytes_) {
    part.evictions += part.older.size();
    part.older = std::exchange(part.newer, {});
  }
  if (Finding* const held = part.newer.find(key)) {
    held->bound = std::max(held->bound, finding.bound);
    if (!held->best) part.newer.bytes += bytes_of(held->best = finding.best);
  } else {
    part.newer.insert(key, finding);
    part.newer.bytes += bytes;
  }
}

std::size_t SubsetStore::bytes() {
  std::size_t sum = 0;
  for (Part& part : parts_) {
    const std::lock_guard guard(part.lock);
    sum += part.newer.bytes + part.older.bytes;
  }
  return sum;
}

std::uint64_t SubsetStore::evictions() {
  std::uint64_t sum = 0;
  for (Part& part : parts_) {
    const std::lock_guard guard(part.lock);
    sum += part.evictions;
  }
  return sum;
}

SubsetStore::Finding* SubsetStore::Generation::find(const Key& key) {
  if (slots_.empty()) return nullptr;
  const auto words = key.rows->words();
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = std::uint32_t(key.hash) & mask; slots_[at].entry; at = (at + 1) & mask) {
    if (slots_[at].hash != std::uint32_t(key.hash)) continue;
    const std::size_t index = slots_[at].entry - 1;
    Entry& entry = entries_[index];
    if (entry.depth == key.depth && entry.leaves == key.leaves &&
        std::equal(words.data(), words.data() + words.size(),
                   words_.begin() + std::ptrdiff_t(index * words.size()))) {
      return &entry.finding;
    }
  }
  return nullptr;
}

void SubsetStore::Generation::insert(const Key& key, const Finding& finding) {
  if (2 * entries_.size() >= slots_.size()) {
    const std::size_t size = std::max<std::size_t>(64, 2 * slots_.size());
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.entry) place(slot);
    }
  }
  const auto words = key.rows->words();
  words_.insert(words_.end(), words.data(), words.data() + words.size());
  entries_.push_back({key.depth, key.leaves, finding});
  place({std::uint32_t(key.hash), std::uint32_t(entries_.size())});
}

void SubsetStore::Generation::place(Slot slot) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = slot.hash & mask;
  while (slots_[at].entry) at = (at + 1) & mask;
  slots_[at] = slot;
}

}  // namespace certree
