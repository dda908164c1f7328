#include <catch2/catch.hpp>

#include <lacuna/mpi.hpp>

#include "mpi/ranks.hpp"
#include "support/allocations.hpp"

namespace lc = lacuna;
using ranks::world;

namespace {

using matrix = lc::distributed_matrix<lc::csr>;
using vector = lc::distributed_vector<double>;

template <class Method, class M>
std::size_t iterations(const Method& method, const matrix& A, const M& m) {
  vector x = A.make_vector();
  const lc::result r = method(A, A.make_vector(1), x, m, {.max_iterations = 200});
  return r.converged() ? r.iterations : SIZE_MAX;
}

template <class M>
vector applied(const M& m, vector r) {
  m.apply(r, r);
  return r;
}

vector scrambled(const matrix& A, std::size_t seed) {
  vector v = A.make_vector();
  v.generate([&](std::size_t i) { return lc::detail::scrambled(seed * A.rows() + i); });
  return v;
}

const auto with_ilu0 = [](const lc::matrix<lc::csr>& block) { return lc::ilu0(block); };
const auto with_lu = [](const lc::matrix<lc::csr>& block) {
  return lc::ilut(block, {.drop_tolerance = 0, .max_fill = 1e3});
};

}  // namespace

TEST_CASE("multigrid across ranks is symmetric, and about as fast as on one") {
  const auto a = lc::gallery::diffusion7(20);
  for (const lc::partition& rows : {lc::partition::even(world(), a.rows()), ranks::uneven(a.rows(), 0)}) {
    const matrix A(rows, ranks::dealt(a));
    const vector u = scrambled(A, 1);
    const vector v = scrambled(A, 2);
    const std::vector<double> ones(rows.size(), 1);
    for (const lc::amg_options& options : std::vector<lc::amg_options>{
             {},
             {.gather_below = 0},
             {.aggregation = lc::aggregation::smoothed},
             {.block_size = 1, .near_null_space = {ones, {u.local().begin(), u.local().end()}}}}) {
      auto M = lc::amg(A, options);
      M.update(A);
      CAPTURE(M.summary());
      CHECK(lc::dot(u, applied(M, v)) == Approx(lc::dot(applied(M, u), v)).epsilon(1e-10));
      CHECK(iterations(lc::cg, A, M) <= 20);
      CHECK_THAT(M.summary(), Catch::Contains("inverted"));
    }
  }
  const matrix tiny(world(), ranks::dealt(support::written({{2, -1}, {-1, 2}})));
  CHECK(iterations(lc::cg, tiny, lc::amg(tiny)) <= 2);
  ranks::check_error([&] { lc::amg(tiny, {.aggregate_size = ranks::is_last() ? 1U : 8U}); }, {"amg"});
}

TEST_CASE("schwarz is block Jacobi without overlap, gains from some, and is exact with enough") {
  const auto a = lc::gallery::convection7({4, 4, 30});
  const matrix A(world(), ranks::dealt(a));
  const vector r = scrambled(A, 1);
  CHECK(ranks::collected(applied(lc::schwarz(A, with_ilu0, {.overlap = 0}), r)) ==
        ranks::collected(applied(lc::ilu0(A), r)));
  const std::size_t none = iterations(lc::gmres, A, lc::schwarz(A, with_lu, {.overlap = 0}));
  const std::size_t two = iterations(lc::gmres, A, lc::schwarz(A, with_lu, {.overlap = 2}));
  CHECK((ranks::size() == 1 ? two == 1 : 3 * two < 2 * none));
  auto M = lc::schwarz(A, with_lu, {.overlap = 1000});
  const matrix other(world(), ranks::dealt(lc::gallery::poisson7({4, 4, 30})));
  CHECK(support::relative_residual(a, ranks::collected(r), ranks::collected(applied(M, r))) < 1e-12);
  M.update(other);
  CHECK(iterations(lc::gmres, other, M) == 1);
  const matrix hollow(world(), ranks::dealt(support::written({{1, 0}, {0, 0}})));
  ranks::check_error<lc::numeric_error>([&] { lc::schwarz(hollow, with_ilu0); },
                                        {"zero pivot", "global row"});
}

