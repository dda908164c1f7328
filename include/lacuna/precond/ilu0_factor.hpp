// Gaussian elimination that keeps to the pattern of the matrix.
#pragma once

#include <utility>

#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The same square matrix with a stored zero wherever its diagonal had no entry.
template <number T>
compressed_rows<T> with_whole_diagonal(compressed_rows<T> a) {
  std::size_t complete = 0;
  while (complete < a.rows && a.find(complete, complete)) ++complete;
  if (complete == a.rows) return a;
  auto out = rows_of_lengths<T>(a.rows, a.cols, 1,
                                [&](std::size_t i) { return a.row(i).size() + (a.find(i, i) ? 0 : 1); });
  std::size_t to = 0;
  const auto append = [&](index_range entries) {
    std::copy_n(a.columns.data() + entries.first, entries.size(), out.columns.data() + to);
    std::copy_n(a.values.data() + entries.first, entries.size(), out.values.data() + to);
    to += entries.size();
  };
  for (std::size_t i = 0; i < a.rows; ++i) {
    const std::size_t middle = a.lower_bound(i, i);
    append({a.offsets[i], middle});
    if (!a.find(i, i)) {
      out.columns[to] = to_local(i);
      out.values[to++] = T(0);
    }
    append({middle, a.offsets[i + 1]});
  }
  return out;
}

/// L below the diagonal, with its ones left out, and U on and above it. Messages count rows from `first_row`.
template <number T>
compressed_rows<T> factor_ilu0(compressed_rows<T> given, std::size_t first_row) {
  compressed_rows<T> a = with_whole_diagonal(std::move(given));
  const local_index* const columns = a.columns.data();
  T* const values = a.values.data();
  buffer<local_index> pivot_of(a.rows);
  buffer<T> work(a.rows, T(0));  // the row, scattered; what lands outside its pattern is never read
  for (std::size_t i = 0; i < a.rows; ++i) {
    const index_range row = a.row(i);
    for (std::size_t k = row.first; k < row.last; ++k) work[columns[k]] = values[k];
    std::size_t k = row.first;
    for (; columns[k] < i; ++k) {
      const std::size_t above = columns[k];
      const T factor = values[k] = work[above] / values[pivot_of[above]];
      const index_range tail{pivot_of[above] + std::size_t{1}, a.offsets[above + 1]};
      if (tail.size() <= 16 * row.size()) {
        for (std::size_t m = tail.first; m < tail.last; ++m) work[columns[m]] -= times(factor, values[m]);
        continue;
      }
      // A dense row above is searched and not walked, or every row that meets it would pay its length.
      for (std::size_t m = k + 1; m < row.last; ++m) {
        if (const auto found = a.find(above, columns[m])) work[columns[m]] -= times(factor, values[*found]);
      }
    }
    pivot_of[i] = to_local(k);
    for (; k < row.last; ++k) values[k] = work[columns[k]];
    if (work[i] == T(0)) fail<numeric_error>("ilu0 met a zero pivot in row ", first_row + i);
    if (!is_finite(work[i]))
      fail<numeric_error>("ilu0 met a pivot that is not finite in row ", first_row + i);
  }
  return a;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
