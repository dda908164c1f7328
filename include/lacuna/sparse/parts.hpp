// Parts of a matrix: its diagonal, its blocks, the rows and columns that it uses, and its entries.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <lacuna/sparse/diagonal.hpp>
#include <lacuna/sparse/operands.hpp>
#include <lacuna/sparse/used_columns.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The rectangle `rows` x `cols` of `a`, as a matrix of its own in `Format` and `Precision`.
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto submatrix(const A& a, index_range rows, index_range cols,
                             const matrix_options& options = {}) {
  return detail::result_matrix<Format, Precision>(a.to_rows(rows, cols), a, options);
}

/// Some rows of `a`, with all their columns.
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto row_block(const A& a, index_range rows, const matrix_options& options = {}) {
  return submatrix<Format, Precision>(a, rows, {0, a.cols()}, options);
}

/// Some columns of `a`, with all their rows.
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto column_block(const A& a, index_range cols, const matrix_options& options = {}) {
  return submatrix<Format, Precision>(a, {0, a.rows()}, cols, options);
}

/// The rows that have an entry, ascending. A stored zero is an entry.
template <sparse_matrix A>
[[nodiscard]] std::vector<std::size_t> nonempty_rows(const A& a) {
  const sparsity pattern = a.to_rows();
  std::vector<std::size_t> out;
  for (std::size_t i = 0; i < pattern.rows; ++i) {
    if (!pattern.row(i).empty()) out.push_back(i);
  }
  return out;
}

/// The columns that have an entry, ascending.
template <sparse_matrix A>
[[nodiscard]] std::vector<std::size_t> nonempty_columns(const A& a) {
  sparsity pattern = a.to_rows();
  const auto used = detail::squeeze_columns(pattern);
  return {used.begin(), used.end()};
}

/// A matrix without its empty columns. Its column k was column `columns[k]`.
template <sparse_matrix Matrix>
struct reduced_matrix {
  Matrix matrix;
  std::vector<std::size_t> columns;
};

/// `a` reduced to its non-empty columns. It multiplies a vector that holds only those elements of x.
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto reduce_columns(const A& a, const matrix_options& options = {}) {
  auto rows = a.to_rows();
  const auto used = detail::squeeze_columns(rows);
  auto reduced = detail::result_matrix<Format, Precision>(std::move(rows), a, options);
  return reduced_matrix<decltype(reduced)>{std::move(reduced), {used.begin(), used.end()}};
}

/// The entries, sorted by row and then by column. Edit them and assemble again to change a pattern.
template <number T>
[[nodiscard]] triplets<T> to_triplets(const compressed_rows<T>& a) {
  triplets<T> out(a.rows, a.cols);
  const auto entries = out.extend(a.entries());
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) entries[k] = {i, a.columns[k], a.values[k]};
  }
  return out;
}

template <sparse_matrix A>
[[nodiscard]] triplets<value_t<A>> to_triplets(const A& a) {
  return to_triplets(a.to_rows());
}

}  // namespace lacuna::inline LACUNA_ABI
