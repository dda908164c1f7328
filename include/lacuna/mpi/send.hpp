// A vector from one rank to another.
#pragma once

#include <span>
#include <vector>

#include <lacuna/mpi/messages.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// No plan uses it, so a vector that is on its way cannot be mistaken for ghosts.
inline constexpr int vector_tag = mpi::communicator::one_off_tag + 1;

}  // namespace detail

namespace mpi {

/// A send that is under way. Its values must not change until it is destroyed, which waits for it. So
/// `send(...);` blocks, and `auto sent = send(...);` lets two ranks swap vectors, or a rank send to itself.
class pending_send {
 public:
  pending_send(const communicator& group, std::span<const std::byte> bytes, std::size_t to)
      : length_(bytes.size()), post_(group, detail::vector_tag) {
    group.require_rank(to, "the receiver");
    post_.send(std::as_bytes(std::span(&length_, 1)), to);
    post_.send(bytes, to);
    post_.start();
  }
  pending_send(const pending_send&) = delete;
  pending_send& operator=(const pending_send&) = delete;

  ~pending_send() noexcept(false) {
    if (detail::mpi_is_running()) post_.finish();
  }

 private:
  std::size_t length_;
  messages post_;
};

/// Sends the elements of a vector that this rank holds. Only the two ranks take part.
template <any_vector V>
  requires detail::sendable<element_t<V>>
pending_send send(const communicator& group, const V& values, std::size_t to) {
  return {group, std::as_bytes(local_part(values)), to};
}

/// The next vector that `from` sends here, of whatever length.
template <number T>
  requires detail::sendable<T>
std::vector<T> receive(const communicator& group, std::size_t from) {
  group.require_rank(from, "the sender");
  std::size_t bytes = 0;
  receive_bytes(group, std::as_writable_bytes(std::span(&bytes, 1)), from, detail::vector_tag);
  std::vector<T> values(detail::divide_up(bytes, sizeof(T)));
  receive_bytes(group, std::as_writable_bytes(std::span(values)).first(bytes), from, detail::vector_tag);
  if (bytes % sizeof(T) != 0)
    detail::fail<argument_error>("rank ", from, " sent a vector of another number type");
  return values;
}

}  // namespace mpi
}  // namespace lacuna::inline LACUNA_ABI
