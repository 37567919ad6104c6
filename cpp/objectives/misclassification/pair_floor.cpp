#include "objectives/misclassification/pair_floor.hpp"

#include <utility>

namespace certree {

Cost PairFloor::bound(NodeRows& rows, const ClassSummary& summary, Shape shape, Cost cutoff) {
  if (objective_.split_cost == 0 || shape.depth() < objective_.shortcuts.depth_to_pair) return 0;
  const NearPairs& near = objective_.near_pairs();
  if (near.pairs.empty()) return 0;
  surplus_.resize(near.links.size());
  is_present_.resize(near.pairs.size() / 64 + 1);
  room_.assign(near.stretch_count, objective_.split_cost);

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
      const NearPairs::Pair& pair = near.pairs[64 * i + std::countr_zero(word)];
      Cost amount = std::min(surplus_[pair.points[0]], surplus_[pair.points[1]]);
      if (amount == 0) continue;
      const std::span stretches(near.stretches.data() + pair.first_stretch,
                                near.stretches.data() + pair.end_stretch);
      for (const std::uint32_t stretch : stretches) amount = std::min(amount, room_[stretch]);
      if (amount == 0) continue;
      for (const std::uint32_t stretch : stretches) room_[stretch] -= amount;
      for (const std::uint32_t point : pair.points) surplus_[point] -= amount;
      bound += amount;
    }
  }
  for (const std::uint32_t point : points_) surplus_[point] = 0;
  return bound;
}

}  // namespace certree
