#include "core/binary_tests.hpp"

#include <unordered_map>

namespace certree {

BinaryTests::BinaryTests(const Dataset& data) {
  RowSet all(data), right;
  all.fill(data, [](Row) { return true; });
  std::unordered_multimap<std::uint64_t, std::uint32_t> by_hash;
  const auto place_of = [&](Test test) {
    right.assign(all, test.left, RowSet::kFirstOnly);
    const std::uint64_t hash = test.left.hash() + right.hash();
    for (auto [seen, end] = by_hash.equal_range(hash); seen != end; ++seen) {
      const RowSet& other = distinct_[seen->second].left;
      if (other == test.left || other == right) return seen->second;
    }
    distinct_.push_back(std::move(test));
    return by_hash.emplace(hash, distinct_.size() - 1)->second;
  };

  for (Feature feature = 0; feature < data.features(); ++feature) {
    const auto ranks = data.ranks(feature);
    const bool by_level = data.by_level(feature);
    cuts_.push_back(std::ranges::max(ranks) + by_level);
    all_cuts_ += cuts_[feature];
    covers_all_ &= covers(feature);
    for (Rank rank = 0; covers(feature) && rank < cuts_[feature]; ++rank) {
      const Rank lowest = by_level ? rank : 0;
      RowSet left(data);
      left.fill(data, [=](Row row) { return ranks[row] - lowest <= rank - lowest; });
      tests_.push_back(place_of({{feature, rank}, std::move(left)}));
    }
    starts_.push_back(std::uint32_t(tests_.size()));
  }
}

std::vector<Cost> BinaryTests::least_by_test(std::span<const Cost> by_feature) const {
  std::vector<Cost> by_test(distinct_.size(), kUnreachable);
  for (Feature feature = 0; feature < std::ssize(by_feature); ++feature) {
    for (const std::uint32_t test : tests_of(feature)) {
      by_test[test] = std::min(by_test[test], by_feature[feature]);
    }
  }
  return by_test;
}

void BinaryTests::raise_by_feature(std::span<const Cost> by_test,
                                   std::span<Cost> by_feature) const {
  for (Feature feature = 0; feature < std::ssize(by_feature); ++feature) {
    Cost least = covers(feature) ? kUnreachable : 0;
    for (const std::uint32_t test : tests_of(feature)) least = std::min(least, by_test[test]);
    by_feature[feature] = std::max(by_feature[feature], least);
  }
}

}  // namespace certree
