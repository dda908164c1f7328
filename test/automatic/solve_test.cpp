#include <catch2/catch.hpp>
#include <thread>

#include <lacuna/lacuna.hpp>

#include "krylov/own_operator.hpp"
#include "support/hard_systems.hpp"
#include "support/messages.hpp"

namespace lc = lacuna;
using support::check_error;

namespace {

using doubles = std::vector<double>;
using csr_matrix = lc::matrix<lc::csr, double>;

lc::result solve_here(const lc::triplets<double>& entries, const doubles& b, doubles& x,
                      const lc::solve_options& options, const doubles& weights) {
  const csr_matrix A(entries);
  if (options.method == "automatic") return lc::solve(A, b, x, options);
  if (weights.empty()) return own::run(options.method, A, b, x, lc::identity{}, options);
  return own::run(options.method, A, b, x, own::weights<double>{weights}, options);
}

/// Solves from 0 for a right-hand side of ones, and checks the residual that is reported.
lc::result solved(const lc::triplets<double>& entries, const lc::solve_options& options = {}) {
  const doubles b(entries.rows(), 1);
  doubles x(entries.rows());
  lc::result r = lc::solve(csr_matrix(entries), b, x, options);
  CHECK(r.relative_residual == Approx(support::relative_residual(entries, b, x)).margin(1e-11));
  return r;
}

std::string choice_of(const lc::result& r) {
  return r.converged() ? r.method + " " + r.precond : "failed";
}

}  // namespace

TEST_CASE("a program goes from triplets through solve, a product and gmres to a triangular solve") {
  const lc::triplets<double> entries = lc::gallery::reservoir4(4);
  lc::matrix<lc::csr, double> A(entries);
  std::vector<double> b(A.rows(), 1.0);
  std::vector<double> x(A.cols());
  lc::result r = lc::solve(A, b, x, {.rtol = 1e-8});
  CHECK(r.converged());
  CHECK(support::relative_residual(entries, b, x) <= 1e-8);

  lc::matrix<lc::bcsr<4>, lc::mixed<float, double>> B(entries);
  lc::multiply(B, x, b);
  CHECK(support::relative_residual(entries, b, x) < 1e-4);
  auto M = lc::ilu0<float>(A);
  std::vector<double> z(A.rows());
  M.apply(b, z);
  M.update(A);
  r = lc::gmres(A, b, x, M, {.rtol = 1e-10});
  CHECK(r.converged());
  CHECK(support::relative_residual(entries, b, x) <= 1e-10);

  lc::triangular<lc::csr, lc::mixed<float, double>, lc::sweep::levels> L(A, lc::lower);
  L.solve(b, x);
  CHECK(x[0] == Approx(b[0] / A.at(0, 0)));
}

TEST_CASE("every solver gets hard systems right") {
  support::hard_systems(solve_here).check_small_ones();
}

TEST_CASE("solve converges on real matrices") {
  support::hard_systems(solve_here).check_real_matrices();
}

TEST_CASE("solve takes bicgstab with ilu0 through a thin reservoir") {
  support::hard_systems(solve_here).check_thin_reservoir();
}

TEST_CASE("solve chooses by symmetry, and steps down past a preconditioner that fails") {
  CHECK(choice_of(solved(lc::gallery::diffusion7(6))) == "cg ilu0");
  CHECK(choice_of(solved(lc::gallery::convection7(6))) == "bicgstab ilu0");
  CHECK(solved(support::written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}})).precond == "ilut");
  CHECK(choice_of(solved(support::written({{0, 1}, {2, 0}}))) == "bicgstab ilut");
  CHECK(choice_of(solved(support::written({{1, 1}, {1, 1}}))) == "cg jacobi");
  CHECK(choice_of(solved(support::written({{0, 1}, {1, 0}}), {.method = "cg"})) == "cg none");
}

TEST_CASE("solve takes jacobi where the diagonal dominates, and only there") {
  for (const double mass : {2.0, 0.05}) {
    lc::triplets<double> entries = lc::gallery::poisson5(30);
    for (std::size_t i = 0; i < entries.rows(); ++i) entries.add(i, i, mass);
    const lc::matrix<lc::csr> A(entries);
    const lc::result r = lc::solve(A, A.make_vector(1), A.make_vector());
    CHECK(r.converged());
    CHECK(r.precond == (mass > 1 ? "jacobi" : "ilu0"));
    CHECK(r.attempts.size() == 1);
  }
}

