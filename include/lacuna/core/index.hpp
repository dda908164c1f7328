// Index types and ranges of indices. Sizes and global indices are std::size_t.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI {

static_assert(sizeof(std::size_t) == 8, "lacuna needs a 64-bit platform");

/// A row, column or entry within one process.
using local_index = std::uint32_t;

/// The most rows or columns, and the most entries, that one process holds of a matrix.
inline constexpr std::size_t max_local_size = 0x7fff'ffff;
inline constexpr std::size_t max_local_entries = 0xffff'ffff;

/// The indices `first` to `last - 1`.
struct index_range {
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] constexpr std::size_t size() const { return last - first; }
  [[nodiscard]] constexpr bool empty() const { return first == last; }
  [[nodiscard]] constexpr bool contains(std::size_t i) const { return i - first < size(); }
  friend constexpr bool operator==(index_range, index_range) = default;
};

/// The indices that two ranges share.
constexpr index_range intersection(index_range a, index_range b) {
  const std::size_t first = std::max(a.first, b.first);
  return {first, std::max(first, std::min(a.last, b.last))};
}

/// Part `part` of `parts` near-equal parts of `size` indices. The first `size % parts` have one more.
constexpr index_range even_part(std::size_t size, std::size_t parts, std::size_t part) {
  const auto start = [&](std::size_t p) { return p * (size / parts) + std::min(p, size % parts); };
  return {start(part), start(part + 1)};
}

namespace detail {

/// For a value that the limits above have already been checked for.
constexpr local_index to_local(std::size_t i) {
  return static_cast<local_index>(i);
}

constexpr std::size_t divide_up(std::size_t size, std::size_t step) {
  return (size + step - 1) / step;
}

constexpr std::size_t round_up(std::size_t size, std::size_t step) {
  return divide_up(size, step) * step;
}

/// Piece `k` of `size` indices cut every `step`.
constexpr index_range piece(std::size_t size, std::size_t step, std::size_t k) {
  return {std::min(size, k * step), std::min(size, (k + 1) * step)};
}

/// Calls `visit(index_range)` on consecutive pieces of `whole`, each at most `step` long.
template <class Visit>
constexpr void for_each_piece(index_range whole, std::size_t step, Visit&& visit) {
  for (std::size_t first = whole.first; first < whole.last; first += step) {
    visit(index_range{first, std::min(whole.last, first + step)});
  }
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
