// The reduction policies that send their own messages. The other two are in core/reduction.hpp.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include <lacuna/core/reduction.hpp>
#include <lacuna/mpi/messages.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace mpi {

/// One rank's shares of some sums, as a reduction policy sees them: as bytes, whatever their number type.
class partial_sums {
 public:
  template <detail::sendable T>
  partial_sums(std::span<T> values, std::vector<std::byte>& scratch)
      : bytes_(std::as_writable_bytes(values)), add_([](std::span<std::byte> to, const std::byte* more) {
          for (T& sum : std::span(reinterpret_cast<T*>(to.data()), to.size() / sizeof(T))) {
            T term = sum;
            std::memcpy(static_cast<void*>(&term), std::exchange(more, more + sizeof(T)), sizeof(T));
            sum += term;
          }
        }) {
    scratch.resize(bytes_.size());
    spare_ = scratch;
  }

  /// The shares, which the totals are to replace; and room to receive another rank's.
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::span<std::byte> spare() const { return spare_; }

  /// Adds another rank's shares to these.
  void add(std::span<const std::byte> more) const { add_(bytes_, more.data()); }

 private:
  std::span<std::byte> bytes_;
  std::span<std::byte> spare_;
  void (*add_)(std::span<std::byte>, const std::byte*);
};

/// A sum over the ranks that is in flight. The values and the group must outlive it.
class pending_sum {
 public:
  pending_sum() = default;
  pending_sum(const pending_sum&) = delete;
  pending_sum& operator=(const pending_sum&) = delete;

  // MPI cannot cancel a collective, and would write to the values after an exception had freed them.
  ~pending_sum() {
    if (request_ != MPI_REQUEST_NULL) MPI_Wait(&request_, MPI_STATUS_IGNORE);
  }

  /// Collective.
  template <number T>
  void start(const communicator& group, std::span<T> values) {
    if (group.size() == 1) return;
    group_ = &group;
    ++group.counters().collectives;
    detail::check_mpi(MPI_Iallreduce(MPI_IN_PLACE, values.data(),
                                     detail::mpi_int(values.size_bytes() / sizeof(real_t<T>)),
                                     detail::mpi_type<real_t<T>>(), MPI_SUM, group.handle(), &request_));
  }

  void wait() {
    if (request_ != MPI_REQUEST_NULL) group_->wait({&request_, 1});
  }

 private:
  const communicator* group_ = nullptr;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace mpi

namespace reduce {

/// Rank 0 receives every share, adds them in rank order and broadcasts the total.
struct master {
  static void sum(const mpi::communicator& group, const mpi::partial_sums& values) {
    constexpr int tag = mpi::communicator::one_off_tag;
    if (group.rank() != 0) send_bytes(group, values.bytes(), 0, tag);
    for (std::size_t r = 1; group.rank() == 0 && r < group.size(); ++r) {
      receive_bytes(group, values.spare(), r, tag);
      values.add(values.spare());
    }
    group.broadcast(values.bytes());
  }
};

/// A running sum passes from rank 0 to the last, and the total then passes on round the ring.
struct ring {
  static void sum(const mpi::communicator& group, const mpi::partial_sums& values) {
    constexpr int tag = mpi::communicator::one_off_tag;
    const std::size_t rank = group.rank();
    const std::size_t last = group.size() - 1;
    if (last == 0) return;
    if (rank != 0) {
      receive_bytes(group, values.spare(), rank - 1, tag);
      values.add(values.spare());
    }
    send_bytes(group, values.bytes(), rank == last ? 0 : rank + 1, tag);
    if (rank == last) return;
    receive_bytes(group, values.bytes(), rank == 0 ? last : rank - 1, tag);
    if (rank + 1 != last) send_bytes(group, values.bytes(), rank + 1, tag);
  }
};

}  // namespace reduce
}  // namespace lacuna::inline LACUNA_ABI
