// A vector that is split among ranks.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <lacuna/mpi/gather.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Each rank holds the elements that a partition gives it. `axpy`, `dot`, `norm2` and the other vector
/// kernels take it as they take a `std::vector`. It holds no MPI handle, so any number may be alive.
template <number T>
class distributed_vector {
 public:
  using value_type = T;

  /// Not collective.
  explicit distributed_vector(partition owners, const T& value = T(0))
      : owners_(std::move(owners)), values_(owners_.size(), value) {}

  /// This rank's elements, and the global index of the first.
  [[nodiscard]] std::span<T> local() { return values_; }
  [[nodiscard]] std::span<const T> local() const { return values_; }
  [[nodiscard]] std::size_t first() const { return owners_.first(); }

  /// The length over all ranks.
  [[nodiscard]] std::size_t size() const { return owners_.global_size(); }
  [[nodiscard]] const partition& space() const { return owners_; }

  /// Sets each of this rank's elements to `value_at(global index)`.
  template <std::invocable<std::size_t> ValueAt>
  void generate(ValueAt value_at) {
    for (std::size_t i = 0, start = first(); i < values_.size(); ++i) values_[i] = value_at(start + i);
  }

  /// Collective: the whole vector on `root`, and an empty one elsewhere.
  [[nodiscard]] std::vector<T> gather(std::size_t root = 0) const {
    return detail::rooted_transfer<T>(owners_, 1, root).gather(values_);
  }

  /// Collective: takes its values from the whole vector that `root` passes.
  void scatter(std::span<const T> whole, std::size_t root = 0) {
    detail::rooted_transfer<T>(owners_, 1, root).scatter(whole, values_);
  }

  friend void swap(distributed_vector& a, distributed_vector& b) noexcept {
    std::swap(a.owners_, b.owners_);
    a.values_.swap(b.values_);
  }

 private:
  partition owners_;
  buffer<T> values_;
};

}  // namespace lacuna::inline LACUNA_ABI
