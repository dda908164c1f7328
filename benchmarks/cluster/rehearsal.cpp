// Cuts a rehearsing rank off from the others, through MPI's profiling interface. It makes no call at which
// the simulator could switch to another rank.
#include <chrono>

#include <lacuna/mpi/api.hpp>

namespace cluster {
bool rehearsing = false;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): each MPI has its own
int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  if (cluster::rehearsing && in == MPI_IN_PLACE) return MPI_SUCCESS;  // NOLINT(performance-no-int-to-ptr)
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

double MPI_Wtime() {
  if (!cluster::rehearsing) return PMPI_Wtime();
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
