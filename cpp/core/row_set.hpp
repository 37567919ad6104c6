#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/dataset.hpp"

namespace certree {

// A set of a table's rows and ghosts, with one bit for each.
class RowSet {
 public:
  using Word = std::uint64_t;
  static constexpr Row kWordBits = 64;

  RowSet() = default;
  explicit RowSet(const Dataset& data) : words_((data.rows_and_ghosts() - 1) / kWordBits + 1) {}

  std::span<const Word> words() const { return words_; }
  bool operator==(const RowSet&) const = default;

  bool contains(Row row) const { return words_[row / kWordBits] >> row % kWordBits & 1; }
  void insert(Row row) { words_[row / kWordBits] |= Word{1} << row % kWordBits; }
  void clear() { std::ranges::fill(words_, 0); }
  // Adds each row that passes a test, and its ghost.
  void fill(const Dataset& data, auto passes) {
    for (Row first = 0; first < data.rows_and_ghosts(); first += kWordBits) {
      Word word = 0;
      for (Row row = std::min(first + kWordBits, data.rows_and_ghosts()); row-- > first;) {
        word = 2 * word + passes(data.real(row));
      }
      words_[first / kWordBits] |= word;
    }
  }

  // Makes this the set whose words are `combine` of the words of two others.
  void assign(const RowSet& a, const RowSet& b, auto combine) {
    words_.resize(a.words_.size());
    std::ranges::transform(a.words_, b.words_, words_.begin(), combine);
  }
  static constexpr auto kBoth = [](Word a, Word b) { return a & b; };
  static constexpr auto kEither = [](Word a, Word b) { return a | b; };
  static constexpr auto kFirstOnly = [](Word a, Word b) { return a & ~b; };

  // The size of such a set, and a visit to each of its rows, without making it.
  friend Row count(const RowSet& a, const RowSet& b, auto combine) {
    Row size = 0;
    for (std::size_t i = 0; i < a.words_.size(); ++i) {
      size += std::popcount(combine(a.words_[i], b.words_[i]));
    }
    return size;
  }
  friend void for_each_row(const RowSet& a, const RowSet& b, auto combine, auto visit) {
    for (std::size_t i = 0; i < a.words_.size(); ++i) {
      for (Word word = combine(a.words_[i], b.words_[i]); word; word &= word - 1) {
        visit(Row(i * kWordBits + std::countr_zero(word)));
      }
    }
  }

  // Each word is scrambled with its place on its own, so that no step waits for the one before.
  std::uint64_t hash() const {
    __extension__ using Product = unsigned __int128;
    Word sum = 0, salt = 0;
    for (const Word word : words_) {
      const Product product = Product(word ^ (salt += 0x9E3779B97F4A7C15)) * 0xD6E8FEB86659FD93;
      sum += Word(product) ^ Word(product >> 64);
    }
    return sum;
  }

 private:
  std::vector<Word> words_;
};

}  // namespace certree
