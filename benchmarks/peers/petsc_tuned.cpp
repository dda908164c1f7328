// PETSc's set-up and solve for b = ones. The parameter is a format, and then options as for its command line.
#include "../harness/peak_memory.hpp"
#include "../harness/solve.hpp"
#include "petsc.hpp"

namespace {

bench::trial tuned(const bench::job& job) {
  const std::size_t dash = job.parameter.find(" -");
  const auto s = std::make_shared<linear_system>(job.matrix, job.parameter.substr(0, dash));
  check(VecSet(s->y, 1));
  const auto iterations = std::make_shared<PetscInt>();
  const auto run = [=, options = job.parameter.substr(dash)] {
    KSP solver = nullptr;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    check(PetscOptionsClear(nullptr));
    check(PetscOptionsInsertString(nullptr,
                                   ("-ksp_rtol 1e-8 -ksp_norm_type unpreconditioned" + options).c_str()));
    check(KSPCreate(PETSC_COMM_WORLD, &solver));
    check(KSPSetOperators(solver, s->A, s->A));
    check(KSPSetFromOptions(solver));
    check(KSPSolve(solver, s->y, s->x));
    check(KSPGetConvergedReason(solver, &reason));
    check(KSPGetIterationNumber(solver, iterations.get()));
    check(KSPDestroy(&solver));
    if (reason < 0) throw bench::unsuitable(KSPConvergedReasons[reason]);
  };
  const auto inspect = [=] {
    const std::size_t peak = bench::peak_growth(run);
    bench::job plain = job;
    plain.parameter.clear();
    bench::findings found = bench::solve_request(plain).inspect(
        job.matrix, bench::gathered(local_part(s->x), s->cols.first, job.matrix.cols),
        static_cast<std::size_t>(*iterations), 0);
    found.bytes = s->bytes() + peak;
    return found;
  };
  return {run, inspect, s->setup_seconds};
}

}  // namespace

int main(int argc, char** argv) {
  return serve_petsc(argc, argv, {{"tuned", tuned}});
}
