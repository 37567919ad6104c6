#include "objectives/misclassification/pair_floor.hpp"

#include <utility>

namespace certree {

// Takes as much of the amount as all these stretches have room for, and returns that much.
Cost PairFloor::take_room(std::span<const std::uint64_t> stretches, Cost amount) {
  const auto for_each_stretch = [&](auto visit) {
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      for (auto word = stretches[i]; word; word &= word - 1) visit(i, std::countr_zero(word));
    }
  };
  for_each_stretch([&](std::size_t i, int bit) { amount = std::min(amount, room_[64 * i + bit]); });
  for_each_stretch([&](std::size_t i, int bit) {
    is_full_[i] |= std::uint64_t{(room_[64 * i + bit] -= amount) == 0} << bit;
  });
  return amount;
}

Cost PairFloor::bound(NodeRows& rows, const ClassSummary& summary, Shape shape, Cost cutoff) {
  if (objective_.split_cost == 0 || shape.depth() < objective_.shortcuts.depth_to_pair) return 0;
  const NearPairs& near = objective_.near_pairs();
  if (near.pairs.empty()) return 0;
  surplus_.resize(near.links.size());
  is_present_.resize(near.pairs.size() / 64 + 1);
  room_.assign(64 * near.words_per_pair, objective_.split_cost);
  is_full_.assign(near.words_per_pair, 0);

  points_.clear();
  for_each_row(rows.set(), rows.set(), RowSet::kBoth, [&](Row row) {
    if (near.share_of[row] == 0) return;
    const std::uint32_t point = near.point_of[row];
    if (surplus_[point] == 0) points_.push_back(point);
    surplus_[point] += near.share_of[row];
  });
  for (const std::uint32_t point : points_) {
    for (const auto [pair, other_point] : near.links[point]) {
      is_present_[pair / 64] |= std::uint64_t{surplus_[other_point] > 0} << pair % 64;
    }
  }

  // The nearest pairs use up the least room, so each in turn takes as much as it can.
  Cost bound = summary.unavoidable;
  for (std::size_t i = 0; i < is_present_.size(); ++i) {
    for (auto word = std::exchange(is_present_[i], 0); word && bound < cutoff; word &= word - 1) {
      const std::size_t place = 64 * i + std::countr_zero(word);
      const NearPairs::Pair& pair = near.pairs[place];
      const std::span stretches(&near.stretches[place * is_full_.size()], is_full_.size());
      Cost amount = std::min(surplus_[pair.points[0]], surplus_[pair.points[1]]);
      std::uint64_t blocked = amount == 0;
      for (std::size_t k = 0; k < stretches.size(); ++k) blocked |= stretches[k] & is_full_[k];
      if (blocked) continue;
      amount = take_room(stretches, amount);
      for (const std::uint32_t point : pair.points) surplus_[point] -= amount;
      bound += amount;
    }
  }
  for (const std::uint32_t point : points_) surplus_[point] = 0;
  return bound;
}

}  // namespace certree
