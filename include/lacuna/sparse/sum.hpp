// Multiples and sums of matrices.
#pragma once

#include <utility>

#include <lacuna/sparse/operands.hpp>
#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Calls `visit(column, in_a, in_b)` along row `i` of two matrices. A value that one of them lacks is null.
template <number T, class Visit>
void zip_row(const compressed_rows<T>& a, const compressed_rows<T>& b, std::size_t i, Visit visit) {
  index_range left = a.row(i);
  index_range right = b.row(i);
  while (!left.empty() || !right.empty()) {
    const bool in_a = right.empty() || (!left.empty() && a.columns[left.first] <= b.columns[right.first]);
    const bool in_b = left.empty() || (!right.empty() && b.columns[right.first] <= a.columns[left.first]);
    const local_index j = in_a ? a.columns[left.first] : b.columns[right.first];
    visit(j, in_a ? &a.values[left.first++] : nullptr, in_b ? &b.values[right.first++] : nullptr);
  }
}

/// alpha a.
template <number T>
compressed_rows<T> scale_rows(const T& alpha, compressed_rows<T> a, std::size_t threads) {
  if (alpha == T(1)) return a;
  for_each_share(a.entries(), parts_for(a.entries(), threads), [&](std::size_t, index_range share) {
    for (std::size_t k = share.first; k < share.last; ++k) a.values[k] = times(alpha, a.values[k]);
  });
  return a;
}

/// a + b, on the union of their patterns.
template <number T>
compressed_rows<T> add_rows(const compressed_rows<T>& a, const compressed_rows<T>& b, std::size_t threads) {
  require_summands(a.rows, a.cols, b.rows, b.cols);
  auto out = rows_of_lengths<T>(a.rows, a.cols, threads, [&](std::size_t i) {
    std::size_t length = 0;
    zip_row(a, b, i, [&](local_index, const T*, const T*) { ++length; });
    return length;
  });
  for_each_row_share(out, threads, 1, [&](std::size_t, index_range share) {
    std::size_t k = out.offsets[share.first];
    for (std::size_t i = share.first; i < share.last; ++i) {
      zip_row(a, b, i, [&](local_index j, const T* in_a, const T* in_b) {
        out.columns[k] = j;
        out.values[k++] = (in_a != nullptr ? *in_a : T(0)) + (in_b != nullptr ? *in_b : T(0));
      });
    }
  });
  return out;
}

}  // namespace detail

/// alpha a, as a new matrix in `Format` and `Precision` (by default the type that `a` computes in).
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto scale(const value_t<A>& alpha, const A& a, const matrix_options& options = {}) {
  return detail::result_matrix<Format, Precision>(
      detail::scale_rows(alpha, a.to_rows(), detail::threads_for(a, options)), a, options);
}

/// alpha a + beta b, on the union of their patterns: entries that cancel stay as stored zeros.
/// Each term is rounded before the addition, so alpha A + alpha A^T is exactly symmetric.
template <storage_format Format = csr, class Precision = void, sparse_matrix A, sparse_matrix B>
[[nodiscard]] auto sum(const common_value_t<A, B>& alpha, const A& a, const common_value_t<A, B>& beta,
                       const B& b, const matrix_options& options = {}) {
  using T = common_value_t<A, B>;
  const std::size_t threads = detail::threads_for(a, options);
  auto rows = detail::add_rows(detail::scale_rows(alpha, detail::rows_as<T>(a), threads),
                               detail::scale_rows(beta, detail::rows_as<T>(b), threads), threads);
  return detail::result_matrix<Format, Precision>(std::move(rows), a, options);
}

/// a + b.
template <storage_format Format = csr, class Precision = void, sparse_matrix A, sparse_matrix B>
[[nodiscard]] auto sum(const A& a, const B& b, const matrix_options& options = {}) {
  const common_value_t<A, B> one(1);
  return sum<Format, Precision>(one, a, one, b, options);
}

}  // namespace lacuna::inline LACUNA_ABI
