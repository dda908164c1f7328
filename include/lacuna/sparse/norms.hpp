// Matrix norms. Each is NaN if an entry is, and 0 for a matrix without entries.
#pragma once

#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/sparse/basic_matrix.hpp>
#include <lacuna/sparse/used_columns.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <number T>
real_t<T> largest_column_sum(compressed_rows<T> a) {
  if (is_mostly_empty_columns(a)) squeeze_columns(a);
  buffer<real_t<T>> sums(a.cols, real_t<T>(0));
  for (std::size_t k = 0; k < a.entries(); ++k) sums[a.columns[k]] += magnitude(a.values[k]);
  return largest_in(serial_space(sums.size(), 1), sums.data());
}

template <number T>
real_t<T> largest_row_sum(const compressed_rows<T>& a) {
  real_t<T> most(0);
  for (std::size_t i = 0; i < a.rows; ++i) {
    real_t<T> sum(0);
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) sum += magnitude(a.values[k]);
    most = larger(most, sum);
  }
  return most;
}

template <number T>
real_t<T> euclidean_length(const buffer<T>& values, std::size_t threads) {
  const serial_space home(values.size(), threads);
  const T* const all = values.data();
  const T square = sum_products<T>(home, all, all);
  return norm_from_square(home, all, detail::real(square));
}

}  // namespace detail

/// The largest sum of magnitudes in a column.
template <sparse_matrix A>
[[nodiscard]] real_t<value_t<A>> norm1(const A& a) {
  return detail::largest_column_sum(a.to_rows());
}

/// The largest sum of magnitudes in a row.
template <sparse_matrix A>
[[nodiscard]] real_t<value_t<A>> norm_inf(const A& a) {
  return detail::largest_row_sum(a.to_rows());
}

/// The root of the sum of the squared magnitudes, even where the squares overflow or underflow.
template <sparse_matrix A>
[[nodiscard]] real_t<value_t<A>> norm_frobenius(const A& a) {
  return detail::euclidean_length(a.to_rows().values, a.range_space().threads());
}

/// The largest magnitude of an entry.
template <sparse_matrix A>
[[nodiscard]] real_t<value_t<A>> norm_max(const A& a) {
  const auto rows = a.to_rows();
  return detail::largest_in(serial_space(rows.entries(), a.range_space().threads()), rows.values.data());
}

}  // namespace lacuna::inline LACUNA_ABI
