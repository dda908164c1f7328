#include <catch2/catch.hpp>

#include <lacuna/mpi/matrix_edits.hpp>
#include <lacuna/mpi/matrix_gather.hpp>
#include <lacuna/mpi/matrix_operations.hpp>

#include "mpi/ranks.hpp"
#include "support/dense_reference.hpp"

namespace lc = lacuna;
using ranks::check_error;
using ranks::is_last;
using ranks::world;

namespace {

using complex = std::complex<double>;
using matrix = lc::distributed_matrix<lc::csr, complex>;
using dense = support::dense_reference<complex>;

lc::triplets<complex> sample(std::size_t rows, std::size_t cols, std::uint64_t seed) {
  const auto shape =
      rows * cols == 0 ? support::pattern{rows, cols} : support::scattered(rows, cols, 3, seed);
  return support::with_values<complex>(shape, support::values::general, seed);
}

/// With rows and columns on different ranks, or else split evenly.
matrix spread(const lc::triplets<complex>& all, bool uneven) {
  if (!uneven) return {world(), ranks::dealt(all)};
  return {ranks::uneven(all.rows(), 0), ranks::uneven(all.cols(), 1), ranks::dealt(all)};
}

/// Compares this rank's rows.
void check_equal(const matrix& A, dense expected) {
  for (std::size_t i = 0; i < expected.rows; ++i) {
    for (std::size_t j = 0; j < expected.cols && !A.range_space().owned().contains(i); ++j)
      expected(i, j) = 0;
  }
  CHECK((dense(A.to_triplets()) == expected));
}

}  // namespace

TEST_CASE("distributed transposes, sums and products match dense ones") {
  for (const auto& [m, k, n] : {std::array<std::size_t, 3>{17, 23, 11}, {2, 1, 30}, {0, 5, 5}}) {
    for (const int split : {0, 1, 2}) {
      CAPTURE(m, k, n, split);
      const auto a = sample(m, k, 1);
      const auto other = sample(m, k, 2);
      const auto b = sample(k, n, 3);
      const matrix A = spread(a, split == 1);
      check_equal(lc::transpose(A), dense(a).transposed());
      check_equal(lc::conjugate_transpose(A), dense(a).transposed(true));
      check_equal(lc::scale(complex(0, 2), A), complex(0, 2) * dense(a));
      check_equal(lc::sum(complex(2), A, complex(0, 1), spread(other, split == 2)),
                  complex(2) * dense(a) + complex(0, 1) * dense(other));
      check_equal(lc::sum(complex(2), A, complex(0, 1), lc::scale(complex(3), A)), complex(2, 3) * dense(a));
      const matrix C = lc::multiply(A, spread(b, split == 2));
      check_equal(C, dense(a) * dense(b));
      CHECK(C.range_space() == A.range_space());
    }
  }
  const auto corner = [](std::size_t j) { return support::listed<complex>(9, 9, {{0, 0, 1}, {0, j, 2}}); };
  check_equal(lc::sum(spread(corner(7), false), spread(corner(8), false)),
              dense(corner(7)) + dense(corner(8)));
  const matrix flat = spread(sample(2, 3, 1), false);
  check_error([&] { (void)lc::multiply(flat, flat); }, {"cannot multiply a 2 x 3 matrix by a 2 x 3"});
  check_error([&] { (void)lc::sum(flat, lc::transpose(flat)); }, {"cannot add a 2 x 3 matrix and a 3 x 2"});
}

TEST_CASE("a matrix is redistributed, copied, gathered and scattered") {
  const auto all = sample(19, 13, 4);
  const matrix A = spread(all, false);
  const matrix moved(ranks::uneven(19, 1), ranks::uneven(13, 0), A);
  CHECK(moved.range_space() == ranks::uneven(19, 1));
  check_equal(matrix(moved), dense(all));
  check_equal(matrix(moved, {.drop_tolerance = is_last() ? 1e-9 : 0}), dense(all));
  check_error([&] { matrix(ranks::uneven(19, 1), A); }, {"13 indices by a partition of 19"});

  const auto whole = lc::gather(moved, ranks::size() - 1);
  CHECK((dense(whole) == (is_last() ? dense(all) : dense(0, 13))));
  const auto again = lc::scatter<matrix>(world(), whole, ranks::size() - 1);
  CHECK(again.range_space() == A.range_space());
  check_equal(again, dense(all));
  check_error(
      [] {
        (void)lc::scatter<matrix>(world(), support::listed<complex>(2, 2, {{2, 0, 1}}));
      },
      {"entry (2, 0)"});
}

TEST_CASE("any rank looks up any entries") {
  const auto all = sample(12, 9, 5);
  const matrix A = spread(all, true);
  const dense expected(all);
  CHECK((lc::lookup(A, std::views::iota(0, 12), std::views::iota(0, 9)) == expected.elements));
  const auto& own = all[ranks::rank()];
  CHECK(lc::lookup(A, own.row, own.col) == own.value);
  check_error([&] { (void)lc::lookup(A, is_last() ? 12 : 0, 0); }, {"entry (12, 0) is out of range"});
  if (!A.range_space().owned().contains(0))
    support::check_error([&] { (void)A.at(0, 0); }, {"row 0 is on rank 1"});
}

TEST_CASE("edits change an assembled matrix, on top of its entries and in rank order") {
  const auto all = sample(12, 12, 6);
  matrix A = spread(all, true);
  dense expected(all);
  const auto first = all[0];
  const auto last = all[all.size() - 1];
  lc::triplets<complex> edits(12, 12);
  edits.insert(last.row, last.col, static_cast<double>(ranks::rank()));
  edits.add(last.row, last.col, 0.5);
  edits.erase(first.row, first.col);
  edits.add(all[5].row, all[5].col, 1);
  lc::apply_edits(A, edits);
  expected(last.row, last.col) = static_cast<double>(ranks::size()) - 0.5;
  expected(first.row, first.col) = 0;
  expected(all[5].row, all[5].col) += static_cast<double>(ranks::size());
  check_equal(A, expected);
  CHECK(A.entries() == all.size() - 1);
  if (is_last()) edits.add(0, 12, 1);
  check_error([&] { lc::apply_edits(A, edits); }, {"entry (0, 12) is out of range"});
  check_equal(A, expected);
}

TEST_CASE("column blocks are looked up, added to, replaced and erased") {
  const auto all = sample(14, 15, 7);
  matrix A = spread(all, false);
  const std::size_t next = (ranks::rank() + 1) % ranks::size();
  const lc::index_range cols = A.domain_space().owned_by(next);
  const auto with_block_times = [&](double factor) {
    dense expected(all);
    for (std::size_t i = 0; i < 14; ++i) {
      for (std::size_t j = cols.first; j < cols.last; ++j) expected(i, j) *= factor;
    }
    return expected;
  };
  const auto block = lc::column_block(A, next);
  lc::add_column_block(A, next, block);
  check_equal(A, with_block_times(2));
  lc::insert_column_block(A, next, block);
  check_equal(A, with_block_times(1));
  lc::erase_column_block(A, next);
  check_equal(A, with_block_times(0));
  CHECK(lc::column_block(A, next).entries() == 0);
  check_error([&] { lc::add_column_block(A, next, lc::triplets<complex>(1, 1)); }, {"not 1 x 1"});
  check_error([&] { lc::erase_column_block(A, is_last() ? 9 : 0); }, {"no rank 9"});
}
