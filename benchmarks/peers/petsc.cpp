// PETSc, on one rank or several.
#include <petscksp.h>

#include <algorithm>
#include <sstream>

#include "../harness/ranks.hpp"

namespace {

void check(PetscErrorCode code) {
  if (code == PETSC_SUCCESS) return;
  const char* text = nullptr;
  PetscErrorMessage(code, &text, nullptr);
  throw std::runtime_error(text != nullptr ? text : "an error in PETSc");
}

PetscInt as_index(std::size_t count) {
  return static_cast<PetscInt>(count);
}

/// A matrix and two vectors that it maps between.
struct linear_system {
  Mat A = nullptr;
  Vec x = nullptr;
  Vec y = nullptr;
  bench::share rows;
  bench::share cols;
  std::size_t block = 1;
  double setup_seconds = 0;

  /// `format` is a type of matrix, followed by "blocks" to use the workload's or by "no-inodes".
  linear_system(const bench::workload& a, const std::string& format)
      : rows(bench::own_share(a.rows, a.block)), cols(bench::own_share(a.cols, a.block)) {
    std::string type;
    std::string option;
    std::istringstream(format) >> type >> option;
    if (option == "blocks") block = a.block;
    const auto start = static_cast<std::size_t>(a.offsets[rows.first]);
    std::vector<PetscInt> offsets(rows.size + 1);
    std::ranges::transform(a.offsets.subspan(rows.first, rows.size + 1), offsets.begin(),
                           [&](PetscInt offset) { return offset - as_index(start); });
    check(PetscOptionsSetValue(nullptr, "-mat_no_inode", option == "no-inodes" ? "true" : "false"));
    setup_seconds = bench::seconds_of([&] {
      check(MatCreate(PETSC_COMM_WORLD, &A));
      check(MatSetSizes(A, as_index(rows.size), as_index(cols.size), as_index(a.rows), as_index(a.cols)));
      check(MatSetBlockSize(A, as_index(block)));
      check(MatSetType(A, MATAIJ));
      // Each of these two does nothing to a matrix of the other's type.
      check(
          MatSeqAIJSetPreallocationCSR(A, offsets.data(), a.columns.data() + start, a.values.data() + start));
      check(
          MatMPIAIJSetPreallocationCSR(A, offsets.data(), a.columns.data() + start, a.values.data() + start));
      if (type == MATSBAIJ) check(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
      if (type != MATAIJ) check(MatConvert(A, type.c_str(), MAT_INPLACE_MATRIX, &A));
    });
    check(MatCreateVecs(A, &x, &y));
  }

  linear_system(const linear_system&) = delete;
  linear_system& operator=(const linear_system&) = delete;

  ~linear_system() {
    VecDestroy(&x);
    VecDestroy(&y);
    MatDestroy(&A);
  }

  /// The values, an index for each block and an offset for each row of blocks. PETSc holds more than these.
  [[nodiscard]] std::size_t bytes() const {
    MatInfo info;
    check(MatGetInfo(A, MAT_LOCAL, &info));
    const auto values = static_cast<std::size_t>(info.nz_used);
    return values * sizeof(double) + (values / block / block + rows.size / block + 1) * sizeof(PetscInt);
  }
};

void assign(Vec to, const std::vector<double>& from) {
  double* elements = nullptr;
  check(VecGetArray(to, &elements));
  std::ranges::copy(from, elements);
  check(VecRestoreArray(to, &elements));
}

std::vector<double> local_part(Vec v) {
  PetscInt size = 0;
  const double* elements = nullptr;
  check(VecGetLocalSize(v, &size));
  check(VecGetArrayRead(v, &elements));
  std::vector<double> copy(elements, elements + size);
  check(VecRestoreArrayRead(v, &elements));
  return copy;
}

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

}  // namespace

int main(int argc, char** argv) {
  check(PetscInitializeNoArguments());
  const std::string version =
      "PETSc " + std::to_string(PETSC_VERSION_MAJOR) + '.' + std::to_string(PETSC_VERSION_MINOR) +
      " (conda-forge's build, for baseline x86-64, on its own MPICH " MPICH_VERSION ")";
  const int status =
      bench::serve(argc, argv, {version, {{"product", product}, {"solve", solve}}}, bench::world_team());
  check(PetscFinalize());
  return status;
}
