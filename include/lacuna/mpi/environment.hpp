// Starting and ending MPI, for an application that does not do so itself.
#pragma once

#include <lacuna/mpi/api.hpp>

namespace lacuna::inline LACUNA_ABI::mpi {

/// Starts MPI unless it has been started, and then also ends it. Only the main thread calls MPI.
class environment {
 public:
  environment() : environment(nullptr, nullptr) {}
  environment(int& argc, char**& argv) : environment(&argc, &argv) {}

  environment(const environment&) = delete;
  environment& operator=(const environment&) = delete;

  ~environment() {
    if (owner_ && detail::mpi_is_running()) MPI_Finalize();
  }

 private:
  environment(int* argc, char*** argv) : owner_(!detail::mpi_has_started()) {
    int provided = 0;
    if (owner_) detail::check_mpi(MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided));
  }

  bool owner_;
};

}  // namespace lacuna::inline LACUNA_ABI::mpi
