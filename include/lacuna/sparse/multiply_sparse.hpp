// Sparse times sparse, row by row (Gustavson, 1978): one pass counts each row's entries, another sums them.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <lacuna/sparse/operands.hpp>
#include <lacuna/sparse/used_columns.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Cuts the rows of a b into ranges of equally many terms. A thread needs an index for each column of `b`,
/// so there are only as many ranges as the terms outweigh that.
inline std::vector<std::size_t> product_cuts(const sparsity& a, const sparsity& b, std::size_t threads) {
  buffer<std::size_t> terms_before(a.rows + 1);
  terms_before[0] = 0;
  for_each_row_share(a, threads, 1, [&](std::size_t, index_range share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      std::size_t terms = 0;
      for (const local_index k : a.columns_of(i)) terms += b.row(k).size();
      terms_before[i + 1] = terms;
    }
  });
  for (std::size_t i = 0; i < a.rows; ++i) terms_before[i + 1] += terms_before[i];
  const std::size_t terms = terms_before.back();
  const std::size_t parts = parts_for(terms, std::min(threads, 1 + 4 * terms / (b.cols + 1)));
  return balanced_cuts(std::span<const std::size_t>(terms_before), parts, 1);
}

/// Writes the number of entries of row i of a b to `lengths[i]`, for each of `rows`.
inline void count_product_rows(const sparsity& a, const sparsity& b, index_range rows, local_index* lengths) {
  buffer<local_index> last_row(b.cols, to_local(rows.last));
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    local_index length = 0;
    for (const local_index k : a.columns_of(i)) {
      for (const local_index j : b.columns_of(k))
        length += std::exchange(last_row[j], to_local(i)) != i ? 1U : 0U;
    }
    lengths[i] = length;
  }
}

/// Writes the columns and values of `rows` of `out` = a b, whose offsets are known.
template <number T>
void fill_product_rows(const compressed_rows<T>& a, const compressed_rows<T>& b, index_range rows,
                       compressed_rows<T>& out) {
  buffer<local_index> seen_until(b.cols, 0);  // one past the position that a column last took in `out`
  buffer<T> unsorted;
  local_index* const columns = out.columns.data();
  T* const values = out.values.data();
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    const local_index first = out.offsets[i];
    local_index last = first;
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const T factor = a.values[k];
      const index_range row = b.row(a.columns[k]);
      for (std::size_t m = row.first; m < row.last; ++m) {
        local_index& until = seen_until[b.columns[m]];
        if (until <= first) {
          columns[last] = b.columns[m];
          values[last] = T(0);
          until = ++last;
        }
        values[until - 1] += times(factor, b.values[m]);
      }
    }
    unsorted.resize(last - first);
    std::copy(values + first, values + last, unsorted.begin());
    std::sort(columns + first, columns + last);
    for (std::size_t k = first; k < last; ++k) values[k] = unsorted[seen_until[columns[k]] - 1 - first];
  }
}

/// a b. Each entry is summed in the order of a's columns, on any number of threads.
template <number T>
compressed_rows<T> multiply_rows(const compressed_rows<T>& a, const compressed_rows<T>& b,
                                 std::size_t threads) {
  require_factors(a.rows, a.cols, b.rows, b.cols);
  if (is_mostly_empty_columns(b)) {
    compressed_rows<T> squeezed = b;
    const buffer<local_index> used = squeeze_columns(squeezed);
    compressed_rows<T> out = multiply_rows(a, squeezed, threads);
    for (local_index& j : out.columns) j = used[j];
    out.cols = b.cols;
    return out;
  }
  const std::vector<std::size_t> cuts = product_cuts(a, b, threads);
  const auto for_each_range = [&](function_ref<void(index_range)> work) {
    for_each_part(cuts.size() - 1, [&](std::size_t part) { work({cuts[part], cuts[part + 1]}); });
  };
  compressed_rows<T> out{{.rows = a.rows, .cols = b.cols, .offsets = buffer<local_index>(a.rows + 1)}};
  for_each_range([&](index_range rows) { count_product_rows(a, b, rows, out.offsets.data() + 1); });
  counts_to_offsets(out.offsets);
  require_memory(static_cast<double>(out.entries()) * (sizeof(T) + sizeof(local_index)), "the product");
  out.columns.resize(out.entries());
  out.values.resize(out.entries());
  for_each_range([&](index_range rows) { fill_product_rows(a, b, rows, out); });
  return out;
}

}  // namespace detail

/// a b, in `Format` and `Precision` (by default the type that they compute in). Entries that cancel stay as
/// stored zeros. The bits do not depend on the number of threads.
template <storage_format Format = csr, class Precision = void, sparse_matrix A, sparse_matrix B>
[[nodiscard]] auto multiply(const A& a, const B& b, const matrix_options& options = {}) {
  using T = common_value_t<A, B>;
  auto rows =
      detail::multiply_rows(detail::rows_as<T>(a), detail::rows_as<T>(b), detail::threads_for(a, options));
  return detail::result_matrix<Format, Precision>(std::move(rows), a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
