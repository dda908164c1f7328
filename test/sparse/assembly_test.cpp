#include <map>
#include <random>

#include <catch2/catch.hpp>

#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/symmetric.hpp>
#include <lacuna/sparse/update_plan.hpp>

#include "support/messages.hpp"
#include "support/random_matrices.hpp"

namespace {

namespace lc = lacuna;
using support::check_error;
using entry_map = std::map<std::pair<std::size_t, std::size_t>, double>;

struct change {
  lc::edit kind;
  std::size_t row;
  std::size_t col;
  double value;
};

bool holds(const lc::compressed_rows<double>& a, const entry_map& expected) {
  if (a.offsets.size() != a.rows + 1 || a.columns.size() != expected.size() || a.entries() != expected.size())
    return false;
  std::size_t k = 0;
  return std::ranges::all_of(expected, [&](const auto& entry) {
    const auto [i, j] = entry.first;
    const bool same = a.row(i).contains(k) && a.columns[k] == j && a.values[k] == entry.second;
    ++k;
    return same;
  });
}

/// The values round when they are summed, so only sums in the original order give the map's bits.
void check_against_map(std::size_t rows, std::size_t cols, const std::vector<change>& changes) {
  lc::triplets<double> entries(rows, cols);
  entry_map expected;
  for (const auto& [kind, i, j, value] : changes) {
    if (kind == lc::edit::add) {
      entries.add(i, j, value);
      expected[{i, j}] += value;
    } else if (kind == lc::edit::insert) {
      entries.insert(i, j, value);
      expected[{i, j}] = value;
    } else {
      entries.erase(i, j);
      expected.erase({i, j});
    }
  }
  for (std::size_t threads = 1; threads <= 3; ++threads) {
    CAPTURE(rows, cols, changes.size(), threads);
    CHECK(holds(lc::assemble(entries, threads), expected));
  }
}

/// The 4 x 4 blocks of the square elements of a grid of `side` x `side` nodes.
std::vector<change> element_changes(std::size_t side, bool only_adds, std::mt19937_64& random) {
  std::vector<change> out;
  for (std::size_t node = 0; node + side + 1 < side * side; ++node) {
    const std::array nodes{node + side, node, node + 1, node + side + 1};
    for (const std::size_t i : nodes) {
      for (const std::size_t j : nodes) {
        const std::uint64_t kind = only_adds ? 0 : random() % 8;
        out.push_back({kind < 3 ? static_cast<lc::edit>(kind) : lc::edit::add, i, j,
                       1 / static_cast<double>(1 + random() % 1000)});
      }
    }
  }
  return out;
}

}  // namespace

TEST_CASE("assembly applies edits in their order, however they are ordered") {
  std::mt19937_64 random(1);
  const auto place = [](const change& c) { return c.row << 32U | c.col; };
  for (const std::size_t side : {2U, 9U, 61U}) {
    for (const bool only_adds : {true, false}) {
      const std::size_t size = side * side;
      std::vector<change> changes = element_changes(side, only_adds, random);
      check_against_map(size, size, changes);
      std::shuffle(changes.begin(), changes.end(), random);
      check_against_map(size + 1000, size + 3, changes);
      std::ranges::sort(changes, {}, place);
      check_against_map(size, size, changes);
      changes.erase(std::ranges::unique(changes, {}, place).begin(), changes.end());
      check_against_map(size, size, changes);
    }
  }
}