TEST_CASE("solve factors nearly completely where an indefinite matrix needs that") {
  lc::triplets<double> waves = lc::gallery::poisson5(60);
  for (std::size_t i = 0; i < waves.rows(); ++i) waves.add(i, i, -2.01);
  const csr_matrix A(waves);
  const doubles b(A.rows(), 1);
  doubles x(A.rows());
  REQUIRE_FALSE(
      lc::gmres(A, b, x, lc::ilut(A, {.drop_tolerance = 1e-4, .max_fill = 10}), {.max_iterations = 50})
          .converged());
  CHECK(choice_of(solved(waves, {.max_iterations = 100, .patience = 10})) == "bicgstab ilut");
  CHECK_FALSE(solved(waves, {.max_iterations = 100, .patience = 10, .memory_budget = 1e5}).converged());
}

TEST_CASE("solve's last resort factors completely where dropping fails") {
  lc::triplets<double> waves = lc::gallery::poisson7(15);
  for (std::size_t i = 0; i < waves.rows(); ++i) waves.add(i, i, -4.01);
  const lc::result whole = solved(waves, {.patience = 10});
  CHECK(choice_of(whole) == "gmres lu");
  CHECK_THAT(whole.report, Catch::Contains("lu: converged after 1 iteration"));
}

TEST_CASE("solve takes multigrid for a large diffusion, and a better format for a weaker preconditioner") {
  const lc::result r = solved(lc::gallery::diffusion7(28));
  CHECK(choice_of(r) == "cg amg");
  CHECK_THAT(r.report, Catch::Contains("21952 rows") && Catch::Contains("W-cycle") &&
                           Catch::EndsWith(lc::detail::line_about(r) + '\n'));
  CHECK(choice_of(solved(lc::gallery::convection7(28))) == "bicgstab amg");
  const lc::result blocks = solved(lc::gallery::reservoir4(18));
  CHECK(choice_of(blocks) == "bicgstab ilu0");
  CHECK_THAT(blocks.report, Catch::Contains("copy in bcsr<4>"));
}

TEST_CASE("solve sees a Neumann problem, and stops early if b does not fit it") {
  lc::triplets<double> a = lc::gallery::diffusion7(28);
  doubles x(a.rows(), 1);
  doubles b(a.rows());
  lc::multiply(csr_matrix(a), x, b);
  for (std::size_t i = 0; i < b.size(); ++i) a.add(i, i, -b[i]);
  const csr_matrix A(a);
  lc::multiply(A, support::exact_vector<double>(a.rows()), b);
  CHECK(choice_of(lc::solve(A, b, x)) == "cg amg");
  b[5] += 1;
  const lc::result r = lc::solve(A, b, x, {.zero_guess = true});
  CHECK(r.status == lc::status::singular);
  CHECK(r.iterations < 40);
  CHECK(r.residual == Approx(1 / std::sqrt(21952.0)).epsilon(1e-3));
}

TEST_CASE("rows of very different sizes do not fool the inspection") {
  lc::triplets<double> penalised = lc::gallery::convection7(5);
  penalised.add(0, 0, 1e30);
  CHECK_THAT(solved(penalised).report, !Catch::Contains("Hermitian"));
  lc::triplets<double> two(40, 40);
  for (int i = 0; i < 39; ++i) {
    const double w = i < 20 ? 1 : 1e-17;
    if (i != 19) two.add_block({i, i + 1}, {i, i + 1}, {w, -w, -w, w});
  }
  two.add(39, 39, 1e-17);
  const lc::result r = solved(two);
  CHECK_THAT(r.report, Catch::Contains("Hermitian") && !Catch::Contains("constants"));
  CHECK(r.relative_residual <= 1);
}

