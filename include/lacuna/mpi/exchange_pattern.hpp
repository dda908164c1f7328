// Who needs which elements of a split vector: what every communication policy plans from.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <lacuna/mpi/delivery.hpp>
#include <lacuna/mpi/partition.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A rank's slice is the elements that it owns, and its ghosts are those that it needs from others.
struct exchange_pattern {
  /// Another rank, and the elements that travel between the two.
  struct peer {
    std::size_t rank = 0;
    buffer<local_index> items = {};  ///< their positions in the owner's slice, ascending
    std::size_t offset = 0;          ///< the position of the first among the reader's ghosts
  };

  partition owners;
  std::size_t item_bytes;
  int tag;
  std::vector<peer> sources = {};  ///< the ranks that this one needs elements from, ascending
  std::vector<peer> readers = {};  ///< the ranks that need elements from this one, ascending
  std::string policy_name = {};    ///< for a policy that is chosen at run time

  [[nodiscard]] const mpi::communicator& group() const { return owners.group(); }

  /// The bytes that travel to or from a peer, or several.
  [[nodiscard]] std::size_t bytes_of(const peer& one) const { return one.items.size() * item_bytes; }
  [[nodiscard]] std::size_t bytes_of(std::span<const peer> peers) const {
    std::size_t bytes = 0;
    for (const peer& one : peers) bytes += bytes_of(one);
    return bytes;
  }

  /// The bytes of a rank's whole slice.
  [[nodiscard]] std::size_t slice_bytes(std::size_t rank) const {
    return owners.owned_by(rank).size() * item_bytes;
  }

  /// Where a peer's elements go in the reader's `ghosts`.
  [[nodiscard]] std::span<std::byte> place_of(const peer& one, std::byte* ghosts) const {
    return {ghosts + one.offset * item_bytes, bytes_of(one)};
  }

  /// Copies a peer's elements out of the owner's `slice`, and returns the end of what it wrote.
  std::byte* pack(const peer& one, const std::byte* slice, std::byte* out) const {
    const std::span<const local_index> items = one.items;
    if (items.empty()) return out;
    if (items.back() - items.front() + std::size_t{1} == items.size())
      return std::copy_n(slice + items.front() * item_bytes, bytes_of(one), out);
    const auto copy = [&](auto bytes) {
      std::byte* to = out;
      for (const local_index item : items)
        std::memcpy(std::exchange(to, to + bytes), slice + item * bytes, bytes);
      return to;
    };
    // A size known when compiling makes each copy one move.
    if (item_bytes == 4) return copy(std::integral_constant<std::size_t, 4>{});
    if (item_bytes == 8) return copy(std::integral_constant<std::size_t, 8>{});
    if (item_bytes == 16) return copy(std::integral_constant<std::size_t, 16>{});
    return copy(item_bytes);
  }

  /// The same for several peers, one after another.
  void pack(std::span<const peer> peers, const std::byte* slice, std::byte* out) const {
    for (const peer& one : peers) out = pack(one, slice, out);
  }
};

namespace detail {

/// How many of `peers` have a lower rank than this one.
inline std::size_t peers_below(const exchange_pattern& pattern,
                               std::span<const exchange_pattern::peer> peers) {
  const auto above =
      std::ranges::upper_bound(peers, pattern.group().rank(), {}, &exchange_pattern::peer::rank);
  return static_cast<std::size_t>(above - peers.begin());
}

/// Calls `visit(k, bytes)` on each of `peers`, where `bytes` is its place when all lie side by side. It
/// starts above this rank and goes round, or all ranks would turn to rank 0 at once, and then to rank 1.
template <class Visit>
void for_each_staggered(const exchange_pattern& pattern, std::span<const exchange_pattern::peer> peers,
                        const Visit& visit) {
  const std::size_t lower = peers_below(pattern, peers);
  for (const index_range some : {index_range{lower, peers.size()}, index_range{0, lower}}) {
    std::size_t at = pattern.bytes_of(peers.first(some.first));
    for (std::size_t k = some.first; k < some.last; at += pattern.bytes_of(peers[k++]))
      visit(k, index_range{at, at + pattern.bytes_of(peers[k])});
  }
}

/// Adds to `post` a message for each of `readers`, whose elements `pattern.pack` will put in `packed`.
inline void send_packed(mpi::messages& post, const exchange_pattern& pattern,
                        std::span<const exchange_pattern::peer> readers, const std::byte* packed) {
  for_each_staggered(pattern, readers, [&](std::size_t k, index_range bytes) {
    post.send({packed + bytes.first, bytes.size()}, readers[k].rank);
  });
}

/// Collective: the pattern in which this rank needs `ghosts`, which are other ranks' indices in ascending
/// order.
inline exchange_pattern plan_exchange(const partition& owners, std::span<const std::size_t> ghosts,
                                      std::size_t item_bytes, const std::string& policy_name = {}) {
  exchange_pattern pattern{owners, item_bytes, owners.group().next_tag(), {}, {}, policy_name};
  // A request is the items, and then their offset.
  auto requests = deliver<local_index>(owners.group(), [&](by_rank<local_index>& out) {
    if (std::max(owners.size(), ghosts.size()) > max_local_entries)
      fail<limit_error>("a rank exchanges vectors of up to ", max_local_entries, " elements");
    for (std::size_t k = 0; k < ghosts.size();) {
      auto& source = pattern.sources.emplace_back(exchange_pattern::peer{owners.owner_of(ghosts[k]), {}, k});
      const index_range theirs = owners.owned_by(source.rank);
      for (; k < ghosts.size() && theirs.contains(ghosts[k]); ++k)
        source.items.push_back(to_local(ghosts[k] - theirs.first));
      out[source.rank] = source.items;
      out[source.rank].push_back(to_local(source.offset));
    }
  });
  owners.agree([&] {
    for (std::size_t r = 0; r < requests.size(); ++r) {
      if (requests[r].empty()) continue;
      const std::size_t offset = requests[r].back();
      requests[r].pop_back();
      pattern.readers.push_back({r, std::move(requests[r]), offset});
    }
  });
  return pattern;
}

/// Collective: the pattern that sends each ghost back to its owner. Its slices are the ranks' ghosts, and its
/// ghosts are the items of the `forward` readers. So every policy serves in both directions.
inline exchange_pattern plan_return(const exchange_pattern& forward) {
  const partition held =
      partition::from_local_size(forward.group(), forward.bytes_of(forward.sources) / forward.item_bytes);
  std::vector<std::size_t> copies;
  held.agree([&] {
    for (const auto& reader : forward.readers) {
      const std::size_t first = held.owned_by(reader.rank).first + reader.offset;
      for (std::size_t k = 0; k < reader.items.size(); ++k) copies.push_back(first + k);
    }
  });
  return plan_exchange(held, copies, forward.item_bytes, forward.policy_name);
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
