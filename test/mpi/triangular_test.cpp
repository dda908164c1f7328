#include <catch2/catch.hpp>
#include <random>

#include <lacuna/gallery/gallery.hpp>
#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/distributed_triangular.hpp>

#include "mpi/ranks.hpp"
#include "support/allocations.hpp"

namespace lc = lacuna;
using ranks::world;

namespace {

using any_policy = lc::distributed_triangular<lc::csr, double, lc::comm::named>;

std::vector<double> waves(std::size_t size) {
  std::vector<double> b(size);
  for (std::size_t i = 0; i < size; ++i) b[i] = 2 + std::sin(static_cast<double>(i));
  return b;
}

/// Plain substitution, on triplets that are in row order.
std::vector<double> substituted(const lc::triplets<double>& a, lc::triangle side, lc::diagonal_kind kind) {
  std::vector<double> x = waves(a.rows());
  double pivot = 1;
  for (std::size_t step = 0; step < a.size(); ++step) {
    const auto at = [&](std::size_t k) { return a[side == lc::lower ? k : a.size() - 1 - k]; };
    const auto [i, j, value] = at(step);
    if (i == j && kind == lc::stored_diagonal) pivot = value;
    if (side == lc::lower ? j < i : j > i) x[i] -= value * x[j];
    if (step + 1 == a.size() || at(step + 1).row != i) x[i] /= pivot;
  }
  return x;
}

template <class Triangle>
double error_of(const Triangle& solver, const std::vector<double>& expected) {
  const auto b = ranks::spread(solver.space(), waves(expected.size()));
  auto x = solver.make_vector(NAN);
  auto same = b;
  solver.solve(b, x);
  const std::size_t before = support::allocations();
  solver.solve(same, same);
  const std::size_t allocations = support::allocations() - before;
  CHECK(allocations == 0);
  CHECK(std::ranges::equal(same.local(), x.local()));
  const auto right = ranks::spread(solver.space(), expected);
  lc::axpy(-1.0, right, x);
  return lc::norm_inf(x) / std::max(1.0, lc::norm_inf(right));
}

/// Rows that reach anywhere, so that every rank needs all those before it.
lc::triplets<double> scattered(std::size_t size, double scale) {
  std::mt19937_64 random(size);
  lc::triplets<double> a(size, size);
  for (std::size_t i = 0; i < size; ++i) {
    a.add(i, i, 1.5 * scale);
    for (int k = 0; k < 3 && size > 1; ++k)
      a.add(i, (i + 1 + random() % (size - 1)) % size, scale * (k - 0.7) / 4);
  }
  return a;
}

}  // namespace

TEST_CASE("a triangular solve is exact across ranks, under any partition") {
  for (const auto& a : {lc::gallery::generate("convection7:41"), lc::gallery::generate("mesh:9000"),
                        scattered(9000, 1), scattered(2, 1), scattered(0, 1)}) {
    for (const lc::triangle side : {lc::lower, lc::upper}) {
      CAPTURE(a.rows(), side == lc::lower);
      const auto rows =
          side == lc::lower ? lc::partition::even(world(), a.rows()) : ranks::uneven(a.rows(), 0);
      const any_policy solver(rows, ranks::dealt(a), side, lc::stored_diagonal, {.comm = "overlap"});
      CHECK(error_of(solver, substituted(a, side, lc::stored_diagonal)) < 1e-13);
    }
  }
}

TEST_CASE("ranks work at once on the slabs of a grid") {
  const auto a = lc::gallery::generate("poisson7:60", {.part = ranks::rank(), .parts = ranks::size()});
  const lc::distributed_triangular<lc::diag> solver(lc::partition::even(world(), a.rows()), a, lc::upper);
  std::size_t busy = solver.busy_stages();
  world().sum(std::span(&busy, 1));
  CHECK((ranks::size() == 1 ? busy == 1 : busy > solver.stages()));
}

TEST_CASE("a triangular solve gives the same bits under every policy", "[policies]") {
  const auto a = scattered(1500 * ranks::size(), 1);
  const lc::distributed_matrix<lc::csr> A(world(), ranks::dealt(a));
  const auto expected = substituted(a, lc::lower, lc::unit_diagonal);
  const double error = error_of(any_policy(A, lc::lower, lc::unit_diagonal, {.comm = "overlap"}), expected);
  CHECK(error < 1e-13);
  for (const char* name : {"broadcast", "allgather", "master", "ring", "window_get", "window_put", "schedule",
                           "neighbor", "shared"}) {
    CAPTURE(name);
    CHECK(error_of(any_policy(A, lc::lower, lc::unit_diagonal, {.comm = name}), expected) == error);
  }
}

TEST_CASE("a distributed triangle takes blocks and a lower precision") {
  const auto a = lc::gallery::generate("reservoir4:12");
  const lc::distributed_triangular<lc::bcsr<4>, lc::mixed<float, double>> solver(
      lc::partition::even(world(), a.rows(), 4), ranks::dealt(a), lc::upper);
  const double error = error_of(solver, substituted(a, lc::upper, lc::stored_diagonal));
  CHECK((error < 1e-5 && error > 1e-12));
}

TEST_CASE("a distributed triangle takes new values, and keeps the old ones after an error") {
  constexpr std::size_t size = 5000;
  any_policy solver(lc::partition::even(world(), size), ranks::dealt(scattered(size, 1)), lc::lower,
                    lc::stored_diagonal, {.comm = "overlap"});
  solver.update(ranks::dealt(scattered(size, 3)));
  auto wrong = ranks::dealt(scattered(size, 5));
  if (ranks::rank() == 0) wrong.add(size - 1, 1, 1.0);
  ranks::check_error<lc::numeric_error>([&] { solver.update(wrong); }, {"(4999, 1)"});
  CHECK(error_of(solver, substituted(scattered(size, 3), lc::lower, lc::stored_diagonal)) < 1e-13);
}

TEST_CASE("every rank hears of a zero on the diagonal, a wrong vector or another side") {
  lc::triplets<double> a(4, 4);
  for (int i = 0; i < 4; ++i) a.add(i, i, i == 3 ? 0 : 1);
  const auto rows = lc::partition::even(world(), 4);
  ranks::check_error<lc::numeric_error>([&] { const any_policy solver(rows, ranks::dealt(a), lc::lower); },
                                        {"row 3"});
  const any_policy solver(rows, ranks::dealt(a), lc::lower, lc::unit_diagonal);
  lc::distributed_vector<double> x(lc::partition::even(world(), 5));
  ranks::check_error([&] { solver.solve(solver.make_vector(), x); }, {"x", "5"});
  lc::distributed_vector<double> on_first(x.space().all_on(0));
  const any_policy first_solves(rows.all_on(0), ranks::dealt(a), lc::lower, lc::unit_diagonal);
  ranks::check_error([&] { first_solves.solve(on_first.sub({0, 4}), on_first.sub({1, 5})); }, {"overlap"});
  if (ranks::size() == 1) return;
  ranks::check_error(
      [&] { const any_policy other(rows, ranks::dealt(a), ranks::is_last() ? lc::upper : lc::lower); },
      {"disagree on the triangle"});
}
