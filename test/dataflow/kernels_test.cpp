#include <catch2/catch.hpp>

#include <lacuna/core/any_operator.hpp>
#include <lacuna/dataflow/kernels.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>

#include "support/allocations.hpp"
#include "support/messages.hpp"
#include "support/random_matrices.hpp"

namespace lc = lacuna;
namespace df = lacuna::dataflow;
using support::check_error;
using vector = std::vector<double>;

namespace {

// Long enough for three parts. The values are small multiples of powers of two, so every sum is exact.
constexpr std::size_t size = 30'000;

struct shifter {
  double by;

  void solve(std::span<const double> b, std::span<double> x) const {
    std::ranges::transform(b, x.begin(), [this](double value) { return value + by; });
  }
  void apply(std::span<const double> r, std::span<double> z) const { shifter{-2 * by}.solve(r, z); }
};

}  // namespace

TEST_CASE("the product node multiplies, and follows swapped vectors") {
  const auto threads = GENERATE(as<std::size_t>{}, 1, 3);
  const auto entries = support::with_values<double>(support::scattered(size, size, 3));
  const auto times = [&](const vector& v) {
    vector out(size);
    for (const auto& t : entries) out[t.row] += t.value * v[t.col];
    return out;
  };
  const lc::matrix<lc::csr> A(support::rows_of<double>(entries), {.threads = threads});
  const lc::any_operator<double> erased(A);
  vector x = support::exact_vector<double>(size);
  vector y(size);
  vector z(size);
  df::graph g(threads);
  df::add_multiply(g, "z = A y", erased, y, std::span(z)).after(df::add_multiply(g, "y = A x", A, x, y));
  CHECK_THAT(g.graphviz(), Catch::Contains("part " + std::to_string(A.threads() - 1)));
  g.run();
  CHECK(z == times(times(x)));
  swap(x, y);
  const std::size_t before = support::allocations();
  g.run();
  const std::size_t made = support::allocations() - before;
  CHECK(made == 0);
  CHECK(y == times(x));

  check_error([&] { df::add_multiply(g, "in place", A, x, x); }, {"same vector"});
  x.pop_back();
  check_error([&] { g.run(); }, {"x has length 29999", "30000"});
  check_error([&] { df::add_multiply(g, "short", A, x, y); }, {"x has length 29999"});
}

TEST_CASE("the product node follows another matrix that is assigned to its own") {
  const auto diagonal = [](std::size_t rows, double value, std::size_t threads) {
    lc::triplets<double> entries(rows, rows);
    for (std::size_t i = 0; i < rows; ++i) entries.add(i, i, value);
    return lc::matrix<lc::csr>(entries, {.threads = threads});
  };
  auto A = diagonal(size, 1, 2);
  const vector x(size, 1);
  vector y(size);
  df::graph g(2);
  df::add_multiply(g, "y = A x", A, x, y);
  for (const std::size_t threads : {1U, 3U}) {
    A = diagonal(size, static_cast<double>(threads), threads);
    g.run();
    CHECK(y == vector(size, static_cast<double>(threads)));
  }
  A = diagonal(5, 1, 1);
  CHECK_THROWS_AS(g.run(), lc::argument_error);
}

TEST_CASE("vector nodes take their scalars from other nodes") {
  using complex = std::complex<double>;
  df::graph g(GENERATE(as<std::size_t>{}, 1, 3));
  const auto x = support::exact_vector<complex>(size, 1);
  auto y = support::exact_vector<complex>(size, 2);
  auto expected = y;
  complex product = 0;
  double square = 0;
  for (std::size_t i = 0; i < size; ++i) product += conj(x[i]) * y[i];
  for (std::size_t i = 0; i < size; ++i) square += norm(expected[i] = product * x[i] + 2.0 * y[i] - x[i]);

  const auto dot = df::add_dot(g, "dot", x, y);
  const auto combined = df::add_axpby(g, "combine", dot, x, 2.0, y);
  const auto length =
      df::add_norm2(g, "norm", y).after(df::add_axpy(g, "subtract", -1, x, y).after(combined));
  g.run();
  CHECK(dot.result() == product);
  CHECK(y == expected);
  CHECK(length.result() == Approx(std::sqrt(square)).epsilon(1e-12));
}

TEST_CASE("solvers and preconditioners are nodes, and the norm survives overflow") {
  df::graph g;
  const shifter shift{1e200};
  const vector b(4);
  vector x(4);
  const auto solved = df::add_solve(g, "solve", shift, b, x);
  const auto length = df::add_norm2(g, "norm", x).after(df::add_apply(g, "apply", shift, x, x).after(solved));
  g.run();
  CHECK(x == vector(4, -1e200));
  CHECK(length.result() == 2e200);
}
