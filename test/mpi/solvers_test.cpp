#include <catch2/catch.hpp>

#include <lacuna/mpi.hpp>

#include "krylov/own_operator.hpp"
#include "krylov/textbook.hpp"
#include "mpi/ranks.hpp"
#include "support/allocations.hpp"
#include "support/hard_systems.hpp"

namespace lc = lacuna;
using ranks::check_error;
using ranks::is_last;
using ranks::world;
using support::written;

namespace {

using doubles = std::vector<double>;
using matrix = lc::distributed_matrix<lc::csr>;
using vector = lc::distributed_vector<double>;

constexpr std::array solvers{"cg", "gmres", "bicgstab", "automatic"};

bool same_everywhere(const lc::result& r) {
  const std::array mine{static_cast<double>(r.status), static_cast<double>(r.iterations),
                        std::isnan(r.residual) ? -1 : r.residual};
  std::array first = mine;
  world().broadcast(std::span<double>(first));
  return mine == first;
}

lc::result run(const matrix& A, const vector& b, vector& x, const lc::solve_options& options,
               const doubles& weights = {}) {
  if (options.method == "automatic") return lc::solve(A, b, x, options);
  if (weights.empty()) return own::run(options.method, A, b, x, lc::identity{}, options);
  const auto mine = std::span(weights).subspan(x.first(), x.local().size());
  return own::run(options.method, A, b, x, own::weights<double>{{mine.begin(), mine.end()}}, options);
}

lc::result solve_on_ranks(const lc::triplets<double>& entries, const doubles& b, doubles& whole,
                          const lc::solve_options& options, const doubles& weights) {
  const matrix A(world(), ranks::dealt(entries));
  vector x = ranks::spread(A.domain_space(), whole);
  lc::result r = run(A, ranks::spread(A.range_space(), b), x, options, weights);
  CHECK(same_everywhere(r));
  whole = ranks::collected(x);
  return r;
}

}  // namespace

TEST_CASE("a program steps in time, solves, and multiplies round the ring") {
  const int n = 30;
  const int steps = 3;
  lc::mpi::environment mpi;
  lc::mpi::communicator world(MPI_COMM_WORLD);
  lc::triplets<double> mine(n, n);
  for (int i = support::world_rank(); i < n; i += support::world_size()) {
    mine.add(i, i, 4.0);
    mine.add(i, (i + 1) % n, -1.0);
    mine.add((i + 1) % n, i, -1.0);
  }
  lc::distributed_matrix<lc::diag, double, lc::comm::overlap> A(world, mine);
  auto x = A.make_vector();
  auto b = A.make_vector(1.0);
  auto next = A.make_vector();
  for (int step = 0; step < steps; ++step) {
    lc::multiply_add(A, x, b, next);
    swap(x, next);
  }
  for (const double value : x.local()) CHECK(value == 7);
  lc::result r = lc::cg(A, b, x, lc::ilu0<float>(A), {.rtol = 1e-8});
  CHECK(r.converged());
  for (const double value : x.local()) CHECK(value == Approx(0.5));

  lc::column_blocks<double> P(world, n, n);
  lc::column_blocks<double> C(world, n, n);
  P.generate([](std::size_t, std::size_t) { return 1.0; });
  lc::ring_multiply<lc::comm::overlap>(P, P, C);
  for (const double value : C.local().footprint()) CHECK(value == n);
}

TEST_CASE("every solver gets hard systems right across ranks") {
  support::hard_systems(solve_on_ranks).check_small_ones();
}

TEST_CASE("solve converges on real matrices and a thin reservoir across ranks") {
  support::hard_systems(solve_on_ranks).check_thin_reservoir();
  support::hard_systems(solve_on_ranks).check_real_matrices();
}

TEST_CASE("every other rank may be empty") {
  const std::array<std::vector<std::size_t>, 4> splits{{{2}, {0, 2}, {1, 0, 1}, {0, 1, 0, 1}}};
  std::vector<std::size_t> rows = splits[std::min(ranks::size(), splits.size()) - 1];
  rows.resize(ranks::size());
  const matrix A(lc::partition::from_local_size(world(), rows[ranks::rank()]),
                 ranks::dealt(written({{2, -1}, {-1, 2}})));
  for (const char* method : solvers) {
    CAPTURE(method);
    vector x = A.make_vector();
    const lc::result r = run(A, A.make_vector(1), x, {.method = method});
    CHECK(r.converged());
    CHECK(same_everywhere(r));
    CHECK_THAT(ranks::collected(x), Catch::Approx(doubles{1, 1}));
  }
}

