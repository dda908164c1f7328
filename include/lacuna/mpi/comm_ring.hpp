// Communication round a ring, with blocking messages.
#pragma once

#include <utility>
#include <vector>

#include <lacuna/mpi/rotation.hpp>

namespace lacuna::inline LACUNA_ABI::comm {

/// Whole slices pass round the ring in p - 1 steps, after the local product. Even ranks send while odd
/// ones receive, and then the other way round, so no size of message and no odd p can deadlock.
struct ring {
  class rotation {
   public:
    explicit rotation(const rotation_pattern& pattern) : link_(pattern), post_(pattern.group, pattern.tag) {}

    void start(std::span<const std::byte> block, std::size_t incoming) {
      leaving_ = block;
      arriving_ = link_.room_beside(block, incoming);
    }

    std::span<const std::byte> finish() {
      for (std::size_t turn = 0; turn < 2; ++turn) {
        if (link_.rank() % 2 == turn) {
          post_.send(leaving_, link_.next());
        } else {
          post_.receive(arriving_, link_.previous());
        }
        post_.run_once();
      }
      return arriving_;
    }

   private:
    detail::ring_link link_;
    mpi::messages post_;
    std::span<const std::byte> leaving_;
    std::span<std::byte> arriving_;
  };

  class exchange {
   public:
    explicit exchange(exchange_pattern pattern)
        : pattern_(std::move(pattern)),
          ring_(
              {pattern_.owners.group(), pattern_.owners.largest_size() * pattern_.item_bytes, pattern_.tag}),
          ghosts_(pattern_.bytes_of(pattern_.sources)) {}

    void start(std::span<const std::byte> slice) { slice_ = slice; }

    std::span<const std::byte> finish() {
      const std::span<const exchange_pattern::peer> sources = pattern_.sources;
      detail::go_round(ring_, pattern_.owners, pattern_.item_bytes, slice_,
                       [&](std::size_t owner, std::span<const std::byte> slice) {
                         const auto source =
                             std::ranges::lower_bound(sources, owner, {}, &exchange_pattern::peer::rank);
                         if (source == sources.end() || source->rank != owner) return;
                         pattern_.pack(*source, slice.data(),
                                       ghosts_.data() + pattern_.bytes_of({sources.begin(), source}));
                       });
      return ghosts_;
    }

   private:
    exchange_pattern pattern_;
    rotation ring_;
    buffer<std::byte> ghosts_;
    std::span<const std::byte> slice_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI::comm
