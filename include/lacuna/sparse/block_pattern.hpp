// The square blocks in which a pattern has entries.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Appends the columns of the blocks of `size` that `rows` use, ascending. `columns_of(i)` gives a row's own.
inline void append_block_columns(index_range rows, std::size_t size,
                                 function_ref<std::span<const local_index>(std::size_t)> columns_of,
                                 buffer<local_index>& out) {
  const std::size_t start = out.size();
  std::span<const local_index> previous;
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    const std::span<const local_index> columns = columns_of(i);
    if (std::ranges::equal(columns, std::exchange(previous, columns))) continue;
    const std::size_t known = out.size();
    std::size_t end = 0;
    for (const local_index j : columns) {
      if (j >= end) end = (out.emplace_back(j / to_local(size)) + 1) * size;
    }
    if (known == start) continue;
    sort_tail(out, start);
    out.erase(std::unique(out.begin() + static_cast<std::ptrdiff_t>(start), out.end()), out.end());
  }
}

/// The blocks of a square pattern that have an entry. The last may be cut short.
inline sparsity block_pattern(const sparsity& a, std::size_t size) {
  sparsity blocks{.rows = divide_up(a.rows, size), .cols = divide_up(a.rows, size)};
  for_each_piece({0, a.rows}, size, [&](index_range rows) {
    append_block_columns(
        rows, size, [&](std::size_t i) { return a.columns_of(i); }, blocks.columns);
    blocks.offsets.push_back(to_local(blocks.columns.size()));
  });
  return blocks;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
