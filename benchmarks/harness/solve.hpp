// What all contestants in a solve agree on. It has b = ones and starts from zero.
#pragma once

#include <cmath>
#include <sstream>
#include <string>

#include "serve.hpp"

namespace bench {

inline constexpr int gmres_restart = 30;

/// A parameter such as "cg ic0 60 aij": a method, a preconditioner, a number of iterations and a format.
struct solve_request {
  std::string method;
  std::string preconditioner;
  /// With 0, a solve to the tolerance, whose time includes the preconditioner's set-up. Otherwise just that
  /// many iterations.
  int iterations = 0;
  std::string format;

  explicit solve_request(const job& given) {
    std::istringstream words(given.parameter);
    std::getline(words >> method >> preconditioner >> iterations, format);
  }

  [[nodiscard]] double tolerance() const { return iterations == 0 ? 1e-8 : 0; }
  [[nodiscard]] int most_iterations() const { return iterations == 0 ? 10'000 : iterations; }

  /// Checks x by its true residual, which must meet the tolerance or else be what the solver `claimed`.
  [[nodiscard]] findings inspect(const workload& a, std::span<const double> x, std::size_t done,
                                 double claimed) const {
    const double residual = relative_residual(a, x);
    // A solver may stop on its recurrence's residual, which drifts from the true one.
    const double error = iterations == 0 ? residual / (2 * tolerance())
                                         : std::abs(residual - claimed) / (1e-3 * claimed + 1e-9);
    return {.error = error, .more = {{"iterations", static_cast<double>(done)}, {"residual", residual}}};
  }
};

}  // namespace bench
