#include <catch2/catch.hpp>
#include <cstring>
#include <sstream>
#include <string>

#include <lacuna/core/any_operator.hpp>
#include <lacuna/gallery/stencils.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>

#include "krylov/own_operator.hpp"
#include "support/allocations.hpp"
#include "support/messages.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;
using support::check_error;

namespace {

using doubles = std::vector<double>;
using exact_matrix = lc::matrix<lc::csr, double>;
using rounded_matrix = lc::matrix<lc::csr, lc::mixed<float, double>>;

constexpr auto methods = support::krylov_methods;
constexpr lc::identity none;

/// A system from a first guess of 0.
struct system_of {
  lc::triplets<double> entries;
  exact_matrix A;
  doubles b;
  doubles x;

  explicit system_of(lc::triplets<double> given, std::size_t threads = 1)
      : entries(std::move(given)),
        A(entries, {.threads = threads}),
        b(support::exact_vector<double>(A.rows())),
        x(A.cols()) {}

  lc::result solve(std::string_view method, const lc::solve_options& options = {}) {
    std::ranges::fill(x, 0);
    return own::run(method, A, b, x, none, options);
  }
  [[nodiscard]] double residual() const { return support::relative_residual(entries, b, x); }
};

lc::triplets<double> cyclic_shift(std::size_t n) {
  lc::triplets<double> out(n, n);
  for (std::size_t i = 0; i < n; ++i) out.add((i + 1) % n, i, 1.0);
  return out;
}

}  // namespace

TEST_CASE("the iteration limit leaves the iterate and its true residual") {
  system_of s(lc::gallery::poisson5(12));
  for (const std::string method : methods) {
    for (const std::size_t limit : {0U, 3U}) {
      CAPTURE(method, limit);
      const lc::result r = s.solve(method, {.max_iterations = limit});
      CHECK(r.status == lc::status::iteration_limit);
      CHECK(r.iterations == limit);
      CHECK(r.relative_residual == Approx(s.residual()));
    }
  }
}

TEST_CASE("the larger of the two tolerances counts") {
  system_of s(lc::gallery::poisson5(12));
  for (const std::string method : methods) {
    CAPTURE(method);
    const lc::result r = s.solve(method, {.rtol = 1e-14, .atol = 1e-2});
    CHECK(r.converged());
    CHECK(r.residual <= 1e-2);
    CHECK(r.residual > 1e-4);
  }
}

TEST_CASE("a tolerance that rounding forbids ends in stagnation, with the best x there is") {
  system_of s(lc::gallery::diffusion7(6));
  for (const std::string method : methods) {
    CAPTURE(method);
    const lc::result r = s.solve(method, {.rtol = 1e-19, .restart = 216});
    CHECK(r.status == lc::status::stagnation);
    CHECK(s.residual() < 1e-13);
  }
}

TEST_CASE("gmres stagnates on a shift that is longer than its restart, and solves it otherwise") {
  system_of s(cyclic_shift(20));
  s.b.assign(20, 0);
  s.b[0] = 1;
  const lc::result r = s.solve("gmres", {.restart = 10});
  CHECK(r.status == lc::status::stagnation);
  CHECK(r.iterations == 10);
  CHECK(s.residual() == Approx(1));
  CHECK(s.solve("gmres", {.restart = 20}).iterations == 20);
  CHECK(s.residual() < 1e-15);
  CHECK(s.solve("gmres", {.restart = 20, .patience = 5}).status == lc::status::stagnation);
}

TEST_CASE("a singular matrix is a breakdown") {
  system_of s(support::written({{1, 0}, {0, 0}}));
  for (const std::string method : methods) {
    CAPTURE(method);
    CHECK(s.solve(method).status == (method == "lsqr" ? lc::status::least_squares : lc::status::breakdown));
    CHECK(support::all_finite(s.x));
  }
  // For some of these, rounding keeps cg's curvature from reaching 0.
  for (std::uint64_t seed = 2; seed < 20; ++seed) {
    s.b = support::exact_vector<double>(2, seed);
    CHECK(s.solve("cg").status == lc::status::breakdown);
  }
}

