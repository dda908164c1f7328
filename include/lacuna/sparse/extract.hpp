// From any storage back to compressed rows.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Sorts row `i` by column, if it needs it. Returns whether a column stands in it twice.
template <number T>
bool sort_row(compressed_rows<T>& a, std::size_t i, std::vector<std::pair<local_index, T>>& scratch) {
  const auto columns = a.columns_of(i);
  if (std::ranges::adjacent_find(columns, std::greater_equal{}) == columns.end()) return false;
  const index_range row = a.row(i);
  scratch.clear();
  for (std::size_t k = row.first; k < row.last; ++k) scratch.emplace_back(a.columns[k], a.values[k]);
  std::sort(scratch.begin(), scratch.end(), [](const auto& x, const auto& y) { return x.first < y.first; });
  for (std::size_t k = row.first; k < row.last; ++k)
    std::tie(a.columns[k], a.values[k]) = scratch[k - row.first];
  return std::ranges::adjacent_find(columns) != columns.end();
}

/// Sums neighbours in the same column, which only a user's own arrays can hold.
template <number T>
void merge_repeats(compressed_rows<T>& a) {
  std::size_t kept = 0;
  for (std::size_t i = 0, k = 0; i < a.rows; ++i) {
    for (const std::size_t start = kept; k < a.offsets[i + 1]; ++k) {
      if (kept != start && a.columns[kept - 1] == a.columns[k]) {
        a.values[kept - 1] += a.values[k];
      } else {
        a.columns[kept] = a.columns[k];
        a.values[kept++] = a.values[k];
      }
    }
    a.offsets[i + 1] = to_local(kept);
  }
  a.columns.resize(kept);
  a.values.resize(kept);
}

/// The rectangle `rows` x `cols` of a matrix, as a matrix of its own. `a.for_each_entry` does the reading.
template <number T, class Matrix>
compressed_rows<T> extract_rows(const Matrix& a, index_range rows, index_range cols, std::size_t parts) {
  const auto for_each_slab = [&](function_ref<void(index_range)> work) {
    for_each_share(rows.size(), parts, [&](std::size_t, index_range share) {
      work({rows.first + share.first, rows.first + share.last});
    });
  };
  buffer<local_index> counts(rows.size(), 0);
  for_each_slab([&](index_range slab) {
    a.for_each_entry(slab, cols, [count = counts.data(), rows](std::size_t i, std::size_t, const T&) {
      ++count[i - rows.first];
    });
  });
  auto out = rows_of_lengths<T>(rows.size(), cols.size(), parts, [&](std::size_t i) { return counts[i]; });
  std::copy_n(out.offsets.begin(), rows.size(), counts.begin());
  std::atomic<bool> repeats = false;
  for_each_slab([&](index_range slab) {
    a.for_each_entry(slab, cols,
                     [next = counts.data(), columns = out.columns.data(), values = out.values.data(), rows,
                      cols](std::size_t i, std::size_t j, const T& value) {
                       const std::size_t k = next[i - rows.first]++;
                       columns[k] = to_local(j - cols.first);
                       values[k] = value;
                     });
    std::vector<std::pair<local_index, T>> scratch;
    for (std::size_t i = slab.first; i < slab.last; ++i) {
      if (sort_row(out, i - rows.first, scratch)) repeats = true;
    }
  });
  if (repeats) merge_repeats(out);
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
