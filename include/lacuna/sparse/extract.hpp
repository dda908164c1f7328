// From any storage back to compressed rows.
#pragma once

#include <algorithm>

#include <lacuna/sparse/edit_sorter.hpp>
#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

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
  for_each_slab([&](index_range slab) {
    a.for_each_entry(slab, cols,
                     [next = counts.data(), columns = out.columns.data(), values = out.values.data(), rows,
                      cols](std::size_t i, std::size_t j, const T& value) {
                       const std::size_t k = next[i - rows.first]++;
                       columns[k] = to_local(j - cols.first);
                       values[k] = value;
                     });
  });
  sort_rows(out, {}, parts);
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