TEST_CASE("a preconditioner that gives NaN or infinity leaves the first guess") {
  system_of s(lc::gallery::poisson5(4));
  for (const std::string method : methods) {
    for (const double bad : {std::nan(""), HUGE_VAL}) {
      CAPTURE(method, bad);
      own::weights<double> m{doubles(16, 1)};
      m.of_rows[5] = bad;
      s.x.assign(16, 2);
      CHECK(own::run(method, s.A, s.b, s.x, m, {}).status == lc::status::non_finite);
      CHECK(s.x == doubles(16, 2));
    }
  }
}

TEST_CASE("a solution beyond the largest double is not reported as infinity") {
  system_of s(support::written({{1e-200, 0}, {0, 2e-200}}));
  s.b = {1e200, 1e200};
  for (const std::string method : methods) {
    CAPTURE(method);
    CHECK(s.solve(method).status == lc::status::non_finite);
    CHECK(support::all_finite(s.x));
  }
}

TEST_CASE("a first guess that is not finite is replaced") {
  system_of s(lc::gallery::poisson5(4));
  s.x[3] = NAN;
  CHECK(lc::cg(s.A, s.b, s.x).converged());
  CHECK(s.residual() <= 1e-8);
}

TEST_CASE("every method solves a negative definite system, with a preconditioner of either sign") {
  system_of s(support::scaled(lc::gallery::poisson5(16), -1));
  for (const std::string method : methods) {
    for (const double weight : {0.5, -0.5}) {
      CAPTURE(method, weight);
      CHECK(own::run(method, s.A, s.b, s.x, own::weights<double>{doubles(256, weight)}, {.zero_guess = true})
                .converged());
      CHECK(s.residual() <= 1e-8);
    }
  }
}

TEST_CASE("convergence is that of the operator passed, rounded or exact") {
  system_of s(lc::gallery::diffusion7(6));
  const rounded_matrix rounded(s.entries);
  lc::triplets<double> in_float(216, 216);
  for (const auto& t : s.entries) in_float.add(t.row, t.col, static_cast<float>(t.value));
  for (const std::string method : {"cg", "gmres", "bicg"}) {
    CAPTURE(method);
    s.x.assign(216, 0);
    CHECK(own::run(method, rounded, s.b, s.x, none, {.rtol = 1e-11}).converged());
    CHECK(support::relative_residual(in_float, s.b, s.x) < 1.1e-11);
    CHECK(s.residual() > 1e-9);

    s.x.assign(216, 0);
    CHECK(own::run(method, lc::approximated(s.A, rounded), s.b, s.x, none, {.rtol = 1e-11}).converged());
    CHECK(s.residual() < 1.1e-11);
  }
}

TEST_CASE("iterations run on the approximation, which may have more threads than the exact matrix") {
  system_of s(lc::gallery::poisson7(20));
  const exact_matrix doubled(support::scaled(s.entries, 2), {.threads = 3});
  const lc::any_operator<double> erased(s.A);
  CHECK(lc::cg(lc::approximated(erased, doubled), s.b, s.x, {.max_iterations = 10}).iterations == 10);
  doubles expected(s.x.size());
  lc::cg(doubled, s.b, expected, {.max_iterations = 10});
  CHECK(support::relative_distance(support::widened(s.x), support::widened(expected)) < 1e-12);
}

