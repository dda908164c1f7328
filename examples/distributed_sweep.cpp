// A Gauss-Seidel iteration that is exact across ranks: x += L^-1 (b - A x), with L the lower triangle of A.
// The residuals are the same on any number of ranks.
//
//   mpiexec -n 4 distributed_sweep [SIDE]
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include <lacuna/gallery/stencils.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/distributed_triangular.hpp>
#include <lacuna/mpi/environment.hpp>

namespace lc = lacuna;

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  const lc::mpi::communicator world(MPI_COMM_WORLD);
  const bool speaks = world.rank() == 0;
  try {
    const std::size_t side = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 64;
    if (argc > 2 || side == 0) throw lc::argument_error("usage: distributed_sweep [SIDE]");
    const lc::distributed_matrix<lc::csr> A(
        world, lc::gallery::convection7(side, {.part = world.rank(), .parts = world.size()}));
    const lc::distributed_triangular<lc::diag, double, lc::comm::overlap> L(A, lc::lower);

    const auto b = A.make_vector(1.0);
    auto x = A.make_vector();
    auto r = b;
    double seconds = 0;
    constexpr int sweeps = 50;
    for (int sweep = 1; sweep <= sweeps; ++sweep) {
      seconds -= MPI_Wtime();
      L.solve(r, r);
      seconds += MPI_Wtime();
      lc::axpy(1.0, r, x);
      lc::multiply(A, x, r);
      lc::axpby(1.0, b, -1.0, r);
      const double residual = lc::norm2(r) / lc::norm2(b);
      if (speaks && sweep % 10 == 0) std::printf("sweep %2d: residual %.8e\n", sweep, residual);
    }
    world.max(std::span(&seconds, 1));
    if (speaks) {
      std::printf("A solve takes %.3f ms in %zu stages, and rank 0 works in %zu of them.\n",
                  1e3 * seconds / sweeps, L.stages(), L.busy_stages());
    }
    return 0;
  } catch (const lc::error& e) {
    if (speaks) std::cerr << "distributed_sweep: " << e.what() << '\n';
    return 2;
  }
}
