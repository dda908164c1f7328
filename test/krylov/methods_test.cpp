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
  const auto m = q.weights.empty()
                     ? lc::detail::any_preconditioner<T>()
                     : lc::detail::any_preconditioner<T>(own::weights<T>{narrowed<T>(q.weights)});
  const std::vector<T> b = narrowed<T>(q.b);
  std::vector<T> x = narrowed<T>(q.guess);
  lc::result r = lc::detail::run_named(q.method, a, {b, x}, m, options);
  answer = support::widened(x);
  return r;
}

bool is_hermitian(const std::string& method) {
  return method.ends_with("cg") != (method == "bicg") || method == "minres" || method == "chebyshev";
}

question make_question(const std::string& method, bool complex, bool preconditioned, std::uint64_t seed) {
  const std::size_t n = 61 + 6 * seed;
  const auto kind = is_hermitian(method) ? support::values::hermitian : support::values::general;
  const auto square =
      support::dominant(support::mirrored(support::scattered(n, n, 3, seed)), complex, kind, seed);
  // For lsqr, a consistent system with some of the rows twice. For minres, an indefinite one.
  const std::size_t repeated = method == "lsqr" ? 9 : 0;
  question q{method, {n + repeated, n}, support::right_hand_side(n, complex, seed), wide_vector(n), {}};
  wide_vector diagonal(n);
  for (const auto& t : square) {
    if (t.row == t.col) diagonal[t.row] = t.value;
    q.a.add(t.row, t.col, method == "minres" && t.row == t.col && t.row % 2 == 0 ? -t.value : t.value);
    if (t.row < repeated) q.a.add(n + t.row, t.col, t.value);
  }
  for (std::size_t i = 0; i < repeated; ++i) q.b.push_back(q.b[i]);
  if (seed % 2 == 0) q.guess = support::right_hand_side(n, complex, seed + 100);
  const wide turn = complex && !is_hermitian(method) ? wide(0.125, 0.03125) : wide(0.125);
  for (std::size_t i = 0; preconditioned && i < n; ++i) q.weights.push_back(i % 3 == 0 ? 0.0625L : turn);
  if (method == "refine" || method == "chebyshev" || method == "lsqr") {
    q.weights.clear();
    for (const wide& entry : diagonal)
      q.weights.push_back(support::widened(narrowed<std::complex<float>>(1.0L / entry)));
  }
  return q;
}

constexpr lc::spectrum wide_enough{0.03125, 2};

textbook::history reference(const question& q, std::size_t iterations, std::size_t restart) {
  const auto inverse = [&](bool adjoint) {
    return [&q, adjoint](wide_vector r) {
      for (std::size_t i = 0; i < q.weights.size(); ++i)
        r[i] *= adjoint ? std::conj(q.weights[i]) : q.weights[i];
      return r;
    };
  };
  const auto adjoint = [&](const wide_vector& x) {
    wide_vector y(q.a.cols());
    for (const auto& t : q.a) y[t.col] += std::conj(t.value) * x[t.row];
    return y;
  };
  const textbook::problem s{[&](const wide_vector& x) { return support::product_of(q.a, x); },
                            inverse(false),
                            q.b,
                            q.guess,
                            iterations,
                            adjoint,
                            inverse(true)};
  if (q.method == "minres") return textbook::gmres(s, iterations, true);
  if (q.method == "chebyshev") return textbook::chebyshev(s, wide_enough.low, wide_enough.high);
  if (q.method.ends_with("gmres")) return textbook::gmres(s, restart);
  if (q.method == "bicg") return textbook::bicg(s);
  if (q.method == "bicgstab") return textbook::bicgstab(s);
  if (q.method == "lsqr") return textbook::lsqr(s);
  return q.method == "refine" ? textbook::refine(s) : textbook::cg(s);
}

