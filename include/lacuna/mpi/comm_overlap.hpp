// Communication that runs behind the arithmetic.
#pragma once

#include <utility>

#include <lacuna/mpi/rotation.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A message from each of `sources` into its place among `ghosts`, and one to each of `readers` from
/// `packed`.
inline mpi::messages pairwise_messages(const exchange_pattern& pattern,
                                       std::span<const exchange_pattern::peer> sources, std::byte* ghosts,
                                       std::span<const exchange_pattern::peer> readers,
                                       const std::byte* packed) {
  mpi::messages post(pattern.group(), pattern.tag);
  // Waits follow this order, which is the one that staggered sends arrive in: from the rank below, downwards.
  const std::size_t lower = peers_below(pattern, sources);
  for (std::size_t step = 1; step <= sources.size(); ++step) {
    const auto& source = sources[(lower + sources.size() - step) % sources.size()];
    post.receive(pattern.place_of(source, ghosts), source.rank);
  }
  send_packed(post, pattern, readers, packed);
  return post;
}

}  // namespace detail

namespace comm {

/// Non-blocking messages that are in flight during the local product. Only needed elements travel, and only
/// between the ranks concerned. This is the default.
struct overlap {
  class exchange {
   public:
    static constexpr bool is_pairwise = true;

    explicit exchange(exchange_pattern pattern)
        : pattern_(std::move(pattern)),
          ghosts_(pattern_.bytes_of(pattern_.sources)),
          packed_(pattern_.bytes_of(pattern_.readers)),
          post_(detail::pairwise_messages(pattern_, pattern_.sources, ghosts_.data(), pattern_.readers,
                                          packed_.data())) {}

    void start(std::span<const std::byte> slice) {
      pattern_.pack(pattern_.readers, slice.data(), packed_.data());
      post_.start();
    }

    std::span<const std::byte> finish() {
      post_.finish();
      return ghosts_;
    }

   private:
    exchange_pattern pattern_;
    buffer<std::byte> ghosts_;
    buffer<std::byte> packed_;
    mpi::messages post_;
  };

  class rotation {
   public:
    explicit rotation(const rotation_pattern& pattern)
        : pattern_(pattern), buffers_(pattern), post_(pattern.group, pattern.tag) {}

    void start(std::span<const std::byte> block, std::size_t incoming) {
      arriving_ = buffers_.room_beside(block, incoming);
      post_.receive(arriving_, pattern_.previous());
      post_.send(block, pattern_.next());
      post_.start();
      post_.nudge();
    }

    std::span<const std::byte> finish() {
      post_.finish();
      post_.clear();
      return arriving_;
    }

   private:
    rotation_pattern pattern_;
    detail::ring_buffers buffers_;
    mpi::messages post_;
    std::span<std::byte> arriving_;
  };
};

}  // namespace comm

namespace detail {

/// For a `stand_in`.
template <class C>
struct checked_comm : std::conditional<comm_policy<C>, C, comm::overlap> {
  static void require() {
    constexpr bool is_valid = comm_policy<C>;
    static_assert(
        is_valid,
        "lacuna: a communication policy is one of comm::, or has an exchange with start and finish");
  }
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
