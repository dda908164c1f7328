#include <catch2/catch.hpp>

#include <lacuna/sparse/bcsr.hpp>
#include <lacuna/sparse/operations.hpp>

#include "support/allocations.hpp"
#include "support/dense_reference.hpp"
#include "support/messages.hpp"
#include "support/random_matrices.hpp"

namespace {

namespace lc = lacuna;
using support::check_error;
using support::pattern;
using support::scattered;
using complex = std::complex<double>;
using dense = support::dense_reference<double>;
using plain = lc::matrix<lc::csr>;
using indices = std::vector<std::size_t>;

template <class T = double>
lc::compressed_rows<T> rows_of(const pattern& shape, std::uint64_t seed = 1) {
  return support::rows_of<T>(support::with_values<T>(shape, support::values::general, seed));
}

/// Also checks that the result keeps its columns ascending, which `to_rows` would hide by sorting them.
template <class A>
auto dense_of(const A& a) {
  std::size_t next = 0;
  bool ascending = true;
  a.for_each_entry([&](std::size_t i, std::size_t j, const auto&) {
    ascending &= std::exchange(next, i * a.cols() + j + 1) <= i * a.cols() + j;
  });
  CHECK(ascending);
  return support::dense_reference<lc::value_t<A>>(a.to_rows());
}

plain listed(std::size_t rows, std::size_t cols, std::initializer_list<lc::triplet<double>> entries) {
  return plain(support::rows_of<double>(support::listed(rows, cols, entries)));
}

}  // namespace

TEST_CASE("transposes, multiples, sums and products match dense ones") {
  for (const auto& [rows, inner, cols, per_row] :
       std::initializer_list<std::array<std::size_t, 4>>{{0, 0, 0, 0},
                                                         {4, 0, 3, 1},
                                                         {1, 1, 1, 1},
                                                         {9, 7, 5, 0},
                                                         {37, 50, 23, 2},
                                                         {3, 5, 900, 4},
                                                         {450, 210, 190, 90}}) {
    const auto a = rows_of(scattered(rows, inner, per_row, 1), 1);
    const auto b = rows_of(scattered(rows, inner, per_row, 2), 2);
    const auto c = rows_of(scattered(inner, cols, per_row, 3), 3);
    const dense product = dense(a) * dense(c);
    for (const std::size_t threads : {1U, 3U}) {
      CAPTURE(rows, inner, cols, threads);
      const plain A(a, {.threads = threads});
      CHECK((dense_of(lc::transpose(A)) == dense(a).transposed()));
      CHECK((dense_of(lc::scale(-3, A)) == -3 * dense(a)));
      CHECK((dense_of(lc::sum(A, plain(b))) == dense(a) + dense(b)));
      CHECK((dense_of(lc::sum(2, A, -0.5, plain(b))) == 2 * dense(a) + -0.5 * dense(b)));
      const auto twin = rows_of(scattered(rows, inner, per_row, 1), 4);
      CHECK((dense_of(lc::sum(A, plain(twin))) == dense(a) + dense(twin)));
      CHECK((dense_of(lc::sum(2, A, -0.5, plain(twin))) == 2 * dense(a) + -0.5 * dense(twin)));
      CHECK((dense_of(lc::multiply(A, plain(c))) == product));
      CHECK(lc::transpose(A).threads() == A.threads());
    }
  }
}

