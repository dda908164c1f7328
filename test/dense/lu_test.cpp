#include <catch2/catch.hpp>
#include <random>

#include <lacuna/dense/lu.hpp>

#include "support/messages.hpp"
#include "support/own_number.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;
using matrix = lc::dense_matrix<double>;
using support::check_error;
using support::wide;

namespace {

matrix random_matrix(std::size_t rows, std::size_t cols, std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  matrix a(rows, cols);
  a.generate([&](std::size_t, std::size_t) { return static_cast<double>(bits() % 2001) / 1024 - 1; });
  return a;
}

/// The factors of a random matrix, that matrix with their row exchanges applied, and A x - b for a solution.
struct outcome {
  std::vector<wide> exchanged;
  std::vector<wide> factors;
  long double residual = 0;
};

template <class T>
outcome factored(std::size_t n, const lc::lu_options& options) {
  const matrix parts = random_matrix(n, 2 * n, n);
  const auto entry = [&](std::size_t i, std::size_t j) {
    return support::narrowed<T>(wide(parts(i, j), parts(i, n + j)));
  };
  lc::dense_matrix<T> A(n, n, {.layout = lc::order::row_major});
  A.generate(entry);
  const auto F = lc::lu(A, options);
  std::vector<T> x(n, T(1));
  F.solve(x, x);

  outcome out;
  std::vector<std::size_t> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  for (std::size_t i = 0; i < n; ++i) {
    std::swap(rows[i], rows[F.pivots()[i]]);
    wide sum = -1;
    long double size = 0;
    for (std::size_t j = 0; j < n; ++j) {
      out.exchanged.push_back(support::widened(entry(rows[i], j)));
      out.factors.push_back(support::widened(F.factors()(i, j)));
      sum += out.exchanged.back() * support::widened(x[j]);
      size += std::abs(out.exchanged.back() * support::widened(x[j]));
    }
    out.residual = std::max(std::abs(sum) / size, out.residual);
  }
  return out;
}

void check_factors(const char* name, outcome (*factor)(std::size_t, const lc::lu_options&), double epsilon,
                   lc::lu_method method = lc::lu_method::dataflow) {
  using sizes = std::array<std::size_t, 3>;
  for (const auto& [n, panel, threads] : {sizes{0, 0, 1}, {1, 0, 1}, {17, 1, 1}, {61, 0, 2}, {200, 21, 3}}) {
    CAPTURE(name, n, panel);
    const outcome got = factor(n, {.method = method, .threads = threads, .panel = panel});
    long double worst = 0;
    long double multiplier = 0;
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = i % 3; j < n; j += 3) {
        wide sum = i <= j ? got.factors[i * n + j] : 0;
        for (std::size_t k = 0; k < std::min(i, j + 1); ++k)
          sum += got.factors[i * n + k] * got.factors[k * n + j];
        worst += std::norm(sum - got.exchanged[i * n + j]);
        if (j < i) multiplier = std::max(multiplier, std::norm(got.factors[i * n + j]));
      }
    }
    const auto order = static_cast<double>(n);
    CHECK(std::sqrt(worst) <= order * order * epsilon);
    CHECK(multiplier <= 2);  // LAPACK compares |re| + |im|
    CHECK(got.residual <= 2 * order * epsilon);
  }
}

}  // namespace

TEST_CASE("LU gives P A = L U and solves, in every type") {
  check_factors("double", factored<double>, 0x1p-52);
  check_factors("complex float", factored<std::complex<float>>, 0x1p-23);
  check_factors("a user's", factored<support::own_number>, 0x1p-52);
  if (LACUNA_WITH_CBLAS != 0) check_factors("LAPACK", factored<double>, 0x1p-52, lc::lu_method::lapack);
  check_error([] { factored<support::own_number>(2, {.method = lc::lu_method::lapack}); }, {"LAPACK needs"});
}

TEST_CASE("LU solves for many right-hand sides in either order, after an update") {
  const std::size_t n = 150;
  const matrix A = random_matrix(n, n, 1);
  const matrix X = random_matrix(n, 40, 2);
  matrix B(n, 40);
  lc::multiply(A, X, B);
  auto F = lc::lu(random_matrix(n, n, 3), {.threads = 2});
  F.update(A);
  for (const auto layout : {lc::order::row_major, lc::order::column_major}) {
    matrix got(n, 40, {.layout = layout});
    F.solve(B, got);
    double error = 0;
    for (std::size_t k = 0; k < n * 40; ++k) error += std::abs(got(k % n, k / n) - X(k % n, k / n));
    CHECK(error < 1e-8);
  }
  check_error([&] { F.solve(X.view().transposed(), B); }, {"40 x 150", "150 x 40"});
  check_error([&] { F.update(X); }, {"150 x 150", "150 x 40"});
  check_error([&] { lc::lu(X); }, {"square", "150 x 40"});
  std::vector<double> x(n + 1);
  check_error([&] { F.solve(x, x); }, {"151", "150"});
  check_error([&] { F.solve(std::span(x).first(n), std::span(x).last(n)); }, {"overlap"});
}

