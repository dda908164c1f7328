// Point-to-point messages of any length.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <lacuna/core/buffer.hpp>
#include <lacuna/mpi/communicator.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace mpi {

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
    return *this;
  }
  ~messages() {
    if (detail::mpi_is_running()) clear();
  }

  void send(std::span<const std::byte> bytes, std::size_t to) { add(MPI_Send_init, bytes, to); }
  void receive(std::span<std::byte> bytes, std::size_t from) { add(MPI_Recv_init, bytes, from); }

  /// Starts them in the order that they were described, which `MPI_Startall` does not promise.
  void start() {
    for (MPI_Request& request : requests_) detail::check_mpi(MPI_Start(&request));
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
  }

 private:
  template <class Describe, class Byte>
  void add(Describe describe, std::span<Byte> bytes, std::size_t peer) {
    detail::for_each_piece({0, bytes.size()}, communicator::longest_message, [&](index_range part) {
      detail::check_mpi(describe(bytes.data() + part.first, detail::mpi_int(part.size()), MPI_BYTE,
                                 detail::mpi_int(peer), tag_, group_.handle(),
                                 &requests_.emplace_back(MPI_REQUEST_NULL)));
    });
  }

  communicator group_;
  int tag_;
  std::vector<MPI_Request> requests_;
};

}  // namespace mpi

namespace detail {

/// Collective: sends `outgoing[r]` to each rank r, and returns what each rank sent here.
template <sendable Item>
std::vector<buffer<Item>> deliver(const mpi::communicator& group, const std::vector<buffer<Item>>& outgoing) {
  std::vector<std::size_t> counts;
  counts.reserve(group.size());
  for (const auto& items : outgoing) counts.push_back(items.size());
  counts = group.all_to_all(counts);
  std::vector<buffer<Item>> incoming(group.size());
  mpi::messages post(group, group.next_tag());
  group.agree([&] {
    for (std::size_t r = 0; r < group.size(); ++r) {
      incoming[r].resize(counts[r]);
      post.receive(std::as_writable_bytes(std::span(incoming[r])), r);
    }
    for (std::size_t r = 0; r < group.size(); ++r) post.send(std::as_bytes(std::span(outgoing[r])), r);
  });
  post.run_once();
  return incoming;
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
