// One matrix-vector product, as a kernel sees it.
#pragma once

#include <array>
#include <cstddef>

#include <lacuna/core/function_ref.hpp>
#include <lacuna/core/lanes.hpp>
#include <lacuna/core/streams.hpp>

namespace lacuna::inline LACUNA_ABI {

/// y = alpha A x + beta z. A kernel computes sums of A x and hands them to `set`, which does the rest
/// while they are still in registers. z may be y, and is not read if beta is 0.
template <number T>
class product {
 public:
  product(const T* x, T* y) : x_(x), y_(y) {}
  product(const T& alpha, const T* x, const T& beta, const T* z, T* y)
      : x_(x), y_(y), z_(beta == T(0) ? nullptr : z), alpha_(alpha), beta_(beta), scaled_(alpha != T(1)) {}

  [[nodiscard]] const T* x() const { return x_; }
  [[nodiscard]] T* y() const { return y_; }
  [[nodiscard]] const T& alpha() const { return alpha_; }

  /// Whether the old y is not read.
  [[nodiscard]] bool overwrites() const { return z_ != y_; }

  /// Whether it is just y = A x.
  [[nodiscard]] bool is_plain() const { return !scaled_ && z_ == nullptr; }

  /// The same product, with alpha times `factor`.
  [[nodiscard]] product times(const T& factor) const {
    product scaled = *this;
    scaled.alpha_ = alpha_ * factor;
    scaled.scaled_ = true;
    return scaled;
  }

  /// The same product with another x.
  [[nodiscard]] product with_x(const T* x) const {
    product moved = *this;
    moved.x_ = x;
    return moved;
  }

  /// The same product, for operands that come from memory or else from cache.
  [[nodiscard]] product from_memory(bool far) const {
    product marked = *this;
    marked.far_ = far;
    return marked;
  }
  [[nodiscard]] bool is_from_memory() const { return far_; }

  /// The same product, for which an operator that narrows its ghosts must send them in full.
  [[nodiscard]] product with_full_ghosts() const {
    product marked = *this;
    marked.full_ghosts_ = true;
    return marked;
  }
  [[nodiscard]] bool needs_full_ghosts() const { return full_ghosts_; }

  /// The same product, whose bits must not depend on the number of threads, or else may.
  [[nodiscard]] product reproducibly(bool wanted) const {
    product marked = *this;
    marked.reproducible_ = wanted;
    return marked;
  }
  [[nodiscard]] bool is_reproducible() const { return reproducible_; }

  /// Asks for the `Bytes` that lie `distance` past `at`, unless the operands are in cache anyway.
  template <std::size_t Bytes = detail::cache_line>
  [[gnu::always_inline]] void prefetch(const void* at,
                                       std::size_t distance = detail::matrix_lookahead) const {
    if (far_) detail::prefetch_ahead<Bytes>(at, distance);
  }

  /// The values of y in `N` rows from `row` on, whose elements of A x are `sums`.
  template <std::size_t N>
  [[nodiscard, gnu::always_inline]] pack<T, N> finished(std::size_t row, pack<T, N> sums) const {
    if (scaled_) sums = alpha_ * sums;
    if (z_ == nullptr) return sums;
    prefetch<N * sizeof(T)>(z_ + row, detail::vector_lookahead);
    return sums + beta_ * pack<T, N>::load(z_ + row);
  }

  /// Finishes those rows.
  template <std::size_t N>
  [[gnu::always_inline]] void set(std::size_t row, const pack<T, N>& sums) const {
    finished(row, sums).store(y_ + row);
  }

  /// Finishes one row.
  [[gnu::always_inline]] void set(std::size_t row, const T& sum) const { set(row, pack<T, 1>{sum}); }

  /// Finishes up to `batch` rows, whose elements of A x `write(sums)` stores one after another.
  template <class Write>
  void set_batch(index_range rows, const Write& write) const {
    const bool direct = is_plain();
    std::array<T, batch> sums;
    write(direct ? y_ + rows.first : sums.data());
    if (direct) return;
    detail::for_each_lanes<T>(rows, [p = *this, from = sums.data(), rows]<std::size_t N>(detail::lanes<N> i) {
      p.set(i.first, pack<T, N>::load(from + (i.first - rows.first)));
    });
  }
  static constexpr std::size_t batch = 256;

  /// Finishes `rows` as if they were empty, so that `add` can follow.
  void clear(index_range rows) const {
    detail::for_each_lanes<T>(
        rows, [p = *this]<std::size_t N>(detail::lanes<N> i) { p.set(i.first, pack<T, N>{}); });
  }

  /// Adds a further share of A x to a finished row.
  [[gnu::always_inline]] void add(std::size_t row, const T& sum) const { y_[row] += scale(sum); }

  /// alpha times `value`.
  [[nodiscard, gnu::always_inline]] T scale(const T& value) const {
    return scaled_ ? detail::times(alpha_, value) : value;
  }

 private:
  const T* x_;
  T* y_;
  const T* z_ = nullptr;
  T alpha_ = T(1);
  T beta_ = T(0);
  bool scaled_ = false;
  bool far_ = false;
  bool full_ghosts_ = false;
  bool reproducible_ = false;
};

/// Vector work fused into a product. It is called once for each chunk of rows of y, as soon as they are
/// final and while they are in cache. Calls with the same `part` never run at once, and their order is fixed.
using chunk_hook = function_ref<void(std::size_t part, index_range rows)>;

/// The hook of several products that share one pass over a matrix. `which` is the product's place among them.
using batch_hook = function_ref<void(std::size_t which, std::size_t part, index_range rows)>;

/// Vector work fused into z = M^-1 r. Each hook gets every chunk once, with parts below `parts`: `before`
/// just ahead of the first use of those rows of r or z, and `after` as soon as those of z are final.
struct fused_work {
  chunk_hook before;
  chunk_hook after;
  std::size_t parts = 1;
};

}  // namespace lacuna::inline LACUNA_ABI
