#include <set>

#include <catch2/catch.hpp>

#include <lacuna/sparse/analysis.hpp>
#include <lacuna/sparse/views.hpp>

#include "support/allocations.hpp"
#include "support/random_matrices.hpp"

namespace {

namespace lc = lacuna;
using support::listed;
using counts = std::vector<std::size_t>;
using complex = std::complex<double>;

template <class T>
lc::analysis analysis_of(const lc::triplets<T>& entries, std::size_t threads = 1) {
  return lc::analyze(support::rows_of<T>(entries), threads);
}

template <class T>
std::string symmetries(const lc::triplets<T>& entries) {
  const lc::symmetry_summary s = analysis_of(entries).symmetry;
  return std::string(s.pattern ? "pattern" : "") + (s.symmetric ? " symmetric" : "") +
         (s.hermitian ? " hermitian" : "") + (s.skew ? " skew" : "");
}

}  // namespace

TEST_CASE("analysis counts what a small matrix shows") {
  //  4 -1  . -2  1  .
  // -1  3  .  .  .  .
  //  .  .  .  .  .  .
  //  .  .  .  0  .  .
  //  .  .  5  .  5  .
  //  .  7  .  .  .  .
  const std::vector offsets{0, 4, 6, 6, 7, 9, 10};
  const std::vector columns{0, 1, 3, 4, 0, 1, 3, 2, 4, 1};
  const std::vector<double> values{4, -1, -2, 1, -1, 3, 0, 5, 5, 7};
  const lc::analysis a = lc::analyze(lc::view_csr(6, 6, offsets, columns, values));
  CHECK(counts{a.rows, a.cols, a.entries, a.lower_bandwidth, a.upper_bandwidth} == counts{6, 6, 10, 4, 4});
  CHECK(counts{a.per_row.min, a.per_row.max, a.per_row.empty} == counts{0, 4, 1});
  CHECK((a.per_row.mean == 10.0 / 6 && a.per_row.median == 1.5));
  CHECK(a.per_row.histogram == counts{1, 2, 2, 1});
  CHECK(counts{a.per_column.min, a.per_column.max, a.per_column.empty} == counts{0, 3, 1});
  CHECK((a.per_column.median == 2 && a.per_column.histogram == counts{1, 1, 4}));
  CHECK((!a.symmetry.pattern && a.symmetry.mirrored == 2.0 / 6));
  const lc::dominance_summary d = a.dominance;
  CHECK(counts{d.weak, d.strict, d.zero_diagonal, d.missing_diagonal} == counts{5, 1, 1, 2});
  CHECK((a.blocks[0].size == 2 && a.blocks[0].blocks == 7 && a.blocks[0].fill == 2.8));
  CHECK(
      (a.blocks[2].size == 4 && a.blocks[2].blocks == 1 && a.blocks[2].strays == 4 && a.blocks[2].fill == 2));
}

TEST_CASE("analysis tells the kinds of symmetry apart") {
  const auto pair = [](complex upper, complex lower) {
    return listed<complex>(2, 2, {{0, 1, upper}, {1, 0, lower}});
  };
  CHECK(symmetries(pair({1, 2}, {1, 2})) == "pattern symmetric");
  CHECK(symmetries(pair({1, 2}, {1, -2})) == "pattern hermitian");
  CHECK(symmetries(pair({1, 2}, {-1, -2})) == "pattern skew");
  CHECK(symmetries(pair(1, 2)) == "pattern");
  CHECK(symmetries(listed(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 2}})) == "pattern symmetric hermitian");
  CHECK(symmetries(listed(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, -2}})) == "pattern");
  CHECK(symmetries(listed(2, 2, {{0, 1, 2}})).empty());
  CHECK(symmetries(listed(2, 3, {{0, 0, 1}})).empty());
}

TEST_CASE("dominance takes a difference within rounding for a tie") {
  const auto d =
      analysis_of(
          listed(2, 3, {{0, 0, 0.3}, {0, 1, -0.1}, {0, 2, -0.2}, {1, 0, 0.7}, {1, 1, 0.8}, {1, 2, 0.1}}))
          .dominance;
  CHECK(counts{d.weak, d.strict} == counts{2, 0});
}

TEST_CASE("the fill of blocks is exact on any number of threads") {
  const auto entries = support::with_values<double>(support::thinned(support::blocked(2520, 1680, 4, 5), 9));
  for (const std::size_t threads : {1U, 3U}) {
    const lc::analysis a = analysis_of(entries, threads);
    CHECK(a.blocks.size() == 7);
    for (const lc::block_fill& b : a.blocks) {
      std::set<std::size_t> blocks;
      for (const auto& t : entries) blocks.insert(t.row / b.size * entries.cols() + t.col / b.size);
      CHECK(counts{b.blocks, b.strays} == counts{blocks.size(), 0});
    }
  }
}

TEST_CASE("analysis takes empty matrices, and spends no memory on empty columns") {
  const lc::analysis none = analysis_of(listed(0, 0, {}));
  CHECK((none.per_row.histogram.empty() && none.per_row.mean == 0 && none.blocks[0].fill == 1));
  const std::size_t before = support::allocated_bytes();
  const lc::analysis wide =
      analysis_of(listed(2, 2'000'000'000, {{0, 1'999'999'999, 1}, {1, 1'999'999'999, 1}}));
  CHECK(wide.per_column.histogram == counts{1'999'999'999, 0, 1});
  CHECK(wide.upper_bandwidth == 1'999'999'999);
  CHECK(support::allocated_bytes() - before < 100'000);
}
