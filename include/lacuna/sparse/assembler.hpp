// From edits in any order to compressed rows: count them by row, put each in its row, and sort the rows.
//
// Edits that jump about would each miss the cache twice. Those are first dealt to bands of rows, whose ends
// stay in cache, and each band is then spread over its rows.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include <lacuna/core/streams.hpp>
#include <lacuna/sparse/edit_sorter.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// An edit in local indices.
template <class T>
struct local_edit {
  local_index row;
  local_index col;
  T value;
  edit kind = edit::add;
};

/// Whether most of a stretch in the middle of `count` edits are for rows far from each other.
inline bool jumps_about(std::size_t count, function_ref<std::size_t(std::size_t)> row_of) {
  constexpr std::size_t fits_in_cache = 500'000;
  constexpr std::size_t stretch = 2048;
  if (count < fits_in_cache) return false;
  std::vector<std::size_t> places(stretch);
  for (std::size_t k = 0; k < stretch; ++k) places[k] = row_of(count / 2 + k) / 16;
  sort_tail(places);
  return 2 * std::ranges::unique(places).size() < stretch;
}

/// The edits come in parts, a thread each, and apply in the order of the parts. Each part's are given twice:
/// to `count`, and in their order to `place`. Both take a function that calls its argument on each edit.
template <number T>
class assembler {
 public:
  /// For about `edits` of them.
  assembler(std::size_t rows, std::size_t cols, std::size_t edits, bool in_bands, std::size_t threads)
      : threads_(threads),
        shift_(in_bands ? std::min(16U, static_cast<unsigned>(std::bit_width(rows / 1024))) : 0),
        bands_(divide_up(rows, std::size_t{1} << shift_)),
        // A part has a counter for each band, and all of those should not outweigh the edits.
        parts_(parts_for(edits, std::min(threads, 1 + 6 * edits / (bands_ + 1)))) {
    require_local_size(rows, cols);
    // The rows, the offsets of a format made from them, and the result of a product.
    require_memory(static_cast<double>(rows) * (8 + sizeof(T)) + static_cast<double>(edits) * (4 + sizeof(T)),
                   "a " + shape_text(rows, cols) + " matrix");
    out_.rows = rows;
    out_.cols = cols;
  }

  [[nodiscard]] std::size_t parts() const { return parts_.size(); }

  template <class Edits>
  [[gnu::flatten]] void count(std::size_t part, const Edits& for_each_edit) {
    tally& t = parts_[part];
    t.next.resize(bands_);
    index_range cleared = t.cleared;
    std::size_t edits = 0;
    bool only_adds = true;
    for_each_edit([&, counts = t.next.data(), shift = shift_](const local_edit<T>& e) {
      const std::size_t band = e.row >> shift;
      if (!cleared.contains(band)) [[unlikely]]
        cleared = t.widen(band);
      ++counts[band];
      ++edits;
      only_adds &= e.kind == edit::add;
    });
    t.edits += edits;
    t.only_adds &= only_adds;
  }

  /// Between the two passes.
  void lay_out() {
    std::size_t total = 0;
    for (const tally& t : parts_) total += t.edits;
    require_local_entries(total);
    out_.offsets.resize(bands_ + 1);
    out_.columns.resize(total);
    out_.values.resize(total);
    if (!std::ranges::all_of(parts_, &tally::only_adds)) kinds_.resize(total);
    if (shift_ != 0) rows_in_band_.resize(total);
    local_index* const ends = out_.offsets.data() + 1;
    // Each part's counts become its edits' places within their bands.
    for_each_share(bands_, parts(), [&](std::size_t, index_range share) {
      std::fill(ends + share.first, ends + share.last, 0);
      for (tally& t : parts_) {
        const index_range bands = intersection(share, t.cleared);
        local_index* const next = t.next.data();
        for (std::size_t b = bands.first; b < bands.last; ++b) ends[b] += std::exchange(next[b], ends[b]);
      }
    });
    counts_to_offsets(out_.offsets);
    for_each_part(parts(), [&](std::size_t part) {
      tally& t = parts_[part];
      for (std::size_t b = t.cleared.first; b < t.cleared.last; ++b) t.next[b] += out_.offsets[b];
    });
  }

