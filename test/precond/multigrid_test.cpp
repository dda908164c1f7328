#include <catch2/catch.hpp>
#include <thread>

#include <lacuna/gallery/gallery.hpp>
#include <lacuna/krylov/bicgstab.hpp>
#include <lacuna/krylov/cg.hpp>
#include <lacuna/precond/cpr.hpp>

#if HAVE_SUPERLU
#include <lacuna/adapters/superlu.hpp>
#endif

#include "support/allocations.hpp"
#include "support/messages.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;
using support::check_error;

namespace {

using doubles = std::vector<double>;
using matrix = lc::matrix<lc::csr>;
using lc::aggregation;

template <class Method, class M>
std::size_t iterations(const Method& method, const matrix& A, const M& m) {
  doubles x(A.rows());
  const lc::result r = method(A, doubles(A.rows(), 1), x, m, {.max_iterations = 300});
  return r.converged() ? r.iterations : SIZE_MAX;
}

template <class M>
doubles applied(const M& m, doubles r) {
  m.apply(r, r);
  return r;
}

doubles scrambled(std::size_t size, std::size_t seed) {
  doubles v(size);
  for (std::size_t i = 0; i < size; ++i) v[i] = lc::detail::scrambled(seed * size + i);
  return v;
}

}  // namespace

TEST_CASE("the sums over aggregates are P^T A P, and a grid falls into cubes") {
  for (const std::size_t threads : {1U, 3U}) {
    const auto a = lc::assemble(lc::gallery::convection7(24));
    const auto groups = lc::detail::aggregate(a, 1, 3, threads);
    lc::triplets<double> expected(groups.size(), groups.size());
    matrix(a).for_each_entry([&](std::size_t i, std::size_t j, double value) {
      if (std::max(groups.of_node[i], groups.of_node[j]) != lc::detail::aggregates::none)
        expected.add(groups.of_node[i], groups.of_node[j], value);
    });
    const auto sums = lc::detail::sum_over_groups(a, groups, threads);
    const auto plain = lc::assemble(expected);
    CHECK((sums.offsets == plain.offsets && sums.columns == plain.columns && sums.values == plain.values));
  }
  const auto cubes = lc::detail::aggregate(lc::assemble(lc::gallery::poisson7(4)), 1, 3, 1);
  for (std::size_t i = 0; i < 64; ++i) CHECK(cubes.of_node[i] == i % 4 / 2 + i / 4 % 4 / 2 * 2 + i / 32 * 4);
}

TEST_CASE("each kind of cycle is symmetric, positive and fast, and allocates nothing") {
  const matrix A(lc::gallery::diffusion7(22), {.threads = 2});
  const doubles u = scrambled(A.rows(), 1);
  const doubles v = scrambled(A.rows(), 2);
  const auto check = [&](const auto& M) {
    CAPTURE(M.summary());
    CHECK(M.levels() >= 3);
    CHECK(lc::dot(u, applied(M, v)) == Approx(lc::dot(applied(M, u), v)).epsilon(1e-10));
    CHECK(lc::dot(u, applied(M, u)) > 0);
    CHECK(iterations(lc::cg, A, M) <= 26);
    doubles z(u.size());
    const std::size_t before = support::allocations();
    M.apply(u, z);
    const std::size_t after = support::allocations();
    CHECK(after == before);
  };
  check(lc::amg(A));
  check(lc::amg(A, {.cycle = lc::cycle::v, .aggregate_size = 4, .sweeps = 3}));
  check(lc::amg(A, {.aggregation = aggregation::smoothed}));
  check(lc::amg(A, {.near_null_space = {doubles(A.rows(), 1), doubles(A.rows(), 2), u}}));
  check(lc::amg(A, {.aggregation = aggregation::plain, .near_null_space = {doubles(A.rows(), 1)}}));
  check(lc::amg(A, {}, [](const auto& block) { return lc::ilu0(block); }));
  CHECK(iterations(lc::cg, A, lc::identity{}) > 200);
}

