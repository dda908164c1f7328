// Entries in global indices, assembled over only the rows and columns that they use.
#pragma once

#include <algorithm>

#include <lacuna/core/index_set.hpp>
#include <lacuna/sparse/matrix.hpp>
#include <lacuna/sparse/own_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Applies edits, all of which lie in `rows` and `cols`, at their places there.
template <number T>
compressed_rows<T> assemble_within(const global_edits<T>& edits, const index_set& rows, const index_set& cols,
                                   std::size_t threads) {
  triplets<T> placed(rows.size(), cols.size());
  placed.reserve(edits.size());
  for (const global_edit<T>& e : edits)
    placed.apply(e.kind, rows.place_of(e.row), cols.place_of(e.col), e.value);
  return assemble(placed, threads);
}

/// The reverse, sorted by row and column.
template <number T>
global_edits<T> entries_of(const compressed_rows<T>& a, const index_set& rows, const index_set& cols) {
  global_edits<T> edits;
  edits.reserve(a.entries());
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      edits.push_back({rows[i], cols[a.columns[k]], a.values[k]});
  }
  return edits;
}

template <number T>
struct compact_block {
  index_set rows;
  index_set cols;
  compressed_rows<T> entries;

  /// Over the rows and columns that the edits name.
  compact_block(const global_edits<T>& edits, std::size_t threads)
      : rows(edits.size(), [&](std::size_t k) { return edits[k].row; }),
        cols(edits.size(), [&](std::size_t k) { return edits[k].col; }),
        entries(assemble_within(edits, rows, cols, threads)) {}

  /// Without those whose entries were all erased or dropped.
  static compact_block settled(const global_edits<T>& edits, const matrix_options& options) {
    compact_block all(edits, options.threads);
    if (options.drop_tolerance == 0 && std::ranges::count(edits, edit::erase, &global_edit<T>::kind) == 0)
      return all;
    auto kept = entries_of(all.entries, all.rows, all.cols);
    std::erase_if(kept, [&](const global_edit<T>& e) { return is_dropped(e.value, options); });
    return {kept, options.threads};
  }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
