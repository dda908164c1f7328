// What the programs that run on ranks share, whichever MPI they are built with.
#pragma once

#include <mpi.h>

#include <algorithm>

#include "serve.hpp"

namespace bench {

inline team world_team() {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return {static_cast<std::size_t>(rank), static_cast<std::size_t>(size),
          [] { MPI_Barrier(MPI_COMM_WORLD); }};
}

/// Some consecutive rows or columns.
struct share {
  std::size_t first;
  std::size_t size;
};

/// A rank's share of `count` rows, split evenly in whole blocks.
inline share share_of(std::size_t rank, std::size_t count, std::size_t block) {
  const std::size_t each = count / block / world_team().size;
  const std::size_t extra = count / block % world_team().size;
  return {(rank * each + std::min(rank, extra)) * block, (each + (rank < extra ? 1 : 0)) * block};
}

inline share own_share(std::size_t count, std::size_t block = 1) {
  return share_of(world_team().rank, count, block);
}

/// The limits of every timed solve, which has b = ones and starts from zero.
inline constexpr double solve_tolerance = 1e-8;
inline constexpr int most_iterations = 10'000;
inline constexpr int gmres_restart = 30;

/// Checks a solution by its true residual. This rank holds its elements from `first` on.
inline findings inspect_solution(const workload& a, std::span<const double> part, std::size_t first,
                                 std::size_t iterations) {
  std::vector<double> x(a.cols);
  std::ranges::copy(part, x.data() + first);
  MPI_Allreduce(MPI_IN_PLACE, x.data(), static_cast<int>(x.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const double residual = relative_residual(a, x);
  // A solver may stop on its recurrence's residual, which drifts from the true one.
  return {.error = residual / (2 * solve_tolerance),
          .more = {{"iterations", static_cast<double>(iterations)}, {"residual", residual}}};
}

}  // namespace bench
