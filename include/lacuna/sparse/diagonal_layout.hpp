// The pattern of the `diag` format: which diagonals are worth keeping, and which of their slots are entries.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <lacuna/sparse/strays.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

inline constexpr std::size_t diagonal_strip = 32;

/// The diagonals to keep, judged from a sample of rows. The sample decides speed alone: an entry that lies
/// on none of them is a stray.
struct diagonal_census {
  std::vector<std::ptrdiff_t> offsets;  // column minus row, ascending
  double covered = 0;                   // the share of all entries that lie on them

  /// Keeps those that are at least a quarter full, and then the fullest until half the entries are covered.
  explicit diagonal_census(const sparsity& a) {
    const std::size_t limit = long_row_limit(a);
    buffer<local_index> sampled;  // column minus row, modulo 2^32
    const std::size_t rows = for_each_sample(a.rows, [&](std::size_t i) {
      if (a.row(i).size() > limit) return;
      for (const local_index j : a.columns_of(i)) sampled.push_back(j - to_local(i));
    });
    sort_tail(sampled);
    buffer<std::size_t> tallies;  // how many are not on a diagonal, and in the low half the diagonal
    for (std::size_t first = 0, last = 0; first < sampled.size(); first = last) {
      while (last < sampled.size() && sampled[last] == sampled[first]) ++last;
      tallies.push_back((sampled.size() - (last - first)) << 32U | sampled[first]);
    }
    sort_tail(tallies);
    const std::size_t entries = sampled.size();
    std::size_t kept = 0;
    for (const std::size_t tally : tallies) {
      const std::size_t count = entries - (tally >> 32U);
      if (4 * count < rows && 2 * kept >= entries) break;
      offsets.push_back(static_cast<std::int32_t>(tally));
      kept += count;
    }
    sort_tail(offsets);
    covered = static_cast<double>(kept) / static_cast<double>(std::max<std::size_t>(entries, 1));
  }

  [[nodiscard]] double slots(std::size_t rows) const {
    return static_cast<double>(offsets.size()) * static_cast<double>(round_up(rows, diagonal_strip));
  }
};

/// Rows in strips of 32, with a bit for each slot of each kept diagonal.
struct diagonal_layout {
  static constexpr std::size_t strip = diagonal_strip;

  std::vector<std::ptrdiff_t> offsets;
  std::size_t strips = 0;
  buffer<std::uint32_t> present;  // by strip, then diagonal

  diagonal_layout() = default;

  diagonal_layout(const sparsity& a, std::vector<std::ptrdiff_t> kept, std::size_t threads,
                  stray_positions& strays)
      : offsets(std::move(kept)), strips(divide_up(a.rows, strip)), present(strips * offsets.size(), 0) {
    strays.resize(threads);
    for_each_row_share(a, threads, strip, [&](std::size_t part, index_range share) {
      for (std::size_t s = divide_up(share.first, strip); s * strip < share.last; ++s) {
        std::uint32_t* const bits = present.data() + s * offsets.size();
        std::uint32_t full_rows = 0;
        for (std::size_t i = s * strip; i < std::min(a.rows, (s + 1) * strip); ++i) {
          const std::uint32_t bit = 1U << (i % strip);
          if (is_full(a, i)) {
            full_rows |= bit;
          } else {
            match_row(
                a, i, [&](std::size_t d, std::size_t) { bits[d] |= bit; },
                [&](std::size_t k) { strays[part].push_back(to_local(k)); });
          }
        }
        for (std::size_t d = 0; d < offsets.size(); ++d) bits[d] |= full_rows;
      }
    });
  }

  /// Writes strip `s`, one diagonal after another, with zeros where there is no entry.
  template <storable Value>
  void write_strip(const compressed_rows<Value>& a, std::size_t s, Value* to) const {
    const std::size_t count = offsets.size();
    if (count == 0) return;
    std::uint32_t full_rows = ~0U;
    for (std::size_t d = 0; d < count; ++d) full_rows &= present[s * count + d];
    if (full_rows != ~0U) std::fill_n(to, count * strip, Value(0));
    for (std::size_t i = s * strip; i < std::min(a.rows, (s + 1) * strip); ++i, ++to, full_rows >>= 1U) {
      if ((full_rows & 1U) != 0 && a.row(i).size() == count) {
        const Value* const from = a.values.data() + a.offsets[i];
        for (std::size_t d = 0; d < count; ++d) to[d * strip] = from[d];
      } else {
        match_row(
            a, i, [&](std::size_t d, std::size_t k) { to[d * strip] = a.values[k]; }, [](std::size_t) {});
      }
    }
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(offsets, present); }

 private:
  [[nodiscard]] bool is_full(const sparsity& a, std::size_t i) const {
    return std::ranges::equal(a.columns_of(i), offsets, [i](local_index j, std::ptrdiff_t offset) {
      return static_cast<std::ptrdiff_t>(j - i) == offset;
    });
  }

  template <class OnDiagonal, class OnStray>
  void match_row(const sparsity& a, std::size_t i, OnDiagonal on_diagonal, OnStray on_stray) const {
    std::size_t d = 0;
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const auto offset = static_cast<std::ptrdiff_t>(a.columns[k] - i);
      while (d < offsets.size() && offsets[d] < offset) ++d;
      if (d < offsets.size() && offsets[d] == offset) {
        on_diagonal(d, k);
      } else {
        on_stray(k);
      }
    }
  }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