TEST_CASE("multigrid's iterations hardly grow with the grid, with or without symmetry") {
  const auto counts = [](auto problem, const auto& method, std::size_t side) {
    const matrix A(problem(side, {}));
    return iterations(method, A, lc::amg(A));
  };
  CHECK(counts(lc::gallery::poisson7, lc::cg, 48) <= counts(lc::gallery::poisson7, lc::cg, 16) + 2);
  CHECK(counts(lc::gallery::convection7, lc::bicgstab, 32) <= 16);
  CHECK(counts(lc::gallery::reservoir4, lc::bicgstab, 10) <= 12);
}

TEST_CASE("float levels take a matrix of any scale or sign") {
  const auto a = lc::gallery::diffusion7(12);
  const std::size_t plain = iterations(lc::cg, matrix(a), lc::amg(matrix(a)));
  for (const double factor : {1e-150, -1.0, 1e150}) {
    const matrix A(support::scaled(a, factor));
    const auto M = lc::amg<lc::mixed<float, float>>(A);
    CHECK(iterations(lc::cg, A, M) <= plain + 1);
    CHECK(M.bytes() < lc::amg(A).bytes());
  }
}

TEST_CASE("odd matrices do not break the coarsening") {
  lc::triplets<double> diagonal(500, 500);
  lc::triplets<double> islands(900, 900);
  lc::triplets<double> indefinite = lc::gallery::poisson5(12);
  lc::triplets<double> saddle(146, 146);
  for (int i = 0; i < 500; ++i) diagonal.add(i, i, i + 1);
  for (int i = 0; i < 900; i += 3)
    islands.add_block({i, i + 1, i + 2}, {i, i + 1, i + 2}, {2, -1, 0, -1, 2, -1, 0, -1, 1});
  for (const auto& [i, j, value] : indefinite) saddle.add(i, j, value);
  saddle.add_block({144, 145, 3, 70}, {144, 145, 3, 70}, {0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0});
  for (int i = 0; i < 144; ++i) indefinite.add(i, i, -0.2);
  for (const auto& a : {diagonal, islands, indefinite, support::written({{3}}),
                        support::written({{0, 1}, {1, 0}}), lc::triplets<double>(0, 0)}) {
    for (const aggregation kind : {aggregation::plain, aggregation::smoothed}) {
      CAPTURE(a.rows(), kind == aggregation::plain);
      const matrix A(a);
      CHECK(iterations(lc::bicgstab, A, lc::amg(A, {.aggregation = kind})) <= 40);
    }
  }
  CHECK(lc::amg(matrix(diagonal)).levels() == 1);
  CHECK(iterations(lc::bicgstab, matrix(saddle), lc::amg(matrix(saddle))) <= 100);
}

TEST_CASE("an update of multigrid keeps the aggregates, and two threads can apply it at once") {
  const matrix A(lc::gallery::diffusion7(12));
  const matrix other(lc::gallery::poisson7(12));
  const doubles r = scrambled(A.rows(), 1);
  auto M = lc::amg(A);
  const doubles first = applied(M, r);
  M.update(other);
  CHECK(iterations(lc::cg, other, M) <= 16);
  CHECK(applied(M, r) != applied(lc::amg(other), r));
  M.update(A);
  doubles beside;
  std::thread second([&] { beside = applied(M, r); });
  CHECK(applied(M, r) == first);
  second.join();
  CHECK(beside == first);
}

TEST_CASE("multigrid names what is wrong") {
  auto entries = lc::gallery::poisson5(5);
  const matrix A(entries);
  check_error([&] { lc::amg(A, {.block_size = 2}); }, {"25 rows", "blocks of 2"});
  check_error([&] { lc::amg(A, {.near_null_space = {doubles(3)}}); }, {"3 elements for 25 rows"});
  check_error([&] { lc::amg(A, {.aggregate_size = 1}); }, {"aggregate_size"});
  check_error([] { lc::amg(matrix(support::written({{1, 2}}))); }, {"square"});
  check_error([] { lc::rigid_body_modes(doubles(4), 3); }, {"2 or 3 coordinates"});
  auto M = lc::amg(A);
  entries.add(7, 8, NAN);
  check_error<lc::numeric_error>([&] { M.update(matrix(entries)); }, {"row 7", "not finite"});
  check_error<lc::numeric_error>([&] { applied(M, doubles(25)); }, {"last update failed"});
}

