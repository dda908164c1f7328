// A group of ranks, and the collective steps that everything else is built on.
#pragma once

#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/mpi/contexts.hpp>
#include <lacuna/mpi/failure.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A value that can travel as its bytes.
template <class T>
concept sendable = std::is_trivially_copyable_v<T>;

}  // namespace detail

namespace mpi {

/// The ranks of an MPI communicator, which stays the user's. The library talks on a duplicate, so the
/// user's receives never see its messages. Copies are cheap and hold no handles of their own.
///
/// Unless marked local, every member is collective: all ranks call it, in the same order.
class communicator {
 public:
  explicit communicator(MPI_Comm users) : context_(detail::contexts::of(users)) {}

  /// Local.
  [[nodiscard]] std::size_t rank() const { return context_->rank; }
  [[nodiscard]] std::size_t size() const { return context_->size; }
  [[nodiscard]] MPI_Comm handle() const { return context_->comm; }
  friend bool operator==(const communicator&, const communicator&) = default;

  /// Local: whether ranks outnumber cores somewhere, so that waits yield the core and do not spin.
  [[nodiscard]] bool is_crowded() const { return context_->crowded; }

  /// Local: what this rank has sent, and how long it has waited and computed, on this communicator.
  [[nodiscard]] mpi::counters& counters() const { return context_->counted; }

  /// A tag for one plan's messages. They come round again, below `one_off_tag`.
  [[nodiscard]] int next_tag() const { return static_cast<int>(context_->tags++ % one_off_tag); }

  /// For messages that have arrived when the collective call that sends them returns.
  static constexpr int one_off_tag = 32'766;

  /// Local: waits for all of `requests`.
  void wait(std::span<MPI_Request> requests) const { context_->wait(requests); }

  /// Runs a collective call, given in both its forms and without its communicator and request.
  template <class Blocking, class Starting, class... Arguments>
  void run(Blocking blocking, Starting starting, Arguments... arguments) const {
    context_->run(blocking, starting, arguments..., handle());
  }

  void barrier() const { run(MPI_Barrier, MPI_Ibarrier); }

  /// Gives every rank the `values` of `root`. All must pass the same number of them.
  template <detail::sendable T>
  void broadcast(std::span<T> values, std::size_t root = 0) const {
    const auto bytes = std::as_writable_bytes(values);
    detail::for_each_piece({0, bytes.size()}, longest_message, [&](index_range part) {
      run(MPI_Bcast, MPI_Ibcast, bytes.data() + part.first, detail::mpi_int(part.size()), MPI_BYTE,
          detail::mpi_int(root));
    });
  }

  /// Every rank's `values`, rank after rank. All must pass the same number of them.
  template <detail::sendable T>
  [[nodiscard]] std::vector<T> all_gather(std::span<const T> values) const {
    std::vector<T> all(values.size() * size());
    const int bytes = detail::mpi_int(values.size_bytes());
    run(MPI_Allgather, MPI_Iallgather, values.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE);
    return all;
  }

  /// Sends `to[r]` to each rank r, and returns what each sent here.
  [[nodiscard]] std::vector<std::size_t> all_to_all(const std::vector<std::size_t>& to) const {
    std::vector<std::size_t> from(size());
    run(MPI_Alltoall, MPI_Ialltoall, to.data(), 1, MPI_UINT64_T, from.data(), 1, MPI_UINT64_T);
    return from;
  }

  /// Replaces each value with its sum over the ranks.
  template <detail::sendable T>
  void sum(std::span<T> values) const {
    if constexpr (complex_number<T>) {
      sum(std::span(reinterpret_cast<real_t<T>*>(values.data()), 2 * values.size()));
    } else if constexpr (detail::mpi_arithmetic<T>) {
      all_reduce(values, MPI_SUM);
    } else {
      fold<T>(values, [](const T& a, const T& b) -> T { return a + b; });
    }
  }

  /// Replaces each value with its largest over the ranks, or with NaN if it is that on any.
  template <detail::sendable T>
  void max(std::span<T> values) const {
    if constexpr (std::same_as<T, std::size_t>) {
      all_reduce(values, MPI_MAX);
    } else if constexpr (std::floating_point<T>) {
      // MPI does not say what MPI_MAX makes of a NaN.
      detail::for_each_piece({0, values.size()}, batch, [&](index_range some) {
        std::array<T, 2 * batch> sizes_and_nans{};
        for (std::size_t k = 0; k < some.size(); ++k) {
          const T value = values[some.first + k];
          sizes_and_nans[std::isnan(value) ? 2 * k + 1 : 2 * k] = std::isnan(value) ? T(1) : value;
        }
        all_reduce(std::span<T>(sizes_and_nans).first(2 * some.size()), MPI_MAX);
        for (std::size_t k = 0; k < some.size(); ++k) {
          values[some.first + k] =
              sizes_and_nans[2 * k + 1] == 0 ? sizes_and_nans[2 * k] : std::numeric_limits<T>::quiet_NaN();
        }
      });
    } else {
      fold<T>(values, detail::larger<T>);
    }
  }

