// Cases that go wrong on the last rank alone. harness_test.sh checks that each one fails the whole run.
#include <stdexcept>

#include <catch2/catch.hpp>

#include "support/world.hpp"

namespace {

bool on_last_rank() {
  return support::world_rank() == support::world_size() - 1;
}

}  // namespace

TEST_CASE("check", "[.]") {
  CHECK_FALSE(on_last_rank());
}

TEST_CASE("require", "[.]") {
  REQUIRE_FALSE(on_last_rank());
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("throw", "[.]") {
  CHECK(support::on_all_ranks(true));
  if (on_last_rank()) throw std::runtime_error("thrown by the last rank");
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("leak", "[.]") {
  if (!on_last_rank()) return;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Send_init(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
}

TEST_CASE("on_all_ranks sees the last rank") {
  CHECK_FALSE(support::on_all_ranks(!on_last_rank()));
}
