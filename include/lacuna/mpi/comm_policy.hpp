// The communication axis. A policy moves bytes, and knows no format or precision.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>

#include <lacuna/mpi/exchange_pattern.hpp>

namespace lacuna::inline LACUNA_ABI {

/// An exchange whose set-up communicates takes this after its pattern, and wraps what may throw in `agree`.
struct collective_setup {
  /// What the caller will do between `start` and `finish`, for a policy that times itself. It may be empty.
  function_ref<void()> local_work;
};

/// Told which of the ghosts have just arrived, and where all of them lie.
using arrival_hook = function_ref<void(index_range arrived, const std::byte* ghosts)>;

/// A way to move ghosts. Its `exchange` is made once from a pattern. For each product, `start(slice)` gets
/// this rank's elements, which stay unchanged until `finish()` returns the ghosts: each source's items, in
/// the pattern's order, in memory that is aligned for them and lasts until the next `start`.
///
/// An exchange that `reports_arrivals()` also has `finish(arrival_hook)`, which reports each source once. One
/// whose static `is_pairwise` is true talks to its peers alone, so a rank that has none need not keep it.
template <class P>
concept comm_policy =
    (std::constructible_from<typename P::exchange, exchange_pattern> ||
     std::constructible_from<typename P::exchange, exchange_pattern,
                             collective_setup>)&&requires(typename P::exchange& plan,
                                                          std::span<const std::byte> slice) {
      plan.start(slice);
      { plan.finish() } -> std::same_as<std::span<const std::byte>>;
    };

/// Two buffers for arriving blocks.
using ring_room = std::array<buffer<std::byte>, 2>;

/// What a ring of ranks needs to pass blocks round.
struct rotation_pattern {
  mpi::communicator group;
  std::size_t largest_block;  ///< in bytes
  int tag;
  /// Memory that a rotation may grow and use, and that may outlast it.
  std::shared_ptr<ring_room> room = std::make_shared<ring_room>();

  /// This rank's neighbours.
  [[nodiscard]] std::size_t next() const { return (group.rank() + 1) % group.size(); }
  [[nodiscard]] std::size_t previous() const { return (group.rank() + group.size() - 1) % group.size(); }
};

/// A policy that can also pass blocks round a ring. `start(block, incoming)` begins to send `block` to the
/// next rank and to receive `incoming` bytes from the one before. `finish()` returns those, and they stay
/// valid through the next `finish()`, so that they can be passed on while they are used. A rotation
/// whose set-up communicates takes a `collective_setup` too.
template <class P>
concept rotation_policy =
    (std::constructible_from<typename P::rotation, rotation_pattern> ||
     std::constructible_from<typename P::rotation, rotation_pattern,
                             collective_setup>)&&requires(typename P::rotation& plan,
                                                          std::span<const std::byte> block,
                                                          std::size_t incoming) {
      plan.start(block, incoming);
      { plan.finish() } -> std::same_as<std::span<const std::byte>>;
    };

namespace comm {

/// What travels between two ranks, under a policy that has the choice.
enum class payload : std::uint8_t {
  automatic,  ///< the whole slice where three quarters of it are needed, which spares packing it
  slices,
  needed,
};

}  // namespace comm

namespace detail {

constexpr bool sends_whole(comm::payload choice, std::size_t needed, std::size_t whole) {
  return choice == comm::payload::automatic ? 4 * needed >= 3 * whole : choice == comm::payload::slices;
}

/// A policy whose exchange is a collective `Exchange` with some settings. Variants thus share their code.
template <class Exchange, auto... Settings>
struct variant_of {
  struct exchange : Exchange {
    exchange(exchange_pattern pattern, collective_setup /*setup*/)
        : Exchange(std::move(pattern), Settings...) {}
  };
};

/// The same for a collective `Rotation`.
template <class Rotation, auto... Settings>
struct rotation_of : Rotation {
  rotation_of(const rotation_pattern& pattern, collective_setup /*setup*/) : Rotation(pattern, Settings...) {}
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