TEST_CASE("operations mix formats, precisions, and real with complex") {
  using complex_dense = support::dense_reference<complex>;
  const auto a = rows_of(scattered(30, 22, 4));
  const auto z = rows_of<complex>(scattered(22, 30, 4, 2));
  const auto A_t = lc::transpose<lc::bcsr<2>, lc::mixed<float, double>>(plain(a));
  static_assert(std::same_as<decltype(A_t), const lc::matrix<lc::bcsr<2>, lc::mixed<float, double>>>);
  CHECK((dense(lc::multiply(A_t, plain(a)).to_rows()) == dense(a).transposed() * dense(a)));

  const lc::matrix<lc::csr, complex> Z(z);
  complex_dense widened(22, 30);
  std::ranges::copy(dense(a).transposed().elements, widened.elements.begin());
  CHECK((complex_dense(lc::transpose(Z).to_rows()) == complex_dense(z).transposed()));
  CHECK((complex_dense(lc::conjugate_transpose(Z).to_rows()) == complex_dense(z).transposed(true)));
  CHECK((complex_dense(lc::sum({0, 1}, A_t, 2, Z).to_rows()) ==
         complex(0, 1) * widened + 2 * complex_dense(z)));
  CHECK((complex_dense(lc::multiply(plain(a), Z).to_rows()) == widened.transposed() * complex_dense(z)));

  const lc::matrix<lc::csr, complex> row(
      lc::compressed_rows<complex>{{1, 2, {0, 2}, {0, 1}}, {{3, 4}, {0, -12}}});
  CHECK((lc::norm1(row) == 12 && lc::norm_inf(row) == 17 && lc::norm_frobenius(row) == 13 &&
         lc::norm_max(row) == 12));
}

TEST_CASE("entries that cancel stay in the pattern, and no others appear") {
  const plain a = listed(2, 2, {{0, 0, 1}, {0, 1, 1}, {1, 1, 1}});
  const plain inverse = listed(2, 2, {{0, 0, 1}, {0, 1, -1}, {1, 1, 1}});
  CHECK(lc::multiply(a, inverse).entries() == 3);
  CHECK(lc::sum(1, a, -1, a).entries() == 3);
  CHECK(lc::sum(1, a, -1, a, {.drop_tolerance = 1e-9}).entries() == 0);
  CHECK(lc::sum(a, lc::transpose(a)).entries() == 4);
  CHECK(lc::sum(listed(1, 2, {{0, 0, 1}}), listed(1, 2, {{0, 1, 1}})).entries() == 2);
}

TEST_CASE("a product with far more terms than entries takes room for its entries alone") {
  constexpr std::size_t order = 410;
  lc::triplets<double> ones(order, order);
  for (std::size_t k = 0; k < order * order; ++k) ones.add(k / order, k % order, 1);
  const plain a(ones, {.threads = 2});
  const std::size_t before = support::allocated_bytes();
  const auto square = lc::multiply(a, a).to_rows();
  CHECK(support::allocated_bytes() - before < 100 * order * order);
  CHECK(std::ranges::count(square.values, double{order}) == order * order);
}

TEST_CASE("a sparse product keeps no room for its terms, and a matrix that was moved from is empty") {
  plain a(rows_of(support::with_long_row(scattered(150, 150, 400), 0, 150)));
  const std::size_t before = support::held_bytes();
  const plain square = lc::multiply(a, a);
  CHECK(support::held_bytes() - before < 3 * square.bytes());
  const plain taker = std::move(a);
  CHECK(lc::transpose(a).entries() == 0);  // NOLINT(*-use-after-move, *.Move)
}

TEST_CASE("a sparse product has the same bits on any number of threads") {
  const plain a = lc::scale(1.0 / 3, plain(rows_of(scattered(3000, 3000, 8))));
  const auto serial = lc::multiply(a, a, {.threads = 1}).to_rows();
  for (const std::size_t threads : {2U, 3U})
    CHECK((lc::multiply(a, a, {.threads = threads}).to_rows().values == serial.values));
}

