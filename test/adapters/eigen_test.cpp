#include <catch2/catch.hpp>

#include <Eigen/IterativeLinearSolvers>

#include <lacuna/adapters/eigen.hpp>
#include <lacuna/gallery/stencils.hpp>
#include <lacuna/krylov/cg.hpp>
#include <lacuna/precond/ilu0.hpp>
#include <lacuna/precond/jacobi.hpp>

#include "support/allocations.hpp"
#include "support/messages.hpp"

namespace {

namespace lc = lacuna;
using by_rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using by_columns = Eigen::SparseMatrix<double>;
using Eigen::MatrixXd;
using Eigen::VectorXd;

static_assert(lc::output_vector_of<VectorXd&, double> && lc::vector_of<Eigen::ArrayXf, float> &&
              lc::vector_of<Eigen::Map<const Eigen::Vector3d>, double> &&
              lc::vector_of<MatrixXd::ColXpr, double> && lc::vector_list<std::vector<VectorXd>>);
// Elements that lie apart, or nowhere, must not be read as an array.
static_assert(!lc::any_vector<MatrixXd::RowXpr> &&
              !lc::any_vector<Eigen::Map<VectorXd, 0, Eigen::InnerStride<2>>> &&
              !lc::any_vector<decltype(VectorXd() * 2)> && !lc::any_vector<MatrixXd>);

template <class A>
concept viewable = requires { lc::view_eigen(std::declval<A>()); };
static_assert(viewable<by_rows&> && viewable<Eigen::Map<by_rows>> && !viewable<by_rows>);

template <class Matrix>
Matrix from(const lc::triplets<double>& entries) {
  Matrix a(static_cast<int>(entries.rows()), static_cast<int>(entries.cols()));
  std::vector<Eigen::Triplet<double>> all;
  for (const auto& [i, j, value] : entries) all.emplace_back(static_cast<int>(i), static_cast<int>(j), value);
  a.setFromTriplets(all.begin(), all.end());
  return a;
}

VectorXd wavy(Eigen::Index size) {
  return VectorXd::NullaryExpr(size, [](Eigen::Index i) { return 1 + std::sin(static_cast<double>(i)) / 2; });
}

struct make_ilu {
  auto operator()(const auto& a) const { return lc::ilu0(a); }
};
using ilu = lc::eigen_preconditioner<by_columns, make_ilu>;

}  // namespace

TEMPLATE_TEST_CASE("a view of an Eigen matrix multiplies as Eigen does, from Eigen's own arrays", "", by_rows,
                   by_columns) {
  const auto whole = from<TestType>(lc::gallery::convection7(20));
  TestType a = whole.topRows(7000);
  const std::size_t before = support::allocated_bytes();
  const auto view = lc::view_eigen(a, {.threads = 2});
  CHECK(support::allocated_bytes() - before < sizeof(int) * static_cast<std::size_t>(a.nonZeros()));
  CHECK(view.entries() == static_cast<std::size_t>(a.nonZeros()));

  a.coeffRef(1, 0) = 42;
  CHECK(view.at(1, 0) == 42);
  VectorXd x = wavy(8000);
  MatrixXd y = MatrixXd::Zero(7000, 2);
  lc::multiply(view, x, y.col(1));
  CHECK(y.col(1).isApprox(a * x, 1e-14));
  CHECK(y.col(0).isZero(0));
  lc::multiply(lc::transposed(view), y.col(1), x);
  CHECK(x.isApprox(a.transpose() * y.col(1), 1e-14));

  support::check_error([&] { lc::multiply(view, x.head(5), y.col(0)); }, {"length 5", "8000"});
  a.insert(0, 7999) = 1;
  support::check_error([&] { (void)lc::view_eigen(a); }, {"makeCompressed"});
  const TestType empty(3, 0);
  CHECK(lc::view_eigen(empty).rows() == 3);
}

TEST_CASE("lacuna solves with Eigen's matrix and vectors") {
  const auto a = from<by_columns>(lc::gallery::diffusion7(6));
  const VectorXd exact = wavy(a.rows());
  const VectorXd b = a * exact;
  VectorXd x = VectorXd::Zero(a.rows());
  const auto view = lc::view_eigen(a);
  CHECK(lc::cg(view, b, x, lc::ilu0(view), {.rtol = 1e-12}).converged());
  CHECK(x.isApprox(exact, 1e-9));
}

TEST_CASE("Eigen's CG takes as many steps with lacuna's Jacobi as with its own") {
  const auto a = from<by_columns>(lc::gallery::diffusion7(6));
  const auto jacobi = [](const auto& view) { return lc::jacobi(view); };
  Eigen::ConjugateGradient<by_columns, Eigen::Lower | Eigen::Upper> theirs(a);
  Eigen::ConjugateGradient<by_columns, Eigen::Lower | Eigen::Upper,
                           lc::eigen_preconditioner<by_columns, decltype(jacobi)>>
      ours(a);
  const VectorXd b = wavy(a.rows());
  const VectorXd x = ours.setTolerance(1e-10).solve(b);
  CHECK(x.isApprox(theirs.setTolerance(1e-10).solve(b), 1e-8));
  CHECK(std::abs(ours.iterations() - theirs.iterations()) <= 1);
}

TEST_CASE("ILU(0) inside Eigen's BiCGSTAB follows new values, a new pattern and a failure") {
  // ILU(0) of a tridiagonal matrix is exact, so one step is enough.
  auto a = from<by_columns>(lc::gallery::convection7({50, 1, 1}));
  Eigen::BiCGSTAB<by_columns, ilu> solver;
  solver.setTolerance(1e-10);
  const auto steps = [&] {
    const VectorXd exact = wavy(a.rows());
    const VectorXd b = a * exact;
    const VectorXd x = solver.solve(b);
    CHECK(solver.info() == Eigen::Success);
    CHECK(x.isApprox(exact, 1e-7));
    return solver.iterations();
  };
  support::check_error([&] { (void)solver.preconditioner().get(); }, {"compute()"});
  solver.compute(a);
  CHECK(steps() <= 1);

  const double corner = std::exchange(a.coeffRef(0, 0), 0);
  CHECK(solver.factorize(a).info() == Eigen::NumericalIssue);
  support::check_error<lc::numeric_error>(steps, {"zero pivot in row 0"});
  a.coeffRef(0, 0) = 5 * corner;
  solver.factorize(a);
  CHECK(steps() <= 1);

  a.insert(3, 40) = a.coeff(3, 3) / 2;
  REQUIRE(!a.isCompressed());
  solver.compute(a);
  CHECK(steps() <= 3);
}
