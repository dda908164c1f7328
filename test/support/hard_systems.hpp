// Systems that trip solvers, with the right result for each. One process and many ranks share them.
#pragma once

#include <catch2/catch.hpp>
#include <cstdlib>
#include <string>

#include <lacuna/gallery/reservoir.hpp>
#include <lacuna/gallery/stencils.hpp>
#include <lacuna/io/matrix_market_read.hpp>
#include <lacuna/krylov/result.hpp>

#include "support/systems.hpp"

namespace support {

/// Runs the solver that has the name `options.method`, or `solve` for "automatic", from the guess in x. The
/// named ones get the preconditioner diag(`weights`), or none if that is empty.
using system_solver = lacuna::result (*)(const lacuna::triplets<double>& a, const std::vector<double>& b,
                                         std::vector<double>& x, const lacuna::solve_options& options,
                                         const std::vector<double>& weights);

class hard_systems {
  using doubles = std::vector<double>;
  using entries = lacuna::triplets<double>;
  using status = lacuna::status;

 public:
  explicit hard_systems(system_solver solver) : solver_(solver) {}

  void check_small_ones() {
    std::vector<std::string> all(krylov_methods.begin(), krylov_methods.end());
    all.emplace_back("automatic");
    for (const std::string& method : all) {
      CAPTURE(method);
      method_ = method;
      nothing_to_do();
      extreme_scales();
      misleading_preconditioner();
      not_a_number();
      neumann();
    }
    method_ = "refine";
    nothing_to_do();
    not_a_number();
    breakdowns();
  }

  void check_real_matrices() {
    const char* const folder = std::getenv("LACUNA_MATRICES");
    if (folder == nullptr || LACUNA_WITH_ZLIB == 0) {
      WARN("skipped: real matrices need LACUNA_MATRICES and zlib");
      return;
    }
    method_ = "automatic";
    for (const std::string name :
         {"sherman5", "orsirr_1", "add32", "bcsstk16", "nos3", "west0479", "adder_dcop_05", "e05r0000"}) {
      CAPTURE(name);
      const entries a = lacuna::read_matrix_market<double>(folder + ("/" + name + ".mtx.gz"), {.threads = 1});
      wide_vector solution(a.rows());
      for (std::size_t i = 0; i < a.rows(); ++i) solution[i] = 1 + std::sin(static_cast<double>(i)) / 2;
      CHECK(solve(a, narrowed<double>(product_of(a, solution))).converged());
    }
  }

  void check_thin_reservoir() {
    // On a smaller grid the diagonal dominates in enough rows for Jacobi.
    const entries a = lacuna::gallery::reservoir4_thin(20);
    method_ = "automatic";
    const lacuna::result r = solve(a, doubles(a.rows(), 1));
    CHECK(r.converged());
    CHECK(r.method + " " + r.precond == "bicgstab ilu0");
  }

 private:
  // Whatever the system, x is finite and a convergence is true.
  lacuna::result solve(const entries& a, const doubles& b, const doubles& guess = {},
                       const doubles& weights = {}) {
    x_ = guess.empty() ? doubles(b.size()) : guess;
    lacuna::result r = solver_(a, b, x_, {.max_iterations = 600, .method = method_}, weights);
    CHECK(all_finite(x_));
    if (r.converged()) CHECK(relative_residual(a, b, x_) <= 1.001e-8);
    return r;
  }

  [[nodiscard]] double distance_to(const doubles& expected) const {
    return relative_distance(widened(x_), widened(expected));
  }

  void nothing_to_do() {
    const entries a = written({{2, -1}, {-1, 2}});
    for (const lacuna::result& r :
         {solve(a, {0, 0}), solve(a, {0, 0}, {3, 4}), solve(entries(0, 0), {}), solve(a, {0, 3}, {1, 2})}) {
      CHECK(r.converged());
      CHECK(r.iterations == 0);
      CHECK(r.relative_residual == 0);
    }
    CHECK(x_ == doubles{1, 2});
  }

