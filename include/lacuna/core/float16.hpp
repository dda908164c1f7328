// The two 16-bit storage types. They hold values and do no arithmetic.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A binary floating-point number of 16 bits: a sign, `ExponentBits` of exponent and the rest fraction.
template <unsigned ExponentBits>
class float16 {
 public:
  static constexpr unsigned fraction_bits = 15 - ExponentBits;
  static constexpr unsigned bias = (1U << (ExponentBits - 1)) - 1;
  static constexpr unsigned infinity_bits = ((1U << ExponentBits) - 1) << fraction_bits;

  float16() = default;

  /// Rounds once, to nearest with ties to even.
  template <class Real>
    requires std::floating_point<Real> || std::integral<Real>
  explicit float16(Real value) : bits_(round(to_double(value))) {}

  /// Exact.
  template <std::floating_point Real>
  explicit operator Real() const {
    return static_cast<Real>(std::bit_cast<float>(float_bits()));
  }

  [[nodiscard]] static float16 from_bits(std::uint16_t bits) { return std::bit_cast<float16>(bits); }
  [[nodiscard]] std::uint16_t bits() const { return bits_; }

  friend bool operator==(float16 a, float16 b) { return static_cast<float>(a) == static_cast<float>(b); }

 private:
  [[nodiscard]] std::uint32_t float_bits() const {
    const std::uint32_t all = bits_;
    if constexpr (ExponentBits == 8) return all << 16U;
    const std::uint32_t sign = (all & 0x8000U) << 16U;
    const std::uint32_t size = all & 0x7fffU;
    const std::uint32_t shifted = size << (23 - fraction_bits);
    if (size >= infinity_bits) return sign | 0x7f80'0000U | shifted;
    if (size >> fraction_bits != 0) return sign | (shifted + ((127 - bias) << 23U));
    const auto least = std::bit_cast<float>((128 - bias - fraction_bits) << 23U);
    return sign | std::bit_cast<std::uint32_t>(static_cast<float>(size) * least);
  }

  // A long double is rounded to odd on the way, which makes the second rounding harmless.
  template <class Real>
  static double to_double(Real value) {
    const auto near = static_cast<double>(value);
    if constexpr (std::same_as<Real, long double>) {
      if (std::isfinite(near) && near != value && std::bit_cast<std::uint64_t>(near) % 2 == 0) {
        return std::nextafter(near, value > near ? HUGE_VAL : -HUGE_VAL);
      }
    }
    return near;
  }

  static std::uint16_t round(double value) {
    constexpr std::uint64_t one = 1;
    constexpr std::uint64_t least_normal = 1024 - bias;  // as a double's exponent field
    const auto all = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t sign = (all >> 48U) & 0x8000U;
    if (std::isnan(value))
      return static_cast<std::uint16_t>(sign | infinity_bits | 1U << (fraction_bits - 1));

    const std::uint64_t exponent = (all >> 52U) & 0x7ffU;
    const std::uint64_t significand = (all & ((one << 52U) - 1)) | one << 52U;
    const bool normal = exponent >= least_normal;
    const std::uint64_t dropped = 52 - fraction_bits + (normal ? 0 : least_normal - exponent);
    if (dropped > 53) return static_cast<std::uint16_t>(sign);
    const std::uint64_t odd = (significand >> dropped) & 1U;
    // A carry out of the fraction raises the exponent, as it should.
    const std::uint64_t size = ((significand + (one << (dropped - 1)) - 1 + odd) >> dropped) +
                               (normal ? (exponent - least_normal) << fraction_bits : 0);
    return static_cast<std::uint16_t>(sign | (size < infinity_bits ? size : infinity_bits));
  }

  std::uint16_t bits_;
};

/// IEEE 754 binary16: 11 significant bits, and magnitudes up to 65504.
using half = float16<5>;

/// The upper half of a `float`: 8 significant bits, and the range of `float`.
using bfloat16 = float16<8>;

}  // namespace lacuna::inline LACUNA_ABI