  /// Runs `step`, which must not communicate. If it throws on any rank, every rank throws the lowest such
  /// rank's exception as a `lacuna::error`, and the communicator stays usable.
  void agree(function_ref<void()> step) const {
    std::string failure = detail::packed_failure(step);
    std::array<std::size_t, 2> lowest_and_spared{failure.empty() ? 0 : size() - rank(),
                                                 failure.empty() ? 1U : 0U};
    max(std::span<std::size_t>(lowest_and_spared));
    if (lowest_and_spared[0] == 0) return;
    const std::size_t finder = size() - lowest_and_spared[0];
    std::size_t length = failure.size();
    broadcast(std::span(&length, 1), finder);
    failure.resize(length);
    broadcast(std::span<char>(failure), finder);
    detail::throw_packed(lowest_and_spared[1] == 0 ? failure
                                                   : detail::text(failure, " (found by rank ", finder, ")"));
  }

  /// Throws on every rank unless all pass the same `value`. `what` names it.
  void require_same_everywhere(std::size_t value, std::string_view what) const {
    const auto [least, most] = extremes(value);
    if (least != most) {
      detail::fail<argument_error>("the ranks disagree on ", what, ": some have ",
                                   static_cast<std::ptrdiff_t>(least), " and some ",
                                   static_cast<std::ptrdiff_t>(most));
    }
  }
  void require_same_everywhere(std::string_view value, std::string_view what) const {
    const auto [least, most] = extremes(std::hash<std::string_view>{}(value));
    if (least != most) detail::fail<argument_error>("the ranks disagree on ", what);
  }

  void require_same_everywhere(const std::vector<std::size_t>& values, std::string_view what) const {
    require_same_everywhere(
        std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(std::size_t)),
        what);
  }

  /// Local: throws unless `rank` is one of the group's. `role` names it.
  void require_rank(std::size_t rank, std::string_view role) const {
    if (rank >= size()) {
      detail::fail<argument_error>("there is no rank ", static_cast<std::ptrdiff_t>(rank), " among ", size(),
                                   " to be ", role);
    }
  }

  /// Throws on every rank unless all name the same one of them.
  void require_root(std::size_t root) const {
    require_same_everywhere(root, "the root");
    require_rank(root, "the root");
  }

  /// Local: the handles and buffers behind it, for the library's own policies.
  [[nodiscard]] detail::context& context() const { return *context_; }

  /// Longer transfers are cut into messages of this many bytes, as MPI counts in `int`.
  static constexpr std::size_t longest_message = std::size_t{1} << 30U;

 private:
  // The values that go into one reduction which needs room beside them.
  static constexpr std::size_t batch = 8;

  [[nodiscard]] std::pair<std::size_t, std::size_t> extremes(std::size_t value) const {
    std::array flipped_and_plain{~value, value};
    max(std::span<std::size_t>(flipped_and_plain));
    return {~flipped_and_plain[0], flipped_and_plain[1]};
  }

  template <detail::mpi_arithmetic T>
  void all_reduce(std::span<T> values, MPI_Op operation) const {
    if (size() == 1) return;
    run(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, values.data(), detail::mpi_int(values.size()),
        detail::mpi_type<T>(), operation);
  }

  // For a user's own number type.
  template <class T>
  void fold(std::span<T> values, T (*join)(const T&, const T&)) const {
    std::vector<std::byte>& all = context_->scratch;
    all.resize(size() * batch * sizeof(T));
    detail::for_each_piece({0, values.size()}, batch, [&](index_range some) {
      const int bytes = detail::mpi_int(some.size() * sizeof(T));
      run(MPI_Allgather, MPI_Iallgather, &values[some.first], bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE);
      for (std::size_t k = 0; k < size() * some.size(); ++k) {
        T next = values[0];
        std::memcpy(static_cast<void*>(&next), &all[k * sizeof(T)], sizeof(T));
        T& value = values[some.first + k % some.size()];
        value = k < some.size() ? next : join(value, next);
      }
    });
  }

  std::shared_ptr<detail::context> context_;
};

}  // namespace mpi
}  // namespace lacuna::inline LACUNA_ABI
