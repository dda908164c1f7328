// Newton's method on a block system with wells, F(x) = J x + c x^3 - b. Each step has new values on the old
// pattern, so the matrix and CPR keep their analysis.
//
//   mpiexec -n 2 reservoir [SIDE]
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>

#include <lacuna/gallery/reservoir.hpp>
#include <lacuna/krylov/bicgstab.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/precond/cpr.hpp>

namespace lc = lacuna;

namespace {

bool newton(const lc::mpi::communicator& world, std::size_t side) {
  constexpr std::size_t block = 4;
  constexpr double c = 1e-3;
  lc::triplets<double> mine =
      lc::gallery::reservoir4_thin(side, {.part = world.rank(), .parts = world.size()});
  const std::size_t linear_entries = mine.size();
  // The cells are split evenly, and the last rank has the wells' rows after those of its cells.
  const std::size_t cells = side * side * side;
  const std::size_t wells = world.rank() + 1 == world.size() ? mine.rows() - block * cells : 0;
  const auto rows = lc::partition::from_local_size(
      world, block * lc::even_part(cells, world.size(), world.rank()).size() + wells);

  lc::distributed_matrix<lc::automatic> jacobian(rows, mine);
  double setup_seconds = -MPI_Wtime();
  auto M = lc::cpr<float>(jacobian, {.block_size = block, .pressure = 0, .scalar_rows = wells});
  setup_seconds += MPI_Wtime();
  if (world.rank() == 0) std::cout << M.summary() << "step   |F| / |b|  iterations  set-up ms  solve ms\n";

  auto x = jacobian.make_vector();
  auto f = jacobian.make_vector(-1.0);
  auto change = x;
  const double first = lc::norm2(f);
  for (int step = 1; step <= 30; ++step) {
    const lc::result r = lc::bicgstab(jacobian, f, change, M, {.rtol = 1e-4, .zero_guess = true});
    if (!r.converged()) return false;
    lc::axpy(-1.0, change, x);

    mine.truncate(linear_entries);
    for (std::size_t i = rows.first(); const double value : x.local()) {
      mine.add(i, i, 3 * c * value * value);
      ++i;
    }
    jacobian.update(mine);
    lc::multiply(jacobian, x, f);
    for (std::size_t k = 0; k < rows.size(); ++k) f.local()[k] -= 2 * c * std::pow(x.local()[k], 3) + 1;
    const double residual = lc::norm2(f) / first;
    if (world.rank() == 0)
      std::printf("%4d %11.3e %11zu %10.1f %9.1f\n", step, residual, r.iterations, 1e3 * setup_seconds,
                  1e3 * r.solve_seconds);
    if (residual < 1e-9) return true;

    setup_seconds = -MPI_Wtime();
    M.update(jacobian);
    setup_seconds += MPI_Wtime();
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  const lc::mpi::communicator world(MPI_COMM_WORLD);
  try {
    const std::size_t side = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 32;
    if (argc > 2 || side == 0) throw lc::argument_error("usage: reservoir [SIDE]");
    return newton(world, side) ? 0 : 1;
  } catch (const lc::error& e) {
    if (world.rank() == 0) std::cerr << "reservoir: " << e.what() << '\n';
    return 2;
  }
}
