#include <catch2/catch.hpp>

#include <lacuna/dense/dense_product.hpp>

#include "support/messages.hpp"
#include "support/own_number.hpp"
#include "support/padded_matrix.hpp"

namespace lc = lacuna;
using support::check_error;
using support::wide;

namespace {

using dense = support::dense_reference<wide>;

struct question {
  wide alpha;
  dense a;
  dense b;
  wide beta;
  dense c;
  unsigned orders;  // a bit for each matrix
};

template <class T>
dense product_in(const question& q) {
  const auto order = [&](unsigned bit) {
    return (q.orders & bit) != 0 ? lc::order::row_major : lc::order::column_major;
  };
  const support::padded_matrix<T> a(q.a, order(1), 0);
  const support::padded_matrix<T> b(q.b, order(2), 3);
  support::padded_matrix<T> c(q.c, order(4), 1);
  lc::multiply(support::narrowed<T>(q.alpha), a.view(), b.view(), support::narrowed<T>(q.beta), c.view(), 2);
  return std::move(c).read();
}

void check_products(const char* name, dense (*product)(const question&), bool complex = false) {
  using shape = std::array<std::size_t, 3>;
  for (const auto& [m, k, n] : {shape{1, 1, 1}, {0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {7, 1, 5}, {37, 29, 23}}) {
    question q{wide(0.5, complex ? -1 : 0),
               support::exact_dense(m, k, complex, 1),
               support::exact_dense(k, n, complex, 2),
               0,
               dense(m, n),
               0};
    const dense scaled = q.alpha * (q.a * q.b);
    for (; q.orders < 8; ++q.orders) {
      CAPTURE(name, q.a.rows, q.a.cols, q.b.cols, q.orders);
      q.beta = 0;
      q.c.elements.assign(m * n, NAN);
      CHECK((product(q) == scaled));
      q.beta = wide(-2, complex ? 1 : 0);
      q.c = support::exact_dense(m, n, complex, 3);
      CHECK((product(q) == scaled + q.beta * q.c));
    }
  }
}

}  // namespace

TEST_CASE("the dense product is exact in every order and type") {
  check_products("double", product_in<double>);
  check_products("float", product_in<float>);
  check_products("complex double", product_in<std::complex<double>>, true);
  check_products("complex float", product_in<std::complex<float>>, true);
  check_products("complex long double", product_in<wide>, true);
  check_products("a user's", product_in<support::own_number>);
}

TEST_CASE("the dense product refuses wrong shapes") {
  std::vector<double> in(6);
  std::vector<double> out(6);
  const auto a = lc::row_major(in, 2, 3);
  check_error([&] { lc::multiply(1, a, a, 0, lc::row_major(out, 2, 3)); }, {"2 x 3 matrix by a 2 x 3"});
  check_error([&] { lc::multiply(1, a, a.transposed(), 0, lc::row_major(out, 3, 2)); }, {"2 x 2", "3 x 2"});
}

TEST_CASE("blocks of one array may be multiplied unless the result shares an element with a factor") {
  std::vector<double> memory(36);
  const auto whole = lc::column_major(memory, 6, 6);
  const auto block = [&](std::size_t k) { return whole.block({k / 5, k / 5 + 2}, {k % 5, k % 5 + 2}); };
  const std::vector<double> ones(4, 1);
  const auto other = lc::row_major(ones, 2, 2);
  const auto refuses = [](auto a, auto b, lc::dense_view<double> c) {
    try {
      lc::multiply(1, a, b, 1, c);
    } catch (const lc::argument_error&) {
      return true;
    }
    return false;
  };
  for (std::size_t in = 0; in < 25; ++in) {
    for (std::size_t out = 0; out < 25; ++out) {
      CAPTURE(in, out);
      const bool shared = in / 5 - out / 5 + 1 <= 2 && in % 5 - out % 5 + 1 <= 2;
      CHECK(refuses(block(in), other, block(out)) == shared);
      CHECK(refuses(other, block(in).transposed(), block(out)) == shared);
    }
  }
  CHECK_FALSE(refuses(whole.block({0, 2}, {0, 0}), whole.block({0, 0}, {0, 2}), block(0)));
}