void check_against_textbook(solver solve, const question& q, std::size_t restart, double epsilon) {
  const textbook::history expected = reference(q, restart < 30 ? 200 : 100, restart);
  const long double b_norm = textbook::norm(q.b);
  wide_vector x;
  for (const std::size_t count : {1U, 2U, 5U, 7U}) {
    CAPTURE(count);
    const lc::result r =
        solve(q, x, {.rtol = 0, .max_iterations = count, .restart = restart, .spectrum = wide_enough});
    CHECK(r.status == lc::status::iteration_limit);
    CHECK(r.iterations == count);
    CHECK(support::relative_distance(x, expected.x[count]) < (q.method == "lsqr" ? 1e5 : 2000) * epsilon);
  }

  const double rtol = epsilon < 1e-10 ? 1e-7 : 1e-3;
  std::size_t needed = 0;
  while (expected.residual.at(needed) > rtol * b_norm) ++needed;
  const lc::result r =
      solve(q, x, {.rtol = rtol, .restart = restart, .history = true, .spectrum = wide_enough});
  CHECK(r.converged());
  CHECK(r.method == q.method);
  // Without reorthogonalisation, rounding delays the short recurrences for an indefinite or a normal matrix.
  CHECK(r.iterations >= needed);
  CHECK(r.iterations <= needed + (q.method == "minres" || q.method == "lsqr" ? 2 + needed / 8 : 0));
  REQUIRE(r.history.size() == r.iterations + 1);
  for (std::size_t k = 0; k < std::min<std::size_t>(8, needed); ++k)
    CHECK(r.history[k] == Approx(expected.residual[k]).epsilon(1e-3));
  const double true_residual = support::relative_distance(support::product_of(q.a, x), q.b);
  CHECK(r.relative_residual == Approx(true_residual).epsilon(1e-2));
  CHECK(r.residual == Approx(true_residual * b_norm).epsilon(1e-2));

  CHECK(solve(q, x, {.rtol = 50 * epsilon, .restart = restart}).converged());
  CHECK(support::relative_distance(support::product_of(q.a, x), q.b) < 60 * epsilon);
}

void check_methods(solver solve, bool complex, double epsilon) {
  for (const std::string method : {"cg", "delayed_cg", "pipelined_cg", "minres", "chebyshev", "gmres",
                                   "fgmres", "bicg", "bicgstab", "lsqr", "refine"}) {
    for (std::uint64_t seed = 2; seed <= 3; ++seed) {
      CAPTURE(method, seed);
      const question q = make_question(method, complex, seed > 2, seed);
      check_against_textbook(solve, q, 30, epsilon);
      if (method.ends_with("gmres")) check_against_textbook(solve, q, 2 + seed, epsilon);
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

TEST_CASE("gmres keeps the textbook's residuals on a long system, whose basis it leaves oblique") {
  // Copies of a Toeplitz matrix that is far from normal, whose Hessenberg matrix is full.
  constexpr std::size_t n = 100;
  constexpr std::size_t copies = 225;
  using complex = std::complex<double>;
  const auto toeplitz = [](std::size_t size) {
    lc::triplets<complex> entries(size, size);
    for (std::size_t i = 0; i < size; ++i) {
      if (i % n > 0) entries.add(i, i - 1, complex(-1, 0.25));
      for (std::size_t j = i; j < std::min(i - i % n + n, i + 4); ++j) entries.add(i, j, 1.0);
    }
    return entries;
  };
  const auto b = support::right_hand_side(n, true);
  const auto expected =
      textbook::gmres({[one = toeplitz(n)](const auto& x) { return support::product_of(one, x); },
                       [](const auto& r) { return r; }, b, support::wide_vector(n), 60},
                      n);
  std::vector<complex> long_b(n * copies);
  for (std::size_t i = 0; i < long_b.size(); ++i) long_b[i] = support::narrowed<complex>(b[i % n]);
  std::vector<complex> x(long_b.size());
  const lc::result r = lc::gmres(own::triplet_operator<complex>{toeplitz(x.size())}, long_b, x,
                                 {.rtol = 0, .max_iterations = 60, .restart = n, .history = true});
  for (std::size_t k = 0; k <= 60; ++k)
    CHECK(r.history.at(k) / 15 == Approx(expected.residual[k]).epsilon(1e-7));
}
