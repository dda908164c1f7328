// Whether a matrix equals its mirror image.
#pragma once

#include <atomic>
#include <optional>
#include <utility>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// The position of the mirror image of entry `k`, which is in row `i`.
inline std::optional<std::size_t> find_mirror(const sparsity& a, std::size_t i, std::size_t k) {
  const std::size_t j = a.columns[k];
  // In a stencil, the mirror image is as far from its row's start as the entry is from its own row's end.
  const std::size_t guess = a.offsets[j] + (a.offsets[i + 1] - 1 - k);
  if (guess < a.offsets[j + 1] && a.columns[guess] == i) return guess;
  return a.find(j, i);
}

/// Whether the matrix is square, and every entry has a stored mirror image for which
/// `matches(position, mirror_position)` holds. A diagonal entry is its own mirror image.
template <class Matches>
bool mirrors_match(const sparsity& a, std::size_t threads, const Matches& matches) {
  if (a.rows != a.cols) return false;
  std::atomic<bool> holds = true;
  std::atomic<std::size_t> paired = 0;
  for_each_row_share(a, threads, 1, [&](std::size_t, index_range rows) {
    std::size_t count = 0;
    for (std::size_t i = rows.first; i < rows.last && holds.load(std::memory_order_relaxed); ++i) {
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1] && a.columns[k] <= i; ++k) {
        const auto mirror = find_mirror(a, i, k);
        if (!mirror || !matches(k, *mirror)) holds = false;
        count += a.columns[k] == i ? 1U : 2U;
      }
    }
    paired += count;
  });
  return holds && paired == a.entries();
}

}  // namespace detail

/// Whether (j, i) is stored wherever (i, j) is.
inline bool has_symmetric_pattern(const sparsity& a, std::size_t threads = 0) {
  return detail::mirrors_match(a, thread_count(threads), [](std::size_t, std::size_t) { return true; });
}

/// Whether the matrix equals its transpose exactly, stored zeros included.
template <storable Value>
bool is_symmetric(const compressed_rows<Value>& a, std::size_t threads = 0) {
  return detail::mirrors_match(a, thread_count(threads), [&](std::size_t k, std::size_t mirror) {
    return a.values[k] == a.values[mirror];
  });
}

/// Whether the matrix equals its conjugate transpose exactly, stored zeros included.
template <storable Value>
bool is_hermitian(const compressed_rows<Value>& a, std::size_t threads = 0) {
  return detail::mirrors_match(a, thread_count(threads), [&](std::size_t k, std::size_t mirror) {
    return a.values[k] == detail::conjugate(a.values[mirror]);
  });
}

}  // namespace lacuna::inline LACUNA_ABI
