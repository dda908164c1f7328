// One matrix-vector product, as a kernel sees it.
#pragma once

#include <array>
#include <cstddef>

#include <lacuna/core/function_ref.hpp>
#include <lacuna/core/lanes.hpp>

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

  /// The same product, with another x or with alpha times `factor`.
  [[nodiscard]] product reading(const T* x) const { return {alpha_, x, beta_, z_, y_}; }
  [[nodiscard]] product times(const T& factor) const { return {alpha_ * factor, x_, beta_, z_, y_}; }

  /// y += alpha A x, for a further part of the matrix.
  [[nodiscard]] product continued() const { return {alpha_, x_, T(1), y_, y_}; }

  /// Finishes `N` rows from `row` on, whose elements of A x are `sums`.
  template <std::size_t N>
  [[gnu::always_inline]] void set(std::size_t row, pack<T, N> sums) const {
    if (scaled_) sums = alpha_ * sums;
    if (z_ != nullptr) sums = sums + beta_ * pack<T, N>::load(z_ + row);
    sums.store(y_ + row);
  }

  /// Finishes one row.
  [[gnu::always_inline]] void set(std::size_t row, const T& sum) const { set(row, pack<T, 1>{sum}); }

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
};

/// Vector work fused into a product. It is called once for each chunk of rows of y, as soon as they are
/// final and while they are in cache. Calls with the same `part` never run at once, and their order is fixed.
using chunk_hook = function_ref<void(std::size_t part, index_range rows)>;

}  // namespace lacuna::inline LACUNA_ABI
