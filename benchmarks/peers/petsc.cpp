// PETSc's products and solves, on one rank or several.
#include "petsc.hpp"

#include <optional>

#include "../harness/heat.hpp"
#include "../harness/solve.hpp"

namespace {

bench::trial product(const bench::job& job) {
  const auto s = std::make_shared<linear_system>(job.matrix, job.parameter);
  assign(s->x, bench::operand(s->cols.size, s->cols.first));
  assign(s->y, bench::unwritten(s->rows.size));
  const auto inspect = [s, a = job.matrix] {
    MatType type = nullptr;
    check(MatGetType(s->A, &type));
    return bench::findings{bench::product_error(a, local_part(s->y), s->rows.first), s->bytes(), type};
  };
  return {[s] { check(MatMult(s->A, s->x, s->y)); }, inspect, s->setup_seconds};
}

class solver {
 public:
  solver(const bench::solve_request& wanted, Mat A) {
    check(KSPCreate(PETSC_COMM_WORLD, &handle_));
    check(KSPSetOperators(handle_, A, A));
    check(KSPSetType(handle_, wanted.method == "bicgstab" ? KSPBCGS : wanted.method.c_str()));
    check(KSPGMRESSetRestart(handle_, bench::gmres_restart));
    check(KSPSetPCSide(handle_, wanted.method == "cg" ? PC_LEFT : PC_RIGHT));
    check(KSPSetNormType(handle_, KSP_NORM_UNPRECONDITIONED));
    check(KSPSetTolerances(handle_, wanted.tolerance(), 0, PETSC_UNLIMITED, wanted.most_iterations()));
    PC preconditioner = nullptr;
    check(KSPGetPC(handle_, &preconditioner));
    const PCType type = wanted.preconditioner == "ilu0"  ? PCILU
                        : wanted.preconditioner == "ic0" ? PCICC
                                                         : PCJACOBI;
    if (wanted.preconditioner != "jacobi" && bench::world_team().size > 1) {
      check(PCSetType(preconditioner, PCBJACOBI));
      check(KSPSetUp(handle_));
      KSP* blocks = nullptr;
      check(PCBJacobiGetSubKSP(preconditioner, nullptr, nullptr, &blocks));
      check(KSPGetPC(blocks[0], &preconditioner));
    }
    check(PCSetType(preconditioner, type));
  }
  solver(const solver&) = delete;
  solver& operator=(const solver&) = delete;
  ~solver() { KSPDestroy(&handle_); }

  [[nodiscard]] KSP handle() const { return handle_; }

 private:
  KSP handle_ = nullptr;
};

bench::trial solve(const bench::job& job) {
  struct state {
    bench::solve_request wanted;
    linear_system system;
    std::optional<solver> method;
    PetscInt iterations = 0;
    PetscReal residual = 0;

    explicit state(const bench::job& given) : wanted(given), system(given.matrix, wanted.format) {}
  };
  const auto s = std::make_shared<state>(job);
  check(VecSet(s->system.y, 1));
  const auto run = [s] {
    const bool to_the_end = s->wanted.iterations == 0;
    if (!s->method) s->method.emplace(s->wanted, s->system.A);
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    check(KSPSolve(s->method->handle(), s->system.y, s->system.x));
    check(KSPGetConvergedReason(s->method->handle(), &reason));
    check(KSPGetIterationNumber(s->method->handle(), &s->iterations));
    check(KSPGetResidualNorm(s->method->handle(), &s->residual));
    if (to_the_end) s->method.reset();
    if (to_the_end ? reason < 0 : reason != KSP_DIVERGED_ITS)
      throw bench::unsuitable(KSPConvergedReasons[reason]);
  };
  const auto inspect = [s, a = job.matrix] {
    return s->wanted.inspect(a, bench::gathered(local_part(s->system.x), s->system.cols.first, a.cols),
                             static_cast<std::size_t>(s->iterations),
                             s->residual / std::sqrt(static_cast<double>(a.rows)));
  };
  return {run, inspect, s->system.setup_seconds};
}

/// The parameter is m and a format.
bench::trial heat(const bench::job& job) {
  const bench::heat_grid grid(job);
  std::vector<std::int32_t> offsets{0};
  std::vector<std::int32_t> columns;
  for (std::size_t i = 0; i < grid.size(); ++i) {
    grid.for_each_neighbour(i, [&](std::size_t j) { columns.push_back(as_index(j)); });
    offsets.push_back(as_index(columns.size()));
  }
  const std::vector<double> values(columns.size(), 0.25);
  bench::workload a;
  a.rows = a.cols = grid.size();
  a.values = values;
  a.offsets = offsets;
  a.columns = columns;
  const auto s = std::make_shared<linear_system>(a, job.parameter.substr(job.parameter.find(' ')));
  assign(s->x, grid.values(s->rows, 0));
  const auto done = std::make_shared<int>(0);
  const auto run = [=] {
    for (int step = 0; step < bench::heat_grid::steps; ++step, ++*done) {
      check(MatMult(s->A, s->x, s->y));
      std::swap(s->x, s->y);
    }
  };
  return {run, [=] { return grid.inspect(local_part(s->x), *done); }};
}

}  // namespace

int main(int argc, char** argv) {
  return serve_petsc(argc, argv, {{"product", product}, {"solve", solve}, {"heat", heat}});
}
