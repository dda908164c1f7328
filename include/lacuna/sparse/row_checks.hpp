// Whether compressed rows are as they should be.
#pragma once

#include <span>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Whether the columns from `start` on fall only where one of some rows `ends`. It runs in SIMD.
inline bool columns_ascend(const local_index* columns, std::size_t start, std::span<const local_index> ends) {
  constexpr std::size_t step = 32;
  const auto falls_at = [columns](std::size_t k) { return columns[k] <= columns[k - 1] ? 1U : 0U; };
  local_index falls = 0;
  std::size_t k = start + 1;
  for (; k + step <= ends.back(); k += step) {
    for (std::size_t lane = 0; lane < step; ++lane) falls += falls_at(k + lane);
  }
  for (; k < ends.back(); ++k) falls += falls_at(k);
  for (std::size_t i = 1; i < ends.size(); ++i) {
    if (ends[i - 1] != start && ends[i - 1] != ends[i]) falls -= falls_at(ends[i - 1]);
  }
  return falls == 0;
}

inline bool rows_are_valid(const sparsity& a, index_range rows) {
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    const index_range row = a.row(i);
    if (row.first > row.last || row.last > a.entries()) return false;
    if (!row.empty() && a.columns[row.last - 1] >= a.cols) return false;
  }
  return columns_ascend(a.columns.data(), a.offsets[rows.first],
                        {a.offsets.data() + rows.first + 1, rows.size()});
}

/// Throws, naming the row, unless a user's arrays are compressed rows.
inline void require_valid_rows(const sparsity& a, std::size_t values, std::size_t threads) {
  if (a.offsets.size() != a.rows + 1 || a.offsets[0] != 0 || a.columns.size() != a.entries() ||
      values != a.entries()) {
    fail<argument_error>(a.rows, " compressed rows need ", a.rows + 1,
                         " offsets from 0, and a column and a value for each entry");
  }
  for_each_share(a.rows, parts_for(a.entries(), threads), [&](std::size_t, index_range share) {
    for_each_piece(share, 256, [&](index_range rows) {
      if (rows_are_valid(a, rows)) return;
      while (rows_are_valid(a, {rows.first, rows.first + 1})) ++rows.first;
      fail<argument_error>("compressed row ", rows.first,
                           " needs offsets that ascend, and distinct columns that ascend below ", a.cols,
                           "; view_csr takes columns in any order");
    });
  });
}

/// Marks rows that the library has made, which need no check.
struct known_valid {};

}  // namespace lacuna::inline LACUNA_ABI::detail
