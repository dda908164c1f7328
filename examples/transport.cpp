// The transport equation u_t = 0.2 u_x + 0.3 u_y on the unit square, with u = sin(x y) at first and exact
// values on the sides x = 1 and y = 1. Forward in time and space, with dt = h, up to t = 1.
//
//   mpiexec -n 2 transport [POLICY [LARGEST_M [PICTURE.svg]]]
#include "grid_study.hpp"

namespace {

solution transport(const lc::mpi::communicator& world, std::size_t m, const lc::matrix_options& options) {
  const auto exact_at = [h = 1 / static_cast<double>(m)](std::size_t x, std::size_t y, std::size_t step) {
    const double t = static_cast<double>(step) * h;
    return std::sin((static_cast<double>(x) * h + 0.2 * t) * (static_cast<double>(y) * h + 0.3 * t));
  };
  const auto rows = lc::partition::even(world, m * m);
  lc::triplets<double> mine(m * m, m * m);
  std::vector<std::size_t> inflow;  // the points next to a side with given values
  for (std::size_t i = rows.first(); i < rows.owned().last; ++i) {
    mine.add(i, i, 0.5);
    if (i % m < m - 1) mine.add(i, i + 1, 0.2);
    if (i / m < m - 1) mine.add(i, i + m, 0.3);
    if (i % m == m - 1 || i / m == m - 1) inflow.push_back(i);
  }
  const stencil A(rows, mine, options);

  auto u = A.make_vector();
  auto b = A.make_vector();
  auto next = A.make_vector();
  u.generate([&](std::size_t i) { return exact_at(i % m, i / m, 0); });
  for (std::size_t step = 0; step < m; ++step) {
    for (const std::size_t i : inflow) {
      b.local()[i - b.first()] = (i % m == m - 1 ? 0.2 * exact_at(m, i / m, step) : 0) +
                                 (i / m == m - 1 ? 0.3 * exact_at(i % m, m, step) : 0);
    }
    lc::multiply_add(A, u, b, next);
    swap(u, next);
  }
  next.generate([&](std::size_t i) { return exact_at(i % m, i / m, m); });
  return {u, next, m, m};
}

}  // namespace

int main(int argc, char** argv) {
  return grid_study(argc, argv, "transport", 40, transport);
}
