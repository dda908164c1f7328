// Small decisions about convergence, whose loss would cost work or accuracy but change no status.
#include <catch2/catch.hpp>

#include <lacuna/krylov/attempts.hpp>
#include <lacuna/krylov/bicgstab.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>

#include "support/systems.hpp"

namespace lc = lacuna;
using doubles = std::vector<double>;

TEST_CASE("bicgstab stops half way through an iteration if that is enough") {
  const lc::matrix<lc::csr> A(support::written({{1, 0}, {0, 1 + 2e-10}}));
  doubles x(2);
  CHECK(lc::bicgstab(A, doubles{1, 1}, x).relative_residual == Approx(1e-10).epsilon(1e-3));
}

TEST_CASE("a cycle aims lower once the true residual has belied a method's own") {
  const lc::solve_options options{.rtol = 0.01};
  lc::detail::monitor<double> watch(options, {});
  watch.aim_for(100);
  CHECK_FALSE(watch.judge(100, std::nullopt));
  CHECK(watch.step(0.9) == lc::detail::cycle_end::reached_target);
  CHECK_FALSE(watch.judge(1.1, lc::detail::cycle_end::reached_target));
  CHECK_FALSE(watch.step(0.9));
  CHECK(watch.step(0.4) == lc::detail::cycle_end::reached_target);
}

TEST_CASE("of several failed attempts the best one counts, and not the last") {
  const lc::solve_options options;
  doubles x(1);
  lc::detail::attempts<double> tried(lc::serial_space(1, 1), std::span(x), options);
  for (const double residual : {0.5, 0.25, 0.75}) {
    x[0] = 4 * residual;
    tried.add({.status = lc::status::stagnation, .residual = residual, .relative_residual = residual});
  }
  const lc::result best = std::move(tried).finish();
  CHECK(best.residual == 0.25);
  CHECK(x[0] == 1);
}
