// The communication axis. A policy moves bytes, and knows no format or precision.
#pragma once

#include <concepts>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <lacuna/mpi/messages.hpp>
#include <lacuna/mpi/partition.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Who needs which elements of a split vector. A rank's ghosts are those that it needs from others.
struct exchange_pattern {
  /// Another rank, and the positions in the owner's slice of the elements that travel between the two.
  struct peer {
    std::size_t rank;
    buffer<local_index> items;
  };

  partition owners;
  std::size_t item_bytes;
  int tag;
  std::vector<peer> sources = {};  ///< the ranks that this one needs elements from, ascending
  std::vector<peer> readers = {};  ///< the ranks that need elements from this one, ascending
  std::string policy_name = {};    ///< for a policy that is chosen at run time

  /// The bytes that travel to or from some peers.
  [[nodiscard]] std::size_t bytes_of(std::span<const peer> peers) const {
    std::size_t items = 0;
    for (const peer& p : peers) items += p.items.size();
    return items * item_bytes;
  }

  /// Copies the elements for `to` out of the owner's `slice`, and returns the end of what it wrote.
  std::byte* pack(const peer& to, const std::byte* slice, std::byte* out) const {
    const auto copy = [&](auto bytes) {
      for (const local_index item : to.items)
        out = static_cast<std::byte*>(std::memcpy(out, slice + item * bytes, bytes)) + bytes;
      return out;
    };
    // A size known when compiling makes each copy one move.
    if (item_bytes == 4) return copy(std::integral_constant<std::size_t, 4>{});
    if (item_bytes == 8) return copy(std::integral_constant<std::size_t, 8>{});
    if (item_bytes == 16) return copy(std::integral_constant<std::size_t, 16>{});
    return copy(item_bytes);
  }
};

/// A way to move ghosts. Its `exchange` is made once from a pattern, without communicating. For each
/// product, `start(slice)` gets this rank's elements, which stay unchanged until `finish()` returns the
/// ghosts: each source's items, in the pattern's order, in memory that is aligned for them.
template <class P>
concept comm_policy = std::constructible_from<typename P::exchange, exchange_pattern> &&
                      requires(typename P::exchange& plan, std::span<const std::byte> slice) {
                        plan.start(slice);
                        { plan.finish() } -> std::same_as<std::span<const std::byte>>;
                      };

/// What a ring of ranks needs to pass blocks round.
struct rotation_pattern {
  mpi::communicator group;
  std::size_t largest_block;  ///< in bytes
  int tag;
};

/// A policy that can also pass blocks round a ring. `start(block, incoming)` begins to send `block` to the
/// next rank and to receive `incoming` bytes from the one before. `finish()` returns those, and they stay
/// valid through the next `finish()`, so that they can be passed on while they are used.
template <class P>
concept rotation_policy =
    std::constructible_from<typename P::rotation, rotation_pattern> &&
    requires(typename P::rotation& plan, std::span<const std::byte> block, std::size_t incoming) {
      plan.start(block, incoming);
      { plan.finish() } -> std::same_as<std::span<const std::byte>>;
    };

namespace detail {

/// Collective: the pattern in which this rank needs the ascending global indices `ghosts`.
inline exchange_pattern plan_exchange(const partition& owners, std::span<const std::size_t> ghosts,
                                      std::size_t item_bytes) {
  const mpi::communicator& group = owners.group();
  std::vector<buffer<local_index>> wanted;
  group.agree([&] {
    wanted.resize(group.size());
    std::size_t r = 0;
    for (const std::size_t ghost : ghosts) {
      while (!owners.owned_by(r).contains(ghost)) ++r;
      wanted[r].push_back(to_local(ghost - owners.owned_by(r).first));
    }
  });
  auto asked = deliver(group, wanted);
  exchange_pattern pattern{owners, item_bytes, group.next_tag()};
  for (std::size_t r = 0; r < group.size(); ++r) {
    if (!wanted[r].empty()) pattern.sources.push_back({r, std::move(wanted[r])});
    if (!asked[r].empty()) pattern.readers.push_back({r, std::move(asked[r])});
  }
  return pattern;
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
