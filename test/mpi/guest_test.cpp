#include <sched.h>

#include <catch2/catch.hpp>
#include <optional>

#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/environment.hpp>

#include "mpi/ranks.hpp"
#include "support/mpi_calls.hpp"

namespace lc = lacuna;
using ranks::world;

namespace {

support::mpi_calls& calls = support::mpi_calls_so_far();

using matrix = lc::distributed_matrix<lc::csr, double, lc::comm::named>;

/// y_i = x_(i + 1), round a ring of 8.
lc::triplets<double> shift(const lc::mpi::communicator& group) {
  lc::triplets<double> mine(8, 8);
  for (int i = 0; i < 8 && group.rank() == 0; ++i) mine.add(i, (i + 1) % 8, 1);
  return mine;
}

void check_shifts(const matrix& A) {
  auto x = A.make_vector();
  auto y = A.make_vector();
  x.generate([](std::size_t i) { return static_cast<double>(i); });
  lc::multiply(A, x, y);
  CHECK(lc::dot(x, y) == 112);
}

/// The cores that any rank may run on, for a job on one node.
std::size_t cores_of_job() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof(cores), &cores);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof(cores), MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
  return static_cast<std::size_t>(CPU_COUNT(&cores));
}

}  // namespace

TEST_CASE("threads default to the rank's share of the cores") {
  const matrix A(world(), shift(world()));
  const std::size_t share = std::max<std::size_t>(1, cores_of_job() / ranks::size());
  CHECK(A.local().threads() <= share);
  CHECK(A.make_vector().space().threads() == A.local().threads());
#if LACUNA_WITH_OPENMP
  const auto hosts = static_cast<std::size_t>(omp_get_max_threads());
  CHECK(A.local().threads() == std::min(share, hosts));
  check_shifts(matrix(world(), shift(world()), {.threads = 3}));
  CHECK(matrix(world(), shift(world()), {.threads = 3}).local().threads() == 3);
  CHECK(static_cast<std::size_t>(omp_get_max_threads()) == hosts);
#endif
}

TEST_CASE("waits yield when ranks outnumber cores, and spin when they do not") {
  const bool crowded = ranks::size() > cores_of_job();
  CHECK(world().is_crowded() == crowded);
  const auto before = calls;
  check_shifts(matrix(world(), shift(world())));
  CHECK((calls.spinning_waits == before.spinning_waits) == crowded);
  CHECK((calls.tests > before.tests) == crowded);
}

// The run's exit code is the check.
TEST_CASE("a matrix may be alive at MPI_Finalize") {
  static std::vector<matrix> survivors;
  const int before = calls.requests;
  for (const char* comm : {"overlap", "window_put", "shared", "neighbor"})
    check_shifts(survivors.emplace_back(world(), shift(world()), lc::matrix_options{.comm = comm}));
  calls.requests = before;  // theirs end with MPI itself, and are no leak
}

TEST_CASE("an environment leaves running an MPI that the application started") {
  { const lc::mpi::environment mpi; }
  int ended = 0;
  MPI_Finalized(&ended);
  CHECK(ended == 0);
  support::check_error([] { lc::mpi::communicator{MPI_COMM_NULL}; }, {"MPI_COMM_NULL"});
}

TEST_CASE("a matrix outlives the user's sub-communicator, whose handles the same ranks' next one frees") {
  const auto split = [] {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, support::world_rank() % 2, 0, &half);
    return half;
  };
  MPI_Comm half = split();
  const int windows = calls.windows;
  std::optional<matrix> A;
  A.emplace(lc::mpi::communicator(half), shift(lc::mpi::communicator(half)),
            lc::matrix_options{.comm = "window_get"});
  MPI_Comm_free(&half);
  check_shifts(*A);
  const auto before = calls;
  A.reset();
  CHECK(calls.communicators == before.communicators);
  CHECK(calls.windows == windows + 1);
  half = split();
  CHECK(lc::mpi::communicator(half).size() > 0);
  CHECK(calls.windows == windows);
  MPI_Comm_free(&half);
}

TEST_CASE("a window stays while any rank still has its matrix") {
  const matrix sweeper(world(), shift(world()), {.comm = "overlap"});
  const int before = calls.windows;
  std::optional<matrix> A(std::in_place, world(), shift(world()), lc::matrix_options{.comm = "shared"});
  for (const bool gone : {false, true}) {
    if (gone || !ranks::is_last()) A.reset();
    check_shifts(matrix(world(), shift(world()), {.comm = "overlap"}));
    CHECK(calls.windows == before + (gone ? 0 : 1));
  }
}

TEST_CASE("freeing a communicator frees the library's duplicate of it") {
  MPI_Comm users = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &users);
  CHECK(lc::mpi::communicator(users) == lc::mpi::communicator(users));
  const int before = calls.communicators;
  MPI_Comm_free(&users);
  CHECK(calls.communicators == before - 2);
}

TEST_CASE("no handles run out over 5,000 vectors, and more matrices than MPICH has communicators") {
  const matrix A(world(), shift(world()));
  const auto before = calls;
  const std::vector vectors(5'000, A.make_vector(1));
  CHECK(lc::dot(vectors.front(), vectors.back()) == 8);
  const lc::triplets<double> mine = shift(world());
  for (int k = 0; k < 2'100; ++k) matrix(A.range_space(), mine, {.comm = k < 2'099 ? "shared" : "overlap"});
  CHECK(calls.duplicates == before.duplicates);
  CHECK(calls.requests == before.requests);
  CHECK(calls.windows == before.windows);
  check_shifts(A);
}

TEST_CASE("an update keeps the plan of the exchange") {
  const int before = calls.graphs;
  matrix A(world(), shift(world()), {.comm = "neighbor"});
  A.update(shift(world()));
  check_shifts(A);
  CHECK(calls.graphs == before + 1);
}

TEST_CASE("two matrices whose tags coincide both work") {
  const lc::mpi::communicator group = world();
  const int before = group.next_tag();
  const matrix A(group, shift(group));
  for (int tag = -1; tag != before;) tag = group.next_tag();
  const matrix B(group, shift(group));
  check_shifts(A);
  check_shifts(B);
}

TEST_CASE("the application's wildcard receive never sees the library's messages") {
  int received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  check_shifts(matrix(world(), shift(world())));
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  REQUIRE(support::on_all_ranks(done == 0));
  const int sent = 42;
  MPI_Send(&sent, 1, MPI_INT, support::world_rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(received == sent);
}
