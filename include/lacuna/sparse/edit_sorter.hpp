// The last step of assembly: the edits to each row, sorted by column and applied.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <lacuna/sparse/key_ranks.hpp>
#include <lacuna/sparse/row_checks.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Works in place on the columns and values of `a`, which hold each row's edits in the order that they apply.
template <number T>
class edit_sorter {
 public:
  edit_sorter(compressed_rows<T>& a, std::span<const edit> kinds)
      : ends_(a.offsets.data() + 1),
        columns_(a.columns.data()),
        values_(a.values.data()),
        kinds_(kinds.empty() ? nullptr : kinds.data()) {}

  /// Turns the edits to some rows, which begin at `start`, into entries from there on. Returns their end.
  std::size_t sort(index_range rows, std::size_t start) {
    std::size_t end = start;
    if (!rows.empty()) last_ = ends_[rows.last - 1];
    for_each_piece(rows, 64, [&](index_range some) {
      if (end == start && kinds_ == nullptr &&
          columns_ascend(columns_, start, {ends_ + some.first, some.size()})) {
        end = start = ends_[some.last - 1];
        return;
      }
      for (std::size_t i = some.first; i < some.last; ++i) {
        const index_range edits{start, ends_[i]};
        end = kinds_ == nullptr && edits.size() <= key_ranks::most ? rank_and_add(edits, end)
                                                                   : sort_and_apply(edits, end);
        start = std::exchange(ends_[i], to_local(end));
      }
    });
    return end;
  }

 private:
  static constexpr local_index none = 0xffff'ffff;

  // These two write a row's entries from `to` on, which is not after its `edits`, and return their end.
  [[gnu::always_inline]] std::size_t rank_and_add(index_range edits, std::size_t to) {
    const slot vacant{none, -T(0)};  // which keeps the sign of a zero that is added to it
    if (slots_.size() < edits.size()) slots_.resize(edits.size(), vacant);
    local_index* const columns = columns_;
    T* const values = values_;
    slot* const slots = slots_.data();
    const local_index* rank = ranks_({columns + edits.first, columns + last_}, edits.size());
    for (std::size_t k = edits.first; k < edits.last; ++k) {
      slot& sum = slots[*rank++];
      sum.column = columns[k];
      sum.value += values[k];
    }
    for (slot& sum : std::span(slots, edits.size())) {
      const local_index column = columns[to] = std::exchange(sum.column, none);
      values[to] = std::exchange(sum.value, vacant.value);
      to += column != none ? 1 : 0;
    }
    return to;
  }

  // A key is a column and then the edit's number, so edits to one place keep their order.
  [[gnu::noinline]] std::size_t sort_and_apply(index_range edits, std::size_t to) {
    given_.assign(values_ + edits.first, values_ + edits.last);
    keys_.resize(edits.size());
    for (std::size_t k = 0; k < edits.size(); ++k)
      keys_[k] = std::size_t{columns_[edits.first + k]} << 32U | k;
    if (!std::ranges::is_sorted(keys_)) sort_tail(keys_);
    local_index present = none;  // the column of the last entry, while it may change
    for (const std::size_t key : keys_) {
      const local_index col = to_local(key >> 32U);
      const std::size_t k = key & none;
      const edit kind = kinds_ == nullptr ? edit::add : kinds_[edits.first + k];
      if (col == present && kind == edit::add) {
        values_[to - 1] += given_[k];
        continue;
      }
      if (col == present) --to;
      present = kind == edit::erase ? none : col;
      if (kind == edit::erase) continue;
      columns_[to] = col;
      values_[to++] = given_[k];
    }
    return to;
  }

  struct slot {
    local_index column;
    T value;
  };

  local_index* ends_;
  local_index* columns_;
  T* values_;
  const edit* kinds_;
  std::size_t last_ = 0;  // of this thread's edits
  key_ranks ranks_;
  buffer<slot> slots_;
  buffer<T> given_;
  buffer<std::size_t> keys_;
};

/// Joins up the entries of the rows between `cuts`, which threads have `written` with gaps between them.
template <number T>
void close_gaps(compressed_rows<T>& a, const std::vector<std::size_t>& cuts,
                const std::vector<index_range>& written) {
  std::size_t end = 0;
  for (std::size_t part = 0; part < written.size(); end += written[part++].size()) {
    const auto [first, last] = written[part];
    if (first == end) continue;
    std::copy(a.columns.data() + first, a.columns.data() + last, a.columns.data() + end);
    std::copy(a.values.data() + first, a.values.data() + last, a.values.data() + end);
    for (std::size_t i = cuts[part]; i < cuts[part + 1]; ++i) a.offsets[i + 1] -= to_local(first - end);
  }
  truncate_and_release(a.columns, end);
  truncate_and_release(a.values, end);
}

/// Takes rows that hold their edits in the order that they apply, and leaves their entries. `kinds` lies
/// beside the columns, and is empty if all are additions.
template <number T>
void sort_rows(compressed_rows<T>& a, std::span<const edit> kinds, std::size_t threads) {
  const auto cuts =
      balanced_cuts(std::span<const local_index>(a.offsets), parts_for(a.entries(), threads), 1);
  std::vector<index_range> written(cuts.size() - 1);
  for (std::size_t part = 0; part < written.size(); ++part) written[part].first = a.offsets[cuts[part]];
  for_each_part(written.size(), [&](std::size_t part) {
    written[part].last = edit_sorter<T>(a, kinds).sort({cuts[part], cuts[part + 1]}, written[part].first);
  });
  close_gaps(a, cuts, written);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
