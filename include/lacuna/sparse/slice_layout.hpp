// The pattern of the `sell` format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include <lacuna/sparse/column_groups.hpp>
#include <lacuna/sparse/strays.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Where each row lies in `sell`, and its columns. Slot k of a slice's row `lane` is at `k * height + lane`.
struct slice_layout {
  static constexpr std::size_t height = 8;
  static constexpr std::size_t window = column_groups::rows;
  static constexpr std::size_t slices_per_window = window / height;

  buffer<std::uint16_t> lengths;   // by row; 0 for a long row, which is left to the strays
  buffer<std::uint8_t> place_of;   // by row: its place in its window
  buffer<std::uint8_t> row_at;     // the inverse
  buffer<std::uint8_t> reordered;  // by window
  buffer<local_index> starts;      // by slice: the sum of the widths before it
  column_groups columns;

  slice_layout(const sparsity& a, std::size_t threads, stray_positions& strays)
      : lengths(round_up(a.rows, window), 0),
        place_of(lengths.size()),
        row_at(lengths.size()),
        reordered(lengths.size() / window),
        starts(lengths.size() / height + 1, 0) {
    const std::size_t limit = long_row_limit(a);
    strays.resize(threads);
    for_each_row_share(a, threads, window, [&](std::size_t part, index_range share) {
      std::vector<std::uint16_t> counts(limit + 1);
      for_each_piece(share, window, [&](index_range rows) {
        for (std::size_t i = rows.first; i < rows.last; ++i) {
          if (a.row(i).size() > limit) {
            mark_strays(strays[part], a.row(i));
          } else {
            lengths[i] = static_cast<std::uint16_t>(a.row(i).size());
          }
        }
        arrange(rows.first / window, counts);
      });
    });
    counts_to_offsets(starts);
    require_local_entries(slots());
    columns = column_groups(a, threads, [&](std::size_t w) {
      return (starts[(w + 1) * slices_per_window] - starts[w * slices_per_window]) * height;
    });
    for_each_row_share(a, threads, window, [&](std::size_t, index_range share) {
      for_each_piece(share, window, [&](index_range rows) { write_columns(a, rows.first / window); });
    });
  }

  [[nodiscard]] std::size_t slots() const { return starts.back() * height; }
  [[nodiscard]] std::size_t width(std::size_t slice) const { return starts[slice + 1] - starts[slice]; }

  /// Where a slice's columns start among its window's.
  [[nodiscard]] std::size_t first_slot(std::size_t slice) const {
    return (starts[slice] - starts[slice - slice % slices_per_window]) * height;
  }

  /// Sets a slice's slots to `of(position of the entry)`, or to `padding`.
  template <class Item, class Of>
  void write_slice(const sparsity& a, std::size_t slice, Item* to, const Item& padding, const Of& of) const {
    std::fill_n(to, width(slice) * height, padding);
    for (std::size_t lane = 0; lane < height; ++lane) {
      const std::size_t i = slice / slices_per_window * window + row_at[slice * height + lane];
      const std::size_t length = lengths[i];
      const std::size_t first = length == 0 ? 0 : a.offsets[i];
      for (std::size_t k = 0; k < length; ++k) to[k * height + lane] = of(first + k);
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    return bytes_of(lengths, place_of, row_at, reordered, starts) + columns.bytes();
  }

 private:
  // Sorts a window's rows by length, longest first, if the padding saved outweighs putting y back in order.
  void arrange(std::size_t w, std::vector<std::uint16_t>& counts) {
    const std::uint16_t* const length = lengths.data() + w * window;
    std::uint8_t* const order = row_at.data() + w * window;
    const auto measure = [&] {
      std::size_t total = 0;
      for (std::size_t s = 0; s < slices_per_window; ++s) {
        local_index widest = 0;
        for (std::size_t lane = 0; lane < height; ++lane)
          widest = std::max<local_index>(widest, length[order[s * height + lane]]);
        total += height * (starts[w * slices_per_window + s + 1] = widest);
      }
      return total;
    };
    std::iota(order, order + window, std::uint8_t{0});
    reordered[w] = measure() > std::accumulate(length, length + window, window) ? 1 : 0;
    if (reordered[w] != 0) {
      std::ranges::fill(counts, 0);
      for (std::size_t r = 0; r < window; ++r) ++counts[length[r]];
      std::exclusive_scan(counts.rbegin(), counts.rend(), counts.rbegin(), std::uint16_t{0});
      for (std::size_t r = 0; r < window; ++r) order[counts[length[r]]++] = static_cast<std::uint8_t>(r);
      measure();
    }
    for (std::size_t place = 0; place < window; ++place)
      place_of[w * window + order[place]] = static_cast<std::uint8_t>(place);
  }

  void write_columns(const sparsity& a, std::size_t w) {
    columns.with(w, [&]<class Index>(std::size_t base, Index* to) {
      for (std::size_t s = w * slices_per_window; s < (w + 1) * slices_per_window; ++s) {
        write_slice(a, s, to + first_slot(s), Index{0},
                    [&](std::size_t k) { return static_cast<Index>(a.columns[k] - base); });
      }
    });
  }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