TEST_CASE("cpr is exact for a solution that is all pressure, if one level solves for that") {
  const matrix A(
      support::narrowed<double>(support::dominant(support::banded(60, 60, {-17, -1, 1, 2, 25}), false)));
  doubles x = scrambled(60, 1);
  for (std::size_t i = 0; i < 60; ++i) x[i] *= i % 3 == 1 ? 1 : 0;
  doubles b(60);
  lc::multiply(A, x, b);
  CHECK_THAT(applied(lc::cpr(A, {.block_size = 3, .pressure = 1}), b), Catch::Approx(x).margin(1e-12));
}

TEST_CASE("cpr finds the pressure wherever it stands in the block, beside the wells") {
  constexpr std::size_t cell_rows = std::size_t{4} * 16 * 16 * 16;
  const auto thin = lc::gallery::reservoir4_thin(16);
  lc::triplets<double> turned(thin.rows(), thin.cols());
  const auto turn = [](std::size_t i) { return i < cell_rows ? i / 4 * 4 + (i + 2) % 4 : i; };
  for (const auto& [i, j, value] : thin) turned.add(turn(i), turn(j), value);
  const matrix A(turned);
  lc::cpr_options options{.block_size = 4, .pressure = 2, .scalar_rows = thin.rows() - cell_rows};
  auto M = lc::cpr(A, options);
  const std::size_t count = iterations(lc::bicgstab, A, M);
  options.pressure = 0;
  CHECK(iterations(lc::bicgstab, matrix(thin), lc::cpr(matrix(thin), options)) == count);
  CHECK(count < iterations(lc::bicgstab, A, lc::ilu0(A, {.block_size = 4})));
  const doubles r = scrambled(A.rows(), 1);
  doubles halved = applied(M, r);
  lc::scale(0.5, halved);
  M.update(matrix(support::scaled(turned, 2)));
  CHECK(applied(M, r) == halved);
  check_error([&] { lc::cpr(A, {.block_size = 4, .pressure = 4}); }, {"pressure's place"});
  check_error([&] { lc::cpr(A, {.block_size = 4}); }, {"whole blocks of 4"});
}

TEST_CASE("superlu solves real and complex systems, and names a singular row") {
#if HAVE_SUPERLU
  const auto a = support::dominant(support::scattered(60, 60, 4), true);
  const auto check = [&]<class T>(const lc::triplets<T>& entries) {
    const std::vector<T> b = support::narrowed<T>(support::right_hand_side(60, true));
    std::vector<T> x(60);
    const auto factors = lc::superlu(lc::matrix<lc::csr, T>(entries));
    factors.solve(b, x);
    CHECK(support::relative_residual(entries, b, x) < 1e-14);
    for (const bool conjugated : {false, true}) {
      lc::triplets<T> mirrored(60, 60);
      for (const auto& [i, j, value] : entries)
        mirrored.add(j, i, lc::detail::conjugate_if(conjugated, value));
      factors.apply_transposed(b, x, conjugated);
      CHECK(support::relative_residual(mirrored, b, x) < 1e-14);
    }
  };
  check(support::narrowed<double>(a));
  check(support::narrowed<std::complex<double>>(a));
  const matrix swapped(support::written({{0, 2}, {4, 1}}));
  CHECK(iterations(lc::bicgstab, swapped, lc::superlu(swapped)) == 1);
  check_error<lc::numeric_error>(
      [] {
        lc::superlu(matrix(support::written({{1, 0, 0}, {0, 1, 2}, {0, 2, 4}})));
      },
      {"zero pivot"});
  check_error<lc::numeric_error>(
      [] {
        lc::superlu(matrix(support::written({{1, 0}, {1, 0}})));
      },
      {"singular"});
  check_error<lc::numeric_error>([] { lc::superlu(matrix(support::written({{NAN}}))); }, {"finite"});
#else
  WARN("skipped: it needs SuperLU");
#endif
}