TEST_CASE("LU gives the same bits in every run") {
  const matrix A = random_matrix(300, 300, 4);
  const auto first = lc::lu(A, {.threads = 4, .panel = 16});
  for (int run = 0; run < 5; ++run) {
    const auto again = lc::lu(A, {.threads = 4, .panel = 16});
    CHECK(std::ranges::equal(again.factors().footprint(), first.factors().footprint()));
  }
}

TEST_CASE("determinants, their signs and their logarithms") {
  CHECK(lc::determinant(matrix()) == 1);
  CHECK(lc::determinant(matrix{{0, 1}, {1, 0}}) == -1);
  CHECK(lc::determinant(matrix{{6, 1, 1}, {4, -2, 5}, {2, 8, 7}}) == Approx(-306));
  CHECK(lc::determinant(matrix{{1e300, 0, 0, 0}, {0, 1e300, 0, 0}, {0, 0, 1e-300, 0}, {0, 0, 0, 1e-300}}) ==
        Approx(1));

  // 10 times the second difference, with two rows exchanged: -(n + 1) 10^n.
  matrix A(400, 400);
  A.generate([](std::size_t row, std::size_t j) {
    const std::size_t i = row < 2 ? 1 - row : row;
    return i == j ? 20 : -10 * static_cast<int>(i + 1 == j || j + 1 == i);
  });
  const auto [sign, logarithm] = lc::log_determinant(A);
  CHECK((sign == -1 && lc::determinant(A) == -HUGE_VAL));
  CHECK(logarithm == Approx(std::log(401) + 400 * std::log(10)).epsilon(1e-13));

  using complex = std::complex<float>;
  const auto F = lc::lu(lc::dense_matrix<complex>{{complex(0, 1), 2}, {3, 4}});
  CHECK(std::abs(F.determinant() - complex(-6, 4)) < 1e-5);
  CHECK(std::abs(F.log_determinant().sign * std::exp(F.log_determinant().logarithm) - complex(-6, 4)) < 1e-5);
}

TEST_CASE("a singular matrix has determinant 0 and cannot be solved with, though rounding blurs its pivot") {
  std::vector<matrix> singular{matrix(3, 3), matrix{{1, 2}, {2, 4}}, matrix{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}};
  for (std::size_t n = 5; n < 250; n += n / 3) {
    matrix rows = random_matrix(n, n, n);
    for (std::size_t j = 0; j < n; ++j)
      rows(n / 2, j) = n % 2 == 0 ? rows(0, j) : rows(1, j) - 3 * rows(n - 1, j);
    singular.emplace_back(rows.view().transposed());
    singular.push_back(std::move(rows));
  }
  for (const matrix& A : singular) {
    CAPTURE(A.rows());
    const auto F = lc::lu(A);
    CHECK((F.is_singular() && F.determinant() == 0));
    CHECK((F.log_determinant().sign == 0 && F.log_determinant().logarithm == -HUGE_VAL));
    std::vector<double> x(A.rows(), 1);
    check_error<lc::numeric_error>([&] { F.solve(x, x); }, {"singular", "column"});
  }
}

TEST_CASE("a matrix that is only badly scaled or ill-conditioned is regular") {
  CHECK(lc::determinant(matrix{{1, 1e300}, {0, 1e-300}}) == 1e-300);
  CHECK(lc::determinant(matrix{{1e-150, 2e-150}, {3e150, 4e150}}) == Approx(-2));
  matrix hilbert(9, 9);
  hilbert.generate([](std::size_t i, std::size_t j) { return 1 / static_cast<double>(i + j + 1); });
  CHECK(lc::determinant(hilbert) == Approx(9.720234311925e-43).epsilon(1e-4));
  const matrix close{{1, 1}, {1, 1 + 0x1p-52}};
  CHECK((lc::determinant(close) == 0 && lc::determinant(close, {.singular_tolerance = 0}) == 0x1p-52));
}

TEST_CASE("LU refuses a NaN or an infinity anywhere") {
  const matrix A = random_matrix(70, 70, 9);
  auto F = lc::lu(A);
  for (std::size_t k = 0; k < A.rows() * A.cols(); k += 69) {
    matrix bad = A;
    bad(k % 70, k / 70) = k % 2 == 0 ? NAN : HUGE_VAL;
    check_error<lc::numeric_error>([&] { F.update(bad); }, {"NaN or an infinity"});
  }
  check_error([&] { (void)F.determinant(); }, {"the last update failed"});
}
