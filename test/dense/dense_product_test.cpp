#include <catch2/catch.hpp>
#include <thread>

#include <lacuna/dense/dense_matrix.hpp>
#include <lacuna/dense/dense_nodes.hpp>

#include "support/allocations.hpp"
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

lc::order order_in(const question& q, unsigned bit) {
  return (q.orders & bit) != 0 ? lc::order::row_major : lc::order::column_major;
}

/// B with one column is a vector, and so is C.
template <class T>
dense product_in(const question& q) {
  const support::padded_matrix<T> a(q.a, order_in(q, 1), 2);
  const support::padded_matrix<T> b(q.b, order_in(q, 2), 3);
  support::padded_matrix<T> c(q.c, order_in(q, 4), 1);
  const T alpha = support::narrowed<T>(q.alpha);
  const T beta = support::narrowed<T>(q.beta);
  if (q.b.cols != 1) {
    lc::multiply(alpha, a.view(), b.view(), beta, c.view(), 4);
    return std::move(c).read();
  }
  std::vector<T> y = support::narrowed<T>(q.c.elements);
  lc::multiply(alpha, a.view().with_threads(3), support::narrowed<T>(q.b.elements), beta, y);
  dense out = q.c;
  out.elements = support::widened(y);
  return out;
}

template <class Precision>
lc::dense_matrix<Precision> matrix_of(const dense& a, lc::order layout = lc::order::column_major) {
  lc::dense_matrix<Precision> out(a.rows, a.cols, {.layout = layout, .threads = 2});
  out.generate(
      [&](std::size_t i, std::size_t j) { return support::narrowed<lc::compute_t<Precision>>(a(i, j)); });
  return out;
}

template <class Precision>
dense reference_of(const lc::dense_matrix<Precision>& a) {
  dense out(a.rows(), a.cols());
  for (std::size_t k = 0; k < out.elements.size(); ++k) out.elements[k] = a.at(k / out.cols, k % out.cols);
  return out;
}

using in_float = lc::mixed<float, double>;

template <class Factors, class Result>
dense mixed_product(const question& q) {
  const auto a = matrix_of<Factors>(q.a, order_in(q, 1));
  auto c = matrix_of<Result>(q.c, order_in(q, 4));
  const auto alpha = support::narrowed<double>(q.alpha);
  const auto beta = support::narrowed<double>(q.beta);
  if (q.b.cols != 1) {
    lc::multiply(alpha, a, matrix_of<in_float>(q.b, order_in(q, 2)), beta, c);
    return reference_of(c);
  }
  std::vector<double> y = support::narrowed<double>(q.c.elements);
  lc::multiply(alpha, a, support::narrowed<double>(q.b.elements), beta, y);
  return reference_of(lc::dense_matrix<double>(lc::column_major(y, y.size(), 1)));
}

/// alpha is the result of a node.
dense product_as_graph(const question& q) {
  const auto a = matrix_of<double>(q.a, order_in(q, 1));
  const auto b = matrix_of<double>(q.b, order_in(q, 2));
  auto c = matrix_of<double>(q.c, order_in(q, 4));
  const auto beta = support::narrowed<double>(q.beta);
  lc::dataflow::graph g(3);
  const auto alpha = g.add("alpha", [&] { return support::narrowed<double>(q.alpha); });
  if (q.b.cols == 1) {
    lc::dataflow::add_multiply(g, "y", alpha, a.view(), b.view().footprint(), beta, c.view().footprint());
  } else {
    lc::dataflow::add_multiply(g, "C", alpha, a, b.view(), beta, c);
  }
  g.run();
  return reference_of(c);
}

