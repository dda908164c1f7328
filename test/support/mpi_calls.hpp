// What the program has asked of MPI, counted through its profiling interface.
#pragma once

namespace support {

struct mpi_calls {
  int spinning_waits = 0;
  int tests = 0;
  int duplicates = 0;
  int graphs = 0;

  // The handles that are alive. The run fails unless each count is zero after MPI_Finalize.
  int communicators = 0;
  int windows = 0;
  int requests = 0;
  int keys = 0;
  int files = 0;
};

mpi_calls& mpi_calls_so_far();

}  // namespace support
