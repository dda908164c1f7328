// A vector that is split among ranks.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <lacuna/mpi/delivery.hpp>
#include <lacuna/mpi/distributed_span.hpp>
#include <lacuna/mpi/gather.hpp>
#include <lacuna/mpi/send.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Each rank holds the elements that a partition gives it. `axpy`, `dot`, `norm2` and the other vector
/// kernels take it as they take a `std::vector`. It holds no MPI handle, so any number may be alive.
template <number T>
class distributed_vector {
 public:
  using value_type = T;

  /// Not collective.
  explicit distributed_vector(partition owners, const T& value = T(0))
      : owners_(std::move(owners)), values_(owners_.size() + 1, value) {}

  /// A copy of a sub-vector.
  template <class Element>
  explicit distributed_vector(const distributed_span<Element>& some) : distributed_vector(some.space()) {
    std::ranges::copy(some.local(), values_.begin());
  }

  /// This rank's elements, and the global index of the first.
  [[nodiscard]] std::span<T> local() { return {values_.data(), local_size()}; }
  [[nodiscard]] std::span<const T> local() const { return {values_.data(), local_size()}; }
  [[nodiscard]] std::size_t first() const { return owners_.first(); }

  /// The length over all ranks.
  [[nodiscard]] std::size_t size() const { return owners_.global_size(); }
  [[nodiscard]] const partition& space() const { return owners_; }
  [[nodiscard]] vector_origin origin() const { return {values_.data(), {0, size()}}; }

  /// Sets each of this rank's elements to `value_at(global index)`.
  template <std::invocable<std::size_t> ValueAt>
  void generate(ValueAt value_at) {
    std::size_t index = first();
    for (T& value : local()) value = value_at(index++);
  }

  /// A view of the global indices `some`.
  [[nodiscard]] distributed_span<T> sub(index_range some) & { return {owners_, values_.data(), some}; }
  [[nodiscard]] distributed_span<const T> sub(index_range some) const& {
    return {owners_, values_.data(), some};
  }
  void sub(index_range some) && = delete;

  /// Collective: the elements at any global indices. Each rank asks for its own list.
  template <index_list Indices = detail::listed_indices>
  [[nodiscard]] std::vector<T> values_at(const Indices& indices) const {
    return detail::ask<T, std::size_t>(
        owners_.group(), agreed(indices), [&](std::size_t i) { return owners_.checked_owner_of(i); },
        [&](std::size_t i) { return values_[i - first()]; });
  }

  /// Collective: adds to, or sets, the elements at any global indices, in rank order.
  template <index_list Indices = detail::listed_indices>
  void add(const Indices& indices, detail::block_values<T> values) {
    for (const element& e : sent_to_owners(agreed(indices), values)) values_[e.place] += e.value;
  }
  template <index_list Indices = detail::listed_indices>
  void insert(const Indices& indices, detail::block_values<T> values) {
    for (const element& e : sent_to_owners(agreed(indices), values)) values_[e.place] = e.value;
  }

  /// Collective: the same vector, split in another way.
  [[nodiscard]] distributed_vector redistributed(const partition& to) const {
    distributed_vector moved(to.sub({}));
    detail::redistribute<T>(owners_, local(), to, [&] { return (moved = distributed_vector(to)).local(); });
    return moved;
  }

  /// Collective: the whole vector on `root`, and an empty one elsewhere.
  [[nodiscard]] std::vector<T> gather(std::size_t root = 0) const {
    return detail::gather<T>(owners_, local(), root);
  }

  /// Collective: takes its values from the whole vector that `root` passes.
  void scatter(std::span<const T> whole, std::size_t root = 0) {
    detail::scatter<T>(whole, root, owners_, local());
  }

  /// Between two ranks: sends this rank's elements, or replaces them with equally many that another sends.
  mpi::pending_send send(std::size_t to) const { return mpi::send(owners_.group(), *this, to); }
  void receive(std::size_t from) {
    const std::vector<T> sent = mpi::receive<T>(owners_.group(), from);
    if (sent.size() != local_size())
      detail::fail<argument_error>("rank ", from, " sent ", sent.size(), " elements to a rank that holds ",
                                   local_size());
    std::ranges::copy(sent, values_.begin());
  }

  friend void swap(distributed_vector& a, distributed_vector& b) noexcept {
    std::swap(a.owners_, b.owners_);
    a.values_.swap(b.values_);
  }

 private:
  struct element {
    std::size_t place;
    T value;
  };

  [[nodiscard]] std::size_t local_size() const { return values_.empty() ? 0 : values_.size() - 1; }

  template <index_list Indices>
  [[nodiscard]] std::vector<std::size_t> agreed(const Indices& indices) const {
    owners_.require_agreed("elements");
    std::vector<std::size_t> all;
    owners_.agree([&] { all = detail::as_indices(indices); });
    return all;
  }

  [[nodiscard]] buffer<element> sent_to_owners(std::span<const std::size_t> indices,
                                               std::span<const T> values) const {
    return detail::deliver_joined<element>(owners_.group(), [&](detail::by_rank<element>& out) {
      if (indices.size() != values.size())
        detail::fail<argument_error>(indices.size(), " indices were given ", values.size(), " values");
      for (std::size_t k = 0; k < indices.size(); ++k) {
        const std::size_t owner = owners_.checked_owner_of(indices[k]);
        out[owner].push_back({indices[k] - owners_.owned_by(owner).first, values[k]});
      }
    });
  }

  partition owners_;
  buffer<T> values_;  // and one more, so that the vector has an address of its own on an empty rank too
};

}  // namespace lacuna::inline LACUNA_ABI
