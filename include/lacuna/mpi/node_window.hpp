// Inboxes in the memory that the ranks of a node share.
#pragma once

#include <atomic>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include <lacuna/mpi/window.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A rank's part of a shared window: how far it has come, and then two slots that the rounds alternate
/// between. Another rank can thus write straight into one while this still multiplies by the other.
struct alignas(cache_line) shared_inbox {
  std::atomic<std::size_t> started{0};    ///< the rounds that it has started
  std::atomic<std::size_t> passed_on{0};  ///< in a ring, the blocks that it has handed to the next rank
  alignas(cache_line) std::size_t stride = 0;

  static std::size_t size_for(std::size_t slot_bytes) {
    return cache_line + sizeof(shared_inbox) + 2 * round_up(slot_bytes, cache_line);
  }

  /// Mappings start on a page, so every process finds the same place.
  static void* place_in(void* part) {
    return static_cast<std::byte*>(part) + -reinterpret_cast<std::uintptr_t>(part) % cache_line;
  }

  std::byte* slot(std::size_t round) { return reinterpret_cast<std::byte*>(this + 1) + round % 2 * stride; }
};

/// An inbox for each rank. Each `ranks_together` consecutive ranks of a node can reach one another's.
class node_window {
 public:
  /// Collective. No rank leaves it before all of its node have cleared their inbox.
  node_window(const mpi::communicator& group, int tag, std::size_t slot_bytes, std::size_t ranks_together)
      : group_(group),
        tag_(tag),
        window_(borrow_window(group, shared_inbox::size_for(slot_bytes), true)),
        own_(new(shared_inbox::place_in(window_->memory.data()))
                 shared_inbox{.stride = round_up(slot_bytes, cache_line)}) {
    MPI_Comm node = group.context().node();
    std::vector<std::size_t> members(ask_mpi(MPI_Comm_size, node));
    const std::size_t rank = group.rank();
    group.context().run(MPI_Allgather, MPI_Iallgather, &rank, 1, MPI_UINT64_T, members.data(), 1,
                        MPI_UINT64_T, node);
    first_ = ask_mpi(MPI_Comm_rank, node) / ranks_together * ranks_together;
    team_.assign(&members[first_], &members[first_] + std::min(ranks_together, members.size() - first_));
  }

  [[nodiscard]] shared_inbox& own() const { return *own_; }

  /// Null for a rank that only messages reach.
  [[nodiscard]] shared_inbox* inbox_of(std::size_t rank) const {
    const auto member = std::ranges::lower_bound(team_, rank);
    if (member == team_.end() || *member != rank) return nullptr;
    MPI_Aint size = 0;
    int unit = 0;
    void* part = nullptr;
    check_mpi(MPI_Win_shared_query(window_->window,
                                   mpi_int(first_ + static_cast<std::size_t>(member - team_.begin())), &size,
                                   &unit, &part));
    return static_cast<shared_inbox*>(shared_inbox::place_in(part));
  }

  /// Waits until another rank's counter has reached `round`.
  void await(const std::atomic<std::size_t>& counter, std::size_t round) const {
    const auto is_there = [&] { return counter.load(std::memory_order_acquire) >= round; };
    if (is_there()) return;
    const waiting timer(group_.counters());
    for (unsigned tries = 1; !is_there(); ++tries) {
      if (!group_.is_crowded() && tries % 4096 != 0) continue;
      // The other rank may be held up by a message that MPI moves only while this one calls it.
      int found = 0;
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag_, group_.handle(), &found, MPI_STATUS_IGNORE));
      if (group_.is_crowded()) std::this_thread::yield();
    }
  }

 private:
  mpi::communicator group_;
  int tag_;
  std::shared_ptr<const pooled_handle> window_;
  shared_inbox* own_;
  std::vector<std::size_t> team_;  // the ranks within reach
  std::size_t first_ = 0;          // the place of the first of them on the node
};

}  // namespace lacuna::inline LACUNA_ABI::detail
