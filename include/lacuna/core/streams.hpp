// Hints to the memory system about arrays that are passed through once.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/pack.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// How far ahead of a kernel, in bytes, its matrix and its vectors are asked for.
inline constexpr std::size_t matrix_lookahead = 8192;
inline constexpr std::size_t vector_lookahead = 2048;

/// Asks for the `Bytes` that lie `distance` past `at`. The hardware's own prefetcher stops at page
/// boundaries, and falls behind in a loop that has much else to do.
template <std::size_t Bytes = cache_line>
[[gnu::always_inline]] inline void prefetch_ahead(const void* at, std::size_t distance = matrix_lookahead) {
#pragma GCC unroll 16
  for (std::size_t line = 0; line < Bytes; line += cache_line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + distance + line));
  }
}

/// Writes packs to an array. If asked, and where the processor can, they go past the cache, which spares
/// reading each line of the array before it is overwritten. Other threads see them once the writer is gone.
template <number T>
class stream_writer {
 public:
  stream_writer(T* array, bool past_cache)
      : array_(array), past_cache_(past_cache && reinterpret_cast<std::uintptr_t>(array) % piece == 0) {}
  stream_writer(const stream_writer&) = delete;
  stream_writer& operator=(const stream_writer&) = delete;

  ~stream_writer() {
    if (past_cache_) fence_streamed_stores();
  }

  /// `first` is a multiple of `N`.
  template <std::size_t N>
  [[gnu::always_inline]] void write(std::size_t first, const pack<T, N>& values) const {
    if constexpr (can_stream && register_lanes<real_t<T>> > 1 && std::has_single_bit(N) &&
                  N * sizeof(T) >= piece) {
      if (past_cache_) return stream(array_ + first, values);
    }
    values.store(array_ + first);
  }

 private:
  static constexpr std::size_t piece = 16;

  // Register by register and by value: taking the address of a whole pack would keep it in memory.
  template <std::size_t N>
  [[gnu::always_inline]] static void stream(T* to, pack<T, N> values) {
    if constexpr (requires { values.low; }) {
      stream(to, values.low);
      stream(to + values.split, values.high);
    } else {
      store_streamed(to, values.value);
    }
  }

  T* array_;
  bool past_cache_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