TEST_CASE("a solver keeps its choice and its set-up for the next b and the next values") {
  const auto entries = support::written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}});
  csr_matrix A(entries);
  lc::solver S(A);
  doubles x(3);
  CHECK_THAT(S.solve(doubles{3, 6, 5}, x).report, Catch::Contains("could not build ilu0"));
  A.update(support::scaled(entries, 2));
  S.update(A);
  const lc::result r = S.solve(doubles{2, 4, 4}, x);
  CHECK_THAT(r.report, !Catch::Contains("ilu0"));
  CHECK(support::relative_distance(support::widened(x), {0, 1, 1}) < 1e-8);

  const csr_matrix first(lc::gallery::diffusion7(28));
  const csr_matrix second(lc::gallery::poisson7(28));
  lc::solver large(first, {.zero_guess = true});
  x.resize(first.rows());
  const doubles b(x.size(), 1);
  CHECK_THAT(large.solve(b, x).report, Catch::Contains("W-cycle"));
  CHECK_THAT(large.solve(b, x).report, !Catch::Contains("W-cycle"));
  large.update(second);
  const lc::result updated = large.solve(b, x);
  CHECK((choice_of(updated) == "cg amg" && updated.report.find("W-cycle") == std::string::npos));
  CHECK(support::relative_residual(lc::gallery::poisson7(28), b, x) <= 1e-8);
  check_error([&] { large.update(A); }, {"length 3"});
}

TEST_CASE("options come from a string as people type it") {
  for (const char* words : {"rtol=1e-10 max_iterations=50 method=gmres history=true",
                            "--rtol 1E-10\r\n--max-iterations 50\t-method gmres --history true",
                            " rtol = 1d-10, max_iterations=50,method=gmres; history=true;"}) {
    const lc::solve_options o = lc::options_from(words, {.atol = 3});
    CHECK((o.rtol == 1e-10 && o.atol == 3 && o.max_iterations == 50U && o.method == "gmres" && o.history));
  }
  check_error([] { lc::options_from("tol=1"); }, {"unknown option 'tol'", "rtol", "memory_budget"});
  check_error([] { lc::options_from("rtol=0,5"); }, {"rtol", "comma"});
  check_error([] { lc::options_from("restart"); }, {"restart has no value"});
  check_error([] { lc::options_from("precond=hypre"); }, {"'hypre'", "amg"});
  check_error([] { lc::options_from("rtol=-1"); }, {"rtol"});
}

TEST_CASE("the probe tells Hermitian from complex symmetric") {
  using complex = std::complex<double>;
  const auto probe = [](support::values kind) {
    const auto shape = support::mirrored(support::scattered(40, 40, 3));
    const own::triplet_operator<complex> a{support::with_values<complex>(shape, kind)};
    lc::workspace memory;
    return lc::detail::probe(a, memory).seems_hermitian();
  };
  CHECK(probe(support::values::hermitian));
  CHECK_FALSE(probe(support::values::symmetric));
  CHECK_FALSE(probe(support::values::general));
}

TEST_CASE("solve uses the method and preconditioner that it is given, and no other") {
  const lc::triplets<double> entries = lc::gallery::poisson5(9);
  for (const std::string method : {"cg", "gmres", "bicgstab"}) {
    for (const std::string_view precond : std::span(lc::precond_names).subspan(1)) {
      CAPTURE(method, precond);
      const lc::result r = solved(entries, {.method = method, .precond = std::string(precond)});
      CHECK(r.converged());
      CHECK(r.method == method);
      CHECK(r.precond == precond);
    }
  }
  CHECK(solved(support::written({{1, 0}, {0, -1}}), {.method = "cg"}).status == lc::status::breakdown);
  check_error<lc::numeric_error>(
      [] {
        solved(support::written({{0, 1}, {1, 0}}), {.precond = "ilu0"});
      },
      {"zero pivot in row 0"});
  check_error([&] { solved(entries, {.method = "qmr"}); }, {"unknown method 'qmr'", "bicgstab"});
  check_error([&] { solved(entries, {.precond = "ilux"}); }, {"unknown preconditioner 'ilux'", "jacobi"});
  check_error([] { solved(lc::triplets<double>(2, 3)); }, {"solve needs a square matrix", "2 x 3"});
}

TEST_CASE("each name stands for its own preconditioner") {
  const csr_matrix A(lc::gallery::stencil27(4));
  const doubles r = support::exact_vector<double>(A.rows());
  const auto check = [&](std::string_view name, const auto& M) {
    doubles by_name(r.size());
    doubles by_type(r.size());
    lc::detail::named_preconditioner(name, A).apply(r, by_name);
    M.apply(r, by_type);
    CHECK(support::relative_distance(support::widened(by_name), support::widened(by_type)) < 1e-14);
  };
  check("jacobi", lc::jacobi(A));
  check("block_jacobi", lc::detail::inverse_in_slices<lc::block_jacobi_method, csr_matrix>(A));
  check("ssor", lc::ssor(A));
  check("dilu", lc::dilu(A));
  check("ilu0", lc::ilu0(A));
  check("ic0", lc::ic0(A));
  check("iluk", lc::iluk(A));
  check("ilut", lc::ilut(A));
  check("fsai", lc::detail::inverse_in_slices<lc::fsai_method, csr_matrix>(A));
}