  void extreme_scales() {
    const entries a = lacuna::gallery::poisson5(5);
    const doubles b = exact_vector<double>(25);
    CHECK(solve(a, b).converged());
    const doubles unscaled = x_;
    for (const double factor : {1e-150, 1e150, 1e-300, 1e300}) {
      CAPTURE(factor);
      doubles scaled_b = b;
      for (double& value : scaled_b) value *= factor;
      CHECK(solve(scaled(a, factor), scaled_b).converged());
      CHECK(distance_to(unscaled) < 1e-7);
    }
  }

  void misleading_preconditioner() {
    CHECK(solve(written({{1, 0}, {0, 2}}), {1, 1}, {}, {1, 1e-12}).converged());
    CHECK(distance_to({1, 0.5}) < 1e-7);
  }

  void not_a_number() {
    const entries sound = written({{2, -1}, {-1, 2}});
    for (const double bad : {std::nan(""), HUGE_VAL}) {
      CAPTURE(bad);
      const entries spoilt = written({{2, -1}, {bad, 2}});
      for (const lacuna::result& r : {solve(sound, {1, bad}), solve(spoilt, {1, 1}),
                                      solve(spoilt, {1, 1}, {1, 1}), solve(spoilt, {0, 0})}) {
        CHECK(r.status == status::non_finite);
        CHECK(r.iterations <= 1);
      }
    }
  }

  void neumann() {
    entries a = lacuna::gallery::poisson5(6);
    const wide_vector excess = product_of(a, wide_vector(36, 1));
    for (std::size_t i = 0; i < 36; ++i) a.add(i, i, -narrowed<double>(excess[i]));
    doubles b = narrowed<double>(product_of(a, right_hand_side(36, false)));
    CHECK(solve(a, b).converged());
    b[7] += 1;
    CHECK_FALSE(solve(a, b).converged());

    // A factorisation finds an x so large that A x rounds to b.
    const entries chain = written(
        {{9, -9, 0, 0, 0}, {-9, 17, -8, 0, 0}, {0, -8, 11, -3, 0}, {0, 0, -3, 11, -8}, {0, 0, 0, -8, 8}});
    CHECK_FALSE(solve(chain, {1, 0, 0, 0, 0}).converged());
    CHECK_FALSE(solve(written({{-4, -1, 2}, {-2, 12, 1}, {0, 15, 0}}), {1, 0, -1}).converged());
    // For these guesses, the middle of the first row is lost beside the large terms.
    CHECK_FALSE(solve(written({{1, 1, -1}, {0, 1, 0}, {1, 0, -1}}), {0, 1, 0}, {1e77, 1, 1e77}).converged());
    CHECK_FALSE(solve(written({{1, 5e-8, -1}, {0, 1, 0}, {1, 0, -1}}), {0, 1, 0}, {1e9, 1, 1e9}).converged());
  }

  void breakdowns() {
    const entries indefinite = written({{1, 0}, {0, -1}});
    const entries skew = written({{0, 1}, {-1, 0}});
    for (const char* method : {"cg", "delayed_cg", "pipelined_cg", "chebyshev"}) {
      method_ = method;
      CHECK(solve(indefinite, {1, 1}).status == status::breakdown);
    }
    for (const char* method : {"bicg", "bicgstab"}) {
      method_ = method;
      CHECK(solve(skew, {1, 0}).status == status::breakdown);
    }
    method_ = "minres";
    CHECK(solve(indefinite, {1, 1}).converged());
    CHECK(solve(written({{2, -1}, {-1, 2}}), {1, 0}, {}, {1, -1}).status == status::breakdown);
    method_ = "automatic";
    CHECK(solve(indefinite, {1, 1}).converged());
    CHECK(distance_to({1, -1}) < 1e-12);
    CHECK(solve(skew, {1, 0}).converged());
    CHECK(distance_to({0, 1}) < 1e-12);
    CHECK(solve(written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), {3, 6, 5}).converged());
    CHECK(distance_to({1, 2, 3}) < 1e-7);
  }

  system_solver solver_;
  std::string method_;
  doubles x_;
};

}  // namespace support