void check_products(const char* name, dense (*product)(const question&), bool complex = false) {
  using shape = std::array<std::size_t, 3>;
  for (const auto& [m, k, n] : {shape{1, 1, 1},
                                {0, 3, 2},
                                {3, 0, 2},
                                {3, 2, 0},
                                {7, 1, 5},
                                {37, 29, 23},
                                {3, 0, 1},
                                {203, 291, 1},
                                {4200, 6, 1},
                                {70, 261, 67},
                                {1030, 3, 2}}) {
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

TEST_CASE("the dense product is exact in mixed precision, and as a graph") {
  check_products("half factors", mixed_product<lc::mixed<lc::half, double>, double>);
  check_products("all in float", mixed_product<in_float, in_float>);
  check_products("a graph", product_as_graph);
}

TEST_CASE("narrow storage sums in its compute type and rounds once") {
  // In float, 2^24 + 1 + 1 stays 2^24. The terms lie further apart than a tile is deep.
  std::vector<float> terms(900);
  terms[0] = 0x1p24F;
  terms[400] = terms[899] = 1;
  const auto a = lc::row_major<in_float>(std::as_const(terms), 1, 900);
  const std::vector<double> ones(900, 1);
  std::vector<double> y(1);
  lc::multiply(a, ones, y);
  CHECK(y[0] == 0x1p24 + 2);
  lc::dense_matrix<in_float> c(1, 1);
  const lc::dense_matrix<in_float> b(lc::column_major(ones, 900, 1));
  lc::multiply(1, a, b, 0, c);
  CHECK(c(0, 0) == 0x1p24F + 2);
  check_error<lc::numeric_error>([&] { lc::multiply(1e40, a, b, 0, c); }, {"entry (0, 0)", "overflows"});
}

TEST_CASE("a dense matrix multiplies by its adjoint, and products allocate nothing") {
  using complex = std::complex<double>;
  const dense a = support::exact_dense(21, 34, true, 5);
  const auto x = support::right_hand_side(21, true, 6);
  for (const auto layout : {lc::order::row_major, lc::order::column_major}) {
    const auto A = matrix_of<complex>(a, layout);
    const auto in = support::narrowed<complex>(x);
    auto y = A.make_domain_vector();
    lc::dense_matrix<complex> C(21, 21);
    const std::size_t before = support::allocations();
    lc::multiply(lc::adjoint(A), in, y);
    lc::multiply(A, A.view().transposed(), C);
    const std::size_t after = support::allocations();
    CHECK(after == before);
    CHECK((support::widened(y) == a.transposed(true) * x));
  }
}

TEST_CASE("a graph's matrix-vector product has the bits of multiply, and sees a new matrix") {
  lc::dense_matrix<double> A(301, 333, {.threads = 1});
  std::vector<double> x(333, 0.3);
  std::vector<double> y(301);
  std::vector<double> expected(301);
  lc::dataflow::graph g(3);
  lc::dataflow::add_multiply(g, "y = A x", A, x, y);
  A.generate([](std::size_t i, std::size_t j) { return std::sin(static_cast<double>(i + 7 * j)); });
  g.run();
  lc::multiply(A, x, expected);
  CHECK((y == expected));
  A = {5, 5};
  check_error([&] { g.run(); }, {"333", "5"});
}

#ifdef OPENBLAS_VERSION
TEST_CASE("products on several of a user's threads leave OpenBLAS's thread count as it was") {
  const int original = openblas_get_num_threads();
  openblas_set_num_threads(3);
  const int before = openblas_get_num_threads();
  // Limits that end in the order that they began, as those of two threads may.
  std::optional<lc::openblas::thread_limit> first(1);
  std::optional<lc::openblas::thread_limit> second(2);
  CHECK(openblas_get_num_threads() == 1);
  first.reset();
  CHECK(openblas_get_num_threads() == std::min(before, 2));
  second.reset();
  const auto work = [] {
    const lc::dense_matrix<double> A(20, 20);
    lc::dense_matrix<double> C(20, 20);
    for (int k = 0; k < 2000; ++k) lc::multiply(A, A, C);
  };
  std::array users{std::thread(work), std::thread(work), std::thread(work)};
  for (std::thread& user : users) user.join();
  CHECK(openblas_get_num_threads() == before);
  openblas_set_num_threads(original);
}
#endif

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
