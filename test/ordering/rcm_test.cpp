#include <algorithm>
#include <catch2/catch.hpp>
#include <numeric>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include <lacuna/ordering/rcm.hpp>

namespace lc = lacuna;

namespace {

using places = std::set<std::pair<std::size_t, std::size_t>>;

lc::sparsity pattern_of(std::size_t n, const places& entries) {
  lc::sparsity a{n, n, lc::buffer<lc::local_index>(n + 1, 0)};
  for (const auto& [i, j] : entries) {
    ++a.offsets[i + 1];
    a.columns.push_back(static_cast<lc::local_index>(j));
  }
  std::partial_sum(a.offsets.begin(), a.offsets.end(), a.offsets.begin());
  return a;
}

std::vector<std::size_t> shuffled(std::size_t n) {
  std::vector<std::size_t> labels(n);
  std::iota(labels.begin(), labels.end(), std::size_t{0});
  std::shuffle(labels.begin(), labels.end(), std::mt19937(7));
  return labels;
}

std::size_t bandwidth_after_rcm(std::size_t n, const places& entries) {
  const auto order = lc::reverse_cuthill_mckee(pattern_of(n, entries));
  REQUIRE(order.size() == n);
  std::vector<std::size_t> number(n, n);
  for (std::size_t k = 0; k < n; ++k) number.at(order[k]) = k;
  REQUIRE(std::count(number.begin(), number.end(), n) == 0);
  std::size_t width = 0;
  for (const auto& [i, j] : entries) {
    width = std::max(width, std::max(number[i], number[j]) - std::min(number[i], number[j]));
  }
  return width;
}

}  // namespace

TEST_CASE("RCM finds the band of a shuffled strip") {
  constexpr std::size_t width = 5;
  constexpr std::size_t n = width * 40;
  const auto label = shuffled(n);
  places entries;
  for (std::size_t i = 0; i < n; ++i) {
    entries.emplace(label[i], label[i]);
    if (i % width != 0) entries.insert({{label[i], label[i - 1]}, {label[i - 1], label[i]}});
    if (i >= width) entries.insert({{label[i], label[i - width]}, {label[i - width], label[i]}});
  }
  CHECK(bandwidth_after_rcm(n, entries) <= width + 1);
}

TEST_CASE("RCM straightens one-way paths that lie among isolated vertices") {
  const auto label = shuffled(100);
  places entries;
  for (std::size_t i = 0; i < 90; ++i) {
    if (i % 30 != 0) entries.emplace(label[i - i % 2], label[i - 1 + i % 2]);
  }
  CHECK(bandwidth_after_rcm(100, entries) == 1);
}

TEST_CASE("RCM puts the hub of a star next to last, where it causes no fill") {
  const auto order = lc::reverse_cuthill_mckee(pattern_of(5, {{0, 1}, {0, 2}, {0, 3}, {0, 4}}));
  CHECK(order.at(3) == 0);
}

TEST_CASE("RCM takes an empty matrix and refuses a rectangular one") {
  CHECK(lc::reverse_cuthill_mckee(lc::sparsity{}).empty());
  CHECK_THROWS_WITH(lc::reverse_cuthill_mckee(lc::sparsity{1, 2, {0, 0}}), Catch::Contains("1 x 2"));
}
