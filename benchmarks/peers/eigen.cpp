// Eigen, on threads where it uses them.
#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include "../harness/entries.hpp"
#include "../harness/solve.hpp"

namespace {

using sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

Eigen::Map<Eigen::VectorXd> view(std::vector<double>& v) {
  return {v.data(), std::ssize(v)};
}

std::size_t bytes_of(const sparse& A) {
  return static_cast<std::size_t>(A.nonZeros()) * (sizeof(double) + sizeof(int)) +
         static_cast<std::size_t>(A.rows() + 1) * sizeof(int);
}

template <bool Symmetric>
bench::trial product(const bench::job& job) {
  struct state {
    sparse A;
    std::vector<double> x;
    std::vector<double> y;
  };
  const bench::workload& a = job.matrix;
  const auto s = std::make_shared<state>(state{{}, bench::operand(a.cols), bench::unwritten(a.rows)});
  const Eigen::Map<const sparse> given(std::ssize(s->y), std::ssize(s->x), std::ssize(a.values),
                                       a.offsets.data(), a.columns.data(), a.values.data());
  const double setup_seconds = bench::seconds_of([&] {
    if constexpr (Symmetric) {
      s->A = given.triangularView<Eigen::Upper>();
    } else {
      s->A = given;
    }
  });
  const auto run = [s] {
    if constexpr (Symmetric) {
      view(s->y).noalias() = s->A.template selfadjointView<Eigen::Upper>() * view(s->x);
    } else {
      view(s->y).noalias() = s->A * view(s->x);
    }
  };
  return {run,
          [s, a] {
            return bench::findings{bench::product_error(a, s->y), bytes_of(s->A)};
          },
          setup_seconds};
}

template <bool Sorted>
bench::trial assembly(const bench::job& job) {
  const bench::workload& a = job.matrix;
  const auto entries = std::make_shared<std::vector<bench::entry>>(bench::entries_of(a, job.parameter));
  const auto A = std::make_shared<sparse>();
  const auto run = [=] {
    A->resize(static_cast<Eigen::Index>(a.rows), static_cast<Eigen::Index>(a.cols));
    if constexpr (Sorted) {
      A->setFromSortedTriplets(entries->begin(), entries->end());
    } else {
      A->setFromTriplets(entries->begin(), entries->end());
    }
  };
  const auto inspect = [=] {
    std::vector<double> x = bench::operand(a.cols);
    std::vector<double> y = bench::unwritten(a.rows);
    view(y).noalias() = *A * view(x);
    return bench::findings{bench::product_error(a, y), bytes_of(*A)};
  };
  return {.run = run, .inspect = inspect, .reset = [A] { sparse().swap(*A); }};
}

template <class Solver>
bench::trial solve_with(const bench::job& job) {
  struct state {
    bench::solve_request wanted;
    sparse A;
    std::vector<double> b;
    std::vector<double> x;
    std::size_t iterations = 0;
  };
  const bench::workload& a = job.matrix;
  const auto rows = static_cast<Eigen::Index>(a.rows);
  const Eigen::Map<const sparse> given(rows, rows, std::ssize(a.values), a.offsets.data(), a.columns.data(),
                                       a.values.data());
  const auto s = std::make_shared<state>(
      state{bench::solve_request(job), given, std::vector<double>(a.rows, 1), std::vector<double>(a.rows)});
  const auto run = [s] {
    Solver solver(s->A);
    solver.setTolerance(s->wanted.tolerance());
    solver.setMaxIterations(s->wanted.most_iterations());
    view(s->x) = solver.solve(view(s->b));
    s->iterations = static_cast<std::size_t>(solver.iterations());
    if (solver.info() != Eigen::Success) throw bench::unsuitable("it did not converge");
  };
  return {run, [s, a] { return s->wanted.inspect(a, s->x, s->iterations, 0); }};
}

/// Eigen has no ILU(0). Its incomplete Cholesky keeps as many entries as IC(0), but the largest ones.
bench::trial solve(const bench::job& job) {
  constexpr int whole = Eigen::Lower | Eigen::Upper;
  using cholesky = Eigen::IncompleteCholesky<double, Eigen::Lower, Eigen::NaturalOrdering<int>>;
  const bench::solve_request wanted(job);
  if (wanted.method == "bicgstab") return solve_with<Eigen::BiCGSTAB<sparse>>(job);
  if (wanted.preconditioner == "ic0")
    return solve_with<Eigen::ConjugateGradient<sparse, whole, cholesky>>(job);
  return solve_with<Eigen::ConjugateGradient<sparse, whole>>(job);
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {"Eigen " EIGEN_VERSION_STRING " (-O3 -march=native)",
                       {{"product", product<false>},
                        {"symmetric product", product<true>},
                        {"solve", solve},
                        {"triplets", assembly<false>},
                        {"sorted triplets", assembly<true>}}});
}
