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

/// The whole of a vector, of which this rank holds the elements from `first` on.
inline std::vector<double> gathered(std::span<const double> part, std::size_t first, std::size_t size) {
  std::vector<double> x(size);
  std::ranges::copy(part, x.data() + first);
  MPI_Allreduce(MPI_IN_PLACE, x.data(), static_cast<int>(x.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return x;
}

}  // namespace bench
