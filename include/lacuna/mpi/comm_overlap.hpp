// Communication that runs behind the arithmetic.
#pragma once

#include <utility>

#include <lacuna/mpi/rotation.hpp>

namespace lacuna::inline LACUNA_ABI::comm {

/// Non-blocking messages that are in flight during the local product. Only needed elements travel, and only
/// between the ranks concerned. This is the default.
struct overlap {
  class exchange {
   public:
    explicit exchange(exchange_pattern pattern)
        : pattern_(std::move(pattern)),
          ghosts_(pattern_.bytes_of(pattern_.sources)),
          packed_(pattern_.bytes_of(pattern_.readers)),
          post_(pattern_.owners.group(), pattern_.tag) {
      for_each_peer(pattern_.sources, ghosts_,
                    [&](std::span<std::byte> part, std::size_t r) { post_.receive(part, r); });
      for_each_peer(pattern_.readers, packed_,
                    [&](std::span<std::byte> part, std::size_t r) { post_.send(part, r); });
    }

    void start(std::span<const std::byte> slice) {
      std::byte* out = packed_.data();
      for (const auto& reader : pattern_.readers) out = pattern_.pack(reader, slice.data(), out);
      post_.start();
    }

    std::span<const std::byte> finish() {
      post_.finish();
      return ghosts_;
    }

   private:
    void for_each_peer(std::span<const exchange_pattern::peer> peers, std::span<std::byte> all,
                       function_ref<void(std::span<std::byte>, std::size_t)> visit) const {
      for (const auto& peer : peers) {
        const std::size_t bytes = peer.items.size() * pattern_.item_bytes;
        visit(all.first(bytes), peer.rank);
        all = all.subspan(bytes);
      }
    }

    exchange_pattern pattern_;
    buffer<std::byte> ghosts_;
    buffer<std::byte> packed_;
    mpi::messages post_;
  };

  class rotation {
   public:
    explicit rotation(const rotation_pattern& pattern) : link_(pattern), post_(pattern.group, pattern.tag) {}

    void start(std::span<const std::byte> block, std::size_t incoming) {
      arriving_ = link_.room_beside(block, incoming);
      post_.receive(arriving_, link_.previous());
      post_.send(block, link_.next());
      post_.start();
    }

    std::span<const std::byte> finish() {
      post_.finish();
      post_.clear();
      return arriving_;
    }

   private:
    detail::ring_link link_;
    mpi::messages post_;
    std::span<std::byte> arriving_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI::comm
