#include <catch2/catch.hpp>

#include <lacuna/dense/dense_matrix.hpp>

#include "support/messages.hpp"

namespace lc = lacuna;

TEST_CASE("a dense view reads and writes memory in either order") {
  std::vector<double> elements(12);
  std::iota(elements.begin(), elements.end(), 0);
  const auto by_rows = lc::row_major(elements, 3, 4);
  const lc::dense_view<const double> by_columns = lc::column_major(elements, 3, 4);
  CHECK((by_rows(1, 2) == 6 && by_columns(1, 2) == 7));
  CHECK((by_rows.transposed().rows() == 4 && by_rows.transposed()(2, 1) == 6));

  const auto inner = by_rows.block({1, 3}, {1, 3});
  CHECK((inner.rows() == 2 && inner.stride() == 4 && inner(1, 0) == 9));
  CHECK((inner.footprint().data() == &elements[5] && inner.footprint().size() == 6));
  CHECK(by_columns.block({1, 3}, {2, 4})(1, 1) == 11);
  CHECK(by_rows.block({3, 3}, {0, 4}).footprint().empty());
  inner(0, 1) = -1;
  CHECK(elements[6] == -1);
}

TEST_CASE("a dense view refuses memory that does not fit its shape") {
  using support::check_error;
  std::vector<double> elements(12);
  check_error([&] { lc::row_major(elements, 3, 5); }, {"12 elements", "3 x 5"});
  check_error([&] { lc::row_major(elements, (std::size_t{1} << 62U) + 3, 4); }, {"12 elements"});
  check_error([&] { lc::dense_view(elements.data(), 4, 3, lc::order::column_major, 3); },
              {"stride of 3", "4 x 3"});
}

TEST_CASE("a dense matrix converts between orders and precisions") {
  const lc::dense_matrix<double> A{{1, 2, 1.1}, {4, 5, 6}};
  CHECK((A.rows() == 2 && A.cols() == 3 && A.view().footprint()[1] == 4));
  const lc::dense_matrix<lc::mixed<lc::bfloat16, float>> B(A, {.layout = lc::order::row_major});
  CHECK((B.at(0, 2) == 141 / 128.0F && B.bytes() == 12 && B.view().footprint()[1] == lc::bfloat16(2)));
  lc::dense_matrix<std::complex<double>> C(B.view().transposed());
  const auto D = std::move(C);
  CHECK((D.rows() == 3 && D(2, 1) == 6.0));
  CHECK(C.rows() == 0);  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("a dense matrix refuses what it cannot hold") {
  using support::check_error;
  using in_half = lc::dense_matrix<lc::mixed<lc::half, double>>;
  lc::dense_matrix<double> A(40, 50);
  A(0, 0) = 1e-30;
  check_error<lc::numeric_error>([&] { in_half{A}; }, {"1e-30", "underflows half"});
  A(33, 47) = 1e6;
  check_error<lc::numeric_error>([&] { in_half{A}; }, {"entry (33, 47)", "overflows"});
  check_error([&] { (void)A.at(40, 0); }, {"(40, 0)", "40 x 50"});
  check_error([] { lc::dense_matrix<double>{{1, 2, 3}, {4}}; }, {"row 1 has 1 entries, not 3"});
  check_error([] { lc::dense_matrix<double>(-1, 2); }, {"negative"});
  check_error<lc::limit_error>([] { lc::dense_matrix<double>(1L << 32, 1L << 32); }, {"GB"});
}
