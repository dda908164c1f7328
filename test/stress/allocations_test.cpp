// One rank runs out of memory, at each place in turn.
#include <catch2/catch.hpp>

#include <lacuna/mpi.hpp>
#include <lacuna/mpi/files.hpp>

#if HAVE_METIS
#include <lacuna/adapters/metis.hpp>
#endif

#include "mpi/common_folder.hpp"
#include "mpi/ranks.hpp"
#include "support/allocations.hpp"

namespace lc = lacuna;
using ranks::world;

namespace {

using matrix = lc::distributed_matrix<lc::csr>;
using vector = lc::distributed_vector<double>;

/// Below this size an allocation is a message or a handle, and does not grow with the problem.
constexpr std::size_t array_bytes = 2000;

/// Fails each of one rank's arrays in turn. All ranks must then throw a lacuna error, or all recover.
void check_each_allocation(const char* name, lc::function_ref<void()> step) {
  for (const std::size_t victim : {std::size_t{0}, ranks::size() - 1}) {
    std::size_t failures = 0;
    for (std::size_t spared = 0; failures == spared; ++spared) {
      CAPTURE(name, victim, spared);
      if (ranks::rank() == victim) support::fail_allocation(spared, array_bytes);
      std::array<std::size_t, 2> failed_and_thrown{};
      try {
        step();
      } catch (const lc::error& e) {
        CHECK_THAT(e.what(), Catch::Contains("out of memory"));
        failed_and_thrown[1] = 1;
      }
      failed_and_thrown[0] = support::allocation_failed() ? 1 : 0;
      world().sum(std::span<std::size_t>(failed_and_thrown));
      REQUIRE(failed_and_thrown[1] % ranks::size() == 0);
      failures += failed_and_thrown[0];
    }
    CHECK((victim != 0 || failures != 0));
  }
}

#define CHECK_EACH_ALLOCATION(...) check_each_allocation(#__VA_ARGS__, [&] { (void)(__VA_ARGS__); })

const auto with_ilu0 = [](const lc::matrix<lc::csr>& block) { return lc::ilu0(block); };

/// Just large enough that the lists of ghosts count as arrays.
struct problem {
  lc::triplets<double> whole = lc::gallery::convection7(16);
  lc::triplets<double> mine = ranks::dealt(whole);
  matrix A{world(), mine};
  vector b = A.make_vector(1);
  vector x = A.make_vector();
};

}  // namespace

TEST_CASE_METHOD(problem, "every policy's set-up survives a failed allocation", "[allocations]") {
  for (const std::string_view name : lc::comm::named::names) {
    CAPTURE(name);
    CHECK_EACH_ALLOCATION(lc::ghost_exchange<double, lc::comm::named>(
        x.space(), std::views::iota(std::size_t{0}, x.size()), std::string(name)));
  }
}

TEST_CASE_METHOD(problem, "assembly and its kin survive a failed allocation", "[allocations]") {
  const std::vector<double> values(mine.size(), 1);
  const auto everything = std::views::iota(std::size_t{0}, x.size());
  const auto lopsided = ranks::uneven(A.rows(), 1);
  CHECK_EACH_ALLOCATION(lc::distributed_matrix<lc::automatic, double, lc::comm::automatic>(world(), mine));
  CHECK_EACH_ALLOCATION(matrix(lopsided, A));
  CHECK_EACH_ALLOCATION(A.update(mine));
  CHECK_EACH_ALLOCATION(lc::update_plan(A, mine).apply(values, A));
  CHECK_EACH_ALLOCATION(lc::apply_edits(A, mine));
  CHECK_EACH_ALLOCATION(lc::balanced_partition(A));
  CHECK_EACH_ALLOCATION(lc::transpose(A));
  CHECK_EACH_ALLOCATION(lc::sum(A, A));
  CHECK_EACH_ALLOCATION(lc::multiply(A, A));
  CHECK_EACH_ALLOCATION(lc::gather(A, 0));
  CHECK_EACH_ALLOCATION(x.redistributed(lopsided).gather());
  CHECK_EACH_ALLOCATION(
      lc::numbering(world(), std::views::iota(x.first(), x.space().owned().last)).renumbered(mine));
  CHECK_EACH_ALLOCATION(lc::distributed_triangular<lc::csr>(A, lc::lower).update(A));
  CHECK_EACH_ALLOCATION(lc::lookup(A, everything, std::array{0}));
  CHECK_EACH_ALLOCATION(x.values_at(everything));
  CHECK_EACH_ALLOCATION(x.add(everything, std::span(values).first(x.size())));
  CHECK_EACH_ALLOCATION([&](const matrix& fresh) { lc::multiply(lc::adjoint(fresh), b, x); }(matrix(A)));
  CHECK_EACH_ALLOCATION(lc::distributed_matrix<lc::csr, double, lc::comm::narrow<float>>(A));
#if HAVE_METIS
  CHECK_EACH_ALLOCATION(lc::partition_graph(A, lc::metis{}));
#endif
}