TEST_CASE("iterates across ranks and threads are the textbook's, repeat their bits, and allocate nothing") {
  // Long enough for each thread to have chunks with ghosts and chunks without.
  const std::size_t n = 7'000 * ranks::size();
  const auto wide =
      support::dominant(support::banded(n, n, {-9, -1, 1, 9}), false, support::values::symmetric);
  const auto rhs = support::right_hand_side(n, false);
  const textbook::problem problem{[&](const auto& x) { return support::product_of(wide, x); },
                                  [](const auto& r) { return r; }, rhs, support::wide_vector(n), 2};
  const std::array expected{textbook::cg(problem), textbook::gmres(problem, 2), textbook::bicgstab(problem)};
  const matrix A(world(), ranks::dealt(support::narrowed<double>(wide)),
                 {.threads = ranks::size() < 3 ? 2U : 1U});
  const vector b = ranks::spread(A.range_space(), support::narrowed<double>(rhs));
  for (std::size_t k = 0; k < 3; ++k) {
    CAPTURE(solvers[k]);
    vector x = A.make_vector();
    const auto allocations_in = [&](std::size_t iterations) {
      lc::fill(x, 0);
      const std::size_t before = support::allocations();
      run(A, b, x, {.max_iterations = iterations, .restart = 2, .method = solvers[k]});
      return support::allocations() - before;
    };
    const std::size_t few = allocations_in(2);
    const doubles first = ranks::collected(x);
    CHECK(support::relative_distance(support::widened(first), expected[k].x[2]) < 1e-13);
    const std::size_t many = allocations_in(3);
    CHECK(few == many);
    allocations_in(2);
    CHECK((ranks::collected(x) == first));
  }
}

TEST_CASE("each rank's preconditioner is that of its diagonal block") {
  const auto entries = support::narrowed<double>(support::dominant(support::banded(21, 21, {-1, 1}), false));
  const matrix A(world(), ranks::dealt(entries));
  const doubles r = support::exact_vector<double>(21);
  vector z = ranks::spread(A.range_space(), r);
  // A tridiagonal block has no fill, so its ILU(0) is exact.
  lc::ilu0(A).apply(z, z);
  lc::triplets<double> blocks(21, 21);
  for (const auto& t : entries) {
    if (z.space().owner_of(t.row) == z.space().owner_of(t.col)) blocks.add(t.row, t.col, t.value);
  }
  CHECK(support::relative_residual(blocks, r, ranks::collected(z)) < 1e-15);
}

TEST_CASE("a preconditioner that fails on one rank is an error on all, naming the global row") {
  const auto ending_in = [](double last) {
    return matrix(world(),
                  ranks::dealt(written({{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, last}})));
  };
  check_error<lc::numeric_error>([&] { lc::ilu0(ending_in(0)); }, {"zero pivot in row 3"});
  check_error<lc::numeric_error>([&] { lc::jacobi(ending_in(0)); }, {"row 3 has a zero"});
  check_error<lc::numeric_error>([&] { lc::ilu0<float>(ending_in(1e60)); }, {"row 3", "float"});

  auto M = lc::ilu0(ending_in(2));
  const matrix doubled(world(),
                       ranks::dealt(written({{2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}, {0, 0, 0, 0}})));
  check_error<lc::numeric_error>([&] { M.update(doubled); }, {"zero pivot in row 3"});
  vector z = doubled.make_vector(2);
  check_error<lc::numeric_error>([&] { M.apply(z, z); }, {"last update failed"});
  M.update(ending_in(2));
  M.apply(z, z);
  CHECK(ranks::collected(z) == doubles{2, 2, 2, 1});
}

TEST_CASE("options that one rank gets wrong are an error on all") {
  const matrix A(world(), ranks::dealt(lc::gallery::poisson5(4)));
  const vector b = A.make_vector(1);
  vector x = A.make_vector();
  check_error([&] { lc::cg(A, b, x, {.rtol = is_last() ? -1 : 1e-8}); }, {"rtol"});
  check_error([&] { lc::cg(A, is_last() ? x : b, x); }, {"same vector"});
  check_error([&] { lc::solve(A, b, x, {.method = is_last() ? "minres" : "cg"}); }, {"unknown method"});
  check_error([&] { lc::cg(A, b, x, lc::jacobi(matrix(world(), ranks::dealt(written({{1}}))))); },
              {"the preconditioner has length 1", "length 16"});
  if (ranks::size() == 1) return;

  check_error([&] { lc::cg(A, b, x, {.rtol = is_last() ? 0.5 : 1e-8}); },
              {"disagree on the solver's options"});
  check_error([&] { lc::gmres(A, b, x, {.restart = is_last() ? 2U : 3U}); }, {"disagree"});
  check_error([&] { lc::solve(A, b, x, {.method = is_last() ? "cg" : "automatic"}); }, {"disagree"});
}
