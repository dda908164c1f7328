// The time stepping of examples/heat, for both contestants.
#pragma once

#include <cmath>
#include <numbers>

#include "ranks.hpp"

namespace bench {

/// The interior of a grid with spacing 1 / m.
struct heat_grid {
  static constexpr int steps = 100;  // in a run

  std::size_t side;

  explicit heat_grid(const job& job) : side(std::stoul(job.parameter) - 1) {}

  [[nodiscard]] std::size_t size() const { return side * side; }

  /// Calls `visit(j)` on the neighbours of point `i`, whose mean it becomes.
  template <class Visit>
  void for_each_neighbour(std::size_t i, const Visit& visit) const {
    if (i / side > 0) visit(i - side);
    if (i % side > 0) visit(i - 1);
    if (i % side < side - 1) visit(i + 1);
    if (i / side < side - 1) visit(i + side);
  }

  /// Some points after `done` steps. The first values are an eigenvector, with the eigenvalue cos(pi / m).
  [[nodiscard]] std::vector<double> values(share some, int done) const {
    const double angle = std::numbers::pi / static_cast<double>(side + 1);
    const auto wave = [&](std::size_t k) { return std::sin(angle * static_cast<double>(k + 1)); };
    const double decay = std::pow(std::cos(angle), done);
    std::vector<double> u;
    for (std::size_t i = some.first; i < some.first + some.size; ++i)
      u.push_back(decay * wave(i % side) * wave(i / side));
    return u;
  }

  [[nodiscard]] findings inspect(std::span<const double> u, int done) const {
    const std::vector<double> expected = values(own_share(size()), done);
    double error = 0;
    for (std::size_t i = 0; i < u.size(); ++i)
      error += std::abs(u[i] - expected[i]) / static_cast<double>(u.size());
    return {.error = error / (1e-15 * done)};
  }
};

}  // namespace bench