TEST_CASE_METHOD(problem, "the ring and the farm survive a failed allocation", "[allocations]") {
  using blocks = lc::column_blocks<lc::mixed<float, double>>;
  const lc::dense_matrix<double> square(100, 100);
  const blocks P(world(), 100, 100);
  const blocks tall(world(), A.rows(), 8);
  blocks product(world(), A.rows(), 8);
  CHECK_EACH_ALLOCATION(blocks(world(), 100, 100).gather());
  CHECK_EACH_ALLOCATION(blocks(world(), 100, 100).scatter(square));
  CHECK_EACH_ALLOCATION([&] {
    blocks C(world(), 100, 100);
    lc::ring_multiply(P, P, C);
    lc::ring_multiply<lc::comm::ring>(P, P, C);
    lc::ring_multiply<lc::comm::window_get>(P, P, C);
  }());
  CHECK_EACH_ALLOCATION(lc::ring_multiply(A, tall, product));

  const lc::mpi::farm workers(world(), {.batch = 500, .root_works = false});
  const std::vector<double> inputs(2000, 1);
  lc::dense_matrix<double> C(100, 100);
  CHECK_EACH_ALLOCATION(workers.map(inputs, [](double value) { return value; }));
  CHECK_EACH_ALLOCATION(lc::farm_multiply(workers, square, square, C));
}

TEST_CASE_METHOD(problem, "reading and writing survive a failed allocation", "[allocations]") {
  const ranks::common_folder folder;
  const matrix small(world(), ranks::dealt(lc::gallery::poisson5(32)));
  for (const char* name : {"a.mtx", "a.petsc", "a.rows"}) {
    CAPTURE(name);
    CHECK_EACH_ALLOCATION(lc::write_matrix(folder / name, small));
    CHECK_EACH_ALLOCATION(lc::read_matrix<matrix>(world(), folder / name));
    CHECK_EACH_ALLOCATION(lc::write_vector(folder / name, b));
    CHECK_EACH_ALLOCATION(lc::read_vector(b.space(), folder / name));
  }
  CHECK_EACH_ALLOCATION(
      lc::write_matrix(folder / "a.mtx", small, {.symmetry = lc::mtx::symmetry::symmetric}));
  CHECK_EACH_ALLOCATION(lc::read_triplets(world(), folder / "a.mtx"));
  CHECK_EACH_ALLOCATION(lc::write_parts(folder / "a.rows", small));
  CHECK_EACH_ALLOCATION(lc::read_parts(world(), folder / "a.rows"));
}

TEST_CASE_METHOD(problem, "preconditioners and solvers survive a failed allocation", "[allocations]") {
  const lc::solve_options brief{.max_iterations = 2};
  CHECK_EACH_ALLOCATION(lc::gmres(A, b, x, lc::jacobi(A), brief));
  CHECK_EACH_ALLOCATION(lc::bicgstab(A, b, x, lc::ilu0(A), brief));
  CHECK_EACH_ALLOCATION(lc::bicg(A, b, x, lc::identity{}, brief));
  CHECK_EACH_ALLOCATION(lc::ic0(A, {.shift = 0.1}).update(A));
  CHECK_EACH_ALLOCATION(lc::iluk(A).update(A));
  CHECK_EACH_ALLOCATION(lc::ilut(A).update(A));
  CHECK_EACH_ALLOCATION(lc::ssor(A).update(A));
  CHECK_EACH_ALLOCATION(lc::block_jacobi(A).update(A));
  CHECK_EACH_ALLOCATION(lc::fsai(A).update(A));
  CHECK_EACH_ALLOCATION(lc::amg(A).apply(b, x));
  CHECK_EACH_ALLOCATION(lc::amg(A, {.aggregation = lc::aggregation::smoothed}).apply(b, x));
  CHECK_EACH_ALLOCATION(lc::cpr(A, {.block_size = 2}).apply(b, x));
  CHECK_EACH_ALLOCATION(lc::schwarz(A, with_ilu0).apply(b, x));
  CHECK_EACH_ALLOCATION(lc::gathered(A, with_ilu0).apply(b, x));
  CHECK_EACH_ALLOCATION(lc::solve(A, b, x, brief));
}
