#include <catch2/catch.hpp>

#include <lacuna/gallery/stencils.hpp>
#include <lacuna/krylov/refine_in.hpp>

#include "support/dense_reference.hpp"
#include "support/messages.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;

namespace {

using doubles = std::vector<double>;
using matrix = lc::matrix<lc::csr, double>;

/// Gaussian elimination without pivoting, with each entry of the factors rounded to `Stored`.
class rounded_lu {
 public:
  template <class Stored>
  rounded_lu(const matrix& a, Stored /*tag*/) : lu_(a.to_rows()) {
    for (std::size_t k = 0; k < lu_.rows; ++k) {
      for (std::size_t i = k + 1; i < lu_.rows; ++i) {
        lu_(i, k) /= lu_(k, k);
        for (std::size_t j = k + 1; j < lu_.rows; ++j) lu_(i, j) -= lu_(i, k) * lu_(k, j);
      }
    }
    for (double& entry : lu_.elements) entry = static_cast<double>(static_cast<Stored>(entry));
  }

  template <class T>
  void apply(std::span<T> r, std::span<std::remove_const_t<T>> z) const {
    doubles y(r.begin(), r.end());
    for (std::size_t i = 0; i < y.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) y[i] -= lu_(i, j) * y[j];
    }
    for (std::size_t i = y.size(); i-- > 0;) {
      for (std::size_t j = i + 1; j < y.size(); ++j) y[i] -= lu_(i, j) * y[j];
      z[i] = static_cast<T>(y[i] /= lu_(i, i));
    }
  }

 private:
  support::dense_reference<double> lu_;
};

constexpr auto make_lu = []<class P>(const matrix& B) { return rounded_lu(B, P{}); };

/// The second difference on `n` points, plus `shift` on the diagonal, with row i times `growth`^i.
lc::triplets<double> path(std::size_t n, double shift, double growth = 1) {
  lc::triplets<double> a(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    const double scale = std::pow(growth, i);
    const double neighbours = i == 0 || i + 1 == n ? 1 : 2;
    a.add(i, i, scale * (neighbours + shift));
    if (i > 0) a.add(i, i - 1, -scale);
    if (i + 1 < n) a.add(i, i + 1, -scale);
  }
  return a;
}

}  // namespace

TEST_CASE("gmres reaches double's accuracy with a narrow basis, in fewer bytes") {
  const auto entries = lc::gallery::poisson5(30);
  const matrix A(entries);
  const doubles b(A.rows(), 1);
  const auto run = [&](const auto& solver, lc::any_reduction policy = {}) {
    lc::workspace memory;
    doubles x(b.size());
    const lc::result r = solver(A, b, x, {.rtol = 1e-11, .reduction = policy, .workspace = &memory});
    CHECK(support::relative_residual(entries, b, x) < 1.01e-11);
    return std::pair{static_cast<double>(r.iterations), static_cast<double>(memory.bytes())};
  };
  const auto full = run(lc::gmres);
  const auto in_float = run(lc::compressed_gmres<float>);
  const auto in_half = run(lc::compressed_gmres<lc::half>, lc::reduce::reproducible{});
  CHECK(in_float.first == Approx(full.first).epsilon(0.05));
  CHECK(in_half.first < 2 * full.first);
  CHECK(in_float.second < 0.7 * full.second);
  CHECK(in_half.second < 0.55 * full.second);
}

TEST_CASE("refinement gains the digits of its factors in each step") {
  const matrix A(path(30, 0.7));
  const doubles b = support::exact_vector<double>(30);
  doubles x(30);
  const lc::solve_options options{.rtol = 1e-14, .zero_guess = true};
  const lc::result in_float = lc::refine(A, b, x, lc::in_precision<float>(A, make_lu), options);
  const lc::result in_half = lc::refine(A, b, x, lc::in_precision<lc::half>(A, make_lu), options);
  CHECK((in_float.converged() && in_half.converged()));
  CHECK(in_float.iterations == Approx(2.5).margin(0.5));
  CHECK(in_half.iterations == Approx(5).margin(1));
}