  template <class Edits>
  [[gnu::flatten]] void place(std::size_t part, const Edits& for_each_edit) {
    for_each_edit([next = parts_[part].next.data(), columns = out_.columns.data(),
                   values = out_.values.data(), kinds = kinds_.empty() ? nullptr : kinds_.data(),
                   rows = rows_in_band_.data(), shift = shift_](const local_edit<T>& e) {
      const local_index at = next[e.row >> shift]++;
      columns[at] = e.col;
      values[at] = e.value;
      if (kinds != nullptr) [[unlikely]]
        kinds[at] = e.kind;
      if (shift == 0) return;
      rows[at] = static_cast<std::uint16_t>(e.row & ((1U << shift) - 1));
      prefetch_ahead(columns + at, cache_line);
      prefetch_ahead(values + at, cache_line);
      prefetch_ahead(rows + at, cache_line);
    });
  }

  compressed_rows<T> finish() && {
    parts_.clear();
    if (shift_ != 0) spread_bands();
    sort_rows(out_, kinds_, threads_);
    return std::move(out_);
  }

 private:
  struct tally {
    buffer<local_index> next;  // by band: a count, and then where the part's next edit goes
    index_range cleared;       // so that a part touches only the pages that it needs
    std::size_t edits = 0;
    bool only_adds = true;

    [[gnu::noinline]] index_range widen(std::size_t band) {
      constexpr std::size_t step = 1024;
      const index_range around = piece(next.size(), step, band / step);
      if (cleared.empty()) cleared = {around.first, around.first};
      const index_range wider{std::min(cleared.first, around.first), std::max(cleared.last, around.last)};
      std::fill(next.data() + wider.first, next.data() + cleared.first, 0);
      std::fill(next.data() + cleared.last, next.data() + wider.last, 0);
      return cleared = wider;
    }
  };

  // A stable counting sort of each band by row.
  void spread_bands() {
    const buffer<local_index> starts = std::exchange(out_.offsets, buffer<local_index>(out_.rows + 1));
    out_.offsets[0] = 0;
    const auto cuts = balanced_cuts(std::span(starts), parts_for(starts.back(), threads_), 1);
    for_each_part(cuts.size() - 1, [&](std::size_t part) {
      buffer<local_index> places;
      buffer<local_index> columns;
      buffer<T> values;
      buffer<edit> kinds;
      for (std::size_t b = cuts[part]; b < cuts[part + 1]; ++b) {
        const index_range rows = piece(out_.rows, std::size_t{1} << shift_, b);
        const std::span next(out_.offsets.data() + rows.first + 1, rows.size());
        const std::span row_of(rows_in_band_.data() + starts[b], starts[b + 1] - starts[b]);
        std::ranges::fill(next, 0);
        for (const std::size_t i : row_of) ++next[i];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), starts[b]);
        places.resize(row_of.size());
        std::ranges::transform(row_of, places.begin(), [next](std::size_t i) { return next[i]++; });
        move_to(places, starts[b], out_.columns, columns);
        move_to(places, starts[b], out_.values, values);
        if (!kinds_.empty()) move_to(places, starts[b], kinds_, kinds);
      }
    });
    rows_in_band_ = {};
  }

  template <class Item>
  static void move_to(std::span<const local_index> places, std::size_t first, buffer<Item>& items,
                      buffer<Item>& spare) {
    spare.resize(places.size());
    Item* const to = items.data();
    const Item* from = spare.data();
    std::copy_n(to + first, places.size(), spare.data());
    for (const local_index place : places) to[place] = *from++;
  }

  std::size_t threads_;
  unsigned shift_;  // a band is 2^shift rows
  std::size_t bands_;
  std::vector<tally> parts_;
  compressed_rows<T> out_;  // whose offsets are by band until those are spread
  buffer<edit> kinds_;
  buffer<std::uint16_t> rows_in_band_;
};

/// Assembles `count` items, whose edits `for_each_edit(items, visit)` gives for any range of them.
template <number T, class Edits>
compressed_rows<T> assemble_edits(assembler<T> all, std::size_t count, const Edits& for_each_edit) {
  for_each_share(count, all.parts(), [&](std::size_t part, index_range items) {
    all.count(part, [&](auto visit) { for_each_edit(items, visit); });
  });
  all.lay_out();
  for_each_share(count, all.parts(), [&](std::size_t part, index_range items) {
    all.place(part, [&](auto visit) { for_each_edit(items, visit); });
  });
  return std::move(all).finish();
}

}  // namespace lacuna::inline LACUNA_ABI::detail
