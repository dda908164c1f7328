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

constexpr std::array solvers{"cg", "gmres", "bicgstab"};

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

TEST_CASE("solve gathers a system whose diagonal blocks are singular, even if complete factors do not fit") {
  const lc::triplets<double> grid = lc::gallery::poisson7(16);
  lc::triplets<double> turned(grid.rows(), grid.cols());
  for (const auto& t : grid) turned.add(grid.rows() - 1 - t.row, t.col, t.value);
  doubles x(grid.rows());
  const lc::result r = solve_on_ranks(turned, doubles(x.size(), 1), x, {.memory_budget = 8.5e6}, {});
  CHECK(r.converged());
  CHECK(r.precond == (ranks::size() == 1 ? "ilut" : "lu"));
  CHECK(r.iterations > 1);
}

TEST_CASE("every other rank may be empty") {
  const std::array<std::vector<std::size_t>, 4> splits{{{2}, {0, 2}, {1, 0, 1}, {0, 1, 0, 1}}};
  std::vector<std::size_t> rows = splits[std::min(ranks::size(), splits.size()) - 1];
  rows.resize(ranks::size());
  const matrix A(lc::partition::from_local_size(world(), rows[ranks::rank()]),
                 ranks::dealt(written({{2, -1}, {-1, 2}})));
  for (const std::string_view method : lc::method_names) {
    CAPTURE(method);
    vector x = A.make_vector();
    const lc::result r = run(A, A.make_vector(1), x, {.method = std::string(method)});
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

TEST_CASE("an exact reduction gives the bits of one process, and several b those of one at a time") {
  const auto entries = support::narrowed<double>(
      support::dominant(support::banded(90, 90, {-7, -1, 1, 7}), false, support::values::symmetric));
  const matrix A(world(), ranks::dealt(entries));
  // Whole rows of x on each rank, so that a row is summed in one order.
  const auto whole_rows = [&](const auto& x, std::span<double> y) {
    vector copy(x.space());
    std::ranges::copy(x.local(), copy.local().begin());
    const auto all =
        support::narrowed<double>(support::product_of(entries, support::widened(ranks::collected(copy))));
    std::copy_n(all.data() + x.first(), y.size(), y.begin());
  };
  const auto at_once = [&](std::span<const double> x, std::span<double> y) {
    std::ranges::copy(support::narrowed<double>(
                          support::product_of(entries, support::widened(doubles(x.begin(), x.end())))),
                      y.begin());
  };
  const doubles b = support::exact_vector<double>(90);
  const std::vector bs{ranks::spread(A.range_space(), b), A.make_vector(1), A.make_vector(0)};
  const lc::solve_options options{.zero_guess = true, .reduction = lc::reduce::reproducible{}};
  doubles expected(90);
  lc::gmres(at_once, b, expected, options);
  vector x = A.make_vector();
  CHECK(lc::gmres(whole_rows, bs[0], x, options).converged());
  CHECK(ranks::collected(x) == expected);

  for (const char* method : support::krylov_methods) {
    CAPTURE(method);
    std::vector xs(3, x);
    const auto together = own::run(method, A, bs, xs, lc::identity{}, {.zero_guess = true});
    for (std::size_t k = 0; k < 3; ++k) {
      CHECK(together[k].converged());
      CHECK(together[k].iterations == run(A, bs[k], x, {.method = method, .zero_guess = true}).iterations);
      CHECK(ranks::collected(xs[k]) == ranks::collected(x));
    }
  }
}

TEST_CASE("the forms of cg agree under every reduction, and hide the sums that they promise to") {
  const matrix A(world(), ranks::dealt(lc::gallery::poisson5(12)));
  const auto M = lc::ilu0(A);
  const vector b = A.make_vector(1);
  vector x = A.make_vector();
  const std::size_t expected = lc::cg(A, b, x, M).iterations;
  for (const lc::any_reduction& policy : std::initializer_list<lc::any_reduction>{
           {}, lc::reduce::master{}, lc::reduce::ring{}, lc::reduce::reproducible{}}) {
    const lc::solve_options options{.zero_guess = true, .reduction = policy};
    CHECK(lc::delayed_cg(A, b, x, M, options).iterations == expected);
    CHECK(lc::pipelined_cg(A, b, x, M, options).iterations == expected);
  }
  const auto reductions_of = [&](const auto& solver) {
    const auto count = [&](std::size_t iterations) {
      const std::size_t before = world().counters().collectives;
      solver(A, b, x, M, {.max_iterations = iterations, .zero_guess = true});
      return world().counters().collectives - before;
    };
    return count(4) - count(3);
  };
  if (ranks::size() == 1) return;
  CHECK(reductions_of(lc::cg) == 2);
  CHECK(reductions_of(lc::delayed_cg) == 2);
  CHECK(reductions_of(lc::pipelined_cg) == 1);
}

TEST_CASE("lsqr solves a rectangular system across ranks, and a product takes several vectors") {
  const auto entries = written({{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}});
  const matrix A(world(), ranks::dealt(entries));
  const vector b = ranks::spread(A.range_space(), doubles{2, 1, 5, 9, 8});
  std::vector xs{A.make_domain_vector(), A.make_domain_vector(1)};
  CHECK(lc::lsqr(A, b, xs[0]).status == lc::status::least_squares);
  std::vector ys(2, b);
  lc::multiply(A, xs, ys);
  CHECK_THAT(ranks::collected(ys[0]), Catch::Approx(doubles{1, 3, 5, 7, 9}));
  CHECK(ranks::collected(ys[1]) == doubles{1, 2, 3, 4, 5});
}

TEST_CASE("a null space, a lambda that multiplies, and a refinement work across ranks") {
  const matrix A(world(), ranks::dealt(written({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}})));
  const vector b = ranks::spread(A.range_space(), doubles{1, 0, -1});
  vector x = A.make_vector(5);
  const auto product = [&](const auto& in, auto& out) { lc::multiply(A, in, out); };
  CHECK(lc::cg(product, b, x, lc::jacobi(A), {.null_space = lc::null_space::constants()}).converged());
  CHECK_THAT(ranks::collected(x), Catch::Approx(doubles{1, 0, -1}).margin(1e-12));

  const matrix large(world(), ranks::dealt(written({{2, -1, 0}, {-1, 2, 0}, {0, 0, 1e6}})));
  const auto make = []<class P>(const auto& B) { return lc::jacobi<P>(B); };
  const auto r = lc::refine_in<lc::half, double>(large, b, x, make, {.scale = false});
  CHECK(r.converged());
  CHECK(r.stages.at(0).losses.overflows == 1);
  CHECK_THAT(r.stages.at(0).failure, Catch::Contains("entry (2, 2)"));
}

TEST_CASE("a callback on one rank stops all, or throws on all") {
  const matrix A(world(), ranks::dealt(lc::gallery::poisson5(8)));
  const vector b = A.make_vector(1);
  vector x = A.make_vector();
  bool throws = false;
  lc::solve_options options{.zero_guess = true};
  if (is_last()) {
    options.callback = [&](lc::progress& now) {
      if (now.iteration == 2) throws ? throw lc::argument_error("enough") : now.stop();
    };
  }
  const lc::result r = lc::pipelined_cg(A, b, x, options);
  CHECK(r.status == lc::status::stopped);
  CHECK(r.iterations == 2);
  throws = true;
  check_error([&] { lc::pipelined_cg(A, b, x, options); }, {"enough"});
}

TEST_CASE("what an operator or a preconditioner throws on one rank reaches all, and leaves x finite") {
  const matrix A(world(), ranks::dealt(lc::gallery::poisson5(8)));
  const vector b = A.make_vector(1);
  vector x = A.make_vector();
  int calls_left = GENERATE(1, 2, 5);
  const auto failing = [&](const auto& in, auto& out) {
    lc::multiply(A, in, out);
    if (--calls_left == 0 && is_last()) throw lc::numeric_error("my own");
  };
  const bool is_operator = GENERATE(false, true);
  check_error<lc::numeric_error>(
      [&] { is_operator ? lc::cg(failing, b, x) : lc::pipelined_cg(A, b, x, failing); }, {"my own"});
  CHECK(calls_left > -4);
  CHECK(std::isfinite(lc::norm2(x)));
}

TEST_CASE("a preconditioner may decline to fuse on one rank, or throw where only that rank works") {
  const matrix A(world(), ranks::dealt(lc::gallery::poisson5(8)));
  const vector b = A.make_vector(1);
  struct choosy {
    decltype(lc::jacobi(A)) m;
    void apply(std::span<const double> r, std::span<double> z) const { m.apply(r, z); }
    bool apply_fused(const double* r, double* z, const lc::fused_work& work) const {
      return !is_last() && m.apply_fused(r, z, work);
    }
  };
  const lc::result r = lc::cg(A, b, A.make_vector(), choosy{lc::jacobi(A)});
  CHECK((r.converged() && r.iterations == lc::cg(A, b, A.make_vector(), lc::jacobi(A)).iterations));

  struct failing {
    static void apply(std::span<const double> in, std::span<double> /*z*/) {
      if (!in.empty()) throw lc::numeric_error("my own");
    }
  };
  const auto M = lc::gathered(A, [](const auto&) { return failing{}; });
  check_error<lc::numeric_error>([&] { lc::cg(A, b, A.make_vector(), M); }, {"my own"});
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
  check_error([&] { lc::solve(A, b, x, {.method = is_last() ? "qmr" : "cg"}); }, {"unknown method"});
  check_error([&] { lc::cg(A, b, x, lc::jacobi(matrix(world(), ranks::dealt(written({{1}}))))); },
              {"the preconditioner has length 1", "length 16"});
  if (ranks::size() == 1) return;

  check_error([&] { lc::cg(A, b, x, {.rtol = is_last() ? 0.5 : 1e-8}); },
              {"disagree on the solver's options"});
  check_error([&] { lc::gmres(A, b, x, {.restart = is_last() ? 2U : 3U}); }, {"disagree"});
  check_error([&] { lc::solve(A, b, x, {.method = is_last() ? "cg" : "automatic"}); }, {"disagree"});
}
