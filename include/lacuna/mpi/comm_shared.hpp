// Communication through the memory that the ranks of a node share.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <lacuna/mpi/comm_overlap.hpp>
#include <lacuna/mpi/node_window.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

class shared_exchange {
  using peer = exchange_pattern::peer;

 public:
  shared_exchange(exchange_pattern pattern, std::size_t ranks_together)
      : pattern_(std::move(pattern)),
        ghost_bytes_(pattern_.bytes_of(pattern_.sources)),
        window_(pattern_.group(), pattern_.tag, ghost_bytes_, ranks_together) {
    pattern_.group().agree([&] {
      const auto sort_out = [&](std::vector<peer>& all, std::vector<near_peer>& near,
                                std::vector<peer>& far) {
        for (peer& one : all) {
          shared_inbox* const inbox = window_.inbox_of(one.rank);
          inbox != nullptr ? near.push_back({std::move(one), inbox}) : far.push_back(std::move(one));
        }
      };
      std::vector<peer> far_sources;
      sort_out(pattern_.sources, near_sources_, far_sources);
      sort_out(pattern_.readers, near_readers_, far_readers_);
      packed_.resize(pattern_.bytes_of(far_readers_));
      for (std::size_t round = 0; round < 2; ++round)
        posts_.push_back(pairwise_messages(pattern_, far_sources, window_.own().slot(round), far_readers_,
                                           packed_.data()));
    });
  }

  void start(std::span<const std::byte> slice) {
    pattern_.pack(far_readers_, slice.data(), packed_.data());
    posts_[++round_ % 2].start();
    for (const near_peer& reader : near_readers_) {
      // Once it has started the round before, it is done with the ghosts of the one before that.
      window_.await(reader.inbox->started, round_ - 1);
      pattern_.pack(reader, slice.data(), pattern_.place_of(reader, reader.inbox->slot(round_)).data());
      pattern_.group().counters().count_sent(pattern_.bytes_of(reader));
    }
    window_.own().started.store(round_, std::memory_order_release);
  }

  std::span<const std::byte> finish() {
    posts_[round_ % 2].finish();
    for (const near_peer& source : near_sources_) window_.await(source.inbox->started, round_);
    return {window_.own().slot(round_), ghost_bytes_};
  }

 private:
  struct near_peer : peer {
    shared_inbox* inbox;
  };

  exchange_pattern pattern_;  // its peers have moved to the lists below
  std::size_t ghost_bytes_;
  node_window window_;
  std::vector<near_peer> near_sources_;
  std::vector<near_peer> near_readers_;
  std::vector<peer> far_readers_;
  buffer<std::byte> packed_;
  std::vector<mpi::messages> posts_;  // for even and odd rounds
  std::size_t round_ = 0;
};

/// A block is copied straight into the next rank's inbox, or sent there if that is out of reach.
class shared_rotation {
 public:
  shared_rotation(const rotation_pattern& pattern, std::size_t ranks_together)
      : pattern_(pattern),
        window_(pattern.group, pattern.tag, pattern.largest_block, ranks_together),
        next_(window_.inbox_of(pattern.next())),
        previous_(window_.inbox_of(pattern.previous())),
        post_(pattern.group, pattern.tag) {}

  void start(std::span<const std::byte> block, std::size_t incoming) {
    arriving_ = {window_.own().slot(++round_), incoming};
    window_.own().started.store(round_, std::memory_order_release);
    if (previous_ == nullptr) post_.receive(arriving_, pattern_.previous());
    if (next_ == nullptr) post_.send(block, pattern_.next());
    post_.start();
    if (next_ == nullptr) return;
    // Once it has started this round, it is done with the block of the round before the last.
    window_.await(next_->started, round_);
    std::copy_n(block.data(), block.size(), next_->slot(round_));
    pattern_.group.counters().count_sent(block.size());
    window_.own().passed_on.store(round_, std::memory_order_release);
  }

  std::span<const std::byte> finish() {
    post_.finish();
    post_.clear();
    if (previous_ != nullptr) window_.await(previous_->passed_on, round_);
    return arriving_;
  }

 private:
  rotation_pattern pattern_;
  node_window window_;
  shared_inbox* next_;
  shared_inbox* previous_;
  mpi::messages post_;
  std::span<std::byte> arriving_;
  std::size_t round_ = 0;
};

}  // namespace detail

namespace comm {

/// The ranks of a node pass the needed elements through a shared-memory window, and send messages to other
/// nodes. With a limit, only each `RanksTogether` consecutive ranks of a node share, such as those of a
/// socket.
template <std::size_t RanksTogether = SIZE_MAX>
  requires(RanksTogether > 0)
struct basic_shared : detail::variant_of<detail::shared_exchange, RanksTogether> {
  using rotation = detail::rotation_of<detail::shared_rotation, RanksTogether>;
};

using shared = basic_shared<>;

}  // namespace comm
}  // namespace lacuna::inline LACUNA_ABI