TEST_CASE("cpr carries the pressures of other ranks into the second stage") {
  // Each cell's second unknown depends on a far cell's pressure, which no rank's own factors can know.
  lc::triplets<double> a(400, 400);
  for (int i = 0; i < 400; ++i) a.add(i, i, 1);
  for (int i = 0; i < 400; i += 2) a.add(i + 1, (i + 200) % 400, 1);
  const matrix A(lc::partition::even(world(), 400, 2), ranks::dealt(a));
  const vector r = scrambled(A, 1);
  const vector z = applied(lc::cpr(A, {.block_size = 2}), r);
  CHECK(support::relative_residual(a, ranks::collected(r), ranks::collected(z)) < 0.1);
}

TEST_CASE("a gathered preconditioner sees the whole matrix") {
  struct without_transpose {
    static void apply(std::span<const double> r, std::span<double> z) { std::ranges::copy(r, z.begin()); }
  };
  const auto a = lc::gallery::convection7(5);
  const matrix A(ranks::uneven(a.rows(), 0), ranks::dealt(a));
  auto M = lc::gathered(A, with_lu);
  CHECK(iterations(lc::gmres, A, M) == 1);
  const vector r = scrambled(A, 1);
  vector z = r;
  M.apply_transposed(z, z);
  vector left = r;
  lc::multiply(-1.0, lc::transposed(A), z, 1.0, left);
  CHECK(lc::norm2(left) < 1e-10 * lc::norm2(r));

  const matrix other(A.range_space(), ranks::dealt(lc::gallery::poisson7(5)));
  M.update(other);
  CHECK(iterations(lc::bicg, other, M) == 1);
  const auto one_way = lc::gathered(A, [](const auto&) { return without_transpose{}; });
  ranks::check_error([&] { one_way.apply_transposed(r, z); }, {"no transpose"});
}

TEST_CASE("solve inspects whole rows, and wants the same modes from every rank") {
  lc::triplets<double> a(101, 101);
  for (int i = 0; i < 101; ++i) a.add_block({i, (i + 50) % 101}, {i, (i + 50) % 101}, {1, -1, -1, 1});
  const matrix A(world(), ranks::dealt(a));
  vector x = A.make_vector();
  CHECK_THAT(lc::solve(A, A.make_vector(1), x).report, Catch::Contains("maps constants to zero"));
  if (ranks::size() == 1) return;
  const lc::amg_options some{.near_null_space = std::vector<std::vector<double>>(ranks::is_last() ? 1 : 0)};
  ranks::check_error([&] { const lc::solver S(A, {}, some); }, {"disagree", "near-null-space"});
}

TEST_CASE("solve says on every rank that a singular system has no solution") {
  lc::triplets<double> a(200, 200);
  for (int i = 0; i < 199; ++i) a.add_block({i, i + 1}, {i, i + 1}, {1, -1, -2, 2});
  const matrix A(world(), ranks::dealt(a));
  vector x = A.make_vector();
  const lc::result r = lc::solve(A, A.make_vector(1), x);
  CAPTURE(r.report);
  CHECK(r.status == lc::status::singular);
}

TEST_CASE("a rank with few rows holds little, however many the others have") {
  if (ranks::size() == 1) return;
  constexpr std::size_t few = 64;
  const auto bytes_beside = [](std::size_t many) {
    const std::size_t before = support::allocated_bytes();
    const auto rows = lc::partition::from_local_size(world(), ranks::rank() == 0 ? many : few);
    lc::triplets<double> mine(rows.global_size(), rows.global_size());
    for (std::size_t i = rows.first(); i < rows.owned().last; ++i) {
      const std::size_t next = (i + 1) % mine.rows();
      mine.add_block({i, next}, {i, next}, {2, -1, -1, 2});
    }
    matrix A(rows, mine);
    A.update(mine);
    CHECK(iterations(lc::cg, A, lc::amg(A)) < 20);
    CHECK(iterations(lc::gmres, A, lc::schwarz(A, with_ilu0)) < 20);
    vector x = A.make_vector();
    CHECK(lc::solve(A, scrambled(A, 1), x).converged());
    return support::allocated_bytes() - before;
  };
  const std::size_t small = bytes_beside(40'000);
  const std::size_t large = bytes_beside(120'000);
  if (ranks::rank() != 0) CHECK(large < small + 80'000);
}
