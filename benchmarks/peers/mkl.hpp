// What MKL's programs share.
#pragma once

#include <complex>
#define MKL_Complex16 std::complex<double>

#include <mkl_service.h>
#include <mkl_spblas.h>

#include "../harness/serve.hpp"

inline constexpr auto as_is = SPARSE_OPERATION_NON_TRANSPOSE;

inline void check(sparse_status_t status) {
  if (status == SPARSE_STATUS_NOT_SUPPORTED) throw bench::unsuitable("MKL does not support it");
  if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error("MKL's status is " + std::to_string(status));
}

inline std::string mkl_version() {
  MKLVersion found;
  mkl_get_version(&found);
  return "MKL " + std::to_string(found.MajorVersion) + '.' + std::to_string(found.UpdateVersion) +
         " (kernels for " + found.Processor + ')';
}
