// Point-to-point messages of any length.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <lacuna/mpi/communicator.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Calls `post` as `MPI_Isend` is called, on each piece of `bytes`, with the request that `next()` gives.
template <class Post, class Byte, class Next>
void post_pieces(const mpi::communicator& group, Post post, std::span<Byte> bytes, std::size_t peer, int tag,
                 const Next& next) {
  for_each_piece({0, bytes.size()}, mpi::communicator::longest_message, [&](index_range part) {
    check_mpi(post(bytes.data() + part.first, mpi_int(part.size()), MPI_BYTE, mpi_int(peer), tag,
                   group.handle(), next()));
  });
}

/// The same, one piece at a time and to the end.
template <class Post, class Byte>
void complete_pieces(const mpi::communicator& group, Post post, std::span<Byte> bytes, std::size_t peer,
                     int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  const auto finished = [&] {
    if (request != MPI_REQUEST_NULL) group.wait({&request, 1});
    return &request;
  };
  post_pieces(group, post, bytes, peer, tag, finished);
  finished();
}

}  // namespace detail

namespace mpi {

/// A blocking send and its receive, which must be of the same length. No bytes need no message.
inline void send_bytes(const communicator& group, std::span<const std::byte> bytes, std::size_t to, int tag) {
  group.counters().count_sent(bytes.size());
  detail::complete_pieces(group, MPI_Isend, bytes, to, tag);
}
inline void receive_bytes(const communicator& group, std::span<std::byte> bytes, std::size_t from, int tag) {
  detail::complete_pieces(group, MPI_Irecv, bytes, from, tag);
}

/// Sends and receives that are described once and can then be run any number of times. Their memory must
/// stay where it is. A transfer of no bytes sends nothing.
class messages {
 public:
  messages(communicator group, int tag) : group_(std::move(group)), tag_(tag) {
    requests_.reserve(2);  // so that a ring, which describes each step anew, allocates nothing
  }
  messages(messages&&) = default;
  messages& operator=(messages&& other) noexcept {
    std::swap(group_, other.group_);
    std::swap(tag_, other.tag_);
    std::swap(requests_, other.requests_);
    std::swap(sent_, other.sent_);
    return *this;
  }
  ~messages() {
    if (detail::mpi_is_running()) clear();
  }

  void send(std::span<const std::byte> bytes, std::size_t to) {
    add(MPI_Send_init, bytes, to);
    if (to != group_.rank()) sent_.count_sent(bytes.size());
  }
  void receive(std::span<std::byte> bytes, std::size_t from) { add(MPI_Recv_init, bytes, from); }

  /// Starts them in the order that they were described, which `MPI_Startall` does not promise.
  void start() {
    for (MPI_Request& request : requests_) detail::check_mpi(MPI_Start(&request));
    group_.counters().messages += sent_.messages;
    group_.counters().bytes += sent_.bytes;
  }

  /// Lets MPI work on them for some microseconds. A long message moves only once its receiver has answered
  /// the sender's notice, which MPI does within its own calls alone.
  void nudge() {
    constexpr int most_tries = 100;
    const detail::waiting timer(group_.counters());
    for (int tries = 0, done = 0; tries < most_tries && done == 0; ++tries)
      detail::check_mpi(
          MPI_Testall(detail::mpi_int(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE));
  }

  void finish() { group_.wait(requests_); }

  /// Runs them once, and forgets them.
  void run_once() {
    start();
    finish();
    clear();
  }

  void clear() noexcept {
    for (MPI_Request& request : requests_) {
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
    requests_.clear();
    sent_ = {};
  }

 private:
  template <class Describe, class Byte>
  void add(Describe describe, std::span<Byte> bytes, std::size_t peer) {
    detail::post_pieces(group_, describe, bytes, peer, tag_,
                        [&] { return &requests_.emplace_back(MPI_REQUEST_NULL); });
  }

  communicator group_;
  int tag_;
  std::vector<MPI_Request> requests_;
  counters sent_;  // by one run
};

}  // namespace mpi
}  // namespace lacuna::inline LACUNA_ABI
