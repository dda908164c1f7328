// What communication has cost.
#pragma once

#include <cstddef>

#include <lacuna/mpi/api.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace mpi {

/// One rank's totals. Assign `{}` to start again, or subtract an earlier copy.
struct counters {
  /// The messages that this rank sent and their bytes. A one-sided or shared-memory transfer counts as one,
  /// and a slice that a collective call spreads as one for each other rank.
  std::size_t messages = 0;
  std::size_t bytes = 0;
  /// The collective MPI calls that it took part in, such as reductions.
  std::size_t collectives = 0;
  /// The time that it was blocked on messages and collective calls.
  double wait_seconds = 0;
  /// The time in distributed products and triangular solves, apart from their waits.
  double compute_seconds = 0;

  void count_sent(std::size_t message_bytes, std::size_t copies = 1) {
    messages += message_bytes == 0 ? 0 : copies;
    bytes += message_bytes * copies;
  }

  friend counters operator-(const counters& a, const counters& b) {
    return {a.messages - b.messages, a.bytes - b.bytes, a.collectives - b.collectives,
            a.wait_seconds - b.wait_seconds, a.compute_seconds - b.compute_seconds};
  }
};

}  // namespace mpi

namespace detail {

/// Counts its own lifetime as waiting.
class waiting {
 public:
  explicit waiting(mpi::counters& counted) : counted_(&counted) {}
  waiting(const waiting&) = delete;
  waiting& operator=(const waiting&) = delete;
  ~waiting() { counted_->wait_seconds += MPI_Wtime() - start_; }

 private:
  mpi::counters* counted_;
  double start_ = MPI_Wtime();
};

/// Counts its own lifetime as computing, apart from the waits within it.
class computing {
 public:
  explicit computing(mpi::counters& counted) : counted_(&counted) {}
  computing(const computing&) = delete;
  computing& operator=(const computing&) = delete;
  ~computing() { counted_->compute_seconds += MPI_Wtime() - counted_->wait_seconds - start_; }

 private:
  mpi::counters* counted_;
  double start_ = MPI_Wtime() - counted_->wait_seconds;
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
