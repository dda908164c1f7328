#include <catch2/catch.hpp>
#include <string>

#include "krylov/own_operator.hpp"
#include "krylov/textbook.hpp"
#include "support/own_number.hpp"

namespace lc = lacuna;
using support::narrowed;
using support::wide;
using support::wide_vector;

namespace {

struct question {
  std::string method;
  lc::triplets<wide> a;
  wide_vector b;
  wide_vector guess;
  wide_vector weights;  // the preconditioner; empty for none
};

using solver = lc::result (*)(const question&, wide_vector& x, const lc::solve_options&);

template <class T>
lc::result solve_in(const question& q, wide_vector& answer, const lc::solve_options& options) {
  const own::triplet_operator<T> a{narrowed<T>(q.a)};
  const own::weights<T> m{narrowed<T>(q.weights)};
  const std::vector<T> b = narrowed<T>(q.b);
  std::vector<T> x = narrowed<T>(q.guess);
  lc::result r = q.weights.empty() ? own::run(q.method, a, b, x, lc::identity{}, options)
                                   : own::run(q.method, a, b, x, m, options);
  answer = support::widened(x);
  return r;
}

question make_question(const std::string& method, bool complex, bool preconditioned, std::uint64_t seed) {
  const std::size_t n = 61 + 6 * seed;
  const auto kind = method == "cg" ? support::values::hermitian : support::values::general;
  question q{method,
             support::dominant(support::mirrored(support::scattered(n, n, 3, seed)), complex, kind, seed),
             support::right_hand_side(n, complex, seed),
             wide_vector(n),
             {}};
  if (seed % 2 == 0) q.guess = support::right_hand_side(n, complex, seed + 100);
  for (std::size_t i = 0; preconditioned && i < n; ++i) q.weights.emplace_back(i % 3 == 0 ? 0.0625 : 0.125);
  return q;
}

textbook::history reference(const question& q, std::size_t iterations, std::size_t restart) {
  const auto inverse = [&](wide_vector r) {
    for (std::size_t i = 0; i < q.weights.size(); ++i) r[i] *= q.weights[i];
    return r;
  };
  const textbook::problem s{[&](const wide_vector& x) { return support::product_of(q.a, x); }, inverse, q.b,
                            q.guess, iterations};
  if (q.method == "cg") return textbook::cg(s);
  return q.method == "gmres" ? textbook::gmres(s, restart) : textbook::bicgstab(s);
}

void check_against_textbook(solver solve, const question& q, std::size_t restart, double epsilon) {
  const textbook::history expected = reference(q, restart < 30 ? 200 : 80, restart);
  const long double b_norm = textbook::norm(q.b);
  wide_vector x;
  for (const std::size_t count : {1U, 2U, 5U, 7U}) {
    CAPTURE(count);
    const lc::result r = solve(q, x, {.rtol = 0, .max_iterations = count, .restart = restart});
    CHECK(r.status == lc::status::iteration_limit);
    CHECK(r.iterations == count);
    CHECK(support::relative_distance(x, expected.x[count]) < 2000 * epsilon);
  }

  const double rtol = epsilon < 1e-10 ? 1e-7 : 1e-3;
  std::size_t needed = 0;
  while (expected.residual.at(needed) > rtol * b_norm) ++needed;
  const lc::result r = solve(q, x, {.rtol = rtol, .restart = restart});
  CHECK(r.converged());
  CHECK(r.method == q.method);
  CHECK(r.iterations == needed);
  const double true_residual = support::relative_distance(support::product_of(q.a, x), q.b);
  CHECK(r.relative_residual == Approx(true_residual).epsilon(1e-2));
  CHECK(r.residual == Approx(true_residual * b_norm).epsilon(1e-2));

  CHECK(solve(q, x, {.rtol = 50 * epsilon, .restart = restart}).converged());
  CHECK(support::relative_distance(support::product_of(q.a, x), q.b) < 60 * epsilon);
}

void check_methods(solver solve, bool complex, double epsilon) {
  for (const std::string method : {"cg", "gmres", "bicgstab"}) {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      CAPTURE(method, seed);
      const question q = make_question(method, complex, seed > 2, seed);
      check_against_textbook(solve, q, 30, epsilon);
      if (method == "gmres") check_against_textbook(solve, q, 2 + seed, epsilon);
    }
  }
}

}  // namespace

TEST_CASE("the methods take the textbook's steps in double") {
  check_methods(solve_in<double>, false, 0x1p-52);
}

TEST_CASE("the methods take the textbook's steps in complex double") {
  check_methods(solve_in<std::complex<double>>, true, 0x1p-52);
}

TEST_CASE("the methods take the textbook's steps in float") {
  check_methods(solve_in<float>, false, 0x1p-23);
}

TEST_CASE("the methods take the textbook's steps in long double") {
  check_methods(solve_in<long double>, false,
                static_cast<double>(std::numeric_limits<long double>::epsilon()));
}

TEST_CASE("the methods take the textbook's steps in a user's number type") {
  check_methods(solve_in<support::own_number>, false, 0x1p-52);
}
