#include <catch2/catch.hpp>
#include <numbers>
#include <numeric>
#include <string>

#include <lacuna/gallery/stencils.hpp>
#include <lacuna/precond/jacobi.hpp>
#include <lacuna/sparse/csr.hpp>

#include "krylov/own_operator.hpp"
#include "support/allocations.hpp"
#include "support/messages.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;
using support::krylov_methods;

namespace {

using doubles = std::vector<double>;
using matrix = lc::matrix<lc::csr, double>;

constexpr lc::identity none;

double distance(const doubles& x, const doubles& expected) {
  return support::relative_distance(support::widened(x), support::widened(expected));
}

/// Two Laplacians with Neumann conditions, on paths of `half` points each.
lc::triplets<double> two_paths(std::size_t half) {
  lc::triplets<double> a(2 * half, 2 * half);
  for (std::size_t i = 0; i + 1 < 2 * half; ++i) {
    const auto weight = static_cast<double>(1 + i % 3);
    if (i + 1 != half) a.add_block({i, i + 1}, {i, i + 1}, {weight, -weight, -weight, weight});
  }
  return a;
}

/// Counts its passes over the matrix.
struct counted : matrix {
  using matrix::matrix;
  mutable std::size_t passes = 0;

  void apply(const lc::product<double>& p, lc::chunk_hook done) const {
    ++passes;
    matrix::apply(p, done);
  }
  void apply_each(std::span<const lc::product<double>> all, lc::batch_hook done) const {
    ++passes;
    matrix::apply_each(all, done);
  }
};

}  // namespace

TEST_CASE("lambdas serve as operator and preconditioner") {
  const matrix A(lc::gallery::diffusion7(4));
  const auto M = lc::jacobi(A);
  const auto product = [&](const auto& x, auto& y) { lc::multiply(A, x, y); };
  const auto inverse = [&](std::span<const double> r, std::span<double> z) { M.apply(r, z); };
  const doubles b = support::exact_vector<double>(64);
  for (const std::string method : krylov_methods) {
    CAPTURE(method);
    doubles x(64, 1);
    doubles expected = x;
    own::run(method, A, b, expected, M, {.max_iterations = 6});
    own::run(method, lc::with_adjoint(product, product), b, x, lc::with_adjoint(inverse, inverse),
             {.max_iterations = 6});
    CHECK(distance(x, expected) < 1e-11);
  }
}

TEST_CASE("fgmres takes an inner solve as its preconditioner") {
  const matrix A(lc::gallery::convection7(8));
  const auto inner = [&](const auto& r, auto& z) {
    lc::bicgstab(A, r, z, {.rtol = 0.1, .zero_guess = true});
  };
  doubles x(512);
  const lc::result r = lc::fgmres(A, doubles(512, 1), x, inner);
  CHECK(r.converged());
  CHECK(r.iterations <= 8);
}

TEST_CASE("chebyshev finds the spectrum well enough, and says when a given one is wrong") {
  const matrix A(lc::gallery::poisson5(60));
  const doubles b = support::exact_vector<double>(3600);
  doubles x(3600);
  const double end = 4 * std::cos(std::numbers::pi / 61);
  const lc::result knowing = lc::chebyshev(A, b, x, {.spectrum = {4 - end, 4 + end}});
  const lc::result finding = lc::chebyshev(A, b, x, {.zero_guess = true});
  CHECK(knowing.converged());
  CHECK(finding.converged());
  CHECK(finding.iterations < 2 * knowing.iterations);
  CHECK(lc::chebyshev(A, b, x, {.zero_guess = true, .spectrum = {1, 2}}).status == lc::status::breakdown);
}

TEST_CASE("lsqr fits a line, and gives the shortest of many solutions") {
  const matrix tall(support::written({{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}}));
  doubles x(2);
  for (const double weight : {1.0, 1e-6}) {
    const lc::result r =
        lc::lsqr(tall, doubles{2, 1, 5, 9, 8}, x, own::weights<double>{{1, weight}}, {.zero_guess = true});
    CHECK(r.status == lc::status::least_squares);
    CHECK(r.residual == Approx(std::sqrt(10)));
    CHECK(distance(x, {1, 2}) < 1e-7);
  }
  CHECK(lc::lsqr(tall, doubles{2, 1, 5, 9, 8}, x).status == lc::status::least_squares);
  x = {0, 0};
  CHECK(lc::lsqr(matrix(support::written({{3, 4}})), doubles{25}, x).converged());
  CHECK(distance(x, {3, 4}) < 1e-14);
}

TEST_CASE("the callback hears each iteration once, and can stop the solve") {
  const auto entries = lc::gallery::poisson5(12);
  const matrix A(entries);
  const doubles b(144, 2);
  for (const std::string method : krylov_methods) {
    CAPTURE(method);
    doubles heard;
    const auto listen = [&](lc::progress& now) {
      CHECK(now.iteration == heard.size());
      CHECK(now.relative_residual == Approx(now.residual / 24));
      heard.push_back(now.residual);
      if (now.iteration == 7) now.stop();
    };
    doubles x(144, NAN);
    const lc::result r = own::run(method, A, b, x, none,
                                  {.restart = 3, .zero_guess = true, .history = true, .callback = listen});
    CHECK(r.status == lc::status::stopped);
    CHECK(r.iterations == 7);
    CHECK(distance(r.history, heard) < 1e-12);
    CHECK(r.history.back() == Approx(24 * support::relative_residual(entries, b, x)));
  }
}

