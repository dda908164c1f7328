#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <utility>

#include "support/mpi_calls.hpp"
#include "support/runner.hpp"
#include "support/world.hpp"

namespace {

/// Under another MPI's launcher every process is a world of one, in which the tests would all pass.
bool world_has_expected_size() {
  const char* expected = std::getenv("LACUNA_TEST_RANKS");
  if (expected == nullptr || expected == std::to_string(support::world_size())) return true;
  std::cerr << "expected " << expected << " ranks but the world has " << support::world_size()
            << ": does the launcher belong to this MPI library?\n";
  return false;
}

bool freed_all_handles(int rank) {
  const support::mpi_calls& calls = support::mpi_calls_so_far();
  bool all = true;
  for (const auto& [kind, alive] : {std::pair{"communicators", calls.communicators},
                                    {"windows", calls.windows},
                                    {"requests", calls.requests},
                                    {"attribute keys", calls.keys},
                                    {"files", calls.files}}) {
    if (alive != 0)
      std::cerr << "rank " + std::to_string(rank) + " leaked " + kind + ": " + std::to_string(alive) + '\n';
    all = all && alive == 0;
  }
  return all;
}

void abort_job() {
  if (support::world_size() == 1) return;
  // The launcher drops output that it has not forwarded yet, which would be the report of the failure.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  // MPICH turns buffering off, which lets the ranks' reports mix within a line.
  static std::array<char, BUFSIZ> line;
  std::setvbuf(stdout, line.data(), _IOLBF, line.size());

  const support::job world{.rank = support::world_rank(),
                           .size = support::world_size(),
                           .on_all_ranks = support::on_all_ranks,
                           .abort = abort_job};
  const int code = world_has_expected_size() ? support::run_tests(argc, argv, world) : 1;
  MPI_Finalize();
  return freed_all_handles(world.rank) ? code : 1;
}
