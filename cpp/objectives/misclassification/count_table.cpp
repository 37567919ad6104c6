#include "objectives/misclassification/count_table.hpp"

#include <cmath>
#include <numeric>

#include "objectives/misclassification/misclassification.hpp"

namespace certree {
namespace {

constexpr std::size_t kFewValues = 4;
constexpr Label kMostClasses = 64;
constexpr Cost kMostWeight = 0x1p29;  // so that sums and their differences fit in 32 bits
// Each binary digit of the weights adds to the rows that are counted, so rounding keeps about
// eight.
constexpr Cost kMeanRoundedWeight = 256;

// The distinct values other than 0, but no more than `most` + 1 of them.
template <typename T>
std::vector<T> distinct_values(std::span<const T> values, std::size_t most) {
  std::vector<T> distinct;
  for (const T value : values) {
    if (value == 0 || std::ranges::count(distinct, value)) continue;
    distinct.push_back(value);
    if (distinct.size() > most) break;
  }
  return distinct;
}

Cost unit_for(const Misclassification& objective) {
  const auto weights = objective.losses.weights;
  const Cost total = std::reduce(weights.begin(), weights.end());
  if (total <= kMostWeight) return 1;
  const std::size_t few = kFewValues * objective.data.classes();
  const bool are_few = distinct_values(weights, few).size() <= few;
  const Cost units = are_few ? kMostWeight : kMeanRoundedWeight * objective.data.rows();
  return std::ldexp(2.0, std::ilogb(total / std::min(units, kMostWeight)));
}

void list_tests(const Misclassification& objective, CountTable& table) {
  const BinaryTests& binary = objective.tests;
  for (const BinaryTests::Test& test : binary.distinct()) table.tests.push_back(test.cut);
  for (Feature feature = 0; feature < objective.data.features(); ++feature) {
    const auto shared = binary.tests_of(feature);
    auto& own = table.tests_of.emplace_back(shared.begin(), shared.end());
    for (Rank rank = 0; !binary.covers(feature) && rank < binary.cuts_of(feature); ++rank) {
      own.push_back(std::uint32_t(table.tests.size()));
      table.tests.push_back({feature, rank});
    }
  }

  const Dataset& data = objective.data;
  const std::size_t stride = table.stride =
      (table.tests.size() / kTestsPerBlock + 1) * kTestsPerBlock;
  table.goes_left.resize(data.rows() * stride / sizeof table.goes_left[0]);
  auto* const bytes = reinterpret_cast<std::uint8_t*>(table.goes_left.data());
  // A few hundred rows at a time, whose lines stay in the cache while every test visits them.
  constexpr Row kRowsAtOnce = 256;
  for (Row first = 0; first < data.rows(); first += kRowsAtOnce) {
    const Row end = std::min(first + kRowsAtOnce, data.rows());
    for (std::size_t test = 0; test < table.tests.size(); ++test) {
      const auto [feature, rank] = table.tests[test];
      const Rank *const ranks = data.ranks(feature).data(), lowest = data.by_level(feature) * rank;
      for (Row row = first; row < end; ++row) {
        bytes[row * stride + test] = ranks[row] - lowest <= rank - lowest;
      }
    }
  }
}

void list_channels(const Misclassification& objective, CountTable& table) {
  const Dataset& data = objective.data;
  std::vector<std::int32_t> values(data.rows_and_ghosts());
  const auto planes_of = [&](auto value_of) {
    for (Row row = 0; row < values.size(); ++row) values[row] = value_of(row);
    return BitPlanes(data, values);
  };
  const Cost per_unit = 1 / (table.unit = unit_for(objective));
  const auto rounded = [&](Cost loss) { return std::int32_t(loss * per_unit); };
  const auto weight_of = [&](Row row) { return rounded(objective.losses.weights[row]); };

  for (Label label = 0; label < data.classes(); ++label) {
    table.channels.push_back(
        planes_of([&](Row row) { return weight_of(row) - rounded(objective.loss(row, label)); }));
  }
  if (objective.has_gain_table()) table.channels.push_back(planes_of(weight_of));
  table.counts_rows = objective.min_leaf > 1 || !table.is_exact();
  if (table.counts_rows) table.channels.push_back(planes_of([](Row) { return 1; }));
  if (table.is_exact()) {
    table.unavoidable.push_back(
        planes_of([&](Row row) { return rounded(objective.losses.unavoidable[row]); }));
  }
}

}  // namespace

BitPlanes::BitPlanes(const Dataset& data, std::span<const std::int32_t> values) {
  std::vector<std::int32_t> multipliers = distinct_values(values, kFewValues);
  const bool by_digit = multipliers.size() > kFewValues;
  if (by_digit) {
    multipliers.clear();
    std::int32_t digits = std::reduce(values.begin(), values.end(), 0, std::bit_or{});
    for (; digits; digits &= digits - 1) multipliers.push_back(digits & -digits);
  }
  for (const std::int32_t multiplier : multipliers) {
    RowSet& rows = planes_.emplace_back(Plane{multiplier, RowSet(data)}).rows;
    for (Row row = 0; row < values.size(); ++row) {
      if (by_digit ? values[row] & multiplier : values[row] == multiplier) rows.insert(row);
    }
  }
}

std::unique_ptr<const CountTable> CountTable::of(const Misclassification& objective) {
  const Dataset& data = objective.data;
  std::size_t tests = objective.tests.distinct().size();
  for (Feature feature = 0; feature < data.features(); ++feature) {
    if (!objective.tests.covers(feature)) tests += objective.tests.cuts_of(feature);
  }
  const std::size_t most_tests = std::size_t{objective.shortcuts.cuts_to_count} * data.features();
  if (tests >= most_tests || data.classes() > kMostClasses) return nullptr;
  auto table = std::make_unique<CountTable>();
  list_tests(objective, *table);
  list_channels(objective, *table);
  return table;
}

}  // namespace certree
