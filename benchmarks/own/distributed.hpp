// A workload across lacuna's ranks.
#pragma once

#include <lacuna/mpi.hpp>

#include "../harness/ranks.hpp"

namespace lc = lacuna;

namespace bench {

/// A distributed matrix and two vectors that it maps between.
struct linear_system {
  using matrix = lc::distributed_matrix<lc::automatic, double>;
  using vector = decltype(std::declval<matrix>().make_range_vector());

  double setup_seconds = 0;
  matrix A;
  vector x = A.make_domain_vector();
  vector y = A.make_range_vector();

  explicit linear_system(const workload& a) : A(assemble(a, setup_seconds)) {}

 private:
  static matrix assemble(const workload& a, double& seconds) {
    const share rows = own_share(a.rows, a.block);
    lc::triplets<double> mine(a.rows, a.cols);
    mine.reserve(static_cast<std::size_t>(a.offsets[rows.first + rows.size] - a.offsets[rows.first]));
    a.for_each_entry(rows.first, rows.first + rows.size,
                     [&](std::size_t i, std::size_t j, double value) { mine.add(i, j, value); });
    const lc::mpi::communicator world(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    matrix made(lc::partition::even(world, a.rows, a.block), lc::partition::even(world, a.cols, a.block),
                mine);
    seconds = MPI_Wtime() - start;
    return made;
  }
};

}  // namespace bench