TEST_CASE("a null space stays out of x, and an inconsistent b ends at its least residual") {
  const auto entries = two_paths(10);
  const matrix A(entries);
  std::vector kernel{doubles(20, 1), doubles(20, 0)};
  std::fill_n(kernel[1].begin(), 10, 3);
  const lc::null_space both(kernel);
  doubles expected = support::exact_vector<double>(20);
  both.remove_from(expected);
  CHECK(std::accumulate(expected.begin() + 10, expected.end(), 0.0) == Approx(0).margin(1e-13));
  doubles b = support::narrowed<double>(support::product_of(entries, support::widened(expected)));
  for (const std::string method : krylov_methods) {
    CAPTURE(method);
    doubles x(20, 7);
    CHECK(own::run(method, A, b, x, lc::jacobi(A), {.rtol = 1e-11, .null_space = both}).converged());
    CHECK(distance(x, expected) < 1e-8);
  }
  lc::axpy(0.5, kernel[0], b);
  for (const std::string method : {"cg", "pipelined_cg", "minres"}) {
    CAPTURE(method);
    doubles x(20);
    CHECK(own::run(method, A, b, x, lc::jacobi(A), {.null_space = both}).status == lc::status::stagnation);
    CHECK(distance(x, expected) < 1e-6);
  }
}

TEST_CASE("several right-hand sides end as they would alone, and share their passes over the matrix") {
  const counted A(lc::gallery::poisson7(16), {.threads = 2});
  const auto M = lc::jacobi(static_cast<const matrix&>(A));
  const std::vector bs{support::exact_vector<double>(4096), doubles(4096, 1), doubles(4096, NAN),
                       doubles(4096, 0)};
  for (const std::string method : krylov_methods) {
    CAPTURE(method);
    std::vector xs(4, doubles(4096));
    const std::vector<lc::result> together = own::run(method, A, bs, xs, M, {.rtol = 1e-2});
    for (std::size_t k = 0; k < 4; ++k) {
      doubles x(4096);
      const lc::result alone = own::run(method, static_cast<const matrix&>(A), bs[k], x, M, {.rtol = 1e-2});
      CHECK(together[k].status == (k == 2 ? lc::status::non_finite : lc::status::converged));
      CHECK(together[k].iterations == alone.iterations);
      CHECK((xs[k] == x));
    }
  }
  std::vector xs(3, doubles(4096));
  const auto stop_first = [](lc::progress& now) {
    if (now.right_hand_side == 0 && now.iteration == 4) now.stop();
  };
  A.passes = 0;
  const auto ends = lc::cg(A, std::vector(3, bs[0]), xs, M, {.max_iterations = 10, .callback = stop_first});
  CHECK(ends[0].iterations == 4);
  CHECK(ends[2].iterations == 10);
  CHECK(A.passes == 10 + 3);
}

TEST_CASE("a workspace spares the vectors of later solves, and serves one at a time") {
  const matrix A(lc::gallery::poisson7(20));
  const doubles b(8000, 1);
  doubles x(8000);
  lc::workspace memory;
  const lc::solve_options options{.max_iterations = 8, .zero_guess = true, .workspace = &memory};
  lc::gmres(A, b, x, options);
  const doubles first = x;
  CHECK(memory.bytes() > 8 * sizeof(double) * b.size());
  const std::size_t before = support::allocated_bytes();
  lc::pipelined_cg(A, b, x, options);
  lc::gmres(A, b, x, options);
  CHECK(support::allocated_bytes() - before < sizeof(double) * b.size() / 4);
  CHECK((x == first));
  const auto nested = [&](const auto& r, auto& z) { lc::cg(A, r, z, options); };
  support::check_error([&] { lc::cg(A, b, x, nested, options); }, {"workspace is in use"});
  CHECK(lc::cg(A, b, x, options).iterations == 8);
}

TEST_CASE("an exact reduction gives the same bits on any number of threads") {
  const auto entries = lc::gallery::diffusion7(27);
  const matrix one(entries, {.threads = 1});
  const matrix two(entries, {.threads = 2});
  const doubles b(one.rows(), 1);
  const lc::solve_options options{.max_iterations = 4, .reduction = lc::reduce::reproducible{}};
  for (const std::string method : krylov_methods) {
    CAPTURE(method);
    std::vector xs(2, doubles(b.size()));
    own::run(method, one, b, xs[0], lc::jacobi(one), options);
    own::run(method, two, b, xs[1], lc::jacobi(two), options);
    CHECK((xs[0] == xs[1]));
  }
  std::vector xs(2, doubles(b.size()));
  lc::cg(lc::transposed(one), b, xs[0], options);
  lc::cg(lc::transposed(two), b, xs[1], options);
  CHECK((xs[0] == xs[1]));
}

TEST_CASE("an exact guess converges at once, though its terms are far larger than b") {
  constexpr std::size_t n = 40'000;
  lc::triplets<double> entries(n, n);
  doubles x;
  for (std::size_t i = 0; i < n; ++i) {
    entries.add(i, i, 2);
    if (i != 0) entries.add(i, i - 1, -1);
    if (i + 1 != n) entries.add(i, i + 1, -1);
    x.push_back(static_cast<double>((i + 1) * (n - i)) / 2);
  }
  const lc::result r = lc::cg(matrix(entries), doubles(n, 1), x, {.rtol = 1e-8});
  CHECK((r.converged() && r.iterations == 0 && r.residual == 0));
}
