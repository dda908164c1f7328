// MPI_COMM_WORLD for the tests, in plain MPI so that it does not rest on the code under test.
#pragma once

#include <mpi.h>

#include <thread>

namespace support {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

/// Whether `fact` holds on every rank, which makes it fit for REQUIRE. Collective.
inline bool on_all_ranks(bool fact) {
  int all = fact ? 1 : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD, &request);
  // MPI_Wait spins, which costs a time slice per message when ranks outnumber cores.
  for (int done = 0; done == 0; std::this_thread::yield()) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return all != 0;
}

}  // namespace support
