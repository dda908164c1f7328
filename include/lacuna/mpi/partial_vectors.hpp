// The messages of a dense matrix-vector product, in which every rank has a part in every element.
#pragma once

#include <algorithm>
#include <span>

#include <lacuna/core/product.hpp>
#include <lacuna/mpi/messages.hpp>
#include <lacuna/mpi/partition.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A vector of full length on each rank, and the ways between it and one that is split among `owners`.
template <number T>
class partial_vectors {
 public:
  explicit partial_vectors(const partition& owners)
      : owners_(owners),
        whole_(owners.global_size()),
        pieces_(owners.size() * owners.group().size()),
        post_(owners.group(), mpi::communicator::one_off_tag) {}

  [[nodiscard]] T* whole() { return whole_.data(); }

  /// Collective: adds up the ranks' whole vectors in rank order, and finishes `p` with this rank's sums.
  void sum_into(const product<T>& p) {
    const std::size_t size = owners_.size();
    swap_with_all([&](std::size_t to) { return slice_of(to); },
                  [&](std::size_t from) { return std::span(pieces_).subspan(from * size, size); });
    std::ranges::copy(slice_of(owners_.group().rank()), pieces_.data() + owners_.group().rank() * size);
    for_each_lanes<T>({0, size}, [p, size, ranks = owners_.group().size(),
                                  pieces = pieces_.data()]<std::size_t N>(lanes<N> i) {
      pack<T, N> sum{};
      for (std::size_t r = 0; r < ranks; ++r) sum = sum + pack<T, N>::load(pieces + r * size + i.first);
      p.set(i.first, sum);
    });
  }

  /// Collective: the whole of a vector, of which this rank has the elements `own`.
  const T* collect(const T* own) {
    const std::span<T> mine = slice_of(owners_.group().rank());
    std::copy_n(own, mine.size(), mine.begin());
    swap_with_all([&](std::size_t /*to*/) { return mine; }, [&](std::size_t from) { return slice_of(from); });
    return whole_.data();
  }

 private:
  using place = function_ref<std::span<T>(std::size_t rank)>;

  std::span<T> slice_of(std::size_t rank) {
    return std::span(whole_).subspan(owners_.owned_by(rank).first, owners_.owned_by(rank).size());
  }

  // Each rank starts with the next, or all would write to rank 0 at once.
  void swap_with_all(place leaving, place arriving) {
    const std::size_t rank = owners_.group().rank();
    const std::size_t ranks = owners_.group().size();
    for (std::size_t step = 1; step < ranks; ++step) {
      const std::size_t from = (rank + ranks - step) % ranks;
      post_.receive(std::as_writable_bytes(arriving(from)), from);
      post_.send(std::as_bytes(leaving((rank + step) % ranks)), (rank + step) % ranks);
    }
    post_.run_once();
  }

  partition owners_;
  buffer<T> whole_;
  buffer<T> pieces_;  // this rank's slice of every rank's whole
  mpi::messages post_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
