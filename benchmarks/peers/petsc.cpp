// PETSc's products and solves, on one rank or several.
#include "petsc.hpp"

#include "../harness/heat.hpp"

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

/// The parameter is a method, a preconditioner and a format. The time includes the preconditioner's set-up.
bench::trial solve(const bench::job& job) {
  struct state {
    std::string method;
    std::string preconditioner;
    std::unique_ptr<linear_system> system;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscInt iterations = 0;
  };
  const auto s = std::make_shared<state>();
  std::string format;
  std::istringstream words(job.parameter);
  std::getline(words >> s->method >> s->preconditioner, format);
  s->system = std::make_unique<linear_system>(job.matrix, format);
  check(VecSet(s->system->y, 1));
  const auto run = [s] {
    KSP solver = nullptr;
    PC preconditioner = nullptr;
    check(KSPCreate(PETSC_COMM_WORLD, &solver));
    check(KSPSetOperators(solver, s->system->A, s->system->A));
    check(KSPSetType(solver, s->method == "bicgstab" ? KSPBCGS : s->method.c_str()));
    check(KSPGMRESSetRestart(solver, bench::gmres_restart));
    check(KSPSetPCSide(solver, s->method == "cg" ? PC_LEFT : PC_RIGHT));
    check(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
    check(KSPSetTolerances(solver, bench::solve_tolerance, 0, PETSC_UNLIMITED, bench::most_iterations));
    check(KSPGetPC(solver, &preconditioner));
    // Block Jacobi's default is ILU(0) on a block for each rank.
    const PCType ilu0 = bench::world_team().size == 1 ? PCILU : PCBJACOBI;
    check(PCSetType(preconditioner, s->preconditioner == "ilu0" ? ilu0 : s->preconditioner.c_str()));
    check(KSPSolve(solver, s->system->y, s->system->x));
    check(KSPGetConvergedReason(solver, &s->reason));
    check(KSPGetIterationNumber(solver, &s->iterations));
    check(KSPDestroy(&solver));
    if (s->reason < 0) throw bench::unsuitable(KSPConvergedReasons[s->reason]);
  };
  const auto inspect = [s, a = job.matrix] {
    return bench::inspect_solution(a, local_part(s->system->x), s->system->cols.first,
                                   static_cast<std::size_t>(s->iterations));
  };
  return {run, inspect, s->system->setup_seconds};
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
