// The heat equation u_t = u_xx + u_yy on the unit square, with u = sin(pi x) sin(pi y) at first and 0 on the
// boundary. Forward in time and centred in space, with dt = h^2 / 4, up to t = 0.1.
//
//   mpiexec -n 2 heat [POLICY [LARGEST_M [PICTURE.svg]]]
#include <numbers>

#include "grid_study.hpp"

namespace {

solution heat(const lc::mpi::communicator& world, std::size_t m, const lc::matrix_options& options) {
  const std::size_t side = m - 1;
  const auto rows = lc::partition::even(world, side * side);
  // At this dt, a point becomes the mean of its four neighbours.
  lc::triplets<double> mine(side * side, side * side);
  for (std::size_t i = rows.first(); i < rows.owned().last; ++i) {
    if (i / side > 0) mine.add(i, i - side, 0.25);
    if (i % side > 0) mine.add(i, i - 1, 0.25);
    if (i % side < side - 1) mine.add(i, i + 1, 0.25);
    if (i / side < side - 1) mine.add(i, i + side, 0.25);
  }
  const stencil A(rows, mine, options);

  constexpr double pi = std::numbers::pi;
  const auto wave = [&](std::size_t k) {
    return std::sin(pi * static_cast<double>(k + 1) / static_cast<double>(m));
  };
  auto u = A.make_vector();
  u.generate([&](std::size_t i) { return wave(i % side) * wave(i / side); });
  auto exact = u;
  lc::scale(std::exp(-2 * pi * pi * 0.1), exact);

  const std::size_t steps = 2 * m * m / 5;
  auto next = A.make_vector();
  for (std::size_t step = 0; step < steps; ++step) {
    lc::multiply(A, u, next);
    swap(u, next);
  }
  return {u, exact, side, steps};
}

}  // namespace

int main(int argc, char** argv) {
  return grid_study(argc, argv, "heat", 80, heat);
}
