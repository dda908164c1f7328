// Communication through the memory that the ranks of a node share.
#pragma once

#include <atomic>
#include <memory>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include <lacuna/mpi/comm_overlap.hpp>
#include <lacuna/mpi/window.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A rank's part of a shared window: how many rounds it has started, and then two sets of ghosts that the
/// rounds alternate between. An owner can thus pack straight into a reader's ghosts while that still
/// multiplies by the last ones.
struct alignas(cache_line) shared_inbox {
  std::atomic<std::size_t> started{0};
  alignas(cache_line) std::size_t stride = 0;

  static std::size_t size_for(std::size_t ghost_bytes) {
    return cache_line + sizeof(shared_inbox) + 2 * round_up(ghost_bytes, cache_line);
  }

  /// Mappings start on a page, so every process finds the same place.
  static void* place_in(void* part) {
    return static_cast<std::byte*>(part) + -reinterpret_cast<std::uintptr_t>(part) % cache_line;
  }

  std::byte* ghosts(std::size_t round) { return reinterpret_cast<std::byte*>(this + 1) + round % 2 * stride; }
};

class shared_exchange {
  using peer = exchange_pattern::peer;

 public:
  shared_exchange(exchange_pattern pattern, std::size_t ranks_together)
      : pattern_(std::move(pattern)),
        ghost_bytes_(pattern_.bytes_of(pattern_.sources)),
        window_(borrow_window(pattern_.group(), shared_inbox::size_for(ghost_bytes_), true)),
        own_(new(shared_inbox::place_in(window_->memory.data()))
                 shared_inbox{.stride = round_up(ghost_bytes_, cache_line)}) {
    const mpi::communicator& group = pattern_.group();
    MPI_Comm node = group.context().node();
    std::vector<std::size_t> members(ask_mpi(MPI_Comm_size, node));
    const std::size_t rank = group.rank();
    group.context().run(MPI_Allgather, MPI_Iallgather, &rank, 1, MPI_UINT64_T, members.data(), 1,
                        MPI_UINT64_T, node);
    const std::size_t team = ask_mpi(MPI_Comm_rank, node) / ranks_together;
    // No rank leaves this before all have cleared their inbox.
    group.agree([&] {
      const auto sort_out = [&](std::vector<peer>& all, std::vector<near_peer>& near,
                                std::vector<peer>& far) {
        for (peer& one : all) {
          const auto member = std::ranges::lower_bound(members, one.rank);
          const auto place = static_cast<std::size_t>(member - members.begin());
          const bool is_near =
              member != members.end() && *member == one.rank && place / ranks_together == team;
          is_near ? near.push_back({std::move(one), inbox_of(place)}) : far.push_back(std::move(one));
        }
      };
      std::vector<peer> far_sources;
      sort_out(pattern_.sources, near_sources_, far_sources);
      sort_out(pattern_.readers, near_readers_, far_readers_);
      packed_.resize(pattern_.bytes_of(far_readers_));
      for (std::size_t round = 0; round < 2; ++round)
        posts_.push_back(
            pairwise_messages(pattern_, far_sources, own_->ghosts(round), far_readers_, packed_.data()));
    });
  }

  void start(std::span<const std::byte> slice) {
    pattern_.pack(far_readers_, slice.data(), packed_.data());
    posts_[++round_ % 2].start();
    for (const near_peer& reader : near_readers_) {
      // Once it has started the round before, it is done with the ghosts of the one before that.
      await(*reader.inbox, round_ - 1);
      pattern_.pack(reader, slice.data(), pattern_.place_of(reader, reader.inbox->ghosts(round_)).data());
      pattern_.group().counters().count_sent(pattern_.bytes_of(reader));
    }
    own_->started.store(round_, std::memory_order_release);
  }

  std::span<const std::byte> finish() {
    posts_[round_ % 2].finish();
    for (const near_peer& source : near_sources_) await(*source.inbox, round_);
    return {own_->ghosts(round_), ghost_bytes_};
  }

 private:
  struct near_peer : peer {
    shared_inbox* inbox;
  };

  [[nodiscard]] shared_inbox* inbox_of(std::size_t member) const {
    MPI_Aint size = 0;
    int unit = 0;
    void* part = nullptr;
    check_mpi(MPI_Win_shared_query(window_->window, mpi_int(member), &size, &unit, &part));
    return static_cast<shared_inbox*>(shared_inbox::place_in(part));
  }

  void await(const shared_inbox& other, std::size_t round) const {
    const auto is_there = [&] { return other.started.load(std::memory_order_acquire) >= round; };
    if (is_there()) return;
    const mpi::communicator& group = pattern_.group();
    const waiting timer(group.counters());
    for (unsigned tries = 1; !is_there(); ++tries) {
      if (!group.is_crowded() && tries % 4096 != 0) continue;
      // The other rank may be held up by a message that MPI moves only while this one calls it.
      int found = 0;
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, pattern_.tag, group.handle(), &found, MPI_STATUS_IGNORE));
      if (group.is_crowded()) std::this_thread::yield();
    }
  }

  exchange_pattern pattern_;  // its peers have moved to the lists below
  std::size_t ghost_bytes_;
  std::shared_ptr<const pooled_handle> window_;
  shared_inbox* own_;
  std::vector<near_peer> near_sources_;
  std::vector<near_peer> near_readers_;
  std::vector<peer> far_readers_;
  buffer<std::byte> packed_;
  std::vector<mpi::messages> posts_;  // for even and odd rounds
  std::size_t round_ = 0;
};

}  // namespace detail

namespace comm {

/// The ranks of a node pass the needed elements through a shared-memory window, and send messages to other
/// nodes. With a limit, only each `RanksTogether` consecutive ranks of a node share, such as those of a
/// socket.
template <std::size_t RanksTogether = SIZE_MAX>
  requires(RanksTogether > 0)
struct basic_shared : detail::variant_of<detail::shared_exchange, RanksTogether> {};

using shared = basic_shared<>;

}  // namespace comm
}  // namespace lacuna::inline LACUNA_ABI
