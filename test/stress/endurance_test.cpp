// Long runs use up neither memory nor handles.
#include <catch2/catch.hpp>

#include <lacuna/mpi.hpp>

#include "mpi/ranks.hpp"
#include "support/allocations.hpp"
#include "support/mpi_calls.hpp"

namespace lc = lacuna;
using ranks::world;

TEST_CASE("a long sequence of updates and solves holds its memory flat", "[endurance]") {
  const auto mine = ranks::dealt(lc::gallery::convection7(16));
  lc::distributed_matrix<lc::csr> A(world(), mine);
  const auto b = A.make_vector(1);
  auto x = A.make_vector();
  lc::solver chosen(A, {.zero_guess = true});
  auto M = lc::amg(A);
  std::size_t settled = 0;
  for (int step = 0; step < 40; ++step) {
    A.update(mine);
    chosen.update(A);
    M.update(A);
    const bool converged =
        chosen.solve(b, x).converged() && lc::bicgstab(A, b, x, M, {.zero_guess = true}).converged();
    if (step == 2) settled = support::held_bytes();
    if (!converged) FAIL_CHECK("step " << step << " did not converge");
  }
  CHECK(support::held_bytes() <= settled + 1000);
}

TEST_CASE("70,000 matrices are made and destroyed, which is more than there are tags", "[endurance]") {
  const auto mine = ranks::dealt(support::written({{0, 1}, {2, 0}}));
  const lc::distributed_matrix<lc::csr> first(world(), mine);
  const auto x = first.make_vector(1);
  auto y = first.make_vector();
  const support::mpi_calls before = support::mpi_calls_so_far();
  const std::size_t held = support::held_bytes();
  int right = 0;
  for (int k = 0; k < 70'000; ++k) {
    lc::multiply(lc::distributed_matrix<lc::csr>(x.space(), mine), x, y);
    right += lc::dot(x, y) == 3 ? 1 : 0;
  }
  CHECK(support::held_bytes() <= held + 1000);
  CHECK(right == 70'000);
  CHECK(support::mpi_calls_so_far().duplicates == before.duplicates);
  CHECK(support::mpi_calls_so_far().requests == before.requests);
}
