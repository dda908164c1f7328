// What the operations on whole matrices share: operands become compressed rows, and results matrices.
#pragma once

#include <complex>
#include <type_traits>
#include <utility>

#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The type that an operation on two matrices computes in: the wider of theirs, and complex if either is.
template <sparse_matrix A, sparse_matrix B>
using common_value_t =
    std::conditional_t<complex_number<value_t<A>> || complex_number<value_t<B>>,
                       std::complex<std::common_type_t<real_t<value_t<A>>, real_t<value_t<B>>>>,
                       std::common_type_t<real_t<value_t<A>>, real_t<value_t<B>>>>;

namespace detail {

/// The threads for an operation: those that the options ask for, or else those of its first operand.
template <sparse_matrix A>
std::size_t threads_for(const A& a, const matrix_options& options = {}) {
  return options.threads != 0 ? thread_count(options.threads) : a.range_space().threads();
}

template <sparse_matrix A>
matrix_options with_threads_of(const A& a, matrix_options options) {
  options.threads = threads_for(a, options);
  return options;
}

template <number T, sparse_matrix A>
compressed_rows<T> rows_as(const A& a) {
  return narrow<T>(a.to_rows(), threads_for(a)).rows;
}

/// `rows`, which an operation made from `a`, as a matrix. A void `Precision` stands for `T`.
template <storage_format Format, class Precision, number T, sparse_matrix A>
auto result_matrix(compressed_rows<T> rows, const A& a, const matrix_options& options) {
  return matrix<Format, std::conditional_t<std::is_void_v<Precision>, T, Precision>>(
      known_valid{}, std::move(rows), with_threads_of(a, options));
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
