// The one header that touches a SIMD library: registers of reals, and loads that widen into them.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <lacuna/core/precision.hpp>

#if LACUNA_WITH_SIMD

// g++ 12 takes the deliberately undefined operands inside its own AVX-512 intrinsics for mistakes.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <experimental/simd>

namespace lacuna::inline LACUNA_ABI::detail {

namespace stdx = std::experimental;

template <class Real>
inline constexpr std::size_t reals_per_register = 1;
template <>
inline constexpr std::size_t reals_per_register<float> = stdx::native_simd<float>::size();
template <>
inline constexpr std::size_t reals_per_register<double> = stdx::native_simd<double>::size();

template <class Real, std::size_t N>
using simd = stdx::simd<Real, stdx::simd_abi::deduce_t<Real, N>>;

/// `N` 16-bit values as floats. A compiler's own conversion of `_Float16` vectors is 14 times slower.
template <std::size_t N, sixteen_bit Narrow>
[[gnu::always_inline]] inline simd<float, N> widen(const Narrow* from) {
  using floats = simd<float, N>;
  using words = simd<std::uint32_t, N>;
#ifdef __F16C__
  if constexpr (std::same_as<Narrow, half> && N >= 4) {
    // NOLINTBEGIN(portability-simd-intrinsics): the library has no 16-bit floats
    if constexpr (N == 4)
      return floats(_mm_cvtph_ps(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
    if constexpr (N == 8)
      return floats(_mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
    if constexpr (N == 16)
      return floats(_mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))));
    // NOLINTEND(portability-simd-intrinsics)
  }
#endif
  const words bits(reinterpret_cast<const std::uint16_t*>(from), stdx::element_aligned);
  if constexpr (std::same_as<Narrow, bfloat16>) {
    return std::bit_cast<floats>(bits << 16);
  } else {
    // Moved into a float's fields, a half is 2^112 too small, subnormal or not. An exponent of all
    // ones carries into bit 28 and stays all ones.
    const words size = (bits & 0x7fffU) << 13;
    const words not_finite = (0U - ((size + 0x0080'0000U) >> 28)) & 0x7f80'0000U;
    const auto scaled = std::bit_cast<words>(std::bit_cast<floats>(size) * 0x1p112F);
    return std::bit_cast<floats>(scaled | not_finite | ((bits & 0x8000U) << 16));
  }
}

/// `N` stored reals in a register of `Real`.
template <class Real, std::size_t N, class Stored>
[[gnu::always_inline]] inline simd<Real, N> load_reals(const Stored* from) {
  if constexpr (sixteen_bit<Stored>) {
    return stdx::static_simd_cast<simd<Real, N>>(widen<N>(from));
  } else if constexpr (std::floating_point<Stored>) {
    return {from, stdx::element_aligned};
  } else {
    return simd<Real, N>([from](auto lane) { return convert<Real>(from[lane]); });
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail

#pragma GCC diagnostic pop

#else

namespace lacuna::inline LACUNA_ABI::detail {

template <class Real>
inline constexpr std::size_t reals_per_register = 1;

}  // namespace lacuna::inline LACUNA_ABI::detail

#endif

namespace lacuna::inline LACUNA_ABI::detail {

#if LACUNA_WITH_SIMD && defined(__SSE2__)
inline constexpr bool can_stream = true;

/// Stores `values`, a multiple of 16 bytes, past the cache. `to` is aligned to 16 bytes.
template <class Values>
[[gnu::always_inline]] inline void store_streamed(void* to, Values values) {
#pragma GCC unroll 32
  for (std::size_t k = 0; k < sizeof(Values) / 16; ++k) {
    __m128i piece;
    std::memcpy(&piece, reinterpret_cast<const std::byte*>(&values) + 16 * k, 16);
    _mm_stream_si128(static_cast<__m128i*>(to) + k, piece);
  }
}

inline void fence_streamed_stores() {
  _mm_sfence();
}
#else
inline constexpr bool can_stream = false;
void store_streamed(void* to, const auto& values) = delete;
inline void fence_streamed_stores() {}
#endif

}  // namespace lacuna::inline LACUNA_ABI::detail
