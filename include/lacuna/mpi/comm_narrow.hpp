// Ghosts that travel in fewer bits.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include <lacuna/core/precision.hpp>
#include <lacuna/mpi/any_exchange.hpp>
#include <lacuna/mpi/comm_overlap.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace comm {

/// `Comm`, with the ghosts of a product rounded to `float`, `half` or `bfloat16`. Sums that go back to their
/// owners, and the residual by which a solver decides, still travel in full.
template <storable Narrow, comm_policy Comm = overlap>
  requires std::same_as<Narrow, float> || sixteen_bit<Narrow>
struct narrow {
  using ghost_type = Narrow;
  using exchange = typename Comm::exchange;
};

}  // namespace comm

namespace detail {

/// A rank scales what it sends by a power of two, so that nothing overflows and a small vector keeps its
/// digits. The exponent travels as one more element at the end of each slice.
template <number T, storable Narrow>
  requires std::floating_point<real_t<T>>
class narrow_exchange {
  using real = real_t<T>;
  static constexpr std::size_t parts = complex_number<T> ? 2 : 1;
  using item = std::array<Narrow, parts>;

 public:
  /// Collective.
  narrow_exchange(const exchange_pattern& full, connector connect, collective_setup setup)
      : pattern_(longer_by_one(full)), plan_(connect(pattern_, setup)) {
    pattern_.group().agree([&] {
      slice_.assign(pattern_.owners.size(), item{});
      ghosts_.resize(full.bytes_of(full.sources) / sizeof(T));
    });
  }

  void start(const T* x) {
    const auto* const reals = reinterpret_cast<const real*>(x);
    real largest = std::numeric_limits<real>::min();
    for_each_sent([&](std::size_t i, std::size_t part) {
      const real size = std::abs(reals[i * parts + part]);
      if (largest < size && std::isfinite(size)) largest = size;
    });
    constexpr int top = 14;  // near the end of half's range
    const auto exponent = static_cast<std::int16_t>(
        std::max(std::ilogb(largest) - top, std::numeric_limits<real>::min_exponent));
    const real factor = std::scalbn(real{1}, -exponent);
    for_each_sent([&](std::size_t i, std::size_t part) {
      slice_[i][part] = convert<Narrow>(factor * reals[i * parts + part]);
    });
    std::memcpy(static_cast<void*>(&slice_.back()), &exponent, sizeof(exponent));
    plan_->start(std::as_bytes(std::span(slice_)));
  }

  const T* finish() {
    const auto* const all = reinterpret_cast<const item*>(plan_->finish({}).data());
    auto* out = reinterpret_cast<real*>(ghosts_.data());
    for (const auto& source : pattern_.sources) {
      const std::span<const item> values(all + source.offset, source.items.size() - 1);
      std::int16_t exponent = 0;
      std::memcpy(&exponent, values.data() + values.size(), sizeof(exponent));
      const real factor = std::scalbn(real{1}, exponent);
      for (const item& value : values) {
        for (const Narrow& part : value) *out++ = factor * convert<real>(part);
      }
    }
    return ghosts_.data();
  }

 private:
  static exchange_pattern longer_by_one(const exchange_pattern& full) {
    const partition owners = partition::from_local_size(full.group(), full.owners.size() + 1);
    std::vector<std::size_t> ghosts;
    owners.agree([&] {
      for (const auto& source : full.sources) {
        const index_range theirs = owners.owned_by(source.rank);
        for (const local_index i : source.items) ghosts.push_back(theirs.first + i);
        ghosts.push_back(theirs.last - 1);
      }
    });
    return plan_exchange(owners, ghosts, sizeof(item), full.policy_name);
  }

  template <class Visit>
  void for_each_sent(const Visit& visit) const {
    for (const auto& reader : pattern_.readers) {
      for (const local_index i : std::span(reader.items).first(reader.items.size() - 1)) {
        for (std::size_t part = 0; part < parts; ++part) visit(i, part);
      }
    }
  }

  exchange_pattern pattern_;
  std::unique_ptr<any_exchange> plan_;
  buffer<item> slice_;
  buffer<T> ghosts_;
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
