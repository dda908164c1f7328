// Sparse times sparse, row by row (Gustavson, 1978).
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <lacuna/sparse/edit_sorter.hpp>
#include <lacuna/sparse/operands.hpp>
#include <lacuna/sparse/used_columns.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// How many terms the rows of a b before each have.
inline buffer<std::size_t> terms_before_rows(const sparsity& a, const sparsity& b, std::size_t threads) {
  buffer<std::size_t> before(a.rows + 1);
  before[0] = 0;
  for_each_row_share(a, threads, 1, [&](std::size_t, index_range share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      std::size_t terms = 0;
      for (const local_index k : a.columns_of(i)) terms += b.row(k).size();
      before[i + 1] = terms;
    }
  });
  for (std::size_t i = 0; i < a.rows; ++i) before[i + 1] += before[i];
  return before;
}

inline std::size_t count_product_entries(const sparsity& a, const sparsity& b, index_range rows) {
  buffer<local_index> last_row(b.cols, to_local(rows.last));
  std::size_t count = 0;
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    for (const local_index k : a.columns_of(i)) {
      for (const local_index j : b.columns_of(k))
        count += std::exchange(last_row[j], to_local(i)) != i ? 1U : 0U;
    }
  }
  return count;
}

/// Writes `rows` of `out` = a b from the position `first` on, and returns their end.
template <number T>
std::size_t write_product_rows(const compressed_rows<T>& a, const compressed_rows<T>& b, index_range rows,
                               std::size_t first, compressed_rows<T>& out) {
  buffer<T> by_column(b.cols);
  buffer<local_index> seen_in(b.cols, to_local(rows.last));
  buffer<local_index> unsorted(b.cols);
  key_ranks rank_of;
  T* const sums = by_column.data();
  local_index* const last_row = seen_in.data();
  local_index* const found = unsorted.data();
  const local_index* const targets = b.columns.data();
  const T* const terms = b.values.data();
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    std::size_t count = 0;
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const T factor = a.values[k];
      const index_range row = b.row(a.columns[k]);
      for (std::size_t m = row.first; m < row.last; ++m) {
        const local_index j = targets[m];
        if (last_row[j] == i) {
          sums[j] += times(factor, terms[m]);
        } else {
          last_row[found[count++] = j] = to_local(i);
          sums[j] = times(factor, terms[m]);
        }
      }
    }
    const local_index* const ranks = count <= key_ranks::most ? rank_of(unsorted, count) : nullptr;
    if (ranks == nullptr) std::sort(found, found + count);
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t to = first + (ranks != nullptr ? ranks[k] : k);
      out.values[to] = sums[out.columns[to] = found[k]];
    }
    out.offsets[i + 1] = to_local(first += count);
  }
  return first;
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
  const buffer<std::size_t> before = terms_before_rows(a, b, threads);
  // A thread needs a sum for each column of `b`, so there are only as many as the terms outweigh that.
  const std::size_t parts = parts_for(before.back(), std::min(threads, 1 + 4 * before.back() / (b.cols + 1)));
  const std::vector<std::size_t> cuts = balanced_cuts(std::span<const std::size_t>(before), parts, 1);
  // Room for every plain term takes no memory until it is written, and spares a count unless it is vast.
  constexpr std::size_t vast = std::is_trivially_copyable_v<T> ? std::size_t{1} << 26U : 0;
  std::vector<index_range> written(parts);
  for_each_part(parts, [&](std::size_t part) {
    const index_range rows{cuts[part], cuts[part + 1]};
    written[part].last =
        before.back() < vast ? before[rows.last] - before[rows.first] : count_product_entries(a, b, rows);
  });
  std::size_t room = 0;
  for (index_range& each : written) each.first = std::exchange(room, room + each.last);
  require_local_entries(room);
  require_memory(static_cast<double>(room) * (sizeof(T) + sizeof(local_index)), "the product");
  compressed_rows<T> out{{a.rows, b.cols, buffer<local_index>(a.rows + 1), buffer<local_index>(room)},
                         buffer<T>(room)};
  out.offsets[0] = 0;
  for_each_part(parts, [&](std::size_t part) {
    written[part].last = write_product_rows(a, b, {cuts[part], cuts[part + 1]}, written[part].first, out);
  });
  close_gaps(out, cuts, written);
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
