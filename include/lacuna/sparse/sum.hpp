// Multiples and sums of matrices.
#pragma once

#include <array>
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

/// Not inlined, so that all products round alike and none is fused with an addition.
template <number T>
[[gnu::noinline]] void scale_values(const T alpha, std::span<T> values) {
  if (alpha == T(1)) return;
  if constexpr (complex_number<T>) {
    for (T& value : values) value = times(alpha, value);
  } else {
    for_each_lanes<T>({0, values.size()},
                      [=, v = vector_ref{values.data()}](auto k) { v[k] = alpha * v[k]; });
  }
}

/// alpha a.
template <number T>
compressed_rows<T> scale_rows(const T& alpha, compressed_rows<T> a, std::size_t threads) {
  for_each_share(a.entries(), parts_for(a.entries(), threads), [&](std::size_t, index_range share) {
    scale_values(alpha, std::span(a.values).subspan(share.first, share.size()));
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

template <class First, class... Others>
concept all_same = (std::same_as<First, Others> && ...);

/// Whether alpha a + beta b can be `add_in_place` on a copy of `a`.
template <number T>
bool adds_in_place(const matrix<csr, T>& a, const matrix<csr, T>& b, const matrix_options& options) {
  return options.drop_tolerance == 0 && a.cols() == b.cols() && a.storage().has_pattern(b.storage());
}

/// a = alpha a + beta b, on one pattern.
template <number T>
void add_in_place(const T& alpha, matrix<csr, T>& a, const T& beta, const matrix<csr, T>& b) {
  for_each_chunk(a.entries(), a.threads(), [&](std::size_t, index_range chunk) {
    const std::span<T> sums = a.values_in_place().subspan(chunk.first, chunk.size());
    const T* terms = b.storage().values().data() + chunk.first;
    std::array<T, chunk_rows> scaled;
    scale_values(alpha, sums);
    if (beta != T(1)) {
      scale_values(beta, std::span(scaled.data(), std::copy_n(terms, chunk.size(), scaled.data())));
      terms = scaled.data();
    }
    for_each_lanes<T>({0, chunk.size()},
                      [to = vector_ref{sums.data()}, from = vector_ref{terms}](auto k) { to[k] += from[k]; });
  });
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
  using result = decltype(detail::result_matrix<Format, Precision>(compressed_rows<T>{}, a, options));
  if constexpr (detail::all_same<matrix<csr, T>, A, B, result>) {
    if (detail::adds_in_place(a, b, options)) {
      result out(a, detail::with_threads_of(a, options));
      detail::add_in_place(alpha, out, beta, b);
      return out;
    }
  }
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
