// Starting and ending MPI, for an application that does not do so itself.
#pragma once

#include <cstdlib>
#include <string_view>

#include <lacuna/mpi/api.hpp>

namespace lacuna::inline LACUNA_ABI::mpi {

/// Starts MPI unless it has been started, and then also ends it. Only the main thread calls MPI. Throws under
/// the launcher of another MPI, whose ranks would each run alone.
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
    if (!owner_) return;
    detail::check_mpi(MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided));
    if (detail::ask_mpi(MPI_Comm_size, MPI_COMM_WORLD) != 1) return;
    refuse_launcher("Open MPI", std::getenv("OMPI_COMM_WORLD_SIZE"));
    refuse_launcher("MPICH", std::getenv("PMI_SIZE"));
  }

  static void refuse_launcher(std::string_view name, const char* ranks) {
    if (ranks == nullptr || *ranks == '\0' || ranks == std::string_view("1")) return;
    MPI_Finalize();
    detail::fail<error>(name, "'s launcher started ", ranks,
                        " ranks, but this program was built with another MPI, so each would run alone");
  }

  bool owner_;
};

}  // namespace lacuna::inline LACUNA_ABI::mpi