TEST_CASE("solve runs every method by name, and the transposes of the preconditioners") {
  for (const std::string_view method : std::span(lc::method_names).subspan(1)) {
    CAPTURE(method);
    CHECK(choice_of(solved(lc::gallery::poisson5(4), {.method = std::string(method)})).starts_with(method));
  }
  // With a wrong transpose, BiCG would not end within as many steps as there are rows.
  for (const std::string_view precond : lc::precond_names) {
    CAPTURE(precond);
    if (precond == "amg") continue;  // which has no transpose
    CHECK(solved(lc::gallery::convection7(2),
                 {.max_iterations = 8, .method = "bicg", .precond = std::string(precond)})
              .converged());
  }
  doubles x(1);
  const lc::result r =
      lc::solve(csr_matrix(support::written({{1}, {1}})), doubles{1, 3}, x, {.method = "lsqr"});
  CHECK(r.status == lc::status::least_squares);
  CHECK(x[0] == Approx(2));
}

TEST_CASE("solve's attempts share one history and one count for the callback, which ends them all") {
  const auto singular = support::written({{1, 0, 0}, {0, 2, 0}, {0, 0, 0}});
  std::size_t calls = 0;
  const lc::result r = solved(singular, {.history = true, .callback = [&](const lc::progress& now) {
                                           CHECK(now.iteration == calls++);
                                         }});
  CHECK(r.history.size() == r.iterations + 1);
  CHECK(calls == r.iterations + 1);
  const lc::result stopped = solved(singular, {.callback = [](lc::progress& now) { now.stop(); }});
  CHECK(stopped.status == lc::status::stopped);
  CHECK(stopped.iterations == 0);
}

TEST_CASE(
    "work fused into sweeps on threads, by blocks and by windows gives the plain preconditioner's iterates") {
  for (const auto& [name, block] :
       {std::pair{"diffusion7:44", 0U}, {"diffusion7:13", 3U}, {"mesh:5000", 0U}}) {
    CAPTURE(name);
    const csr_matrix A(lc::gallery::generate(name), {.threads = 2});
    const auto M = lc::ilu0(A, {.block_size = block});
    const auto plain = [&](const auto& r, auto& z) { M.apply(r, z); };
    const doubles b(A.rows(), 1);
    const auto check = [&](const auto& solver) {
      doubles x(b.size());
      doubles expected = x;
      solver(A, b, expected, plain, {.max_iterations = 4});
      solver(A, b, x, M, {.max_iterations = 4});
      CHECK(support::relative_distance(support::widened(x), support::widened(expected)) < 1e-10);
    };
    check(lc::cg);
    check(lc::delayed_cg);
    check(lc::gmres);
    check(lc::bicgstab);
  }
}

TEST_CASE("two threads can solve with one matrix and preconditioner at once") {
  const csr_matrix A(lc::gallery::poisson7(12));
  const auto M = lc::ilu0(A);
  const doubles b(A.rows(), 1);
  std::vector xs(3, doubles(b.size()));
  lc::gmres(A, b, xs[0], M);
  std::thread beside([&] { lc::gmres(A, b, xs[1], M); });
  lc::gmres(A, b, xs[2], M);
  beside.join();
  CHECK((xs[1] == xs[0] && xs[2] == xs[0]));
}

TEST_CASE("the iteration limit bounds all of solve's attempts together") {
  const lc::result r = solved(lc::gallery::convection7(8), {.max_iterations = 3});
  CHECK(r.status == lc::status::iteration_limit);
  CHECK(r.iterations == 3);
}

TEST_CASE("when every attempt fails, solve returns the best x") {
  const lc::result r = solved(support::written({{1, 0, 0}, {0, 2, 0}, {0, 0, 0}}));
  CHECK_FALSE(r.converged());
  CHECK(r.residual == Approx(1));
}
