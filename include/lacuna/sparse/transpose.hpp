// Transposes as matrices of their own. To multiply by one, `transposed` and `adjoint` need no copy.
#pragma once

#include <utility>

#include <lacuna/sparse/operands.hpp>
#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <sparse_matrix A>
compressed_rows<value_t<A>> transposed_rows_of(const A& a) {
  if constexpr (lends_values<A, value_t<A>>) {
    return transpose_rows(a.storage().pattern(a.cols(), 1), a.storage().values().data());
  } else {
    return transpose_rows(a.to_rows());
  }
}

}  // namespace detail

/// The transpose of `a`, in `Format` and `Precision` (by default the type that `a` computes in).
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto transpose(const A& a, const matrix_options& options = {}) {
  return detail::result_matrix<Format, Precision>(detail::transposed_rows_of(a), a, options);
}

/// The conjugate transpose of `a`.
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto conjugate_transpose(const A& a, const matrix_options& options = {}) {
  auto rows = detail::transposed_rows_of(a);
  for (auto& value : rows.values) value = detail::conjugate(value);
  return detail::result_matrix<Format, Precision>(std::move(rows), a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
