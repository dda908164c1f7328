// A workload in lacuna's types.
#pragma once

#include <lacuna/sparse/matrix.hpp>

#include "../harness/serve.hpp"

namespace lc = lacuna;

namespace bench {

inline lc::compressed_rows<double> rows_of(const workload& a) {
  return {{a.rows, a.cols, {a.offsets.begin(), a.offsets.end()}, {a.columns.begin(), a.columns.end()}},
          {a.values.begin(), a.values.end()}};
}

/// Half a unit in the last place, and half the smallest subnormal number.
template <class Stored>
inline constexpr rounding rounding_of = {};
template <>
inline constexpr rounding rounding_of<float> = {0x1p-24, 0x1p-150};
template <>
inline constexpr rounding rounding_of<lc::half> = {0x1p-11, 0x1p-25};
template <>
inline constexpr rounding rounding_of<lc::bfloat16> = {0x1p-8, 0x1p-134};

/// Checks a matrix by one product.
template <class Matrix>
findings inspect_matrix(const workload& a, const Matrix& A) {
  std::vector<double> y = unwritten(a.rows);
  lc::multiply(A, operand(a.cols), y);
  return {product_error(a, y), A.bytes(), A.describe()};
}

}  // namespace bench
