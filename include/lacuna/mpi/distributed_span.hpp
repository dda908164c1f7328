// A view of consecutive elements of a distributed vector.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include <lacuna/mpi/partition.hpp>

namespace lacuna::inline LACUNA_ABI {

/// What `distributed_vector::sub` returns. Its indices start at 0, and each element stays on its rank.
/// Kernels, products and solvers take it as a vector. The vector must outlive it.
template <class T>
  requires number<std::remove_const_t<T>>
class distributed_span {
 public:
  using value_type = std::remove_const_t<T>;

  /// The elements `some` of a vector on `whole`, whose local ones start at `elements`.
  distributed_span(const partition& whole, T* elements, index_range some)
      : owners_(whole.sub(some)),
        origin_{elements, some},
        values_(elements + std::clamp(some.first, whole.first(), whole.owned().last) - whole.first(),
                owners_.size()) {}

  [[nodiscard]] std::span<T> local() const { return values_; }
  [[nodiscard]] std::size_t first() const { return owners_.first(); }
  [[nodiscard]] std::size_t size() const { return owners_.global_size(); }
  [[nodiscard]] const partition& space() const { return owners_; }
  [[nodiscard]] vector_origin origin() const { return origin_; }

 private:
  partition owners_;
  vector_origin origin_;
  std::span<T> values_;
};

}  // namespace lacuna::inline LACUNA_ABI
