// Sorting a short row by counting, many keys at once, which has no branch to mispredict.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include <lacuna/core/index.hpp>
#include <lacuna/core/simd.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// How many of some columns are less than each. Equal ones share a rank.
class key_ranks {
  static constexpr std::size_t lanes = std::max<std::size_t>(4, reals_per_register<float>);
  using keys = simd<std::int32_t, lanes>;

 public:
  /// The time grows as the square of the count, and passes that of a sort here.
  static constexpr std::size_t most = 32 * lanes;

  /// Ranks the first `count` of `columns`. Any that follow those spare it a copy.
  [[gnu::always_inline]] const local_index* operator()(std::span<const local_index> columns,
                                                       std::size_t count) {
    const local_index* all = columns.data();
    if (columns.size() < round_up(count, lanes)) [[unlikely]] {
      std::fill_n(std::copy_n(all, count, padded_.data()), lanes, 0);
      all = padded_.data();
    }
    std::size_t first = 0;
    for (; first + 2 * lanes < count; first += 3 * lanes)
      rank(all, count, first, std::make_index_sequence<3>{});
    if (first + lanes < count) {
      rank(all, count, first, std::make_index_sequence<2>{});
    } else if (first < count) {
      rank(all, count, first, std::make_index_sequence<1>{});
    }
    return ranks_.data();
  }

 private:
  template <std::size_t... K>
  [[gnu::always_inline]] void rank(const local_index* all, std::size_t count, std::size_t first,
                                   std::index_sequence<K...> /*registers*/) {
    std::array<keys, sizeof...(K)> some;
    std::array<keys, sizeof...(K)> below{};
    (std::memcpy(&some[K], all + first + K * lanes, sizeof(keys)), ...);
    for (const local_index other : std::span(all, count))
      ((below[K] -= static_cast<std::int32_t>(other) < some[K]), ...);
    (std::memcpy(ranks_.data() + first + K * lanes, &below[K], sizeof(keys)), ...);
  }

  std::array<local_index, most + lanes> padded_;
  std::array<local_index, most> ranks_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