TEST_CASE("operations spend no memory on empty columns") {
  constexpr std::size_t last = 1'999'999'999;
  const plain wide = listed(2, last + 1, {{0, last, 2}, {1, 5, -3}, {1, last, 4}});
  const std::size_t before = support::allocated_bytes();
  const auto product = lc::multiply(listed(1, 2, {{0, 0, 10}, {0, 1, 1}}), wide);
  CHECK((product.entries() == 2 && product.at(0, 5) == -3 && product.at(0, last) == 24));
  CHECK(lc::nonempty_columns(wide) == indices{5, last});
  CHECK(lc::reduce_columns(wide).matrix.at(1, 1) == 4);
  CHECK(lc::norm1(wide) == 6);
  CHECK(support::allocated_bytes() - before < 100'000);
}

TEST_CASE("a matrix gives its diagonal, its blocks and its triplets") {
  const auto a = rows_of(scattered(40, 31, 9));
  const plain A(a);
  const auto check_part = [&](const plain& part, lc::index_range rows, lc::index_range cols) {
    dense expected(rows.size(), cols.size());
    const dense whole(a);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < cols.size(); ++j) expected(i, j) = whole(rows.first + i, cols.first + j);
    }
    CHECK((dense_of(part) == expected));
  };
  check_part(lc::row_block(A, {7, 33}), {7, 33}, {0, 31});
  check_part(lc::column_block(A, {30, 31}), {0, 40}, {30, 31});
  check_part(lc::submatrix(A, {3, 9}, {4, 20}), {3, 9}, {4, 20});
  check_part(lc::submatrix(A, {40, 40}, {2, 2}), {40, 40}, {2, 2});
  CHECK((dense(lc::to_triplets(A)) == dense(a)));
  CHECK(lc::to_triplets(A).size() == A.entries());
  CHECK(lc::diagonal(listed(4, 3, {{0, 0, 2}, {1, 0, 9}, {2, 2, 5}, {3, 2, 1}})) ==
        std::vector<double>{2, 0, 5});
}

TEST_CASE("a matrix reduced to its non-empty columns multiplies a reduced vector") {
  const plain a = listed(4, 7, {{0, 5, 2}, {2, 1, 3}, {2, 5, -1}, {3, 6, 0}});
  CHECK(lc::nonempty_rows(a) == indices{0, 2, 3});
  CHECK(lc::nonempty_columns(a) == indices{1, 5, 6});
  const auto [reduced, columns] = lc::reduce_columns(a);
  CHECK(columns == indices{1, 5, 6});
  std::vector<double> y(4);
  lc::multiply(reduced, std::vector<double>{10, 50, 60}, y);
  CHECK(y == std::vector<double>{100, 0, -20, 0});
  CHECK(lc::reduce_columns(listed(2, 3, {})).matrix.cols() == 0);
}

TEST_CASE("matrix norms neither overflow nor underflow, and pass NaN on") {
  const auto norms = [](const plain& a) {
    return std::array{lc::norm1(a), lc::norm_inf(a), lc::norm_frobenius(a), lc::norm_max(a)};
  };
  for (const double unit : {1.0, 1e-200, 1e200}) {
    const auto found = norms(listed(3, 3, {{0, 0, 2 * unit}, {0, 2, -6 * unit}, {2, 2, 3 * unit}}));
    const std::array expected{9, 8, 7, 6};
    for (std::size_t k = 0; k < 4; ++k) CHECK(found[k] / unit == Approx(expected[k]).epsilon(1e-15));
  }
  CHECK((norms(plain()) == std::array<double, 4>{}));
  for (const double norm : norms(listed(3, 3, {{0, 0, 1}, {1, 1, NAN}, {2, 2, HUGE_VAL}})))
    CHECK(std::isnan(norm));
  for (const double norm : norms(listed(2, 2, {{0, 0, -HUGE_VAL}, {1, 1, 1}}))) CHECK(norm == HUGE_VAL);

  std::vector<double> x{3, -4};
  lc::scale(2, x);
  CHECK((lc::norm1(x) == 14 && lc::norm_inf(x) == 8));
}

TEST_CASE("operations on wrong shapes give both") {
  const plain a = listed(2, 3, {});
  check_error([&] { (void)lc::sum(a, listed(2, 4, {})); }, {"2 x 3", "2 x 4"});
  check_error([&] { (void)lc::multiply(a, listed(4, 5, {})); }, {"2 x 3", "4 x 5"});
  check_error([&] { (void)lc::row_block(a, {1, 3}); }, {"[1, 3)", "2 x 3"});
  check_error([&] { (void)lc::column_block(a, {2, 1}); }, {"[2, 1)", "2 x 3"});
}