TEST_CASE("a wider residual takes the forward error of an ill-conditioned system to the working precision") {
  const auto entries = path(30, 0x1p-14);
  const matrix precise(entries);
  const lc::matrix<lc::csr, float> A(entries);
  const std::vector<float> b(30, 1);
  const rounded_lu M(matrix(path(30, 0x1.1p-14)), float{});
  const auto error_with = [&](const auto& a, const std::vector<float>& rhs) {
    std::vector<float> x(30);
    CHECK_FALSE(lc::refine(a, rhs, x, M, {.rtol = 0}).converged());
    doubles exact(30);
    const doubles wide(rhs.begin(), rhs.end());
    rounded_lu(precise, double{}).apply(std::span(wide), exact);
    return support::relative_distance(support::widened(x), support::widened(exact));
  };
  std::vector<float> rhs = support::exact_vector<float>(30);
  lc::axpy(0.3F, b, rhs);
  CHECK(error_with(lc::approximated(precise, A), rhs) < 1e-7);
  CHECK(error_with(A, rhs) > 1e-6);
}

TEST_CASE("scaling saves a matrix that overflows and underflows half, and the counts show it") {
  const matrix A(support::scaled(path(12, 0.5, 16), 0x1p-24));
  doubles b(12);
  lc::multiply(A, support::exact_vector<double>(12), b);
  doubles x(12);
  const auto run = [&](lc::solve_options options) {
    options.zero_guess = true;
    return lc::refine_in<lc::half, float>(A, b, x, make_lu, options);
  };
  const lc::refinement_result scaled = run({.method = "refine"});
  CHECK(scaled.converged());
  CHECK(scaled.precond == "half");
  CHECK(scaled.stages.at(0).losses.overflows + scaled.stages.at(0).losses.underflows == 0);

  // Rows 0 to 2 are below 2^-14, and rows 10 and 11 above 65504.
  const lc::refinement_result unscaled = run({.scale = false});
  CHECK(unscaled.converged());
  CHECK(unscaled.precond == "float");
  CHECK(unscaled.stages.at(0).losses.underflows == 8);
  CHECK(unscaled.stages.at(0).losses.overflows == 5);
  CHECK(run({.scale = false, .count_losses = false}).stages.at(0).losses.overflows == 0);
  support::check_error<lc::numeric_error>([&] { run({.scale = false, .step_up = false}); },
                                          {"entry (10, 9)", "overflows half"});
  support::check_error([&] { run({.method = "cg"}); }, {"unknown refinement 'cg'"});
}

TEST_CASE("a refinement that stagnates steps up, and one by gmres does not need to") {
  const auto entries = path(30, 0x1.1p-7);
  const matrix A(entries);
  const doubles b(30, 1);
  doubles x(30);
  const auto poor = []<class P>(const matrix& B) {
    return std::same_as<P, float> ? rounded_lu(B, P{}) : rounded_lu(matrix(path(30, 1)), P{});
  };
  const auto run = [&](const char* method, bool step_up) {
    return lc::refine_in<lc::bfloat16, float>(
        A, b, x, poor,
        {.method = method, .zero_guess = true, .history = true, .scale = false, .step_up = step_up});
  };
  const lc::refinement_result stepped = run("refine", true);
  CHECK(support::relative_residual(entries, b, x) <= 1e-8);
  REQUIRE(stepped.stages.size() == 2);
  CHECK(stepped.stages[0].status == lc::status::stagnation);
  CHECK(stepped.iterations == stepped.stages[0].iterations + stepped.stages[1].iterations);
  CHECK(stepped.history.size() == stepped.iterations + 1);
  CHECK(run("refine", false).status == lc::status::stagnation);
  CHECK(run("gmres_refine", false).converged());
}
