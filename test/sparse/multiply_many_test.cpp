#include <catch2/catch.hpp>

#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/matrix.hpp>
#include <lacuna/sparse/multiply_many.hpp>

#include "support/messages.hpp"
#include "support/padded_matrix.hpp"

namespace lc = lacuna;
using support::check_error;
using support::wide;

namespace {

using dense = support::dense_reference<wide>;

struct question {
  wide alpha;
  const lc::triplets<wide>* a;
  dense x;
  wide beta;
  dense y;
  lc::order layout;
  std::size_t gap;
};

template <class Format, class Precision = double>
dense product_in(const question& q) {
  using T = lc::compute_t<Precision>;
  const lc::matrix<Format, Precision> A(support::narrowed<T>(*q.a), {.threads = 2});
  const support::padded_matrix<T> x(q.x, q.layout, q.gap);
  support::padded_matrix<T> y(q.y, q.layout, 2 * q.gap);
  lc::multiply(support::narrowed<T>(q.alpha), A, x.view(), support::narrowed<T>(q.beta), y.view());
  return std::move(y).read();
}

void check_count(dense (*product)(const question&), const lc::triplets<wide>& a, std::size_t count,
                 bool complex) {
  CAPTURE(a.rows(), a.cols(), count);
  const bool overwrite = count % 2 == 0;
  question q{overwrite ? 1 : wide(0.5, complex ? 1 : 0),
             &a,
             support::exact_dense(a.cols(), count, complex, 1),
             overwrite ? 0 : -0.25,
             support::exact_dense(a.rows(), count, complex, 2),
             lc::order::row_major,
             count % 3};
  dense expected = q.beta * q.y;
  for (const auto& t : a) {
    for (std::size_t k = 0; k < count; ++k) expected(t.row, k) += q.alpha * t.value * q.x(t.col, k);
  }
  if (overwrite) std::ranges::fill(q.y.elements, NAN);
  CHECK((product(q) == expected));
  q.layout = lc::order::column_major;
  CHECK((product(q) == expected));
}

void check_products(const char* name, dense (*product)(const question&), bool complex = false) {
  CAPTURE(name);
  const auto values = [&](const support::pattern& shape) {
    lc::triplets<wide> out(shape.rows, shape.cols);
    // All below 1, so that half has a scale to apply.
    for (const auto& t : support::with_values<wide>(shape))
      out.add(t.row, t.col, (complex ? t.value : t.value.real()) / 16.0L);
    return out;
  };
  for (const auto& shape : {support::pattern{0, 3}, support::pattern{3, 0},
                            support::with_empty_rows(support::scattered(43, 31, 4), 5, 9)}) {
    for (std::size_t count = 0; count <= 11; ++count) check_count(product, values(shape), count, complex);
  }
  check_count(product, values(support::banded(5003, 5003, {-70, -1, 0, 1, 70})), 3, complex);  // on threads
}

}  // namespace

TEST_CASE("the product with several vectors is exact for any number of them, in both orders") {
  check_products("csr", product_in<lc::csr>);
  check_products("csc", product_in<lc::csc>);
  check_products("complex", product_in<lc::csr, std::complex<double>>, true);
  check_products("half", product_in<lc::csr, lc::mixed<lc::half, float>>);
}

TEST_CASE("several vectors may lie beside their products in one array, but not under them") {
  const lc::matrix<lc::csr, double> A(support::written({{1, 2}, {0, 3}}));
  std::vector<double> memory{1, 2, 0, 0, 3, 4, 0, 0};
  const auto columns = [&](std::size_t j) { return lc::row_major(memory, 2, 4).block({0, 2}, {j, j + 2}); };
  lc::multiply(A, columns(0), columns(2));
  CHECK(memory == std::vector<double>{1, 2, 7, 10, 3, 4, 9, 12});

  std::vector<double> other(4);
  check_error([&] { lc::multiply(A, columns(0), columns(1)); }, {"X and Y", "overlap"});
  check_error([&] { lc::multiply(A, columns(0), lc::column_major(other, 2, 2)); }, {"both be row-major"});
  check_error([&] { lc::multiply(A, lc::row_major(other, 4, 1), columns(0)); }, {"2 x 2 matrix by a 4 x 1"});
  check_error([&] { lc::multiply(A, columns(0), lc::row_major(other, 1, 4)); }, {"2 x 2", "1 x 4"});
}
