// What the programs that run on ranks share, whichever MPI they are built with.
#pragma once

#include <mpi.h>

#include "harness/serve.hpp"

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

/// This rank's share of `count` rows, split evenly in whole blocks.
inline share own_share(std::size_t count, std::size_t block = 1) {
  const team ranks = world_team();
  const std::size_t each = count / block / ranks.size;
  const std::size_t extra = count / block % ranks.size;
  return {(ranks.rank * each + std::min(ranks.rank, extra)) * block,
          (each + (ranks.rank < extra ? 1 : 0)) * block};
}

}  // namespace bench
