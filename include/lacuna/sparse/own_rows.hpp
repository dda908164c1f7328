// A process's rows of a matrix that may be split among many, in the form that set-ups work on.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/sparse/assemble.hpp>
#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// An edit in global indices.
template <number T>
struct global_edit {
  std::size_t row;
  std::size_t col;
  T value;
  edit kind = edit::add;
};

template <number T>
using global_edits = buffer<global_edit<T>>;

/// The rows and the columns that a rank owns.
struct local_block {
  index_range rows;
  index_range cols;

  [[nodiscard]] bool contains(std::size_t row, std::size_t col) const {
    return rows.contains(row) && cols.contains(col);
  }

  /// For an edit that it contains.
  template <number T>
  [[nodiscard]] local_edit<T> localised(const global_edit<T>& e) const {
    return {to_local(e.row - rows.first), to_local(e.col - cols.first), e.value, e.kind};
  }
};

/// The entries in a rank's own columns, assembled, and the edits to other ranks' columns in the order that
/// they apply. Those that come out of a matrix are its entries, sorted by row and column. Rows that were
/// fetched from other ranks lie whole among those.
template <number T>
struct own_rows {
  using value_type = T;

  local_block block;
  compressed_rows<T> local = {};
  buffer<global_edit<T>> coupled = {};

  /// Sorts `coupled`, which holds only additions, and sums those to one place in their order.
  void merge_coupled() {
    const auto place = [](const global_edit<T>& e) { return std::pair(e.row, e.col); };
    std::ranges::stable_sort(coupled, {}, place);
    std::size_t kept = 0;
    for (const global_edit<T>& e : coupled) {
      if (kept != 0 && place(coupled[kept - 1]) == place(e)) {
        coupled[kept - 1].value += e.value;
      } else {
        coupled[kept++] = e;
      }
    }
    coupled.resize(kept);
  }

  /// For sorted entries: where those of a global row start in `coupled`.
  [[nodiscard]] std::size_t start_of(std::size_t row) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(coupled, row, {}, &global_edit<T>::row) -
                                    coupled.begin());
  }

  /// Calls `visit(global column, value)` along that row, from left to right. Returns the next row's start.
  template <class Visit>
  std::size_t visit_row(std::size_t row, std::size_t start,
                        const Visit& visit) const {  // NOLINT(*-nodiscard)
    const auto visit_until = [&](std::size_t col) {
      for (; start < coupled.size() && coupled[start].row == row && coupled[start].col < col; ++start)
        visit(coupled[start].col, coupled[start].value);
    };
    visit_until(block.cols.first);
    const index_range inside = block.rows.contains(row) ? local.row(row - block.rows.first) : index_range{};
    for (std::size_t k = inside.first; k < inside.last; ++k)
      visit(block.cols.first + local.columns[k], local.values[k]);
    visit_until(SIZE_MAX);
    return start;
  }

  /// Sorted entries, as triplets of a `rows` x `cols` matrix.
  [[nodiscard]] triplets<T> to_triplets(std::size_t rows, std::size_t cols) const {
    triplets<T> all(rows, cols);
    all.reserve(local.entries() + coupled.size());
    for (std::size_t i = block.rows.first, next = 0; i < block.rows.last; ++i)
      next = visit_row(i, next, [&](std::size_t j, const T& value) { all.add(i, j, value); });
    return all;
  }
};

/// Adds the entries of `a` to `all`, as a block whose corner is (`row`, `col`).
template <number T, number U>
void append_entries(triplets<T>& all, const compressed_rows<U>& a, std::size_t row, std::size_t col) {
  all.reserve(all.size() + a.entries());
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      all.add(row + i, col + a.columns[k], convert<T>(a.values[k]));
  }
}

/// Splits a rank's rows at the edges of its `block`. Local row i has the entries `row_of(i)`, and entry k the
/// global column `column_of(k)` and the value `value_of(k)`.
template <number T, class RowOf, class ColumnOf, class ValueOf>
own_rows<T> split_rows(local_block block, std::size_t threads, const RowOf& row_of, const ColumnOf& column_of,
                       const ValueOf& value_of) {
  require_local_size(block.rows.size(), block.cols.size());
  own_rows<T> out{block};
  out.local = rows_of_lengths<T>(block.rows.size(), block.cols.size(), threads, [&](std::size_t i) {
    const index_range row = row_of(i);
    std::size_t inside = 0;
    for (std::size_t k = row.first; k < row.last; ++k) inside += block.cols.contains(column_of(k)) ? 1U : 0U;
    return inside;
  });
  std::vector<buffer<global_edit<T>>> outside(threads);
  for_each_row_share(out.local, threads, 1, [&](std::size_t part, index_range share) {
    local_index* columns = out.local.columns.data() + out.local.offsets[share.first];
    T* values = out.local.values.data() + out.local.offsets[share.first];
    for (std::size_t i = share.first; i < share.last; ++i) {
      const index_range row = row_of(i);
      for (std::size_t k = row.first; k < row.last; ++k) {
        const std::size_t j = column_of(k);
        if (block.cols.contains(j)) [[likely]] {
          *columns++ = to_local(j - block.cols.first);
          *values++ = convert<T>(value_of(k));
        } else {
          outside[part].push_back({block.rows.first + i, j, convert<T>(value_of(k))});
        }
      }
    }
  });
  for (const auto& some : outside) out.coupled.insert(out.coupled.end(), some.begin(), some.end());
  sort_rows(out.local, {}, threads);
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
