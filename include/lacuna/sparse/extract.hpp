// From any storage back to compressed rows.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Sorts rows by column, keeping its scratch space from one to the next.
template <number T>
class row_sorter {
 public:
  /// Returns whether a column stands in row `i` twice.
  bool sort(compressed_rows<T>& a, std::size_t i) {
    const auto columns = a.columns_of(i);
    if (std::ranges::adjacent_find(columns, std::greater_equal{}) == columns.end()) return false;
    const index_range row = a.row(i);
    values_.assign(a.values.data() + row.first, a.values.data() + row.last);
    order_.clear();
    for (const local_index j : columns) order_.emplace_back(j, to_local(order_.size()));
    std::ranges::sort(order_);
    for (std::size_t k = 0; k < row.size(); ++k) {
      a.columns[row.first + k] = order_[k].first;
      a.values[row.first + k] = values_[order_[k].second];
    }
    return std::ranges::adjacent_find(columns) != columns.end();
  }

 private:
  std::vector<std::pair<local_index, local_index>> order_;
  std::vector<T> values_;
};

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
    row_sorter<T> sorter;
    for (std::size_t i = slab.first; i < slab.last; ++i) {
      if (sorter.sort(out, i - rows.first)) repeats = true;
    }
  });
  if (repeats) merge_repeats(out);
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
