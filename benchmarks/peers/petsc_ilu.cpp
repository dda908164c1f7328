// PETSc's ILU(0), on one rank.
#include <petsc/private/petscimpl.h>

#include "../harness/ilu.hpp"
#include "petsc.hpp"

namespace {

struct state {
  linear_system system;
  PC factors = nullptr;

  state(const bench::workload& a, const std::string& format) : system(a, format) {}
  state(const state&) = delete;
  state& operator=(const state&) = delete;
  ~state() { PCDestroy(&factors); }

  void factor() {
    check(PCCreate(PETSC_COMM_WORLD, &factors));
    check(PCSetOperators(factors, system.A, system.A));
    check(PCSetType(factors, PCILU));
    check(PCFactorSetShiftType(factors, MAT_SHIFT_NONE));
    check(PCFactorSetZeroPivot(factors, 0));
    check(PCSetUp(factors));
  }

  /// A matrix whose state has moved on is factored again, on the old analysis.
  void update() const {
    check(PetscObjectStateIncrease(reinterpret_cast<PetscObject>(system.A)));
    check(PCSetUp(factors));
  }
};

/// The parameter is a stage and a format.
bench::trial ilu(const bench::job& job) {
  bench::plain_factors(job.matrix);
  const auto s = std::make_shared<state>(job.matrix, job.parameter.substr(job.parameter.find(' ')));
  MatInfo info;
  check(MatGetInfo(s->system.A, MAT_LOCAL, &info));
  if (static_cast<std::size_t>(info.nz_used) != job.matrix.entries)
    throw bench::unsuitable("padded blocks have other factors");
  assign(s->system.x, bench::operand(job.matrix.rows));
  return bench::ilu_trial(job, {.discard = [s] { check(PCDestroy(&s->factors)); },
                                .factor = [s] { s->factor(); },
                                .update = [s] { s->update(); },
                                .apply = [s] { check(PCApply(s->factors, s->system.x, s->system.y)); },
                                .result = [s] { return local_part(s->system.y); }});
}

}  // namespace

int main(int argc, char** argv) {
  return serve_petsc(argc, argv, {{"ilu", ilu}});
}
