// Small dense square blocks, stored by columns. A size is a number, or a constant that unrolls the loops.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <lacuna/core/lanes.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The most rows that a block of a triangle or a factorisation has.
inline constexpr std::size_t max_block_size = 256;

namespace detail {

template <std::size_t N>
using fixed_size = std::integral_constant<std::size_t, N>;

/// Calls `use` with `size` as a `fixed_size` if it is one of `Sizes`, and else as it is.
template <std::size_t... Sizes, class Use>
void with_size(std::size_t size, const Use& use) {
  if (!((size == Sizes && (use(fixed_size<Sizes>{}), true)) || ...)) use(size);
}

inline void require_block_size(std::size_t size) {
  if (size > max_block_size)
    fail<argument_error>("the block size is ", size, "; it must be at most ", max_block_size);
}

/// c = a b, or c -= a b. c is neither of the others.
template <bool Subtract, number T>
void multiply_block(T* c, const T* a, const T* b, std::size_t size) {
  if (!Subtract) std::fill_n(c, size * size, T(0));
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t k = 0; k < size; ++k) {
      const T weight = Subtract ? -b[j * size + k] : b[j * size + k];
      for_each_lanes<T>({0, size}, [to = vector_ref{c + j * size}, from = vector_ref{a + k * size},
                                    weight](auto i) { to[i] += weight * from[i]; });
    }
  }
}

template <bool Subtract, number T, std::size_t B>
[[gnu::always_inline]] inline void multiply_unrolled(T* c, const T* a, const T* b) {
  using column = pack<T, B>;
  [&]<std::size_t... K>(std::index_sequence<K...>) __attribute__((always_inline)) {
    std::array<column, B> columns{column::load(a + K * B)...};
#pragma GCC unroll 8
    for (std::size_t j = 0; j < B; ++j) {
      column sum = (... + (b[j * B + K] * columns[K]));
      (Subtract ? column::load(c + j * B) - sum : sum).store(c + j * B);
    }
  }
  (std::make_index_sequence<B>{});
}

template <bool Subtract, number T, std::size_t B>
[[gnu::always_inline]] inline void multiply_block(T* c, const T* a, const T* b, fixed_size<B> /*size*/) {
  multiply_unrolled<Subtract, T, B>(c, a, b);
}

// A call costs a large block nothing, and spares the compiler a copy at each use.
template <bool Subtract, number T, std::size_t B>
  requires(B > 4)
[[gnu::noinline]] void multiply_block(T* c, const T* a, const T* b, fixed_size<B> /*size*/) {
  multiply_unrolled<Subtract, T, B>(c, a, b);
}

/// Inverts a block in place by Gauss-Jordan elimination, exchanging columns for the largest pivot of each
/// row. Returns `size`, or the first row that has no finite pivot other than zero.
template <number T, class Size>
std::size_t invert_block(T* a, Size given) {
  const std::size_t size = given;
  std::array<std::uint8_t, max_block_size> taken_from;  // NOLINT(*-member-init)
#pragma GCC unroll 4
  for (std::size_t k = 0; k < size; ++k) {
    T* const line = a + k * size;
    std::size_t best = k;
    for (std::size_t c = 0; c < size; ++c) {
      if (c > k && magnitude(a[best * size + k]) < magnitude(a[c * size + k])) best = c;
    }
    taken_from[k] = static_cast<std::uint8_t>(best);
    if (best != k) std::swap_ranges(line, line + size, a + best * size);
    if (line[k] == T(0) || !is_finite(line[k])) return k;
    const T inverse = T(1) / std::exchange(line[k], T(1));
#pragma GCC unroll 4
    for (std::size_t r = 0; r < size; ++r) line[r] = times(line[r], inverse);
#pragma GCC unroll 4
    for (std::size_t c = 0; c < size; ++c) {
      if (c == k) continue;
      const T weight = std::exchange(a[c * size + k], T(0));
#pragma GCC unroll 4
      for (std::size_t r = 0; r < size; ++r) a[c * size + r] -= times(weight, line[r]);
    }
  }
  for (std::size_t k = size; k-- > 0;) {
    for (std::size_t c = 0; taken_from[k] != k && c < size; ++c)
      std::swap(a[c * size + k], a[c * size + taken_from[k]]);
  }
  return size;
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
