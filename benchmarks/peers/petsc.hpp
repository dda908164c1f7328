// What PETSc's programs share.
#pragma once

#include <petscksp.h>

#include <algorithm>
#include <sstream>

#include "../harness/ranks.hpp"

inline void check(PetscErrorCode code) {
  if (code == PETSC_SUCCESS) return;
  const char* text = nullptr;
  PetscErrorMessage(code, &text, nullptr);
  throw std::runtime_error(text != nullptr ? text : "an error in PETSc");
}

inline PetscInt as_index(std::size_t count) {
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

inline void assign(Vec to, const std::vector<double>& from) {
  double* elements = nullptr;
  check(VecGetArray(to, &elements));
  std::ranges::copy(from, elements);
  check(VecRestoreArray(to, &elements));
}

inline std::vector<double> local_part(Vec v) {
  PetscInt size = 0;
  const double* elements = nullptr;
  check(VecGetLocalSize(v, &size));
  check(VecGetArrayRead(v, &elements));
  std::vector<double> copy(elements, elements + size);
  check(VecRestoreArrayRead(v, &elements));
  return copy;
}

/// The whole of a program's `main`.
inline int serve_petsc(int argc, char** argv, decltype(bench::contestant::variants) variants) {
  check(PetscInitializeNoArguments());
  const std::string version =
      "PETSc " + std::to_string(PETSC_VERSION_MAJOR) + '.' + std::to_string(PETSC_VERSION_MINOR) +
      " (conda-forge's build, for baseline x86-64, on its own MPICH " MPICH_VERSION ")";
  const int status = bench::serve(argc, argv, {version, std::move(variants)}, bench::world_team());
  check(PetscFinalize());
  return status;
}