TEST_CASE("wrong operands and options are errors that name the cause") {
  system_of s(lc::gallery::poisson5(2));
  const exact_matrix wide(lc::triplets<double>(4, 5));
  doubles five(5);
  check_error([&] { lc::cg(wide, s.b, five); }, {"cg needs a square matrix", "4 x 5"});
  check_error([&] { lc::gmres(s.A, five, s.x); }, {"b has length 5", "length 4"});
  check_error([&] { lc::bicgstab(s.A, s.b, five); }, {"x has length 5", "length 4"});
  check_error([&] { lc::cg(s.A, s.b, s.b); }, {"b and x are the same vector"});
  check_error([&] { lc::cg(s.A, s.b, s.x, {.rtol = -1}); }, {"rtol", "-1"});
  check_error([&] { lc::cg(s.A, s.b, s.x, {.atol = NAN}); }, {"atol", "nan"});
  check_error([&] { lc::gmres(s.A, s.b, s.x, {.restart = 0}); }, {"restart"});
  const int negative = -3;
  check_error([&] { lc::cg(s.A, s.b, s.x, {.max_iterations = negative}); }, {"max_iterations", "-3"});
  check_error([&] { lc::chebyshev(s.A, s.b, s.x, {.spectrum = {-1, 2}}); }, {"spectrum", "[-1, 2]"});
  check_error([&] { lc::gmres_refine(s.A, s.b, s.x, {.inner_rtol = 1}); }, {"inner_rtol"});
  check_error([&] { lc::lsqr(wide, s.b, s.x); }, {"x has length 4", "length 5"});
  check_error([&] { lc::bicg(s.A, s.b, s.x, [](auto, auto) {}); }, {"bicg needs the transpose"});
  check_error([&] { lc::cg(s.A, s.b, s.x, {.null_space = lc::null_space(five)}); },
              {"null space has length 5"});
  check_error([&] { lc::cg(s.A, s.b, s.x, {.null_space = lc::null_space(std::vector<float>(4))}); },
              {"number type"});
  check_error(
      [&] {
        lc::cg(s.A, s.b, s.x, {.null_space = lc::null_space(std::vector{s.b, s.b})});
      },
      {"vector 1 of the null space"});
  std::vector both{s.x, s.x};
  check_error([&] { lc::cg(s.A, std::vector(1, s.b), both); }, {"pairs", "1 and 2"});
  check_error(
      [&] {
        lc::cg(s.A, both, std::vector{std::span(s.x), std::span(s.x)});
      },
      {"two of the results"});
  check_error([&] { lc::approximated(s.A, wide); }, {"approximation", "5", "4"});
}

TEST_CASE("a result prints as one line") {
  std::ostringstream out;
  out << lc::result{lc::status::stagnation, 41, 2, 7.25e-9, "cg", "ilu0"};
  CHECK(out.str() == "cg with ilu0: stagnation after 41 iterations, relative residual 7.25e-09");
}

TEST_CASE("iterations allocate nothing, and repeat their bits on any one number of threads") {
  for (const std::size_t threads : {1U, 2U}) {
    system_of s(lc::gallery::diffusion7(30), threads);
    for (const std::string method : methods) {
      CAPTURE(method, threads);
      const auto allocations_in = [&](std::size_t iterations) {
        const std::size_t before = support::allocations();
        s.solve(method, {.max_iterations = iterations, .restart = 5});
        return support::allocations() - before;
      };
      const std::size_t few = allocations_in(5);
      const std::size_t many = allocations_in(12);
      CHECK(few == many);
      const doubles first = s.x;
      const lc::result r = s.solve(method, {.max_iterations = 12, .restart = 5});
      CHECK(std::memcmp(first.data(), s.x.data(), first.size() * sizeof(double)) == 0);
      CHECK(r.relative_residual == Approx(s.residual()));
    }
  }
}

TEST_CASE("a right-hand side whose norm overflows is not called converged") {
  lc::triplets<double> entries(2, 2);
  entries.add_block({0, 1}, {0, 1}, {1, 0, 0, 1});
  doubles x{1e308, 1e308};
  CHECK(lc::cg(exact_matrix(entries), doubles{1.5e308, 1.5e308}, x).status == lc::status::non_finite);
}
