// Compressed rows made from other compressed rows: a selection of the entries, or the transpose.
#pragma once

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Compressed rows with `length(i)` entries in row i, whose columns and values the caller then writes.
template <storable Value, class Length>
compressed_rows<Value> rows_of_lengths(std::size_t rows, std::size_t cols, std::size_t threads,
                                       const Length& length) {
  compressed_rows<Value> out{{.rows = rows, .cols = cols, .offsets = buffer<local_index>(rows + 1)}};
  for_each_share(rows, parts_for(rows, threads), [&](std::size_t, index_range share) {
    for (std::size_t i = share.first; i < share.last; ++i) out.offsets[i + 1] = to_local(length(i));
  });
  counts_to_offsets(out.offsets);
  out.columns.resize(out.entries());
  out.values.resize(out.entries());
  return out;
}

/// The entries for which `keep(row, column, value)` holds.
template <storable Value, class Keep>
compressed_rows<Value> select_entries(const compressed_rows<Value>& a, std::size_t threads,
                                      const Keep& keep) {
  const auto for_each_kept = [&](std::size_t i, auto visit) {
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      if (keep(i, std::size_t{a.columns[k]}, a.values[k])) visit(k);
    }
  };
  auto out = rows_of_lengths<Value>(a.rows, a.cols, threads, [&](std::size_t i) {
    std::size_t length = 0;
    for_each_kept(i, [&](std::size_t) { ++length; });
    return length;
  });
  for_each_row_share(a, threads, 1, [&](std::size_t, index_range share) {
    std::size_t to = out.offsets[share.first];
    for (std::size_t i = share.first; i < share.last; ++i) {
      for_each_kept(i, [&](std::size_t k) {
        out.columns[to] = a.columns[k];
        out.values[to++] = a.values[k];
      });
    }
  });
  return out;
}

/// The transpose, not conjugated, of a pattern with its `values`.
template <storable Value>
compressed_rows<Value> transpose_rows(const sparsity& a, const Value* values) {
  compressed_rows<Value> out{
      {a.cols, a.rows, buffer<local_index>(a.cols + 2, 0), buffer<local_index>(a.entries())},
      buffer<Value>(a.entries())};
  local_index* const next = out.offsets.data() + 1;
  for (const local_index j : a.columns) ++next[j + 1];
  counts_to_offsets(out.offsets);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (const local_index j : a.columns_of(i)) {
      const std::size_t to = next[j]++;
      out.columns[to] = to_local(i);
      out.values[to] = *values++;
    }
  }
  out.offsets.pop_back();
  return out;
}

template <storable Value>
compressed_rows<Value> transpose_rows(const compressed_rows<Value>& a) {
  return transpose_rows(a, a.values.data());
}

}  // namespace lacuna::inline LACUNA_ABI::detail
