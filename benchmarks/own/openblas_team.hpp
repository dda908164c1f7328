// OpenBLAS's own threads as a contestant.
#pragma once

#include <cblas.h>
#include <omp.h>
#include <sched.h>

#include <cstddef>

namespace bench {

/// Gives OpenBLAS `threads`. The driver has bound this thread to one core, and a new thread inherits that, so
/// each is started from the core that OpenMP's thread of the same number has.
inline void give_openblas(std::size_t threads) {
  cpu_set_t own;
  sched_getaffinity(0, sizeof own, &own);
  for (int place = 1; place < static_cast<int>(threads); ++place) {
    int core = 0;
    omp_get_place_proc_ids(place, &core);
    cpu_set_t next;
    CPU_ZERO(&next);
    CPU_SET(static_cast<std::size_t>(core), &next);
    sched_setaffinity(0, sizeof next, &next);
    openblas_set_num_threads(place + 1);
  }
  sched_setaffinity(0, sizeof own, &own);
}

}  // namespace bench
