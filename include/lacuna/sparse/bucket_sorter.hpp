// The inner step of assembly: the edits to a few rows, sorted and applied in cache.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include <lacuna/sparse/compressed_rows.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// An edit in local indices.
template <class T>
struct local_edit {
  /// The row of an edit that belongs to another matrix, and which assembly passes over.
  static constexpr local_index elsewhere = 0xffff'ffff;

  local_index row;
  local_index col;
  T value;
  edit kind;
};

/// Writes one bucket of rows after another to `out`: the entries from a given position on, and each row's
/// length to the place of its end offset.
template <number T>
class bucket_sorter {
 public:
  bucket_sorter(compressed_rows<T>& out, std::size_t position) : out_(&out), position_(position) {}

  /// The end of the entries written so far.
  [[nodiscard]] std::size_t position() const { return position_; }

  /// `replay(visit)` visits the `count` edits to `rows`, in their order.
  template <class Replay>
  [[gnu::flatten]] void append(index_range rows, std::size_t count, const Replay& replay) {
    local_index* const lengths = out_->offsets.data() + 1;
    std::fill(lengths + rows.first, lengths + rows.last, 0);
    // Edits that are already in order go straight to their place, and are then found to be right.
    local_index* const columns = out_->columns.data() + position_;
    T* const values = out_->values.data() + position_;
    if (rows_.size() < count) grow(count);
    local_index* const row_of = rows_.data();
    edit* const kinds = kinds_.data();
    std::size_t k = 0;
    std::size_t next_place = 0;
    bool in_order = true;
    replay([&](const local_edit<T>& e) {
      const std::size_t place = std::size_t{e.row} << 32U | e.col;
      in_order &= place >= next_place;
      in_order &= e.kind != edit::erase;
      next_place = place + 1;
      ++lengths[e.row];
      row_of[k] = e.row;
      kinds[k] = e.kind;
      columns[k] = e.col;
      values[k++] = e.value;
    });
    position_ += in_order ? count : sort_and_merge(rows, count);
  }

 private:
  // A column and then the edit's number, so keys are distinct and edits to one place keep their order.
  using key = std::int64_t;
  static constexpr std::size_t lanes = 8;
  static constexpr std::size_t short_row = 96;

  void grow(std::size_t count) {
    rows_.resize(count);
    kinds_.resize(count);
    values_.resize(count);
    keys_.resize(count + lanes, 0);
  }

  [[gnu::noinline]] std::size_t sort_and_merge(index_range rows, std::size_t count) {
    local_index* const lengths = out_->offsets.data() + 1;
    local_index* const columns = out_->columns.data() + position_;
    T* const values = out_->values.data() + position_;
    std::copy_n(values, count, values_.begin());
    ends_.resize(rows.size());
    std::exclusive_scan(lengths + rows.first, lengths + rows.last, ends_.begin(), local_index{0});
    for (std::size_t k = 0; k < count; ++k)
      keys_[ends_[rows_[k] - rows.first]++] = key{columns[k]} << 32U | static_cast<key>(k);
    std::size_t kept = 0;
    key* row = keys_.data();
    for (std::size_t i = rows.first; i < rows.last; ++i) {
      const std::size_t length = lengths[i];
      kept += lengths[i] = merge(sorted({row, length}), columns + kept, values + kept);
      row += length;
    }
    return kept;
  }

  // A short row is ranked by counting, eight keys at once, which has no branch to mispredict.
  std::span<const key> sorted(std::span<key> row) {
    if (row.size() > short_row) {
      std::ranges::sort(row);
      return row;
    }
    for (std::size_t first = 0; first < row.size(); first += lanes) {
      const key* const some = row.data() + first;
      std::array<key, lanes> ranks{};
      for (const key other : row) {
        for (std::size_t lane = 0; lane < lanes; ++lane) ranks[lane] += other < some[lane] ? 1 : 0;
      }
      for (std::size_t lane = 0; lane < std::min(lanes, row.size() - first); ++lane) {
        ranked_[static_cast<std::size_t>(ranks[lane])] = some[lane];
      }
    }
    return std::span(ranked_).first(row.size());
  }

  local_index merge(std::span<const key> row, local_index* columns, T* values) const {
    const edit* const kinds = kinds_.data();
    const T* const given = values_.data();
    local_index length = 0;
    local_index present = local_edit<T>::elsewhere;  // the column of the last entry, while it may change
    for (const key each : row) {
      const auto col = static_cast<local_index>(each >> 32U);
      const auto k = static_cast<local_index>(each);
      if (col == present && kinds[k] == edit::add) {
        values[length - 1] += given[k];
        continue;
      }
      if (col == present) --length;
      present = kinds[k] == edit::erase ? local_edit<T>::elsewhere : col;
      if (kinds[k] == edit::erase) continue;
      columns[length] = col;
      values[length++] = given[k];
    }
    return length;
  }

  compressed_rows<T>* out_;
  std::size_t position_;
  buffer<local_index> rows_;
  buffer<edit> kinds_;
  buffer<T> values_;
  buffer<local_index> ends_;
  buffer<key> keys_;
  std::array<key, short_row> ranked_{};
};

}  // namespace lacuna::inline LACUNA_ABI::detail
