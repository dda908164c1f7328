// The check on compressed rows that a user may have filled.
#pragma once

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Checks the lengths of the arrays and a sample of the rows, which finds columns that are unsorted or count
/// from 1 throughout. A pass over all would slow every set-up of the library's own.
inline void require_plausible(const sparsity& a, std::size_t values) {
  if (a.offsets.size() != a.rows + 1 || a.offsets[0] != 0 || a.columns.size() < a.entries() ||
      values < a.entries()) {
    fail<argument_error>(a.rows, " compressed rows need ", a.rows + 1,
                         " offsets from 0, and a column and a value for each entry");
  }
  const auto require_row = [&](std::size_t i) {
    const index_range row = a.row(i);
    bool is_right = row.first <= row.last && row.last <= a.entries();
    for (std::size_t k = row.first; is_right && k < row.last; ++k)
      is_right = a.columns[k] < (k + 1 < row.last ? a.columns[k + 1] : a.cols);
    if (!is_right)
      fail<argument_error>("compressed row ", i,
                           " needs offsets that ascend, and distinct columns that ascend below ", a.cols,
                           "; view_csr takes columns in any order");
  };
  for_each_sample(a.rows, require_row);
  if (a.rows != 0) require_row(a.rows - 1);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