TEST_CASE("assembly applies edits in their order when they jump about a large matrix") {
  std::mt19937_64 random(3);
  for (const std::uint64_t kinds : {1U, 3U}) {
    std::vector<change> changes(500'000);
    for (change& c : changes)
      c = {static_cast<lc::edit>(random() % kinds), random() % 60'001, random() % 3,
           1 / static_cast<double>(1 + random() % 1000)};
    REQUIRE(lc::detail::jumps_about(changes.size(), [&](std::size_t k) { return changes[k].row; }));
    check_against_map(60'001, 3, changes);
  }
}

TEST_CASE("assembly takes rows of every length, and the last column that a process can hold") {
  std::mt19937_64 random(2);
  const std::size_t cols = lc::max_local_size;
  for (const std::uint64_t kinds : {1U, 3U}) {
    std::vector<change> changes;
    for (std::size_t i = 0; i <= 150; ++i) {
      const std::size_t length = i == 150 ? 40'000 : i <= 140 ? i : lc::detail::key_ranks::most + i - 145;
      for (std::size_t k = 0; k < length; ++k) {
        changes.push_back({static_cast<lc::edit>(random() % 5 % kinds), i,
                           cols - 1 - random() % (length / 2 + 1), 1 / static_cast<double>(k + 3)});
      }
    }
    check_against_map(151, cols, changes);
  }
  check_against_map(0, 0, {});
  check_against_map(3, 4, {{lc::edit::erase, 2, 1, 0}});
}

TEST_CASE("assembly notices the one edit that is out of order or out of range") {
  std::vector<change> changes;
  for (std::size_t k = 0; k < 30'000; ++k)
    changes.push_back({lc::edit::add, 2 * (k / 7) + 5, k % 7, 1.0 / 3});
  for (const std::size_t k : {0U, 1U, 9'999U, 10'000U, 14'999U, 15'000U, 20'011U, 29'999U}) {
    for (const std::size_t row : {0U, 9'999U}) {
      std::vector<change> moved = changes;
      moved[k].row = row;
      check_against_map(10'000, 7, moved);
    }
    for (const bool by_row : {true, false}) {
      lc::triplets<double> entries(10'000, 7);
      for (const change& c : changes) {
        const std::size_t past = entries.size() == k ? 10'000 : 0;
        entries.add(c.row + (by_row ? past : 0), c.col + (by_row ? 0 : past), c.value);
      }
      check_error([&] { lc::assemble(entries, 3); }, {"10000 x 7"});
    }
  }
}

TEST_CASE("blocks are added, inserted and erased") {
  lc::triplets<double> entries(4, 5);
  entries.add_block({3, 0}, {4, 1, 2}, std::array{1.0, 2.0, 3.0, 4.0, 5.0, 6.0});
  entries.add_block(std::vector{0}, std::array<short, 2>{1, 0}, std::array{10.0, 20.0});
  entries.insert_block({3}, {1, 3}, std::array{-1.0, 0.0});
  entries.erase_block({0, 1, 3}, {2});
  CHECK(holds(lc::assemble(entries),
              {{{0, 0}, 20}, {{0, 1}, 15}, {{0, 4}, 4}, {{3, 1}, -1}, {{3, 3}, 0}, {{3, 4}, 1}}));

  entries.truncate(0);
  entries.add(1, 1, 2);
  entries.extend(1)[0] = {1, 1, 3};
  CHECK(holds(lc::assemble(entries), {{{1, 1}, 5}}));
}

TEST_CASE("duplicates can be summed in a wider type") {
  lc::triplets<float> entries(1, 1);
  entries.add(0, 0, 1);
  entries.add(0, 0, 0x1p-30F);
  CHECK(holds(lc::assemble<double>(entries), {{{0, 0}, 1 + 0x1p-30}}));
}

TEST_CASE("assembly names a wrong index, block or size") {
  const auto with_entry = [](long row, long col) {
    lc::triplets<double> entries(3, 4);
    for (int k = 0; k < 50'000; ++k) entries.add(k % 3, k % 4, 1);
    entries.add(row, col, 1);
    (void)lc::assemble(entries, 3);
  };
  check_error([&] { with_entry(3, 0); }, {"(3, 0)", "3 x 4", "start at 0"});
  check_error([&] { with_entry(0, -1); }, {"(0, -1)"});
  check_error([&] { with_entry(1L << 32, 0); }, {"(4294967296, 0)"});

  lc::triplets<double> entries(3, 3);
  entries.add_block({0, 1}, {0, 1}, std::array{1.0, 2.0, 3.0});
  check_error([&] { (void)lc::assemble(entries); }, {"2 x 2 block", "3 values"});
  check_error([] { (void)lc::assemble(lc::triplets<double>(-1, 3)); }, {"negative"});
  check_error<lc::limit_error>([] { (void)lc::assemble(lc::triplets<double>(1L << 40, 3)); }, {"too large"});
}

TEST_CASE("a block takes braced lists of any integers") {
  const int i = 2;
  const std::size_t j = 0;
  lc::triplets<double> entries(3, 3);
  entries.add_block({i, j}, {i, j}, {1, 2, 3, 4});
  const auto a = lc::assemble(entries);
  CHECK(std::ranges::equal(a.columns, std::array{0U, 2U, 0U, 2U}));
  CHECK(std::ranges::equal(a.values, std::array{4.0, 3.0, 2.0, 1.0}));
}

TEST_CASE("a planned update gives the bits of an update from triplets, on threads") {
  constexpr std::size_t n = 9000;
  std::mt19937_64 random(1);
  for (const std::size_t repeats : {1U, 3U}) {
    lc::triplets<double> entries(n, n);
    lc::triplets<double> fresh(n, n);
    std::vector<double> values;
    for (std::size_t k = 0; k < 3 * n * repeats; ++k) {
      const auto kind = repeats > 1 && random() % 8 == 0 ? lc::edit::insert : lc::edit::add;
      entries.add(k % n, (k + k / n % 3) % n, 1);
      fresh.apply(kind, k % n, (k + k / n % 3) % n,
                  values.emplace_back(1 / static_cast<double>(1 + random() % 99)));
    }
    lc::matrix<lc::csr> A(entries, {.threads = 3});
    lc::update_plan(A, fresh).apply(values, A);
    CHECK(A.to_rows().values == lc::assemble(fresh).values);
  }
}

TEST_CASE("a planned update zeroes what it lacks, and changes nothing if it fails") {
  lc::triplets<double> entries(2, 2);
  entries.add(0, 1, 4);
  entries.add(1, 0, 4);
  lc::triplets<double> more = entries;
  more.add(0, 0, 9);
  lc::matrix<lc::symmetric<lc::csr>> A(more);
  lc::update_plan plan(A, entries);
  check_error<lc::error>([&] { plan.apply(std::vector{1.0, 2.0}, A); }, {"symmetric"});
  check_error([&] { plan.apply(std::vector{1.0}, A); }, {"2 values, not 1"});
  CHECK(A.at(0, 0) == 9);
  for (const double value : {5.0, 6.0}) {
    plan.apply(std::vector{value, value}, A);
    CHECK(A.to_rows().values == lc::buffer<double>{0, value, value});
  }
  more.add(1, 1, 1);
  check_error<lc::numeric_error>([&] { lc::update_plan(A, more); }, {"(1, 1) is not in the pattern"});
  more.erase(1, 1);
  CHECK_NOTHROW(lc::update_plan(A, more));
  check_error([&] { lc::update_plan(A, lc::triplets<double>(2, 3)); }, {"2 x 2", "2 x 3"});
}

TEST_CASE("compressed rows that were filled wrongly are refused") {
  using rows = lc::compressed_rows<double>;
  const auto build = [](const rows& a) { return lc::matrix<lc::csr>(a).entries(); };
  CHECK(build({{2, 2, {0, 2, 3}, {0, 1, 1}}, {1, 2, 3}}) == 3);
  CHECK_THROWS_WITH(build({{2, 2, {0, 1, 2}, {0, 1}}, {1, 2, 0, 0}}),
                    Catch::Contains("a value for each entry"));
  rows large = lc::assemble(
      support::with_values<double>(support::banded(9000, 9000, {-1, 0, 1}), support::values::general, 1));
  std::swap(large.columns[large.offsets[6543]], large.columns[large.offsets[6543] + 1]);
  CHECK_THROWS_WITH(build(large), Catch::Contains("row 6543"));
  CHECK_THROWS_WITH(build({{2, 2, {0, 2, 3}, {1, 0, 1}}, {1, 2, 3}}), Catch::Contains("row 0"));
  CHECK_THROWS_WITH(build({{2, 2, {0, 2, 3}, {0, 1, 2}}, {1, 2, 3}}), Catch::Contains("row 1"));
  CHECK_THROWS_WITH(build({{2, 2, {1, 3, 4}, {1, 2, 2}}, {1, 2, 3}}), Catch::Contains("offsets from 0"));
  CHECK_THROWS_WITH(build({{2, 2, {0, 2, 3}, {0, 1, 1}}, {1, 2}}), Catch::Contains("a value for each"));
}
