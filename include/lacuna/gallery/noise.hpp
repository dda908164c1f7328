// Random numbers that are a function of their place, so that any part of a problem can be made alone.
//
// The gallery gives the same bits everywhere. Its noise is whole numbers, it calls no library function
// that may round as it likes, and it never adds to a rounded product, which a compiler could fuse.
#pragma once

#include <cstdint>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A tree of random streams: `noise(seed)[i][j]` is independent of every other path.
class noise {
 public:
  /// The standard deviation of `normal()`.
  static constexpr std::int64_t deviation = 1 << 16;

  constexpr explicit noise(std::uint64_t seed) : bits_(scramble(seed)) {}

  constexpr noise operator[](std::uint64_t index) const { return noise(bits_ + (index + 1) * golden_ratio); }

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }

  /// True for `per_mille` streams in a thousand.
  [[nodiscard]] constexpr bool chance(std::uint64_t per_mille) const { return bits_ % 1000 < per_mille; }

  /// A normal deviate with mean 0, as the sum of twelve uniform 16-bit numbers.
  [[nodiscard]] constexpr std::int64_t normal() const {
    std::uint64_t sum = 0;
    for (std::uint64_t word = 0; word < 3; ++word) {
      const std::uint64_t four = (*this)[word].bits_;
      for (unsigned shift = 0; shift < 64; shift += 16) sum += (four >> shift) & 0xffffU;
    }
    return static_cast<std::int64_t>(sum) - 6 * (deviation - 1);
  }

 private:
  static constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;

  /// SplitMix64's bijection.
  static constexpr std::uint64_t scramble(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58'476d'1ce4'e5b9;
    z = (z ^ (z >> 27U)) * 0x94d0'49bb'1331'11eb;
    return z ^ (z >> 31U);
  }

  std::uint64_t bits_;
};

/// What a stream is drawn for.
enum class noise_use : std::uint8_t { field, blocks, faces, equations, points };

constexpr noise noise_for(noise_use use, std::uint64_t seed) {
  return noise(seed)[static_cast<std::uint64_t>(use)];
}

}  // namespace lacuna::inline LACUNA_ABI::detail
