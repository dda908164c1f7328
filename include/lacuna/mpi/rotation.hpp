// Passing blocks round a ring of ranks: the parts that all policies and all users of a ring share.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include <lacuna/mpi/comm_policy.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The two buffers that arriving blocks alternate between. Two ranks need only one.
class ring_buffers {
 public:
  explicit ring_buffers(const rotation_pattern& pattern) : size_(pattern.group.size()), room_(pattern.room) {
    for (std::size_t k = 0; k < std::min(room_->size(), size_ - 1); ++k) {
      buffer<std::byte>& one = (*room_)[k];
      if (one.size() >= pattern.largest_block) continue;
      one = buffer<std::byte>();
      one.resize(pattern.largest_block);
    }
  }

  /// Room for an arriving block, in the buffer that `leaving` is not in.
  std::span<std::byte> room_beside(std::span<const std::byte> leaving, std::size_t bytes) {
    return std::span((*room_)[size_ > 2 && leaving.data() == (*room_)[0].data() ? 1 : 0]).first(bytes);
  }

 private:
  std::size_t size_;
  std::shared_ptr<ring_room> room_;
};

/// The one room of this thread's ring products, which lasts as long as anybody holds it. Fresh pages for each
/// product would cost up to a third of its time.
inline std::shared_ptr<ring_room> lasting_ring_room() {
  static thread_local std::weak_ptr<ring_room> last;
  std::shared_ptr<ring_room> room = last.lock();
  if (!room) last = room = std::make_shared<ring_room>();
  return room;
}

/// Is shown a block, and the rank that it came from.
using block_hook = function_ref<void(std::size_t owner, std::span<const std::byte> block)>;

/// Calls `use` on every rank's block as it passes, this rank's own first. The last block is not passed on,
/// so p - 1 transfers do.
template <class Rotation>
void go_round(Rotation& ring, const mpi::communicator& group, function_ref<std::size_t(std::size_t)> bytes_of,
              std::span<const std::byte> block, block_hook use) {
  const std::size_t ranks = group.size();
  std::size_t owner = group.rank();
  for (std::size_t step = 1; step < ranks; ++step) {
    const std::size_t coming = (owner + ranks - 1) % ranks;
    ring.start(block, bytes_of(coming));
    use(owner, block);
    block = ring.finish();
    owner = coming;
  }
  use(owner, block);
}

/// One trip of every rank's block round the ring, and what a rank does before, during and after it.
struct ring_trip {
  function_ref<std::size_t(std::size_t)> bytes_of;  ///< the size of a rank's block
  std::span<const std::byte> own;
  function_ref<void()> prepare;
  block_hook use;
  function_ref<void()> conclude;
};

/// Collective. What a step throws is thrown on every rank, once the blocks have come to rest.
template <rotation_policy Comm>
void make_trip(const mpi::communicator& group, const ring_trip& trip) {
  using rotation = typename Comm::rotation;
  rotation_pattern pattern{group, 0, group.next_tag(), lasting_ring_room()};
  for (std::size_t r = 0; r < group.size(); ++r)
    pattern.largest_block = std::max(pattern.largest_block, trip.bytes_of(r));
  constexpr bool collective = std::constructible_from<rotation, rotation_pattern, collective_setup>;
  std::optional<rotation> ring;
  group.agree([&] {
    trip.prepare();
    if constexpr (!collective) ring.emplace(pattern);
  });
  if constexpr (collective) ring.emplace(pattern, collective_setup{});

  held_failure failure;
  const auto use_or_pass = [&](std::size_t owner, std::span<const std::byte> block) {
    if (!failure) failure.attempt([&] { trip.use(owner, block); });
  };
  {
    const computing timer(group.counters());
    go_round(*ring, group, trip.bytes_of, trip.own, use_or_pass);
  }
  group.agree([&] { failure ? failure.rethrow() : trip.conclude(); });
}

}  // namespace lacuna::inline LACUNA_ABI::detail
