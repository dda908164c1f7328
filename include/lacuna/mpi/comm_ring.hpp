// Communication round a ring, with blocking messages.
#pragma once

#include <optional>
#include <utility>

#include <lacuna/mpi/rotation.hpp>
#include <lacuna/mpi/whole_vector.hpp>

namespace lacuna::inline LACUNA_ABI::comm {

/// Whole slices pass round the ring in p - 1 steps, after the local product. Even ranks send while odd
/// ones receive, and then the other way round, so no size of message and no odd p can deadlock.
struct ring {
  class rotation {
   public:
    explicit rotation(const rotation_pattern& pattern) : pattern_(pattern), buffers_(pattern) {}

    void start(std::span<const std::byte> block, std::size_t incoming) {
      leaving_ = block;
      arriving_ = buffers_.room_beside(block, incoming);
    }

    std::span<const std::byte> finish() {
      for (std::size_t turn = 0; turn < 2; ++turn) {
        if (pattern_.group.rank() % 2 == turn) {
          send_bytes(pattern_.group, leaving_, pattern_.next(), pattern_.tag);
        } else {
          receive_bytes(pattern_.group, arriving_, pattern_.previous(), pattern_.tag);
        }
      }
      return arriving_;
    }

   private:
    rotation_pattern pattern_;
    detail::ring_buffers buffers_;
    std::span<const std::byte> leaving_;
    std::span<std::byte> arriving_;
  };

  class exchange {
   public:
    exchange(exchange_pattern pattern, collective_setup /*setup*/)
        : pattern_(std::move(pattern)), travelling_(detail::wanted_slices(pattern_)) {
      travelling_.agree([&] {
        ring_.emplace(rotation_pattern{pattern_.group(), travelling_.largest_size() * pattern_.item_bytes,
                                       pattern_.tag});
        ghosts_.resize(pattern_.bytes_of(pattern_.sources));
      });
    }

    void start(std::span<const std::byte> slice) {
      slice_ = slice.first(travelling_.size() * pattern_.item_bytes);
    }

    std::span<const std::byte> finish() {
      const auto take_ghosts = [&](std::size_t owner, std::span<const std::byte> slice) {
        const auto source =
            std::ranges::lower_bound(pattern_.sources, owner, {}, &exchange_pattern::peer::rank);
        if (source != pattern_.sources.end() && source->rank == owner)
          pattern_.pack(*source, slice.data(), pattern_.place_of(*source, ghosts_.data()).data());
      };
      const auto bytes_of = [&](std::size_t owner) {
        return travelling_.owned_by(owner).size() * pattern_.item_bytes;
      };
      detail::go_round(*ring_, pattern_.group(), bytes_of, slice_, take_ghosts);
      return ghosts_;
    }

   private:
    exchange_pattern pattern_;
    partition travelling_;
    std::optional<rotation> ring_;
    buffer<std::byte> ghosts_;
    std::span<const std::byte> slice_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI::comm
