// The entries that do not fit a format's regular layout.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>
#include <lacuna/sparse/row_kernel.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A row with more entries than this, such as a well's, would pad all its neighbours in a regular layout.
inline std::size_t long_row_limit(const sparsity& a) {
  return std::min<std::size_t>(4 * a.entries() / std::max<std::size_t>(a.rows, 1) + 16, 0xffff);
}

/// The positions of stray entries in their compressed rows, in ascending order, as each thread found them.
using stray_positions = std::vector<std::vector<local_index>>;

inline void mark_strays(std::vector<local_index>& positions, index_range entries) {
  for (std::size_t k = entries.first; k < entries.last; ++k) positions.push_back(to_local(k));
}

/// Compressed rows for some of a matrix's entries. Rows that have none of them cost nothing.
template <storable Value>
class strays {
 public:
  strays() = default;

  strays(const sparsity& a, const stray_positions& found) {
    std::size_t i = 0;
    for (const auto& positions : found) {
      for (const local_index k : positions) {
        while (a.offsets[i + 1] <= k) ++i;
        if (rows_.empty() || rows_.back().row != i) rows_.push_back({to_local(i), to_local(columns_.size())});
        columns_.push_back(a.columns[k]);
      }
    }
  }

  void fill(const compressed_rows<Value>& a) {
    values_.resize(columns_.size());
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      const index_range entries = entries_of(r);
      for (std::size_t k = entries.first, from = a.offsets[rows_[r].row]; k < entries.last; ++k) {
        while (a.columns[from] != columns_[k]) ++from;
        values_[k] = a.values[from];
      }
    }
  }

  /// Adds these entries' share of a product to `rows`, which are otherwise finished.
  template <number T>
  void add_to(index_range rows, const product<T> p) const {
    for (std::size_t r = first_from(rows.first); r < rows_.size() && rows_[r].row < rows.last; ++r) {
      const index_range at = entries_of(r);
      p.add(rows_[r].row,
            row_sum<false>(columns_.data() + at.first, values_.data() + at.first, at.size(), p.x()));
    }
  }

  template <number T, class Reader>
  void add_transposed(index_range rows, const product<T> p, Reader read) const {
    for (std::size_t r = first_from(rows.first); r < rows_.size() && rows_[r].row < rows.last; ++r) {
      const index_range at = entries_of(r);
      scatter_row(columns_.data() + at.first, values_.data() + at.first, at.size(),
                  p.scale(p.x()[rows_[r].row]), p.y(), read);
    }
  }

  template <class Visit>
  void visit_row(std::size_t i, Visit& visit) const {
    if (rows_.empty()) return;
    const std::size_t r = first_from(i);
    if (r == rows_.size() || rows_[r].row != i) return;
    const index_range entries = entries_of(r);
    for (std::size_t k = entries.first; k < entries.last; ++k) visit(std::size_t{columns_[k]}, values_[k]);
  }

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_of(rows_, columns_, values_); }
  [[nodiscard]] std::string describe() const {
    return size() == 0 ? "" : text(", ", size(), " stray entries");
  }

 private:
  struct row_start {
    local_index row;
    local_index start;
  };

  [[nodiscard]] std::size_t first_from(std::size_t i) const {
    const auto found =
        std::partition_point(rows_.begin(), rows_.end(), [i](row_start r) { return r.row < i; });
    return static_cast<std::size_t>(found - rows_.begin());
  }

  [[nodiscard]] index_range entries_of(std::size_t r) const {
    return {rows_[r].start, r + 1 < rows_.size() ? rows_[r + 1].start : size()};
  }

  buffer<row_start> rows_;
  buffer<local_index> columns_;
  buffer<Value> values_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
